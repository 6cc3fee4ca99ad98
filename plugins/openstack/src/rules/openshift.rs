//! OpenShift's installer. The cluster's name is its `infraID`.

use khost_kit::judge::{Installer, TagRule};

use super::ties::claim_server_group;
use super::vocabulary::kind::*;
use super::vocabulary::{Detail, Inquiry, named};

pub const TAG: TagRule<Detail> = TagRule::naming("openshiftClusterID", Some(Installer::OPENSHIFT));

pub fn claim(inquiry: &mut Inquiry) {
    // Under Cluster API alone, a group of such a name is the user's.
    let has_sign = inquiry.installers().contains(&Installer::OPENSHIFT);
    for role in ["master", "worker"] {
        for group in named(inquiry, SERVER_GROUP, &format!("{}-{role}", inquiry.cluster())) {
            claim_server_group(inquiry, group, has_sign);
        }
    }
}
