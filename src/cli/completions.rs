//! `th3gen completions`

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::terminal::Stdout;
use super::{Outcome, arguments};

const EXAMPLES: &str = "\
Examples:
  th3gen completions bash > th3gen.bash   To source from ~/.bashrc
  th3gen completions zsh > _th3gen        To put in a folder of $fpath";

/// Prints a script with which a shell completes commands and options
#[derive(Parser)]
#[command(name = "completions", after_help = EXAMPLES)]
struct Options {
    /// The shell that will read the script
    shell: Shell,
}

pub fn command() -> clap::Command {
    Options::command()
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Options { shell } = arguments::parse(command(), words)?;
    // The crate panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::command(), "th3gen", &mut script);
    Stdout.write_all(&script)?;
    Ok(Outcome::Passed)
}
