//! `--match` and `--exclude`. Both err toward keeping: only an exclusion ignores letter case.

use anyhow::Result;
use wildmatch::WildMatch;

use crate::cli::Sweep;
use crate::exit::bad_input;
use crate::job::cluster_name;

pub struct Patterns {
    matching: Vec<WildMatch>,
    excluded: Vec<WildMatch>,
}

impl Patterns {
    pub fn new(args: &Sweep) -> Result<Self> {
        let is_sound = |letter: char| cluster_name::is_allowed(letter) || "*?".contains(letter);
        if let Some(pattern) = args.excluded.iter().find(|pattern| !pattern.trim().chars().all(is_sound)) {
            return Err(bad_input!(
                "--exclude {pattern}: no cluster has such a name. Only * and ? are special; repeat the flag for several \
                 patterns"
            ));
        }
        let parse = |pattern: &str| WildMatch::new(pattern.trim().trim_end_matches('.'));
        Ok(Self {
            matching: args.patterns.iter().map(|it| parse(it)).collect(),
            excluded: args.excluded.iter().map(|it| parse(&it.to_lowercase())).collect(),
        })
    }

    pub fn choose(&self, name: &str) -> bool {
        self.matching.iter().any(|it| it.matches(name))
            && !self.excluded.iter().any(|it| it.matches(&name.to_lowercase()))
    }
}
