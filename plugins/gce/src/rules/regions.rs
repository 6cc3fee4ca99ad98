//! Global resources have only the cluster's name, so they stay while another region has a cluster of that name.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::installers::{gke, kops};
use super::marks;
use super::stem::Stem;
use super::vocabulary::{Fact, Inquiry, kind, location_in};
use khost_judge::Stance;

/// Global kinds that only a cluster of another installer can have had.
const NEVER_GKES: [&str; 3] = [kind::NETWORK, kind::SERVICE_ACCOUNT, kind::TCP_PROXY];

/// Regions by each spelling of a cluster's marks.
type Places = BTreeMap<String, BTreeSet<String>>;

/// Where clusters have left marks. GKE's are told apart by their ids.
#[derive(Default)]
pub struct Regions {
    /// By an instance, a router or a group.
    occupied: Places,
    /// By a disk or a subnet, which a cluster may have in a region that it does not run in.
    traced: Places,
}

/// Where a cluster is.
pub struct Presence {
    pub is_here: bool,
    /// Another region that has it.
    pub away: Option<String>,
}

impl Regions {
    pub fn of(index: &Index) -> Self {
        let mut regions = Self::default();
        for fact in index.inventory.facts() {
            let region = &fact.detail.region;
            let launches_here = |template: &&Fact| regions_aimed_at(template).all(|aim| aim == region);
            let (places, bearers) = match fact.key.kind {
                kind::INSTANCE | kind::ROUTER => (&mut regions.occupied, vec![fact]),
                kind::MANAGER => {
                    let templates = index.inventory.referred(fact, kind::TEMPLATE);
                    (&mut regions.occupied, templates.filter(launches_here).collect())
                }
                kind::DISK | kind::SUBNET => (&mut regions.traced, vec![fact]),
                _ => continue,
            };
            let marks = bearers.into_iter().flat_map(|bearer| marks::written_on(bearer, &index.region));
            for mark in marks.filter(|mark| mark.installer != Some(gke::GKE) && mark.stance != Stance::Shared) {
                places.entry(mark.cluster).or_default().insert(region.clone());
            }
        }
        regions
    }

    pub fn presence(&self, index: &Index, inquiry: &Inquiry, is_kops: bool) -> Presence {
        let (stem, here) = (Stem::of(inquiry.cluster()), index.region.as_str());
        let spellings = [inquiry.cluster().into(), kops::spelling(&stem.alone())];
        let [mut occupied, traced] = [&self.occupied, &self.traced].map(|places| -> BTreeSet<&str> {
            spellings.iter().filter_map(|name| places.get(name)).flatten().map(String::as_str).collect()
        });

        // kOps names its usual subnet after the region.
        let endings = stem.endings();
        let named = endings.iter().filter(|_| is_kops).flat_map(|it| index.inventory.name_ends(&format!("-{it}")));
        let is_default = |it: &&Fact| it.is(kind::SUBNET) && stem.prefix_of(&it.name) == Some(&it.detail.region);
        occupied.extend(named.filter(is_default).map(|subnet| subnet.detail.region.as_str()));

        // A template outlives the region that it was for, so it counts only if nothing points here.
        let templates = inquiry.marked().into_iter().filter(|it| it.is(kind::TEMPLATE) && !gke::is_node(it));
        let aimed_at: BTreeSet<_> = templates.flat_map(regions_aimed_at).collect();
        let is_here = occupied.remove(here) || aimed_at.contains(here);

        // A trace elsewhere must not begin to count once this run has deleted what was here.
        let is_gkes = |fact| inquiry.own_marks(fact).any(|mark| mark.installer == Some(gke::GKE));
        let was_here = inquiry.question.remembered.iter().any(|earlier| NEVER_GKES.contains(&earlier.key.kind));
        let has_trace_here = inquiry.marked().into_iter().any(|it| !it.global && !is_gkes(it)) || was_here;
        let hinted = aimed_at.first().or(traced.first().filter(|_| !has_trace_here));
        let away = occupied.first().or(hinted.filter(|_| !is_here));
        Presence { is_here, away: away.map(|&region| region.into()) }
    }
}

fn regions_aimed_at(template: &Fact) -> impl Iterator<Item = &str> {
    template.referred(kind::SUBNET).filter_map(|subnet| location_in(&subnet.id))
}
