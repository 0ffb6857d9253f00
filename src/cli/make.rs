//! `th3gen make`

use std::fs::File;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, ValueHint};

use super::Outcome;
use super::arguments::{self, Arguments};
use super::authoring::AuthoringOptions;
use super::coverage::CoverageOptions;
use super::result_files::ResultFiles;
use super::terminal::{self, Stdout};
use crate::coverage::{Meter, Run, VdbeCoverage};
use crate::files;
use crate::inputs::options::{BuildOptions, SuiteOptions};
use crate::make::{Build, ExtraFlags, Launcher, Plan};
use crate::report::log;
use crate::results::{Event, Results};
use crate::run::Progress;

pub const WORDS: &str = "An input as for the generator; a compiler word such as -O2 or -DX=1; ~X for \
    -DSQLITE_X; ++X for -DSQLITE_ENABLE_X; CC=COMPILER; an amalgamation to test; or code to link in";

const EXAMPLES: &str = "\
Examples:
  th3gen make quick.rc                           The everyday run, on the bundled SQLite
  th3gen make quick.rc sqlite3.c -Os ++FTS5      Your own SQLite and options
  th3gen make demo.rc cortex-m3.rc               On a Cortex-M3 with no OS, under QEMU
  th3gen make my.test --only c1.my.case          One test again, by its id";

/// Generates, compiles and runs a test program, and checks the outcome
#[derive(Parser)]
#[command(name = "make", after_help = EXAMPLES)]
struct Options {
    /// Stop after linking
    #[arg(long)]
    build_only: bool,
    /// Keep the program here [default with --build-only: prog]
    #[arg(short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<Utf8PathBuf>,
    /// Run under Valgrind's memory checker
    #[arg(long)]
    valgrind: bool,
    #[command(flatten)]
    suite: SuiteOptions,
    #[command(flatten)]
    build: BuildOptions,
    #[command(flatten)]
    result_files: ResultFiles,
    #[command(flatten)]
    authoring: AuthoringOptions,
    #[command(flatten)]
    coverage: CoverageOptions,
}

pub fn command() -> clap::Command {
    arguments::with_words(Options::command(), "WORD", WORDS)
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let mut arguments = Arguments::<Options>::with_build(command(), words)?;
    let Options { result_files, suite, .. } = &mut arguments.options;
    result_files.prepare(&arguments.words, suite.run.shard)?;
    let suite = arguments.suite(&arguments.options.suite)?;
    let options = &mut arguments.options;
    if options.build_only && options.output.is_none() {
        let default = options.output.insert("prog".into());
        if default.symlink_metadata().is_ok() {
            bail!("{default} exists: say where the program goes with -o");
        }
    }
    let Options { output, coverage, authoring, .. } = &arguments.options;
    for path in [output.as_deref(), coverage.lcov.as_deref(), authoring.output()] {
        arguments.check_output(path)?;
    }
    let Arguments { options, words, .. } = arguments;
    let plan = Plan { suite, words, build: options.build, run: options.suite.run };

    let mut build = Build::prepare(&plan)?;
    let launcher =
        (!options.build_only).then(|| Launcher::new(&plan, options.valgrind)).transpose()?;
    let meter = options.coverage.meter(&plan, &build)?;
    let extra = meter.as_ref().map_or_else(ExtraFlags::default, Meter::flags);
    build.compile(&plan, &extra, &terminal::say)?;
    let mut program = None;
    if let Some(output) = &options.output {
        let linked = program.insert(build.link(&plan.run.words(), &terminal::say)?);
        files::write_whole(output, files::PROGRAM, |out| {
            io::copy(&mut File::open(linked)?, out).map(drop)
        })?;
    }
    let Some(mut launcher) = launcher else { return Ok(Outcome::Passed) };
    options.authoring.prepare(&mut launcher);
    launcher.environment.extend(meter.iter().flat_map(Meter::environment));

    let mut results = run_and_print(&plan, &launcher, &build, program)?;
    if plan.run.list {
        return Ok(if results.errors() == results.verdict.errors() {
            Outcome::Passed
        } else {
            Outcome::Failed
        });
    }
    log::write_config_end(&results, &mut Stdout)?;
    let vdbe = VdbeCoverage::of(&results, &build.toolchain)?;
    if let Some(vdbe) = vdbe.as_ref().filter(|_| plan.run.verbosity != Some(0)) {
        writeln!(Stdout, "{vdbe}")?;
    }
    log::write_summary(&results, &mut Stdout)?;
    options.result_files.write(&results)?;
    let outcome = if results.errors() == 0 { Outcome::Passed } else { Outcome::Failed };
    let outcome = options.authoring.finish(&plan, &results, outcome)?;
    let Some(meter) = meter else { return Ok(outcome) };
    let run = Run { plan: &plan, build: &build, launcher: &launcher, results: &results };
    let coverage = options.coverage.report(&meter, run, vdbe.as_ref(), &options.suite.set)?;
    if coverage == Outcome::Failed {
        results.verdict.fail("th3", "", 0, "coverage is too low".into());
        options.result_files.write(&results)?;
    }
    Ok(if coverage == Outcome::Failed { coverage } else { outcome })
}

fn run_and_print(
    plan: &Plan,
    launcher: &Launcher,
    build: &Build,
    program: Option<Utf8PathBuf>,
) -> Result<Results> {
    // On a terminal the log is its own progress.
    let bar = match io::stdout().is_terminal() {
        true => indicatif::ProgressBar::hidden(),
        false => {
            terminal::progress_bar((plan.suite.modules.len() * plan.suite.configs.len()) as u64)
        }
    };
    launcher.run(build, program, &terminal::say, |progress, before| {
        match progress {
            Progress::Stderr(bytes) => _ = bar.suspend(|| io::stderr().write_all(bytes)),
            Progress::Event(event) => {
                if let Event::Unit(unit) = event {
                    bar.set_position(unit.index + 1);
                    bar.set_message(unit.module.clone());
                }
                log::write_event(event, before, &mut Stdout)?;
            }
        }
        Ok(())
    })
}
