//! One context of the kubeconfig that the user named. No other file, and no pod's account, is ever looked for.
//!
//! The file holds secrets, and kube's errors may quote it, so those are put in other words.

use std::io::{IsTerminal, stdin};
use std::path::Path;

use anyhow::Result;
use kube::Config;
use kube::config::{AuthInfo, ExecInteractiveMode, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

use crate::exit::bad_input;
use crate::text::{self, clean};

const MOST_MIB: usize = 16;

pub struct Context {
    /// Fit to print.
    pub name: String,
    pub config: Config,
}

/// The context of that name, or else the current one.
pub fn context(path: &Path, name: Option<&str>) -> Result<Context> {
    let refuse = |cause: String| bad_input!("the kubeconfig {} {}", path.display(), clean(&cause));
    // For its size and encoding. A pipe can be read only once.
    if path.is_file() {
        text::read(path, "kubeconfig", MOST_MIB)?;
    }
    let mut file = Kubeconfig::read_from(std::path::absolute(path)?).map_err(|error| refuse(explain(error)))?;
    let name = name.map(|name| name.trim().to_owned()).or(file.current_context.take()).filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| refuse("has no current context. Name one with --context".into()))?;
    let Some(pair) = file.contexts.iter().find(|it| it.name == name).and_then(|it| it.context.as_ref()) else {
        let hint = text::suggest_several(&name, file.contexts.iter().map(|it| it.name.as_str()));
        return Err(refuse(format!("has no context `{name}`.{hint} `kubectl config get-contexts` lists them")));
    };
    let is_missing = |user: &&String| !user.is_empty() && file.auth_infos.iter().all(|it| it.name != **user);
    if let Some(user) = pair.user.as_ref().filter(is_missing) {
        return Err(refuse(format!("lacks the user `{user}` of the context {name}. Add it")));
    }
    file.current_context = Some(name.clone());
    let mut config = Config::try_from(file).map_err(|error| refuse(explain(error)))?;
    config.tls_server_name.take_if(|name| name.is_empty());
    // As with kubectl, credentials never travel in the clear.
    if config.cluster_url.scheme_str() != Some("https") {
        (config.auth_info, config.tls_server_name) = (AuthInfo::default(), None);
    }
    let name = clean(&name);
    prepare(&mut config.auth_info, &name)?;
    Ok(Context { name, config })
}

fn prepare(user: &mut AuthInfo, context: &str) -> Result<()> {
    // kube would send a token with its line break, or panic at that.
    let filed = user.token_file.take().map(|path| text::read(Path::new(&path), "tokenFile", 1)).transpose()?;
    let token = filed.as_deref().or(user.token.as_ref().map(ExposeSecret::expose_secret)).unwrap_or_default().trim();
    if !token.chars().all(|letter| letter.is_ascii_graphic()) {
        return Err(bad_input!("the token of the context {context} is damaged. Fetch the kubeconfig again"));
    }
    user.token = (!token.is_empty()).then(|| token.into());
    if user.auth_provider.is_some() {
        return Err(bad_input!("the context {context} signs in by `auth-provider`. Use `exec`, or a token"));
    }
    // What is piped in is the answer to --confirm.
    if let Some(exec) = user.exec.as_mut().filter(|_| !stdin().is_terminal()) {
        exec.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    Ok(())
}

pub fn explain(error: KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
            format!("cannot be read{line}. Check it with `kubectl config view`")
        }
        KubeconfigError::ReadConfig(error, _) => format!("cannot be read: {error}. Check the path"),
        KubeconfigError::ParseCertificates(_) => "has a damaged certificate authority. Fetch it again".into(),
        error => format!("cannot be used: {error}. Check it with `kubectl config view`"),
    }
}
