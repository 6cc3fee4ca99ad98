//! Endpoints that the user gives, and the URLs below them.

use std::collections::BTreeMap;

use anyhow::Result;
use url::Url;

use crate::config::ProviderConfig;
use crate::exit::bad_input;

/// Checks an endpoint that the user gave in `setting`.
pub fn endpoint(text: &str, setting: &str) -> Result<Url> {
    let fit = |url: &Url| {
        let plain = url.query().is_none() && url.fragment().is_none() && url.username().is_empty();
        matches!(url.scheme(), "http" | "https") && plain && url.password().is_none()
    };
    Url::parse(text.trim()).ok().filter(fit).ok_or_else(|| {
        bad_input!("{setting} is not a usable endpoint. Give a URL such as https://host:443, with no query or password")
    })
}

/// Whether what is sent there would leave this machine without TLS.
#[cfg(any(feature = "azure", feature = "openstack"))]
pub fn is_in_the_clear(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    };
    url.scheme() == "http" && !is_loopback
}

/// The endpoints that khost.toml gives to single services.
pub fn of_services(provider: &str, config: &ProviderConfig) -> Result<BTreeMap<String, Url>> {
    let checked = |name, url| endpoint(url, &format!("providers.{provider}.services.{name}.endpoint"));
    let given = config.services.iter().filter_map(|(name, service)| Some((name, service.endpoint.as_deref()?)));
    given.map(|(name, url)| Ok((name.clone(), checked(name, url)?))).collect()
}

/// The guard has made sure that `path` starts with one slash and holds no dot segment.
pub fn below(endpoint: &Url, path: &str) -> Result<Url> {
    Ok(Url::parse(&format!("{}{path}", endpoint.as_str().trim_end_matches('/')))?)
}

/// Whether `text` can stand at the start of a host's name.
pub fn is_host_part(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte))
}
