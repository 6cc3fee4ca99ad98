//! Paths that start at the run's account, and then give a collection and a name by turns.

use std::collections::BTreeMap;

use crate::route::{Route, Segment};
use crate::service::Names;
use crate::verdict::{Verdict, quoted};

/// How many words may stand before the root's, such as an API's name and its version.
const LONGEST_BASE: usize = 2;

#[derive(Debug)]
pub struct Grammar {
    /// What every path names first.
    pub root: Pin,
    /// What may come next, and says where a resource is rather than which.
    pub places: &'static [Pin],
    /// Words that no name follows.
    pub lone: Names,
    /// Collections whose members have two names.
    pub double: Names,
    /// Collections that hang on a resource of any type. On the way to one's member, a placeholder may be that type.
    pub extensions: Names,
}

/// A segment that is held to a setting of the run.
#[derive(Debug)]
pub struct Pin {
    /// The word before it.
    pub after: &'static str,
    pub setting: &'static str,
    /// What it may be. `{}` is the setting's value, and `{}-*` that with one more part after a hyphen.
    pub values: Names,
    /// What else it may be in a read.
    pub in_reads: Names,
}

impl Pin {
    /// Whether the run alone decides it, so that a permit need not bind it.
    pub fn is_exact(&self) -> bool {
        self.values == ["{}"]
    }

    fn admits(&self, value: &str, setting: &str, reading: bool) -> bool {
        let fits = |pattern: &&str| match *pattern {
            "{}" => value == setting,
            "{}-*" => value
                .rsplit_once('-')
                .is_some_and(|(stem, part)| stem == setting && !stem.is_empty() && !part.is_empty()),
            word => value == word,
        };
        self.values.iter().any(fits) || reading && self.in_reads.iter().any(fits)
    }
}

impl Grammar {
    /// Where the account stands in the path.
    pub fn root_position(&self, route: &Route) -> Option<usize> {
        let start = route.segments.iter().take(LONGEST_BASE + 1);
        let mut words = start.take_while(|segment| matches!(segment, Segment::Literal(_)));
        let position = words.position(|segment| *segment == Segment::Literal(self.root.after))? + 1;
        (position < route.segments.len()).then_some(position)
    }

    pub fn pin_at(&self, route: &Route, position: usize) -> Option<&Pin> {
        match position.checked_sub(self.root_position(route)?)? {
            0 => Some(&self.root),
            2 => self.places.iter().find(|pin| route.collection(position) == Some(pin.after)),
            _ => None,
        }
    }

    /// `base` is what the service's paths start with, if that is known.
    pub fn vet(&self, route: &Route, base: Option<Names>) -> Verdict {
        let has_base = |root: &usize| {
            let fits = |(word, segment): (&&str, &Segment)| *word == "*" || *segment == Segment::Literal(word);
            base.is_none_or(|base| base.len() + 1 == *root && base.iter().zip(&route.segments).all(fits))
        };
        let Some(root) = self.root_position(route).filter(has_base) else {
            let base = base.unwrap_or(&["*"]).join("/").replace('*', "VERSION");
            return Err(format!("the path must start with `/{base}/{}/{{{}}}`", self.root.after, self.root.setting));
        };
        if let [.., Segment::Literal(word), Segment::Placeholder(_)] = &route.segments[..]
            && self.extensions.contains(word)
        {
            return Ok(());
        }
        let mut rest = &route.segments[root + 1..];
        loop {
            rest = match rest {
                [Segment::Placeholder(_), ..] => {
                    return Err("a placeholder may not stand for a collection or a verb".into());
                }
                [Segment::Literal(word), rest @ ..] if self.lone.contains(word) => rest,
                [Segment::Literal(word), _, _, rest @ ..] if self.double.contains(word) => rest,
                [_, _, rest @ ..] => rest,
                _ => return Ok(()),
            };
        }
    }

    /// Goes by the path's `values`, so it holds whatever the placeholders are called.
    pub fn pin(&self, settings: &BTreeMap<String, String>, route: &Route, values: &[&str], reading: bool) -> Verdict {
        for (position, value) in values.iter().enumerate() {
            let Some(pin) = self.pin_at(route, position) else { continue };
            if !pin.admits(value, settings.get(pin.setting).map_or("", String::as_str), reading) {
                return Err(format!("the {} {} is not this run's", pin.after.trim_end_matches('s'), quoted(value)));
            }
        }
        Ok(())
    }
}
