//! OpenShift. The cluster's name is its infrastructure id. Cluster API's rules apply too.

use data_encoding::HEXLOWER;
use md5::{Digest, Md5};

use super::cluster_api;
use crate::rules::identifier::Identifier;
use crate::rules::index::Index;
use crate::rules::sign;
use crate::rules::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::{Evidence, Installer, Mark, Relation, Report, dns};

const PREFIX: &str = "kubernetes-io-cluster-";
/// It names no cluster, but tells OpenShift from plain Cluster API once the labels are gone.
const DESCRIPTION: &str = "Created By OpenShift Installer";
pub const SUBNETS: [&str; 2] = ["master-subnet", "worker-subnet"];
const ACCOUNTS: [&str; 2] = ["m", "w"];
const OPERATORS: &str = "-openshift-";
const RULES: [&str; 7] =
    ["api", "control-plane", "etcd", "health-checks", "internal-cluster", "internal-network", "bootstrap-in-ssh"];

pub fn marks(fact: &Fact) -> impl Iterator<Item = Mark> {
    sign::ownership_labels(fact, PREFIX, Installer::OpenShift)
}

pub fn is_zone_of(zone: &Fact, cluster: &str) -> bool {
    zone.detail.is_internal && zone.name.strip_suffix("-private-zone") == Some(cluster)
}

/// Whether it could be the account of any OpenShift cluster.
pub fn may_own(account: &Fact) -> bool {
    let role = account.name.rsplit_once('-').map(|(_, role)| role);
    role.is_some_and(|role| ACCOUNTS.contains(&role)) || account.detail.description.contains(OPERATORS)
}

pub struct OpenShift<'a> {
    index: &'a Index,
    cluster: &'a str,
    witness: &'a Fact,
}

impl<'a> OpenShift<'a> {
    pub fn find(index: &'a Index, inquiry: &Inquiry<'a>) -> Option<Self> {
        let cluster = inquiry.cluster();
        let mut subnets = SUBNETS.iter().flat_map(|subnet| index.named(kind::SUBNET, &format!("{cluster}-{subnet}")));
        let mut marked = sign::marked_by(inquiry, &[Installer::OpenShift]);
        if subnets.any(|subnet| subnet.detail.description == DESCRIPTION) {
            marked.extend(sign::marked_by(inquiry, &[Installer::ClusterApi]));
        }
        Some(Self { index, cluster, witness: sign::witness(inquiry, marked)? })
    }

    /// The tags that firewall rules for its machines aim at.
    pub fn tags(&self) -> [String; 2] {
        ["control-plane", "worker"].map(|role| format!("{}-{role}", self.cluster))
    }

    /// The id that its cloud controller puts into names, with the reason to believe it.
    pub fn identifier(&self) -> (Identifier, Evidence) {
        let id = HEXLOWER.encode(&Md5::digest(self.cluster)[..8]);
        (Identifier::Cluster(id), Evidence::note("its name has the hash of the cluster's infrastructure id"))
    }

    pub fn apply(&self, inquiry: &mut Inquiry<'a>) {
        let (index, cluster) = (self.index, self.cluster);
        inquiry.found(Installer::OpenShift);
        for (kind, purposes) in [(kind::SUBNET, SUBNETS), (kind::SERVICE_ACCOUNT, ACCOUNTS)] {
            for purpose in purposes {
                for fact in index.named(kind, &format!("{cluster}-{purpose}")) {
                    sign::claim_beside(inquiry, fact, &format!("<cluster>-{purpose}"), self.witness);
                }
            }
        }
        for group in cluster_api::groups(index, &format!("{cluster}-master")) {
            sign::claim_beside(inquiry, group, "<cluster>-master-<zone>", self.witness);
        }
        for rule in index.rules_for(&self.tags().into()) {
            if let Some(purpose) = RULES.iter().find(|purpose| rule.name == format!("{cluster}-{purpose}")) {
                sign::claim_beside(inquiry, rule, &format!("<cluster>-{purpose}"), self.witness);
            }
        }
        for account in index.accounts_shown_as(&format!("{cluster}{OPERATORS}")) {
            if !self.is_a_longer_names(&account.detail.description) {
                sign::claim_beside(inquiry, account, "the display name <cluster>-openshift-<operator>", self.witness);
            }
        }
        for zone in inquiry.ours(kind::DNS_ZONE) {
            for private in index.inventory.referring(kind::DNS_RECORD, &zone.key) {
                inquiry.claim(private, Evidence::tie("is in", zone));
                self.claim_public_twins(inquiry, private);
            }
        }
    }

    /// The accounts of `demo-openshift-x7k2p` start as those of the operators of `demo` would.
    fn is_a_longer_names(&self, display_name: &str) -> bool {
        let prefixes = display_name.match_indices('-').map(|(end, _)| &display_name[..end]);
        prefixes.filter(|prefix| prefix.len() > self.cluster.len()).any(|prefix| self.index.knows(prefix))
    }

    /// A reinstalled cluster has the same domain, so a public record must also lead to this one.
    fn claim_public_twins(&self, inquiry: &mut Inquiry<'a>, private: &'a Fact) {
        let Some(original) = private.record.as_deref() else { return };
        for (fact, record) in dns::records(self.index.inventory.named(&private.name)) {
            let is_private = self.index.inventory.referred(fact, kind::DNS_ZONE).any(|zone| zone.detail.is_internal);
            if is_private || record.sort != original.sort {
                continue;
            }
            for target in dns::own_targets(inquiry, record).unwrap_or_default() {
                inquiry.claim(fact, Evidence::tie("leads only to", target));
                inquiry.claim(fact, Evidence::tie("the cluster's private zone has", private));
            }
        }
    }

    /// A zone that stays keeps its records. A live control plane replaces workers, so it goes first.
    pub fn link(&self, report: &mut Report<'_, 'a, Detail>) {
        for zone in report.inquiry.ours(kind::DNS_ZONE) {
            self.index.inventory.users(zone).for_each(|record| report.serves(record, zone));
        }
        let [master_tag, worker_tag] = self.tags();
        let instances = report.inquiry.ours(kind::INSTANCE);
        let tagged = |tag: &String| -> Vec<_> {
            instances.iter().copied().filter(|instance| instance.detail.network_tags.contains(tag)).collect()
        };
        let workers = tagged(&worker_tag);
        for master in tagged(&master_tag) {
            for &worker in workers.iter().filter(|worker| !worker.detail.network_tags.contains(&master_tag)) {
                report.link(master, Relation::Recreates, worker);
            }
        }
    }
}
