//! The words in the names of operations and fields.

pub const REMOVING: &[&str] =
    &["delete", "deregister", "detach", "disassociate", "release", "remove", "revoke", "terminate"];
/// Besides any word with `protect` in it, what keeps a resource from being deleted.
const LOCKS: &[&str] =
    &["hold", "immutability", "immutable", "lien", "lock", "locked", "prevent", "safeguard", "unlock"];
/// What a resource carries, and what may keep it. Taking one off harms the resource.
const MARKS: &[&str] = &["annotation", "attribute", "flag", "label", "meta", "metadata", "propertie", "setting", "tag"];
/// The first words of fields that say how to remove, and never what.
const HOW: &[&str] = &["dry", "force", "should", "skip"];
/// The last words of fields that hold prose, a length of time, or one of a few choices.
const OPEN: &str = "behavior behaviour cascade comment day description etag format grace hour message minute mode \
                    note period policy reason second strategy timeout token type version wait";
const SWITCHES: &[&str] = &["", "false", "no", "none", "null", "off", "on", "true", "yes"];

/// The last words of fields that name a resource.
const IDENTIFIERS: &[&str] = &[
    "arn",
    "id",
    "identifier",
    "ip",
    "link",
    "name",
    "path",
    "resource",
    "selector",
    "uid",
    "uri",
    "url",
    "urn",
    "uuid",
];

/// Whether `text` holds only ASCII letters, digits and `signs`.
pub fn is_made_of(text: &str, signs: &str) -> bool {
    text.chars().all(|letter| letter.is_ascii_alphanumeric() || signs.contains(letter))
}

/// `DeleteDBInstance` and `delete_db_instances` both give `delete`, `db` and `instance`.
pub fn split(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let after_lower = at > 0 && !letters[at - 1].is_uppercase();
        // The `s` of `ARNs` starts no word.
        let before_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase()) && letters[at + 1..] != ['s'];
        if letter.is_uppercase() && (after_lower || before_lower) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(|word| word.strip_suffix('s').unwrap_or(word).into()).collect()
}

/// Whether the first word of `DeleteVolume`, `deleteInstances` or `delete-all` is one of `verbs`.
pub fn starts_with_verb(name: &str, verbs: &[&str]) -> bool {
    let end = name.char_indices().skip(1).find(|(_, letter)| !letter.is_ascii_lowercase());
    let word = &name[..end.map_or(name.len(), |(index, _)| index)];
    verbs.iter().any(|verb| verb.eq_ignore_ascii_case(word))
}

/// Whether a part of a field's path is named like an id: `VolumeId`, `LoadBalancerNames.member.*`, `server_ids`.
pub fn is_identifier(field: &str) -> bool {
    // Some servers ignore letter case, which hides the words of `volumeid`.
    let ends_like_one =
        |word: &String| IDENTIFIERS.iter().any(|ending| word.ends_with(ending) && (word == ending || *ending != "ip"));
    field.split('.').any(|part| split(part).last().is_some_and(ends_like_one))
}

pub fn says_how(field: &str) -> bool {
    split(field).first().is_some_and(|word| HOW.contains(&word.as_str()))
}

pub fn takes_any_value(field: &str) -> bool {
    let is_open = |part: &str| split(part).last().is_some_and(|word| OPEN.split(' ').any(|open| open == word));
    says_how(field) || field.split('.').any(is_open)
}

pub fn is_switch(value: &str) -> bool {
    SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(value))
}

/// `all`, `deleteAll`, `RemoveAllPermissions`.
pub fn widens(field: &str) -> bool {
    split(field).iter().any(|word| word == "all")
}

fn is_lock(word: &str) -> bool {
    word.contains("protect") || LOCKS.contains(&word)
}

pub fn speaks_of_protection(name: &str) -> bool {
    split(name).iter().any(|word| is_lock(word)) || name.to_lowercase().contains("disableapi")
}

/// `lock` and `deletion-protection`, but not the name `lock-server`.
pub fn is_protection(value: &str) -> bool {
    let is_filler = |word: &str| matches!(word, "delete" | "deletion" | "destroy" | "legal" | "termination");
    speaks_of_protection(value) && split(value).iter().all(|word| is_lock(word) || is_filler(word))
}

pub fn is_mark(word: &str) -> bool {
    split(word).last().is_some_and(|last| is_lock(last) || MARKS.contains(&last.as_str()))
}

/// Whether a word of a path holds resources. After a version, an API's root or an id comes a whole collection.
pub fn is_collection(word: &str) -> bool {
    let is_mark = is_mark(word);
    let word = word.to_lowercase();
    let is_version = word.strip_prefix('v').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    let ends_in_number =
        word.rsplit(['-', '.', '_']).next().is_some_and(|end| end.bytes().all(|it| it.is_ascii_digit()));
    !is_mark && !is_version && !ends_in_number && !matches!(word.as_str(), "api" | "rest")
}
