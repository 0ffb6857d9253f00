//! A file or folder, on disk or built in.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::builtin;
use crate::problem::Problem;
use crate::suite::{MAX_FILE_BYTES, Source};

pub(super) const BUILTIN_PREFIX: &str = "lib:";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Disk(Utf8PathBuf),
    Builtin(Utf8PathBuf),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disk(path) => write!(f, "{path}"),
            Self::Builtin(path) => write!(f, "{BUILTIN_PREFIX}{path}"),
        }
    }
}

impl Location {
    pub fn current_folder() -> Self {
        Self::Disk(Utf8PathBuf::new())
    }

    pub fn path(&self) -> &Utf8Path {
        let (Self::Disk(path) | Self::Builtin(path)) = self;
        path
    }

    fn builtin(path: &Utf8Path) -> Self {
        let mut plain = Utf8PathBuf::new();
        for component in path.components() {
            match component {
                Utf8Component::ParentDir => _ = plain.pop(),
                Utf8Component::Normal(name) => plain.push(name),
                _ => {}
            }
        }
        Self::Builtin(plain)
    }

    /// What `word` names, as seen from this folder.
    pub fn join(&self, word: &str) -> Self {
        match (word.strip_prefix(BUILTIN_PREFIX), self) {
            (Some(path), _) => Self::builtin(path.into()),
            (None, Self::Builtin(folder)) => Self::builtin(&folder.join(word)),
            (None, Self::Disk(folder)) => Self::Disk(folder.join(word)),
        }
    }

    /// As [`Self::join`], but a bare name that is not here is the built-in one in `configs`.
    pub fn join_or_preset(&self, word: &str) -> Self {
        let here = self.join(word);
        let preset = Self::builtin(&Utf8Path::new("configs").join(word));
        if !word.contains('/') && !here.is_file() && preset.is_file() { preset } else { here }
    }

    pub fn folder(&self) -> Self {
        let parent = self.path().parent().unwrap_or(self.path()).to_owned();
        match self {
            Self::Disk(_) => Self::Disk(parent),
            Self::Builtin(_) => Self::Builtin(parent),
        }
    }

    /// The extension in lower case, as Windows and FAT volumes may change it.
    pub fn extension(&self) -> String {
        self.path().extension().unwrap_or("").to_ascii_lowercase()
    }

    /// Equal for two names of one file.
    pub fn identity(&self) -> Self {
        match self {
            Self::Disk(path) => {
                let real = Utf8Path::new(".").join(path).canonicalize_utf8();
                Self::Disk(real.unwrap_or_else(|_| path.clone()))
            }
            Self::Builtin(_) => self.clone(),
        }
    }

    pub fn is_file(&self) -> bool {
        match self {
            Self::Disk(path) => path.exists() && !path.is_dir(),
            Self::Builtin(path) => builtin::FILES.contains_key(path.as_str()),
        }
    }

    pub fn is_folder(&self) -> bool {
        match self {
            Self::Disk(path) => Utf8Path::new(".").join(path).is_dir(),
            Self::Builtin(path) => builtin::files_under(path.as_str()).next().is_some(),
        }
    }

    /// The file's bytes, unless there are more than `limit`.
    pub fn read(&self, limit: u64) -> Result<Cow<'static, [u8]>, Problem> {
        let unreadable =
            |why: &dyn fmt::Display| Problem::new(format!("cannot read {self}: {why}"));
        let Self::Disk(path) = self else {
            let bytes = builtin::FILES.get(self.path().as_str());
            return bytes
                .map(|bytes| Cow::Borrowed(*bytes))
                .ok_or_else(|| unreadable(&"no such file"));
        };
        let too_large = || {
            Problem::new(format!("{self} is over the limit of {} MiB", limit >> 20))
                .hint("split it into smaller files")
        };
        let file = File::open(path).map_err(|error| unreadable(&error))?;
        let size = file.metadata().map_err(|error| unreadable(&error))?.len();
        if size > limit {
            return Err(too_large());
        }
        // A pipe or a device does not tell its size.
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes.into()) }
    }

    pub fn read_text(&self) -> Result<Source, Problem> {
        Source::decode(&self.to_string(), &self.read(MAX_FILE_BYTES)?)
    }
}
