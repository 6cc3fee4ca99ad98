//! One reading of an account, and the steps by which a name is judged in it.

use std::collections::{BTreeMap, BTreeSet};

use super::installers;
use super::leads::Leads;
use super::retained::{self, GROUP_TAG};
use super::vocabulary::{Fact, Inquiry, Inventory, Report, kind};
use super::{Detail, data, edges, leftovers, network, outline, region, service_interfaces, signs, stacks};
use super::{targets, telling, vpc_choice, zones};
use khost_judge::{Claim, Evidence, witness};
use khost_judge::{Judge, Judgement, Key, Need, Question, Reference, Relation, Stance, State, Stop, Tags, bears, dns};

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
    deleted_stacks: BTreeSet<Key>,
}

impl Account {
    /// Of two facts with one key, the later counts.
    pub fn new(mut facts: Vec<Fact>, settings: Settings) -> Self {
        let aliased = facts.iter().filter(|fact| fact.is(kind::ELASTIC_IP) || fact.is(kind::QUEUE));
        let by_name = aliased.map(|fact| (Key::new(fact.key.kind, &fact.name), fact.key.clone())).collect();
        for fact in &mut facts {
            add_implied_references(fact, &by_name);
        }
        let deleted_stacks = retained::deleted_stacks(&facts);
        let inventory = Inventory::new(facts, |fact| {
            let marks = installers::marks_of(fact);
            if retained::has_outlived(fact, &deleted_stacks) { installers::as_hints(marks) } else { marks }
        });
        let mut launch_configs = BTreeMap::<_, Vec<_>>::new();
        for config in inventory.of_kind(kind::LAUNCH_CONFIG).iter().filter(|fact| inventory.marks(fact).is_empty()) {
            let stem = installers::kops::launch_stem(config);
            for (dot, _) in stem.match_indices('.') {
                launch_configs.entry(stem[dot + 1..].to_owned()).or_default().push(config.key.clone());
            }
        }
        Self { inventory, settings, launch_configs, deleted_stacks }
    }

    pub fn into_facts(self) -> Vec<Fact> {
        self.inventory.into_facts()
    }

    /// What else must be read before these clusters can be judged.
    /// `subjects` are those of `khost why`.
    pub fn leads(&self, questions: &[Question], subjects: &[Key]) -> Leads {
        let mut leads = Leads::default();
        subjects.iter().for_each(|key| leads.follow_subject(&self.inventory, key));
        for question in questions {
            let configs = self.launch_configs.get(&question.cluster).map_or(&[][..], Vec::as_slice);
            leads.follow(&self.inquire(question, Vec::new()), configs, &self.settings.region);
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
            if let Some(other) = region::named_by(fact).into_iter().find(|other| *other != here) {
                inquiry.spare(fact, format!("it names the region {other}"));
            }
        }
        let elsewhere = |host: &str| targets::balancer_region(host).filter(|other| *other != here).map(String::from);
        let rules = |inquiry: &mut Inquiry<'a>| {
            for rules in installers::ALL {
                (rules.claim)(inquiry, here);
            }
            witness::apply(inquiry, &[kind::VOLUME, kind::ACCESS_POINT], &[kind::BALANCER], |_, _| None);
            stacks::claim(inquiry);
            retained::claim(inquiry, &self.deleted_stacks);
            region::claim(inquiry);
            zones::claim(inquiry, here);
            network::claim(inquiry);
            service_interfaces::claim(inquiry);
            dns::apply(inquiry, &elsewhere);
        };
        inquiry.settle(rules);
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

        let global = region::common_to_all(inquiry, here);
        if let Some(other) = region::elsewhere(inquiry, here, !global.is_empty()) {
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
        zones::order(&mut report, &self.settings.region);
        stacks::order(&mut report);
        stacks::guard_control_plane(&mut report);
        stacks::guard_unopened(&mut report);
        for rules in installers::ALL {
            (rules.order)(&mut report);
        }
        data::exempt(&mut report);
        let otherwise = outline::tell(&mut report);
        report.leave_unnamed(|fact| is_named_by_chance(fact, &question.cluster));
        let mut judgement = report.conclude();
        if judgement.outline.state == State::Gone {
            judgement.outline.state = otherwise;
        }
        for verdict in judgement.verdicts.iter_mut().filter(|verdict| verdict.claim == Claim::Owned) {
            let object = self.inventory.get(&verdict.key).and_then(telling::made_for);
            verdict.evidence.extend(object.map(|object| Evidence::note(format!("it was made for {object}"))));
        }
        judgement
    }

    fn holders<'a>(&'a self, fact: &'a Fact) -> Vec<&'a Fact> {
        telling::holders(&self.inventory, fact)
    }

    fn what(&self, fact: &Fact) -> String {
        telling::what(&self.inventory, fact)
    }

    fn need(&self, question: &Question, _: &Judgement, kind: &str) -> Need {
        signs::need(&self.inquire(question, Vec::new()), kind)
    }

    fn relying(&self, judgement: &Judgement, kind: &str) -> Vec<&'static str> {
        let owned: Vec<_> = judgement.owned().filter_map(|verdict| self.inventory.get(&verdict.key)).collect();
        signs::relying(&owned, kind)
    }
}

/// The cluster `vpc` is not named in every VPC's id. Tags are left unread only where a name shows another owner.
fn is_named_by_chance(fact: &Fact, cluster: &str) -> bool {
    let has_only_an_id = fact.name == fact.key.id && (fact.network.is_some() || fact.is(kind::VOLUME));
    let is_in_tags = || bears(&fact.clone().named(""), cluster).is_some();
    fact.tags == Tags::Unread || has_only_an_id && !fact.is(kind::BALANCER) && !is_in_tags()
}

/// Adds the references that follow from a fact's place and tags. `by_name` has the keys of elastic IPs and queues.
fn add_implied_references(fact: &mut Fact, by_name: &BTreeMap<Key, Key>) {
    let named = |kind, id: &str| by_name.get(&Key::new(kind, id.rsplit('/').next().unwrap_or(id))).cloned();
    // CloudFormation knows an elastic IP by its address, and a queue by a URL that may have another host.
    if fact.is(kind::STACK) {
        for Reference { to, .. } in &mut fact.references {
            *to = named(to.kind, &to.id).unwrap_or(to.clone());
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
        (Relation::Names, address.and_then(|ip| named(kind::ELASTIC_IP, ip))),
    ];
    fact.references.extend(implied.into_iter().filter_map(|(relation, to)| Some(Reference { relation, to: to? })));
    fact.references.sort();
    fact.references.dedup();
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
