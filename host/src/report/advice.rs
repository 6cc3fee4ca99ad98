//! Commands for the user to paste.

use crate::text;

/// A sentence, and the shell lines that it introduces.
#[derive(Clone, PartialEq, Eq)]
pub struct Advice {
    pub text: &'static str,
    pub commands: Vec<String>,
}

impl Advice {
    /// For commands that turn a `--protect` rule into the tag that lasts.
    pub fn on_tagging(commands: Vec<String>) -> Option<Self> {
        let text = "--protect lasts for this run only. To keep these for good, tag them khost-keep:";
        (!commands.is_empty()).then_some(Self { text, commands })
    }

    /// `command` repeats the run, with neither flag for users' data.
    pub fn on_data(command: &[String], is_chosen: bool, yes: bool) -> Vec<Self> {
        let with = |text, flag: &str| {
            let words = command.iter().map(String::as_str).chain([flag]).chain(yes.then_some("--yes"));
            Self { text, commands: shell_line(words).into_iter().collect() }
        };
        let keep = (!is_chosen).then(|| with("To keep it, and have that fail no run:", "--keep-data"));
        [with("To delete users' data too, which cannot be undone:", "--delete-data")].into_iter().chain(keep).collect()
    }

    /// For formats that have no room for it.
    pub fn note(&self) {
        text::note(self.text);
        self.commands.iter().for_each(text::note);
    }
}

/// None if printing it would change it.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let line = shlex::try_join(words).ok()?;
    (!line.is_empty() && text::printable(&line) == line).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::shell_line;

    #[test]
    fn a_name_stays_one_word() {
        let words = ["tag", "a b; $(c) 'd'"];
        assert_eq!(shlex::split(&shell_line(words).unwrap()).unwrap(), words);
        assert_eq!(shell_line(["tag", "a\nb"]), None);
    }
}
