//! EKS, however it was made: the control plane, and all that hangs on it.

use super::rules::{Names, Rules};
use crate::rules::edges::clean_up_after;
use crate::rules::marks::naming;
use crate::rules::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use khost_judge::{Evidence, Installer, Mark, Relation, Stance, Stop};

pub const EKS: Installer = Installer("eks");

pub const RULES: Rules = Rules {
    tags: &[
        naming("aws:eks:cluster-name", Some(EKS)),
        naming("eks:cluster-name", Some(EKS)),
        // Auto Mode's. Karpenter writes it too, under any installer.
        naming("eks:eks-cluster-name", None),
    ],
    other_mark,
    derived_names: |cluster| vec![log_group(cluster)],
    may_claim,
    claim,
    order,
};

const ISSUER_PREFIX: &str = "oidc.eks.";
const UUID_LENGTH: usize = 36;

fn log_group(cluster: &str) -> String {
    format!("/aws/eks/{cluster}/cluster")
}

/// The region that an OIDC provider's name or ARN shows, if its issuer is EKS.
pub fn issuer_region(provider: &str) -> Option<&str> {
    provider.split_once(ISSUER_PREFIX)?.1.split('.').next()
}

/// Whether it is the group that EKS makes for a control plane, and leaves behind if anything still uses it.
pub fn is_cluster_group(fact: &Fact, cluster: &str) -> bool {
    let number = fact.name.strip_prefix(&format!("eks-cluster-sg-{cluster}-"));
    fact.is(kind::SECURITY_GROUP) && number.is_some() && fact.tag("aws:eks:cluster-name") == Some(cluster)
}

/// `eks-<uuid>`, as EKS names the template and the profile of a node group.
fn has_generated_name(name: &str) -> bool {
    let is_uuid =
        |id: &str| id.len() == UUID_LENGTH && id.bytes().all(|digit| digit == b'-' || digit.is_ascii_hexdigit());
    name.strip_prefix("eks-").is_some_and(is_uuid)
}

/// A control plane's name is the cluster's.
fn other_mark(fact: &Fact, _: &[Mark]) -> Option<Mark> {
    fact.is(kind::EKS_CLUSTER).then(|| Mark {
        cluster: fact.name.clone(),
        stance: Stance::Owned,
        installer: Some(EKS),
        evidence: Evidence::note(format!("it is the EKS cluster {}", fact.name)),
    })
}

fn may_claim(fact: &Fact, names: &Names) -> bool {
    match fact.key.kind {
        kind if kind::EKS_PARTS.contains(&kind) => true,
        kind::LAUNCH_CONFIG | kind::PROFILE => has_generated_name(&fact.name),
        kind::LOG_GROUP => fact.name.starts_with("/aws/eks/") && names.has_derived(&fact.name),
        _ => false,
    }
}

/// The template and the profile that EKS made for a node group. A template that people gave it is not among them.
fn generated<'a>(inventory: &'a Inventory, node_group: &'a Fact) -> Vec<&'a Fact> {
    let mut found = Vec::new();
    for group in inventory.referred(node_group, kind::SCALING_GROUP) {
        for template in inventory.referred(group, kind::LAUNCH_CONFIG) {
            found.push(template);
            found.extend(inventory.find(kind::PROFILE, &template.name));
        }
        let uuid = group.name.get(group.name.len().saturating_sub(UUID_LENGTH)..).unwrap_or_default();
        found.extend(inventory.find(kind::PROFILE, &format!("eks-{uuid}")));
    }
    let is_given = |fact: &Fact| node_group.related(Relation::Names).any(|key| *key == fact.key);
    found.retain(|fact| has_generated_name(&fact.name) && !is_given(fact));
    found
}

/// Whether it is a profile as EKS makes them: untagged, and named `eks`, perhaps more, and a number or a hash.
pub fn is_own_profile(inventory: &Inventory, fact: &Fact) -> bool {
    const SHORTEST_HASH: usize = 6;
    let end = fact.name.rsplit(['-', '_']).next().unwrap_or_default();
    let is_hash = end.len() >= SHORTEST_HASH && end.contains(|it: char| it.is_ascii_digit());
    fact.is(kind::PROFILE) && fact.name.starts_with("eks") && is_hash && inventory.marks(fact).is_empty()
}

/// The profiles into which Auto Mode has put a role of ours. If the role stays, EKS alone sees to them.
fn auto_mode_profiles<'a>(inquiry: &Inquiry<'a>, plane: &Fact) -> Vec<&'a Fact> {
    let inventory = inquiry.inventory;
    let Detail::ControlPlane { node_role: Some(node_role), .. } = &plane.detail else { return Vec::new() };
    let is_neighbours = |user: &Fact| user.is(kind::EKS_CLUSTER) && user.key != plane.key;
    let mut found = Vec::new();
    for role in inquiry.ours(kind::ROLE).into_iter().filter(|role| !inventory.users(role).any(is_neighbours)) {
        // A node class may have a role of its own. A node group's profile may be a neighbour's.
        let is_for_nodes = |profile: &Fact| role.name == *node_role || profile.name.contains(&plane.name);
        let profiles = inventory.users(role).filter(|user| is_own_profile(inventory, user));
        found.extend(profiles.filter(|profile| is_for_nodes(profile) && !has_generated_name(&profile.name)));
    }
    found
}

fn claim(inquiry: &mut Inquiry, _region: &str) {
    let inventory = inquiry.inventory;
    // EKS makes it again while the control plane goes, so it is often all that is left.
    if let Some(logs) = inventory.find(kind::LOG_GROUP, &log_group(inquiry.cluster())) {
        inquiry.doubt(logs, "it has the control plane's logs, and data goes only if it is tagged owned");
    }
    let Some(plane) = inventory.find(kind::EKS_CLUSTER, inquiry.cluster()) else { return };
    if let Some(objection) = inquiry.objection(plane).filter(|_| !inquiry.is_ours(&plane.key)) {
        let name = &plane.name;
        let why = format!("the EKS cluster {name} stays ({objection}), so all that it runs on must stay too");
        inquiry.stop(Stop::Unsafe(format!("{why}; change that to go on")));
    }
    if !inquiry.is_ours(&plane.key) {
        return;
    }
    for member in inventory.users(plane).filter(|user| kind::EKS_PARTS.contains(&user.key.kind)) {
        inquiry.claim(member, Evidence::tie("belongs to", plane));
    }
    for node_group in inquiry.ours(kind::NODE_GROUP) {
        for fact in generated(inventory, node_group) {
            inquiry.claim(fact, Evidence::tie("EKS made it for", node_group));
        }
    }
    if let Detail::ControlPlane { issuer: Some(issuer), .. } = &plane.detail {
        let providers = inventory.named(issuer.trim_start_matches("https://"));
        for provider in providers.filter(|fact| fact.is(kind::OIDC_PROVIDER)) {
            inquiry.claim(provider, Evidence::tie("is the issuer of", plane));
        }
    }
    for profile in auto_mode_profiles(inquiry, plane) {
        inquiry.claim(profile, Evidence::tie("Auto Mode made it for", plane));
    }
}

fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    for plane in inquiry.ours(kind::EKS_CLUSTER) {
        report.control_plane(plane);
        // A live control plane makes its log group again.
        if let Some(logs) = inventory.find(kind::LOG_GROUP, &log_group(&plane.name)) {
            report.link(plane, Relation::Uses, logs);
        }
        for group in inventory.parts(plane).filter(|part| part.is(kind::SECURITY_GROUP)) {
            clean_up_after(report, plane, group);
            // EKS leaves the group alone while a stranger uses it, so that is no reason to keep the control plane.
            if inventory.users(group).any(|user| inquiry.is_stranger(user) && !report.is_hidden(user)) {
                report.unlink(plane, Relation::Contains, group);
                report.unlink(plane, Relation::Recreates, group);
            }
        }
        // EKS removes these only after the control plane.
        for profile in auto_mode_profiles(inquiry, plane) {
            report.link(plane, Relation::Uses, profile);
        }
        // EC2 refuses to end Auto Mode's nodes.
        let is_managed = |node: &&Fact| matches!(node.detail, Detail::Instance { managed: true, .. });
        for node in inquiry.ours(kind::INSTANCE).into_iter().filter(is_managed) {
            report.link(plane, Relation::Contains, node);
        }
    }
    for node_group in inquiry.ours(kind::NODE_GROUP) {
        let ssh_groups = inventory.parts(node_group).filter(|part| part.is(kind::SECURITY_GROUP));
        for part in ssh_groups.chain(generated(inventory, node_group)) {
            clean_up_after(report, node_group, part);
        }
        // EKS drains the nodes, so they are left to it. Their age then counts in a sweep.
        for group in inventory.referred(node_group, kind::SCALING_GROUP) {
            for node in inventory.parts(group) {
                report.unlink(group, Relation::Recreates, node);
            }
        }
    }
    // EKS needs the roles, subnets and templates that it was given until it has finished.
    for user in
        [kind::EKS_CLUSTER, kind::NODE_GROUP, kind::FARGATE_PROFILE].into_iter().flat_map(|kind| inquiry.ours(kind))
    {
        for given in user.related(Relation::Names).filter_map(|key| inventory.get(key)) {
            report.link(user, Relation::Uses, given);
        }
    }
    // Add-ons and access entries go with the control plane, and the Tagging API shows them for some time after.
    let is_addon = |fact: &&Fact| fact.key.id.split(':').nth(2) == Some("eks");
    for addon in inquiry.ours(kind::UNSUPPORTED).into_iter().filter(is_addon) {
        report.hide(addon);
    }
}

#[cfg(test)]
mod cases;
