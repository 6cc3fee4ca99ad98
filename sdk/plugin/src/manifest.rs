//! Building a manifest.

use crate::{Description, Field, Kind, Operation, Permit, Purpose, Setting, Source};

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

impl Description {
    /// A manifest that offers and asks for nothing yet.
    pub fn new(name: &str, version: &str, provider: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            provider: provider.into(),
            settings: Vec::new(),
            reads: Vec::new(),
            kinds: Vec::new(),
            sources: Vec::new(),
        }
    }

    /// Declares a setting.
    pub fn setting(mut self, name: &str, help: &str, required: bool) -> Self {
        self.settings.push(Setting { name: name.into(), help: help.into(), required });
        self
    }

    /// Asks to call a reading operation.
    pub fn read(mut self, operation: Operation) -> Self {
        if !self.reads.contains(&operation) {
            self.reads.push(operation);
        }
        self
    }

    /// Declares a kind, how many of it one `delete` call takes, and the writes that delete it.
    pub fn kind(mut self, name: &str, max_batch: u32, permits: Vec<Permit>) -> Self {
        self.kinds.push(Kind { name: name.into(), permits, max_batch });
        self
    }

    /// Declares a listing, with the kinds that it must be shown first and those that it reports.
    pub fn source(mut self, name: &str, needs: &[&str], yields: &[&str]) -> Self {
        self.sources.push(Source { name: name.into(), needs: strings(needs), yields: strings(yields) });
        self
    }
}

impl Operation {
    /// `name` is an action such as `DeleteVolume`, or a method and path such as `DELETE /widgets/{id}`.
    pub fn new(service: &str, name: &str) -> Self {
        Self { service: service.into(), name: name.into(), permissions: Vec::new(), repeats: Vec::new() }
    }

    /// Names the provider's permissions that it takes, for `khost plugin policy`.
    pub fn needing(mut self, permissions: &[&str]) -> Self {
        self.permissions = strings(permissions);
        self
    }

    /// Names the query parameters that it may give more than once.
    pub fn repeating(mut self, parameters: &[&str]) -> Self {
        self.repeats = strings(parameters);
        self
    }

    /// Makes it a write that removes what `field` names, which must be the item's selector value named `selector`.
    pub fn subject(self, field: &str, selector: &str) -> Permit {
        Permit {
            operation: self,
            purpose: Purpose::Remove,
            subjects: vec![Field::new(field, selector)],
            parents: Vec::new(),
            fixed: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl Permit {
    /// Adds a field that names what is harmed. It must equal the item's selector value named `selector`.
    pub fn subject(mut self, field: &str, selector: &str) -> Self {
        self.subjects.push(Field::new(field, selector));
        self
    }

    /// Adds a field that says where the subject is. It must equal the item's selector value named `selector`.
    pub fn parent(mut self, field: &str, selector: &str) -> Self {
        self.parents.push(Field::new(field, selector));
        self
    }

    /// Requires `field` to have this value.
    pub fn fix(mut self, field: &str, value: &str) -> Self {
        self.fixed.push(Field::new(field, value));
        self
    }

    /// Allows these fields, and all that is nested in them, with any value.
    pub fn allow(mut self, fields: &[&str]) -> Self {
        self.free.extend(strings(fields));
        self
    }

    /// Makes it the write that turns off its subject's protection, allowed only under `--unprotect KIND`.
    pub fn unprotecting(mut self) -> Self {
        self.purpose = Purpose::Unprotect;
        self
    }
}
