//! Which SQLite is under test, and where its header is.

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem;

use super::{Amalgamation, Cache};
use crate::inputs::builtin;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Library {
    Amalgamation(Utf8PathBuf),
    /// An object, an archive or a shared library.
    Prebuilt(Utf8PathBuf),
    System,
}

#[derive(Debug, Clone)]
pub struct Sqlite {
    pub library: Library,
    /// The folder with `sqlite3.h`, unless the compiler is to find it.
    pub header_folder: Option<Utf8PathBuf>,
}

fn read(path: &Utf8Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {path}"))
}

fn is_amalgamation(path: &Utf8Path) -> Result<bool> {
    if path.extension() != Some("c") {
        return Ok(false);
    }
    let source = read(path)?;
    let is_defined_at = |at: usize| {
        let line = source[..at].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        line.iter().filter(|byte| !byte.is_ascii_whitespace()).eq(b"#define")
    };
    Ok(memmem::find_iter(&source, "SQLITE_AMALGAMATION").any(is_defined_at))
}

/// The copy of `sqlite3.h` that an amalgamation holds.
fn header_within(source: &[u8]) -> Option<String> {
    let source = String::from_utf8_lossy(source);
    let (_, rest) = source.split_once("/************** Begin file sqlite3.h ")?;
    let (header, _) = rest.split_once("/************** End of sqlite3.h ")?;
    // The amalgamation defines the variables that the header only declares.
    let declare =
        |line: &str| match line.strip_prefix("SQLITE_API ").filter(|_| !line.contains('(')) {
            Some(variable) => {
                format!("extern {};\n", variable.split([';', '=']).next().unwrap_or(variable))
            }
            None => format!("{line}\n"),
        };
    Some(header.lines().skip(1).map(declare).collect())
}

impl Sqlite {
    /// The amalgamation, for `what`, which goes by the compiler's line numbers.
    pub fn source(&self, what: &str) -> Result<Amalgamation> {
        let Library::Amalgamation(path) = &self.library else {
            bail!("{what} needs SQLite's source: name an amalgamation, not a built library");
        };
        let source = Amalgamation::read(path)?;
        if let Some(index) = source.lines().iter().position(|line| line.starts_with("#line ")) {
            bail!(
                "{path}:{}: {what} needs an amalgamation with no `#line`: delete those",
                index + 1
            );
        }
        Ok(source)
    }

    /// Chooses by `--sqlite`, or takes an amalgamation out of `code`, or else the bundled one.
    /// `includes` are the user's `-I` folders.
    pub fn choose(
        option: Option<&Utf8Path>,
        code: &mut Vec<Utf8PathBuf>,
        includes: &[Utf8PathBuf],
        cache: &Cache,
    ) -> Result<Self> {
        let mut named = Vec::from_iter(option.map(Utf8Path::to_owned));
        for path in std::mem::take(code) {
            if is_amalgamation(&path)? { &mut named } else { &mut *code }.push(path);
        }
        named.dedup_by_key(|path| path.canonicalize_utf8().unwrap_or_else(|_| path.clone()));
        let path = match &named[..] {
            [] => cache.files(&builtin::sqlite())?.join("sqlite3.c"),
            [path] if path == "system" => {
                return Ok(Self { library: Library::System, header_folder: None });
            }
            [path] if path.is_file() => camino::absolute_utf8(path)?,
            [path] => {
                bail!("--sqlite {path}: no such file; name sqlite3.c, a library, or `system`")
            }
            [first, second, ..] => {
                bail!("both {first} and {second} are an SQLite to test: name only one")
            }
        };
        let beside = path.parent().unwrap_or(&path).to_owned();
        let mut folders =
            [beside.clone(), beside.join("../include")].into_iter().chain(includes.to_vec());
        let mut header_folder = folders.find(|folder| folder.join("sqlite3.h").is_file());
        if path.extension() != Some("c") {
            return Ok(Self { library: Library::Prebuilt(path), header_folder });
        }
        if header_folder.is_none()
            && let Some(header) = header_within(&read(&path)?)
        {
            header_folder = Some(cache.files(&[("sqlite3.h", header)])?);
        }
        Ok(Self { library: Library::Amalgamation(path), header_folder })
    }
}
