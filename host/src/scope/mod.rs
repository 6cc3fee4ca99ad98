//! Where a run acts, and where it may.

mod accounts;

pub use self::accounts::{Accounts, Barred};

/// Regions and projects have no capitals.
pub fn tidy(value: &str) -> String {
    value.trim().to_lowercase()
}

/// Where the user asked to work. Each provider has its own fallbacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choice {
    pub region: Option<String>,
    pub project: Option<String>,
    pub profile: Option<String>,
}

/// It keys every shared read and pacer, so that nothing of one account reaches another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub provider: String,
    pub account: String,
    /// Empty for what is the same in every region.
    pub region: String,
}

impl Place {
    pub fn in_region(&self, region: &str) -> Self {
        Self { region: region.into(), ..self.clone() }
    }
}
