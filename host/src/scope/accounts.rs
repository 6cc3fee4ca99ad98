//! Which accounts and projects a run may act in.

use anyhow::Result;

use crate::config::{AccountList, Config};
use crate::exit::bad_input;

/// The rules of `--account` and of the configuration.
pub struct Accounts {
    named: Vec<String>,
    allowed: Vec<AccountList>,
    forbidden: Vec<AccountList>,
}

/// Why the lists keep a run out of an account. Among many accounts, that is no failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Barred(String);

/// The form in which ids are compared. AWS's console writes an account as 1234-5678-9012.
fn plain(id: &str) -> String {
    let id = id.trim().to_lowercase();
    if id.chars().all(|c| c.is_ascii_digit() || c == '-') { id.replace('-', "") } else { id }
}

fn is_number(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
}

impl Accounts {
    pub fn new(named: &[String], config: &Config) -> Self {
        let flag = AccountList { ids: named.to_vec(), source: "--account".into() };
        let tidy = |list: &AccountList| AccountList {
            ids: list.ids.iter().flat_map(|entry| entry.split(',')).map(plain).collect(),
            source: list.source.clone(),
        };
        let allowed = [&flag].into_iter().filter(|_| !named.is_empty()).chain(&config.allowed_accounts);
        let forbidden = config.forbidden_accounts.iter().map(tidy).collect();
        Self { named: tidy(&flag).ids, allowed: allowed.map(tidy).collect(), forbidden }
    }

    /// Those of `--account`.
    pub fn named(&self) -> impl Iterator<Item = &String> {
        self.named.iter()
    }

    /// Why not, if a list forbids this id.
    pub fn forbids(&self, id: &str) -> Option<String> {
        let list = self.forbidden.iter().find(|list| list.ids.contains(&plain(id)))?;
        Some(format!("it is among the {}", list.source))
    }

    /// Why not, if a list of the allowed lacks this id.
    pub fn omits(&self, id: &str) -> Option<String> {
        let list = self.allowed.iter().find(|list| !list.ids.contains(&plain(id)))?;
        Some(format!("it is not among the {}", list.source))
    }

    /// For an account that has both a name and a number: whether the lists cannot be judged by this one alone.
    pub fn need_both_forms(&self, known: &str) -> bool {
        let undecided = self.allowed.iter().filter(|list| !list.ids.contains(&plain(known)));
        undecided.chain(&self.forbidden).flat_map(|list| &list.ids).any(|id| is_number(id) != is_number(known))
    }

    /// Checks the account of one provider, which is known by all of `names`.
    pub fn admit(&self, provider: &str, names: &[String]) -> Result<()> {
        let is_in = |list: &AccountList| names.iter().any(|name| list.ids.contains(&plain(name)));
        let account = names.join(", also known as ");
        let barred = |why| Err(bad_input!("check your credentials").context(Barred(why)));
        if let Some(list) = self.forbidden.iter().find(|list| is_in(list)) {
            return barred(format!("{account} is among the {}", list.source));
        }
        let Some(AccountList { ids, source }) = self.allowed.iter().find(|list| !is_in(list)) else { return Ok(()) };
        if names.is_empty() {
            return Err(bad_input!(
                "the provider `{provider}` does not say which account it is, so {source} cannot be checked. Run its \
                 plugin apart, without that"
            ));
        }
        barred(format!("this is {account}, and {source} allows only `{}`", ids.join("`, `")))
    }

    /// Checks the accounts and projects that a saved plan names.
    pub fn check(&self, ids: &[&str]) -> Result<()> {
        ids.iter().try_for_each(|id| self.admit("", &[(*id).to_owned()]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(String::from).collect()
    }

    fn accounts(named: &str, allowed: &str, forbidden: &str) -> Accounts {
        let lists = |ids: &str| {
            Vec::from_iter((!ids.is_empty()).then(|| AccountList { ids: words(ids), source: String::new() }))
        };
        let mut config = Config::default();
        (config.allowed_accounts, config.forbidden_accounts) = (lists(allowed), lists(forbidden));
        Accounts::new(&words(named), &config)
    }

    #[test]
    fn every_list_must_agree() {
        // --account, allowed, forbidden, the account's names, and whether the run may go on.
        for case @ (named, allowed, forbidden, names, passes) in [
            ("", "", "", "1", true),
            ("", "", "2", "", true),
            ("1 2", "", "", "2", true),
            ("1234-5678", "", "", "12345678", true),
            ("My-Project", "7", "", "my-project 7", true),
            ("myproject", "", "", "my-project", false),
            ("", "", "prod", "7 prod", false),
            ("1", "2", "", "1", false),
            ("1", "1", "1", "1", false),
            ("", "1", "", "", false),
            ("1", "", "", "", false),
        ] {
            assert_eq!(accounts(named, allowed, forbidden).admit("p", &words(names)).is_ok(), passes, "{case:?}");
        }
    }

    #[test]
    fn the_other_form_is_needed_only_where_it_could_decide() {
        for case @ (named, forbidden, known, is_needed) in [
            ("", "", "dev", false),
            ("", "prod", "dev", false),
            ("", "prod", "7", true),
            ("", "7", "dev", true),
            ("dev 7", "", "dev", false),
            ("7", "", "dev", true),
        ] {
            assert_eq!(accounts(named, "", forbidden).need_both_forms(known), is_needed, "{case:?}");
        }
    }
}
