//! Turns addresses and port ids into references, which takes more than one record.
//!
//! A balancer's ports, and those that Nova made for a server, come and go with their owner. So the owner stands for
//! them: it uses what they use, and is what a floating IP or a member leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use khost_kit::judge::{Key, Reference, Relation};

use super::controllers::{self, CONTROLLER};
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inventory, Place};

/// How the ports of Octavia's own machines are named.
const AMPHORA: &str = "octavia-lb-";

struct Wiring<'a> {
    read: &'a Inventory,
    /// By a port's id, what stands for it.
    owners: BTreeMap<&'a str, &'a Key>,
    ports: BTreeMap<&'a Place, &'a str>,
    /// The subnets in which Octavia has a machine.
    amphorae: BTreeSet<&'a str>,
    /// The references to add, by whose they are.
    added: BTreeMap<Key, Vec<Reference>>,
}

pub fn connect(facts: Vec<Fact>) -> Vec<Fact> {
    let read = Inventory::new(facts, |_| Vec::new());
    let mut wiring = Wiring::new(&read);
    read.of_kind(PORT).iter().for_each(|port| wiring.port(port));
    read.of_kind(POOL).iter().for_each(|pool| wiring.pool(pool));
    read.of_kind(ROUTE).iter().for_each(|route| wiring.route(route));
    let mut addresses: BTreeMap<Key, Vec<String>> = BTreeMap::new();
    for address in read.of_kind(FLOATING_IP).iter().filter(|address| !address.detail.port.is_empty()) {
        let target = wiring.target(&address.detail.port);
        addresses.entry(target.clone()).or_default().extend(address.addresses.clone());
        wiring.add(&address.key, Relation::Names, target);
    }
    let hidden = wiring.owned_ports();

    let mut added = wiring.added;
    let finish = |mut fact: Fact| {
        fact.implicit |= hidden.contains(&fact.key);
        fact.references.extend(added.remove(&fact.key).into_iter().flatten());
        if fact.is(SERVER) {
            let network = fact.referred(NETWORK).next().map(|key| key.id.clone());
            fact.network = network.or(fact.network);
        }
        let (public, controller) = (addresses.remove(&fact.key), controllers::name_on(&fact).map(|it| it.0.to_owned()));
        fact.at(public.into_iter().flatten()).refer(Relation::Names, CONTROLLER, controller)
    };
    read.into_facts().into_iter().map(finish).collect()
}

impl<'a> Wiring<'a> {
    fn new(read: &'a Inventory) -> Self {
        let ports = read.of_kind(PORT);
        let of_servers = ports.iter().filter(|port| looks_like_novas(port));
        let of_servers = of_servers.filter_map(|port| Some((&port.key.id, read.referred(port, SERVER).next()?)));
        let of_balancers = read.of_kind(BALANCER).iter().map(|balancer| (&balancer.detail.port, balancer));
        let places = |port: &'a Fact| port.detail.places.iter().map(|place| (place, port.key.id.as_str()));
        let amphorae =
            ports.iter().filter(|port| port.name.starts_with(AMPHORA)).flat_map(|port| port.referred(SUBNET));
        Self {
            read,
            owners: of_servers.chain(of_balancers).map(|(port, owner)| (port.as_str(), &owner.key)).collect(),
            ports: ports.iter().flat_map(places).collect(),
            amphorae: amphorae.map(|subnet| subnet.id.as_str()).collect(),
            added: BTreeMap::new(),
        }
    }

    fn add(&mut self, from: &Key, relation: Relation, to: Key) {
        self.added.entry(from.clone()).or_default().push(Reference { relation, to });
    }

    fn target(&self, port: &str) -> Key {
        self.owners.get(port).map_or_else(|| Key::new(PORT, port), |&owner| owner.clone())
    }

    fn target_at(&self, place: &Place) -> Option<Key> {
        self.ports.get(place).map(|port| self.target(port))
    }

    fn port(&mut self, port: &Fact) {
        if let Some(&owner) = self.owners.get(port.key.id.as_str()) {
            port.related(Relation::Uses).for_each(|used| self.add(owner, Relation::Uses, used.clone()));
        }
        // Neutron refuses a trunk whose port is bound.
        for trunk in self.read.referring(TRUNK, &port.key) {
            port.referred(SERVER).for_each(|server| self.add(&trunk.key, Relation::UsedBy, server.clone()));
        }
    }

    /// Its listeners and its balancer lead to its members too.
    fn pool(&mut self, pool: &Fact) {
        let read = self.read;
        let balancer = read.referred(pool, BALANCER).next();
        let home = balancer.and_then(|balancer| balancer.detail.places.first()).map_or("", |place| &place.subnet);
        for Place { subnet, address } in &pool.detail.places {
            let place = Place::new(if subnet.is_empty() { home } else { subnet }, address);
            // A member that is another balancer, or no port at all, is known only by its address.
            let member = self.target_at(&place).filter(|key| key.kind != BALANCER);
            let member = member.unwrap_or_else(|| Key::new(PORT, format!("at {address}")));
            for fact in read.referring(LISTENER, &pool.key).chain([pool]).chain(balancer) {
                self.add(&fact.key, Relation::Names, member.clone());
            }
            if let Some(balancer) = balancer.filter(|_| self.amphorae.contains(subnet.as_str())) {
                self.add(&balancer.key, Relation::Uses, Key::new(SUBNET, subnet));
            }
        }
    }

    fn route(&mut self, route: &Fact) {
        let read = self.read;
        let Some(hop) = route.detail.places.first() else { return };
        for interface in route.referred(ROUTER).flat_map(|router| read.referring(INTERFACE, router)) {
            for subnet in interface.referred(SUBNET) {
                let target = self.target_at(&Place::new(&subnet.id, &hop.address));
                if target.is_some() || read.get(subnet).is_some_and(|it| contains(&it.detail.range, &hop.address)) {
                    self.add(&route.key, Relation::Uses, interface.key.clone());
                    self.add(&route.key, Relation::Uses, subnet.clone());
                    target.into_iter().for_each(|target| self.add(&route.key, Relation::Names, target));
                }
            }
        }
    }

    /// An amphora's port counts by itself only where no balancer of this project explains it.
    fn owned_ports(&self) -> BTreeSet<Key> {
        let balancers = self.read.of_kind(BALANCER).iter();
        let references =
            balancers.flat_map(|it| it.references.iter().chain(self.added.get(&it.key).into_iter().flatten()));
        let served: BTreeSet<_> = references.map(|reference| &reference.to).collect();
        let is_explained =
            |port: &Fact| port.name.starts_with(AMPHORA) && port.referred(SUBNET).all(|it| served.contains(it));
        let is_owned = |port: &&Fact| self.owners.contains_key(port.key.id.as_str()) || is_explained(port);
        self.read.of_kind(PORT).iter().filter(is_owned).map(|port| port.key.clone()).collect()
    }
}

/// The API does not say who made a port. If people made this one, it outlives its server, and then counts as theirs.
fn looks_like_novas(port: &Fact) -> bool {
    port.name == port.key.id && port.detail.description.is_empty() && port.known_tags().is_empty()
}

fn contains(range: &str, address: &str) -> bool {
    let bits = |text: &str| match text.parse().ok()? {
        IpAddr::V4(address) => Some((32, u128::from(address.to_bits()))),
        IpAddr::V6(address) => Some((128_u32, address.to_bits())),
    };
    let is_inside = || {
        let (start, length) = range.split_once('/')?;
        let ((width, start), (other_width, address)) = (bits(start)?, bits(address)?);
        let differing = (start ^ address).checked_shr(width.checked_sub(length.parse().ok()?)?);
        Some(width == other_width && differing.unwrap_or(0) == 0)
    };
    is_inside() == Some(true)
}

#[test]
fn a_range_has_its_ends_and_nothing_beyond() {
    for (range, inside, outside) in [
        ("10.0.32.0/19", "10.0.63.255", "10.0.64.0"),
        ("10.0.32.0/19", "10.0.32.0", "10.0.31.255"),
        ("fd00::/64", "fd00::1:2", "fd00:0:0:1::"),
        ("::/0", "fd00::1", "10.0.0.1"),
    ] {
        assert!(contains(range, inside) && !contains(range, outside), "{range}");
    }
    assert!(!contains("10.0.0.0/33", "10.0.0.0") && !contains("", ""));
}
