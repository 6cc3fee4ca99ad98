//! Building and reading items.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Claim, Error, Evidence, Field, Item, Key, Progress, Protection, Result, Scope, Tie, Traits, json};

fn keys(kind: &str, ids: impl IntoIterator<Item = impl Into<String>>) -> impl Iterator<Item = Key> {
    ids.into_iter().map(move |id| Key::new(kind, id))
}

fn value_of<'a>(fields: &'a [Field], name: &str) -> Option<&'a str> {
    fields.iter().find(|field| field.name == name).map(|field| field.value.as_str())
}

impl Field {
    /// A name with a value.
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

impl Key {
    /// The key of one item.
    pub fn new(kind: &str, id: impl Into<String>) -> Self {
        Self { kind: kind.into(), id: id.into() }
    }
}

impl Scope {
    /// A setting, if it was given.
    pub fn setting(&self, name: &str) -> Option<&str> {
        value_of(&self.settings, name)
    }

    /// A setting that the plugin cannot do without.
    pub fn require(&self, name: &str) -> Result<&str> {
        self.setting(name).ok_or_else(|| Error::Invalid(format!("the setting `{name}` is missing")))
    }

    /// The tag that `keep_command` is to set: `khost-keep`, or for a sweep's notice `keep-until` with a day.
    pub fn keep_tag(&self) -> (&str, &str) {
        self.setting("keep-until").map_or(("khost-keep", "true"), |day| ("keep-until", day))
    }
}

impl Error {
    /// Its text.
    pub fn message(&self) -> &str {
        let (Self::Transient(text)
        | Self::Denied(text)
        | Self::Protected(text)
        | Self::Invalid(text)
        | Self::Other(text)) = self;
        text
    }
}

impl Evidence {
    /// Rests a verdict on another item, with the reason in words.
    pub fn tie(to: Key, reason: impl Into<String>) -> Self {
        Self::Tie(Tie { to, reason: reason.into() })
    }
}

impl Item {
    /// An item labelled with its id, and with that id as the selector value `id`.
    pub fn new(kind: &str, id: impl Into<String>, claim: Claim, evidence: Evidence) -> Self {
        let id = id.into();
        Self {
            key: Key::new(kind, &id),
            selector: vec![Field::new("id", &id)],
            label: id,
            claim,
            evidence: vec![evidence],
            incarnation: None,
            created: None,
            tags: Vec::new(),
            traits: Traits::empty(),
            protection: None,
            data: None,
            blocks: Vec::new(),
            blocked_by: Vec::new(),
            recreates: Vec::new(),
            takes_along: Vec::new(),
            batch: None,
            state: "null".into(),
        }
    }

    /// Sets the name that people know it by.
    pub fn labelled(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Adds a selector value, which a [`Permit`](crate::Permit) can bind a request field to.
    pub fn select(mut self, name: &str, value: impl Into<String>) -> Self {
        self.selector.push(Field::new(name, value));
        self
    }

    /// Says that the cloud protects it, and that the plugin cannot lift that.
    pub fn protected(mut self, reason: impl Into<String>) -> Self {
        self.protection = Some(Protection { reason: reason.into(), liftable: false });
        self
    }

    /// Says that these items of `kind` cannot go until this one is gone.
    pub fn blocking(mut self, kind: &str, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.blocks.extend(keys(kind, ids));
        self
    }

    /// Says that these items of `kind` must be gone before this one can go.
    pub fn after(mut self, kind: &str, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.blocked_by.extend(keys(kind, ids));
        self
    }

    /// Says that deleting this one removes these items of `kind` too.
    pub fn taking_along(mut self, kind: &str, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.takes_along.extend(keys(kind, ids));
        self
    }

    /// Stores what later calls will need. It is saved in plans, so it must hold no secret.
    pub fn with_state(mut self, state: &impl Serialize) -> Self {
        self.state = json!(state).to_string();
        self
    }

    /// What [`with_state`](Self::with_state) stored.
    pub fn state<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.state)
            .map_err(|error| Error::Other(format!("unreadable state of {}: {error}", self.key.id)))
    }

    /// The first selector value of that name.
    pub fn selected(&self, name: &str) -> Option<&str> {
        value_of(&self.selector, name)
    }

    /// The value of a tag.
    pub fn tag(&self, name: &str) -> Option<&str> {
        value_of(&self.tags, name)
    }

    /// Whether it is the cluster's.
    pub fn is_owned(&self) -> bool {
        self.claim == Claim::Owned
    }
}

impl From<Result<Progress>> for Progress {
    fn from(result: Result<Progress>) -> Self {
        result.unwrap_or_else(Progress::Failed)
    }
}
