//! One reading of an account, and the steps by which a name is judged in it.

use std::collections::BTreeMap;

use super::installers::{self, controllers, eks};
use super::leads::Leads;
use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report, kind};
use super::{edges, leftovers, network, region, service_interfaces, signs, stacks, vpc_choice};
use khost_judge::{Evidence, Judge, Judgement, Key, Need, Question, Reference, Relation, Stance, Stop, Tags, dns};

/// The tag by which an instance names its scaling group.
const GROUP_TAG: &str = "aws:autoscaling:groupName";

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub region: String,
    /// The VPC that the user chose, if one name owns several.
    pub vpc: Option<String>,
}

pub struct Account {
    inventory: Inventory,
    settings: Settings,
    /// Unmarked templates and configurations, by each cluster's name that theirs may end in.
    launch_configs: BTreeMap<String, Vec<Key>>,
}

impl Account {
    /// Of two facts with one key, the later counts.
    pub fn new(mut facts: Vec<Fact>, mut settings: Settings) -> Self {
        let addresses = facts.iter().filter(|fact| fact.is(kind::ELASTIC_IP));
        let addresses = addresses.map(|address| (address.name.clone(), address.key.clone())).collect();
        for fact in &mut facts {
            add_implied_references(fact, &addresses);
        }
        let inventory = Inventory::new(facts, installers::marks_of);
        let mut launch_configs = BTreeMap::<_, Vec<_>>::new();
        for config in inventory.of_kind(kind::LAUNCH_CONFIG).iter().filter(|fact| inventory.marks(fact).is_empty()) {
            let stem = installers::kops::launch_stem(config);
            for (dot, _) in stem.match_indices('.') {
                launch_configs.entry(stem[dot + 1..].to_owned()).or_default().push(config.key.clone());
            }
        }
        settings.vpc.take_if(|id| id.is_empty());
        Self { inventory, settings, launch_configs }
    }

    pub fn into_facts(self) -> Vec<Fact> {
        self.inventory.into_facts()
    }

    /// What else must be read before these clusters can be judged.
    pub fn leads(&self, questions: &[Question]) -> Leads {
        let mut leads = Leads::default();
        for question in questions {
            let configs = self.launch_configs.get(&question.cluster).map_or(&[][..], Vec::as_slice);
            leads.follow(&self.inquire(question, Vec::new()), configs);
        }
        leads
    }

    /// Applies every rule, given what is already known to stay.
    fn inquire<'a>(&'a self, question: &'a Question, kept: Vec<(&'a Fact, String)>) -> Inquiry<'a> {
        let here = self.settings.region.as_str();
        let mut inquiry = Inquiry::open(&self.inventory, question, vec![question.cluster.clone()]);
        for (fact, why) in kept {
            inquiry.spare(fact, why);
        }
        for fact in inquiry.marked() {
            if let Some(other) = region_named_by(fact, here) {
                inquiry.spare(fact, format!("it names the region {other}"));
            }
        }
        let elsewhere = |host: &str| region::balancer_region(host).filter(|other| *other != here).map(String::from);
        let rules = |inquiry: &mut Inquiry<'a>| {
            for rules in installers::ALL {
                (rules.claim)(inquiry, here);
            }
            stacks::claim(inquiry);
            network::claim(inquiry);
            service_interfaces::claim(inquiry);
            dns::apply(inquiry, &elsewhere);
        };
        inquiry.settle(rules);
        // Only now, since evidence that is still there also orders the plan.
        let unproven = outlived_its_proof(&inquiry);
        if !unproven.is_empty() {
            inquiry.settle(|inquiry| {
                rules(inquiry);
                for fact in &unproven {
                    inquiry.claim(fact, Evidence::note("an earlier listing proved it, and the proof has gone since"));
                }
            });
        }
        let configs = self.launch_configs.get(&question.cluster).into_iter().flatten();
        for config in configs.filter_map(|key| self.inventory.get(key)) {
            installers::kops::doubt_launch_config(&mut inquiry, config);
        }
        let namesakes = self.inventory.name_starts(&format!("{}-", question.cluster));
        for fact in namesakes.filter(|fact| matches!(fact.tags, Tags::Unreadable(_))) {
            inquiry.mention(fact, "it is named after the cluster");
        }
        inquiry
    }

    /// What must stay after all, and the reasons to stop, given all that would be ours.
    fn consider_the_whole<'a>(&self, inquiry: &Inquiry<'a>) -> (Vec<(&'a Fact, String)>, Vec<Stop>) {
        let Settings { region: here, vpc } = &self.settings;
        let mut stops = Vec::from_iter(vpc_choice::check(inquiry, vpc.as_deref()));
        stops.extend(machines_in_doubt(inquiry));
        let mut kept = vpc.as_ref().map(|chosen| vpc_choice::left_out(inquiry, chosen)).unwrap_or_default();

        let issues_here = |fact: &Fact| fact.is(kind::OIDC_PROVIDER) && eks::issuer_region(&fact.name) == Some(here);
        let may_be_shared =
            |fact: &&Fact| fact.global && !issues_here(fact) && !stacks::is_made_by_eksctl(inquiry, fact);
        let global: Vec<_> = inquiry.all_ours().into_iter().filter(may_be_shared).collect();
        if let Some(other) = region::elsewhere(inquiry, here).filter(|_| !global.is_empty()) {
            let why = format!("the same name runs in {}: {}", other.region, other.sign);
            kept.extend(global.into_iter().map(|fact| (fact, why.clone())));
            if !region::has_anything_here(inquiry) {
                let why = format!("{} has nothing in {here}, and {}", inquiry.cluster(), other.sign);
                stops.push(Stop::Invalid(format!("{why}; give --region {}", other.region)));
            }
        }
        (kept, stops)
    }
}

impl Judge<Detail> for Account {
    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn judge(&self, question: &Question) -> Judgement {
        if question.cluster.is_empty() {
            return Judgement {
                stops: vec![Stop::Invalid("the cluster's name is empty".into())],
                ..Judgement::default()
            };
        }
        let mut inquiry = self.inquire(question, Vec::new());
        let (kept, stops) = self.consider_the_whole(&inquiry);
        if !kept.is_empty() {
            inquiry = self.inquire(question, kept);
        }
        stops.into_iter().for_each(|stop| inquiry.stop(stop));
        let leftovers = leftovers::find(&inquiry);
        if question.leftovers {
            leftovers::narrow(&mut inquiry, &leftovers);
        }

        let mut report = Report::new(&inquiry);
        for fact in leftovers.into_iter().filter_map(|key| self.inventory.get(key)) {
            report.leftover(fact);
        }
        for fact in inquiry.marked().into_iter().filter(|fact| fact.is(kind::UNSUPPORTED)) {
            // It would stay in any case, so it is worth a line only if it is the cluster's.
            if inquiry.is_ours(&fact.key) { report.unsupported(fact) } else { report.hide(fact) }
        }
        service_interfaces::order(&mut report);
        edges::order(&mut report);
        stacks::order(&mut report);
        stacks::guard_control_plane(&mut report);
        for rules in installers::ALL {
            (rules.order)(&mut report);
        }
        report.conclude()
    }

    fn need(&self, question: &Question, _: &Judgement, kind: &str) -> Need {
        signs::need(&self.inquire(question, Vec::new()), kind)
    }

    fn relying(&self, judgement: &Judgement, kind: &str) -> Vec<&'static str> {
        let owned: Vec<_> = judgement.owned().filter_map(|verdict| self.inventory.get(&verdict.key)).collect();
        signs::relying(&owned, kind)
    }
}

/// What was ours by a tie or a name, and no rule claims now. A record may have been pointed elsewhere since.
fn outlived_its_proof<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let untagged = inquiry.question.remembered.iter().filter(|earlier| !earlier.tagged);
    let listed = untagged.filter_map(|earlier| inquiry.inventory.get(&earlier.key));
    listed.filter(|fact| !inquiry.is_ours(&fact.key) && fact.record.is_none()).collect()
}

/// Adds the references that follow from a fact's place and tags. `addresses` has elastic IPs by their public IP.
fn add_implied_references(fact: &mut Fact, addresses: &BTreeMap<String, Key>) {
    // CloudFormation knows an elastic IP by its address.
    for reference in fact.references.iter_mut().filter(|reference| reference.to.kind == kind::ELASTIC_IP) {
        if let Some(key) = addresses.get(&reference.to.id) {
            reference.to = key.clone();
        }
    }
    let holds_vpc = !fact.is(kind::VPC) && !fact.is(kind::TARGET_GROUP) && !fact.is(kind::GROUP_RULE);
    let vpc = fact.network.as_ref().filter(|_| holds_vpc);
    let group = fact.tag(GROUP_TAG).filter(|_| fact.is(kind::INSTANCE));
    let (gateway, address) = network::named_in_tags(fact);
    let implied = [
        (Relation::Uses, vpc.map(|id| Key::new(kind::VPC, id))),
        (Relation::PartOf, group.map(|name| Key::new(kind::SCALING_GROUP, name))),
        (Relation::Names, gateway.map(|id| Key::new(kind::NAT_GATEWAY, id))),
        (Relation::Names, address.and_then(|ip| addresses.get(ip)).cloned()),
    ];
    fact.references.extend(implied.into_iter().filter_map(|(relation, to)| Some(Reference { relation, to: to? })));
    fact.references.sort();
    fact.references.dedup();
}

/// Another region that a bucket is in, or that a part of IAM names. EKS names are unique only within one.
fn region_named_by<'a>(fact: &'a Fact, here: &str) -> Option<&'a str> {
    let mut regions = Vec::new();
    match &fact.detail {
        Detail::Bucket { region } => regions.extend(region.as_deref()),
        _ if fact.is(kind::OIDC_PROVIDER) => regions.extend(eks::issuer_region(&fact.name)),
        _ if fact.global => {
            regions.extend(controllers::region_named_by(fact));
            regions.extend(fact.referred(kind::OIDC_PROVIDER).filter_map(|key| eks::issuer_region(&key.id)));
        }
        _ => {}
    }
    regions.into_iter().find(|region| *region != here)
}

/// A cluster whose machines stay has not been deleted, and still needs its roles and records.
fn machines_in_doubt(inquiry: &Inquiry) -> Option<Stop> {
    let is_machine = |fact: &&Fact| fact.is(kind::INSTANCE) || fact.is(kind::SCALING_GROUP);
    let machines = inquiry.marked().into_iter().filter(is_machine).filter(|fact| inquiry.is_stranger(fact));
    let unclear = |fact| inquiry.own_marks(fact).find(|mark| mark.stance == Stance::Unclear);
    let in_doubt: Vec<_> = machines.filter_map(|fact| Some((fact, unclear(fact)?))).collect();
    let (first, mark) = in_doubt.first()?;
    let more = if in_doubt.len() > 1 { format!(" (and {} more)", in_doubt.len() - 1) } else { String::new() };
    Some(Stop::Unsafe(format!(
        "{}{more} has the tag {}, which is neither owned nor shared; set it to one of those to go on",
        first.title(),
        mark.evidence
    )))
}
