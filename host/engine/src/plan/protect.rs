//! The user's rules for what must stay.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use wildmatch::WildMatch;

use crate::item::{Item, Key};

const FORMS: &str = "kind:KIND, id:ID, KIND/ID, name:PATTERN, tag:KEY, tag:KEY=PATTERN or terraform:FILE";

/// Letter case never matters: matching too much only keeps more.
#[derive(Clone, Debug)]
pub struct Rule {
    text: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Kind(String),
    Id(String),
    Key(String, String),
    Name(WildMatch),
    Tag(String, WildMatch),
    /// It matches nothing itself. The host reads the file, and adds what that says to the testimony.
    Terraform(String),
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || format!("`{text}` is not a protection rule. Write {FORMS}");
        let text = text.trim();
        let split = text.find([':', '/']).ok_or_else(unknown)?;
        let (head, value) = (&text[..split], text[split + 1..].trim());
        let pattern = WildMatch::new_case_insensitive;
        let test = match head.to_ascii_lowercase().as_str() {
            _ if head.is_empty() || value.is_empty() => return Err(unknown()),
            _ if text[split..].starts_with('/') => Test::Key(head.into(), value.into()),
            "kind" => Test::Kind(value.into()),
            "id" => Test::Id(value.into()),
            "name" => Test::Name(pattern(value)),
            "terraform" => Test::Terraform(value.into()),
            "tag" => {
                let (name, value) = value.split_once('=').unwrap_or((value, "*"));
                Test::Tag(name.trim().into(), pattern(value.trim()))
            }
            _ => return Err(unknown()),
        };
        Ok(Self { text: text.into(), test })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Rule {
    pub fn matches(&self, item: &Item) -> bool {
        match &self.test {
            Test::Name(pattern) => pattern.matches(&item.name),
            Test::Tag(name, value) => {
                item.tags.iter().any(|tag| name.eq_ignore_ascii_case(&tag.name) && value.matches(&tag.value))
            }
            // An id is protected wherever a write could name it.
            Test::Id(id) if item.subjects.iter().any(|subject| id.eq_ignore_ascii_case(&subject.value)) => true,
            _ => self.matches_key(&item.key),
        }
    }

    /// Whether it matches the item, or something that the item would take along.
    pub fn reaches(&self, item: &Item) -> bool {
        self.matches(item) || item.takes_along.iter().any(|key| self.matches_key(key))
    }

    /// The Terraform state that it names, if any.
    pub fn state_file(&self) -> Option<&Path> {
        if let Test::Terraform(path) = &self.test { Some(Path::new(path)) } else { None }
    }

    /// The kind that it names, if any.
    pub fn kind(&self) -> Option<&str> {
        match &self.test {
            Test::Kind(kind) | Test::Key(kind, _) => Some(kind),
            Test::Id(_) | Test::Name(_) | Test::Tag(..) | Test::Terraform(_) => None,
        }
    }

    /// For a resource of which nothing else is known.
    pub fn matches_key(&self, key: &Key) -> bool {
        let same = str::eq_ignore_ascii_case;
        match &self.test {
            Test::Kind(kind) => same(kind, &key.kind),
            Test::Id(id) => same(id, &key.id),
            Test::Key(kind, id) => same(kind, &key.kind) && same(id, &key.id),
            Test::Name(_) | Test::Tag(..) | Test::Terraform(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Field;
    use crate::item::sample::item;

    #[test]
    fn each_form_matches_its_own_field() {
        let disk = item("volume/arn:a/b", |it| {
            it.name = "Audit-log".into();
            it.tags = vec![Field { name: "k8s.io/keep".into(), value: "Yes".into() }];
        });
        let matches = |rule: &str| rule.parse::<Rule>().unwrap().matches(&disk);
        for rule in
            ["kind:Volume", "id:arn:a/b", "volume/arn:a/b", "NAME: audit-*", "tag:k8s.io/keep", "tag:k8s.io/keep=y*"]
        {
            assert!(matches(rule), "{rule}");
        }
        for rule in ["kind:vol", "id:arn:a", "vpc/arn:a/b", "name:audit", "tag:keep", "tag:k8s.io/keep=no"] {
            assert!(!matches(rule), "{rule}");
        }
        for rule in ["", "volume", "kind:", "label:x", "/x"] {
            assert!(rule.parse::<Rule>().is_err(), "{rule}");
        }
    }
}
