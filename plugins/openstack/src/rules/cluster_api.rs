//! Cluster API's OpenStack provider. The cluster's name is `NAMESPACE-NAME`.

use khost_kit::judge::{Evidence, Installer, Mark};

use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, described, mark, named};

const CREATED: &str = "Created by cluster-api-provider-openstack cluster ";
/// OpenShift's installer and its machine controller run the provider in these namespaces.
const OPENSHIFT: [&str; 2] = ["openshift-cluster-api-guests-", "openshift-machine-api-"];

pub fn mark_on(fact: &Fact) -> Option<Mark> {
    if fact.is(SECURITY_GROUP) && fact.detail.description == "Cluster API managed group" {
        let (name, role) = fact.name.strip_prefix("k8s-cluster-")?.rsplit_once("-secgroup-")?;
        let evidence = Evidence::note("it has Cluster API's name and description for a group of the cluster");
        return matches!(role, "controlplane" | "worker" | "bastion").then(|| mark_for(name, evidence));
    }
    let is_described = matches!(fact.key.kind, NETWORK | SUBNET | ROUTER | PORT | TRUNK | FLOATING_IP | BALANCER);
    let name = fact.detail.description.strip_prefix(CREATED).filter(|_| is_described)?;
    Some(mark_for(name, described(fact)))
}

fn mark_for(name: &str, evidence: Evidence) -> Mark {
    match OPENSHIFT.iter().find_map(|namespace| name.strip_prefix(namespace)) {
        Some(id) => mark(id, Installer::OPENSHIFT, evidence),
        None => mark(name, Installer::CLUSTER_API, evidence),
    }
}

/// Its network and its machines' root volumes have no mark.
pub fn claim(inquiry: &mut Inquiry, has_mark: bool) {
    let name = format!("k8s-clusterapi-cluster-{}", inquiry.cluster());
    for network in named(inquiry, NETWORK, &name) {
        inquiry.claim_by_name(network, &name, has_mark);
    }
    let inventory = inquiry.inventory;
    for server in inquiry.ours(SERVER) {
        for volume in inventory.referring(VOLUME, &server.key).filter(|it| root_of(it) == Some(&server.name)) {
            if volume.referred(SERVER).all(|key| inquiry.is_ours(key)) {
                inquiry.claim(volume, Evidence::tie("is the root volume of", server));
            }
        }
    }
}

/// The name of the server whose root volume it is.
pub fn root_of(volume: &Fact) -> Option<&str> {
    volume.detail.description.strip_prefix("Root volume for ")
}
