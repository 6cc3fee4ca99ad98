//! The teardown calls, in the newest version's terms whichever the component has.

use std::sync::Arc;

use super::{Component, Exports, v0_1, v0_2};
use crate::gateway::Port;
use crate::item::{Fault, Item, Progress, Scope, Watch};
use crate::manifest::{Manifest, Source};
use crate::survey::{Query, Survey};

impl Component {
    pub fn has_first_interface(&self) -> bool {
        matches!(self.exports, Exports::V0_1(_))
    }

    pub async fn describe(self: &Arc<Self>) -> Result<Manifest, Fault> {
        match self.exports {
            Exports::V0_1(_) => v0_1::describe(self).await,
            Exports::V0_2(_) => v0_2::describe(self).await,
        }
    }

    pub async fn discover(
        self: &Arc<Self>,
        port: impl Fn() -> Port,
        scope: Scope,
        source: &Source,
        query: Query,
    ) -> Result<Survey, Fault> {
        match self.exports {
            Exports::V0_1(_) => v0_1::discover(self, port, scope, source, query).await,
            Exports::V0_2(_) => v0_2::discover(self, port(), scope, source, query).await,
        }
    }

    pub async fn regions(self: &Arc<Self>, port: Port, scope: Scope) -> Result<Vec<String>, Fault> {
        match self.exports {
            Exports::V0_1(_) => Ok(Vec::new()),
            Exports::V0_2(_) => v0_2::regions(self, port, scope).await,
        }
    }

    pub async fn alias(self: &Arc<Self>, port: Port, scope: Scope) -> Result<Option<String>, Fault> {
        match self.exports {
            Exports::V0_1(_) => Ok(None),
            Exports::V0_2(_) => v0_2::alias(self, port, scope).await,
        }
    }

    pub async fn keep_commands(
        self: &Arc<Self>,
        scope: Scope,
        items: Vec<Arc<Item>>,
    ) -> Result<Vec<Vec<String>>, Fault> {
        match self.exports {
            Exports::V0_1(_) => Ok(Vec::new()),
            Exports::V0_2(_) => v0_2::keep_commands(self, scope, items).await,
        }
    }

    pub async fn dump(self: &Arc<Self>, port: Port, scope: Scope, items: Vec<Arc<Item>>) -> Result<String, Fault> {
        match self.exports {
            Exports::V0_1(_) => v0_1::dump(self, port, scope, items).await,
            Exports::V0_2(_) => v0_2::dump(self, port, scope, items).await,
        }
    }

    pub async fn delete(
        self: &Arc<Self>,
        port: Port,
        scope: Scope,
        items: Vec<Arc<Item>>,
    ) -> Result<Vec<Progress>, Fault> {
        match self.exports {
            Exports::V0_1(_) => v0_1::delete(self, port, scope, items).await,
            Exports::V0_2(_) => v0_2::delete(self, port, scope, items).await,
        }
    }

    pub async fn poll(self: &Arc<Self>, port: Port, scope: Scope, watches: Vec<Watch>) -> Result<Vec<Progress>, Fault> {
        match self.exports {
            Exports::V0_1(_) => v0_1::poll(self, port, scope, watches).await,
            Exports::V0_2(_) => v0_2::poll(self, port, scope, watches).await,
        }
    }
}
