//! The words in the names of operations and fields.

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
