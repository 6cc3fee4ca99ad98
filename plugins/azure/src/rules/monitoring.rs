//! What the Azure CLI makes beside an AKS cluster for its logs and metrics, in the workspace's region.

use khost_kit::judge::{Evidence, Key, Relation};

use super::aks::Aks;
use super::vocabulary::{Fact, Inquiry, group_id, kind, last_name};

const COLLECTORS: [&str; 4] = ["msci", "msci-config", "msci-ingest", "msprom"];
/// The lengths to which the CLI cuts the names of endpoints and of rules.
const CUTS: [usize; 4] = [43, 44, 63, 64];
const RULE_GROUPS: [&str; 4] = ["kubernetes", "node", "nodeandkubernetes", "ux"];

#[derive(PartialEq)]
enum Fit {
    Whole,
    /// Another cluster's name may start in the same way.
    Cut,
}

fn fit(fact: &Fact, cluster: &str, region: &str) -> Option<Fit> {
    let name = fact.name.to_lowercase();
    let whole = COLLECTORS.map(|start| format!("{start}-{region}-{cluster}"));
    let is_cut = |whole: &String| {
        CUTS.iter().filter_map(|&cut| whole.get(..cut)).any(|it| it.trim_end_matches(['-', '_']) == name)
    };
    if whole.contains(&name) { Some(Fit::Whole) } else { whole.iter().any(is_cut).then_some(Fit::Cut) }
}

/// For a reader, which does not know the cluster's region. The name is in lower case.
pub fn may_collect_for(fact: &Fact, cluster: &str) -> bool {
    fact.name.to_lowercase().split('-').take(3).any(|region| fit(fact, cluster, region).is_some())
}

/// Such as `NodeRecordingRulesRuleGroup-Win-C` and `UXRecordingRulesRuleGroup - C`.
fn is_recording(group: &Fact, cluster: &str) -> bool {
    let name = group.name.to_lowercase();
    let Some((sort, rest)) = name.split_once("recordingrulesrulegroup") else { return false };
    let joint = rest.strip_suffix(cluster).unwrap_or_default();
    RULE_GROUPS.contains(&sort) && ["-", " - ", "-win-", "-win - "].contains(&joint)
}

pub fn claim(inquiry: &mut Inquiry, aks: &Aks, region: &str) {
    let inventory = inquiry.inventory;
    for key in &aks.keys {
        // A live cluster that a mark keeps from being ours keeps its monitoring.
        if inventory.get(key).is_none() || inquiry.is_ours(key) {
            claim_rule_groups(inquiry, key);
            claim_collectors(inquiry, key, region);
        }
    }
    let name = inquiry.cluster().to_lowercase();
    for group in inventory.of_kind(kind::RULE_GROUP) {
        if let Some(gone) =
            group.referred(kind::CLUSTER).find(|it| last_name(it) == name && inventory.get(it).is_none())
        {
            inquiry.doubt(
                group,
                format!("it watches {gone}, which is gone, and may have been another cluster of the name"),
            );
        }
    }
    let collectors = kind::COLLECTORS.iter().flat_map(|kind| inventory.of_kind(kind));
    for fact in collectors.filter(|fact| fit(fact, &name, region) == Some(Fit::Whole)) {
        inquiry.doubt(fact, "the Azure CLI gives this name, but nothing shows that the cluster was in its group");
    }
}

fn claim_rule_groups(inquiry: &mut Inquiry, cluster: &Key) {
    let inventory = inquiry.inventory;
    for group in inventory.referring(kind::RULE_GROUP, cluster) {
        if !is_recording(group, last_name(cluster)) || group.referred(kind::CLUSTER).count() > 1 {
            inquiry.doubt(group, format!("it watches {cluster}, but the Azure CLI did not make it"));
        } else if let Some(cluster) = inventory.get(cluster) {
            inquiry.claim(group, Evidence::tie("has the Azure CLI's name, and watches", cluster));
        } else {
            inquiry.claim(group, Evidence::note(format!("it has the Azure CLI's name, and watched {cluster}")));
        }
    }
}

fn claim_collectors(inquiry: &mut Inquiry, cluster: &Key, region: &str) {
    let (inventory, name) = (inquiry.inventory, last_name(cluster));
    let namers = inventory.referrers(cluster).filter(|(relation, _)| *relation == Relation::Names).map(|(_, it)| it);
    let proof = inventory.get(cluster).into_iter().chain(namers).find(|fact| inquiry.is_ours(&fact.key));
    let collectors = kind::COLLECTORS.iter().flat_map(|kind| inventory.of_kind(kind));
    for fact in collectors.filter(|fact| cluster.id == format!("{}/{name}", group_id(fact))) {
        let own_region = fact.detail.region.as_deref().unwrap_or(region);
        let Some(fit) = fit(fact, name, region).or_else(|| fit(fact, name, own_region)) else { continue };
        let users = Vec::from_iter(fact.related(Relation::UsedBy).chain(inventory.users(fact).map(|it| &it.key)));
        if let Some(stranger) = users.iter().find(|&&user| user != cluster && !inquiry.is_ours(user)) {
            inquiry.doubt(fact, format!("the Azure CLI made it for the cluster, but {stranger} uses it"));
        } else if fit == Fit::Cut && users.is_empty() {
            inquiry.doubt(fact, "the Azure CLI has cut its name, so it may be another cluster's");
        } else if let Some(proof) = proof {
            inquiry.claim(
                fact,
                Evidence::tie("has the Azure CLI's name for the cluster, whose group is known from", proof),
            );
        }
    }
}
