//! `th3gen export`

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser};

use super::Outcome;
use crate::files;
use crate::inputs::builtin;
use crate::problem::{Problem, Problems};

const EXAMPLES: &str = "\
Examples:
  th3gen export .   Then: th3gen modules/sql/*.test configs/*.cfg > prog.c";

/// Writes the built-in library, the board files and the bundled SQLite to a folder
#[derive(Parser)]
#[command(name = "export", bin_name = "th3gen export", no_binary_name = true, after_help = EXAMPLES)]
struct Options {
    /// Gets modules/, configs/, runtime/boards/, sqlite3.c and sqlite3.h. No file is overwritten
    #[arg(value_name = "DIR")]
    folder: Utf8PathBuf,
}

pub fn command() -> clap::Command {
    Options::command()
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Options { folder } = Options::try_parse_from(words)?;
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
    for (path, bytes) in problems.or(missing)? {
        let parent = path.parent().unwrap_or(&folder);
        fs::create_dir_all(parent).with_context(|| format!("cannot make {parent}"))?;
        files::write_whole(&path, files::DATA, |out| out.write_all(bytes))?;
    }
    Ok(Outcome::Passed)
}
