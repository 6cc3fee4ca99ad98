//! Hetzner's six kinds.

use khost_kit::prelude::*;
use khost_kit::rest::Release;
use khost_kit::sdk::{Value, json};

use crate::api::API;
use crate::rules::{self, BALANCER, FIREWALL, KEY, NETWORK, SERVER, VOLUME};
use crate::shutdown::SHUTDOWN;

/// A server leaves the API at once, but holds its volumes until the action ends.
const ACTIONS: Operations = Operations {
    started: "action/id",
    path: "/actions",
    record: "actions",
    many: Some(25),
    done: &["success"],
    failed: &["error"],
    ..Operations::PLAIN
};

const fn plain(kind: &'static str, path: &'static str, record: &'static str) -> Collection {
    Collection { record, wait: Wait::AtOnce, ..Collection::new(&API, kind, path, path.split_at(1).1) }
}

pub static ALL: [Collection; 6] = [
    Collection {
        read: server,
        first: Some(SHUTDOWN),
        wait: Wait::Operation(&ACTIONS),
        ..plain(SERVER, "/servers", "server")
    },
    Collection { read: volume, ..plain(VOLUME, "/volumes", "volume") },
    Collection { read: balancer, ..plain(BALANCER, "/load_balancers", "load_balancer") },
    // Hetzner does not refuse to delete a network in use.
    Collection { read: network, cuts_off: true, ..plain(NETWORK, "/networks", "network") },
    Collection { read: firewall, release: Some(SELECTORS), ..plain(FIREWALL, "/firewalls", "firewall") },
    plain(KEY, "/ssh_keys", "ssh_key"),
];

fn common(record: &Record, resource: Resource) -> Resource {
    let resource = resource.within(&record.ids("private_net/network").pop().unwrap_or_default());
    let resource = resource.in_state(record.text("status"), &["deleting"], &[]);
    resource.protected_if(record.flag("protection/delete"), "deletion protection is on")
}

fn server(record: &Record, server: Resource) -> Resource {
    match record.text("backup_window") {
        "" => common(record, server),
        _ => common(record, server).storing(None, Some("backups, which Hetzner deletes with their server".into())),
    }
}

fn volume(record: &Record, volume: Resource) -> Resource {
    let volume = common(record, volume).refer(Relation::UsedBy, SERVER, record.ids("server"));
    if rules::is_etcds(&volume.fact) {
        return volume;
    }
    let claim = volume.fact.tag("pvc-namespace").zip(volume.fact.tag("pvc-name"));
    let served = claim.map(|(namespace, name)| format!("claim {namespace}/{name}"));
    volume.storing(record.number("size").map(|size| size.saturating_mul(1 << 30)), served)
}

fn balancer(record: &Record, balancer: Resource) -> Resource {
    // An address stands for a dedicated server, which no list shows.
    let targets = ["targets/server/id", "targets/targets/server/id", "targets/ip/ip"].map(|path| record.ids(path));
    let addresses = ["public_net/ipv4/ip", "public_net/ipv6/ip", "private_net/ip"].map(|path| record.texts(path));
    common(record, balancer).refer(Relation::Names, SERVER, targets.concat()).at(addresses.concat())
}

fn network(record: &Record, network: Resource) -> Resource {
    let network = common(record, network).within(&record.ids("id").concat());
    let network = network.refer(Relation::UsedBy, SERVER, record.ids("servers"));
    let network = network.refer(Relation::UsedBy, BALANCER, record.ids("load_balancers"));
    match record.ids("subnets/vswitch_id").into_iter().find(|id| id != "0") {
        Some(id) => network.protected_if(true, &format!("dedicated servers join it through the vSwitch {id}")),
        None => network,
    }
}

fn firewall(record: &Record, firewall: Resource) -> Resource {
    let servers = ["applied_to/server/id", "applied_to/applied_to_resources/server/id"].map(|path| record.ids(path));
    firewall.refer(Relation::UsedBy, SERVER, servers.concat())
}

/// A label selector can keep a firewall in use even when it matches nothing.
const SELECTORS: Release = Release {
    action: "actions/remove_from_resources",
    fields: &["remove_from"],
    body: |firewall| {
        let entry = |selector| json!({"type": "label_selector", "label_selector": {"selector": selector}});
        let entries: Vec<Value> = firewall.texts("applied_to/label_selector/selector").into_iter().map(entry).collect();
        (!entries.is_empty()).then(|| json!({"remove_from": entries}))
    },
};
