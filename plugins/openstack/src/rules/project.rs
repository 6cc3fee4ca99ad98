//! One reading of a project, judged for any number of names.

use std::collections::BTreeSet;

use khost_kit::judge::{Form, Installer, Judge, Judgement, Mark, Need, Question, Stance, State, TagRule, witness};

use super::controllers::{self, Controllers, name_of};
use super::order::Order;
use super::vocabulary::kind::*;
use super::vocabulary::{Detail, Fact, Inquiry, Inventory, Report};
use super::{balancers, cinder_csi, cloud_controller, cluster_api, kops, openshift, ties, wiring};

/// Gardener marks only its servers. The rest has the cluster's name, and so is named as doubtful.
const GARDENER: TagRule<Detail> = TagRule {
    form: Form::KeyAfter("kubernetes.io-cluster-"),
    installer: Some(Installer::GARDENER),
    stance: |fact, _| if fact.is(SERVER) { Stance::Owned } else { Stance::Hint },
};

pub struct Project {
    id: String,
    inventory: Inventory,
    controllers: Controllers,
    skipped: Vec<String>,
}

impl Project {
    /// Of other projects' resources, only those that can hold one of this project's are kept.
    pub fn new(mut facts: Vec<Fact>, id: &str, skipped: &[String]) -> Self {
        facts.retain(|fact| !fact.detail.is_foreign(id) || matches!(fact.key.kind, PORT | INTERFACE | SERVER));
        let marks_of = |fact: &Fact| if fact.detail.is_foreign(id) { Vec::new() } else { marks_on(fact) };
        let inventory = Inventory::new(wiring::connect(facts), marks_of);
        Self { id: id.into(), controllers: Controllers::new(&inventory), inventory, skipped: skipped.into() }
    }

    fn apply_rules(&self, inquiry: &mut Inquiry) {
        let has_mark = inquiry.has_mark() || self.controllers.have_marked(inquiry.cluster());
        kops::claim(inquiry, has_mark);
        cluster_api::claim(inquiry, has_mark);
        openshift::claim(inquiry);
        ties::claim(inquiry);
        self.controllers.claim(inquiry);
        cloud_controller::claim(inquiry, &self.controllers);
        cinder_csi::claim(inquiry, &self.controllers);
        balancers::claim(inquiry, &self.controllers);
        witness::apply(inquiry, &[VOLUME], &[BALANCER], cloud_controller::contested);
        self.spare_others(inquiry);
    }

    /// Among what is ours so far and what holds it, all that another project or another cluster's controller has.
    fn spare_others(&self, inquiry: &mut Inquiry) {
        let inventory = inquiry.inventory;
        for ours in inquiry.all_ours() {
            for fact in inventory.users(ours).chain(inventory.referring(LISTENER, &ours.key)).chain([ours]) {
                if fact.detail.is_foreign(&self.id) {
                    inquiry.spare(fact, "it belongs to another project");
                } else if let Some(other) = self.controllers.other_cluster(inquiry, fact) {
                    inquiry.spare(fact, format!("the controllers of the cluster {other} made it"));
                }
            }
        }
    }

    fn is_leftover(&self, inquiry: &Inquiry, fact: &Fact) -> bool {
        let is_made_inside = |fact: &Fact| name_of(fact).is_some() || inquiry.is_witnessed(&fact.key);
        let mut wholes = self.inventory.referred(fact, BALANCER).chain(self.inventory.referring(LISTENER, &fact.key));
        is_made_inside(fact)
            || matches!(fact.key.kind, LISTENER | POOL) && wholes.any(is_made_inside)
            || cloud_controller::is_pod_route(inquiry, fact)
    }
}

/// A balancer's tags are Services' and people's, and a port that Neutron made is part of something else.
fn marks_on(fact: &Fact) -> Vec<Mark> {
    if fact.implicit || fact.detail.owner.starts_with("network:") {
        return Vec::new();
    }
    let mut marks = Vec::from_iter(cluster_api::mark_on(fact));
    if !matches!(fact.key.kind, BALANCER | LISTENER | POOL) {
        let read = |tag| [openshift::TAG, GARDENER].into_iter().filter_map(move |rule| rule.read(fact, tag));
        marks.extend(fact.known_tags().iter().flat_map(read).chain(kops::marks_on(fact)));
    }
    marks.retain(|mark| !mark.cluster.is_empty());
    marks
}

impl Judge<Detail> for Project {
    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn judge(&self, question: &Question) -> Judgement {
        let mut inquiry = Inquiry::open(&self.inventory, question, kops::spellings(&question.cluster));
        inquiry.settle(|inquiry| self.apply_rules(inquiry));
        ties::spare_taken_over(&mut inquiry);
        let leftovers: Vec<_> = inquiry.all_ours().into_iter().filter(|it| self.is_leftover(&inquiry, it)).collect();
        let unmarked_server = controllers::unmarked_server(&inquiry);
        if question.leftovers {
            let keys: BTreeSet<_> = leftovers.iter().map(|fact| &fact.key).collect();
            inquiry.narrow(|fact| keys.contains(&fact.key) || name_of(fact).is_some());
        }

        let (mut report, order) = (Report::new(&inquiry), Order { inquiry: &inquiry, skipped: &self.skipped });
        leftovers.into_iter().for_each(|fact| report.leftover(fact));
        report.runs(&[SERVER], |_| true);
        report.data_in_strangers(|part| name_of(part).is_some());
        report.leave_unnamed(|fact| {
            let is_neighbours = self.controllers.other_cluster(&inquiry, fact).is_some();
            is_neighbours || fact.detail.is_foreign(&self.id) || cloud_controller::is_borrowed(fact)
        });
        order.apply(&mut report);
        let mut judgement = report.conclude();
        order.settle_proofs(&mut judgement);
        if let Some(server) = unmarked_server {
            judgement.outline.state = State::Running(server.title());
        }
        judgement
    }

    fn clusters(&self) -> Vec<String> {
        let marked = || self.inventory.marked_names();
        let cut: BTreeSet<_> =
            marked().flat_map(|name| kops::spellings(name).into_iter().filter(move |it| it != name)).collect();
        // People too name a network `prod` and tag it so.
        let is_plausible =
            |name: &&str| kops::is_domain(name) || self.inventory.marked(name).any(|it| kops::bare_tag(it).is_none());
        let installed = marked().filter(is_plausible).filter(|name| !cut.contains(*name)).map(String::from);
        BTreeSet::from_iter(installed.chain(self.controllers.clusters(&self.inventory))).into_iter().collect()
    }

    fn what(&self, fact: &Fact) -> String {
        let project = if fact.detail.is_foreign(&self.id) { " of another project" } else { "" };
        match self.inventory.referred(fact, SERVER).chain(self.inventory.referred(fact, ROUTER)).next() {
            Some(device) => format!("the {} of the {}{project}", fact.title(), device.title()),
            None => format!("the {}{project}", fact.title()),
        }
    }

    fn need(&self, _: &Question, _: &Judgement, kind: &str) -> Need {
        let has_octavia = || self.inventory.of_kind(PORT).iter().any(|port| port.detail.owner == "Octavia");
        match kind {
            // These show who else uses the cluster's things, and OpenStack would not refuse for their sake.
            NETWORK | PORT | SERVER | SUBNET => Need::Vital,
            // Many clouds keep Octavia to those with a role of its own.
            BALANCER | LISTENER | POOL if !has_octavia() => Need::NoSign,
            _ => Need::Expected,
        }
    }

    fn relying(&self, _: &Judgement, kind: &str) -> Vec<&'static str> {
        match kind {
            BALANCER | LISTENER | POOL => vec![BALANCER, LISTENER, POOL],
            _ => Vec::new(),
        }
    }
}
