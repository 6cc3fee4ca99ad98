//! Lists objects of one API server. It can send nothing but `GET`.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use futures::AsyncReadExt;
use kube::api::ListParams;
use kube::client::AuthError;
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::file::{self, Context};
use crate::exit::bad_input;
use crate::provider::https;
use crate::text::{MIB, clean};

/// As kubectl asks.
const PAGE: u32 = 500;
/// That is 100,000 objects of one kind, and twenty times the nodes that Kubernetes supports.
const MOST_PAGES: u32 = 200;
const MOST_PAGE_MIB: usize = 128;
const REQUEST_TIME: Duration = Duration::from_secs(30);

pub struct Client {
    pub context: String,
    /// Its host and port, for messages.
    pub server: String,
    /// The name or address that it is reached by. A certificate that is checked may prove another than the URL's.
    pub host: Option<String>,
    api: kube::Client,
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
    pub async fn open(Context { name: context, config }: Context) -> Result<Self> {
        let url = &config.cluster_url;
        let Some(dialled) = url.host().filter(|_| matches!(url.scheme_str(), Some("http" | "https"))) else {
            return Err(bad_input!("the server of the context {context} is no URL. Check the kubeconfig"));
        };
        let server = url.port().map_or_else(|| dialled.to_owned(), |port| format!("{dialled}:{port}"));
        let proven = config.tls_server_name.as_deref().filter(|_| !config.accept_invalid_certs);
        let host = Some(proven.unwrap_or(dialled).trim_matches(['[', ']']).to_lowercase());
        let program = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone()).unwrap_or_default();

        https::choose_cryptography();
        // This runs the context's program, which may wait for a person.
        match tokio::task::spawn_blocking(|| kube::Client::try_from(config)).await? {
            Ok(api) => Ok(Self { context, server, host, api }),
            Err(kube::Error::Auth(error)) => {
                bail!("the context {context} has no credentials: `{}` {}", clean(&program), no_credentials(&error))
            }
            Err(kube::Error::InferKubeconfig(error)) => {
                Err(bad_input!("the context {context} {}", file::explain(error)))
            }
            Err(kube::Error::ProxyProtocolDisabled { .. } | kube::Error::ProxyProtocolUnsupported { .. }) => {
                Err(bad_input!("the proxy of the context {context} is not HTTP or HTTPS. Give one that is"))
            }
            Err(_) => Err(bad_input!("the context {context} has an unusable certificate, key or name. Fetch it again")),
        }
    }

    /// All of one kind, in every namespace.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages(path).await.with_context(|| {
            let kind = path.rsplit('/').next().unwrap_or(path);
            format!("nothing was changed, since the context {} cannot list {kind} at {}", self.context, self.server)
        })
    }

    async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut objects, mut asked) = (Vec::new(), ListParams::default().limit(PAGE));
        for _ in 0..MOST_PAGES {
            let request = Request::new(format!("/{path}")).list(&asked)?;
            let Ok(body) = tokio::time::timeout(REQUEST_TIME, self.get(request)).await else {
                bail!("it does not answer in {} seconds", REQUEST_TIME.as_secs());
            };
            let page = serde_json::from_slice::<Page<T>>(&body?);
            let Ok(Page { metadata, items }) = page else { bail!("the answer is no Kubernetes list") };
            objects.extend(items.into_iter().flatten());
            asked.continue_token = metadata.r#continue.filter(|position| !position.is_empty());
            if asked.continue_token.is_none() {
                return Ok(objects);
            }
        }
        bail!("there are more than the limit of {}", PAGE * MOST_PAGES)
    }

    async fn get(&self, request: http::Request<Vec<u8>>) -> Result<Vec<u8>> {
        let answer = self.api.request_stream(request).await.map_err(|error| match error {
            kube::Error::Api(status) => match status.code {
                401 => anyhow!("it refuses the credentials. Sign in again"),
                403 => anyhow!("that is forbidden. Allow `list` for them in the whole cluster"),
                code => anyhow!("it answers with the status {code}"),
            },
            kube::Error::Auth(error) => anyhow!("its program {}", no_credentials(&error)),
            kube::Error::Service(error) => match error.downcast_ref() {
                Some(error) => anyhow!("its program {}", no_credentials(error)),
                None => anyhow::Error::from_boxed(error).context("it does not answer"),
            },
            error => anyhow::Error::from(error).context("it does not answer"),
        })?;
        let (mut body, most) = (Vec::new(), MOST_PAGE_MIB * MIB);
        std::pin::pin!(answer).take(most as u64 + 1).read_to_end(&mut body).await.context("it does not answer")?;
        ensure!(body.len() <= most, "a page is over the limit of {MOST_PAGE_MIB} MiB");
        Ok(body)
    }
}

/// What a context's program did. kube's own words would quote its output, which may hold a token.
fn no_credentials(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecStart(error) => format!("cannot be run: {error}"),
        AuthError::AuthExecRun { out, .. } => {
            format!("failed ({}). {}", out.status, clean(String::from_utf8_lossy(&out.stderr).trim()))
        }
        _ => "printed no ExecCredential".into(),
    }
}
