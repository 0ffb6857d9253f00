//! Counts from a clang build, as `llvm-cov` reports them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
use camino::Utf8Path;

use super::model::{Coverage, Function};
use super::output_of;
use crate::toolchain::{Amalgamation, Compiler};

pub struct Llvm {
    profdata: PathBuf,
    cov: PathBuf,
    pub has_mcdc: bool,
}

impl Llvm {
    pub fn new(compiler: &Compiler, has_mcdc: bool) -> Result<Self> {
        let (profdata, cov) =
            (compiler.companion("llvm-profdata")?, compiler.companion("llvm-cov")?);
        Ok(Self { profdata, cov, has_mcdc })
    }

    pub fn flags(&self) -> Vec<String> {
        let mcdc = self.has_mcdc.then_some("-fcoverage-mcdc");
        let flags = ["-fprofile-instr-generate", "-fcoverage-mapping"].into_iter().chain(mcdc);
        flags.map(String::from).collect()
    }

    /// Makes a process add its counts, under a lock, to a file in `folder`.
    pub fn environment(folder: &Utf8Path) -> Vec<(OsString, OsString)> {
        vec![("LLVM_PROFILE_FILE".into(), folder.join("%m.profraw").into())]
    }

    pub fn read(
        &self,
        object: &Utf8Path,
        folder: &Utf8Path,
        source: &Amalgamation,
    ) -> Result<Coverage> {
        if folder.read_dir()?.next().is_none() {
            bail!(super::NO_COUNTS);
        }
        let profile = folder.with_extension("profdata");
        output_of(Command::new(&self.profdata).arg("merge").arg(folder).arg("-o").arg(&profile))?;
        let report = |words: &[&str]| {
            let mut command = Command::new(&self.cov);
            command.args(words).arg(object).arg(format!("--instr-profile={profile}"));
            output_of(&mut command).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let (mut coverage, compiled) = from_lcov(&report(&["export", "--format=lcov"])?, source);
        if let Some(compiled) = compiled.as_deref().map(Utf8Path::new).filter(|_| self.has_mcdc) {
            // The cached object may have been compiled from a copy in another folder.
            let [from, to] = [compiled, &source.path].map(|path| path.parent().unwrap_or(path));
            let moved = format!("--path-equivalence={from},{to}");
            let words =
                ["show", "--show-mcdc", &moved, "--sources", source.path.as_str(), "--object"];
            add_conditions(&report(&words)?, &mut coverage);
        }
        Ok(coverage)
    }
}

/// Also gives the path by which the report knows the amalgamation.
fn from_lcov(report: &str, source: &Amalgamation) -> (Coverage, Option<String>) {
    let is_ours = |path: &str| Utf8Path::new(path).file_name() == Some(source.name());
    let mut records = report.split("end_of_record\n").filter_map(|record| {
        record.strip_prefix("SF:")?.split_once('\n').filter(|(path, _)| is_ours(path))
    });
    let Some((path, record)) = records.next() else { return Default::default() };
    let mut coverage = Coverage::default();
    let mut calls = std::collections::HashMap::new();
    for (tag, fields) in record.lines().filter_map(|line| line.split_once(':')) {
        let first: u64 = fields.split(',').next().and_then(|n| n.parse().ok()).unwrap_or(0);
        // A static function's name follows that of its file. A count of `-` is none.
        let last = fields.rsplit([',', ':']).next().unwrap_or_default();
        let (line, count) = (first as u32, last.parse().unwrap_or(0));
        match tag {
            "DA" => coverage.lines.entry(line).or_default().count = count,
            "BRDA" => coverage.lines.entry(line).or_default().branches.push(count),
            "FNDA" => _ = calls.insert(last, first),
            "FN" => coverage.functions.push(Function {
                name: last.into(),
                first_line: line,
                last_line: line,
                calls: 0,
            }),
            _ => {}
        }
    }
    coverage.functions.sort_by_key(|function| function.first_line);
    // The format has no last lines.
    let mut end = u32::MAX;
    for function in coverage.functions.iter_mut().rev() {
        (function.last_line, end) = (end, function.first_line.saturating_sub(1));
        function.calls = calls.get(function.name.as_str()).copied().unwrap_or(0);
    }
    (coverage, Some(path.into()))
}

/// From the annotated source: the export formats do not tell a constant condition, which cannot be
/// covered, from one that was missed.
fn add_conditions(annotated: &str, coverage: &mut Coverage) {
    let mut line = 0;
    for row in annotated.lines().filter_map(|row| row.strip_prefix("  |")) {
        if let Some(place) = row.strip_prefix("---> MC/DC Decision Region (") {
            line = place.split(':').next().and_then(|line| line.parse().ok()).unwrap_or(0);
        } else if let Some((_, outcome)) = row.split_once("-Pair: ")
            && outcome != "constant folded"
        {
            coverage.lines.entry(line).or_default().conditions.push(outcome.starts_with("covered"));
        }
    }
}
