//! Which clusters a sweep is after, by their state and their tags.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use super::age::Spared;
use super::{History, Plan};
use crate::item::{Claim, Item};
use crate::listing::{Gap, Listing, State};

/// The states that can be asked for. Unknown is neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Running,
    Gone,
}

/// `KEY` or `KEY=VALUE`. Letter case counts, since matching too much would delete more.
#[derive(Clone, Debug)]
pub struct TagTest {
    name: String,
    value: Option<String>,
}

impl FromStr for TagTest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value.trim())));
        match (name.trim(), value) {
            ("", _) => Err("write KEY or KEY=VALUE"),
            (_, Some("")) => Err("the value is empty. Is a variable unset? For any value, give the key alone"),
            (name, value) => Ok(Self { name: name.into(), value: value.map(String::from) }),
        }
    }
}

impl fmt::Display for TagTest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.name)?;
        self.value.iter().try_for_each(|value| write!(out, "={value}"))
    }
}

impl TagTest {
    fn is_on(&self, item: &Item) -> bool {
        item.tags.iter().any(|tag| tag.name == self.name && self.value.as_ref().is_none_or(|it| *it == tag.value))
    }
}

/// By default, every cluster.
#[derive(Clone, Default)]
pub struct Selection {
    pub state: Option<Wanted>,
    /// All must hold.
    pub tags: Vec<TagTest>,
    /// The cluster's teardown has begun, and may have removed what it was chosen by.
    pub is_settled: bool,
}

/// The id of each resource of the clusters that run in one place, with its cluster's name.
#[derive(Default)]
pub struct Running(HashMap<String, String>);

impl Running {
    pub fn among(clusters: &BTreeMap<String, Listing>) -> Self {
        let runs = |listing: &Listing| listing.outline.as_ref().is_some_and(|it| matches!(it.state, State::Running(_)));
        let mut running = HashMap::new();
        for (name, listing) in clusters.iter().filter(|(_, listing)| runs(listing)) {
            let owned = listing.items.iter().filter(|item| item.claim == Claim::Owned);
            running.extend(owned.map(|item| (item.key.id.clone(), name.clone())));
        }
        Self(running)
    }

    /// A controller that was given another name for its cluster still writes into that cluster's resources.
    fn alias(&self, plan: &Plan) -> Option<String> {
        plan.owned().filter(|item| item.traits.leftover).find_map(|item| {
            let (id, cluster) = item.selector.iter().find_map(|field| self.0.get_key_value(&field.value))?;
            Some(format!("it may be another name for {cluster}, which runs, since {} is in that one's {id}", item.key))
        })
    }
}

impl Selection {
    pub fn wants_gone(&self) -> bool {
        self.state == Some(Wanted::Gone)
    }

    /// Why the cluster is not one of these. After the first listing, only a return to life counts.
    pub(super) fn objection(&self, plan: &Plan, history: &History, running: &Running) -> Option<Spared> {
        let is_choosing = history.is_first_listing() && !self.is_settled;
        // With a gap nothing is deleted, and the gap says more than a guess would.
        let is_whole = plan.gaps.is_empty();
        match (self.state, &plan.outline.state) {
            (Some(Wanted::Gone), State::Running(sign)) => Some(Spared::Unchosen(format!("it runs ({sign})"))),
            (Some(Wanted::Gone), _) if plan.is_elsewhere() => {
                Some(Spared::Unchosen("it runs in another region".into()))
            }
            _ if !is_whole => None,
            (Some(Wanted::Gone), State::Unknown) if !is_choosing => Some(Spared::UnknownState),
            _ if !is_choosing => None,
            _ if let Some(reason) = self.missing_tag(plan) => Some(Spared::Unchosen(reason)),
            (Some(_), State::Unknown) => Some(Spared::UnknownState),
            (Some(Wanted::Running), State::Gone) => Some(Spared::Unchosen("its control plane is gone".into())),
            (Some(Wanted::Gone), State::Gone) => {
                sign_of_life(plan, history).or_else(|| running.alias(plan)).map(Spared::Unchosen)
            }
            _ => None,
        }
    }

    fn missing_tag(&self, plan: &Plan) -> Option<String> {
        let has_plane = plan.owned().any(|item| item.traits.control_plane);
        let bearers = || plan.owned().filter(|item| item.traits.control_plane || !has_plane);
        let missing = self.tags.iter().find(|tag| !bearers().any(|item| tag.is_on(item)))?;
        Some(format!("{} the tag {missing}", if has_plane { "its control plane lacks" } else { "nothing of it has" }))
    }
}

/// A control plane in another account or under another name is not listed, but its controllers' work shows.
fn sign_of_life(plan: &Plan, history: &History) -> Option<String> {
    let is_resumed = plan.owned().any(|item| history.resumed.contains(&item.key));
    if !plan.has_regional_resources() && !is_resumed && plan.owned().any(|item| item.traits.leftover) {
        return Some("it may run in another account, since all that it has here is global".into());
    }
    let is_outsider =
        |item: &Item| item.claim == Claim::Foreign || item.claim == Claim::Shared && item.has_tag_evidence();
    let leftovers: HashSet<_> = plan.owned().filter(|item| item.traits.leftover).map(|item| &item.key).collect();
    let outsider = |key| plan.graph.position(key).map(|at| &*plan.entries[at].item).filter(|it| is_outsider(it));
    let users = plan.items().filter(|it| is_outsider(it)).flat_map(|it| it.blocks.iter().map(|used| (&it.key, used)));
    let used = plan.owned().flat_map(|it| it.blocked_by.iter().filter_map(outsider).map(|user| (&user.key, &it.key)));
    let (user, used) = users.chain(used).find(|(_, used)| leftovers.contains(used))?;
    Some(format!("it may still run, since {user} uses {used}"))
}

impl Plan {
    pub fn has_regional_resources(&self) -> bool {
        self.owned().any(|item| !item.traits.global)
    }

    /// Whether all that is known of the cluster here is that it runs in another region.
    pub fn is_elsewhere(&self) -> bool {
        !self.has_regional_resources() && self.gaps.iter().any(Gap::is_wrong_place)
    }
}
