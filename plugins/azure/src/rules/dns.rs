//! Records, which have no tags and go by where they lead.

use khost_kit::judge::dns::{described, own_targets, records, rival_at};
use khost_kit::judge::record::is_ip;
use khost_kit::judge::{Evidence, Record};

use super::vocabulary::{Fact, Inquiry, Inventory, kind};

/// The owner that external-dns writes if it is given none.
const NO_OWNER: &str = "default";

/// external-dns's TXT records, each with its owner and the records that it stands beside.
pub fn notes(inventory: &Inventory) -> impl Iterator<Item = (&Fact, &str, Vec<&Fact>)> {
    let all = records(kind::RECORDS.iter().flat_map(|kind| inventory.of_kind(kind)));
    all.filter_map(|(fact, record)| Some((fact, record.external_dns_owner()?, described(inventory, record))))
}

/// `has_namesake` says that a cluster of this name is in another region.
pub fn claim(inquiry: &mut Inquiry, has_namesake: bool) {
    let inventory = inquiry.inventory;
    for (note, owner, subjects) in notes(inventory) {
        let is_owner = owner == inquiry.cluster() && owner != NO_OWNER;
        for (fact, record) in records(subjects.iter().copied()) {
            if let Some(targets) = own_targets(inquiry, record) {
                targets
                    .iter()
                    .for_each(|it| inquiry.claim(fact, Evidence::tie("is external-dns's, and leads only to", it)));
            } else if is_owner {
                match objection(inquiry, fact, record, has_namesake) {
                    Some(why) => inquiry.doubt(fact, format!("external-dns owns it in the cluster's name, but {why}")),
                    None => inquiry.claim(fact, Evidence::tie("is the cluster's by external-dns's", note)),
                }
            }
        }
        match subjects.first().filter(|_| subjects.iter().all(|it| inquiry.is_ours(&it.key))) {
            Some(subject) => inquiry.claim(note, Evidence::tie("is external-dns's note on", subject)),
            None if is_owner && subjects.is_empty() && !has_namesake => {
                inquiry
                    .claim(note, Evidence::note("external-dns wrote it in the cluster's name, and its record is gone"));
            }
            None => {}
        }
    }

    // OpenShift publishes a name both in its private zone and in the public one.
    for private in inquiry.ours(kind::PRIVATE_ZONE).into_iter().flat_map(|zone| inventory.parts(zone)) {
        for (fact, record) in records(inventory.named(&private.name).filter(|it| it.is(kind::RECORD))) {
            for target in own_targets(inquiry, record).unwrap_or_default() {
                inquiry.claim(fact, Evidence::tie("leads only to", target));
                inquiry.claim(fact, Evidence::tie("has the name of", private));
            }
        }
    }
}

fn objection(inquiry: &Inquiry, fact: &Fact, record: &Record, has_namesake: bool) -> Option<String> {
    if has_namesake {
        return Some("another cluster has that name too".into());
    }
    if inquiry.was_replaced(&fact.key) {
        return Some("it has been pointed elsewhere since it was listed".into());
    }
    record.targets().iter().find_map(|target| {
        let is_address = is_ip(target) || target.contains(".cloudapp.") || target.contains("/publicipaddresses/");
        match rival_at(inquiry, target) {
            Some(stranger) => Some(format!("it leads to {}, which is not the cluster's", stranger.title())),
            None => (!is_address).then(|| format!("it leads to {target}, which no cluster makes")),
        }
    })
}
