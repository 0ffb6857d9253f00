//! The options of `make` that help to write tests.

use anyhow::Result;

use super::Outcome;
use crate::make::{Launcher, Plan};
use crate::results::Results;

#[derive(Debug, clap::Args)]
pub struct AuthoringOptions {}

impl AuthoringOptions {
    /// Before the run.
    pub fn prepare(&self, _launcher: &mut Launcher<'_>) {}

    /// After the summary. Gives the command's outcome.
    pub fn finish(&self, _plan: &Plan, _results: &Results, outcome: Outcome) -> Result<Outcome> {
        Ok(outcome)
    }
}
