//! `khost generate`: files made from the command line's own definition.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, Generated};
use crate::text;

pub fn run(what: Generated) -> Result<()> {
    let (mut command, mut out) = (Cli::command(), Vec::new());
    let mut complete = |shell: Shell| clap_complete::generate(shell, &mut command, "khost", &mut out);
    match what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Fish => complete(Shell::Fish),
        Generated::Powershell => complete(Shell::PowerShell),
        Generated::Man => man_page(command, &mut out)?,
        Generated::Markdown => {
            let options = clap_markdown::MarkdownOptions::new().title("Command reference".into()).show_footer(false);
            out = clap_markdown::help_markdown_custom::<Cli>(&options).into_bytes();
        }
    }
    text::print(out)
}

/// One page, with a section for each command.
fn man_page(mut command: clap::Command, out: &mut Vec<u8>) -> Result<()> {
    command = command.disable_help_subcommand(true);
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    let mut commands = std::collections::VecDeque::from_iter(command.get_subcommands());
    while let Some(command) = commands.pop_front() {
        commands.extend(command.get_subcommands());
        if !command.is_hide_set() && !command.has_subcommands() {
            let mut body = Vec::new();
            let page = clap_mangen::Man::new(command.clone());
            page.render_description_section(&mut body)?;
            page.render_options_section(&mut body)?;
            let title = command.get_bin_name().unwrap_or_default().to_uppercase();
            out.extend(format!(".SH \"{title}\"\n{}", String::from_utf8(body)?.replace(".SH ", ".SS ")).bytes());
        }
    }
    Ok(())
}
