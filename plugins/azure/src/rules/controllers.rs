//! What the cloud provider and the storage drivers make, most of which names no cluster.

use khost_kit::judge::dns::own_targets;
use khost_kit::judge::record::is_private;
use khost_kit::judge::{Evidence, Key, Record, Relation, witness};

use super::marks::{serves_a_service, tag};
use super::vocabulary::{Fact, Inquiry, Inventory, group_id, kind, our_machines};

pub fn is_drivers(fact: &Fact) -> bool {
    match (fact.key.kind, tag(fact, "k8s-azure-created-by")) {
        (kind::DISK | kind::SNAPSHOT, Some("kubernetes-azure-dd")) | (kind::STORAGE_ACCOUNT, Some("azure")) => true,
        (kind, _) => kind == kind::DISK && tag(fact, "kubernetes.io-created-for-pv-name").is_some(),
    }
}

/// A system disk, or etcd's.
pub fn is_nodes_own(disk: &Fact) -> bool {
    let name = disk.name.to_lowercase();
    let is_etcds = disk.known_tags().iter().any(|tag| tag.name.to_lowercase().starts_with("k8s.io_etcd_"));
    is_etcds || name.ends_with("_osdisk") || name.ends_with("_etcddisk")
}

pub fn is_services_rule(fact: &Fact) -> bool {
    fact.is(kind::SECURITY_RULE) && fact.name.starts_with("k8s-azure-lb_")
}

pub fn is_providers_balancer(fact: &Fact, cluster: &str) -> bool {
    let name = fact.name.to_lowercase();
    fact.is(kind::BALANCER) && name.strip_suffix("-internal").unwrap_or(&name).eq_ignore_ascii_case(cluster)
}

/// Why something in a group of the cluster's own is the cluster's, if it is.
pub fn made_at_home(fact: &Fact, cluster: &str) -> Option<&'static str> {
    let is_named = fact.is(kind::DISK) && fact.name.starts_with(&format!("{cluster}-"));
    [
        (serves_a_service(fact), "is a Service's"),
        (is_drivers(fact), "was made by a storage driver"),
        (is_named && is_nodes_own(fact), "is named as a node's own disk"),
        (is_providers_balancer(fact, cluster), "is named as the Services' balancer"),
    ]
    .into_iter()
    .find_map(|(fits, why)| fits.then_some(why))
}

pub fn claim(inquiry: &mut Inquiry) {
    let (inventory, machines) = (inquiry.inventory, our_machines(inquiry));
    for &machine in &machines {
        let attached = inventory.referring(kind::DISK, &machine.key).chain(inventory.referred(machine, kind::DISK));
        attached.for_each(|disk| judge_disk(inquiry, disk, machine));
        claim_routes(inquiry, machine);
    }
    for balancer in
        inventory.of_kind(kind::BALANCER).iter().filter(|it| is_providers_balancer(it, &inquiry.question.cluster))
    {
        for machine in pool_of_ours(inquiry, balancer).unwrap_or_default() {
            inquiry.claim(balancer, Evidence::tie("is named as the Services' balancer, and leads to", machine));
        }
    }
    for balancer in inquiry.ours(kind::BALANCER) {
        for address in inventory.referred(balancer, kind::ADDRESS).filter(|it| serves_a_service(it)) {
            inquiry.claim(address, Evidence::tie("is a Service's, on", balancer));
        }
    }
    inventory
        .of_kind(kind::SECURITY_RULE)
        .iter()
        .filter(|it| is_services_rule(it))
        .for_each(|it| judge_rule(inquiry, it));
    doubt_stray_volumes(inquiry);
    witness::apply(inquiry, &[kind::DISK], &[kind::ADDRESS, kind::BALANCER], |inquiry, fact| {
        if fact.is(kind::ADDRESS) {
            return (!serves_a_service(fact)).then(|| "people reserved it".into());
        }
        pool_of_ours(inquiry, fact).is_none().then(|| "it may lead to other machines too".into())
    });
}

fn judge_disk<'a>(inquiry: &mut Inquiry<'a>, disk: &'a Fact, machine: &Fact) {
    let is_named = disk.name.to_lowercase().starts_with(&format!("{}_", machine.name.to_lowercase()));
    if !disk.related(Relation::UsedBy).all(|user| inquiry.is_ours(user)) {
        inquiry.doubt(disk, format!("it is attached to {}, and to a machine of someone else's", machine.title()));
    } else if is_drivers(disk) {
        inquiry.claim(disk, Evidence::tie("is a claim's, attached to", machine));
    } else if is_named {
        inquiry.claim(disk, Evidence::tie("is attached to, and named after,", machine));
    } else {
        inquiry
            .doubt(disk, format!("it is attached to {}, but nothing shows that the cluster made it", machine.title()));
    }
}

/// The machines in its pool, if there are any and all are ours.
fn pool_of_ours<'a>(inquiry: &Inquiry<'a>, balancer: &Fact) -> Option<Vec<&'a Fact>> {
    let inventory = inquiry.inventory;
    let machine = |member: &Key| {
        let member = inventory.get(member)?;
        let machine = inventory.referred(member, kind::MACHINE).next().filter(|_| member.is(kind::INTERFACE));
        Some(machine.unwrap_or(member)).filter(|it| kind::MACHINES.contains(&it.key.kind) && inquiry.is_ours(&it.key))
    };
    balancer.detail.pool.iter().map(machine).collect::<Option<Vec<_>>>().filter(|machines| !machines.is_empty())
}

/// The routes that are named after its nodes, in the tables of its subnets.
pub fn routes_of<'a>(inventory: &'a Inventory, machine: &'a Fact) -> impl Iterator<Item = &'a Fact> {
    let attachments = inventory.referred(machine, kind::INTERFACE).chain([machine]);
    let subnets = attachments.flat_map(|it| inventory.referred(it, kind::SUBNET));
    let tables = subnets.flat_map(|subnet| subnet.referred(kind::ROUTE_TABLE));
    tables.flat_map(|table| inventory.referring(kind::ROUTE, table)).filter(|route| {
        let node = route.name.split("____").next().unwrap_or_default();
        machine.detail.nodes.contains(&node.to_lowercase())
    })
}

fn claim_routes<'a>(inquiry: &mut Inquiry<'a>, machine: &'a Fact) {
    for route in routes_of(inquiry.inventory, machine) {
        inquiry.claim(route, Evidence::tie("is named after a node of", machine));
    }
}

fn judge_rule<'a>(inquiry: &mut Inquiry<'a>, rule: &'a Fact) {
    let inventory = inquiry.inventory;
    // Private addresses repeat from one network to the next.
    let guards = |holder: &Fact| {
        let mut guarded = inventory.referred(rule, kind::SECURITY_GROUP).flat_map(|group| inventory.users(group));
        guarded.any(|it| it.network.is_some() && it.network == holder.network)
    };
    let holder = |address: &String| {
        let holder = own_targets(inquiry, &Record::new("", "", "A", [address]))?.pop()?;
        (!is_private(address) || guards(holder)).then_some(holder)
    };
    let holders: Vec<_> = rule.detail.destinations.iter().filter_map(holder).collect();
    for holder in &holders {
        if holders.len() == rule.detail.destinations.len() {
            inquiry.claim(rule, Evidence::tie("is a Service's, and leads only to", holder));
        } else {
            inquiry.doubt(
                rule,
                format!("it lets traffic in to {}, and to others too. Take that address out", holder.title()),
            );
        }
    }
}

/// A volume that is attached to nothing, beside what is ours.
fn doubt_stray_volumes(inquiry: &mut Inquiry) {
    let (inventory, mut groups) = (inquiry.inventory, Vec::from_iter(inquiry.all_ours().into_iter().map(group_id)));
    groups.sort_unstable();
    let volumes =
        [kind::DISK, kind::SNAPSHOT, kind::STORAGE_ACCOUNT].into_iter().flat_map(|kind| inventory.of_kind(kind));
    for volume in volumes.filter(|it| is_drivers(it) && it.related(Relation::UsedBy).next().is_none()) {
        if groups.binary_search(&group_id(volume)).is_ok() && !inquiry.was_ours(&volume.key) {
            inquiry.doubt(volume, "a storage driver made it, and nothing shows for which cluster");
        }
    }
}
