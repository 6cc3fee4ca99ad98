//! What a profile can say.

use crate::grammar::Grammar;
use crate::service::{Names, Service};
use crate::types::Operation;

/// The headers of an answer that every plugin sees. Others may carry cookies or tokens.
const SEEN_EVERYWHERE: Names = &["content-type", "etag", "link"];

/// From a field's name and its value to the accounts that it names.
type AccountsIn = fn(&str, &str) -> Vec<String>;

/// What the guard knows of one provider.
#[derive(Debug, Default)]
pub struct Profile {
    pub(crate) provider: &'static str,
    pub(crate) services: Vec<Service>,
    /// Whether a manifest must keep to those services and the user's, and name the permissions of a REST operation.
    pub(crate) strict: bool,
    /// Whether the provider grants a call by its service, method and path, so that it needs no permission's name.
    pub(crate) grants_calls: bool,
    /// How every path is built, and which of its segments the run decides.
    pub(crate) grammar: Option<Grammar>,
    /// Whether the words of a path may come in any letter case.
    pub(crate) ignores_case: bool,
    /// Whether a path's parameter may be an ARN, with its colons and slashes.
    pub(crate) arns: bool,
    /// Query parameters that a plugin may not set, in lower case and without separators. A sign stands for all that
    /// start with it.
    pub(crate) reserved_parameters: Names,
    /// The headers of a REST request that are passed on.
    pub(crate) sent_headers: Names,
    pub(crate) seen_headers: Names,
    /// The headers of an answer that hold a URL, which a plugin sees if it is below the service's endpoint.
    pub link_headers: Names,
    /// A POST that ends in one of these words, or in a verb that starts with one, only reads.
    pub(crate) reading_verbs: Names,
    /// Like a service's, for all of them.
    pub(crate) withheld: Names,
    /// Where a write can reach into another account than the credential's.
    pub(crate) accounts_in: Option<AccountsIn>,
}

impl Profile {
    pub(crate) fn plain() -> Self {
        Self { link_headers: &["location", "operation-location"], ..Self::default() }
    }

    /// The built-in service that a manifest calls `name`.
    pub fn service(&self, name: &str) -> Option<&Service> {
        self.services.iter().find(|service| service.name == name)
    }

    /// The headers of an answer that a plugin sees.
    pub fn seen_headers(&self) -> impl Iterator<Item = &'static str> + use<> {
        SEEN_EVERYWHERE.iter().chain(self.seen_headers).copied()
    }

    /// The provider's permissions that an operation takes: those declared, or else an action's own name.
    pub fn permissions(&self, operation: &Operation) -> Vec<String> {
        if self.grants_calls {
            return vec![format!("{} {}", operation.service, operation.name)];
        }
        if !operation.permissions.is_empty() || !self.is_action(operation) {
            return operation.permissions.clone();
        }
        let prefix = self.service(&operation.service).map_or(&operation.service, |it| &it.permission_prefix);
        vec![format!("{prefix}:{}", operation.name)]
    }

    /// Whether `operation` must be named as an action, and not by a method and a path.
    pub(crate) fn is_action(&self, operation: &Operation) -> bool {
        match self.service(&operation.service) {
            Some(service) => service.takes_actions(),
            // The user may declare it by the time the plugin runs.
            None => !operation.name.contains('/') && self.services.iter().any(Service::takes_actions),
        }
    }

    /// Whether a placeholder of this service's paths can only be a resource's name, and never a word of the API.
    pub(crate) fn knows_paths(&self, service: &str) -> bool {
        self.grammar.is_some() || self.strict && self.service(service).is_some()
    }
}
