//! `th3gen list`

use std::io::{BufWriter, Write};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::Outcome;
use super::arguments::{self, Arguments};
use super::terminal::Stdout;
use crate::inputs::options::SuiteOptions;

const EXAMPLES: &str = "\
Examples:
  th3gen list quick.rc          What a preset holds
  th3gen list lib:modules/sql   One area of the built-in library";

/// Lists modules, configurations and cases
#[derive(Parser)]
#[command(name = "list", after_help = EXAMPLES)]
struct Options {}

pub fn command() -> clap::Command {
    arguments::with_inputs(Options::command())
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let suite =
        Arguments::<Options>::without_build(command(), words)?.suite(&SuiteOptions::default())?;
    let mut out = BufWriter::new(Stdout);
    for config in &suite.configs {
        writeln!(out, "config {}\t{}", config.name, config.file)?;
    }
    for module in &suite.modules {
        writeln!(out, "module {}\t{}\t{}", module.name, module.source.name, module.kind)?;
        for case in module.cases() {
            writeln!(out, "case {}.{case}", module.name)?;
        }
    }
    out.flush()?;
    Ok(Outcome::Passed)
}
