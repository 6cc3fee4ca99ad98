//! What is particular to each cloud, as data: one file a cloud, and one line here.

mod aws;
mod azure;
mod google;
mod hetzner;
mod openstack;
pub(crate) mod shape;

use std::sync::LazyLock;

pub use shape::Profile;

static KNOWN: LazyLock<Vec<Profile>> = LazyLock::new(|| {
    vec![aws::profile(), azure::profile(), google::profile(), hetzner::profile(), openstack::profile()]
});
static PLAIN: LazyLock<Profile> = LazyLock::new(Profile::plain);

impl Profile {
    /// The profile of the provider that a manifest names. One that has none is taken for a plain JSON REST API.
    pub fn of(provider: &str) -> &'static Self {
        KNOWN.iter().find(|profile| profile.provider == provider).unwrap_or(&PLAIN)
    }
}
