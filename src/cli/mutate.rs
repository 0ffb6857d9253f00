//! `th3gen mutate`

use anyhow::{Result, bail};

use super::Outcome;

pub fn command() -> clap::Command {
    clap::Command::new("mutate")
}

pub fn run(_words: &[String]) -> Result<Outcome> {
    bail!("`th3gen mutate` is not built yet")
}
