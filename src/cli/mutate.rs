//! `th3gen mutate`

use std::io::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::Outcome;
use super::arguments::{self, Arguments};
use super::result_files::ResultFiles;
use super::terminal::{self, Stdout};
use crate::inputs::options::{BuildOptions, SuiteOptions};
use crate::make::{Build, Plan};
use crate::mutate::{
    self, Assembly, Entry, Fate, Journal, Method, Mutant, Report, Selection, Selector, Status,
    Trial,
};
use crate::report::saved::Body;
use crate::results::{Results, Shard};
use crate::run::pool;
use crate::toolchain::Amalgamation;

const EXAMPLES: &str = "\
Examples:
  th3gen mutate quick.rc -O2 --sample 200          Estimate the share that the suite kills
  th3gen mutate my.test --function absFunc         What my.test lets through in one function
  th3gen mutate quick.rc sqlite3.c --since old.c   The lines that a patch has changed";

/// How often progress is told where there is no terminal for a bar.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);

/// Makes each branch instruction of SQLite always jump, then never, and runs the tests on each
#[derive(Parser)]
#[command(name = "mutate", after_help = EXAMPLES)]
struct Options {
    /// Assemble and link each mutant and run the whole suite on it: slow, but with no short cut
    #[arg(long)]
    reassemble: bool,
    /// List every mutant with its fate, not only the survivors
    #[arg(long)]
    show_all: bool,
    #[command(flatten)]
    suite: SuiteOptions,
    #[command(flatten)]
    build: BuildOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    result_files: ResultFiles,
}

pub fn command() -> clap::Command {
    arguments::with_words(Options::command(), "WORD", super::make::WORDS)
        .mut_arg("shard", |option| option.help("Try part I of N of the mutants"))
        .mut_arg("list", |option| option.help("Print the mutants instead of trying them"))
        .mut_arg("json", |option| {
            option.help(
                "Write a result file, for `th3gen report` or a mutation-testing-elements viewer",
            )
        })
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let start = Instant::now();
    let mut arguments = Arguments::<Options>::with_build(command(), words)?;
    let Options { result_files, suite, .. } = &mut arguments.options;
    result_files.prepare(&arguments.words, suite.run.shard)?;
    let suite = arguments.suite(&arguments.options.suite)?;
    let Arguments { mut options, words, .. } = arguments;
    let mut plan = Plan { suite, words, build: options.build, run: options.suite.run };
    // These two are about mutants, and the baseline's errors are shown at any verbosity.
    let shard = plan.run.shard.take().unwrap_or(Shard::WHOLE);
    let only_lists = std::mem::take(&mut plan.run.list);
    plan.run.verbosity = None;
    for name in mutate::keep_to_ram(&mut plan)? {
        terminal::say(&format!("Leaving out {name}: mutants run only on RAM storage"));
    }

    let mut build = Build::prepare(&plan)?;
    let source = mutate::check(&plan, &build)?;
    let selector = Selector::new(&options.selection, &source)?;
    let text = mutate::compile(&plan, &mut build, &terminal::say)?;
    let assembly = Assembly::parse(&text, source.name());
    let seed = plan.run.seed.unwrap_or(0).unsigned_abs();
    let chosen = selector.choose(Mutant::all(&assembly, &source), &source, seed)?;
    chosen.warnings.iter().for_each(|warning| terminal::say(warning));
    let fingerprint = chosen.fingerprint();
    options.result_files.identity.0.insert("mutants".into(), fingerprint.to_string());
    let mutants = share(&chosen.to_try, shard);
    let entry = |mutant, status, reason| Entry::new(mutant, Fate::untried(status, reason), &source);
    if only_lists {
        let mut listed = mutants.iter().map(|mutant| entry(mutant, Status::Pending, ""));
        listed.try_for_each(|entry| writeln!(Stdout, "{entry}"))?;
        return Ok(Outcome::Passed);
    }

    let method = if options.reassemble { Method::Reassemble } else { Method::Patch };
    let trial = Trial::new(&plan, &build, &assembly, method, &terminal::say)?;
    let built = start.elapsed();
    let baseline = trial.baseline(&plan, &build)?;
    if baseline.errors() > 0 {
        return refuse_baseline(&baseline);
    }
    let units = trial.units(&baseline, plan.build.jobs(), &terminal::say)?;
    let key = blake3::hash(format!("{} {fingerprint} {shard}", trial.identity).as_bytes());
    let journal = Journal::open(&build.toolchain.cache, key)?;
    let ready = start.elapsed();

    terminal::say(&format!("Trying {} mutants on {} pairs", mutants.len(), units.len()));
    if !journal.known.is_empty() {
        terminal::say(&format!("Resuming an interrupted run: {} are done", journal.known.len()));
    }
    let judge = trial.judge(&units);
    let fate = |mutant: &Mutant<'_>| journal.known.get(&mutant.id).cloned();
    let judge = |mutant| match fate(mutant) {
        Some(fate) => Ok(fate),
        None => judge(mutant).and_then(|fate| journal.add(&mutant.id, &fate).map(|()| fate)),
    };
    let mut entries = try_all(mutants, &source, plan.build.jobs(), options.show_all, judge)?;
    for (mutant, reason) in share(&chosen.set_apart, shard) {
        entries.push(entry(mutant, Status::Ignored, reason));
    }
    let mut report = Report::new(entries, &source);
    let times = [built, ready - built, start.elapsed() - ready].map(|time| time.as_millis() as u64);
    [report.performance.setup, report.performance.initial_run, report.performance.mutation] = times;
    let outcome = conclude(&report, &options.result_files, &mut Stdout)?;
    journal.discard();
    Ok(outcome)
}

/// Sums up and saves a run, or its merged shards.
pub fn conclude(
    report: &Report,
    result_files: &ResultFiles,
    out: &mut dyn Write,
) -> Result<Outcome> {
    result_files.write_json(report)?;
    result_files.write_junit(|| report.junit(), report.performance.mutation)?;
    report.write_summary(out)?;
    Ok(if report.has_passed() { Outcome::Passed } else { Outcome::Failed })
}

/// Dealt out in turn, so that slow mutants, which lie together, are spread.
fn share<T>(all: &[T], shard: Shard) -> Vec<&T> {
    all.iter().skip(shard.index as usize - 1).step_by(shard.count as usize).collect()
}

fn refuse_baseline(baseline: &Results) -> Result<Outcome> {
    let lines =
        baseline.sections().flat_map(|section| section.log.split_inclusive(|b| *b == b'\n'));
    lines.filter(|line| line.starts_with(b" ")).try_for_each(|line| Stdout.write_all(line))?;
    terminal::say("error: the baseline fails with no mutant, so no mutant was tried");
    Ok(Outcome::Failed)
}

/// Judges side by side, and shows progress and the fates that are wanted in the order of the source.
fn try_all<'a>(
    mutants: Vec<&'a Mutant<'a>>,
    source: &Amalgamation,
    jobs: usize,
    shows_all: bool,
    judge: impl Fn(&'a Mutant<'a>) -> Result<Fate> + Sync,
) -> Result<Vec<Entry>> {
    let (total, mut survivors) = (mutants.len(), 0);
    let (bar, mut last_told) = (terminal::progress_bar(total as u64), Instant::now());
    let mut entries = Vec::new();
    let work = |mutant, outbox: &pool::Outbox<'_, Entry>| {
        outbox.send(Entry::new(mutant, judge(mutant)?, source));
        bar.inc(1);
        Ok(())
    };
    pool::stream(jobs, mutants, work, |entry| {
        if entry.fate.status == Status::Survived {
            survivors += 1;
            bar.set_message(format!("{survivors} survived"));
        }
        if shows_all || entry.fate.status == Status::Survived {
            bar.suspend(|| writeln!(Stdout, "{entry}"))?;
        }
        entries.push(entry);
        if bar.is_hidden() && last_told.elapsed() > PROGRESS_INTERVAL {
            terminal::say(&format!(
                "{} of {total} mutants tried, {survivors} survived",
                entries.len()
            ));
            last_told = Instant::now();
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(entries)
}
