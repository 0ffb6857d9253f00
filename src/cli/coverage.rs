//! The options of `make` that measure coverage.

use anyhow::Result;
use glob::Pattern;

use super::{Outcome, terminal};
use crate::coverage::{Meter, text};
use crate::make::Build;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Coverage options (each implies --coverage)")]
pub struct CoverageOptions {
    /// Report SQLite's branch coverage by original source file, on stderr
    #[arg(long)]
    coverage: bool,
    /// List the missed branches of the files or functions that match this glob (repeatable)
    #[arg(long, value_name = "PATTERN")]
    missed: Vec<Pattern>,
    /// Fail if core branch coverage is lower than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("write a number from 0 to 100")
}

impl CoverageOptions {
    /// What measures coverage, if that is wanted.
    pub fn meter(&self, build: &Build) -> Result<Option<Meter>> {
        let is_wanted = self.coverage || !self.missed.is_empty() || self.fail_under.is_some();
        is_wanted.then(|| Meter::new(build)).transpose()
    }

    /// After the summary.
    pub fn report(&self, meter: &Meter, build: &Build) -> Result<Outcome> {
        let (coverage, source) = (meter.read(build)?, &meter.source);
        let mut lines = text::missed(&coverage, source, &self.missed)?;
        lines.extend(text::table(&coverage, source));
        let core = coverage.core(source);
        let unmet = self.fail_under.filter(|least| core.percent() < *least);
        lines
            .extend(unmet.map(|least| format!("error: coverage is under {least}% (--fail-under)")));
        lines.push(format!("coverage: {core} core branches"));
        terminal::say(&lines.join("\n"));
        Ok(if unmet.is_some() { Outcome::Failed } else { Outcome::Passed })
    }
}
