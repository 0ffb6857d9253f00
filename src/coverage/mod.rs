//! Which of SQLite's branches a run takes.

mod arcs;
mod by_unit;
mod gcov;
pub mod lcov;
mod llvm;
pub mod minimal;
mod model;
pub mod text;
mod vdbe;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
pub use by_unit::{ByUnit, Run};
use camino::Utf8PathBuf;
use llvm::Llvm;
pub use model::{Coverage, Line, Tally};
pub use vdbe::VdbeCoverage;

use crate::make::{Build, ExtraFlags};
use crate::process;
use crate::toolchain::Amalgamation;

const NO_COUNTS: &str =
    "the program left no coverage counts: it must end by `exit`, and see this machine's files";

enum Tool {
    Gcov(PathBuf),
    Llvm(Llvm),
}

/// Instruments a build, and reads what its processes counted.
pub struct Meter {
    pub source: Amalgamation,
    tool: Tool,
    /// Where this run's processes leave their counts, apart from the object that runs share.
    folder: Utf8PathBuf,
}

impl Meter {
    pub fn new(build: &Build, has_mcdc: bool) -> Result<Self> {
        let source = build.toolchain.sqlite.source("coverage")?;
        let compiler = &build.toolchain.compiler;
        let tool = match compiler.is_clang {
            true => Tool::Llvm(Llvm::new(compiler, has_mcdc)?),
            false if has_mcdc => bail!("--mcdc needs clang 18 or later: add CC=clang-19"),
            false => Tool::Gcov(compiler.companion("gcov")?),
        };
        let folder = build.scratch.path().join("counts");
        std::fs::create_dir(&folder)?;
        Ok(Self { source, tool, folder })
    }

    pub fn flags(&self) -> ExtraFlags {
        let flags = match &self.tool {
            Tool::Gcov(_) => vec!["--coverage".to_owned()],
            Tool::Llvm(llvm) => llvm.flags(),
        };
        ExtraFlags { sqlite: flags.clone(), linker: flags, ..ExtraFlags::in_one_process() }
    }

    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        match self.tool {
            Tool::Gcov(_) => gcov::environment(&self.folder),
            Tool::Llvm(_) => Llvm::environment(&self.folder),
        }
    }

    /// The sum of all processes' counts.
    pub fn read(&self, build: &Build) -> Result<Coverage> {
        let (object, source) = (build.sqlite_object()?, &self.source);
        let coverage = match &self.tool {
            Tool::Gcov(gcov) => gcov::read(gcov, object, &self.folder, source)?,
            Tool::Llvm(llvm) => llvm.read(object, &self.folder, source)?,
        };
        if coverage.core(source, Line::tally).total == 0 {
            bail!("no branch was found in {}", source.path);
        }
        Ok(coverage)
    }
}

/// What a tool prints, if it succeeds.
fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = process::run(command)?;
    if !output.status.success() {
        bail!("{} failed: {}", command.get_program().display(), output.stderr.trim_end());
    }
    Ok(output.stdout)
}
