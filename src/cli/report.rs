//! `th3gen report`

use anyhow::{Result, bail};

use super::Outcome;

pub fn command() -> clap::Command {
    clap::Command::new("report")
}

pub fn run(_words: &[String]) -> Result<Outcome> {
    bail!("`th3gen report` is not built yet")
}
