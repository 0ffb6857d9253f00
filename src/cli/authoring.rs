//! The options of `make` that help to write tests.

use std::io::Write;

use annotate_snippets::Renderer;
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueHint;

use super::Outcome;
use super::terminal::{self, Stdout};
use crate::authoring::trace_file::{self, TraceFile};
use crate::authoring::{bless, pass_rates};
use crate::make::{Launcher, Plan};
use crate::results::Results;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Writing tests")]
pub struct AuthoringOptions {
    /// Rewrite the expected text of failing exact checks from what they got
    #[arg(long, conflicts_with_all = ["shard", "fail_fast"])]
    bless: bool,
    /// Show how many tests of each module passed
    #[arg(long)]
    pass_rates: bool,
    /// Save the events of --trace as JSON lines (.jsonl) or XML (.xml)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, value_parser = trace_file)]
    trace_file: Option<(Utf8PathBuf, TraceFile)>,
}

fn trace_file(text: &str) -> Result<(Utf8PathBuf, TraceFile), &'static str> {
    Ok((text.into(), text.parse()?))
}

impl AuthoringOptions {
    pub fn output(&self) -> Option<&Utf8Path> {
        self.trace_file.as_ref().map(|(path, _)| path.as_path())
    }

    /// Before the run.
    pub fn prepare(&self, launcher: &mut Launcher<'_>) {
        launcher.hints.extend(self.bless.then(|| bless::HINT.to_owned()));
        launcher.hints.extend(self.trace_file.iter().map(|_| trace_file::HINT.to_owned()));
    }

    /// After the summary. Gives the command's outcome.
    pub fn finish(&self, plan: &Plan, results: &Results, outcome: Outcome) -> Result<Outcome> {
        if self.pass_rates {
            pass_rates::write(results, &mut Stdout)?;
        }
        if let Some((_, file)) = &self.trace_file
            && file.write(results)? == 0
        {
            terminal::say(
                "note: the trace file has no events: a module records them after `--trace 1`",
            );
        }
        if !self.bless {
            return Ok(outcome);
        }
        let blessing = bless::bless(&plan.suite, results)?;
        Stdout.write_all(blessing.diff.as_bytes())?;
        if !blessing.refusals.0.is_empty() {
            terminal::say(&blessing.refusals.render(&Renderer::styled()));
        }
        let left = results.errors() - blessing.errors;
        terminal::say(&format!("Checks blessed: {}. Errors left: {left}.", blessing.checks));
        Ok(if left == 0 { Outcome::Passed } else { Outcome::Failed })
    }
}
