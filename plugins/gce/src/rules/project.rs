//! One reading of a project, judged for any number of names.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::identifier::{Identifier, in_name, is_controllers};
use super::index::Index;
use super::installers::cluster_api::{self, ClusterApi};
use super::installers::controllers::{self, Controllers};
use super::installers::gke::{self, Gke};
use super::installers::kops::{self, Kops};
use super::installers::openshift::OpenShift;
use super::orphans::{self, Orphans};
use super::regions::Regions;
use super::routes::DeadRoutes;
use super::stem::Stem;
use super::vocabulary::{Detail, Fact, Inquiry, is_machine, kind};
use super::{census, marks, nat, volumes};
use khost_judge::{Evidence, Installer, Inventory, Judgement, Key, Question, Relation, Report, Stance, Stop, dns};

/// What a cluster may use without owning it.
const LENT: [&str; 6] =
    [kind::NETWORK, kind::SUBNET, kind::SERVICE_ACCOUNT, kind::ADDRESS, kind::DISK, kind::CERTIFICATE];
/// What always goes before its proof, and so is never taken from memory.
const NEVER_RECALLED: [&str; 6] =
    [kind::INSTANCE, kind::MANAGER, kind::DISK, kind::DNS_RECORD, kind::DNS_ZONE, kind::GKE_CLUSTER];

/// How far a judgement looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    Cluster,
    /// Also names, as doubtful, what Kubernetes made for no cluster that can be told.
    WithOrphans,
}

pub struct Project {
    index: Index,
    kops: kops::Clusters,
    gke: gke::Clusters,
    regions: Regions,
    dead_routes: DeadRoutes,
    orphans: OnceCell<Orphans>,
}

/// Every installer's view of one name.
struct Rules<'a> {
    kops: Kops<'a>,
    gke: Gke<'a>,
    cluster_api: Option<ClusterApi<'a>>,
    openshift: Option<OpenShift<'a>>,
    controllers: Controllers<'a>,
    /// False if the name is only a namesake's for all installers but GKE.
    by_name: bool,
}

impl Project {
    pub fn new(facts: Vec<Fact>, region: &str) -> Self {
        let index = Index::new(Inventory::new(facts, |fact| marks::seen_from(fact, region)), region);
        let machines = index.inventory.facts().iter().filter(|fact| is_machine(fact));
        let on_machines: Vec<_> = machines.flat_map(|machine| marks::written_on(machine, region)).collect();
        Self {
            kops: kops::Clusters::of(&index, on_machines.iter()),
            gke: gke::Clusters::of(&index),
            regions: Regions::of(&index),
            dead_routes: DeadRoutes::of(&index),
            orphans: OnceCell::new(),
            index,
        }
    }

    pub fn fact(&self, key: &Key) -> Option<&Fact> {
        self.index.inventory.get(key)
    }

    pub fn into_facts(self) -> Vec<Fact> {
        self.index.inventory.into_facts()
    }

    /// The names under which it may have a cluster. One whose judgement owns nothing has nothing in the region.
    pub fn names(&self) -> BTreeSet<String> {
        census::names(&self.index, &self.kops, &self.gke)
    }

    /// The groups that only their members could tie to a cluster. Each takes a call to read.
    pub fn groups_to_read(&self) -> Vec<&Key> {
        let inventory = &self.index.inventory;
        let instances = inventory.of_kind(kind::INSTANCE).iter().filter(|it| !inventory.marks(it).is_empty());
        let networks: BTreeSet<_> = instances.filter(|it| self.index.reaches(it)).map(|it| &it.network).collect();
        let claimed = orphans::spoken_for(&self.index, |_| false);
        let groups = inventory.of_kind(kind::INSTANCE_GROUP).iter().filter(|group| is_controllers(group));
        let groups = groups.chain(inventory.of_kind(kind::ENDPOINT_GROUP));
        let open = groups.filter(|it| it.detail.has_unknown_members && self.index.reaches(it) && !it.global);
        let near = open.filter(|group| networks.contains(&group.network));
        let is_disputed =
            |group: &Fact| in_name(group.key.kind, &group.name).is_some_and(|it| self.index.has_two_bearers(&it));
        near.filter(|group| !claimed.contains(&group.key) || is_disputed(group)).map(|group| &group.key).collect()
    }

    /// The instances that hold a marked disk, and that were dropped before the disk was read.
    pub fn missing_holders(&self) -> BTreeSet<&Key> {
        let inventory = &self.index.inventory;
        let disks = inventory.of_kind(kind::DISK).iter();
        let marked = disks.filter(|disk| self.index.reaches(disk) && !inventory.marks(disk).is_empty());
        marked.flat_map(|disk| disk.referred(kind::INSTANCE)).filter(|key| inventory.get(key).is_none()).collect()
    }

    /// Whether there is a sign that the cluster has things of a kind that kOps' clusters usually lack.
    pub fn expects(&self, cluster: &str, judgement: &Judgement, kind: &str) -> bool {
        let by = |installer| judgement.installers.contains(&installer);
        let has_ingress = || {
            let mut rules = judgement.owned().map(|verdict| &verdict.key).filter(|it| it.kind == kind::FIREWALL_RULE);
            rules.any(|Key { kind, id }| {
                id.starts_with("k8s-fw-l7-") || matches!(in_name(kind, id), Some(Identifier::System(_)))
            })
        };
        match kind {
            kind::GKE_CLUSTER => by(Installer::Gke),
            kind::DNS_ZONE | kind::DNS_RECORD => kops::may_publish(cluster) || by(Installer::OpenShift),
            _ => by(Installer::Gke) || by(Installer::ClusterApi) || by(Installer::OpenShift) || has_ingress(),
        }
    }

    /// Whether GKE's nodes or their templates bear the name, as those of a live cluster would.
    pub fn has_gke_nodes(&self, cluster: &str) -> bool {
        self.index.inventory.marked(cluster).any(gke::is_node)
    }

    pub fn judge(&self, question: &Question, breadth: Breadth) -> Judgement {
        let index = &self.index;
        let spellings = vec![question.cluster.clone(), kops::spelling(&Stem::of(&question.cluster).alone())];
        let mut inquiry = Inquiry::open(&index.inventory, question, spellings);
        let (kops, gke) = (Kops::find(index, &self.kops, &inquiry), Gke::find(index, &self.gke, &inquiry));
        let presence = self.regions.presence(index, &inquiry, kops.has_sign);
        let by_name = presence.is_here || presence.away.is_none() || !gke.is_here();
        let rules = self.rules(&mut inquiry, kops, gke, by_name);

        inquiry.settle(|inquiry| self.apply(&rules, inquiry));
        self.recall(&rules, &mut inquiry);
        check_whole(&rules, &mut inquiry);
        if let Some(region) = presence.away.filter(|_| by_name) {
            self.leave_global(&mut inquiry, &region, presence.is_here);
        }
        let has_anything = !inquiry.all_ours().is_empty() || gke::allows(&question.cluster);
        if breadth == Breadth::WithOrphans && has_anything {
            self.orphans.get_or_init(|| Orphans::of(index)).doubt(&mut inquiry);
        }

        let leftovers: Vec<_> =
            inquiry.all_ours().into_iter().filter(|fact| controllers::is_leftover(&inquiry, fact)).collect();
        name_what_is_lent(&mut inquiry);
        if question.leftovers {
            let keys: BTreeSet<_> = leftovers.iter().map(|fact| &fact.key).collect();
            let ours: BTreeSet<_> = inquiry.all_ours().into_iter().map(|fact| &fact.key).collect();
            let may_be_one =
                |fact: &Fact| is_controllers(fact) || volumes::is_volume(fact) || fact.is(kind::ENDPOINT_GROUP);
            inquiry.narrow(|fact| keys.contains(&fact.key) || !ours.contains(&fact.key) && may_be_one(fact));
        }
        name_holders_of_holders(&mut inquiry);

        let mut report = Report::new(&inquiry);
        leftovers.into_iter().for_each(|fact| report.leftover(fact));
        link(&rules, &mut report);
        nat::hold(&mut report);
        report.conclude()
    }

    fn rules<'a>(&'a self, inquiry: &mut Inquiry<'a>, kops: Kops<'a>, gke: Gke<'a>, by_name: bool) -> Rules<'a> {
        if !by_name {
            for fact in inquiry.marked().into_iter().filter(|fact| fact.global && !gke::is_node(fact)) {
                inquiry.spare(fact, "it belongs to a cluster of the same name in another region");
            }
        }
        let cluster_api = ClusterApi::find(&self.index, inquiry).filter(|_| by_name);
        if let Some(cluster_api) = &cluster_api {
            cluster_api.spare_rules_of_other_networks(inquiry);
        }
        let openshift = OpenShift::find(&self.index, inquiry).filter(|_| by_name);
        let mut tags: BTreeSet<_> = gke.tags().collect();
        tags.extend(kops.tags().filter(|_| by_name));
        tags.extend(cluster_api.iter().flat_map(ClusterApi::tags));
        tags.extend(openshift.iter().flat_map(OpenShift::tags));
        let controllers = Controllers::find(&self.index, inquiry, tags, openshift.as_ref().map(OpenShift::identifier));
        Rules { kops, gke, cluster_api, openshift, controllers, by_name }
    }

    /// One round.
    fn apply<'a>(&'a self, rules: &Rules<'a>, inquiry: &mut Inquiry<'a>) {
        if rules.by_name {
            rules.kops.apply(inquiry, &self.dead_routes);
        }
        rules.gke.apply(inquiry, &self.dead_routes);
        if let Some(cluster_api) = &rules.cluster_api {
            cluster_api.apply(inquiry, &self.dead_routes, |prefix| self.kops.has(prefix) || self.index.knows(prefix));
        }
        if let Some(openshift) = &rules.openshift {
            openshift.apply(inquiry);
        }
        self.judge_users(inquiry);
        rules.controllers.apply(inquiry);
        dns::apply(inquiry, &|_| None);
    }

    /// What follows from using a template or an account, under any installer.
    fn judge_users<'a>(&'a self, inquiry: &mut Inquiry<'a>) {
        let inventory = &self.index.inventory;
        for template in inquiry.ours(kind::TEMPLATE) {
            for manager in inventory.referring(kind::MANAGER, &template.key).filter(|it| self.index.reaches(it)) {
                // During an update a manager has two templates.
                match inventory.referred(manager, kind::TEMPLATE).find(|it| inquiry.other_mark(it).is_some()) {
                    Some(other) => inquiry.spare(manager, format!("it also uses another cluster's {}", other.title())),
                    None => inquiry.claim(manager, Evidence::tie("makes instances from", template)),
                }
            }
        }
        // A stranger's instance holds an account. A neighbour that has none just now will need it too.
        for account in inquiry.ours(kind::SERVICE_ACCOUNT) {
            let is_neighbours = |machine: &&Fact| inquiry.other_mark(machine).is_some();
            let template = inventory.referring(kind::TEMPLATE, &account.key).find(is_neighbours);
            let instance = inventory.referring(kind::INSTANCE, &account.key).find(is_neighbours);
            if let (Some(template), None) = (template, instance) {
                inquiry.spare(account, format!("another cluster's {} uses it too", template.title()));
            }
        }
    }

    /// Adds what an earlier listing proved by evidence that has been deleted since.
    fn recall<'a>(&'a self, rules: &Rules<'a>, inquiry: &mut Inquiry<'a>) {
        let earlier =
            inquiry.question.remembered.iter().filter(|it| !it.tagged && !NEVER_RECALLED.contains(&it.key.kind));
        let mut unproved: Vec<_> = earlier.filter_map(|it| self.fact(&it.key)).collect();
        unproved.retain(|fact| {
            let is_a_strangers =
                |key: &Key| self.fact(key).is_some() && !inquiry.is_ours(key) && !inquiry.was_ours(key);
            let serves_a_stranger = !fact.is(kind::ADDRESS) && fact.referred(kind::INSTANCE).any(is_a_strangers);
            let is_contested =
                serves_a_stranger || !fact.is(kind::FIREWALL_RULE) && rules.controllers.rival(fact).is_some();
            !inquiry.is_ours(&fact.key) && self.index.reaches(fact) && !is_contested
        });
        if !unproved.is_empty() {
            inquiry.settle(|inquiry| {
                for fact in &unproved {
                    inquiry.claim(fact, Evidence::note("an earlier listing proved it, by what has been deleted since"));
                }
                self.apply(rules, inquiry);
            });
        }
    }

    /// Keeps what is global, but for the routes to this region.
    fn leave_global<'a>(&'a self, inquiry: &mut Inquiry<'a>, away: &str, is_here: bool) {
        let is_shared = |fact: &Fact| fact.global && !fact.is(kind::ROUTE);
        let (shared, local): (Vec<_>, Vec<_>) = inquiry.all_ours().into_iter().partition(|fact| is_shared(fact));
        inquiry.narrow(|fact| !is_shared(fact));
        for fact in shared {
            inquiry.spare(fact, format!("the cluster is also in {away}; it goes with a run there"));
        }
        if local.is_empty() && !is_here && inquiry.question.remembered.is_empty() {
            let (cluster, region) = (inquiry.cluster(), &self.index.region);
            inquiry.stop(Stop::Invalid(format!("{cluster} is in {away}, not {region}; check --region")));
        }
    }
}

/// Stops the run if the project leaves in doubt what the cluster is.
fn check_whole<'a>(rules: &Rules<'a>, inquiry: &mut Inquiry<'a>) {
    let cluster = inquiry.cluster();
    for instance in inquiry.marked().into_iter().filter(|fact| fact.is(kind::INSTANCE)) {
        let unclear = inquiry.own_marks(instance).find(|mark| mark.stance == Stance::Unclear);
        if let Some(mark) = unclear {
            let (instance, label) = (instance.title(), &mark.evidence);
            let why = format!("{instance} has the label {label}, which is neither owned nor shared; correct it");
            return inquiry.stop(Stop::Unsafe(why));
        }
    }
    if let [one, other, ..] = inquiry.ours(kind::NETWORK)[..] {
        let (one, other) = (&one.name, &other.name);
        inquiry.stop(Stop::Unsafe(format!(
            "the networks {one} and {other} both seem to be those of {cluster}, so two clusters may have that name"
        )));
    }
    let is_unmanaged = |instance: &&Fact| !gke::is_node(instance) && inquiry.own_marks(instance).any(|it| it.proves());
    let unmanaged = inquiry.ours(kind::INSTANCE).into_iter().find(is_unmanaged);
    if let (Some(managed), Some(instance)) = (rules.gke.live.first(), unmanaged) {
        inquiry.stop(Stop::Unsafe(format!(
            "{cluster} is the name of the GKE cluster {}, and of another cluster that runs {}; delete the GKE \
             cluster with gcloud first",
            managed.key.id,
            instance.title()
        )));
    }
}

/// Has the plan show what the cluster uses and does not own.
fn name_what_is_lent(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for user in inquiry.all_ours() {
        let named = user.references.iter().filter_map(|reference| inventory.get(&reference.to));
        let attached = inventory.referrers(&user.key).filter(|(relation, _)| *relation == Relation::UsedBy);
        for lent in named.chain(attached.map(|(_, fact)| fact)).filter(|fact| LENT.contains(&fact.key.kind)) {
            if inquiry.is_ours(&lent.key) || inquiry.is_doubted(&lent.key) {
                continue;
            }
            if volumes::is_volume(lent) && inquiry.objection(lent).is_none() {
                inquiry.doubt(lent, format!("it is attached to {}, but has no label of the cluster", user.title()));
            } else {
                inquiry.spare(lent, "it is lent to the cluster: nothing marks or names it as the cluster's own");
            }
        }
    }
}

/// What holds a holder is named too, so that `--also` can clear the whole chain.
fn name_holders_of_holders(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    let mut holders: Vec<_> = inquiry.all_ours().into_iter().flat_map(|fact| inventory.users(fact)).collect();
    let mut seen = BTreeSet::new();
    while let Some(holder) = holders.pop() {
        if inquiry.is_ours(&holder.key) || inquiry.objection(holder).is_some() || !seen.insert(&holder.key) {
            continue;
        }
        for outer in inventory.users(holder).filter(|_| !inquiry.question.leftovers) {
            inquiry.mention(outer, format!("it has no mark of the cluster, and holds {}", holder.title()));
            holders.push(outer);
        }
    }
}

/// Adds the edges that depend on what runs in the cluster.
fn link<'a>(rules: &Rules<'a>, report: &mut Report<'_, 'a, Detail>) {
    let inquiry = report.inquiry;
    let left_to_gke = rules.gke.link(report);
    if let Some(openshift) = &rules.openshift {
        openshift.link(report);
    }
    // A group is emptied at once, even while a backend service still holds it.
    for manager in inquiry.ours(kind::MANAGER).into_iter().filter(|manager| !left_to_gke.contains(&manager.key)) {
        for member in inquiry.inventory.parts(manager) {
            report.link(member, Relation::Uses, manager);
            report.link(manager, Relation::Recreates, member);
        }
    }
    let routes = inquiry.ours(kind::ROUTE);
    for instance in inquiry.ours(kind::INSTANCE) {
        if kops::is_control_plane(instance) || cluster_api::is_control_plane(instance) {
            routes.iter().for_each(|route| report.link(instance, Relation::Recreates, route));
        }
    }
}
