//! `th3gen check`

use std::io::Write;

use annotate_snippets::Renderer;
use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::Outcome;
use super::arguments::{self, Arguments};
use super::terminal::{self, Stdout};
use crate::problem::Problems;
use crate::{check, parse};

const EXAMPLES: &str = "\
Examples:
  th3gen check tests            Every module and configuration in a folder
  th3gen check my.test my.cfg   A module, and the configuration that sets its own properties";

/// Finds mistakes in modules and configurations without running them
#[derive(Parser)]
#[command(name = "check", after_help = EXAMPLES)]
struct Options {}

pub fn command() -> clap::Command {
    arguments::with_inputs(Options::command())
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Arguments { words, problems, .. } = Arguments::<Options>::without_build(command(), words)?;
    // A mistake among the words is bad input. One inside a file is what this command is for.
    problems.or(())?;
    if words.modules.is_empty() && words.configs.is_empty() {
        return Err(parse::no_module().into());
    }
    let mut problems = Problems::default();
    let suite = parse::draft_suite(&words, &[], &mut problems);
    problems.0.extend(check::suite(&suite)?.0);
    if !problems.0.is_empty() {
        terminal::say(&(problems.render(&Renderer::styled()) + "\n"));
    }
    let (count, modules) = (problems.0.len(), words.modules.len());
    let configs = words.configs.len();
    writeln!(Stdout, "{count} problems in {modules} modules and {configs} configurations")?;
    Ok(if count == 0 { Outcome::Passed } else { Outcome::Failed })
}
