//! Build products kept between runs, by a hash of all that went into them.
//!
//! An entry is a folder, with a lock file beside it. Its seal, a checksum of its key and files, is
//! written last and verified on each use, so an entry that is half made or damaged is made again.

use std::fs::{self, File, TryLockError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use etcetera::BaseStrategy;

use crate::{files, process};

const ENTRIES: &str = "products";
const SEAL: &str = "seal";
/// Past this size, the entries that were used longest ago are removed.
const MAX_BYTES: u64 = 2 << 30;
/// An entry used within this time may be part of a build that is still going on.
const IN_USE: Duration = Duration::from_secs(24 * 60 * 60);
/// Measuring a full cache takes too long to do after each edit.
const TRIM_INTERVAL: Duration = Duration::from_secs(60 * 60);

#[derive(Debug, Clone)]
pub struct Cache {
    folder: Utf8PathBuf,
    /// Why this is not the user's cache, if it is not.
    pub trouble: Option<String>,
}

fn users_folder() -> Result<Utf8PathBuf> {
    let root = match std::env::var_os("TH3GEN_CACHE").filter(|folder| !folder.is_empty()) {
        Some(folder) => folder.into(),
        None => etcetera::choose_base_strategy()?.cache_dir().join("th3gen"),
    };
    let folder = camino::absolute_utf8(root.join(ENTRIES))?;
    let usable = fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    usable.with_context(|| format!("cannot write in {folder}"))?;
    Ok(folder)
}

impl Cache {
    /// The user's cache, or one in `fallback` if that cannot be written.
    pub fn open(fallback: &Utf8Path) -> Result<Self> {
        users_folder().map(|folder| Self { folder, trouble: None }).or_else(|error| {
            let folder = fallback.join(ENTRIES);
            files::make_folder(&folder)?;
            Ok(Self { folder, trouble: Some(format!("{error:#}")) })
        })
    }

    /// The folder of the entry for `key`, which holds the files `names`. If it is missing,
    /// `make` fills it, while other runs that want it wait.
    pub fn entry(
        &self,
        key: blake3::Hash,
        names: &[&str],
        make: impl FnOnce(&Utf8Path) -> Result<()>,
    ) -> Result<Utf8PathBuf> {
        self.entry_if_true(key, names, |folder| make(folder).map(|()| true))
    }

    /// The same, but `make` says whether what it made is true to the key. If not, it serves once.
    pub(super) fn entry_if_true(
        &self,
        key: blake3::Hash,
        names: &[&str],
        make: impl FnOnce(&Utf8Path) -> Result<bool>,
    ) -> Result<Utf8PathBuf> {
        let folder = self.folder.join(&key.to_hex()[..32]);
        let unwritable = || format!("cannot write the cache's {folder} (see TH3GEN_CACHE)");
        let lock = File::create(folder.with_extension("lock")).with_context(unwritable)?;
        // Not a blocking call, which Ctrl-C could not end.
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            process::check_interrupt()?;
            std::thread::sleep(process::POLL);
        }
        lock.set_modified(SystemTime::now()).with_context(unwritable)?;
        let seal = || {
            let mut hasher = blake3::Hasher::new_keyed(key.as_bytes());
            for name in names {
                hasher.update_reader(File::open(folder.join(name))?)?;
            }
            std::io::Result::Ok(hasher.finalize().as_bytes().to_vec())
        };
        if seal().is_ok_and(|seal| fs::read(folder.join(SEAL)).is_ok_and(|kept| kept == seal)) {
            return Ok(folder);
        }
        files::remove(&folder);
        fs::create_dir(&folder).with_context(unwritable)?;
        let fill = || {
            if make(&folder)? {
                seal()
                    .and_then(|seal| fs::write(folder.join(SEAL), seal))
                    .with_context(unwritable)?;
            }
            anyhow::Ok(())
        };
        fill().inspect_err(|_| files::remove(&folder))?;
        self.trim();
        Ok(folder)
    }

    /// A folder that holds these files, for tools that cannot read them from inside the binary.
    pub fn files(&self, files: &[(&str, impl AsRef<[u8]>)]) -> Result<Utf8PathBuf> {
        let mut key = blake3::Hasher::new();
        for (name, bytes) in files {
            key.update(format!("{name}\0{}\0", bytes.as_ref().len()).as_bytes())
                .update(bytes.as_ref());
        }
        let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
        self.entry(key.finalize(), &names, |folder| {
            for (name, bytes) in files {
                let path = folder.join(name);
                files::make_folder(path.parent().unwrap_or(folder))?;
                fs::write(&path, bytes).with_context(|| format!("cannot write {path}"))?;
            }
            Ok(())
        })
    }

    /// Best effort: what cannot be measured or removed stays.
    fn trim(&self) {
        let stamp = self.folder.join("trimmed");
        let since = fs::metadata(&stamp).and_then(|stamp| stamp.modified()).ok();
        if since.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < TRIM_INTERVAL) {
            return;
        }
        let _ = File::create(stamp).and_then(|stamp| stamp.set_modified(SystemTime::now()));
        let Ok(listing) = self.folder.read_dir_utf8() else { return };
        let is_ours = |name: &str| name.len() == 32 && name.bytes().all(|c| c.is_ascii_hexdigit());
        let mut entries: Vec<(Duration, u64, Utf8PathBuf)> = listing
            .flatten()
            .filter(|entry| is_ours(entry.file_name()))
            .filter_map(|entry| {
                let used =
                    fs::metadata(entry.path().with_extension("lock")).ok()?.modified().ok()?;
                let files = walkdir::WalkDir::new(entry.path()).into_iter().flatten();
                let bytes = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
                Some((used.elapsed().unwrap_or_default(), bytes, entry.into_path()))
            })
            .collect();
        entries.sort();
        let mut total = 0;
        for (age, bytes, folder) in entries {
            total += bytes;
            if total > MAX_BYTES && age > IN_USE {
                files::remove(&folder);
                files::remove(&folder.with_extension("lock"));
            }
        }
    }
}
