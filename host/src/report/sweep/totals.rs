//! The sums of a sweep.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::report::view::{Section, View};

/// Of one cluster, or of all.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// By status.
    pub clusters: BTreeMap<&'static str, usize>,
    /// How many are to be deleted, or after a teardown were.
    pub resources: usize,
    pub already_gone: usize,
    pub remaining: usize,
    /// How many stay as users' data.
    pub kept_data: usize,
    /// `resources` by kind, and those of them that store data.
    pub kinds: BTreeMap<String, usize>,
    pub data_kinds: BTreeMap<String, usize>,
    /// The sizes that are known.
    pub data_bytes: u64,
}

impl Totals {
    pub fn of(view: &View) -> Self {
        let mut totals = Self::default();
        for row in &view.rows {
            match row.section {
                Section::Data | Section::Delete => {
                    totals.resources += 1;
                    *totals.kinds.entry(row.kind.clone()).or_default() += 1;
                    if let Some(data) = &row.data {
                        *totals.data_kinds.entry(row.kind.clone()).or_default() += 1;
                        totals.data_bytes = totals.data_bytes.saturating_add(data.bytes.unwrap_or(0));
                    }
                }
                Section::AlreadyGone => totals.already_gone += 1,
                Section::Held => totals.remaining += 1,
                Section::KeptData => totals.kept_data += 1,
                Section::Keep | Section::Doubtful | Section::Unsupported => {}
            }
        }
        totals
    }

    pub fn add(&mut self, other: &Self) {
        self.resources += other.resources;
        self.already_gone += other.already_gone;
        self.remaining += other.remaining;
        self.kept_data += other.kept_data;
        self.data_bytes = self.data_bytes.saturating_add(other.data_bytes);
        for (sums, more) in [(&mut self.kinds, &other.kinds), (&mut self.data_kinds, &other.data_kinds)] {
            more.iter().for_each(|(kind, number)| *sums.entry(kind.clone()).or_default() += number);
        }
    }
}
