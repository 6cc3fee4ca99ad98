//! The resources that the writes to one item can harm.

use std::collections::BTreeSet;

use crate::role::{Record, Roles};
use crate::route::Segment;
use crate::{Dialect, Field, Permit, google, words};

/// A selector's values multiply, so without a limit a short one could name billions of records.
pub const MOST_SUBJECTS: usize = 100_000;

const RECORD: &str = "dns record";

/// One resource that a write can name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    /// Its id or name, as the write gives it. For a DNS record, its name and type.
    pub value: String,
    /// What tells things of one name apart, such as `role` or `disk`. Empty if the write does not say.
    sort: String,
    /// Its zone or other parent. Empty if the write does not say.
    within: String,
}

impl Subject {
    /// Whatever has this id or name.
    pub fn named(value: &str) -> Self {
        Self { value: value.into(), sort: String::new(), within: String::new() }
    }

    /// Equal for any two subjects that overlap. It is the end of an ARN or URL, since many calls also take that alone.
    pub fn key(&self) -> String {
        if self.sort == RECORD {
            let name = self.value.split(' ').next().unwrap_or_default();
            return name.trim_end_matches('.').replace("\\052", "*").to_lowercase();
        }
        if let Some(name) = stack_name(&self.value) {
            return name.to_lowercase();
        }
        let is_path = self.value.starts_with("arn:") || self.value.contains('/');
        let end = if is_path { self.value.trim_end_matches('/').rsplit(['/', ':']).next() } else { None };
        end.unwrap_or(&self.value).trim().trim_end_matches('.').to_lowercase()
    }

    /// Whether the two may be one resource.
    pub fn overlaps(&self, other: &Self) -> bool {
        let same_sort = self.sort.is_empty() || other.sort.is_empty() || self.sort == other.sort;
        let same_place = self.within.is_empty() || other.within.is_empty() || self.within == other.within;
        // Two paths that only end alike are two things, unless one is the other with a host in front.
        let (ours, theirs) = (self.value.to_lowercase(), other.value.to_lowercase());
        let both_paths = ours.contains('/') && theirs.contains('/');
        let same_path = !both_paths
            || without_host(&ours).ends_with(without_host(&theirs))
            || without_host(&theirs).ends_with(without_host(&ours));
        let same = if self.sort == RECORD {
            self.qualifiers().zip(other.qualifiers()).all(|(a, b)| a.eq_ignore_ascii_case(b))
        } else {
            same_path
        };
        same_sort && same_place && same && self.key() == other.key()
    }

    /// A record's type and set identifier.
    fn qualifiers(&self) -> impl Iterator<Item = &str> {
        self.value.splitn(3, ' ').skip(1)
    }
}

/// A stack is deleted by its name or by its ARN, which has an id after the name.
fn stack_name(value: &str) -> Option<&str> {
    value.strip_prefix("arn:")?.split_once(":stack/")?.1.split('/').next()
}

fn without_host(value: &str) -> &str {
    let path = value.split_once("://").and_then(|(_, rest)| rest.split_once('/'));
    path.map_or(value, |(_, path)| path).trim_end_matches('/')
}

/// Every resource that `permits` let a write to the item with this selector harm, once each.
/// Parts of a subject, such as a role's inline policies, are not listed.
pub fn subjects(dialect: Dialect, permits: &[Permit], selector: &[Field]) -> Vec<Subject> {
    let has = |field: &Field| selector.iter().any(|given| given.name == field.value);
    let usable = permits.iter().filter(|permit| permit.bound().all(has) && is_bounded(permit, selector));
    let all: BTreeSet<Subject> = usable
        .flat_map(|permit| Write { dialect, permit, selector, roles: Roles::of(dialect, permit) }.subjects())
        .collect();
    // One call may say of a value what sort it is, and another not. The vaguer one covers both.
    let mut all = Vec::from_iter(all);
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

/// Whether the selector's values for `permit` have few enough combinations to list. If not, it allows no write.
pub fn is_bounded(permit: &Permit, selector: &[Field]) -> bool {
    let choices = permit.bound().map(|field| selector.iter().filter(|given| given.name == field.value).count());
    choices.fold(1, usize::saturating_mul) <= MOST_SUBJECTS
}

/// One permit, applied to one item.
struct Write<'a> {
    dialect: Dialect,
    permit: &'a Permit,
    selector: &'a [Field],
    roles: Roles<'a>,
}

impl Write<'_> {
    /// The values that the request's field can have.
    fn values(&self, field: &str) -> Vec<&str> {
        let bound = self.permit.bound().filter(|bound| bound.name == field);
        let selected = bound.flat_map(|bound| self.selector.iter().filter(|given| given.name == bound.value));
        let fixed = self.permit.fixed.iter().filter(|fixed| fixed.name == field);
        selected.chain(fixed).map(|field| field.value.as_str()).collect()
    }

    fn subjects(&self) -> Vec<Subject> {
        let mut found = Vec::new();
        for within in self.places() {
            let mut add =
                |value: &str, sort: String| found.push(Subject { value: value.into(), sort, within: within.clone() });
            if let Some(record) = self.roles.record() {
                self.records(&record).iter().for_each(|value| add(value, RECORD.into()));
                continue;
            }
            for field in self.naming_fields() {
                self.values(field).into_iter().for_each(|value| add(value, self.sort(field, value)));
            }
            self.spelled_ids().for_each(|value| add(value, String::new()));
        }
        found
    }

    fn naming_fields(&self) -> impl Iterator<Item = &str> {
        let is_switch = |field: &Field| {
            matches!(field.value.as_str(), "true" | "false" | "none") && !words::is_identifier(&field.name)
        };
        let fixed =
            self.permit.fixed.iter().filter(move |field| !is_switch(field) && self.roles.could_name(&field.name));
        let fields = self.permit.subjects.iter().chain(fixed).map(|field| field.name.as_str());
        fields.filter(|field| !self.roles.is_part(field) && !self.roles.is_parent(field))
    }

    /// Ids that are written into the end of the path, where a placeholder belongs.
    fn spelled_ids(&self) -> impl Iterator<Item = &str> {
        let segments = self.roles.route.iter().flat_map(|route| route.segments.iter().skip(1).rev());
        let ending =
            segments.map_while(|segment| if let Segment::Literal(text) = segment { Some(*text) } else { None });
        let is_version =
            |text: &str| text.strip_prefix('v').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
        ending.filter(move |text| text.contains(|letter: char| letter.is_ascii_digit()) && !is_version(text))
    }

    fn records(&self, record: &Record) -> Vec<String> {
        let mut records: Vec<String> = self.values(&record.name).into_iter().map(String::from).collect();
        for values in record.qualifiers.iter().map(|field| self.values(field)).filter(|values| !values.is_empty()) {
            let longer = records.iter().flat_map(|record| values.iter().map(move |value| format!("{record} {value}")));
            records = longer.collect();
        }
        records
    }

    /// One entry for each place in which the write can name its subjects.
    fn places(&self) -> Vec<String> {
        let Some(route) = &self.roles.route else { return vec![String::new()] };
        let is_pinned = |position| self.dialect == Dialect::Google && google::is_pinned(route, position);
        let mut parents =
            route.placeholders().filter(|(position, name)| !is_pinned(*position) && self.roles.is_parent(name));
        // A member of a group is named in full, whichever group it is in.
        let named_in_path =
            self.roles.record().is_some() || self.naming_fields().all(|it| self.roles.position(it).is_some());
        let places: Vec<&str> = match parents.next() {
            _ if !named_in_path => Vec::new(),
            Some((_, nearest)) => self.values(parents.last().map_or(nearest, |(_, name)| name)),
            None if self.dialect == Dialect::Google => {
                route.words().filter(|it| ["global", "regions"].contains(it)).collect()
            }
            None => Vec::new(),
        };
        if places.is_empty() {
            return vec![String::new()];
        }
        places.into_iter().map(str::to_lowercase).collect()
    }

    fn sort(&self, field: &str, value: &str) -> String {
        if let (Some(route), Some(position)) = (&self.roles.route, self.roles.position(field)) {
            // In `/tags/{arn}` the collection says nothing of what is named.
            let collection =
                route.collection(position).filter(|_| route.segments.len() > 1 && !value.starts_with("arn:"));
            let sort = collection.map(|name| words::split(name).concat()).unwrap_or_default();
            return if matches!(sort.as_str(), "resource" | "resourcetag" | "tag") { String::new() } else { sort };
        }
        if self.dialect == Dialect::Google {
            return value.rsplit('/').nth(1).map(|collection| words::split(collection).concat()).unwrap_or_default();
        }
        // Ids and ARNs are unique by themselves. Names are not: a role and its instance profile share one.
        let words = words::split(field.split('.').next().unwrap_or(field));
        match words.split_last() {
            Some((last, stem)) if self.dialect == Dialect::Aws && last == "name" && stem != ["resource"] => {
                stem.concat()
            }
            _ => String::new(),
        }
    }
}
