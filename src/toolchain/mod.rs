//! Compiling and linking. The user's flags are the only ones that shape the code.

mod amalgamation;
mod cache;
mod compiler;
pub mod packages;
mod sqlite;
mod target;

use std::process::Command;

pub use amalgamation::{Amalgamation, Origin};
use anyhow::{Context, Result, bail};
pub use cache::Cache;
use camino::{Utf8Path, Utf8PathBuf};
pub use compiler::Compiler;
pub use sqlite::{Library, Sqlite};

use crate::inputs::options::BuildOptions;
use crate::inputs::{BuildWords, Flag, Location, builtin};
use crate::process;

/// Words that only the linker reads, so that they do not make a cached object stale.
const LINKER_PREFIXES: [&str; 3] = ["-L", "-T", "-Wl,"];

const OBJECT: &str = "object.o";
const ASSEMBLY: &str = "assembly.s";

/// Takes a line about the build, for the user.
pub type Messages<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub compiler: Compiler,
    pub cache: Cache,
    pub sqlite: Sqlite,
    /// For compiling and for linking.
    pub flags: Vec<String>,
    pub linker_flags: Vec<String>,
    libraries: Vec<String>,
    /// The user's own sources, objects and libraries.
    pub code: Vec<Utf8PathBuf>,
}

/// A path that tools can read, even for what is built in.
pub fn on_disk(location: &Location, cache: &Cache) -> Result<Utf8PathBuf> {
    let Location::Builtin(path) = location else { return Ok(location.path().to_owned()) };
    // With its neighbours, which it may include.
    let folder = path.parent().unwrap_or(path);
    Ok(cache.files(&Vec::from_iter(builtin::files_under(folder.as_str())))?.join(path))
}

/// The source's folder, from the quote to the last slash, in the first line marker of preprocessed
/// text. Each compiler has its own way to escape it.
fn folder_as_spelt(preprocessed: &[u8]) -> Option<&[u8]> {
    let marker = preprocessed.strip_prefix(b"# ")?.split(|byte| *byte == b'\n').next()?;
    marker.get(memchr::memchr(b'"', marker)?..=memchr::memrchr(b'/', marker)?)
}

impl Toolchain {
    pub fn new(words: &BuildWords, options: &BuildOptions, cache: Cache) -> Result<Self> {
        let (mut flags, mut linker_flags, mut libraries) = (Vec::new(), Vec::new(), Vec::new());
        let mut includes = Vec::new();
        for flag in &words.flags {
            let words = match flag {
                Flag::Plain(word) => vec![word.clone()],
                Flag::Path(option, location) => {
                    let path = on_disk(location, &cache)?;
                    includes.extend(matches!(*option, "-I" | "-isystem").then(|| path.clone()));
                    vec![(*option).to_owned(), path.into_string()]
                }
            };
            let is_linkers = LINKER_PREFIXES.iter().any(|prefix| words[0].starts_with(prefix));
            match words[0].starts_with("-l") {
                true => libraries.extend(words),
                false if is_linkers => linker_flags.extend(words),
                false => flags.extend(words),
            }
        }
        let has_cpu =
            flags.iter().any(|flag| flag.starts_with("-mcpu=") || flag.starts_with("-march="));
        let compiler =
            Compiler::find(words.compiler.as_deref(), options.target.as_deref(), has_cpu)?;
        let mut code =
            words.code.iter().map(|each| on_disk(each, &cache)).collect::<Result<_>>()?;
        let sqlite = Sqlite::choose(options.sqlite.as_deref(), &mut code, &includes, &cache)?;
        // SQLite's extensions and mathematical functions need it.
        if !flags.iter().any(|flag| flag == "-nostdlib" || flag == "-nodefaultlibs") {
            libraries.push("-lm".into());
        }
        Ok(Self { compiler, cache, sqlite, flags, linker_flags, libraries, code })
    }

    /// The compiler with the user's flags, and `sqlite3.h` in reach.
    pub fn command(&self) -> Command {
        let mut command = self.compiler.command();
        command.args(self.sqlite.header_folder.iter().flat_map(|folder| ["-I", folder.as_str()]));
        command.args(&self.flags);
        command
    }

    /// Runs a step of the build, showing its command and whatever it says.
    pub fn run(&self, command: &mut Command, messages: Messages<'_>) -> Result<()> {
        messages(&process::show(command));
        let output = process::run(command)?;
        let said = String::from_utf8_lossy(&output.stdout).into_owned() + &output.stderr;
        if !output.status.success() {
            bail!(
                "the build failed with {}\n{}",
                process::describe(output.status),
                said.trim_end()
            );
        }
        if !said.is_empty() {
            messages(said.trim_end());
        }
        Ok(())
    }

    pub fn preprocess(&self, source: &Utf8Path, extra_flags: &[String]) -> Result<Vec<u8>> {
        let output = process::run(self.command().args(extra_flags).arg("-E").arg(source))?;
        if !output.status.success() {
            bail!("the build failed: cannot preprocess {source}\n{}", output.stderr.trim_end());
        }
        Ok(output.stdout)
    }

    /// A hash of all that decides what `source` compiles to. It covers the preprocessed text, so no
    /// change in any header goes unseen, but not the folder, so that a copy finds the same object.
    fn key(&self, source: &Utf8Path, extra_flags: &[String]) -> Result<blake3::Hash> {
        let preprocessed = self.preprocess(source, &[extra_flags, &["-dD".into()]].concat())?;
        let mut key = blake3::Hasher::new();
        key.update(self.compiler.identity.as_bytes());
        key.update(
            process::show(self.compiler.command().args(&self.flags).args(extra_flags)).as_bytes(),
        );
        // Such as a specs file, a profile or a sanitizer's ignore list.
        for named in self.flags.iter().filter_map(|flag| flag.split_once('=')) {
            key.update(&std::fs::read(named.1).unwrap_or_default());
        }
        let mut rest = &preprocessed[..];
        if let Some(folder) = folder_as_spelt(&preprocessed) {
            while let Some(at) = memchr::memmem::find(rest, folder) {
                key.update(&rest[..at]);
                rest = &rest[at + folder.len()..];
            }
        }
        Ok(key.update(rest).finalize())
    }

    /// The object for `source`, compiled unless the cache has it.
    pub fn object(
        &self,
        source: &Utf8Path,
        extra_flags: &[String],
        messages: Messages<'_>,
    ) -> Result<Utf8PathBuf> {
        // The compiler writes gcov's notes beside the object.
        let has_notes = !self.compiler.is_clang && extra_flags.iter().any(|f| f == "--coverage");
        let names: &[&str] = if has_notes { &[OBJECT, "object.gcno"] } else { &[OBJECT] };
        self.compile("-c", names, source, extra_flags, messages)
    }

    /// The assembly for `source`, compiled unless the cache has it.
    pub fn assembly(
        &self,
        source: &Utf8Path,
        extra_flags: &[String],
        messages: Messages<'_>,
    ) -> Result<Utf8PathBuf> {
        self.compile("-S", &[ASSEMBLY], source, extra_flags, messages)
    }

    /// Gives the first of `names`, which are the files that the compiler writes at this `stage`.
    fn compile(
        &self,
        stage: &str,
        names: &[&str],
        source: &Utf8Path,
        extra_flags: &[String],
        messages: Messages<'_>,
    ) -> Result<Utf8PathBuf> {
        let source = camino::absolute_utf8(source)?;
        let key = self.key(&source, extra_flags)?;
        let make = |folder: &Utf8Path| {
            let mut command = self.command();
            command.args(extra_flags).arg(stage).arg(&source).arg("-o").arg(folder.join(names[0]));
            self.run(&mut command, messages)?;
            // If a file was saved meanwhile, this is not what the key stands for.
            Ok(self.key(&source, extra_flags)? == key)
        };
        let key_of_stage = blake3::keyed_hash(key.as_bytes(), stage.as_bytes());
        let folder = self.cache.entry_if_true(key_of_stage, names, make)?;
        Ok(folder.join(names[0]))
    }

    /// Makes `object` from what this toolchain's compiler wrote, or an edited copy of that.
    pub fn assemble(&self, text: &str, object: &Utf8Path, messages: Messages<'_>) -> Result<()> {
        let source = object.with_extension("s");
        std::fs::write(&source, text).with_context(|| format!("cannot write {source}"))?;
        let mut command = self.compiler.command();
        command.args(self.assembler_flags()).arg("-c").arg(&source).arg("-o").arg(object);
        self.run(&mut command, messages)?;
        Ok(std::fs::remove_file(source)?)
    }

    /// As [`Self::assemble`], unless the cache has the object.
    pub fn assembled(&self, text: &str, messages: Messages<'_>) -> Result<Utf8PathBuf> {
        let mut key = blake3::Hasher::new();
        key.update(self.compiler.identity.as_bytes()).update(text.as_bytes());
        key.update(process::show(self.compiler.command().args(self.assembler_flags())).as_bytes());
        let make = |folder: &Utf8Path| self.assemble(text, &folder.join(OBJECT), messages);
        Ok(self.cache.entry(key.finalize(), &[OBJECT], make)?.join(OBJECT))
    }

    fn assembler_flags(&self) -> impl Iterator<Item = &String> {
        self.flags.iter().filter(|flag| flag.starts_with("-Wa,"))
    }

    /// Links `inputs`, which end with SQLite unless it is the system's.
    pub fn link(
        &self,
        inputs: &[Utf8PathBuf],
        program: &Utf8Path,
        messages: Messages<'_>,
    ) -> Result<()> {
        let mut command = self.command();
        command.args(&self.linker_flags).arg("-o").arg(program);
        for input in inputs {
            let input = camino::absolute_utf8(input)?;
            let is_shared = input
                .file_name()
                .is_some_and(|name| name.ends_with(".so") || name.contains(".so."));
            // As an RPATH, not a RUNPATH, which LD_LIBRARY_PATH could lead to another SQLite.
            if let Some(folder) = input.parent().filter(|_| is_shared) {
                command.args([
                    "-Wl,--disable-new-dtags",
                    "-Xlinker",
                    "-rpath",
                    "-Xlinker",
                    folder.as_str(),
                ]);
            }
            command.arg(input);
        }
        command.args((self.sqlite.library == Library::System).then_some("-lsqlite3"));
        self.run(command.args(&self.libraries), messages)
    }
}
