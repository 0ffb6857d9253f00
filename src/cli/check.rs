//! `th3gen check`

use anyhow::{Result, bail};

use super::Outcome;

pub fn command() -> clap::Command {
    clap::Command::new("check")
}

pub fn run(_words: &[String]) -> Result<Outcome> {
    bail!("`th3gen check` is not built yet")
}
