//! Running a test program: its units shared among processes, and going on after a crash.

pub mod pool;
pub mod records;
mod watch;

use std::ops::{ControlFlow, Range};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use records::Reached;
pub use watch::Watch;

use crate::results::{Event, Results};

/// What a running program has to tell.
pub enum Progress {
    Event(Event),
    Stderr(Vec<u8>),
}

/// How to run the units of a program. A unit is one module under one configuration.
pub struct Schedule {
    pub modules: u64,
    pub configs: u64,
    pub jobs: usize,
    /// Whether starting a process is so dear that there should be few.
    pub starts_slowly: bool,
    pub fail_fast: bool,
    pub watch: Watch,
}

impl Schedule {
    /// Runs of neighbouring units, so that the log can be printed as it comes. There are many more
    /// than jobs, so that all cores stay busy to the end.
    fn shares(&self) -> Vec<Range<u64>> {
        let (units, jobs) = (self.modules * self.configs, self.jobs as u64);
        let split = |whole: Range<u64>, size: u64| {
            whole
                .clone()
                .step_by(size.max(1) as usize)
                .map(move |start| start..whole.end.min(start + size.max(1)))
        };
        if self.starts_slowly {
            return split(0..units, units.div_ceil(if jobs == 1 { 1 } else { jobs * 3 })).collect();
        }
        // No process runs two configurations, so nothing that one sets up can reach another.
        split(0..units, self.modules)
            .flat_map(|config| split(config, units.div_ceil(jobs * 24)))
            .collect()
    }

    /// Runs everything. `launch` gives the command for a range of units and hints for the
    /// program, and `tell` hears what is new, in the order of the log, with the results before it.
    pub fn run(
        &self,
        launch: impl Fn(&Range<u64>, &[String]) -> Result<Command> + Sync,
        mut tell: impl FnMut(&Progress, &Results) -> Result<()>,
    ) -> Result<Results> {
        let start = Instant::now();
        let mut results = Results::default();
        let mut was_cut_short = false;
        let work = |mut units: Range<u64>, outbox: &pool::Outbox<'_, Progress>| {
            let mut hints = Vec::new();
            while !units.is_empty() && !outbox.is_cancelled() {
                let mut command = launch(&units, &hints)?;
                let hints = (!self.fail_fast).then_some(&mut hints);
                units.start = match self.watch.run_to_retry(&mut command, outbox, hints)? {
                    Reached::Retry(unit) => {
                        units.start = unit;
                        continue;
                    }
                    Reached::Unit(last) => last + 1,
                    Reached::ConfigOf(first) => first + self.modules,
                    Reached::Nothing | Reached::End => units.end,
                }
                .max(units.start + 1);
            }
            Ok(())
        };
        pool::stream(self.jobs, self.shares(), work, |progress| {
            let progress = match progress {
                Progress::Event(event) => results.news(event).map(Progress::Event),
                stderr => Some(stderr),
            };
            if let Some(progress) = &progress {
                tell(progress, &results)?;
            }
            if let Some(Progress::Event(event)) = progress {
                was_cut_short = self.fail_fast && event.section().errors() > 0;
                results.add(event);
            }
            Ok(if was_cut_short { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        results.milliseconds = start.elapsed().as_millis() as u64;
        results.judge(was_cut_short);
        Ok(results)
    }
}
