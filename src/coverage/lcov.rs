//! Coverage in lcov's format, by original file, and as HTML through lcov's `genhtml`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use super::model::{Coverage, Function, Line, Tally, is_core};
use super::output_of;
use crate::toolchain::{Amalgamation, Cache, packages};

/// Marks a folder as a report of ours, which a later one may replace.
const MARK: &str = ".th3gen-coverage";

pub struct Tracefile {
    pub text: String,
    /// The folder of the original files that it names.
    sources: Utf8PathBuf,
}

fn path_of(file: &str) -> String {
    format!("{}/{file}", if is_core(file) { "core" } else { "platform" })
}

impl Tracefile {
    /// The original files are cut from the amalgamation and kept in the cache, for viewers to show.
    pub fn new(coverage: &Coverage, source: &Amalgamation, cache: &Cache) -> Result<Self> {
        type Contents<'a> = (Vec<(u32, &'a Function)>, Vec<(u32, &'a Line)>);
        let mut files: BTreeMap<&str, Contents<'_>> = BTreeMap::new();
        for function in &coverage.functions {
            let origin = source.origin(function.first_line);
            files.entry(origin.file).or_default().0.push((origin.line, function));
        }
        for (number, line) in &coverage.lines {
            let origin = source.origin(*number);
            files.entry(origin.file).or_default().1.push((origin.line, line));
        }
        let texts = source.split();
        let paths = Vec::from_iter(texts.keys().map(|file| path_of(file)));
        let sources =
            cache.files(&Vec::from_iter(paths.iter().map(|p| &**p).zip(texts.values())))?;

        let mut text = String::new();
        for (file, (functions, lines)) in files {
            writeln!(text, "TN:\nSF:{}", sources.join(path_of(file)))?;
            for (number, Function { name, calls, .. }) in &functions {
                writeln!(text, "FN:{number},{name}\nFNDA:{calls},{name}")?;
            }
            for (number, line) in &lines {
                writeln!(text, "DA:{number},{}", line.count)?;
                for (index, count) in line.branches.iter().enumerate() {
                    let never_ran = line.count == 0 && *count == 0;
                    let count = if never_ran { "-".into() } else { count.to_string() };
                    writeln!(text, "BRDA:{number},0,{index},{count}")?;
                }
            }
            for (kind, Tally { reached, total }) in [
                ("FN", Tally::of(functions.iter().map(|(_, function)| function.calls > 0))),
                ("BR", lines.iter().map(|(_, line)| line.tally()).sum()),
                ("L", Tally::of(lines.iter().map(|(_, line)| line.count > 0))),
            ] {
                writeln!(text, "{kind}F:{total}\n{kind}H:{reached}")?;
            }
            writeln!(text, "end_of_record")?;
        }
        Ok(Self { text, sources })
    }

    pub fn write_html(&self, folder: &Utf8Path, scratch: &Utf8Path) -> Result<()> {
        let tracefile = scratch.join("coverage.info");
        std::fs::write(&tracefile, &self.text)?;
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(folder.join(MARK), ""))
            .with_context(|| format!("cannot write to {folder}"))?;
        let mut command = Command::new("genhtml");
        command.args([
            "--quiet",
            "--branch-coverage",
            "--legend",
            "--title",
            "SQLite under th3gen",
        ]);
        command.arg("--prefix").arg(&self.sources).arg("--output-directory");
        output_of(command.arg(camino::absolute_utf8(folder)?).arg(tracefile)).map(drop)
    }
}

/// Fails unless a report can be written to `folder` without touching a file of the user's.
pub fn check_html(folder: &Utf8Path) -> Result<()> {
    let is_empty = folder.read_dir().is_ok_and(|mut listing| listing.next().is_none());
    if folder.exists() && !is_empty && !folder.join(MARK).exists() {
        bail!("{folder} exists and is not an earlier report: give --html a new or empty folder");
    }
    packages::require("genhtml").map(drop)
}
