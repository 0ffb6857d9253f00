//! Trying one mutant against the suite.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::driver::{self, Unit};
use super::order::Order;
use super::program::{Linker, Patch, Sites};
use super::{Assembly, Fate, Mutant, Status};
use crate::files::Scratch;
use crate::make::{Build, Launcher, Plan};
use crate::results::Results;
use crate::toolchain::Messages;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Patch the one program, and run only the units that the mutant can affect.
    Patch,
    /// Assemble and link each mutant, and run the suite in its order.
    Reassemble,
}

pub struct Trial<'a> {
    assembly: &'a Assembly<'a>,
    method: Method,
    linker: Linker<'a>,
    /// Unmutated, with a label at each branch.
    program: Utf8PathBuf,
    sites: Sites,
    /// Changes with the program.
    pub identity: blake3::Hash,
}

impl<'a> Trial<'a> {
    pub fn new(
        plan: &Plan,
        build: &'a Build,
        assembly: &'a Assembly<'a>,
        method: Method,
        messages: Messages<'_>,
    ) -> Result<Self> {
        let linker = Linker::new(plan, build, messages)?;
        let program = linker.link_cached(&assembly.labelled(), "labelled", messages)?;
        let bytes = std::fs::read(&program)?;
        let identity = blake3::Hasher::new().update(&bytes).update(&[method as u8]).finalize();
        Ok(Self { assembly, method, linker, sites: Sites::read(&bytes)?, program, identity })
    }

    /// The results of the suite with no mutant, as `make` would get them.
    pub fn baseline(&self, plan: &Plan, build: &Build) -> Result<Results> {
        Launcher::new(plan, false)?.run(build, Some(self.program.clone()), &|_| {}, |_, _| Ok(()))
    }

    /// What each unit of the baseline takes and, for patching, which ways its branches go.
    pub fn units(
        &self,
        baseline: &Results,
        jobs: usize,
        messages: Messages<'_>,
    ) -> Result<Vec<Unit>> {
        let program = match self.method {
            Method::Patch => {
                &self.linker.link_cached(&self.assembly.probed(), "probed", messages)?
            }
            Method::Reassemble => &self.program,
        };
        driver::measure(program, baseline, jobs)
    }

    /// What gives the fate of a mutant. Many threads may call it.
    pub fn judge<'u>(&self, units: &'u [Unit]) -> impl Fn(&Mutant<'u>) -> Result<Fate> + Sync {
        let order = Order::new(units);
        move |mutant| {
            if self.method == Method::Reassemble {
                let folder = Scratch::new()?;
                let program = folder.path().join("mutant");
                self.linker
                    .link_anew(&self.assembly.mutated(mutant.branch, mutant.change), &program)?;
                return Ok(driver::judge(&program, Patch::default(), &Vec::from_iter(units))?.0);
            }
            let suspects = order.suspects(mutant);
            if suspects.is_empty() {
                return Ok(Fate::untried(Status::NoCoverage, ""));
            }
            let (fate, killer) =
                driver::judge(&self.program, self.sites.patch(mutant)?, &suspects)?;
            killer.inspect(|killer| order.note_kill(mutant, killer));
            Ok(fate)
        }
    }
}
