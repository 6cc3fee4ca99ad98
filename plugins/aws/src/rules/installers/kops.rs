//! kOps. It began to tag each kind in a different release, so an old cluster has things that only a name leads to.
//!
//! Its untagged gateways, addresses and route tables are in [`network`](crate::rules::network), and its records in
//! [`dns`](khost_judge::dns).

use super::rules::{Names, Rules, before_fingerprint};
use crate::rules::marks::{TagRule, unless_data};
use crate::rules::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use crate::rules::witnesses;
use khost_judge::names::{hyphenated, shorten};
use khost_judge::{Evidence, Form, Installer, Mark, Relation, Stance, Tag};

pub const RULES: Rules = Rules {
    // The cloud controller and the EBS driver write this tag too, so it does not tell the installer.
    tags: &[TagRule { form: Form::ValueOf(LEGACY_TAG), installer: None, stance: legacy_stance }],
    derived_names,
    may_claim,
    claim,
    order,
    ..Rules::NONE
};

pub const LEGACY_TAG: &str = "KubernetesCluster";
const ROLE_TAG_PREFIX: &str = "k8s.io/role/";
const OWN_TAG_PREFIXES: [&str; 4] = ["kops.k8s.io/", "kubernetes.io/kops/", "k8s.io/etcd/", ROLE_TAG_PREFIX];
/// People put the legacy tag on these by hand, so that Services use a borrowed network.
const HAND_TAGGED: [&str; 6] =
    [kind::VPC, kind::SUBNET, kind::ROUTE_TABLE, kind::INTERNET_GATEWAY, kind::EGRESS_GATEWAY, kind::NAT_GATEWAY];
/// What the cloud controller and the drivers make. The legacy tag on anything else is kOps'.
const CONTROLLERS_KINDS: [&str; 6] =
    [kind::VOLUME, kind::BALANCER, kind::TARGET_GROUP, kind::SECURITY_GROUP, kind::INTERFACE, kind::UNSUPPORTED];

const MACHINE_ROLES: [&str; 4] = ["masters", "nodes", "bastions", "apiservers"];
const LONGEST_IAM_NAME: usize = 64;
const QUEUE_SUFFIX: &str = "-nth";
const LONGEST_QUEUE_STEM: usize = 75;
const EVENTS: [&str; 5] =
    ["ASGLifecycle", "InstanceScheduledChange", "InstanceStateChange", "RebalanceRecommendation", "SpotInterruption"];
const LONGEST_RULE_STEM: usize = 40;
const KEY_PREFIX: &str = "kubernetes.";

/// The roles of a machine, such as `node`.
pub fn node_roles(tags: &[Tag]) -> Vec<String> {
    let mut roles: Vec<_> =
        tags.iter().filter_map(|tag| Some(tag.name.strip_prefix(ROLE_TAG_PREFIX)?.into())).collect();
    roles.sort();
    roles
}

fn legacy_stance(fact: &Fact, tag: &Tag) -> Stance {
    if HAND_TAGGED.contains(&fact.key.kind) {
        let stem = fact.tag("Name").and_then(|name| name.strip_suffix(&tag.value));
        let is_named = stem.is_some_and(|stem| stem.is_empty() || stem.ends_with('.'));
        if is_named { Stance::Owned } else { Stance::Hint }
    } else if fact.is(kind::VOLUME) {
        Stance::Owned
    } else {
        unless_data(fact, Stance::Owned)
    }
}

fn iam_name(role: &str, cluster: &str) -> String {
    shorten(&format!("{role}.{cluster}"), LONGEST_IAM_NAME)
}

/// The names of the node termination handler's queue and rules.
fn handler_names(cluster: &str) -> Vec<(&'static str, String)> {
    let stem = shorten(cluster, LONGEST_RULE_STEM);
    let rules = EVENTS.iter().map(|event| (kind::EVENT_RULE, format!("{stem}-{event}")));
    rules.chain([(kind::QUEUE, shorten(&hyphenated(cluster), LONGEST_QUEUE_STEM) + QUEUE_SUFFIX)]).collect()
}

/// Whether it has the name that kOps gives some cluster's termination handler, or the role or profile of its machines.
pub fn has_derived_name(fact: &Fact) -> bool {
    match fact.key.kind {
        kind::ROLE | kind::PROFILE => fact.name.split_once('.').is_some_and(|(role, _)| MACHINE_ROLES.contains(&role)),
        kind::QUEUE => fact.name.ends_with(QUEUE_SUFFIX),
        kind::EVENT_RULE => fact.name.rsplit_once('-').is_some_and(|(_, event)| EVENTS.contains(&event)),
        _ => false,
    }
}

fn derived_names(cluster: &str) -> Vec<String> {
    let iam = MACHINE_ROLES.iter().map(|role| iam_name(role, cluster));
    iam.chain(handler_names(cluster).into_iter().map(|(_, name)| name))
        .chain(khost_judge::dns::domain_of(cluster))
        .collect()
}

/// The name without the time stamp that kOps, CloudFormation or Terraform adds.
fn unstamped(name: &str) -> &str {
    let is_stamp = |stamp: &str| match stamp.len() {
        14 | 20 => stamp.bytes().all(|digit| digit.is_ascii_digit()),
        26 => stamp.bytes().all(|digit| digit.is_ascii_hexdigit()),
        _ => false,
    };
    name.rsplit_once('-').filter(|(_, stamp)| is_stamp(stamp)).map_or(name, |(stem, _)| stem)
}

/// A launch template's or configuration's name without its stamp. It ends in its cluster's.
pub fn launch_stem(fact: &Fact) -> &str {
    unstamped(&fact.name)
}

fn may_claim(fact: &Fact, names: &Names) -> bool {
    let name = fact.name.as_str();
    match fact.key.kind {
        _ if has_derived_name(fact) => names.has_derived(name),
        kind::LAUNCH_CONFIG => names.encloses(unstamped(name)),
        kind::KEY_PAIR => {
            before_fingerprint(name).unwrap_or(name).strip_prefix(KEY_PREFIX).is_some_and(|rest| names.has(rest))
        }
        kind::STACK => names.has(name),
        kind::RECORD => names.encloses(name),
        _ => false,
    }
}

fn claim(inquiry: &mut Inquiry, _region: &str) {
    if inquiry.all_ours().into_iter().any(|fact| is_kops_made(inquiry, fact)) {
        inquiry.found(Installer::KOPS);
    }
    let witness = witnesses::last(inquiry, signs(inquiry));
    claim_hand_tagged(inquiry);
    claim_iam(inquiry, witness);
    claim_key_pairs(inquiry, witness);
    claim_launch_configs(inquiry, witness);
    claim_stack(inquiry);
    doubt_handler(inquiry);
}

/// Whether any mark will do as a sign of kOps. Anyone might call a role `nodes.prod`, and no EKS cluster has a dot.
fn is_likely(inquiry: &Inquiry) -> bool {
    inquiry.cluster().contains('.') && inquiry.installers().iter().all(|installer| *installer == Installer::KOPS)
}

/// The marked things beside which kOps' names count.
fn signs<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let is_likely = is_likely(inquiry);
    witnesses::all(inquiry).into_iter().filter(|fact| is_likely || is_kops_made(inquiry, fact)).collect()
}

/// Whether it has a tag that no controller writes on its kind.
pub fn has_own_tag(fact: &Fact) -> bool {
    let is_own_tag = |tag: &Tag| OWN_TAG_PREFIXES.iter().any(|prefix| tag.name.starts_with(prefix));
    let has_legacy_tag = fact.tag(LEGACY_TAG).is_some() && !CONTROLLERS_KINDS.contains(&fact.key.kind);
    has_legacy_tag || fact.known_tags().iter().any(is_own_tag)
}

fn is_kops_made(inquiry: &Inquiry, fact: &Fact) -> bool {
    let has_role_name = || MACHINE_ROLES.iter().any(|role| fact.name == iam_name(role, inquiry.cluster()));
    has_own_tag(fact) || fact.is(kind::ROLE) && has_role_name()
}

fn claim_hand_tagged(inquiry: &mut Inquiry) {
    for vpc in inquiry.ours(kind::VPC) {
        for fact in inquiry.inventory.in_network(&vpc.key.id).filter(|fact| HAND_TAGGED.contains(&fact.key.kind)) {
            if fact.tag(LEGACY_TAG) == Some(inquiry.cluster()) {
                inquiry.claim(fact, Evidence::Tag(Tag::new(LEGACY_TAG, inquiry.cluster())));
                inquiry.claim(fact, Evidence::tie("is in", vpc));
            }
        }
    }
}

fn is_iam(kind: &str) -> bool {
    kind == kind::ROLE || kind == kind::PROFILE
}

/// Why a role or profile with kOps' name looks like one that administrators supplied.
fn why_supplied(inquiry: &Inquiry, fact: &Fact, is_era_tagged: bool) -> Option<&'static str> {
    match &fact.detail {
        _ if is_era_tagged => Some("the kOps that tagged the cluster's other roles would have tagged this too"),
        Detail::Role { path, .. } | Detail::Profile { path } if path != "/" => Some("kOps uses the path /"),
        Detail::Role { has_inline_policy: false, has_managed_policy: true, .. } => {
            Some("kOps would have given it an inline policy")
        }
        Detail::Profile { .. } if !fact.referred(kind::ROLE).all(|role| inquiry.is_ours(role)) => {
            Some("its role is not the cluster's")
        }
        _ => None,
    }
}

/// The roles and profiles with kOps' names, each with its machines' role.
fn named_iam<'a>(inquiry: &Inquiry<'a>) -> Vec<(&'static str, &'a Fact)> {
    let named = |role| inquiry.inventory.named(&iam_name(role, inquiry.cluster())).map(move |fact| (role, fact));
    MACHINE_ROLES.into_iter().flat_map(named).filter(|(_, fact)| is_iam(fact.key.kind)).collect()
}

fn tagged_iam<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let is_tagged = |fact: &&Fact| is_iam(fact.key.kind) && inquiry.own_marks(fact).any(Mark::proves);
    inquiry.marked().into_iter().filter(is_tagged).collect()
}

fn claim_iam(inquiry: &mut Inquiry, witness: Option<&Fact>) {
    let was_tagged = inquiry.question.remembered.iter().any(|earlier| earlier.tagged && is_iam(earlier.key.kind));
    let is_era_tagged = was_tagged || !tagged_iam(inquiry).is_empty();
    for (role, fact) in named_iam(inquiry) {
        match why_supplied(inquiry, fact, is_era_tagged) {
            Some(why) => inquiry.doubt(fact, format!("it has kOps' name, but {why}")),
            None => witnesses::claim_by_name(inquiry, fact, &format!("{role}.<cluster>"), witness),
        }
    }
}

/// If only the tagged roles show that another was supplied, one of them outlasts all beside which its name counts.
fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let looks_made = |(_, fact): (_, &Fact)| {
        inquiry.is_stranger(fact) && inquiry.objection(fact).is_none() && why_supplied(inquiry, fact, false).is_none()
    };
    if !named_iam(inquiry).into_iter().any(looks_made) {
        return;
    }
    let going = tagged_iam(inquiry).into_iter().filter(|fact| inquiry.is_ours(&fact.key));
    if let Some(last) = going.min_by_key(|fact| !fact.is(kind::ROLE)) {
        signs(inquiry).into_iter().for_each(|sign| report.link(sign, Relation::Uses, last));
    }
}

fn claim_key_pairs(inquiry: &mut Inquiry, witness: Option<&Fact>) {
    let stem = format!("{KEY_PREFIX}{}", inquiry.cluster());
    for pair in inquiry.inventory.name_starts(&stem).filter(|fact| fact.is(kind::KEY_PAIR)) {
        let rule = "kubernetes.<cluster>-<fingerprint>";
        match before_fingerprint(&pair.name) {
            // No one else would choose that name.
            Some(start) if start == stem && is_likely(inquiry) => inquiry.claim(pair, Evidence::name(rule)),
            Some(start) if start == stem => witnesses::claim_by_name(inquiry, pair, rule, witness),
            _ if pair.name == stem => witnesses::claim_by_name(inquiry, pair, "kubernetes.<cluster>", witness),
            _ => {}
        }
    }
}

/// Whether an unmarked template or configuration is named as kOps names this cluster's.
fn has_launch_name(fact: &Fact, cluster: &str) -> bool {
    unstamped(&fact.name).strip_suffix(cluster).is_some_and(|group| group.ends_with('.'))
}

fn claim_launch_configs(inquiry: &mut Inquiry, witness: Option<&Fact>) {
    let inventory = inquiry.inventory;
    for group in inquiry.ours(kind::SECURITY_GROUP) {
        for config in inventory.referring(kind::LAUNCH_CONFIG, &group.key) {
            if !has_launch_name(config, inquiry.cluster()) {
                continue;
            }
            let stranger = inventory.users(config).find(|user| inquiry.is_stranger(user));
            if let Some(user) = stranger {
                inquiry.doubt(config, format!("it has kOps' name, but {} launches from it", user.title()));
            } else if witness.is_none() {
                inquiry.doubt(config, "it has kOps' name, but nothing shows that kOps made the cluster");
            } else {
                witnesses::claim_by_name(inquiry, config, "<group>.<cluster>, with or without a time stamp", witness);
                inquiry.claim(config, Evidence::tie("names", group));
            }
        }
    }
}

/// A launch configuration cannot be tagged, so one that only has the name would otherwise be left without a word.
pub fn doubt_launch_config<'a>(inquiry: &mut Inquiry<'a>, config: &'a Fact) {
    let group = launch_stem(config).strip_suffix(inquiry.cluster()).and_then(|stem| stem.strip_suffix('.'));
    // A further dot would make it the name of a cluster in a subdomain.
    let is_direct = group.is_some_and(|group| !group.trim_end_matches(".masters").contains('.'));
    if is_direct && inquiry.has_mark() {
        inquiry.doubt(config, "it has kOps' name, but names no security group of the cluster");
    }
}

fn claim_stack(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for stack in inventory.named(inquiry.cluster()).filter(|fact| fact.is(kind::STACK)) {
        if inventory.wholes(stack).next().is_some() {
            continue;
        }
        // An EKS cluster's name is no such mark: the VPC and roles beside it in a stack are not thereby its own.
        let is_tag = |mark: &Mark| mark.proves() && matches!(mark.evidence, Evidence::Tag(_));
        let is_marked = |member: &&Fact| inquiry.is_ours(&member.key) && inquiry.own_marks(member).any(is_tag);
        let marked_member = inventory.parts(stack).find(is_marked);
        if let Some(member) = marked_member {
            inquiry.claim(stack, Evidence::name("the cluster's name"));
            inquiry.claim(stack, Evidence::tie("contains the tagged", member));
        } else if inquiry.has_mark() {
            inquiry.doubt(stack, "it has the cluster's name, but neither it nor any member has the cluster's tag");
        }
    }
}

/// kOps has always tagged these, and `a-b.c` and `a.b.c` give one queue name.
fn doubt_handler(inquiry: &mut Inquiry) {
    for (kind, name) in handler_names(inquiry.cluster()) {
        for fact in inquiry.inventory.named(&name).filter(|fact| fact.is(kind)) {
            inquiry.doubt(fact, "it has kOps' name, but kOps would have tagged it");
        }
    }
}

#[cfg(test)]
mod cases;
