//! Mutation testing: does the suite notice when a branch of SQLite always jumps, or never does?

mod assembly;
mod driver;
mod journal;
mod mutant;
mod order;
mod program;
mod report;
mod select;
mod suppress;
mod trial;
mod x86_64;

use anyhow::{Result, bail, ensure};
pub use assembly::Assembly;
pub use journal::Journal;
pub use mutant::{Change, Fate, Mutant, Status};
pub use report::{Entry, Report};
pub use select::{Selection, Selector};
pub use trial::{Method, Trial};

use crate::make::{Build, Plan};
use crate::toolchain::{Amalgamation, Messages};

/// Takes out the configurations that could put a mutant's bytes on a real disk, and names them.
pub fn keep_to_ram(plan: &mut Plan) -> Result<Vec<String>> {
    let configs = &mut plan.suite.configs;
    let real = configs.extract_if(.., |config| config.storage.is_some() || config.vfs.is_some());
    let names = Vec::from_iter(real.map(|config| config.name));
    if configs.is_empty() {
        bail!("mutants run only on RAM storage: name a configuration with no `storage` or `vfs`");
    }
    Ok(names)
}

/// Refuses a build that cannot be mutated, and gives its source.
pub fn check(plan: &Plan, build: &Build) -> Result<Amalgamation> {
    x86_64::check(&build.toolchain)?;
    ensure!(plan.build.runner.is_none(), "mutants run on this machine, with no --runner");
    let has_main = build.toolchain.flags.iter().any(|flag| flag.contains("TH3_NO_MAIN"));
    ensure!(!has_main, "mutants need a main() of ours: leave out -DTH3_NO_MAIN");
    build.toolchain.sqlite.source("mutation testing")
}

/// Compiles the tests, and gives SQLite's assembly.
pub fn compile(plan: &Plan, build: &mut Build, messages: Messages<'_>) -> Result<String> {
    build.compile(plan, &program::flags(), messages)?;
    Ok(String::from_utf8_lossy(&std::fs::read(build.sqlite_object()?)?).into_owned())
}
