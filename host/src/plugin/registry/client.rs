//! Addresses in registries, and pulling and pushing.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest, OciManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::{Host, Url};

use super::{Artifact, Pulled, SCHEME, after_scheme};
use crate::exit::{BadInput, bad_input};
use crate::provider::https;
use crate::text::MIB;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Long enough to upload a large plugin, during which a registry says nothing.
const SILENT_TIME: Duration = Duration::from_secs(120);
/// Before each further try. The library does not show a `Retry-After`.
const PAUSE_SECONDS: [u64; 3] = [2, 4, 8];
/// The name that `docker login` stores Docker Hub's credentials under.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// `oci://HOST/REPOSITORY:TAG`, or with `@sha256:…`.
pub struct Address(Reference);

impl Address {
    /// `None` if `source` is no `oci://` address at all.
    pub fn parse(source: &str) -> Result<Option<Self>> {
        let Some(rest) = after_scheme(source) else { return Ok(None) };
        let malformed =
            |cause: &str| bad_input!("{source} {cause}. Write oci://HOST/REPOSITORY:TAG, the repository in lower case");
        // Left to itself, the parser takes an address with no host for one on Docker Hub.
        let named = rest.split_once('/').filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost");
        let (host, path) = named.ok_or_else(|| malformed("names no registry"))?;
        let reference = format!("{}/{path}", host.to_lowercase()).parse();
        Ok(Some(Self(reference.map_err(|error| malformed(&format!("is malformed ({error})")))?)))
    }

    pub fn digest(&self) -> Option<&str> {
        self.0.digest()
    }

    /// The same repository, at this manifest.
    pub fn at(&self, digest: &str) -> Self {
        Self(self.0.clone_with_digest(digest.into()))
    }

    /// The host's name or address, if it is this machine.
    fn loopback(&self) -> Option<String> {
        let url = Url::parse(&format!("http://{}", self.0.registry())).ok()?;
        let host = url.host()?;
        let is_loopback = match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        is_loopback.then(|| host.to_string())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{SCHEME}{}", self.0)
    }
}

/// A client for one address, with the user's Docker credentials.
pub struct Registry<'a> {
    address: &'a Address,
    client: Client,
    /// Or why there are none. That matters only if the registry asks for some.
    credentials: Result<RegistryAuth, String>,
}

fn client(address: &Address, use_monolithic_push: bool) -> Result<Client> {
    https::choose_cryptography();
    let mut config = ClientConfig {
        user_agent: https::USER_AGENT,
        connect_timeout: Some(CONNECT_TIME),
        read_timeout: Some(SILENT_TIME),
        use_monolithic_push,
        ..ClientConfig::default()
    };
    if let Some(loopback) = address.loopback() {
        config.protocol = ClientProtocol::Http;
        // Plain HTTP must not leave the machine by way of HTTP_PROXY. Only naming a proxy turns that variable off.
        (config.http_proxy, config.no_proxy) = (Some(format!("http://{}", address.0.registry())), Some(loopback));
    }
    Client::try_from(config).context(https::NO_ROOTS)
}

impl<'a> Registry<'a> {
    pub async fn open(address: &'a Address) -> Result<Self> {
        let host = address.0.registry().to_owned();
        let credentials = tokio::task::spawn_blocking(move || credentials(&host)).await?;
        Ok(Self { address, client: client(address, true)?, credentials })
    }

    pub async fn pull(&self, most_mib: usize) -> Result<Pulled> {
        let (address, client) = (self.address, &self.client);
        // Left to itself, the library drops an error of the token service, and goes on with no token.
        self.persist("pull", || client.auth(&address.0, self.auth(), RegistryOperation::Pull)).await?;
        let (manifest, digest) = self.persist("pull", || client.pull_manifest(&address.0, self.auth())).await?;
        let layers = match &manifest {
            OciManifest::Image(image) => &image.layers[..],
            OciManifest::ImageIndex(_) => &[],
        };
        let [layer] = Vec::from_iter(layers.iter().filter(|layer| layer.media_type == LAYER_TYPE))[..] else {
            return Err(bad_input!(
                "{address} is not a plugin: it must have one layer of type {LAYER_TYPE}. Push it with `khost plugin push`"
            ));
        };
        let size = usize::try_from(layer.size).ok().filter(|size| *size <= most_mib * MIB);
        let size = size.ok_or_else(|| bad_input!("the plugin {address} is over the limit of {most_mib} MiB"))?;

        let mut stream = self.persist("pull", || client.pull_blob_stream(&address.0, layer)).await?;
        let mut wasm = Vec::new();
        while wasm.len() <= size
            && let Some(piece) = stream.try_next().await.with_context(|| format!("cannot pull {address}"))?
        {
            wasm.extend_from_slice(&piece);
        }
        if digest_of(&wasm) != layer.digest {
            return Err(anyhow!("the registry's copy of {address} does not match its digest. Push it again"));
        }
        Ok(Pulled { digest, wasm })
    }

    /// Returns the manifest's digest.
    pub async fn push(&self, artifact: Artifact<'_>) -> Result<String> {
        let Artifact { name, version, imports, exports, wasm } = artifact;
        let config = json!({
            "created": jiff::Timestamp::now().to_string(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [digest_of(&wasm)],
            "component": {"imports": imports, "exports": exports},
        });
        let config = Config::new(config.to_string(), CONFIG_TYPE.into(), None);
        // `oras pull` names the file after the layer's title.
        let title = annotations([("title", &format!("{name}.wasm"))]);
        let layers = [ImageLayer::new(wasm, LAYER_TYPE.into(), title)];
        let mut manifest =
            OciImageManifest::build(&layers, &config, annotations([("title", name), ("version", version)]));
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());

        let reference = &self.address.0;
        let blobs = [(layers[0].data.clone(), &manifest.layers[0].digest), (config.data, &manifest.config.digest)];
        let upload = async |client: &Client| {
            self.persist("push to", || client.auth(reference, self.auth(), RegistryOperation::Push)).await?;
            for (data, digest) in &blobs {
                self.persist("push to", || client.push_blob(reference, data.clone(), digest)).await?;
            }
            anyhow::Ok(())
        };
        // Some registries take no chunks, or keep only the last. Others take no request of over 4 MiB.
        match upload(&self.client).await {
            Err(error) if !error.is::<BadInput>() && layers[0].data.len() > 4 * MIB => {
                upload(&client(self.address, false)?).await?;
            }
            whole => whole?,
        }
        // As bytes, so that the digest is of what was sent and not of what the tag names a moment later.
        let manifest = serde_json::to_vec(&manifest)?;
        let (digest, media_type) = (digest_of(&manifest), http::HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE));
        self.persist("push to", || self.client.push_manifest_raw(reference, manifest.clone(), media_type.clone()))
            .await?;
        Ok(digest)
    }

    fn auth(&self) -> &RegistryAuth {
        self.credentials.as_ref().unwrap_or(&RegistryAuth::Anonymous)
    }

    /// Tries again while the registry is busy or unwell, which is not the user's mistake.
    async fn persist<T, F>(&self, verb: &str, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, OciDistributionError>>,
    {
        use OciDistributionError::*;
        let mut pauses = PAUSE_SECONDS.into_iter();
        loop {
            let error = match attempt().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let trouble = match &error {
                ServerError { code: code @ (429 | 500 | 502..=504), .. } => format!("it answers {code}"),
                RegistryError { envelope, .. }
                    if envelope.errors.iter().any(|it| it.code == OciErrorCode::Toomanyrequests) =>
                {
                    "it answers 429, too many requests".into()
                }
                AuthenticationFailure(_) if self.token_service_refuses(verb).await != Some(true) => {
                    "its token service is failing".into()
                }
                _ => return Err(self.explain(verb, error)),
            };
            let pause =
                pauses.next().ok_or_else(|| anyhow!("cannot {verb} {}: {trouble}. Try again later", self.address))?;
            tokio::time::sleep(Duration::from_secs(pause)).await;
        }
    }

    /// Asks it again, since the library has one error for a wrong password and for an outage.
    async fn token_service_refuses(&self, verb: &str) -> Option<bool> {
        let (reference, client) = (&self.address.0, https::builder().ok()?.timeout(CONNECT_TIME));
        let (client, scheme) = match self.address.loopback() {
            Some(_) => (client.no_proxy().build().ok()?, "http"),
            None => (client.build().ok()?, "https"),
        };
        let answer = client.get(format!("{scheme}://{}/v2/", reference.resolve_registry())).send().await.ok()?;
        let challenges = http_auth::parse_challenges(answer.headers().get("www-authenticate")?.to_str().ok()?).ok()?;
        let bearer = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
        let parameter = |name| bearer.params.iter().find(|it| it.0 == name).map(|it| it.1.to_unescaped());
        let scope =
            format!("repository:{}:{}", reference.repository(), if verb == "pull" { "pull" } else { "pull,push" });
        let query = [("scope", scope)].into_iter().chain(parameter("service").map(|service| ("service", service)));
        let mut request = client.get(Url::parse_with_params(&parameter("realm")?, query).ok()?);
        if let RegistryAuth::Basic(user, password) = self.auth() {
            request = request.basic_auth(user, Some(password));
        }
        let status = request.send().await.ok()?.status();
        Some(status.is_client_error() && status != 429)
    }

    fn explain(&self, verb: &str, error: OciDistributionError) -> anyhow::Error {
        use OciDistributionError::*;
        let (address, host) = (self.address, self.address.0.registry());
        match error {
            UnauthorizedError { .. } | AuthenticationFailure(_) | ServerError { code: 401 | 403, .. } => {
                let cause = match &self.credentials {
                    Ok(_) => "the registry refused your credentials".into(),
                    Err(why) => format!("the registry wants credentials, and {why}"),
                };
                bad_input!("cannot {verb} {address}: {cause}. Run: docker login {host}")
            }
            RegistryError { envelope, .. } => {
                let causes = Vec::from_iter(envelope.errors.iter().map(|error| error.message.as_str())).join("; ");
                bad_input!("cannot {verb} {address}: {causes}. Check the address, and your access to it")
            }
            RequestError(error) => anyhow::Error::from(error.without_url())
                .context(format!("cannot {verb} {address}: no answer from {host}")),
            error => anyhow::Error::from(error).context(format!("cannot {verb} {address}")),
        }
    }
}

/// From Docker's configuration, or the helper that it names.
fn credentials(host: &str) -> Result<RegistryAuth, String> {
    use CredentialRetrievalError::*;
    match docker_credential::get_credential(if host == "docker.io" { DOCKER_HUB } else { host }) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(_)) => {
            Err("khost cannot use Docker's identity token, only a user name with a password or access token".into())
        }
        Err(NoCredentialConfigured) => Err("Docker has none for it".into()),
        Err(ConfigNotFound | ConfigReadError) => Err("Docker's config.json is missing or unreadable".into()),
        Err(HelperCommunicationError) => Err("Docker's credential helper cannot be run".into()),
        // What the helper printed may hold a secret.
        Err(HelperFailure { helper, .. }) => Err(format!("{helper} gave none")),
        Err(error) => Err(format!("Docker's are unusable ({error})")),
    }
}

fn annotations<const N: usize>(entries: [(&str, &str); N]) -> Option<BTreeMap<String, String>> {
    Some(entries.map(|(name, value)| (format!("org.opencontainers.image.{name}"), value.into())).into())
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(source: &str) -> Address {
        Address::parse(source).unwrap().unwrap()
    }

    #[test]
    fn only_this_machine_is_spoken_to_in_plain_http() {
        for host in ["localhost", "localhost:5000", "127.0.0.1:5000", "127.8.9.1"] {
            assert!(address(&format!("oci://{host}/a:1")).loopback().is_some(), "{host}");
        }
        for host in ["registry.example", "localhost.example", "127.0.0.1.example:5000", "10.0.0.1:5000", "0.0.0.0:80"] {
            assert!(address(&format!("oci://{host}/a:1")).loopback().is_none(), "{host}");
        }
    }

    #[test]
    fn an_address_has_one_spelling_and_must_name_its_registry() {
        assert_eq!(address("OCI://Registry.Example/a/b").to_string(), "oci://registry.example/a/b:latest");
        assert!(Address::parse("oci.wasm").unwrap().is_none());
        for bad in ["oci://", "oci://widgets:1", "oci://team/widgets:1", "oci://a.example/Up:1", "oci://a.example/a@b"]
        {
            assert!(Address::parse(bad).is_err(), "{bad}");
        }
    }
}
