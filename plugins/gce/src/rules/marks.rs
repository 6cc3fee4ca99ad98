//! All installers' marks on one fact.

use super::installers::{cluster_api, gke, kops, openshift};
use super::vocabulary::{Fact, kind};
use khost_judge::{Evidence, Installer, Mark, Stance, Tag};

/// Its marks, wherever it is.
pub fn written_on(fact: &Fact, region: &str) -> Vec<Mark> {
    let mut marks = gke::marks(fact, region);
    marks.extend(cluster_api::marks(fact));
    marks.extend(openshift::marks(fact));
    // GKE writes kOps' metadata key too.
    kops::add_marks(fact, !gke::is_node(fact), &mut marks);
    for mark in marks.iter_mut().filter(|mark| mark.proves()) {
        // Emptying a zone is too much to do on a label that people may have copied.
        let is_installers_zone =
            mark.installer == Some(Installer::OpenShift) && openshift::is_zone_of(fact, &mark.cluster);
        if fact.is(kind::DNS_ZONE) && !is_installers_zone {
            mark.stance = Stance::Hint;
        }
    }
    marks
}

/// Its marks as a run in `region` sees them: what is in another region is a namesake's.
pub fn seen_from(fact: &Fact, region: &str) -> Vec<Mark> {
    let mut marks = written_on(fact, region);
    let place = &fact.detail.region;
    if !fact.global && place != region {
        for mark in &mut marks {
            mark.cluster = format!("{place}/{}", mark.cluster);
            mark.evidence = Evidence::note(format!("{} in {place}", mark.evidence));
        }
    }
    marks
}

/// The roles that an instance's labels give it, for `khost dump`.
pub fn node_roles(labels: &[Tag]) -> Vec<String> {
    let mut roles = kops::roles(labels);
    let value = |name: &str| labels.iter().find(|label| label.name == name).map(|label| label.value.clone());
    if roles.is_empty() {
        roles.extend(value(cluster_api::ROLE_LABEL).or_else(|| value(gke::NAME_LABEL).map(|_| "node".into())));
    }
    roles
}
