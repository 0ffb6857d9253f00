//! `th3gen report`

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::{CommandFactory, Parser, ValueHint};

use super::result_files::ResultFiles;
use super::terminal::Stdout;
use super::{Outcome, arguments};
use crate::inputs::Location;
use crate::multitest::{Matrix, summary};
use crate::mutate::Report;
use crate::report::capture::Capture;
use crate::report::log;
use crate::report::saved::{self, Body, Saved, Shards};
use crate::results::Results;

const EXAMPLES: &str = "\
Examples:
  th3gen report board.log --junit board.xml      The verdict of a log from a serial port
  th3gen report boot1.log boot2.log              A run that went on with --start-after
  th3gen report shard-*.json --json all.json     The shards of a run as one";

/// Gives the verdict of captured logs, or merges the result files of shards
#[derive(Parser)]
#[command(name = "report", after_help = EXAMPLES)]
struct Options {
    /// Logs in the order of their runs (- for the standard input), or files that --json wrote
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    files: Vec<Utf8PathBuf>,
    #[command(flatten)]
    result_files: ResultFiles,
}

pub fn command() -> clap::Command {
    Options::command()
}

/// An open file, and whether it is a result file and not a log.
fn open(path: &Utf8Path) -> Result<(impl Read, bool)> {
    let unreadable = || format!("cannot read {path}");
    let input: Box<dyn Read> = match path.as_str() {
        "-" => Box::new(io::stdin()),
        _ => Box::new(File::open(path).with_context(unreadable)?),
    };
    let mut input = BufReader::new(input);
    let start = input.fill_buf().with_context(unreadable)?;
    let start = encoding_rs::UTF_8.decode(&start[..start.len().min(200)]).0;
    let is_saved = start.starts_with('{') && start.contains(saved::FORMAT);
    Ok((input, is_saved || Location::Disk(path.into()).extension() == "json"))
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let Options { files, mut result_files } = arguments::parse(command(), words)?;
    let identity = |path: &Utf8Path| Location::Disk(path.into()).identity();
    for output in result_files.paths() {
        let is_input = files.iter().any(|file| identity(file) == identity(output));
        ensure!(!is_input, "{output} is an input, and will not be overwritten");
    }
    result_files.make_way()?;
    for file in files.iter().filter(|file| *file != "-") {
        file.metadata().with_context(|| format!("cannot read {file}"))?;
    }

    let out = &mut BufWriter::new(Stdout);
    let mut capture = Capture::new(result_files.paths().next().is_some(), out);
    let mut saved = Vec::new();
    for (before, path) in files.iter().enumerate() {
        let (mut input, is_saved) = open(path)?;
        if saved.len() != if is_saved { before } else { 0 } {
            bail!("{} and {path} are a log and a result file: name only one kind", files[0]);
        } else if is_saved {
            let mut bytes = Vec::new();
            input.read_to_end(&mut bytes).with_context(|| format!("cannot read {path}"))?;
            saved.push(Saved::parse(path.as_str(), &bytes)?);
        } else {
            capture.read(path.as_str(), &mut input).with_context(|| format!("reading {path}"))?;
        }
    }
    let outcome = match saved.first().map(|first| first.kind.as_str()) {
        None => {
            let results = capture.finish()?;
            conclude(&results, &result_files, out)?
        }
        Some(Results::KIND) => {
            let shards = Shards::<Results>::gather(&saved)?;
            result_files.identity = shards.identity.clone();
            let results = shards.merge();
            let failures = results.sections().flat_map(|section| &section.failures);
            for failure in failures.filter(|failure| !failure.is_known) {
                log::write_failure(failure, out)?;
            }
            conclude(&results, &result_files, out)?
        }
        Some(Matrix::KIND) => {
            let shards = Shards::<Matrix>::gather(&saved)?;
            result_files.identity = shards.identity.clone();
            let matrix = Matrix::merge(shards);
            matrix.lines.iter().try_for_each(|line| summary::write_line(line, out))?;
            super::multitest::conclude(&matrix, &result_files, out)?
        }
        Some(Report::KIND) => {
            let shards = Shards::gather(&saved)?;
            result_files.identity = shards.identity.clone();
            let report = Report::merge(shards);
            report.write_survivors(out)?;
            super::mutate::conclude(&report, &result_files, out)?
        }
        Some(kind) => bail!("{} is from `{kind}`, which this th3gen cannot merge", files[0]),
    };
    out.flush()?;
    Ok(outcome)
}

fn conclude(results: &Results, result_files: &ResultFiles, out: &mut dyn Write) -> Result<Outcome> {
    result_files.write(results)?;
    log::write_totals(results, out)?;
    Ok(if results.has_passed() { Outcome::Passed } else { Outcome::Failed })
}
