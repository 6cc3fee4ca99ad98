//! The resources that the writes to one item can harm.

use std::collections::BTreeSet;

use crate::profile::Profile;
use crate::role::Roles;
use crate::route::{Route, Segment};
use crate::subject::{RECORD, Subject};
use crate::types::{Field, Permit};
use crate::words;

/// A selector's values multiply, so without a limit a short one could name billions of records.
pub const MOST_SUBJECTS: usize = 100_000;

impl Profile {
    /// Every resource that `permits` let a write to the item with this selector harm, once each.
    /// Parts of a subject, such as a role's inline policies, are not listed.
    pub fn subjects(&self, permits: &[Permit], selector: &[Field]) -> Vec<Subject> {
        let mut all = self.gather(permits, selector, |write| write.subjects());
        // One call may say of a value what sort it is, and another not. The vaguer one covers both.
        all.dedup_by(|later, first| later.value == first.value && first.sort.is_empty() && first.within.is_empty());
        // A name and type have one plain record or several with set identifiers, never both.
        all.dedup_by(|later, first| {
            let refines = first.sort == RECORD
                && first.qualifiers().count() == 1
                && later.qualifiers().count() == 2
                && first.overlaps(later);
            if refines {
                std::mem::swap(later, first);
            }
            refines
        });
        all
    }

    /// The words that the manifest spells into those writes' paths. Any of them could be a resource's id.
    pub fn spelled(&self, permits: &[Permit], selector: &[Field]) -> Vec<Subject> {
        self.gather(permits, selector, |write| write.spelled())
    }

    /// The resources that those paths lead through, whose deletion would take the item along.
    pub fn containers(&self, permits: &[Permit], selector: &[Field]) -> Vec<Subject> {
        let nested = permits.iter().filter(|permit| permit.bound().chain(&permit.fixed).count() > 1);
        self.gather(nested, selector, |write| write.containers())
    }

    /// What `find` gives for each permit that the selector can use, sorted and distinct.
    fn gather<'a>(
        &self,
        permits: impl IntoIterator<Item = &'a Permit>,
        selector: &[Field],
        find: fn(&Write) -> Vec<Subject>,
    ) -> Vec<Subject> {
        let has = |field: &Field| selector.iter().any(|given| given.name == field.value);
        let usable = permits.into_iter().filter(|permit| permit.bound().all(has) && is_bounded(permit, selector));
        let found = usable.flat_map(|permit| find(&Write { selector, roles: Roles::of(self, permit) }));
        BTreeSet::from_iter(found).into_iter().collect()
    }
}

/// Whether the selector's values for `permit` have few enough combinations to list. If not, it allows no write.
pub fn is_bounded(permit: &Permit, selector: &[Field]) -> bool {
    let choices = permit.bound().map(|field| selector.iter().filter(|given| given.name == field.value).count());
    choices.fold(1, usize::saturating_mul) <= MOST_SUBJECTS
}

/// One permit, applied to one item.
struct Write<'a> {
    selector: &'a [Field],
    roles: Roles<'a>,
}

impl Write<'_> {
    /// The values that the request's field can have.
    fn values(&self, field: &str) -> Vec<&str> {
        let bound = self.roles.permit.bound().filter(|bound| bound.name == field);
        let selected = bound.flat_map(|bound| self.selector.iter().filter(|given| given.name == bound.value));
        let fixed = self.roles.permit.fixed.iter().filter(|fixed| fixed.name == field);
        selected.chain(fixed).map(|field| field.value.as_str()).collect()
    }

    fn subjects(&self) -> Vec<Subject> {
        let mut named: Vec<(String, String)> = self.records().into_iter().map(|it| (it, RECORD.into())).collect();
        for field in self.naming_fields() {
            named.extend(self.values(field).into_iter().map(|value| (value.into(), self.sort(field, value))));
        }
        let placed = |within: String| {
            named.iter().cloned().map(move |(value, sort)| Subject { value, sort, within: within.clone() })
        };
        self.places().into_iter().flat_map(placed).collect()
    }

    fn spelled(&self) -> Vec<Subject> {
        let fixed = self.roles.permit.fixed.iter().filter(|field| self.roles.position(&field.name).is_some());
        let words = self.roles.route.iter().flat_map(Route::words);
        words.chain(fixed.map(|field| field.value.as_str())).map(Subject::named).collect()
    }

    fn containers(&self) -> Vec<Subject> {
        let mut found = Vec::new();
        for (_, field) in self.path_parents().filter(|(position, _)| self.roles.place(*position).is_none()) {
            let container = |value| Subject { sort: self.sort(field, value), ..Subject::named(value) };
            found.extend(self.values(field).into_iter().map(container));
        }
        found
    }

    fn path_parents(&self) -> impl Iterator<Item = (usize, &str)> {
        let placeholders = self.roles.route.iter().flat_map(|route| route.placeholders());
        placeholders.filter(|(position, name)| !self.roles.is_pinned(*position) && self.roles.is_parent(name))
    }

    /// The fields that each name a resource by themselves.
    fn naming_fields(&self) -> impl Iterator<Item = &str> {
        let (roles, permit) = (&self.roles, self.roles.permit);
        let fixed = permit.fixed.iter().filter(|field| !roles.is_option(&field.name, &field.value));
        let of_record = |field: &str| roles.record().is_some_and(|mut names| names.any(|it| roles.covers(it, field)));
        let fields = permit.subjects.iter().chain(fixed).map(|field| field.name.as_str());
        fields.filter(move |field| !roles.is_part(field) && !roles.is_parent(field) && !of_record(field))
    }

    /// Each DNS record that it can name, as its name, its type and perhaps its set identifier.
    fn records(&self) -> Vec<String> {
        let values = |name| match self.roles.segment(name) {
            Some(Segment::Literal(word)) => vec![word],
            Some(Segment::Placeholder(field)) => self.values(field),
            None => self.values(name),
        };
        // Without its type, a set identifier would pass for one.
        let mut columns = self.roles.record().into_iter().flatten().map(values).take_while(|it| !it.is_empty());
        let names = columns.next().unwrap_or_default().into_iter().map(String::from).collect();
        columns.fold(names, |records: Vec<String>, column| {
            records.iter().flat_map(|record| column.iter().map(move |value| format!("{record} {value}"))).collect()
        })
    }

    /// One entry for each place in which the write can name its subjects. It is empty if the write does not say.
    fn places(&self) -> Vec<String> {
        // A member of a group is named in full, whichever group it is in.
        let named_in_path = self.naming_fields().all(|field| self.roles.position(field).is_some());
        let places = match (self.path_parents().last(), &self.roles.profile.grammar) {
            _ if !named_in_path => Vec::new(),
            (Some((_, nearest)), _) => self.values(nearest),
            (None, Some(grammar)) => {
                let is_level = |word: &&str| {
                    grammar.lone.contains(word) || grammar.places.iter().any(|pin| pin.after == *word && pin.is_exact())
                };
                self.roles.route.iter().flat_map(Route::words).filter(is_level).collect()
            }
            (None, None) => Vec::new(),
        };
        if places.is_empty() { vec![String::new()] } else { places.into_iter().map(str::to_lowercase).collect() }
    }

    /// What tells this value from another resource of the same name, or nothing if that is not sure.
    fn sort(&self, field: &str, value: &str) -> String {
        let words = words::split(field.split('.').next().unwrap_or(field));
        let Some(route) = &self.roles.route else {
            // Ids and ARNs are unique by themselves. Names are not: a role and its instance profile share one.
            return match words.split_last() {
                Some((last, stem)) if last == "name" && stem != ["resource"] => stem.concat(),
                _ => String::new(),
            };
        };
        let collection = match self.roles.position(field) {
            Some(position) => {
                route.collection(position).filter(|it| words::is_collection(it) && !value.starts_with("arn:"))
            }
            // A URL in a list of `instances` that says so too.
            None => value.rsplit('/').nth(1).filter(|it| self.roles.known.is_some() && words::split(it) == words),
        };
        collection.map(|name| words::split(name).concat()).filter(|sort| sort != "resource").unwrap_or_default()
    }
}
