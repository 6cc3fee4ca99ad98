//! What a reader should ask for and keep before anything is known, so that memory does not grow with the account.

use super::installers::controllers::is_claims;
use super::installers::eks::EKS;
use super::installers::eksctl::EKSCTL;
use super::installers::hypershift::HYPERSHIFT;
use super::installers::{self, Names, kops};
use super::marks::{TagRule, has_any_tag};
use super::vocabulary::{Detail, Fact, kind};
use khost_judge::names::hyphenated;
use khost_judge::{Form, RecordType, Relation, Tag};

/// Quotas keep these few, and any of them may lead to the cluster's or be led to.
const ALWAYS_KEPT: [&str; 22] = [
    kind::VPC,
    kind::SUBNET,
    kind::ROUTE_TABLE,
    kind::INTERNET_GATEWAY,
    kind::EGRESS_GATEWAY,
    kind::NAT_GATEWAY,
    kind::ELASTIC_IP,
    kind::SCALING_GROUP,
    kind::BALANCER,
    kind::ZONE,
    kind::EKS_CLUSTER,
    kind::ENDPOINT,
    kind::MOUNT_TARGET,
    kind::ACCESS_POINT,
    kind::PEERING,
    kind::TRANSIT_ATTACHMENT,
    kind::VPN_GATEWAY,
    kind::GROUP_RULE,
    kind::DHCP_OPTIONS,
    kind::STACK,
    kind::STACK_MEMBER,
    kind::OIDC_PROVIDER,
];

/// Whether it must stay though `--also` names a machine or group that would take it along.
fn may_hold_its_whole(fact: &Fact) -> bool {
    let is_kept = || has_any_tag(fact, &["khost-keep", "keep-until"]);
    let is_fatal_claim = || is_claims(fact) && fact.related(Relation::PartOf).next().is_some();
    [kind::INSTANCE, kind::VOLUME, kind::INTERFACE].contains(&fact.key.kind) && (is_kept() || is_fatal_claim())
}

/// One query of the Tagging API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TagFilter {
    pub key: String,
    /// Any value will do if there are none.
    pub values: Vec<String>,
}

/// Whether a resource whose tags take a call may be a cluster's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    /// Its name suggests it. Read its tags, and record a refusal.
    Likely,
    /// Only its tags could tell. Read them in the cheapest way, and drop it on a refusal.
    Possible,
    /// The same, but each takes a call and few are. Read them only if there are not many.
    Remote,
    No,
}

/// The clusters that one reading of an account is for.
#[derive(Clone, Debug)]
pub struct Interest {
    names: Names,
}

impl Interest {
    /// With `others`, every cluster is wanted.
    pub fn new(names: &[&str], others: bool) -> Self {
        let derive =
            |name: &&str| installers::ALL.iter().flat_map(|rules| (rules.derived_names)(name)).collect::<Vec<_>>();
        let derived = names.iter().flat_map(derive).collect();
        let wanted = || names.iter().map(|name| (*name).to_owned());
        let spellings = wanted().flat_map(|name| [hyphenated(&name), name]).collect();
        Self { names: Names { wanted: wanted().collect(), derived, spellings, others } }
    }

    /// The values for one `tag-key` filter of EC2 that finds every mark. Other clusters' things come along.
    pub fn tag_keys(&self) -> Vec<String> {
        // Beyond this many names, a wildcard keeps the filter within EC2's 200 values.
        const MOST_NAMES: usize = 20;
        let is_wide = self.names.others || self.names.wanted.len() > MOST_NAMES;
        let keys = |form| match form {
            Form::KeyAfter(prefix) if is_wide => vec![format!("{prefix}*")],
            Form::KeyAfter(prefix) => self.names.wanted.iter().map(|name| format!("{prefix}{name}")).collect(),
            Form::ValueOf(key) => vec![key.to_owned()],
        };
        installers::tag_rules().flat_map(|rule| keys(rule.form)).chain([installers::openshift::ID_TAG.into()]).collect()
    }

    /// The queries that find every mark of the clusters that were named.
    pub fn tag_filters(&self) -> Vec<TagFilter> {
        // The Tagging API takes this many values for a key.
        const MOST_VALUES: usize = 20;
        let wanted: Vec<_> = self.names.wanted.iter().cloned().collect();
        let filters = |form| -> Vec<_> {
            match form {
                Form::KeyAfter(prefix) => {
                    wanted.iter().map(|name| TagFilter { key: format!("{prefix}{name}"), values: Vec::new() }).collect()
                }
                Form::ValueOf(key) => wanted
                    .chunks(MOST_VALUES)
                    .map(|names| TagFilter { key: key.into(), values: names.into() })
                    .collect(),
            }
        };
        // Each query is a call, and these installers allow no dot in a name.
        let has_dots = wanted.iter().all(|name| name.contains('.'));
        let may_occur =
            |rule: &&TagRule| !has_dots || rule.installer.is_none_or(|it| ![EKS, EKSCTL, HYPERSHIFT].contains(&it));
        installers::tag_rules().filter(may_occur).flat_map(|rule| filters(rule.form)).collect()
    }

    /// Whether these tags speak of a wanted cluster.
    pub fn is_marked(&self, tags: &[Tag]) -> bool {
        self.has_mark(&Fact::new(kind::UNSUPPORTED, "").tagged(tags.iter().cloned()))
    }

    fn has_mark(&self, fact: &Fact) -> bool {
        installers::marks_of(fact).iter().any(|mark| self.names.has(&mark.cluster))
    }

    /// Whether it has marks, and each says that a cluster which was named owns it. The judge may yet keep it.
    pub fn looks_owned(&self, fact: &Fact) -> bool {
        let marks = installers::marks_of(fact);
        !marks.is_empty() && marks.iter().all(|mark| mark.proves() && self.names.wanted.contains(&mark.cluster))
    }

    /// Whether to keep a fact. What this drops and a cluster needs after all, its [`Leads`](super::Leads) ask for.
    pub fn matters(&self, fact: &Fact) -> bool {
        if fact.record.as_ref().is_some_and(|record| matches!(record.sort, RecordType::Authority | RecordType::Other)) {
            return false;
        }
        ALWAYS_KEPT.contains(&fact.key.kind)
            || self.has_mark(fact)
            || installers::ALL.iter().any(|rules| (rules.may_claim)(fact, &self.names))
            || self.may_bear_a_name(fact)
            || may_hold_its_whole(fact)
    }

    /// Whether a stack's name suggests a wanted cluster.
    pub fn is_named_after(&self, stack: &str) -> bool {
        self.names.appears_in(stack) || self.names.others && stack.starts_with("eksctl-")
    }

    /// It errs on the side of yes. The judge decides.
    fn may_bear_a_name(&self, fact: &Fact) -> bool {
        let mut texts = fact.known_tags().iter().flat_map(|tag| [&tag.name, &tag.value]).chain([&fact.name]);
        texts.any(|text| self.names.appears_in(text))
    }

    /// Whether its addresses may be given up, so that a reader must keep the records that lead to them.
    pub fn may_release(&self, fact: &Fact) -> bool {
        self.has_mark(fact) || fact.is(kind::ELASTIC_IP) && fact.known_tags().is_empty()
    }

    pub fn tags_wanted(&self, fact: &Fact) -> Likelihood {
        let names = &self.names;
        let is_named = names.derived.contains(&fact.name) || names.appears_in(&fact.name);
        match &fact.detail {
            // A public zone never goes. The cluster's own should still be named.
            Detail::Zone { private: false } if names.wanted.contains(&fact.name) => Likelihood::Possible,
            Detail::Rule { managed: true } | Detail::Zone { private: false } => Likelihood::No,
            _ if kops::has_derived_name(fact) && !names.has_derived(&fact.name) && !(is_named && fact.global) => {
                Likelihood::No
            }
            _ if is_named => Likelihood::Likely,
            // One that holds a role of the cluster is read when that role is found.
            Detail::Profile { path } => {
                let is_karpenters = path.starts_with("/karpenter/") || fact.name.contains('_');
                let is_empty = fact.referred(kind::ROLE).next().is_none();
                if is_empty || is_karpenters && names.others { Likelihood::Possible } else { Likelihood::Remote }
            }
            _ => Likelihood::Possible,
        }
    }
}
