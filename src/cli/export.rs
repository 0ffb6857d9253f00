//! `th3gen export`

use std::fs;

use anyhow::Result;
use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, ValueHint};

use super::{Outcome, arguments};
use crate::files::{self, Draft};
use crate::inputs::builtin;
use crate::problem::{Problem, Problems};

const EXAMPLES: &str = "\
Examples:
  th3gen export .   Then: th3gen modules/sql/*.test configs/*.cfg > prog.c";

/// Writes the built-in library, the board files and the bundled SQLite to a folder
#[derive(Parser)]
#[command(name = "export", after_help = EXAMPLES)]
struct Options {
    /// Gets modules/, configs/, runtime/boards/, sqlite3.c and sqlite3.h. No file is overwritten
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: Utf8PathBuf,
}

pub fn command() -> clap::Command {
    Options::command()
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Options { folder } = arguments::parse(command(), words)?;
    let sqlite = builtin::sqlite();
    let library =
        ["modules", "configs", "runtime/boards"].into_iter().flat_map(builtin::files_under);
    let mut contents: Vec<(&str, &[u8])> = library.collect();
    contents.extend(sqlite.iter().map(|(name, bytes)| (*name, &bytes[..])));
    let mut problems = Problems::default();
    let mut missing = Vec::new();
    for (name, bytes) in contents {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            missing.push((path, bytes));
        } else if !fs::read(&path).is_ok_and(|existing| existing == bytes) {
            let problem =
                Problem::new(format!("{path} exists and differs, so nothing was written"));
            problems.push(problem.hint("export to another folder, or move that file away"));
        }
    }
    let drafts = problems.or(missing)?.into_iter().map(|(path, bytes)| {
        files::make_folder(path.parent().unwrap_or(&folder))?;
        Draft::new(&path, files::DATA, |out| out.write_all(bytes))
    });
    files::commit_all(drafts.collect::<Result<Vec<_>>>()?)?;
    Ok(Outcome::Passed)
}
