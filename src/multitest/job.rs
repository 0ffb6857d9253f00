//! One line as a `th3gen make` of its own, so that nothing that befalls it reaches the others.

use std::fs::{self, File};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::{LineResult, Status, store};
use crate::files;
use crate::process::{self, Child};
use crate::report::identity::Identity;
use crate::report::saved::Saved;
use crate::results::Results;

const POLL: Duration = Duration::from_millis(200);
const KEPT_FAILURES: usize = 100;
/// How `toolchain::packages` starts to say that a tool is missing.
const MISSING_TOOL: &str = "cannot find ";

const COMMAND: &str = "command.sh";
const LOG: &str = "test.log";
const MESSAGES: &str = "build.log";
const PROGRAM: &str = "prog";
const RESULTS: &str = "results.json";

pub struct Job {
    /// All but the outcome, or with it if that is known without a run.
    pub result: LineResult,
    /// `None` if the line is not to be run.
    pub words: Option<Vec<String>>,
    pub identity: Identity,
    /// The most cores that it may take.
    pub max_cores: usize,
    /// Whether its runner may drive a board, of which there may be only one.
    pub may_use_board: bool,
    pub is_build_only: bool,
}

/// Whether something outside ended the process, so that the line says nothing of SQLite.
pub fn was_stopped(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code > 128)
}

impl Job {
    /// Runs `words` in the folder `home`. Returns `None` if it is cancelled.
    pub fn run(
        &mut self,
        words: &[String],
        home: &Utf8Path,
        cores: usize,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<ExitStatus>> {
        let start = Instant::now();
        let folder = camino::absolute_utf8(&self.result.folder)?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {folder}"))?;
        [PROGRAM, RESULTS].iter().try_for_each(|name| store::remove(&folder.join(name)))?;
        let create = |name| {
            File::create(folder.join(name)).with_context(|| format!("cannot write in {folder}"))
        };

        let mut command = Command::new(std::env::current_exe()?);
        command.arg("make").args(words).current_dir(home);
        let again = format!(
            "cd {} &&\n{} \"$@\"\n",
            shlex::try_quote(home.as_str())?,
            process::show(&command)
        );
        files::write_whole(&folder.join(COMMAND), files::DATA, |out| {
            out.write_all(again.as_bytes())
        })?;
        let cores = cores.min(self.max_cores).to_string();
        command.args(["--jobs", &cores]).env("RAYON_NUM_THREADS", &cores).env("NO_COLOR", "1");
        command.arg("--json").arg(folder.join(RESULTS)).arg("-o").arg(folder.join(PROGRAM));
        let mut child = Child::spawn_th3gen(&mut command, &create(LOG)?, &create(MESSAGES)?)?;
        let status = loop {
            match child.wait_for(POLL)? {
                Some(status) => break status,
                None if is_cancelled() => return Ok(None),
                None => {}
            }
        };
        self.result.milliseconds = start.elapsed().as_millis() as u64;
        self.judge(status, &folder)?;
        Ok(Some(status))
    }

    /// A line passes only if its exit code and its result file both say so.
    fn judge(&mut self, status: ExitStatus, folder: &Utf8Path) -> Result<()> {
        let line = &mut self.result;
        let results = fs::read(folder.join(RESULTS))
            .ok()
            .and_then(|bytes| Saved::parse(RESULTS, &bytes).ok()?.results::<Results>().ok());
        if let Some(results) = &results {
            let failures = results.sections().flat_map(|section| &section.failures);
            line.failures = failures.filter(|f| !f.is_known).take(KEPT_FAILURES).cloned().collect();
            (line.tests, line.errors) = (results.tests(), results.errors() as u64);
            let header = results.header.as_ref();
            line.sqlite = header.map(|h| format!("{} {}", h.sqlite_version, h.source_id));
        }
        line.status = match status.success() {
            _ if line.errors > 0 => Status::Failed,
            true if line.tests > 0 || self.is_build_only => Status::Passed,
            true if results.is_some() => Status::NotRun("its shard holds no selected test".into()),
            _ => {
                let said = String::from_utf8_lossy(&fs::read(folder.join(MESSAGES))?).into_owned();
                explain(line, status, &said);
                return Ok(());
            }
        };
        Ok(())
    }
}

/// Gives the outcome of a `make` that reached no verdict, from what it `said` on stderr.
fn explain(line: &mut LineResult, status: ExitStatus, said: &str) {
    let mut lines = said.lines().skip_while(|line| !line.starts_with("error: "));
    let error = lines.next().and_then(|line| line.strip_prefix("error: "));
    match error.filter(|_| status.code() == Some(2)) {
        Some(error) if error.starts_with(MISSING_TOOL) => {
            line.status = Status::NotRun(error.into())
        }
        Some(error) => {
            let rest = lines.take(10).collect::<Vec<_>>().join("\n");
            let details = (!rest.trim().is_empty()).then(|| ("said".into(), rest));
            line.fail(error.into(), details.into_iter().collect());
        }
        None => line.fail(format!("make ended with {}", process::describe(status)), Vec::new()),
    }
}
