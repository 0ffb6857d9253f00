//! Running units under caps, through `driver.c`.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;

use super::program::Patch;
use super::{Fate, Status};
use crate::files::Scratch;
use crate::process;
use crate::results::Results;
use crate::run::pool;

/// A mutant's unit may take this many times the time that it takes unmutated, and a little more.
const TIME_FACTOR: u64 = 10;
const TIME_MARGIN_MICROSECONDS: u64 = 50_000;
const MEMORY_FACTOR: u64 = 4;
const MEMORY_MARGIN_KIB: u64 = 256 << 10;
/// How many units one process measures.
const BATCH: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub microseconds: u64,
    pub kib: u64,
}

/// One module under one configuration, as it runs unmutated.
#[derive(Debug, Clone)]
pub struct Unit {
    index: u64,
    pub config: String,
    pub module: String,
    pub usage: Usage,
    /// A bit for each probe that it sets.
    probes: Vec<u8>,
}

impl Unit {
    pub fn sets(&self, probe: usize) -> bool {
        self.probes.get(probe / 8).is_some_and(|byte| byte >> (probe % 8) & 1 == 1)
    }
}

/// How the last unit that was run ended, and what each took.
struct Ending {
    how: String,
    usages: Vec<Usage>,
}

fn run(program: &Utf8Path, patch: Patch, units: &[&Unit], folder: &Utf8Path) -> Result<Ending> {
    let mut job = format!("{} {}", patch.distance, patch.bytes.len());
    patch.bytes.iter().try_for_each(|byte| write!(job, " {byte}"))?;
    for Unit { index, usage, .. } in units {
        let microseconds = usage.microseconds * TIME_FACTOR + TIME_MARGIN_MICROSECONDS;
        write!(job, "\n{index} {microseconds} {}", usage.kib * MEMORY_FACTOR + MEMORY_MARGIN_KIB)?;
    }
    fs::write(folder.join("job"), job)?;
    let mut command = Command::new(program);
    command.args(["--mutant", "job"]).current_dir(folder);
    // Binding once spares each child the look-ups.
    command.env("SQLITE_TMPDIR", folder).env("TMPDIR", folder).env("LD_BIND_NOW", "1");
    let output = process::run(&mut command)?;
    if !output.status.success() {
        let status = process::describe(output.status);
        bail!("the program that runs mutants ended with {status}: {}", output.stderr.trim_end());
    }
    let mut ending = Ending { how: String::new(), usages: Vec::new() };
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let [how, microseconds, kib] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("the program that runs mutants said `{line}`");
        };
        ending.how = how.into();
        ending.usages.push(Usage { microseconds: microseconds.parse()?, kib: kib.parse()? });
    }
    let is_whole = ending.how != "passed" || ending.usages.len() == units.len();
    ensure!(is_whole && !ending.usages.is_empty(), "the program that runs mutants stopped early");
    Ok(ending)
}

/// Runs each unit that has tests in `baseline` as a mutant's would be run, and measures it.
pub fn measure(program: &Utf8Path, baseline: &Results, jobs: usize) -> Result<Vec<Unit>> {
    let units = baseline.configs.iter().flat_map(|config| {
        config.units.iter().filter(|unit| unit.tests > 0).map(|unit| Unit {
            index: unit.index,
            config: config.name.clone(),
            module: unit.module.clone(),
            // Ample, as these have just passed.
            usage: Usage { microseconds: (unit.milliseconds + 5000) * 1000, kib: 1 << 32 },
            probes: Vec::new(),
        })
    });
    let mut units = Vec::from_iter(units);
    pool::map(jobs, units.chunks_mut(BATCH).collect(), |batch| {
        let folder = Scratch::new()?;
        let ending = run(program, Patch::default(), &Vec::from_iter(&*batch), folder.path())?;
        if ending.how != "passed" {
            let Unit { config, module, .. } = &batch[ending.usages.len() - 1];
            bail!(
                "{config}.{module} passes in the suite but not alone, so it would kill any mutant"
            );
        }
        for (unit, usage) in batch.iter_mut().zip(ending.usages) {
            let probes = fs::read(folder.path().join(format!("probes-{}", unit.index)));
            let pack = |eight: &[u8]| eight.iter().rfold(0, |byte, probe| byte << 1 | probe);
            (unit.usage, unit.probes) =
                (usage, probes.unwrap_or_default().chunks(8).map(pack).collect());
        }
        Ok(())
    })?;
    Ok(units)
}

/// Runs `units` in order until one kills the mutant, and gives that one too.
pub fn judge<'a>(
    program: &Utf8Path,
    patch: Patch,
    units: &[&'a Unit],
) -> Result<(Fate, Option<&'a Unit>)> {
    let ending = run(program, patch, units, Scratch::new()?.path())?;
    let last = *units.get(ending.usages.len() - 1).context("more units ran than were asked for")?;
    let (status, what) = match ending.how.as_str() {
        "passed" => (Status::Survived, None),
        "time" => (Status::Timeout, Some("took too long")),
        "memory" => (Status::Killed, Some("took too much memory")),
        _ => (Status::Killed, Some("failed")),
    };
    let fate = Fate {
        status,
        status_reason: what
            .map_or_else(String::new, |what| format!("{}.{} {what}", last.config, last.module)),
        tests_completed: ending.usages.len(),
        duration: ending.usages.iter().map(|usage| usage.microseconds).sum::<u64>() / 1000,
    };
    Ok((fate, what.map(|_| last)))
}
