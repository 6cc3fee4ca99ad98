//! What the plugins found of one cluster, and how their reports become one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use crate::item::{Claim, Evidence, Fault, Item, Key};

/// What was found, and what could not be looked for.
#[derive(Clone, Default)]
pub struct Listing {
    pub items: Vec<Arc<Item>>,
    pub gaps: Vec<Gap>,
    pub installers: BTreeSet<String>,
    /// What a reader of the plan should know, such as that two plugins disagree.
    pub notes: Vec<String>,
    /// None if no plugin has a way to tell.
    pub outline: Option<Outline>,
}

/// A cluster as a whole; wit/outline/outline.wit explains the fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub state: State,
    pub networks: BTreeSet<String>,
}

/// Whether a cluster runs. The greatest wins when reports differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Gone,
    Unknown,
    /// With what shows it.
    Running(String),
}

impl Default for Outline {
    fn default() -> Self {
        Self { state: State::Unknown, networks: BTreeSet::new() }
    }
}

impl State {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Gone => "gone",
            Self::Unknown => "unknown",
            Self::Running(_) => "running",
        }
    }
}

/// A part of the account that could not be read, or a reason to stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Skipping all of these lets the run go on. If there are none, nothing does.
    pub kinds: Vec<String>,
    pub fault: Fault,
    /// Nothing suggests that the cluster has such things, so it is only a warning.
    pub tolerated: bool,
}

impl Gap {
    /// Whether it is a plugin's objection to the place itself, as when the cluster runs in another region.
    pub fn is_wrong_place(&self) -> bool {
        self.kinds.is_empty() && matches!(self.fault, Fault::Invalid(_))
    }

    pub fn is_waived(&self, skipped_kinds: &BTreeSet<String>) -> bool {
        !self.kinds.is_empty() && self.kinds.iter().all(|kind| skipped_kinds.contains(kind))
    }
}

/// One line for each distinct cause.
pub fn describe(gaps: &[Gap]) -> Vec<String> {
    let mut causes: Vec<(&Gap, BTreeSet<&str>)> = Vec::new();
    for gap in gaps {
        let kinds = gap.kinds.iter().map(String::as_str);
        let same_cause = |other: &Gap| other.fault == gap.fault && other.kinds.is_empty() == gap.kinds.is_empty();
        match causes.iter_mut().find(|(other, _)| same_cause(other)) {
            Some((_, known)) => known.extend(kinds),
            None => causes.push((gap, kinds.collect())),
        }
    }
    let line = |(gap, kinds): (&Gap, BTreeSet<&str>)| {
        let (kinds, cause) = (Vec::from_iter(kinds).join(","), gap.fault.to_string());
        let cause = cause.trim_end_matches('.');
        let quote = if kinds.contains(' ') { "'" } else { "" };
        match gap.fault {
            _ if kinds.is_empty() => cause.to_owned(),
            _ if gap.tolerated => format!("did not check {kinds}: {cause}"),
            Fault::Denied(_) => format!(
                "cannot list {kinds}: {cause}. Allow that, or leave these alone with --skip-kind {quote}{kinds}{quote}"
            ),
            _ => format!("cannot list {kinds}: {cause}"),
        }
    };
    causes.into_iter().map(line).collect()
}

/// One item for each key, in key order.
pub fn merge(reports: impl IntoIterator<Item = Arc<Item>>) -> Vec<Arc<Item>> {
    let mut by_key: BTreeMap<Key, (Arc<Item>, bool)> = BTreeMap::new();
    for report in reports {
        if let Some((item, merged)) = by_key.get_mut(&report.key) {
            let (item, mut other) = (Arc::make_mut(item), Arc::unwrap_or_clone(report));
            if other.claim > item.claim {
                std::mem::swap(item, &mut other);
            }
            absorb(item, other);
            *merged = true;
        } else {
            by_key.insert(report.key.clone(), (report, false));
        }
    }
    let finish = |(mut item, merged): (Arc<Item>, bool)| {
        if merged {
            drop_repeats(Arc::make_mut(&mut item));
        }
        item
    };
    by_key.into_values().map(finish).collect()
}

impl Listing {
    /// Takes in one source's word on the cluster as a whole. Without one, a control plane among its `items` tells.
    pub fn add_outline(&mut self, outline: Option<Outline>, items: &[Arc<Item>]) {
        let plane = items.iter().find(|item| item.traits.control_plane && item.claim != Claim::Foreign);
        let running = |plane: &Arc<Item>| Outline { state: State::Running(plane.key.to_string()), networks: [].into() };
        let Some(mut outline) = outline.or_else(|| plane.map(running)) else { return };
        if let Some(mut known) = self.outline.take() {
            outline.networks.append(&mut known.networks);
            outline.state = outline.state.max(known.state);
        }
        self.outline = Some(outline);
    }

    /// Takes in what a built-in plugin found of the kinds that a plugin file declares too. The file's items stand,
    /// but the built-in one's can still keep them.
    pub fn overrule(&mut self, built_in: Vec<Arc<Item>>) {
        let mut items: BTreeMap<_, _> = self.items.drain(..).map(|item| (item.key.clone(), item)).collect();
        for report in merge(built_in) {
            let mut report = Arc::unwrap_or_clone(report);
            report.vouched = report.claim == Claim::Owned;
            let Some(item) = items.get_mut(&report.key) else {
                // Only the file may delete this kind, and it did not ask to.
                if matches!(report.claim, Claim::Owned | Claim::Doubtful | Claim::Foreign) {
                    let note = "the plugin file that has this kind does not report it";
                    report.evidence.insert(0, Evidence::Note(note.into()));
                    report.claim = if report.claim == Claim::Owned { Claim::Unsupported } else { Claim::Shared };
                }
                items.insert(report.key.clone(), Arc::new(report));
                continue;
            };
            let item = Arc::make_mut(item);
            let kept = !matches!(report.claim, Claim::Owned | Claim::Unsupported);
            if kept && item.claim == Claim::Owned {
                self.notes.push(disagreement(item, &report));
            }
            if kept && (matches!(item.claim, Claim::Owned | Claim::Unsupported) || report.claim == Claim::Shared) {
                (item.claim, item.evidence) = (report.claim, Vec::new());
            }
            // The file may neither lift this protection nor make the resource look older.
            let protection = report.protection.take().map(|it| crate::item::Protection { liftable: false, ..it });
            item.protection = protection.or(item.protection.take());
            item.created = item.created.max(report.created);
            (item.vouched, item.data) = (report.vouched, report.data.take().or(item.data.take()));
            item.recreates.retain(|key| report.recreates.contains(key));
            let leftover = item.traits.leftover && report.traits.leftover;
            absorb(item, report);
            item.traits.leftover = leftover;
            drop_repeats(item);
        }
        self.items = items.into_values().collect();
    }
}

/// For when one plugin keeps what another calls the cluster's.
pub(crate) fn disagreement(owned: &Item, kept: &Item) -> String {
    let (caller, keeper) = (&owned.author.name, &kept.author.name);
    format!("the plugin {caller} calls {} owned, but the plugin {keeper} keeps {}", owned.key, kept.key)
}

/// Takes in another report of the same resource.
fn absorb(item: &mut Item, mut other: Item) {
    if other.claim == item.claim {
        item.evidence.append(&mut other.evidence);
    }
    item.tags.append(&mut other.tags);
    item.blocks.append(&mut other.blocks);
    item.blocked_by.append(&mut other.blocked_by);
    item.recreates.append(&mut other.recreates);
    item.takes_along.append(&mut other.takes_along);
    item.created = item.created.or(other.created);
    item.protection = item.protection.take().or(other.protection);
    item.data = item.data.take().or(other.data);
    item.vouched |= other.vouched;
    item.traits.control_plane |= other.traits.control_plane;
    item.traits.global |= other.traits.global;
    item.traits.leftover |= other.traits.leftover;
}

fn drop_repeats(item: &mut Item) {
    fn unique<T: Clone + Eq + Hash>(list: &mut Vec<T>) {
        let mut seen = HashSet::new();
        list.retain(|entry| seen.insert(entry.clone()));
    }
    unique(&mut item.evidence);
    unique(&mut item.tags);
    [&mut item.blocks, &mut item.blocked_by, &mut item.recreates, &mut item.takes_along].into_iter().for_each(unique);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::sample::{add_on, item, key, tag};

    #[test]
    fn shared_wins_in_either_order_and_edges_add_up() {
        let owned = item("a/1", |item| item.blocks = vec![key("b/1")]);
        let shared = item("a/1", |item| (item.claim, item.blocks) = (Claim::Shared, vec![key("b/1"), key("b/2")]));
        for reports in [[owned.clone(), shared.clone()], [shared, owned]] {
            let merged = merge(reports);
            assert_eq!((merged.len(), merged[0].claim, merged[0].blocks.len()), (1, Claim::Shared, 2));
        }
    }

    #[test]
    fn owned_wins_over_foreign_and_drops_its_reason() {
        let foreign = item("a/1", |it| (it.claim, it.evidence) = (Claim::Foreign, vec![Evidence::Note("no".into())]));
        let owned = item("a/1", |_| {});
        assert_eq!(merge([foreign, owned.clone()]), [owned]);
    }

    #[test]
    fn a_file_has_the_kind_and_the_built_in_plugin_can_still_keep() {
        let of_file = ["log/agreed", "log/shared", "log/stranger"].map(|name| item(name, |it| it.author = add_on()));
        let mut listing = Listing { items: of_file.to_vec(), ..Listing::default() };
        listing.overrule(vec![
            item("log/agreed", |it| it.tags = vec![tag("khost-keep", "")]),
            item("log/missed", |_| {}),
            item("log/shared", |it| it.claim = Claim::Shared),
            item("log/stranger", |it| it.claim = Claim::Foreign),
        ]);
        let claims = Vec::from_iter(listing.items.iter().map(|item| item.claim));
        assert_eq!(claims, [Claim::Owned, Claim::Unsupported, Claim::Shared, Claim::Foreign]);
        assert_eq!((&listing.items[0].author, listing.items[0].tags.len()), (&add_on(), 1));
        assert_eq!(listing.notes.len(), 2);
    }

    #[test]
    fn only_a_denied_kind_gets_the_advice_to_skip_it() {
        let gap = |kinds: &[&str], fault, tolerated| Gap {
            kinds: kinds.iter().map(ToString::to_string).collect(),
            fault,
            tolerated,
        };
        let denied = || Fault::Denied("no".into());
        let lines = describe(&[
            gap(&["a"], denied(), false),
            gap(&["b"], denied(), false),
            gap(&[], denied(), false),
            gap(&["c"], Fault::Other("expired".into()), false),
        ]);
        assert!(lines[0].ends_with("--skip-kind a,b"));
        assert_eq!(lines[1..], ["denied: no", "cannot list c: expired"]);
        assert_eq!(describe(&[gap(&["d"], denied(), true)]), ["did not check d: denied: no"]);
    }
}
