//! The options of `make` that measure coverage.

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueHint;
use glob::Pattern;

use super::{Outcome, terminal};
use crate::coverage::lcov::{self, Tracefile};
use crate::coverage::{ByUnit, Coverage, Line, Meter, Run, VdbeCoverage, minimal, text};
use crate::files;
use crate::make::{Build, Plan};
use crate::toolchain::Amalgamation;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Coverage options (each implies --coverage)")]
pub struct CoverageOptions {
    /// Report SQLite's branch coverage by original source file, on stderr
    #[arg(long)]
    coverage: bool,
    /// Measure MC/DC too; needs CC=clang, 18 or later
    #[arg(long)]
    mcdc: bool,
    /// List the missed branches of the files or functions that match this glob (repeatable)
    #[arg(long, value_name = "PATTERN")]
    missed: Vec<Pattern>,
    /// List the modules that run a line, such as btree.c:120 or sqlite3.c:70000 (repeatable)
    #[arg(long, value_name = "FILE:LINE")]
    reaching: Vec<String>,
    /// Fail if core branch coverage is lower than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
    /// Write an lcov tracefile, by original source file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub lcov: Option<Utf8PathBuf>,
    /// Write an HTML report into this folder, with lcov's genhtml
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    html: Option<Utf8PathBuf>,
    /// Write an .rc file with a small set of pairs that takes the same branches
    #[arg(long, value_name = "FILE.rc", value_hint = ValueHint::FilePath)]
    minimize: Option<Utf8PathBuf>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("write a number from 0 to 100")
}

impl CoverageOptions {
    fn is_by_unit(&self) -> bool {
        !self.reaching.is_empty() || self.minimize.is_some()
    }

    fn lines(&self, source: &Amalgamation) -> Result<Vec<u32>> {
        let line = |text| source.line_named(text).with_context(|| format!("--reaching {text}"));
        self.reaching.iter().map(|text| line(text)).collect()
    }

    /// What measures coverage, if that is wanted. What can be refused before the run is.
    pub fn meter(&self, plan: &Plan, build: &Build) -> Result<Option<Meter>> {
        if *self == Self::default() {
            return Ok(None);
        }
        if self.is_by_unit() && (build.toolchain.compiler.is_clang || plan.build.runner.is_some()) {
            bail!("--reaching and --minimize need gcc, and no --runner");
        }
        if let Some(folder) = &self.html {
            lcov::check_html(folder).and_then(|()| files::make_folder(folder))?;
            files::check_writable(&folder.join("index.html"))?;
        }
        if let Some(path) = &self.minimize {
            minimal::check_output(path).and_then(|()| files::check_writable(path))?;
        }
        let meter = Meter::new(build, self.mcdc)?;
        self.lines(&meter.source)?;
        let names = meter.source.files().chain(meter.source.functions().into_values());
        text::check_patterns(&self.missed, &Vec::from_iter(names))?;
        Ok(Some(meter))
    }

    /// After the summary. `set` has the values of `--set`.
    pub fn report(
        &self,
        meter: &Meter,
        run: Run<'_>,
        vdbe: Option<&VdbeCoverage>,
        set: &[String],
    ) -> Result<Outcome> {
        let (coverage, source) = (meter.read(run.build)?, &meter.source);
        if self.lcov.is_some() || self.html.is_some() {
            let tracefile = Tracefile::new(&coverage, source, &run.build.toolchain.cache)?;
            if let Some(path) = &self.lcov {
                write(path, &tracefile.text)?;
            }
            if let Some(folder) = &self.html {
                tracefile.write_html(folder, run.build.scratch.path())?;
            }
        }
        let mut rows = text::missed(&coverage, vdbe, source, &self.missed)?;
        if self.is_by_unit() {
            rows.extend(self.by_unit(meter, run, &coverage, set)?);
        }
        rows.extend(text::table(&coverage, source));
        let core = coverage.core(source, Line::tally);
        let unmet = self.fail_under.filter(|least| core.is_under(*least));
        rows.extend(unmet.map(|least| format!("error: coverage is under {least}% (--fail-under)")));
        if self.mcdc {
            rows.push(format!("MC/DC: {} core conditions", coverage.core(source, Line::mcdc)));
        }
        rows.push(format!("coverage: {core} core branches"));
        terminal::say(&rows.join("\n"));
        Ok(if unmet.is_some() { Outcome::Failed } else { Outcome::Passed })
    }

    fn by_unit(
        &self,
        meter: &Meter,
        run: Run<'_>,
        coverage: &Coverage,
        set: &[String],
    ) -> Result<Vec<String>> {
        let (source, lines) = (&meter.source, self.lines(&meter.source)?);
        if let Some(line) = lines.iter().find(|line| !coverage.lines.contains_key(line)) {
            bail!("--reaching: {} has no code in this build", source.origin(*line));
        }
        let bar =
            terminal::progress_bar(run.results.units().filter(|u| u.tests > 0).count() as u64);
        let by_unit = ByUnit::measure(run, meter, coverage, &lines, &|| bar.inc(1))?;
        let mut rows =
            Vec::from_iter(lines.iter().flat_map(|line| by_unit.reaching(*line, source)));
        match &self.minimize {
            None => {}
            Some(path) if run.results.errors() > 0 => {
                rows.push(format!("{path} is not written, as tests failed"));
            }
            Some(path) => {
                let pairs = minimal::pairs(&by_unit);
                write(path, &minimal::rc(&pairs, run.plan, set, path)?)?;
                rows.push(format!("{path}: {} of {} pairs", pairs.len(), by_unit.pairs.len()));
            }
        }
        Ok(rows)
    }
}

fn write(path: &Utf8Path, text: &str) -> Result<()> {
    files::write_whole(path, files::DATA, |out| out.write_all(text.as_bytes()))
}
