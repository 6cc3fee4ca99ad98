//! One resource in a few words.

use super::Scene;
use crate::{Fact, Key, Life, Protection, Record, Relation, Sort, Tag, Tags, Word};

const RELATIONS: [(&str, Relation); 6] = [
    ("uses", Relation::Uses),
    ("used-by", Relation::UsedBy),
    ("contains", Relation::Contains),
    ("part-of", Relation::PartOf),
    ("recreates", Relation::Recreates),
    ("names", Relation::Names),
];

/// What [`Scene::key`] gives by default.
pub fn key<S: Scene>(word: &str) -> Key {
    match S::KINDS.iter().find(|(prefix, _)| word.starts_with(prefix)) {
        Some((prefix, kind)) if prefix.ends_with('/') => Key::new(kind, &word[prefix.len()..]),
        Some((_, kind)) => Key::new(kind, word),
        None => {
            assert!(word.starts_with(char::is_uppercase) && !S::RECORD.is_empty(), "{word} is no key");
            let (record, zone) = word.split_once('@').unwrap_or((word, "Z"));
            Key::new(S::RECORD, format!("{zone}/{record}"))
        }
    }
}

/// What follows a resource's key.
pub struct Words<'a>(pub &'a [&'a str]);

impl Words<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    /// Of `name=value`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.value(name).map(String::from)
    }

    /// Of `name=one,other`.
    pub fn list(&self, name: &str) -> Vec<&str> {
        self.value(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }
}

/// The first word is the key. Besides its cloud's own, the others are:
///
/// | Word | Meaning |
/// |---|---|
/// | `#KEY=VALUE`, `unreadable` | a tag; tags that cannot be read |
/// | `uses=`, `used-by=`, `contains=`, `part-of=`, `recreates=`, `names=` | references, with commas between keys |
/// | `name=`, `in=`, `at=`, `implicit`, `ending`, `ended`, `protected` | the fact's other fields |
/// | `to=`, `owner=`, `set=` | a record's values, external-dns's note, and its set identifier |
pub fn fact<S: Scene>(line: &[&str], cluster: &str) -> Fact<S::Detail> {
    let (Key { kind, id }, words) = (S::key(line[0]), Words(&line[1..]));
    let tags = words.0.iter().filter_map(|word| tag::<S>(word, cluster));
    let mut fact = Fact::new(kind, &id).named(words.value("name").unwrap_or(&id)).tagged(tags);
    fact = fact.within(words.value("in")).at(words.list("at"));
    for (name, relation) in RELATIONS {
        for to in words.list(name).into_iter().map(S::key) {
            fact = fact.refer(relation, to.kind, [to.id]);
        }
    }
    if words.has("unreadable") {
        fact.tags = Tags::Unreadable("denied".into());
    }
    fact.implicit = words.has("implicit");
    fact.protection = words.has("protected").then(|| Protection { reason: "it is protected".into(), liftable: false });
    fact.life = match (words.has("ended"), words.has("ending")) {
        (true, _) => Life::Ended,
        (_, true) => Life::Ending,
        _ => Life::Live,
    };
    S::finish(if kind == S::RECORD { published::<S>(fact, &words) } else { fact }, &words)
}

pub fn said(sort: &str, id: &str) -> Word {
    let sort = match sort {
        "volume" => Sort::Volume,
        "balancer" => Sort::Balancer,
        "endpoint" => Sort::Endpoint,
        _ => panic!("no witness speaks of a {sort}"),
    };
    Word { sort, id: id.into(), note: format!("the API has {id}"), served: None }
}

fn tag<S: Scene>(word: &str, cluster: &str) -> Option<Tag> {
    if let Some((name, value)) = word.strip_prefix('#').and_then(|tag| tag.split_once('=')) {
        return Some(Tag::new(name, value));
    }
    let (word, cluster) = word.split_once(':').unwrap_or((word, cluster));
    S::tag(word, cluster)
}

fn published<S: Scene>(fact: Fact<S::Detail>, words: &Words) -> Fact<S::Detail> {
    let id = fact.key.id.clone();
    let parts: Vec<_> = id.split('/').collect();
    let note = words.value("owner").map(|owner| format!("\"heritage=external-dns,external-dns/owner={owner}\""));
    let values = words.list("to").into_iter().chain(note.as_deref());
    let record = Record { set: words.text("set"), ..Record::new(parts[0], parts[2], parts[1], values) };
    fact.publishing(record).refer(Relation::Uses, S::ZONE, [parts[0]])
}
