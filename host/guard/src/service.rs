//! What a profile says of one service.
//!
//! An operation is named here as in a manifest. A path that starts with a word may be the end of a longer one.

use crate::route::Route;

pub type Names = &'static [&'static str];

/// How a service's requests are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// Form parameters with an `Action`.
    Query {
        /// The API's version, such as `2016-11-15`.
        version: String,
    },
    /// A JSON body, with the action in a header.
    Json {
        /// What stands before the action in `x-amz-target`.
        target: String,
        /// `1.0` or `1.1`.
        version: String,
    },
    /// Paths, with XML bodies.
    RestXml,
    /// Paths, with JSON bodies.
    #[default]
    RestJson,
}

/// One service of a provider, built in or declared by the user.
#[derive(Clone, Debug, Default)]
pub struct Service {
    /// What manifests call it.
    pub name: String,
    /// What its host name starts with.
    pub host_prefix: String,
    /// Its name in a signature.
    pub signing_name: String,
    /// The name from which the variable that overrides its endpoint is made.
    pub sdk_id: String,
    /// Whether one endpoint serves every region.
    pub global: bool,
    /// How its requests are written.
    pub protocol: Protocol,
    pub(crate) permission_prefix: String,
    /// The segments that its paths start with, before the grammar's root. `*` is any one.
    pub(crate) base: Option<Names>,
    /// Starts of the names of operations that hand out secrets or stored data, or send data on.
    pub(crate) withheld: Names,
    /// Operations that are named like a secret and return none.
    pub(crate) harmless: Names,
    /// Whether every operation but the harmless ones is withheld.
    pub(crate) closed: bool,
    /// Operations that only read, though their method or name does not say so.
    pub(crate) reads: Names,
    /// Removals that need no subject, and act on the whole account whatever else they are sent.
    pub(crate) unbounded: Names,
    pub(crate) removals: Vec<Removal>,
    pub(crate) xml: Xml,
    pub(crate) buckets: Option<Buckets>,
}

/// A write whose fields the guard knows. `{label}` stands for that segment of its path, and any other name for a
/// field with all that is nested in it. Of several for one operation, the first whose subject is bound counts.
#[derive(Clone, Debug, Default)]
pub struct Removal {
    pub operation: &'static str,
    /// In full, as `ResourceId.*` for a list.
    pub subject: &'static str,
    /// For a DNS record or a route, the fields that name it together with `subject`.
    pub qualifiers: Names,
    /// Fields that say where the subject is.
    pub parents: Names,
    /// Fields that can only name or describe a part of the subject.
    pub parts: Names,
    /// A field with the value that makes the call a removal.
    pub demands: Option<(&'static str, &'static str)>,
    /// Fields that would make it anything else.
    pub forbids: Names,
}

/// How a service's XML bodies are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Xml {
    /// With none, a body may have any.
    pub namespace: Option<&'static str>,
    /// Lists that are not named after their entries, each with its entries' name.
    pub lists: &'static [(&'static str, &'static str)],
    /// Elements in which a list's entries stand among the other fields, each with those entries' name.
    pub inline: &'static [(&'static str, &'static str)],
}

/// An object store: its paths are a bucket and a key, and a query parameter chooses the operation.
#[derive(Clone, Copy, Debug)]
pub struct Buckets {
    /// The parameters that choose no operation.
    pub parameters: Names,
    /// A name that ends in one of these is no bucket's, and may lead elsewhere.
    pub aliases: Names,
}

impl Service {
    /// A regional service whose host is named as its signatures are.
    pub fn new(name: &str, signing_name: &str, protocol: Protocol) -> Self {
        Self {
            name: name.into(),
            host_prefix: signing_name.into(),
            signing_name: signing_name.into(),
            sdk_id: name.into(),
            protocol,
            permission_prefix: signing_name.into(),
            ..Self::default()
        }
    }

    pub(crate) fn rest(name: &str) -> Self {
        Self::new(name, name, Protocol::RestJson)
    }

    pub(crate) fn takes_actions(&self) -> bool {
        matches!(self.protocol, Protocol::Query { .. } | Protocol::Json { .. })
    }
}

impl Removal {
    pub fn of(operation: &'static str, subject: &'static str) -> Self {
        Self { operation, subject, ..Self::default() }
    }

    pub fn within(self, parents: Names) -> Self {
        Self { parents, ..self }
    }

    pub fn with(self, parts: Names) -> Self {
        Self { parts, ..self }
    }
}

/// Whether the manifest's operation `name` is one of those that a profile lists.
pub fn is_among(listed: Names, name: &str) -> bool {
    let fits = |route: Route| listed.iter().any(|pattern| route.labels(pattern).is_some());
    listed.contains(&name) || !listed.is_empty() && name.contains('/') && Route::parse(name).is_ok_and(fits)
}
