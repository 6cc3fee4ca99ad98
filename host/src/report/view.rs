//! What a report says, apart from how it looks. Every format for people is drawn from this, so all say the same.

use std::collections::BTreeMap;
use std::time::Duration;

use super::advice::Advice;
use super::units;
use crate::item::Data;
use crate::text::count;

/// One cluster's plan or result.
pub struct View {
    pub cluster: String,
    pub heading: String,
    /// Sentences under the heading: who made the cluster, and where the plan and the rules come from.
    pub about: Vec<String>,
    /// From the large to the small, and data by its claim.
    pub rows: Vec<Row>,
    /// Why the plan is incomplete, or the run was refused.
    pub problems: Vec<String>,
    /// What could not be read or was overruled, though it stops nothing.
    pub warnings: Vec<String>,
    /// A sentence for each resource that will stay, or has stayed, against the user's wish.
    pub obstacles: Vec<String>,
    /// What to know before trusting the summary.
    pub caveats: Vec<String>,
    /// Those of the caveats that tell what may be left.
    pub unknowns: Vec<String>,
    pub advice: Vec<Advice>,
    pub summary: String,
    /// How long the teardown took. A preview has none.
    pub elapsed: Option<Duration>,
}

/// One resource.
pub struct Row {
    pub kind: String,
    pub id: String,
    pub name: String,
    pub section: Section,
    /// One word.
    pub status: &'static str,
    pub age_seconds: Option<u64>,
    pub data: Option<Data>,
    pub why: Vec<String>,
    /// Names other rows that go with it.
    pub takes_along: Option<String>,
    /// The place of the row that it goes with, if that says all there is to say of it.
    pub part_of: Option<usize>,
    /// What its deletion does that no other row shows. A row that has any is never folded away.
    pub effects: Vec<String>,
    /// How many things must go, one after another, before it can.
    pub depth: usize,
    pub waits: Vec<Wait>,
    pub started: Option<Duration>,
    pub ended: Option<Duration>,
    /// Whether it is on the chain of waits that ended last.
    pub critical: bool,
}

/// A resource that goes first.
pub struct Wait {
    /// Its place among the rows.
    pub on: usize,
    /// How Graphviz draws this sort of edge.
    pub line: &'static str,
    /// Part of a cycle, and so not obeyed.
    pub cyclic: bool,
    pub critical: bool,
}

/// The parts of a report, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Data,
    Delete,
    AlreadyGone,
    Held,
    KeptData,
    Keep,
    Doubtful,
    Unsupported,
}

/// How many of a kind go.
struct Total {
    count: usize,
    bytes: u64,
    /// How many have a known size.
    sized: usize,
}

impl Row {
    /// The id, unless that is the name.
    pub fn other_id(&self) -> &str {
        if self.id == self.name { "" } else { &self.id }
    }

    pub fn age(&self) -> String {
        self.age_seconds.map_or_else(|| "-".into(), units::age)
    }

    /// "20.00 GiB, claim shop/postgres-0", or nothing.
    pub fn contents(&self) -> String {
        let Some(Data { bytes, served }) = &self.data else { return String::new() };
        let size = bytes.map_or_else(|| "size unknown".into(), units::size);
        served.as_ref().map_or_else(|| size.clone(), |served| format!("{size}, {served}"))
    }

    pub fn consequences(&self) -> Vec<String> {
        [self.takes_along.as_slice(), &self.effects].concat()
    }

    /// Whether a long list may leave it out: it is only deleted, and nobody will miss it.
    pub fn is_plain(&self) -> bool {
        let has_served = self.data.as_ref().is_some_and(|data| data.served.is_some());
        self.section <= Section::AlreadyGone && self.effects.is_empty() && !has_served
    }

    pub fn explanation(&self) -> String {
        [self.why.clone(), self.consequences()].concat().join("; ")
    }
}

impl Section {
    pub fn title(self, preview: bool) -> &'static str {
        match (self, preview) {
            (Self::Data, true) => "Data to delete",
            (Self::Data, false) => "Data deleted",
            (Self::Delete, true) => "To delete",
            (Self::Delete, false) => "Deleted",
            (Self::AlreadyGone, _) => "Already gone",
            (Self::Held, true) => "To delete, but held",
            (Self::Held, false) => "Not deleted",
            (Self::KeptData, true) => "Users' data to keep",
            (Self::KeptData, false) => "Users' data kept",
            (Self::Keep, true) => "To keep",
            (Self::Keep, false) => "Kept",
            (Self::Doubtful, _) => "Doubtful, so kept unless named with --also KIND/ID",
            (Self::Unsupported, _) => "The cluster's, but of a kind that khost cannot delete",
        }
    }
}

impl View {
    pub fn is_preview(&self) -> bool {
        self.elapsed.is_none()
    }

    /// Each section that has rows, with their places.
    pub fn sections(&self) -> BTreeMap<Section, Vec<usize>> {
        let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (at, row) in self.rows.iter().enumerate() {
            sections.entry(row.section).or_default().push(at);
        }
        sections
    }

    /// What a sweep must say of this cluster besides its one line.
    pub fn for_sweep(&self) -> Vec<String> {
        let of_row = |row: &Row| {
            let data =
                (row.section == Section::KeptData).then(|| format!("stays, as users' data ({})", row.contents()));
            Vec::from_iter(data.iter().chain(&row.effects).map(|said| format!("{}/{}: {said}", row.kind, row.id)))
        };
        self.rows.iter().flat_map(of_row).chain(self.unknowns.clone()).collect()
    }

    /// What goes or went, by kind: data first. Then the data that stays.
    pub fn totals(&self) -> Vec<String> {
        let (data, rest) = (self.totals_of(Section::Data), self.totals_of(Section::Delete));
        let rest_label = if data.is_empty() { "In all" } else { "Besides" };
        let sentences = [("Data", data), (rest_label, rest), ("Data that stays", self.totals_of(Section::KeptData))]
            .into_iter()
            .filter(|(_, kinds)| !kinds.is_empty());
        sentences.map(|(label, kinds)| format!("{label}: {}.", kinds.join(", "))).collect()
    }

    fn totals_of(&self, section: Section) -> Vec<String> {
        let mut totals = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.section == section) {
            let total = totals.entry(&row.kind).or_insert(Total { count: 0, bytes: 0, sized: 0 });
            total.count += 1;
            if let Some(bytes) = row.data.as_ref().and_then(|data| data.bytes) {
                total.bytes = total.bytes.saturating_add(bytes);
                total.sized += 1;
            }
        }
        let phrase = |(kind, Total { count: number, bytes, sized }): (&String, _)| match sized {
            0 => count(number, kind),
            _ if sized < number => format!("{} (at least {})", count(number, kind), units::size(bytes)),
            _ => format!("{} ({})", count(number, kind), units::size(bytes)),
        };
        totals.into_iter().map(phrase).collect()
    }
}
