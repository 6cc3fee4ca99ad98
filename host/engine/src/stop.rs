//! Ending early.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;

/// Tells every part of a run to start nothing new.
#[derive(Clone, Default)]
pub struct Stop {
    token: CancellationToken,
    reason: Arc<OnceLock<String>>,
    parent: Option<Arc<Stop>>,
}

impl Stop {
    /// For a part of the run that ends with the rest, and can also end alone.
    pub fn child(&self) -> Self {
        Self { token: self.token.child_token(), reason: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    pub fn fire(&self, reason: String) {
        self.reason.get_or_init(|| reason);
        self.token.cancel();
    }

    /// Why the run must stop, if it must.
    pub fn reason(&self) -> Option<&str> {
        self.reason.get().map(String::as_str).or_else(|| self.parent.as_ref()?.reason())
    }

    pub async fn fired(&self) {
        self.token.cancelled().await;
    }

    /// Runs work that is safe to abandon.
    pub async fn or<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.token.run_until_cancelled(work).await.ok_or_else(|| anyhow!("{}", self.reason().unwrap_or_default()))
    }
}
