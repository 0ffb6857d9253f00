//! How a built program is started, and told which units to run.

use std::ffi::OsString;
use std::ops::Range;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::Errno;

use super::{Build, Plan};
use crate::inputs::options::RunOptions;
use crate::results::Results;
use crate::run::{Progress, Schedule, Watch};
use crate::toolchain::{Messages, packages};

/// An error then ends the process at once, so that it is laid to the test that was running.
const VALGRIND: [&str; 4] =
    ["valgrind", "--quiet", "--error-exitcode=99", "--exit-on-first-error=yes"];

/// Adds the likely cause to the system's refusal to start a program.
fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(Errno::from_io_error) {
        Some(Errno::NOEXEC) => {
            error.context("a program for another machine needs --runner, or else --build-only")
        }
        Some(Errno::ACCESS) => error.context("TMPDIR must name a folder where programs may run"),
        _ => error,
    }
}

pub struct Launcher<'a> {
    plan: &'a Plan,
    /// The words before the program's name.
    prefix: Vec<String>,
    /// Set for each process.
    pub environment: Vec<(OsString, OsString)>,
    /// What tools ask of the program, each as `KEY=VALUE`.
    pub hints: Vec<String>,
}

impl<'a> Launcher<'a> {
    /// Fails if the runner is missing, which is best known before the build.
    pub fn new(plan: &'a Plan, valgrind: bool) -> Result<Self> {
        let runner = plan.build.runner.as_deref().map(shlex::split);
        let mut prefix =
            runner.unwrap_or(Some(Vec::new())).context("--runner has an open quote")?;
        if valgrind {
            prefix.extend(VALGRIND.map(String::from));
        }
        if let Some(program) = prefix.first() {
            packages::require(program)?;
        }
        Ok(Self { plan, prefix, environment: Vec::new(), hints: Vec::new() })
    }

    /// A runner may pass on no arguments, and so may the user's own `main`.
    fn must_bake(&self, build: &Build) -> bool {
        self.plan.build.runner.is_some()
            || build.toolchain.flags.iter().any(|flag| flag.contains("TH3_NO_MAIN"))
    }

    /// A runner may drive a single board, so only an emulator runs side by side unasked.
    fn jobs(&self) -> usize {
        let options = &self.plan.build;
        let runner = self.prefix.first().and_then(|program| Utf8Path::new(program).file_name());
        let is_parallel =
            options.runner.is_none() || runner.is_some_and(|name| name.starts_with("qemu-"));
        if is_parallel || options.jobs.is_some() { options.jobs() } else { 1 }
    }

    pub fn schedule(&self, build: &Build) -> Schedule {
        let (suite, run) = (&self.plan.suite, &self.plan.run);
        let seconds = run.timeout.unwrap_or(RunOptions::DEFAULT_TIMEOUT);
        Schedule {
            modules: suite.modules.len() as u64,
            configs: suite.configs.len() as u64,
            jobs: self.jobs(),
            starts_slowly: self.must_bake(build) || !self.prefix.is_empty(),
            fail_fast: run.fail_fast,
            watch: Watch {
                timeout: (seconds > 0).then(|| Duration::from_secs(seconds.into())),
                merges_streams: self.plan.build.runner.is_some(),
            },
        }
    }

    /// The options, beyond the user's, that make a program run these units for us.
    pub fn options(&self, build: &Build, units: &Range<u64>) -> Vec<String> {
        // The program's own watchdog only ends a process that has lost its parent.
        let seconds = self.plan.run.timeout.unwrap_or(RunOptions::DEFAULT_TIMEOUT);
        let backstop = if seconds == 0 { 0 } else { seconds + 10 };
        let mut options = vec![
            "--records".to_owned(),
            format!("--units={}-{}", units.start, units.end),
            format!("--timeout={backstop}"),
        ];
        options.extend(
            self.plan.build.runner.is_none().then(|| format!("--scratch={}", build.scratch.path())),
        );
        options
    }

    pub fn command(&self, program: &Utf8Path) -> Command {
        let mut words = self.prefix.iter().map(String::as_str).chain([program.as_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).envs(self.environment.iter().cloned());
        command
    }

    /// Runs the whole plan. `program` is one that has been linked with the user's run options.
    pub fn run(
        &self,
        build: &Build,
        program: Option<Utf8PathBuf>,
        messages: Messages<'_>,
        tell: impl FnMut(&Progress, &Results) -> Result<()>,
    ) -> Result<Results> {
        let users = self.plan.run.words();
        let shared = match program {
            _ if self.must_bake(build) => None,
            None => Some(build.link(&users, messages)?),
            program => program,
        };
        let launch = |units: &Range<u64>, hints: &[String]| {
            let mut ours = self.options(build, units);
            ours.extend(self.hints.iter().chain(hints).map(|hint| format!("--hint={hint}")));
            let Some(program) = &shared else {
                let show: Messages<'_> =
                    if units.start == 0 && hints.is_empty() { messages } else { &|_| {} };
                return Ok(self.command(&build.link(&[users.clone(), ours].concat(), show)?));
            };
            let mut command = self.command(program);
            command.args(ours);
            Ok(command)
        };
        self.schedule(build).run(launch, tell).map_err(explain)
    }
}
