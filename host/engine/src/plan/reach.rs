//! Which items' writes can name which other items. A plugin writes its own selectors, so its word is not taken.

use std::collections::HashMap;
use std::sync::Arc;

use crate::item::{Item, Subject};

/// One way in which a request can name an item.
struct Name {
    of: usize,
    subject: Subject,
    /// Its id, for want of a write that says what sort of thing it is.
    is_bare: bool,
}

/// Pairs of a writer and an item that one of its writes can name. Stops once there are more than `most`.
pub fn overlaps(items: &[Arc<Item>], most: usize) -> Vec<(usize, usize)> {
    let mut names: HashMap<(&str, String), Vec<Name>> = HashMap::new();
    for (of, item) in items.iter().enumerate() {
        let bare = item.own_subject().is_none().then(|| (Subject::named(&item.key.id), true));
        for (subject, is_bare) in item.subjects.iter().map(|subject| (subject.clone(), false)).chain(bare) {
            names.entry((&item.author.provider, subject.key())).or_default().push(Name { of, subject, is_bare });
        }
    }

    let mut pairs = Vec::new();
    for (at, writer) in items.iter().enumerate() {
        // An installer gives one name to things of many sorts, and a built-in plugin is trusted to tell them apart.
        let is_namesake = |name: &Name| name.is_bare && writer.author.built_in && items[name.of].author.built_in;
        let mut named = Vec::new();
        for subject in &writer.subjects {
            let alike = names.get(&(writer.author.provider.as_str(), subject.key())).into_iter().flatten();
            let same = alike.filter(|name| name.of != at && !is_namesake(name) && name.subject.overlaps(subject));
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
}
