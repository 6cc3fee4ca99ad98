//! Lists objects of one API server. It can send nothing but `GET`.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Certificate, ClientBuilder, Identity, Proxy, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::file::Context;
use crate::exit::bad_input;
use crate::provider::https;
use crate::text::MIB;

/// As kubectl asks.
const PAGE: usize = 500;
/// That is 100,000 objects of one kind, and twenty times the nodes that Kubernetes supports.
const MOST_PAGES: usize = 200;
const MOST_PAGE_MIB: usize = 128;
const REQUEST_TIME: Duration = Duration::from_secs(30);

pub struct Client {
    pub context: String,
    /// Its host and port, for messages.
    pub server: String,
    /// The name or address that it is reached by. A certificate that is checked may prove another than the URL's.
    pub host: Option<String>,
    url: Url,
    headers: HeaderMap,
    http: reqwest::Client,
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: Position,
    items: Option<Vec<T>>,
}

#[derive(Deserialize)]
struct Position {
    r#continue: Option<String>,
}

impl Client {
    pub async fn open(context: Context) -> Result<Self> {
        let unusable =
            |field: &str| bad_input!("the context {} has no usable {field}. Check the kubeconfig", context.name);
        let settings = &context.server;
        let url = Url::parse(settings.server.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| unusable("server"))?;
        let server = url.origin().ascii_serialization();
        let mut host = url.host_str().map(|host| host.trim_matches(['[', ']']).to_owned());
        let mut http = https::builder()?.timeout(REQUEST_TIME);
        let proxy = settings.proxy_url.as_deref().filter(|proxy| !proxy.is_empty());
        if let Some(proxy) = proxy {
            let proxy = Proxy::all(proxy).ok().filter(|_| proxy.starts_with("http"));
            http = http.proxy(proxy.ok_or_else(|| unusable("proxy-url, which must be HTTP or HTTPS"))?);
        }

        let mut headers = HeaderMap::new();
        for (name, value) in context.impersonation() {
            headers.append(name, value.parse().map_err(|_| unusable("`as` or `as-groups`"))?);
        }

        // As with kubectl, credentials never travel in the clear.
        if url.scheme() == "https" {
            http = sign_in(http, &context).await?.tls_danger_accept_invalid_certs(settings.insecure_skip_tls_verify);
            let name = settings.tls_server_name.as_deref().filter(|name| !name.is_empty());
            if let Some(name) = name.map(str::to_lowercase).filter(|name| Some(name) != host.as_ref()) {
                // The URL's host is what a certificate is checked for, so the name goes there and resolves as the host.
                let dialled = url.clone();
                let addresses = tokio::task::spawn_blocking(move || dialled.socket_addrs(|| None)).await?;
                let addresses = addresses.with_context(|| format!("cannot find the API server {server}"))?;
                if proxy.is_some() || url.set_host(Some(&name)).is_err() || url.domain().is_none() {
                    return Err(unusable("tls-server-name, which must be a host name and excludes proxy-url"));
                }
                http = http.no_proxy().resolve_to_addrs(&name, &addresses);
                host = Some(name).filter(|_| !settings.insecure_skip_tls_verify).or(host);
            }
        }
        let http = http.build().map_err(|_| unusable("certificate or key"))?;
        Ok(Self { context: context.name, server, host, url, headers, http })
    }

    /// All of one kind, in every namespace.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages(path).await.with_context(|| {
            let kind = path.rsplit('/').next().unwrap_or(path);
            format!("nothing was changed, since the context {} cannot list {kind} at {}", self.context, self.server)
        })
    }

    async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut first = self.url.clone();
        first.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        first.set_query(Some(&format!("limit={PAGE}")));
        let (mut objects, mut next) = (Vec::new(), first.clone());
        for _ in 0..MOST_PAGES {
            let page = serde_json::from_slice::<Page<T>>(&self.get(next).await?);
            let Ok(Page { metadata, items }) = page else { bail!("the answer is no Kubernetes list") };
            objects.extend(items.into_iter().flatten());
            let Some(position) = metadata.r#continue.filter(|it| !it.is_empty()) else { return Ok(objects) };
            next = first.clone();
            next.query_pairs_mut().append_pair("continue", &position);
        }
        bail!("there are more than the limit of {}", PAGE * MOST_PAGES)
    }

    async fn get(&self, url: Url) -> Result<Vec<u8>> {
        let silent = |error: reqwest::Error| anyhow::Error::from(error.without_url()).context("it does not answer");
        let request = self.http.get(url).headers(self.headers.clone()).header("accept", "application/json");
        let mut response = request.send().await.map_err(silent)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::UNAUTHORIZED => bail!("it refuses the credentials. Sign in again"),
            StatusCode::FORBIDDEN => bail!("that is forbidden. Allow `list` for them in the whole cluster"),
            status => bail!("it answers {status}"),
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(silent)? {
            ensure!(body.len() + chunk.len() <= MOST_PAGE_MIB * MIB, "a page is over the limit of {MOST_PAGE_MIB} MiB");
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

async fn sign_in(mut http: ClientBuilder, context: &Context) -> Result<ClientBuilder> {
    let damaged =
        |what: &str| bad_input!("the {what} of the context {} is damaged. Fetch the kubeconfig again", context.name);
    if let Some(pem) = context.authority()? {
        let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
        http = http.tls_certs_only(certificates.ok_or_else(|| damaged("certificate authority"))?);
    }
    let credentials = context.credentials().await?;
    if let Some(pem) = credentials.identity {
        http = http.identity(Identity::from_pem(&pem).map_err(|_| damaged("client certificate or key"))?);
    }
    let mut headers = HeaderMap::new();
    if let Some(token) = credentials.token {
        let mut value = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| damaged("token"))?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    Ok(http.default_headers(headers))
}
