//! Counts from a gcc build, as `gcov` reports them.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::model::{Coverage, Function};
use super::output_of;
use crate::toolchain::Amalgamation;

#[derive(Deserialize)]
struct Report {
    files: Vec<FileReport>,
}

#[derive(Deserialize)]
struct FileReport {
    file: Utf8PathBuf,
    lines: Vec<LineReport>,
    functions: Vec<FunctionReport>,
}

#[derive(Deserialize)]
struct LineReport {
    line_number: u32,
    count: i64,
    branches: Vec<BranchReport>,
}

#[derive(Deserialize)]
struct BranchReport {
    count: i64,
}

#[derive(Deserialize)]
struct FunctionReport {
    name: String,
    start_line: u32,
    end_line: u32,
    execution_count: i64,
}

/// Makes a process add its counts, under a lock, to a file in `folder`.
pub fn environment(folder: &Utf8Path) -> Vec<(OsString, OsString)> {
    vec![("GCOV_PREFIX".into(), folder.into()), ("GCOV_PREFIX_STRIP".into(), "1000".into())]
}

/// The file in `folder` that holds the counts for `object`.
pub fn counts_file(object: &Utf8Path, folder: &Utf8Path) -> Result<Utf8PathBuf> {
    let counts = folder.join(object.file_name().unwrap_or_default()).with_extension("gcda");
    if !counts.is_file() {
        bail!(super::NO_COUNTS);
    }
    Ok(counts)
}

pub fn read(
    gcov: &Path,
    object: &Utf8Path,
    folder: &Utf8Path,
    source: &Amalgamation,
) -> Result<Coverage> {
    let counts = counts_file(object, folder)?;
    std::fs::copy(object.with_extension("gcno"), counts.with_extension("gcno"))?;
    let mut command = Command::new(gcov);
    command.args(["--json-format", "--stdout", "--branch-probabilities"]).arg(&counts);
    let output = output_of(command.current_dir(folder))?;
    let report: Report = serde_json::from_slice(&output).context("cannot read gcov's report")?;
    // Threads that race on a counter can make one that gcov derives from it negative.
    let times = |count: i64| u64::try_from(count).unwrap_or(0);
    let mut coverage = Coverage::default();
    // By name alone: the cached object may have been compiled from a copy in another folder.
    for file in report.files.into_iter().filter(|f| f.file.file_name() == Some(source.name())) {
        for report in file.lines {
            let line = coverage.lines.entry(report.line_number).or_default();
            line.count += times(report.count);
            line.branches.extend(report.branches.iter().map(|branch| times(branch.count)));
        }
        coverage.functions.extend(file.functions.into_iter().map(|function| Function {
            name: function.name,
            first_line: function.start_line,
            last_line: function.end_line,
            calls: times(function.execution_count),
        }));
    }
    coverage.functions.sort_by_key(|function| function.first_line);
    Ok(coverage)
}
