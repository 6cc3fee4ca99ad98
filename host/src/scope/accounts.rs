//! Which accounts and projects a run may act in.

use anyhow::Result;

use crate::config::Config;
use crate::exit::bad_input;

/// The rules of `--account` and of the configuration.
pub struct Accounts {
    named: Vec<String>,
    allowed: Vec<String>,
    forbidden: Vec<String>,
    /// Where `allowed` and `forbidden` come from.
    file: String,
}

/// The form in which ids are compared. AWS's console writes an account as 1234-5678-9012.
fn plain(id: &str) -> String {
    let id = id.trim().to_lowercase();
    if id.chars().all(|c| c.is_ascii_digit() || c == '-') { id.replace('-', "") } else { id }
}

impl Accounts {
    pub fn new(named: &[String], config: &Config) -> Self {
        let all = |ids: &[String]| ids.iter().flat_map(|list| list.split(',')).map(plain).collect();
        Self {
            named: all(named),
            allowed: all(&config.allowed_accounts),
            forbidden: all(&config.forbidden_accounts),
            file: config.path.as_ref().map(|path| path.display().to_string()).unwrap_or_default(),
        }
    }

    /// `ids` are the accounts and projects that the run's credentials and settings lead to.
    pub fn check(&self, ids: &[&str]) -> Result<()> {
        let file = &self.file;
        let allow_lists = [(&self.named, "--account".into()), (&self.allowed, format!("allowed-accounts in {file}"))];
        if let Some(id) = ids.iter().find(|id| self.forbidden.contains(&plain(id))) {
            return Err(bad_input!("{id} is among the forbidden-accounts in {file}. Check your credentials"));
        }
        for (list, source) in allow_lists.iter().filter(|(list, _)| !list.is_empty()) {
            if ids.is_empty() {
                return Err(bad_input!(
                    "this provider does not say which account it is, so {source} cannot be checked. Run without it"
                ));
            }
            if let Some(id) = ids.iter().find(|id| !list.contains(&plain(id))) {
                let list = list.join("`, `");
                return Err(bad_input!("this is {id}, and {source} allows only `{list}`. Check your credentials"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_must_agree() {
        // --account, allowed, forbidden, the run's own, and whether it may go on.
        let cases = [
            ("", "", "", "1", true),
            ("", "", "2", "", true),
            ("1 2", "", "", "2", true),
            ("1234-5678 My-Project", "", "", "12345678 my-project", true),
            ("myproject", "", "", "my-project", false),
            ("1", "", "", "1 p", false),
            ("1", "2", "", "1", false),
            ("1", "1", "1", "1", false),
            ("", "1", "", "", false),
            ("1", "", "", "", false),
        ];
        for case @ (named, allowed, forbidden, own, passes) in cases {
            let [named, allowed, forbidden] =
                [named, allowed, forbidden].map(|ids| ids.split_whitespace().map(plain).collect());
            let accounts = Accounts { named, allowed, forbidden, file: String::new() };
            assert_eq!(accounts.check(&Vec::from_iter(own.split_whitespace())).is_ok(), passes, "{case:?}");
        }
    }
}
