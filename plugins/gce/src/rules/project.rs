//! One reading of a project, judged for any number of names.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::contrary::Networks;
use super::identifier::{Identifier, in_name, is_controllers};
use super::index::Index;
use super::installers::controllers::{self, Controllers, Tags};
use super::installers::gke::{self, GKE, Gke};
use super::installers::kops::{self, Kops};
use super::installers::{cluster_api, gardener, openshift};
use super::orphans::{self, Orphans};
use super::regions::Regions;
use super::routes::{self, DeadRoutes};
use super::sign::{self, Signed};
use super::stem::Stem;
use super::vocabulary::{Detail, Fact, Inquiry, Report, is_machine, kind};
use super::{census, marks, needs, volumes, wording};
use khost_judge::{
    Evidence, Installer, Inventory, Judge, Judgement, Key, Life, Need, Question, Relation, Stance, Stop, dns,
};

/// What a cluster may use without owning it.
const LENT: [&str; 6] =
    [kind::NETWORK, kind::SUBNET, kind::SERVICE_ACCOUNT, kind::ADDRESS, kind::DISK, kind::CERTIFICATE];
/// What a kOps cluster has only for an Ingress.
const FOR_INGRESSES: [&str; 6] =
    [kind::CERTIFICATE, kind::ENDPOINT_GROUP, kind::HTTP_PROXY, kind::HTTPS_PROXY, kind::TCP_PROXY, kind::URL_MAP];
/// Their deletion ends instances, or whether they may go rests on whose the instances are.
const NEED_INSTANCES: [&str; 6] =
    [kind::MANAGER, kind::GKE_CLUSTER, kind::SERVICE_ACCOUNT, kind::DNS_RECORD, kind::ROUTE, kind::ROUTER];

pub struct Project {
    index: Index,
    kops: kops::Clusters,
    gke: gke::Clusters,
    regions: Regions,
    dead_routes: DeadRoutes,
    orphans: OnceCell<Orphans>,
    /// Google's refusal, if GKE's API is disabled.
    pub gke_refusal: Option<String>,
}

/// Every installer's view of one name.
struct Rules<'a> {
    kops: Kops<'a>,
    gke: Gke<'a>,
    cluster_api: Option<Signed<'a>>,
    openshift: Option<Signed<'a>>,
    gardener: Option<Signed<'a>>,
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
            gke_refusal: None,
            index,
        }
    }

    pub fn into_facts(self) -> Vec<Fact> {
        self.index.inventory.into_facts()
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

    fn rules<'a>(&'a self, inquiry: &mut Inquiry<'a>, kops: Kops<'a>, gke: Gke<'a>, by_name: bool) -> Rules<'a> {
        let (index, cluster) = (&self.index, inquiry.cluster());
        if !by_name {
            for fact in inquiry.marked().into_iter().filter(|fact| fact.global && !gke::is_node(fact)) {
                inquiry.spare(fact, "it belongs to a cluster of the same name in another region");
            }
        }
        let signed = |installers| Signed::by(index, inquiry, sign::marked_by(inquiry, installers)).filter(|_| by_name);
        let cluster_api = signed(&[Installer::CLUSTER_API, Installer::OPENSHIFT][..]);
        let gardener = signed(&[Installer::GARDENER]);
        let openshift = openshift::find(index, inquiry).filter(|_| by_name);

        let mut tags: Tags = gke.tags().chain(kops.tags().filter(|_| by_name)).map(|tag| (tag, None)).collect();
        let mut add = |signed: &Signed<'a>, more: Vec<String>| {
            tags.extend(more.into_iter().map(|tag| (tag, Some(signed.witness))));
        };
        match (&openshift, &cluster_api) {
            (Some(signed), _) => add(signed, openshift::tags(cluster)),
            (None, Some(signed)) => add(signed, cluster_api::controllers_tags(signed, inquiry)),
            (None, None) => {}
        }
        gardener.iter().for_each(|signed| add(signed, gardener::tags(cluster)));
        let controllers = Controllers::find(index, inquiry, tags, openshift.as_ref().map(openshift::identifier));
        Rules { kops, gke, cluster_api, openshift, gardener, controllers, by_name }
    }

    /// One round.
    fn apply<'a>(&'a self, rules: &Rules<'a>, inquiry: &mut Inquiry<'a>) {
        if rules.by_name {
            rules.kops.apply(inquiry, &self.dead_routes);
        }
        rules.gke.apply(inquiry, &self.dead_routes);
        if let Some(signed) = &rules.cluster_api {
            let is_guests = |prefix: &str| self.kops.has(prefix) || self.index.knows(prefix);
            cluster_api::apply(signed, inquiry, &self.dead_routes, is_guests);
            match &rules.openshift {
                Some(signed) => openshift::apply(signed, inquiry),
                None => {
                    let networks = Networks::of(inquiry, &[]);
                    signed.claim_all(inquiry, &cluster_api::balancers(signed), Some(networks));
                }
            }
        }
        if let Some(signed) = &rules.gardener {
            gardener::apply(signed, inquiry, &self.dead_routes);
        }
        for (route, hop) in routes::to_instances(inquiry) {
            if routes::is_described(route) && !rules.kops.names_route(route) {
                routes::claim_by_hop(inquiry, route, hop);
            }
        }
        self.judge_managers(inquiry);
        spare_neighbours_accounts(inquiry);
        rules.controllers.apply(inquiry);
        dns::apply(inquiry, &|_| None);
    }

    /// A managed group goes with its template, if the installer made it too.
    fn judge_managers<'a>(&'a self, inquiry: &mut Inquiry<'a>) {
        let inventory = &self.index.inventory;
        for template in inquiry.ours(kind::TEMPLATE) {
            for manager in inventory.referring(kind::MANAGER, &template.key).filter(|it| self.index.reaches(it)) {
                // During an update a manager has two templates.
                let others = inventory.referred(manager, kind::TEMPLATE).find(|it| inquiry.other_mark(it).is_some());
                if let Some(other) = others {
                    inquiry.spare(manager, format!("it also uses another cluster's {}", other.title()));
                } else if inquiry.own_marks(template).any(|mark| marks::is_hand_named(&manager.key, mark)) {
                    let why =
                        format!("{} uses the cluster's template, but the installer gives other names", manager.title());
                    inventory.parts(manager).chain([manager]).for_each(|fact| inquiry.doubt(fact, why.clone()));
                } else {
                    inquiry.claim(manager, Evidence::tie("makes instances from", template));
                }
            }
        }
    }

    /// Keeps what is global, but for the routes to this region.
    fn leave_global<'a>(&'a self, inquiry: &mut Inquiry<'a>, away: &str) {
        let is_shared = |fact: &Fact| fact.global && !fact.is(kind::ROUTE);
        let shared: Vec<_> = inquiry.all_ours().into_iter().filter(|fact| is_shared(fact)).collect();
        inquiry.narrow(|fact| !is_shared(fact));
        for fact in shared {
            inquiry.spare(fact, format!("the cluster is also in {away}; it goes with a run there"));
        }
    }

    /// Whether GKE's nodes or their templates bear the name, as those of a live cluster would.
    fn has_gke_nodes(&self, cluster: &str) -> bool {
        self.index.inventory.marked(cluster).any(gke::is_node)
    }
}

impl Judge<Detail> for Project {
    fn inventory(&self) -> &Inventory<Detail> {
        &self.index.inventory
    }

    fn clusters(&self) -> Vec<String> {
        census::names(&self.index, &self.kops, &self.gke).into_iter().collect()
    }

    fn judge(&self, question: &Question) -> Judgement {
        let (index, cluster) = (&self.index, &question.cluster);
        let spellings = vec![cluster.clone(), kops::spelling(&Stem::of(cluster).alone())];
        let mut inquiry = Inquiry::open(&index.inventory, question, spellings);
        let (gke, kops) = (Gke::find(index, &self.gke, &mut inquiry), Kops::find(index, &self.kops, &inquiry));
        let presence = self.regions.presence(index, &inquiry, kops.witness.is_some());
        let by_name = presence.is_here || presence.away.is_none() || !gke.is_here();
        let rules = self.rules(&mut inquiry, kops, gke, by_name);

        inquiry.settle(|inquiry| self.apply(&rules, inquiry));
        check_whole(&rules, &mut inquiry);
        if let Some(refusal) = self.gke_refusal.as_ref().filter(|_| self.has_gke_nodes(cluster)) {
            inquiry.stop(Stop::Unsafe(format!("{cluster} has GKE's nodes, but {refusal}")));
        }
        let away = presence.away.as_deref().filter(|_| by_name);
        if let Some(region) = away {
            self.leave_global(&mut inquiry, region);
        }
        let is_empty = inquiry.all_ours().is_empty();
        let was_never_here = is_empty && !presence.is_here && question.remembered.is_empty();
        // A sweep has nothing to get wrong about another region's GKE cluster, whose things all bear its own id.
        let gke_away = rules.gke.runs_elsewhere().filter(|_| question.by_name);
        if let Some(region) = away.or(gke_away).filter(|_| was_never_here) {
            inquiry.stop(Stop::Invalid(format!("{cluster} is in {region}, not {}; check --region", index.region)));
        }
        if question.by_name && (!is_empty || gke::allows(cluster)) {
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
        report.leave_unnamed(|fact| !index.reaches(fact));
        // The nodes of a GKE cluster that is being deleted go with it.
        let is_ending = rules.gke.live.iter().any(|cluster| cluster.life == Life::Ending);
        report.runs(&[kind::GKE_CLUSTER, kind::INSTANCE], |fact| !(is_ending && gke::is_node(fact)));
        leftovers.into_iter().for_each(|fact| report.leftover(fact));
        volumes::tell_data(&mut report);
        link(&rules, &mut report);
        let mut judgement = report.conclude();
        rules.gke.tie_to_cluster(&mut judgement);
        for verdict in &mut judgement.verdicts {
            if let Some(origin) = index.inventory.get(&verdict.key).and_then(wording::made_for) {
                verdict.evidence.insert(0, Evidence::note(format!("made for {origin}")));
            }
        }
        judgement
    }

    fn holders<'a>(&'a self, fact: &'a Fact) -> Vec<&'a Fact> {
        // A template only names its network.
        self.index.inventory.holders(fact).into_iter().filter(|holder| !holder.is(kind::TEMPLATE)).collect()
    }

    fn what(&self, fact: &Fact) -> String {
        wording::what(fact, &self.index.region)
    }

    fn need(&self, question: &Question, judgement: &Judgement, kind: &str) -> Need {
        let (cluster, by) = (&question.cluster, |installer| judgement.installers.contains(&installer));
        let is_ingress_rule = |Key { kind, id }: &Key| {
            let has_hash = matches!(in_name(kind, id), Some(Identifier::System(_)));
            *kind == kind::FIREWALL_RULE && (id.starts_with("k8s-fw-l7-") || has_hash)
        };
        let has_sign = match kind {
            // Skipping the kind would have the nodes deleted from under a live cluster.
            kind::GKE_CLUSTER if self.has_gke_nodes(cluster) => return Need::Vital,
            kind::GKE_CLUSTER if judgement.installers == [Installer::KOPS] => return Need::None,
            kind::GKE_CLUSTER => by(GKE),
            kind::DNS_RECORD if cluster.ends_with(kops::GOSSIP) => return Need::None,
            kind::DNS_RECORD => cluster.is_empty() || kops::may_publish(cluster) || by(Installer::OPENSHIFT),
            kind::FILESTORE => false,
            _ if FOR_INGRESSES.contains(&kind) => {
                judgement.installers.iter().any(|&it| it != Installer::KOPS)
                    || judgement.owned().any(|verdict| is_ingress_rule(&verdict.key))
            }
            _ => true,
        };
        if has_sign { Need::Expected } else { Need::NoSign }
    }

    fn relying(&self, _: &Judgement, kind: &str) -> Vec<&'static str> {
        if kind == kind::INSTANCE { NEED_INSTANCES.into() } else { Vec::new() }
    }
}

/// A stranger's instance holds an account. A neighbour that has none just now will need it too.
fn spare_neighbours_accounts(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for account in inquiry.ours(kind::SERVICE_ACCOUNT) {
        let is_neighbours = |machine: &&Fact| inquiry.other_mark(machine).is_some();
        let template = inventory.referring(kind::TEMPLATE, &account.key).find(is_neighbours);
        let instance = inventory.referring(kind::INSTANCE, &account.key).find(is_neighbours);
        if let (Some(template), None) = (template, instance) {
            inquiry.spare(account, format!("another cluster's {} uses it too", template.title()));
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
                inquiry.spare(lent, "it is lent to the cluster: no label or name shows it as the cluster's own");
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
            inquiry.mention(outer, format!("it has no label of the cluster, and holds {}", holder.title()));
            holders.push(outer);
        }
    }
}

/// Adds the edges that depend on what runs in the cluster.
fn link<'a>(rules: &Rules<'a>, report: &mut Report<'_, 'a>) {
    let inquiry = report.inquiry;
    let left_to_gke = rules.gke.link(report);
    if rules.openshift.is_some() {
        openshift::link(report);
    }
    rules.controllers.link(report);
    needs::hold(report);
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
