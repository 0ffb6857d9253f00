//! A plan's objects, and programs linked from them.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::Plan;
use crate::emit;
use crate::files::{self, Scratch};
use crate::inputs::Location;
use crate::run::pool;
use crate::toolchain::{Cache, Library, Messages, Toolchain};

/// What a tool adds to the user's flags.
#[derive(Debug, Clone, Default)]
pub struct ExtraFlags {
    pub sqlite: Vec<String>,
    /// For the runtime and the modules.
    pub harness: Vec<String>,
    pub linker: Vec<String>,
    /// Whether [`Build::sqlite`] is to be assembly, for a tool that links by itself.
    pub stops_at_assembly: bool,
}

impl ExtraFlags {
    /// Keeps long fault loops from forking, for tools that must see all that SQLite does.
    pub fn in_one_process() -> Self {
        Self { harness: vec!["-DTH3_OMIT_FORK".into()], ..Self::default() }
    }
}

#[derive(Debug)]
pub struct Build {
    pub toolchain: Toolchain,
    /// The modules, the runtime and the user's code, in the order of linking.
    pub objects: Vec<Utf8PathBuf>,
    /// `None` for the system's library.
    pub sqlite: Option<Utf8PathBuf>,
    pub scratch: Scratch,
    programs: AtomicUsize,
}

impl Build {
    /// Finds the tools, and compiles nothing yet.
    pub fn prepare(plan: &Plan) -> Result<Self> {
        let scratch = Scratch::new()?;
        let toolchain =
            Toolchain::new(&plan.words.build, &plan.build, Cache::open(scratch.path())?)?;
        Ok(Self {
            toolchain,
            objects: Vec::new(),
            sqlite: None,
            scratch,
            programs: AtomicUsize::new(0),
        })
    }

    /// Compiles whatever the cache lacks.
    pub fn compile(
        &mut self,
        plan: &Plan,
        extra: &ExtraFlags,
        messages: Messages<'_>,
    ) -> Result<()> {
        if let Some(trouble) = &self.toolchain.cache.trouble {
            messages(&format!("note: nothing is cached (see TH3GEN_CACHE): {trouble}"));
        }
        let (suite, runtime) =
            (self.scratch.path().join("suite.c"), self.scratch.path().join("runtime.c"));
        files::write_whole(&suite, files::DATA, |out| emit::suite(&plan.suite, out))?;
        files::write_whole(&runtime, files::DATA, |out| out.write_all(emit::runtime().as_bytes()))?;
        // A module may include a header that lies beside it.
        let on_disk =
            plan.words.modules.iter().filter(|module| matches!(module, Location::Disk(_)));
        let folders = BTreeSet::from_iter(on_disk.map(|module| module.folder().path().join(".")));
        let includes =
            folders.into_iter().flat_map(|folder| ["-iquote".to_owned(), folder.into_string()]);

        // SQLite takes longest, so it starts first.
        let mut inputs = match &self.toolchain.sqlite.library {
            Library::Amalgamation(path) | Library::Prebuilt(path) => {
                vec![(path.clone(), extra.sqlite.clone())]
            }
            Library::System => Vec::new(),
        };
        let has_sqlite = !inputs.is_empty();
        let first = inputs.first().map(|(path, _)| path.clone());
        let assembly_of = first.as_ref().filter(|_| extra.stops_at_assembly);
        inputs.push((suite, extra.harness.iter().cloned().chain(includes).collect()));
        inputs.push((runtime, extra.harness.clone()));
        inputs.extend(self.toolchain.code.iter().map(|path| (path.clone(), Vec::new())));
        self.objects =
            pool::map(plan.build.jobs(), inputs, |(path, flags)| match path.extension() {
                Some("c") if assembly_of == Some(&path) => {
                    self.toolchain.assembly(&path, &flags, messages)
                }
                Some("c") => self.toolchain.object(&path, &flags, messages),
                _ => Ok(path),
            })?;
        self.toolchain.linker_flags.extend(extra.linker.iter().cloned());
        self.sqlite = has_sqlite.then(|| self.objects.remove(0));
        Ok(())
    }

    pub fn sqlite_object(&self) -> Result<&Utf8Path> {
        self.sqlite.as_deref().context("the system's SQLite has no object")
    }

    /// Links a new program in the scratch folder, with these run options baked in.
    pub fn link(&self, options: &[String], messages: Messages<'_>) -> Result<Utf8PathBuf> {
        let folder =
            self.scratch.path().join(self.programs.fetch_add(1, Ordering::Relaxed).to_string());
        let (baked, program) = (folder.join("options.c"), folder.join("prog"));
        fs::create_dir(&folder)
            .and_then(|()| fs::write(&baked, emit::options(options)))
            .with_context(|| format!("cannot write {baked}"))?;
        let inputs: Vec<_> =
            [&baked].into_iter().chain(&self.objects).chain(&self.sqlite).cloned().collect();
        self.toolchain.link(&inputs, &program, messages)?;
        // A compiler for Windows adds the extension by itself.
        Ok(if program.exists() { program } else { program.with_extension("exe") })
    }
}
