//! Which of SQLite's branches a run takes.

mod gcov;
mod model;
pub mod text;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
pub use model::{Coverage, Tally};

use crate::make::{Build, ExtraFlags};
use crate::toolchain::Amalgamation;

/// Instruments a build, and reads what its processes counted.
pub struct Meter {
    pub source: Amalgamation,
    gcov: PathBuf,
    /// Where this run's processes leave their counts, apart from the object that runs share.
    folder: Utf8PathBuf,
}

impl Meter {
    pub fn new(build: &Build) -> Result<Self> {
        let source = Amalgamation::read(build.toolchain.sqlite.source("--coverage")?)?;
        if build.toolchain.compiler.is_clang {
            bail!("--coverage needs gcc");
        }
        let folder = build.scratch.path().join("counts");
        std::fs::create_dir(&folder)?;
        Ok(Self { source, gcov: build.toolchain.compiler.companion("gcov")?, folder })
    }

    pub fn flags(&self) -> ExtraFlags {
        let flags = vec!["--coverage".to_owned()];
        // A forked fault loop's children do not hand back their counts.
        ExtraFlags { sqlite: flags.clone(), harness: vec!["-DTH3_OMIT_FORK".into()], linker: flags }
    }

    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        gcov::environment(&self.folder)
    }

    /// The sum of all processes' counts.
    pub fn read(&self, build: &Build) -> Result<Coverage> {
        let object = build.sqlite.as_deref().expect("an amalgamation has an object");
        let coverage = gcov::read(&self.gcov, object, &self.folder, &self.source)?;
        if coverage.core(&self.source).total == 0 {
            bail!("no branch lies in {}: has it `#line` directives?", self.source.path);
        }
        Ok(coverage)
    }
}
