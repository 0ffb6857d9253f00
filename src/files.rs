//! Writing a file so that it is either whole or as it was, and leaving no temporary one behind.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::process;

/// Modes for a new file, before the umask.
pub const DATA: u32 = 0o666;
pub const PROGRAM: u32 = 0o777;

static TEMPORARIES: Mutex<BTreeSet<Utf8PathBuf>> = Mutex::new(BTreeSet::new());

fn temporaries() -> MutexGuard<'static, BTreeSet<Utf8PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn has_temporaries() -> bool {
    !temporaries().is_empty()
}

/// For a process that is interrupted and cannot unwind.
pub fn remove_temporaries() {
    temporaries().iter().for_each(|path| remove(path));
}

/// Removes a file or folder of ours, if that can be done.
pub fn remove(path: &Utf8Path) {
    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}

/// A file or folder that goes when this is dropped.
#[derive(Debug)]
struct Temporary(Utf8PathBuf);

impl Temporary {
    /// Calls `make` with a new name in `folder`.
    fn new<T>(
        folder: &Utf8Path,
        prefix: &str,
        mut make: impl FnMut(&std::path::Path) -> io::Result<T>,
    ) -> Result<(Self, T)> {
        let mut listed = temporaries();
        process::check_interrupt()?;
        let (made, path) = tempfile::Builder::new()
            .prefix(prefix)
            .make_in(camino::absolute_utf8(folder)?, &mut make)?
            .keep()
            .map_err(|error| error.error)?;
        let path = Utf8PathBuf::try_from(path)?;
        listed.insert(path.clone());
        Ok((Self(path), made))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        temporaries().remove(&self.0);
    }
}

/// A private folder that goes, with all in it, when this is dropped.
#[derive(Debug)]
pub struct Scratch(Temporary);

impl Scratch {
    pub fn new() -> Result<Self> {
        let attempt = || {
            let folder = Utf8PathBuf::try_from(tempfile::env::temp_dir().join("."))?;
            Temporary::new(&folder, "th3gen-", |path| DirBuilder::new().mode(0o700).create(path))
        };
        Ok(Self(attempt().with_context(process::no_temporary_files)?.0))
    }

    pub fn path(&self) -> &Utf8Path {
        &self.0.0
    }
}

/// The next contents of a file, which lie beside it until they are committed.
pub struct Draft {
    /// With links followed.
    target: Utf8PathBuf,
    /// `None` for a device such as `/dev/null`, which is written in place.
    temporary: Option<Temporary>,
}

impl Draft {
    pub fn new(
        path: &Utf8Path,
        mode: u32,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let attempt = || -> Result<Self> {
            let (draft, file) = Self::open(path, mode)?;
            let mut out = BufWriter::with_capacity(1 << 16, file);
            fill(&mut out)?;
            out.flush()?;
            Ok(draft)
        };
        attempt().with_context(|| format!("cannot write {path}"))
    }

    fn open(path: &Utf8Path, mode: u32) -> Result<(Self, File)> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((Self { target: path.into(), temporary: None }, File::create(path)?));
        }
        let target = path.canonicalize_utf8().or_else(|_| camino::absolute_utf8(path))?;
        let create = |path: &_| File::options().write(true).create_new(true).mode(mode).open(path);
        let folder = target.parent().context("it has no folder")?;
        let (temporary, file) = Temporary::new(folder, ".th3gen-", create)?;
        if let Some(metadata) = existing.filter(|_| mode == DATA) {
            file.set_permissions(metadata.permissions())?;
        }
        Ok((Self { target, temporary: Some(temporary) }, file))
    }

    fn commit(self) -> Result<()> {
        let Self { target, temporary: Some(temporary) } = self else { return Ok(()) };
        fs::rename(&temporary.0, &target).with_context(|| format!("cannot write {target}"))
    }
}

/// Replaces `path` with what `fill` writes.
pub fn write_whole(
    path: &Utf8Path,
    mode: u32,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    commit_all([Draft::new(path, mode, fill)?])
}

/// For files that belong together: none changes unless all could be written.
pub fn commit_all(drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
    process::check_interrupt()?;
    drafts.into_iter().try_for_each(Draft::commit)
}

pub fn make_folder(folder: &Utf8Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {folder}"))
}

/// Fails now, and not after a long run, if `path` could not be written.
pub fn check_writable(path: &Utf8Path) -> Result<()> {
    ensure!(!path.is_dir(), "cannot write {path}: it is a folder");
    // Opening a pipe would wait for its reader, and closing it would end the reading.
    if path.is_file() || !path.exists() {
        Draft::new(path, DATA, |_| Ok(()))?;
    }
    Ok(())
}
