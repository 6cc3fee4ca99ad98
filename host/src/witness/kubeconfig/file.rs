//! One context of the kubeconfig that the user named. No other file or variable is ever looked for.
//!
//! The file holds secrets, so nothing here derives `Debug`, and no error quotes it.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::exit::bad_input;
use crate::text::{self, clean};

const MOST_MIB: usize = 16;
/// Time to sign in with a browser.
const EXEC_TIME: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Kubeconfig {
    current_context: Option<String>,
    contexts: Option<Vec<Named<Pair>>>,
    clusters: Option<Vec<Named<Server>>>,
    users: Option<Vec<Named<User>>>,
}

#[derive(Deserialize)]
struct Named<T> {
    name: String,
    #[serde(alias = "context", alias = "cluster", alias = "user")]
    entry: Option<T>,
}

#[derive(Deserialize)]
struct Pair {
    cluster: String,
    user: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Server {
    pub server: String,
    pub tls_server_name: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub proxy_url: Option<String>,
    certificate_authority: Option<PathBuf>,
    certificate_authority_data: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct User {
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<PathBuf>,
    client_certificate: Option<PathBuf>,
    client_certificate_data: Option<String>,
    client_key: Option<PathBuf>,
    client_key_data: Option<String>,
    exec: Option<Exec>,
    auth_provider: Option<IgnoredAny>,
    r#as: Option<String>,
    as_groups: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exec {
    api_version: String,
    command: String,
    args: Option<Vec<String>>,
    env: Option<Vec<Variable>>,
    interactive_mode: Option<String>,
    #[serde(default)]
    provide_cluster_info: bool,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

#[derive(Default)]
pub struct Credentials {
    pub token: Option<String>,
    /// A certificate and its key, in PEM.
    pub identity: Option<Vec<u8>>,
}

pub struct Context {
    /// Fit to print.
    pub name: String,
    pub server: Server,
    user: User,
    /// What the file's paths start from.
    folder: PathBuf,
}

/// The context of that name, or else the current one.
pub fn context(path: &Path, name: Option<&str>) -> Result<Context> {
    let refuse = |cause: String| bad_input!("the kubeconfig {} {}", path.display(), clean(&cause));
    let file: Kubeconfig = serde_saphyr::from_str(&text::read(path, "kubeconfig", MOST_MIB)?).map_err(|error| {
        let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        refuse(format!("cannot be read{line}. Check it with `kubectl config view`"))
    })?;
    let name = name.map(str::trim).or(file.current_context.as_deref()).filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| refuse("has no current context. Name one with --context".into()))?;
    let hint = text::suggest_several(name, file.contexts.iter().flatten().map(|it| it.name.as_str()));
    let pair = find(file.contexts, name)
        .ok_or_else(|| refuse(format!("has no context `{name}`.{hint} `kubectl config get-contexts` lists them")))?;
    let lacks = |what: &str, wanted: &str| refuse(format!("lacks the {what} `{wanted}` of the context {name}. Add it"));
    let server = find(file.clusters, &pair.cluster).ok_or_else(|| lacks("cluster", &pair.cluster))?;
    let user = match pair.user.filter(|user| !user.is_empty()) {
        Some(user) => find(file.users, &user).ok_or_else(|| lacks("user", &user))?,
        None => User::default(),
    };
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    Ok(Context { name: clean(name), server, user, folder })
}

fn find<T>(entries: Option<Vec<Named<T>>>, name: &str) -> Option<T> {
    entries?.into_iter().find(|it| it.name == name)?.entry
}

impl Context {
    /// In PEM.
    pub fn authority(&self) -> Result<Option<Vec<u8>>> {
        let Server { certificate_authority_data: data, certificate_authority: path, .. } = &self.server;
        self.pem("certificate-authority", data.as_deref(), path.as_deref())
    }

    /// The headers by which the user acts as another.
    pub fn impersonation(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let groups = self.user.as_groups.iter().flatten().map(|group| ("impersonate-group", group));
        self.user.r#as.iter().map(|user| ("impersonate-user", user)).chain(groups)
    }

    pub async fn credentials(&self) -> Result<Credentials> {
        let user = &self.user;
        let certificate = self.pem(
            "client-certificate",
            user.client_certificate_data.as_deref(),
            user.client_certificate.as_deref(),
        )?;
        let key = self.pem("client-key", user.client_key_data.as_deref(), user.client_key.as_deref())?;
        let filed = user.token_file.as_ref().map(|path| text::read(&self.folder.join(path), "tokenFile", 1));
        let token = filed.transpose()?.or_else(|| user.token.clone()).filter(|token| !token.trim().is_empty());
        let identity = certificate.zip(key).map(|(certificate, key)| [certificate, key].join(&b'\n'));
        match &user.exec {
            _ if token.is_some() || identity.is_some() => Ok(Credentials { token, identity }),
            Some(exec) => self.run(exec).await.with_context(|| format!("the context {} has no credentials", self.name)),
            None if user.auth_provider.is_some() => {
                Err(bad_input!("the context {} signs in by `auth-provider`. Use `exec`, or a token", self.name))
            }
            None => Ok(Credentials::default()),
        }
    }

    fn pem(&self, field: &str, data: Option<&str>, path: Option<&Path>) -> Result<Option<Vec<u8>>> {
        let Some(data) = data.filter(|data| !data.is_empty()) else {
            return path.map(|path| text::read_bytes(&self.folder.join(path), field, MOST_MIB)).transpose();
        };
        let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_whitespace()));
        decoded
            .map(Some)
            .map_err(|_| bad_input!("{field}-data of the context {} is not base64. Copy it again", self.name))
    }

    /// Kubernetes' ExecCredential protocol. The program may ask questions on the terminal.
    async fn run(&self, exec: &Exec) -> Result<Credentials> {
        let is_interactive = exec.interactive_mode.as_deref() != Some("Never") && stdin().is_terminal();
        let mut spec = json!({"interactive": is_interactive});
        if exec.provide_cluster_info {
            spec["cluster"] = json!({
                "server": self.server.server,
                "tls-server-name": self.server.tls_server_name,
                "insecure-skip-tls-verify": self.server.insecure_skip_tls_verify,
                "certificate-authority-data": self.authority()?.map(|pem| BASE64_STANDARD.encode(pem)),
                "proxy-url": self.server.proxy_url,
            });
        }
        let asked = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
        let is_path = exec.command.contains(std::path::is_separator);
        let program = if is_path { self.folder.join(&exec.command) } else { exec.command.clone().into() };
        let name = clean(&exec.command);
        let child = tokio::process::Command::new(program)
            .args(exec.args.iter().flatten())
            .envs(exec.env.iter().flatten().map(|it| (&it.name, &it.value)))
            .env("KUBERNETES_EXEC_INFO", asked.to_string())
            .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot run `{name}`"))?;
        let output = tokio::time::timeout(EXEC_TIME, child.wait_with_output()).await;
        let output = output.with_context(|| format!("`{name}` gave none in {} seconds", EXEC_TIME.as_secs()))??;
        ensure!(output.status.success(), "`{name}` failed ({})", output.status);

        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let field = |name: &str| answer["status"][name].as_str().filter(|value| !value.is_empty());
        let identity = field("clientCertificateData").zip(field("clientKeyData"));
        ensure!(field("token").is_some() || identity.is_some(), "`{name}` printed no ExecCredential");
        Ok(Credentials {
            token: field("token").map(String::from),
            identity: identity.map(|(certificate, key)| format!("{certificate}\n{key}").into()),
        })
    }
}
