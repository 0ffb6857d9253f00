//! Test programs made from SQLite's assembly, and where their branches lie.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use object::{Object, ObjectSection, ObjectSymbol};

use super::assembly::{ANCHOR, LABEL};
use super::{Mutant, x86_64};
use crate::emit;
use crate::make::{Build, ExtraFlags, Plan};
use crate::toolchain::Messages;

/// For the build whose SQLite is assembly. Lines are all that `-g1` adds.
pub fn flags() -> ExtraFlags {
    let mut flags = ExtraFlags::in_one_process();
    flags.harness.push("-DTH3_NO_MAIN".into());
    ExtraFlags { sqlite: vec!["-g1".into()], stops_at_assembly: true, ..flags }
}

/// All of a program but SQLite.
pub struct Linker<'a> {
    build: &'a Build,
    objects: Vec<Utf8PathBuf>,
}

impl<'a> Linker<'a> {
    pub fn new(plan: &Plan, build: &'a Build, messages: Messages<'_>) -> Result<Self> {
        let mut objects = build.objects.clone();
        let options = emit::options(&plan.run.words());
        for (name, text) in [("driver.c", include_str!("driver.c")), ("options.c", &options)] {
            let source = build.scratch.path().join(name);
            fs::write(&source, text)?;
            objects.push(build.toolchain.object(&source, &[], messages)?);
        }
        Ok(Self { build, objects })
    }

    /// Assembles `text` and links `program`, with nothing kept.
    pub fn link_anew(&self, text: &str, program: &Utf8Path) -> Result<()> {
        let object = program.with_extension("o");
        self.build.toolchain.assemble(text, &object, &|_| {})?;
        self.link(object, program, &|_| {})
    }

    /// The same through the cache, for a program of this name in the scratch folder.
    pub fn link_cached(
        &self,
        text: &str,
        name: &str,
        messages: Messages<'_>,
    ) -> Result<Utf8PathBuf> {
        let program = self.build.scratch.path().join(name);
        self.link(self.build.toolchain.assembled(text, messages)?, &program, messages)?;
        Ok(program)
    }

    fn link(&self, sqlite: Utf8PathBuf, program: &Utf8Path, messages: Messages<'_>) -> Result<()> {
        self.build.toolchain.link(&[&self.objects[..], &[sqlite]].concat(), program, messages)
    }
}

/// Bytes to write into a running program.
#[derive(Debug, Clone, Copy, Default)]
pub struct Patch {
    /// From the anchor.
    pub distance: i64,
    pub bytes: &'static [u8],
}

/// The branches of a labelled program, by their index: where each is, and its first bytes.
pub struct Sites(HashMap<usize, (i64, Vec<u8>)>);

impl Sites {
    pub fn read(program: &[u8]) -> Result<Self> {
        let file = object::File::parse(program)?;
        let anchor =
            file.symbol_by_name(ANCHOR).context("the program is stripped: leave out -s")?;
        let sites = file.symbols().filter_map(|symbol| {
            let index = symbol.name().ok()?.strip_prefix(LABEL)?.parse().ok()?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let code = section.data_range(symbol.address(), 2).ok()??;
            Some((
                index,
                (symbol.address().wrapping_sub(anchor.address()).cast_signed(), code.into()),
            ))
        });
        Ok(Self(sites.collect()))
    }

    pub fn patch(&self, mutant: &Mutant<'_>) -> Result<Patch> {
        let patch = self.0.get(&mutant.branch).and_then(|(distance, code)| {
            Some(Patch { distance: *distance, bytes: x86_64::patch(code, mutant.change)? })
        });
        patch.with_context(|| format!("cannot find {} in the program; try --reassemble", mutant.id))
    }
}
