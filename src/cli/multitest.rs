//! `th3gen multitest`

use anyhow::{Result, bail};

use super::Outcome;

pub fn command() -> clap::Command {
    clap::Command::new("multitest")
}

pub fn run(_words: &[String]) -> Result<Outcome> {
    bail!("`th3gen multitest` is not built yet")
}
