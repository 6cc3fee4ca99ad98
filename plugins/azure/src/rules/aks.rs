//! An AKS cluster and its node group.

use khost_kit::judge::{Evidence, Key, Mark, Question, Stance, Stop};

use super::marks::{AKS, tag};
use super::vocabulary::{Fact, Inquiry, Inventory, group_id, kind, last_name};

/// The add-ons whose identities are named `ADDON-CLUSTER`.
const ADD_ONS: [&str; 10] = [
    "accsgxdeviceplugin",
    "aciconnectorlinux",
    "azurekeyvaultsecretsprovider",
    "azurepolicy",
    "gitops",
    "httpapplicationrouting",
    "ingressapplicationgateway",
    "omsagent",
    "openservicemesh",
    "webapprouting",
];

/// The AKS clusters that a name stands for in the region. A name is unique only within a group.
pub struct Aks {
    /// They need not exist any more.
    pub keys: Vec<Key>,
}

impl Aks {
    pub fn find(inventory: &Inventory, question: &Question, region: &str) -> Self {
        let name = &question.cluster;
        let is_for_it = |mark: &Mark| mark.proves() && mark.cluster == *name;
        let is_ours = |fact: &&Fact| {
            fact.is(kind::CLUSTER)
                && inventory.marks(fact).iter().filter(|mark| mark.stance != Stance::Hint).all(is_for_it)
        };
        let live = inventory.marked(name).filter(is_ours).map(|fact| &fact.key);
        let is_gone = |key: &&Key| key.kind == kind::CLUSTER && inventory.get(key).is_none();
        let deleted = question.remembered.iter().map(|earlier| &earlier.key).filter(is_gone);
        let named_by = |kind| {
            let here = inventory.of_kind(kind).iter().filter(|fact| fact.detail.region.as_deref() == Some(region));
            let named = here.flat_map(|fact| fact.referred(kind::CLUSTER));
            named.filter(is_gone).filter(|key| last_name(key).eq_ignore_ascii_case(name)).collect()
        };
        let strongest_first = [live.collect(), deleted.collect(), named_by(kind::GROUP), named_by(kind::RULE_GROUP)];
        let mut keys: Vec<&Key> =
            strongest_first.into_iter().find(|keys: &Vec<_>| !keys.is_empty()).unwrap_or_default();
        keys.sort();
        keys.dedup();
        Self { keys: keys.into_iter().cloned().collect() }
    }

    /// The names that their tags have.
    pub fn spellings(&self, inventory: &Inventory) -> Vec<String> {
        let is_theirs = |name: &&str| self.keys.iter().any(|key| last_name(key).eq_ignore_ascii_case(name));
        inventory.marked_names().filter(is_theirs).map(String::from).collect()
    }

    /// Which of them a node group or a rule group names.
    pub fn named_by<'f>(&self, fact: &'f Fact) -> Option<&'f Key> {
        fact.referred(kind::CLUSTER).find(|key| self.keys.contains(key))
    }

    pub fn claim_groups(&self, inquiry: &mut Inquiry) {
        let inventory = inquiry.inventory;
        let live: Vec<_> = self.keys.iter().filter_map(|key| inventory.get(key)).collect();
        if let [one, other, ..] = live[..] {
            inquiry.stop(Stop::Unsafe(format!(
                "the resource groups {} and {} each have an AKS cluster {}, and nothing tells which is meant. Delete \
                 the one that you mean with `az aks delete`, and run again once only one has the name",
                group_id(one),
                group_id(other),
                inquiry.cluster()
            )));
        }
        for key in &self.keys {
            inquiry.found(AKS);
            let cluster = inventory.get(key);
            let own = cluster.and_then(|it| inventory.find(kind::GROUP, it.detail.node_group.as_ref()?));
            for group in inventory.referring(kind::GROUP, key).chain(own) {
                match cluster {
                    None => {
                        inquiry.claim(group, Evidence::note(format!("it was the node group of {key}, which is gone")))
                    }
                    Some(it) if inquiry.is_ours(key) => inquiry.claim(group, Evidence::tie("is the node group of", it)),
                    Some(_) => {}
                }
            }
        }
        // AKS copies a cluster's tags to its node group, and so do other services.
        for group in inquiry.ours(kind::GROUP) {
            if let Some(manager) = group.references.iter().map(|it| &it.to).find(|key| !self.keys.contains(key)) {
                inquiry.spare(group, format!("it is managed by {manager}"));
            }
        }
    }

    /// Why something in a node group is AKS's, if it is.
    pub fn made(&self, inventory: &Inventory, fact: &Fact, group: &Fact) -> Option<String> {
        let cluster = self.named_by(group)?;
        let (home, name) = cluster.id.split_once('/')?;
        if tag(fact, "aks-managed-cluster-rg").is_some_and(|other| !other.eq_ignore_ascii_case(home)) {
            return None;
        }
        if let Some(tag) = fact.known_tags().iter().find(|tag| tag.name.to_lowercase().starts_with("aks-managed-")) {
            return Some(format!("has the tag {}", tag.name));
        }
        let own = fact.name.to_lowercase();
        let is_numbered = |start: &str, end: &str| {
            let number = own.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            number.is_some_and(|number| number.len() == 8 && number.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let is_add_ons = || {
            let is_listed = inventory.referrers(&fact.key).any(|(_, other)| other.key == *cluster);
            own.strip_suffix(&format!("-{name}")).is_some_and(|add_on| is_listed || ADD_ONS.contains(&add_on))
        };
        let has_its_name = match fact.key.kind {
            kind::NETWORK => is_numbered("aks-vnet-", ""),
            kind::SECURITY_GROUP => is_numbered("aks-agentpool-", "-nsg"),
            kind::ROUTE_TABLE => is_numbered("aks-agentpool-", "-routetable"),
            kind::BALANCER => own == "kubernetes" || own == "kubernetes-internal",
            kind::IDENTITY => own == format!("{name}-agentpool") || is_add_ons(),
            kind::PRIVATE_ENDPOINT => own == "kube-apiserver",
            kind::PRIVATE_ZONE => own.ends_with(".azmk8s.io"),
            _ => false,
        };
        has_its_name.then(|| "has the name that AKS gives it".into())
    }
}
