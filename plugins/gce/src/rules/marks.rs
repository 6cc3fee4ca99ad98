//! All installers' marks on one fact.

use super::installers::{cluster_api, gardener, gke, kops, openshift};
use super::vocabulary::{Fact, kind};
use khost_judge::{Evidence, Installer, Key, Mark, Stance, Tag};

/// Its marks, wherever it is.
pub fn written_on(fact: &Fact, region: &str) -> Vec<Mark> {
    let in_labels =
        fact.known_tags().iter().flat_map(|it| [cluster_api::LABEL, openshift::LABEL].map(|rule| rule.read(fact, it)));
    let others = [
        gke::mark(fact, region),
        gardener::mark(fact),
        cluster_api::mark_in_description(fact),
        openshift::mark_on_account(fact),
    ];
    let mut marks: Vec<_> = in_labels.chain(others).flatten().collect();
    // GKE writes kOps' metadata key too.
    kops::add_marks(fact, !gke::is_node(fact), &mut marks);
    for mark in marks.iter_mut().filter(|mark| mark.proves() && may_be_copied(fact, mark)) {
        mark.stance = Stance::Hint;
    }
    marks
}

fn may_be_copied(fact: &Fact, mark: &Mark) -> bool {
    match fact.key.kind {
        // Emptying a zone is too much to do on a label alone.
        kind::DNS_ZONE => mark.installer != Some(Installer::OPENSHIFT) || !openshift::is_zone_of(fact, &mark.cluster),
        // Any group that launches from the cluster's template passes its marks on.
        kind::INSTANCE => fact.referred(kind::MANAGER).any(|manager| is_hand_named(manager, mark)),
        _ => false,
    }
}

/// Whether the installer that wrote this mark would have given a managed group another name.
pub fn is_hand_named(manager: &Key, mark: &Mark) -> bool {
    match mark.installer {
        Some(Installer::KOPS) => !kops::names_group(&mark.cluster, manager),
        Some(gke::GKE) => !gke::names_group(manager),
        _ => false,
    }
}

/// Its marks as a run in `region` sees them: what is in another region is a namesake's.
pub fn seen_from(fact: &Fact, region: &str) -> Vec<Mark> {
    let mut marks = written_on(fact, region);
    let place = &fact.detail.region;
    if !fact.global && place != region {
        // GKE's marks have their location already.
        for mark in marks.iter_mut().filter(|mark| !mark.cluster.contains('/')) {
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
