//! Whose a DNS record is, on either cloud. Records have no tags, so they go by where they lead.

use std::collections::BTreeSet;

use crate::fact::{Fact, Life, Relation};
use crate::inquiry::Inquiry;
use crate::inventory::Inventory;
use crate::record::{Record, RecordType, domain, ip_behind, is_balancer_host, is_ip, is_private};
use crate::verdict::{Evidence, Installer};

/// kOps publishes this address until a machine of the control plane has one.
pub const PLACEHOLDER: &str = "203.0.113.123";
const KOPS_CONTROLLER: &str = "kops-controller.internal";
const INTERNAL_API: &str = "api.internal";
/// Hosts that kOps publishes, and that people might choose too.
const COMMON_HOSTS: [&str; 3] = ["api", INTERNAL_API, "bastion"];
/// external-dns may put the type of the record that a TXT describes in front of its name.
const NOTE_PREFIXES: [(&str, RecordType); 3] =
    [("a-", RecordType::A), ("aaaa-", RecordType::Aaaa), ("cname-", RecordType::Cname)];

/// The domain under which a cluster may have unmarked records. A gossip cluster has none.
pub fn domain_of(cluster: &str) -> Option<String> {
    Some(domain(cluster)).filter(|name| !name.is_empty() && !name.ends_with(".k8s.local"))
}

/// The names of the records that a TXT may describe.
pub fn described_names(note: &Record) -> impl Iterator<Item = &str> {
    let bare = NOTE_PREFIXES.iter().filter_map(|(prefix, _)| note.name.strip_prefix(prefix));
    [note.name.as_str()].into_iter().chain(bare)
}

/// The names that a TXT could describe if external-dns ran with `--txt-prefix` or `--txt-suffix`. Either is free text,
/// so this takes it to meet the name at a hyphen or a dot.
pub fn names_within(note: &Record) -> BTreeSet<String> {
    let Some((first, domain)) = note.name.split_once('.') else { return BTreeSet::new() };
    // A prefix may have a dot, as `_owner.` does.
    let prefix_room = first.len() + 1 + domain.find('.').unwrap_or_default();
    let cuts = note.name[..prefix_room].match_indices(['-', '.']);
    let without_prefix = cuts.map(|(cut, _)| note.name[cut + 1..].to_owned());
    let host = NOTE_PREFIXES.iter().find_map(|(prefix, _)| first.strip_prefix(prefix)).unwrap_or(first);
    let without_suffix = host.match_indices('-').map(|(cut, _)| format!("{}.{domain}", &host[..cut]));
    without_prefix.chain(without_suffix).collect()
}

/// The names that a TXT for this record may have.
pub fn note_names(record: &Record) -> impl Iterator<Item = String> {
    let prefixes = [""].into_iter().chain(NOTE_PREFIXES.map(|(prefix, _)| prefix));
    prefixes.map(|prefix| format!("{prefix}{}", record.name))
}

/// The records that a TXT of external-dns may describe: those of its zone, name and set, and of its type if it names
/// one. The TXT `a-team` fits both `a-team` and `team`.
pub fn described<'a, D>(inventory: &'a Inventory<D>, note: &Record) -> Vec<&'a Fact<D>> {
    // A prefix puts the TXT for the top of a zone into the zone above.
    let is_apex = |record: &Record| {
        record.name != note.name && inventory.named(&record.name).any(|zone| zone.key.id == record.zone)
    };
    let is_beside = |record: &Record| {
        record.is_pointer() && record.set == note.set && (record.zone == note.zone || is_apex(record))
    };
    let pointers = |name: &str| records(inventory.named(name)).filter(|(_, record)| is_beside(record));
    let mut found: Vec<_> = pointers(&note.name).collect();
    for (prefix, sort) in NOTE_PREFIXES {
        // An alias is an A record to the cloud, and a CNAME to external-dns.
        let is_alias = |record: &Record| !record.values.iter().any(|value| is_ip(value));
        let fits = |record: &Record| record.sort == sort || sort == RecordType::Cname && is_alias(record);
        let bare = note.name.strip_prefix(prefix).into_iter().flat_map(pointers);
        found.extend(bare.filter(|(_, record)| fits(record)));
    }
    found.into_iter().map(|(fact, _)| fact).collect()
}

/// The DNS records among some facts.
pub fn records<'a, D: 'a>(facts: impl Iterator<Item = &'a Fact<D>>) -> impl Iterator<Item = (&'a Fact<D>, &'a Record)> {
    facts.filter_map(|fact| Some((fact, fact.record.as_deref()?)))
}

fn is_telltale(host: &str) -> bool {
    let etcd = host.strip_prefix("etcd-").and_then(|rest| rest.strip_suffix(".internal"));
    host == KOPS_CONTROLLER || etcd.is_some_and(|member| !member.contains('.'))
}

/// The host of kOps' that a record is for, without a TXT's prefix.
fn kops_host<'r>(record: &'r Record, domain: &str) -> Option<&'r str> {
    let host = record.host_under(domain)?;
    let host = match record.sort {
        RecordType::A | RecordType::Aaaa => host,
        RecordType::Txt => NOTE_PREFIXES.iter().find_map(|(prefix, _)| host.strip_prefix(prefix)).unwrap_or(host),
        _ => return None,
    };
    (COMMON_HOSTS.contains(&host) || is_telltale(host)).then_some(host)
}

/// One round of the rules for records under the cluster's name.
/// `elsewhere` gives the region of a target whose host name shows that it is in another one.
pub fn apply<D>(inquiry: &mut Inquiry<D>, elsewhere: &dyn Fn(&str) -> Option<String>) {
    let Some(domain) = domain_of(inquiry.cluster()) else { return };
    let under: Vec<_> = records(inquiry.inventory.name_ends(&format!(".{domain}"))).collect();
    if under.is_empty() {
        return;
    }
    let networks = inquiry.all_ours().into_iter().filter_map(|fact| fact.network.as_deref()).collect();
    let rules = Rules { domain: &domain, networks, elsewhere };
    let proof = rules.proof_of_publishing(inquiry, &under);
    if proof.is_some() {
        inquiry.found(Installer::KOPS);
    }
    for &(fact, record) in &under {
        if inquiry.is_ours(&fact.key) {
            continue;
        }
        if is_nested_clusters(record, &domain) {
            if own_targets(inquiry, record).is_some() {
                inquiry.doubt(fact, "it leads to a private address of the cluster, but has another cluster's name");
            }
        } else if let Some(targets) = own_targets(inquiry, record) {
            // What the name would prove again needs no tie, so that no machine has to wait for its record.
            let voucher = proof.zip(kops_host(record, &domain)).filter(|(proof, _)| is_lasting(proof, &domain));
            for target in targets {
                let tie = Evidence::tie("leads only to", target);
                inquiry.claim(fact, if voucher.is_some() { Evidence::note(tie.to_string()) } else { tie });
            }
            if let Some((proof, host)) = voucher {
                vouch(inquiry, fact, host, proof);
            }
        } else if let Some(subject) = own_subject(inquiry, record) {
            inquiry.claim(fact, Evidence::tie("is external-dns's note on", subject));
        } else if let Some(host) = kops_host(record, &domain) {
            rules.judge_by_name(inquiry, fact, host, proof);
        }
    }
}

/// Whether it is kOps' internal name for another cluster, whose domain lies inside this one's or around it.
/// A private address that outlived that cluster's machine may be one of ours by chance.
fn is_nested_clusters(record: &Record, domain: &str) -> bool {
    let Some((first, _)) = record.name.split_once(".internal.") else { return false };
    let is_kops_name = first == "api" || is_telltale(&format!("{first}.internal"));
    is_kops_name && kops_host(record, domain).is_none() && record.targets().iter().any(|target| is_private(target))
}

/// Whether a proof of publishing holds by its name, wherever it leads.
fn is_lasting<D>(proof: &Fact<D>, domain: &str) -> bool {
    proof.record.as_deref().and_then(|record| kops_host(record, domain)).is_some_and(is_telltale)
}

/// Ties a common name to the proof that the cluster publishes records, which then goes last.
fn vouch<'a, D>(inquiry: &mut Inquiry<'a, D>, fact: &'a Fact<D>, host: &str, proof: &Fact<D>) {
    if proof.key != fact.key && !is_telltale(host) {
        inquiry.claim(fact, Evidence::tie("the cluster publishes records, such as", proof));
    }
}

/// The IP addresses of which the rules must know every holder.
pub fn addresses_in_question<'a, D>(inquiry: &Inquiry<'a, D>) -> Vec<String> {
    let Some(domain) = domain_of(inquiry.cluster()) else { return Vec::new() };
    let mut addresses = Vec::new();
    for (fact, record) in records(inquiry.inventory.name_ends(&format!(".{domain}"))) {
        if inquiry.is_ours(&fact.key) || kops_host(record, &domain).is_some() {
            addresses.extend(record.targets().iter().filter_map(|target| ip_behind(target)));
        }
    }
    let is_settled = |address: &str| {
        !is_private(address) && inquiry.inventory.answering(address).any(|holder| inquiry.is_ours(&holder.key))
    };
    addresses.retain(|address| address != PLACEHOLDER && !is_settled(address));
    addresses
}

/// An unmarked interface of our own machine has the machine's address, and is no rival for it.
fn is_rival<D>(inquiry: &Inquiry<D>, holder: &Fact<D>) -> bool {
    inquiry.is_stranger(holder) && !holder.related(Relation::UsedBy).any(|user| inquiry.is_ours(user))
}

/// A stranger that answers at a target, or at the address behind it.
pub fn rival_at<'a, D>(inquiry: &Inquiry<'a, D>, target: &str) -> Option<&'a Fact<D>> {
    let rival = |address: &str| inquiry.inventory.answering(address).find(|holder| is_rival(inquiry, holder));
    rival(target).or_else(|| rival(&ip_behind(target)?))
}

/// What a record leads to, if all of it is the cluster's.
pub fn own_targets<'a, D>(inquiry: &Inquiry<'a, D>, record: &Record) -> Option<Vec<&'a Fact<D>>> {
    let own_target = |address: &String| {
        let holders = inquiry.inventory.answering(address).filter(|holder| holder.life != Life::Ended);
        if is_private(address) && rival_at(inquiry, address).is_some() {
            return None;
        }
        // A machine makes a better reason than its interface.
        let is_part =
            |holder: &&Fact<D>| inquiry.inventory.wholes(holder).any(|whole| whole.addresses.contains(address));
        holders.filter(|holder| inquiry.is_ours(&holder.key)).min_by_key(is_part)
    };
    let targets: Option<Vec<_>> = record.targets().iter().map(own_target).collect();
    targets.filter(|targets| !targets.is_empty())
}

/// The record that a TXT of external-dns stands beside, if that is the cluster's.
fn own_subject<'a, D>(inquiry: &Inquiry<'a, D>, note: &Record) -> Option<&'a Fact<D>> {
    note.external_dns_owner()?;
    let subjects = described(inquiry.inventory, note);
    let own = subjects.iter().find(|subject| inquiry.is_ours(&subject.key))?;
    // One that also fits a stranger's record of another name may be the note on that.
    subjects.iter().all(|subject| subject.name == own.name || inquiry.is_ours(&subject.key)).then_some(own)
}

/// Why a name of kOps' that no longer leads to the cluster may have been put to another use.
fn taken_over<D>(inquiry: &Inquiry<D>, name: &str) -> Option<String> {
    let inventory = inquiry.inventory;
    let leads_away = |record: &Record| {
        record.is_pointer() && record.targets() != [PLACEHOLDER] && own_targets(inquiry, record).is_none()
    };
    let is_anothers = |owner: &&str| owner.strip_prefix("kops-").unwrap_or(owner) != inquiry.cluster();
    records(inventory.named(name)).filter(|(_, record)| leads_away(record)).find_map(|(fact, record)| {
        if inquiry.was_replaced(&fact.key) {
            return Some(format!("{name} has been pointed elsewhere since it was listed"));
        }
        let owner = owners(inventory, fact, record).into_iter().find(is_anothers)?;
        Some(format!("a TXT of external-dns gives {name} the owner {owner}"))
    })
}

/// The owners' ids in the TXT records that describe a record.
pub fn owners<'a, D>(inventory: &'a Inventory<D>, fact: &Fact<D>, record: &Record) -> Vec<&'a str> {
    let notes = note_names(record).flat_map(|name| records(inventory.named(&name)));
    let describes = |(_, note): &(_, &Record)| described(inventory, note).iter().any(|one| one.key == fact.key);
    notes.filter(describes).filter_map(|(_, note)| note.external_dns_owner()).collect()
}

struct Rules<'r> {
    domain: &'r str,
    /// Those that the cluster runs in.
    networks: BTreeSet<&'r str>,
    elsewhere: &'r dyn Fn(&str) -> Option<String>,
}

impl Rules<'_> {
    /// A record that shows that the cluster publishes any. Today's kOps does not by default.
    fn proof_of_publishing<'a, D>(
        &self,
        inquiry: &Inquiry<'a, D>,
        under: &[(&'a Fact<D>, &'a Record)],
    ) -> Option<&'a Fact<D>> {
        let is_own = |target: &String| {
            target == PLACEHOLDER || inquiry.inventory.answering(target).any(|holder| inquiry.is_ours(&holder.key))
        };
        let is_machine = |target: &String| is_ip(target) && is_own(target);
        let hosts = || under.iter().filter_map(|&(fact, record)| Some((fact, record, kops_host(record, self.domain)?)));
        let telltale =
            hosts().filter(|(_, _, host)| is_telltale(host)).min_by_key(|(_, record, _)| !record.is_pointer());
        let internal_api =
            || hosts().find(|(_, record, host)| *host == INTERNAL_API && record.targets().iter().any(is_machine));
        telltale.or_else(internal_api).map(|(fact, _, _)| fact)
    }

    /// Why the records of this name may be someone else's: one leads to a live stranger, or to another region.
    fn rival<D>(&self, inquiry: &Inquiry<D>, name: &str) -> Option<String> {
        let mut targets = records(inquiry.inventory.named(name)).flat_map(|(_, record)| record.targets());
        targets.find_map(|target| {
            if let Some(region) = (self.elsewhere)(target) {
                return Some(format!("{name} leads to {target}, in {region}"));
            }
            let holders = inquiry.inventory.answering(target);
            // kOps publishes addresses and balancers. Anything else, such as a CDN, is in no listing.
            if !is_ip(target) && !is_balancer_host(target) && holders.clone().next().is_none() {
                return Some(format!("{name} leads to {target}, which is no balancer or machine"));
            }
            let mut strangers = holders.clone().filter(|holder| is_rival(inquiry, holder));
            let stranger = if is_private(target) {
                strangers.find(|holder| holder.network.as_deref().is_some_and(|id| self.networks.contains(id)))
            } else {
                strangers.next().filter(|_| !holders.clone().any(|holder| inquiry.is_ours(&holder.key)))
            };
            stranger.map(|holder| format!("{name} leads to {}, which is not the cluster's", holder.title()))
        })
    }

    fn judge_by_name<'a, D>(
        &self,
        inquiry: &mut Inquiry<'a, D>,
        fact: &'a Fact<D>,
        host: &str,
        proof: Option<&Fact<D>>,
    ) {
        if proof.is_none() && !inquiry.has_mark() {
            return;
        }
        let name = format!("{host}.{}", self.domain);
        if let Some(why) = self.rival(inquiry, &name).or_else(|| taken_over(inquiry, &name)) {
            inquiry.doubt(fact, why);
        } else if let Some(proof) = proof {
            inquiry.claim(fact, Evidence::name(format!("{host}.<cluster>")));
            vouch(inquiry, fact, host, proof);
        } else {
            inquiry.doubt(fact, "it has a name that kOps uses, but nothing shows that the cluster publishes records");
        }
    }
}
