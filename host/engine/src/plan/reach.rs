//! Which items' writes can name which other items. A plugin writes its own selectors, so its word is not taken.

use std::collections::HashMap;
use std::sync::Arc;

use crate::item::{Item, Subject};

/// One way in which a request can name an item.
struct Name {
    of: usize,
    subject: Subject,
    sort: Sort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    /// As its own writes name it.
    Subject,
    /// Its id, for want of a write that says what sort of thing it is.
    Bare,
    /// What it is in, or a second id that a cloud may take for its name.
    Indirect,
}

/// Pairs of a writer and an item that one of its writes can name. Stops once there are more than `most`.
pub fn overlaps(items: &[Arc<Item>], most: usize) -> Vec<(usize, usize)> {
    let mut names: HashMap<(&str, String), Vec<Name>> = HashMap::new();
    let has_files = items.iter().any(|item| !item.author.built_in);
    for (of, item) in items.iter().enumerate() {
        let bare = item.own_subject().is_none().then(|| Subject::named(&item.key.id));
        let indirect = item.inside.iter().cloned().chain(item.incarnation.as_deref().map(Subject::named));
        let all = (item.subjects.iter().map(|subject| (subject.clone(), Sort::Subject)))
            .chain(bare.map(|subject| (subject, Sort::Bare)))
            .chain(indirect.filter(|_| has_files).map(|subject| (subject, Sort::Indirect)));
        for (subject, sort) in all {
            names.entry((&item.author.provider, subject.key())).or_default().push(Name { of, subject, sort });
        }
    }

    let mut pairs = Vec::new();
    for (at, writer) in items.iter().enumerate() {
        let is_file = !writer.author.built_in;
        let spelled = writer.spelled.iter().filter(|_| is_file).map(|subject| (subject, false));
        let mut named = Vec::new();
        for (subject, is_harmed) in writer.subjects.iter().map(|subject| (subject, true)).chain(spelled) {
            let counts = |name: &Name| match name.sort {
                Sort::Subject => true,
                // An installer gives one name to things of many sorts, and a built-in plugin tells them apart.
                Sort::Bare => is_file || !items[name.of].author.built_in,
                Sort::Indirect => is_file && is_harmed,
            };
            let alike = names.get(&(writer.author.provider.as_str(), subject.key())).into_iter().flatten();
            let same = alike.filter(|name| name.of != at && counts(name) && name.subject.overlaps(subject));
            named.extend(same.map(|name| (at, name.of)));
        }
        named.sort_unstable();
        named.dedup();
        pairs.append(&mut named);
        if pairs.len() > most {
            break;
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Author;
    use crate::item::sample::{add_on, item};

    #[test]
    fn a_write_meets_what_it_can_name_and_not_a_namesake() {
        let built_in = Arc::new(Author { built_in: true, ..Author::default() });
        let elsewhere = Arc::new(Author { provider: "other".into(), ..(*add_on()).clone() });
        let volume = item("volume/v-1", |it| it.author = built_in.clone());
        for (author, value, meets) in [
            (add_on(), "v-1", true),
            (add_on(), "arn:aws:ec2:volume/v-1", true),
            (add_on(), "v-2", false),
            (elsewhere, "v-1", false),
            (built_in.clone(), "v-1", false),
        ] {
            let writer = item("tags/t-1", |it| (it.author, it.subjects) = (author, vec![Subject::named(value)]));
            assert_eq!(overlaps(&[volume.clone(), writer], 9).contains(&(1, 0)), meets, "{value}");
        }
    }

    #[test]
    fn a_file_s_write_meets_an_id_in_its_path_and_what_is_inside_its_subject() {
        let named = |value| vec![Subject::named(value)];
        let record = item("record/r-1", |it| (it.inside, it.incarnation) = (named("zone-1"), Some("77".into())));
        for (subject, spelled, meets) in
            [("x", "r-1", true), ("zone-1", "x", true), ("77", "x", true), ("x", "zone-1", false), ("x", "y", false)]
        {
            let writer = item("other/x", |it| (it.subjects, it.spelled) = (named(subject), named(spelled)));
            assert_eq!(overlaps(&[record.clone(), writer], 9).contains(&(1, 0)), meets, "{subject} {spelled}");
        }
    }
}
