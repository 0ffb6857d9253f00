//! The options that save results for other tools.

use anyhow::Result;

use crate::results::Results;

#[derive(Debug, clap::Args)]
pub struct ResultFiles {}

impl ResultFiles {
    pub fn write(&self, _results: &Results) -> Result<()> {
        Ok(())
    }
}
