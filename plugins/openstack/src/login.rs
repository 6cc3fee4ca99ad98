//! What the host learned when it signed in. Asking takes no call to the cloud.

use khost_kit::prelude::*;
use khost_kit::rest::damaged;
use khost_kit::sdk::{Error, Gap, Operation};

const CATALOG: Api = Api { service: "catalog", ..Api::PLAIN };

/// Where a cluster may have more: a service's type, the kind, and what people call it.
const UNSEARCHED: [(&str, &str, &str); 5] = [
    ("block-storage", "backup", "Cinder's backups"),
    ("dns", "dns-record", "Designate's records"),
    ("key-manager", "secret", "Barbican's secrets"),
    ("object-store", "container", "Swift's containers"),
    ("shared-file-system", "share", "Manila's shares"),
];

pub struct Login(Record);

impl Login {
    pub fn read() -> Operation {
        Operation::new(CATALOG.service, "GET /login")
    }

    pub async fn get() -> Result<Self> {
        let login = Record(CATALOG.call(CATALOG.request("GET", "/login")).await?);
        if login.0["services"].is_array() { Ok(Self(login)) } else { Err(damaged("the catalog has no services")) }
    }

    /// Whether the region has a service of this type.
    pub fn has(&self, service: &str) -> bool {
        self.0.texts("services").contains(&service)
    }

    pub fn regions(&self) -> Vec<String> {
        self.0.ids("regions")
    }

    pub fn project_name(&self) -> Option<String> {
        self.0.ids("project/name").pop()
    }

    /// Keeps a result from saying "verified" of what no kind reads.
    pub fn unsearched(&self) -> Option<Gap> {
        let here = UNSEARCHED.into_iter().filter(|(service, ..)| self.has(service));
        let (kinds, names): (Vec<_>, Vec<_>) = here.map(|(_, kind, name)| (kind.to_owned(), name)).unzip();
        let error = Error::Other(format!("{} are not searched", names.join(", ")));
        (!kinds.is_empty()).then_some(Gap { kinds, error, tolerated: true })
    }
}
