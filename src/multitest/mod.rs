//! Many runs of `make` side by side, with one summary.

mod job;
mod outcome;
mod plan;
mod prepare;
mod store;
pub mod summary;
mod tree;

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use camino::Utf8Path;
pub use job::Job;
pub use outcome::{LineResult, Matrix, Status};
pub use plan::{Plan, Selection};
pub use prepare::Common;
use store::Kept;
pub use store::Store;

use crate::report::identity::Identity;
use crate::run::pool;

/// Which outcomes of an earlier run stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Nothing,
    /// All that an interrupted run got to.
    Ended,
    Passed,
}

/// What the shards of a plan must have in common. `jobs` are those of all shards.
pub fn identity(jobs: &[Job]) -> Identity {
    Identity::of_many(jobs.iter().map(|job| &job.identity))
}

/// Takes earlier outcomes in place of runs, but never one from other inputs. Returns how many.
pub fn reuse(jobs: &mut [Job], store: &Store, reuse: Reuse) -> Result<usize> {
    let mut reused = 0;
    for job in jobs.iter_mut().filter(|job| job.words.is_some()) {
        let kept = store.kept(&job.result.label).filter(|kept| match &kept.result.status {
            Status::Passed => reuse != Reuse::Nothing,
            Status::Failed => reuse == Reuse::Ended,
            Status::NotRun(_) => false,
        });
        match kept {
            Some(kept) if kept.identity == job.identity => job.result = kept.result,
            Some(kept) if reuse == Reuse::Passed && kept.result.title == job.result.title => {
                job.result.status = Status::NotRun("it passed before its inputs changed".into());
            }
            _ => {
                store.forget(&job.result.label)?;
                continue;
            }
        }
        (job.words, reused) = (None, reused + 1);
    }
    Ok(reused)
}

/// Runs the jobs in the folder `home` on at most `cores` cores. What `begin` gives for a job is
/// dropped when it ends; `tell` hears the outcomes in the plan's order.
pub fn run<Guard>(
    jobs: Vec<Job>,
    home: &Utf8Path,
    store: &Store,
    cores: usize,
    begin: impl Fn(&LineResult) -> Guard + Sync,
    mut tell: impl FnMut(&LineResult) -> Result<()>,
) -> Result<Vec<LineResult>> {
    let to_run = jobs.iter().filter(|job| job.words.is_some()).count();
    let cores_each = (cores / to_run.max(1)).max(1);
    let board = Mutex::new(());
    let work = |mut job: Job, outbox: &pool::Outbox<'_, LineResult>| {
        if let Some(words) = job.words.take() {
            let _turn =
                job.may_use_board.then(|| board.lock().unwrap_or_else(PoisonError::into_inner));
            let _shown = begin(&job.result);
            let Some(status) = job.run(&words, home, cores_each, &|| outbox.is_cancelled())? else {
                return Ok(());
            };
            if !job::was_stopped(status) {
                store.keep(&Kept { identity: job.identity, result: job.result.clone() })?;
            }
        }
        outbox.send(job.result);
        Ok(())
    };
    let mut lines = Vec::new();
    store.begin()?;
    pool::stream(cores, jobs, work, |line| {
        tell(&line)?;
        lines.push(line);
        Ok(ControlFlow::Continue(()))
    })?;
    store.end()?;
    Ok(lines)
}
