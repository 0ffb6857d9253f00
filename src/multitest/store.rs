//! The folder that holds each line's products and outcome, and remembers an interrupted run.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::LineResult;
use crate::files;
use crate::report::identity::Identity;
use crate::results::Shard;

/// Shows that the folder is ours to write in, and is the lock on it.
const MARK: &str = ".th3gen-multitest";
const OUTCOME: &str = "outcome.json";

#[derive(Serialize, Deserialize)]
pub struct Kept {
    /// What the line was run on.
    pub identity: Identity,
    pub result: LineResult,
}

pub struct Store {
    /// As the user named it.
    pub root: Utf8PathBuf,
    /// Sets apart what shards with one root must not share.
    suffix: String,
    _locks: [File; 2],
}

/// Removes a file of ours, if it is there.
pub fn remove(path: &Utf8Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => bail!("cannot remove {path}: {error}"),
        _ => Ok(()),
    }
}

impl Store {
    /// The shards of one run may have it open together.
    pub fn open(root: &Utf8Path, shard: Shard) -> Result<Self> {
        let unwritable = || format!("cannot write in {root}; choose a folder with --dir");
        fs::create_dir_all(root).with_context(unwritable)?;
        let is_empty = root.read_dir().with_context(unwritable)?.next().is_none();
        ensure!(
            is_empty || root.join(MARK).is_file(),
            "{root} holds files that multitest did not make; choose another folder with --dir"
        );
        let suffix = match shard {
            Shard::WHOLE => String::new(),
            Shard { index, count } => format!("-{index}-of-{count}"),
        };
        let lock = |name: &str, is_shared: bool| {
            let file = File::options().read(true).append(true).create(true).open(root.join(name));
            let file = file.with_context(unwritable)?;
            match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
                Err(TryLockError::WouldBlock) => {
                    bail!("another multitest is using {root}; choose a folder with --dir")
                }
                // Some network file systems have no locks.
                _ => Ok(file),
            }
        };
        let locks = [lock(MARK, shard != Shard::WHOLE)?, lock(&format!(".lock{suffix}"), false)?];
        Ok(Self { root: root.into(), suffix, _locks: locks })
    }

    fn unfinished(&self) -> Utf8PathBuf {
        self.root.join(format!("unfinished{}", self.suffix))
    }

    pub fn was_interrupted(&self) -> bool {
        self.unfinished().exists()
    }

    pub fn begin(&self) -> Result<()> {
        files::write_whole(&self.unfinished(), files::DATA, |_| Ok(()))
    }

    pub fn end(&self) -> Result<()> {
        remove(&self.unfinished())
    }

    /// An empty folder for building from a source tree.
    pub fn workshop(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = camino::absolute_utf8(self.root.join(format!("{name}{}", self.suffix)))?;
        let emptied = if folder.exists() { fs::remove_dir_all(&folder) } else { Ok(()) };
        emptied
            .and_then(|()| fs::create_dir(&folder))
            .with_context(|| format!("cannot make {folder}"))?;
        Ok(folder)
    }

    /// `None` if the line has not ended, or its record is damaged.
    pub fn kept(&self, label: &str) -> Option<Kept> {
        serde_json::from_slice(&fs::read(self.root.join(label).join(OUTCOME)).ok()?).ok()
    }

    pub fn keep(&self, kept: &Kept) -> Result<()> {
        let path = self.root.join(&kept.result.label).join(OUTCOME);
        files::write_whole(&path, files::DATA, |out| Ok(serde_json::to_writer(out, kept)?))
    }

    pub fn forget(&self, label: &str) -> Result<()> {
        remove(&self.root.join(label).join(OUTCOME))
    }
}
