//! The options that save results for other tools.

use std::fs::{self, File};
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueHint;
use quick_junit::TestSuite;

use crate::files;
use crate::inputs::Words;
use crate::report::identity::Identity;
use crate::report::junit;
use crate::report::saved::{self, Body};
use crate::results::{Results, Shard};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Result files")]
pub struct ResultFiles {
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    junit: Option<Utf8PathBuf>,
    /// Write a result file, which `th3gen report` can merge with those of other shards
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    json: Option<Utf8PathBuf>,
    /// What the results are of.
    #[arg(skip)]
    pub identity: Identity,
    #[arg(skip = Shard::WHOLE)]
    pub shard: Shard,
}

/// Fails now if `path` cannot or should not be written later. Earlier results there are removed, so
/// that they cannot pass for those of a run that does not get to its end.
fn make_way(path: &Utf8Path) -> Result<()> {
    if let Some(folder) = path.parent() {
        files::make_folder(folder).with_context(|| format!("cannot write {path}"))?;
    }
    files::check_writable(path)?;
    if path.is_file() {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(100).read_to_end(&mut start))
            .with_context(|| format!("cannot read {path}"))?;
        let start = String::from_utf8_lossy(&start);
        let is_ours = start.starts_with(&format!("{{\"format\":\"{}\"", saved::FORMAT))
            || start.contains(&format!("<testsuites name=\"{}\"", junit::REPORT_NAME));
        if is_ours && !path.is_symlink() {
            fs::remove_file(path).with_context(|| format!("cannot replace {path}"))?;
        } else if is_ours {
            files::write_whole(path, files::DATA, |_| Ok(()))?;
        } else if !start.is_empty() && !matches!(path.extension(), Some("json" | "xml")) {
            bail!("{path} is not a result file, and will not be overwritten");
        }
    }
    Ok(())
}

impl ResultFiles {
    pub fn paths(&self) -> impl Iterator<Item = &Utf8Path> {
        self.junit.iter().chain(&self.json).map(Utf8PathBuf::as_path)
    }

    /// See [`make_way`].
    pub fn make_way(&self) -> Result<()> {
        ensure!(self.json.is_none() || self.json != self.junit, "--json and --junit name one file");
        self.paths().try_for_each(make_way)
    }

    /// Call before a run of `words` begins.
    pub fn prepare(&mut self, words: &Words, shard: Option<Shard>) -> Result<()> {
        if self.json.is_some() {
            (self.identity, self.shard) = (Identity::of(words), shard.unwrap_or(Shard::WHOLE));
        }
        self.make_way()
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        self.write_json(results)?;
        self.write_junit(|| junit::suites(results), results.milliseconds)
    }

    pub fn write_json(&self, results: &impl Body) -> Result<()> {
        let Some(path) = &self.json else { return Ok(()) };
        files::write_whole(path, files::DATA, |out| {
            saved::write(results, self.shard, &self.identity, out)
        })
    }

    pub fn write_junit(
        &self,
        suites: impl FnOnce() -> Vec<TestSuite>,
        milliseconds: u64,
    ) -> Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        files::write_whole(path, files::DATA, |out| junit::write(suites(), milliseconds, out))
    }
}
