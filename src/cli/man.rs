//! `th3gen man`

use anyhow::Result;
use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, ValueHint};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Outcome, arguments};
use crate::files::{self, Draft};

const RELEASE: &str = concat!("th3gen ", env!("CARGO_PKG_VERSION"));

const EXAMPLES: &str = "\
Examples:
  th3gen man ~/.local/share/man/man1   Then: man th3gen-make";

/// Writes a manual page for each command
#[derive(Parser)]
#[command(name = "man", after_help = EXAMPLES)]
struct Options {
    /// Gets th3gen.1, th3gen-make.1 and so on
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: Utf8PathBuf,
}

pub fn command() -> clap::Command {
    Options::command()
}

/// The crate would fill their lines as if they were prose.
fn examples(command: &clap::Command) -> Roff {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut section = Roff::new();
    section.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in help.lines().skip(1) {
        section.text([roman(line.trim())]);
    }
    section.control("fi", []);
    section
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Options { folder } = arguments::parse(command(), words)?;
    let mut whole = super::command().disable_help_subcommand(true);
    whole.build();
    files::make_folder(&folder)?;
    let drafts = [&whole].into_iter().chain(whole.get_subcommands()).map(|command| {
        let page = Man::new(command.clone().after_help(None)).source(RELEASE);
        Draft::new(&folder.join(page.get_filename()), files::DATA, |out| {
            page.render(out).and_then(|()| examples(command).to_writer(out))
        })
    });
    files::commit_all(drafts.collect::<Result<Vec<_>>>()?)?;
    Ok(Outcome::Passed)
}
