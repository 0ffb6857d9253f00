//! Writing a file so that it is either whole or as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

/// Modes for a new file, before the umask.
pub const DATA: u32 = 0o666;
pub const PROGRAM: u32 = 0o777;

/// Replaces `path` with what `fill` writes. A device such as `/dev/null` is written in place.
pub fn write_whole(
    path: &Utf8Path,
    mode: u32,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write_to = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.flush()
    };
    let attempt = || -> Result<()> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(write_to(&File::create(path)?)?);
        }
        let target = path.canonicalize_utf8().or_else(|_| camino::absolute_utf8(path))?;
        let folder = target.parent().context("it has no folder")?;
        let draft = tempfile::Builder::new()
            .prefix(".th3gen-")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        if let Some(metadata) = existing.filter(|_| mode == DATA) {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        write_to(draft.as_file())?;
        crate::process::check_interrupt()?;
        draft.persist(&target)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {path}"))
}

/// A folder that goes, with all in it, when this is dropped.
#[derive(Debug)]
pub struct Scratch {
    path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let guard = tempfile::Builder::new()
            .prefix("th3gen-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        Ok(Self { path: camino::absolute_utf8(guard.path())?, _guard: guard })
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }
}
