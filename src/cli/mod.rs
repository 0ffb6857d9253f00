//! Arguments in, exit code out.

mod arguments;
mod authoring;
mod check;
mod completions;
mod coverage;
mod export;
mod generate;
mod list;
mod make;
mod man;
mod multitest;
mod mutate;
mod report;
mod result_files;
mod signals;
mod terminal;

use std::process::ExitCode;

use annotate_snippets::Renderer;
use anyhow::Result;

use crate::problem::{Problem, Problems};
use crate::process;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed = 0,
    /// Tests failed, or problems were found.
    Failed = 1,
}

/// Bad arguments, bad input or a failed build.
const REFUSED: u8 = 2;

struct Subcommand {
    command: fn() -> clap::Command,
    run: fn(&[String]) -> Result<Outcome>,
}

/// Words may be compiler flags or come from `.rc` files, so each command parses its own.
const SUBCOMMANDS: &[Subcommand] = &[
    Subcommand { command: make::command, run: make::run },
    Subcommand { command: list::command, run: list::run },
    Subcommand { command: check::command, run: check::run },
    Subcommand { command: multitest::command, run: multitest::run },
    Subcommand { command: mutate::command, run: mutate::run },
    Subcommand { command: report::command, run: report::run },
    Subcommand { command: export::command, run: export::run },
    Subcommand { command: completions::command, run: completions::run },
    Subcommand { command: man::command, run: man::run },
];

/// The whole command line, for help, completions and manual pages.
pub fn command() -> clap::Command {
    let subcommands = SUBCOMMANDS.iter().map(|subcommand| (subcommand.command)());
    generate::command().subcommands(subcommands).args_conflicts_with_subcommands(true)
}

fn run() -> Result<Outcome> {
    let words = std::env::args_os().skip(1).map(|word| {
        word.into_string()
            .map_err(|word| Problems::from(Problem::new(format!("{word:?} is not valid UTF-8"))))
    });
    let words = words.collect::<Result<Vec<String>, _>>()?;
    signals::catch()?;
    let first = words.first().map_or("", String::as_str);
    if let Some(subcommand) = SUBCOMMANDS.iter().find(|each| (each.command)().get_name() == first) {
        return (subcommand.run)(&words[1..]);
    }
    if words.is_empty() || ["help", "-V"].contains(&first) || arguments::asks_for_help(&words) {
        command().arg_required_else_help(true).try_get_matches()?;
    }
    generate::run(&words)
}

/// Runs the command. Help is no error, once it is printed.
fn run_or_help() -> Result<Outcome> {
    let outcome = run();
    let usage = outcome.as_ref().err().and_then(|error| error.downcast_ref::<clap::Error>());
    let Some(help) = usage.filter(|usage| !usage.use_stderr()) else { return outcome };
    help.print().map_err(terminal::unwritable)?;
    Ok(Outcome::Passed)
}

pub fn main() -> ExitCode {
    let outcome = run_or_help();
    if let Err(interrupted) = process::check_interrupt() {
        signals::end(interrupted);
    }
    let error = match outcome {
        Ok(outcome) => return ExitCode::from(outcome as u8),
        Err(error) => error,
    };
    // A reader such as `head` has had all that it wants, and needs no message.
    let is_closed_pipe = |cause: &std::io::Error| cause.kind() == std::io::ErrorKind::BrokenPipe;
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        let _ = usage.print();
    } else if let Some(problems) = error.downcast_ref::<Problems>() {
        terminal::say(&problems.render(&Renderer::styled()));
    } else if !error.chain().filter_map(|cause| cause.downcast_ref()).any(is_closed_pipe) {
        terminal::say(&format!("error: {error:#}"));
    }
    ExitCode::from(REFUSED)
}
