//! What each module reaches under each configuration, found by running each such pair alone.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use super::arcs::{Graph, Reach};
use super::{Coverage, Meter, gcov, text};
use crate::make::{Build, Launcher, Plan};
use crate::results::{ConfigResult, Results, UnitResult};
use crate::run::pool;
use crate::toolchain::Amalgamation;

pub struct Pair<'a> {
    pub config: &'a ConfigResult,
    pub unit: &'a UnitResult,
    pub reach: Reach,
}

pub struct ByUnit<'a> {
    pub graph: Graph,
    pub pairs: Vec<Pair<'a>>,
}

/// A finished run under a meter.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub build: &'a Build,
    pub launcher: &'a Launcher<'a>,
    pub results: &'a Results,
}

impl<'a> ByUnit<'a> {
    /// `whole` is the run's coverage, and `lines` are those to ask about. `tick` hears of each pair.
    pub fn measure(
        run: Run<'a>,
        meter: &Meter,
        whole: &Coverage,
        lines: &[u32],
        tick: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let Run { plan, build, launcher, results } = run;
        let object = build.sqlite_object()?;
        let graph = Graph::read(&object.with_extension("gcno"), meter.source.name())?;
        let taken = graph.reach(&gcov::counts_file(object, &meter.folder)?, &[])?.branches;
        let reached = whole.lines.values().map(|line| line.tally().reached).sum::<usize>();
        ensure!(taken.len() == reached, "cannot read this gcc's counts as its gcov does");

        let ran = results.configs.iter().flat_map(|config| {
            config.units.iter().filter(|unit| unit.tests > 0).map(move |unit| (config, unit))
        });
        let program = build.link(&plan.run.words(), &|_| {})?;
        let schedule = launcher.schedule(build);
        let pairs = pool::map(schedule.jobs, ran.collect(), |(config, unit)| {
            let folder = meter.folder.join(unit.index.to_string());
            let mut command = launcher.command(&program);
            command.args(launcher.options(build, &(unit.index..unit.index + 1)));
            command.envs(gcov::environment(&folder));
            let watch = |mut command, outbox: &pool::Outbox<'_, _>| {
                schedule.watch.run(&mut command, outbox).map(drop)
            };
            pool::stream(1, vec![command], watch, |_| Ok(ControlFlow::Continue(())))?;
            // A module that crashed has left no counts, and has failed the run.
            let counts = gcov::counts_file(object, &folder).ok();
            let reach = counts.map(|counts| graph.reach(&counts, lines)).transpose()?;
            let _ = fs::remove_dir_all(&folder);
            tick();
            Ok(Pair { config, unit, reach: reach.unwrap_or_default() })
        })?;
        Ok(Self { graph, pairs })
    }

    /// The modules that run a line, with the branches of it that each takes, and where.
    pub fn reaching(&self, line: u32, source: &Amalgamation) -> Vec<String> {
        let all = self.graph.branch_lines.iter().zip(0u32..);
        let branches = Vec::from_iter(all.filter(|(at, _)| **at == line).map(|(_, branch)| branch));
        let mut modules: BTreeMap<&str, Vec<&Pair<'_>>> = BTreeMap::new();
        for pair in self.pairs.iter().filter(|pair| pair.reach.lines.contains(&line)) {
            modules.entry(&pair.unit.module).or_default().push(pair);
        }
        let heading = format!(
            "== {} ({}:{line}) is reached by {} of the modules: {}",
            source.origin(line),
            source.name(),
            modules.len(),
            source.text(line).trim()
        );
        let rows = modules.iter().map(|(module, pairs)| {
            let is_taken =
                |b| pairs.iter().any(|pair| pair.reach.branches.binary_search(b).is_ok());
            let configs = Vec::from_iter(pairs.iter().map(|pair| pair.config.name.as_str()));
            format!(
                "{module:<30} {} {}",
                text::marks(branches.iter().map(is_taken)),
                configs.join(" ")
            )
        });
        std::iter::once(heading).chain(rows).collect()
    }
}
