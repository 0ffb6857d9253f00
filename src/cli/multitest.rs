//! `th3gen multitest`

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::{CommandFactory, Parser, ValueHint};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::result_files::ResultFiles;
use super::terminal::{self, Stdout};
use super::{Outcome, arguments};
use crate::inputs::options::BuildOptions;
use crate::multitest::{self, Common, Job, LineResult, Matrix, Plan, Reuse, Selection};
use crate::multitest::{Store, summary};
use crate::report::saved::Body;
use crate::results::Shard;

const EXAMPLES: &str = "\
Examples:
  th3gen multitest -q                            The quick part of the built-in plan
  th3gen multitest --skip test-ex.rc             All of it but the soak
  th3gen multitest --sqlite ../sqlite            On a source tree
  th3gen multitest my.plan -- myvfs.c my.cfg     Your own plan, with words for every line
  th3gen multitest --shard 2/8 --json 2.json     One machine's share";

/// Runs `make` for each line of a plan, side by side, with one summary
#[derive(Parser)]
#[command(name = "multitest", after_help = EXAMPLES)]
struct Options {
    /// A file with the words of one `make` a line [default: the built-in plan]
    #[arg(value_hint = ValueHint::FilePath)]
    plan: Option<String>,
    /// Words of `make` for every line
    #[arg(last = true, value_name = "WORD")]
    words: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// Run part I of N of the lines
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the lines instead of running them
    #[arg(long)]
    list: bool,
    /// The SQLite to test: a source tree, or what `make --sqlite` takes
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    sqlite: Option<Utf8PathBuf>,
    /// Cores to use in all [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Where each line gets a folder for its logs and products
    #[arg(long, value_name = "DIR", default_value = "th3-multitest", value_hint = ValueHint::DirPath)]
    dir: Utf8PathBuf,
    /// Run only the lines that did not pass last time
    #[arg(long)]
    failed: bool,
    /// Start over, even after an interrupted run
    #[arg(long, conflicts_with = "failed")]
    fresh: bool,
    #[command(flatten)]
    result_files: ResultFiles,
}

pub fn command() -> clap::Command {
    Options::command().args_override_self(true)
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let start = Instant::now();
    let mut options: Options = arguments::parse(command(), words)?;
    // No plan is a folder or C, so such a word can only be the SQLite to test.
    let is_sqlite = |word: &mut String| Utf8Path::new(word).is_dir() || word.ends_with(".c");
    if let Some(path) = options.plan.take_if(is_sqlite) {
        ensure!(options.sqlite.replace(path.into()).is_none(), "name only one SQLite to test");
    }
    let shard = options.shard.unwrap_or(Shard::WHOLE);
    if !options.list {
        options.result_files.make_way()?;
    }
    let mut plan = Plan::read(options.plan.as_deref())?;
    plan.select(&options.selection)?;
    if options.list {
        for line in shard.take(plan.lines) {
            writeln!(Stdout, "{}: {}", line.label, line.title())?;
        }
        return Ok(Outcome::Passed);
    }

    let make = arguments::alone(super::make::command());
    let common = Common::new(&make, &plan, options.words, options.sqlite)?;
    let store = Store::open(&options.dir, shard)?;
    let jobs = common.jobs(&plan, &store, &terminal::say)?;
    let result_files = &mut options.result_files;
    (result_files.identity, result_files.shard) = (multitest::identity(&jobs), shard);
    let mut jobs = shard.take(jobs);
    let reuse = match store.was_interrupted() && !options.fresh {
        _ if options.failed => Reuse::Passed,
        true => Reuse::Ended,
        false => Reuse::Nothing,
    };
    let reused = multitest::reuse(&mut jobs, &store, reuse)?;
    if reuse == Reuse::Ended && reused > 0 {
        terminal::say(&format!("Resuming: {reused} lines have ended already; --fresh starts over"));
    }

    let mut build = BuildOptions::default();
    build.jobs = options.jobs;
    let home = camino::absolute_utf8(plan.folder.path().join("."))?;
    let mut matrix = Matrix {
        lines: run_and_print(jobs, &home, &store, build.jobs())?,
        faults: Vec::new(),
        milliseconds: start.elapsed().as_millis() as u64,
        cores: build.jobs() as u64,
        hosts: [rustix::system::uname().nodename().to_string_lossy().into_owned()].into(),
    };
    if shard == Shard::WHOLE {
        matrix.judge();
    }
    conclude(&matrix, result_files, &mut Stdout)
}

/// Saves the results, and prints what follows the lines.
pub fn conclude(matrix: &Matrix, files: &ResultFiles, out: &mut dyn Write) -> Result<Outcome> {
    files.write_json(matrix)?;
    files.write_junit(|| matrix.suites(), matrix.milliseconds)?;
    summary::write_end(matrix, out)?;
    Ok(if matrix.has_passed() { Outcome::Passed } else { Outcome::Failed })
}

fn run_and_print(
    jobs: Vec<Job>,
    home: &Utf8Path,
    store: &Store,
    cores: usize,
) -> Result<Vec<LineResult>> {
    let bars = MultiProgress::new();
    let whole = bars.add(terminal::progress_bar(jobs.len() as u64));
    let style = ProgressStyle::with_template("{elapsed_precise} {wide_msg}")?;
    let begin = |line: &LineResult| {
        let bar = ProgressBar::hidden()
            .with_style(style.clone())
            .with_message(format!("{}: {}", line.label, line.title))
            .with_finish(ProgressFinish::AndClear);
        let bar = bars.add(bar);
        bar.enable_steady_tick(Duration::from_millis(500));
        whole.tick();
        bar
    };
    whole.enable_steady_tick(Duration::from_millis(500));
    multitest::run(jobs, home, store, cores, begin, |line| {
        whole.inc(1);
        Ok(bars.suspend(|| summary::write_line(line, &mut Stdout))?)
    })
}
