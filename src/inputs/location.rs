//! A file or folder, on disk or built in.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::Read;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::builtin;
use crate::problem::Problem;
use crate::suite::{MAX_FILE_BYTES, Source};

const BUILTIN_PREFIX: &str = "lib:";

/// As in a shell: a star stops at a slash and passes over hidden files.
const GLOB_OPTIONS: glob::MatchOptions = glob::MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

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
                Self::Disk(path.canonicalize_utf8().unwrap_or_else(|_| path.clone()))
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
            Self::Disk(path) => path.is_dir(),
            Self::Builtin(path) => builtin::files_under(path.as_str()).next().is_some(),
        }
    }

    /// The files below this folder, in order. Hidden ones, such as an editor's, are passed over.
    pub fn files(&self) -> Result<Vec<Self>, Problem> {
        let Self::Disk(root) = self else {
            let files = builtin::files_under(self.path().as_str());
            return Ok(files.map(|(path, _)| Self::Builtin(path.into())).collect());
        };
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name();
        let mut files = Vec::new();
        for entry in walk.into_iter().filter_entry(is_visible) {
            let entry =
                entry.map_err(|error| Problem::new(format!("cannot read {self}: {error}")))?;
            if !entry.file_type().is_dir() {
                files.push(Self::Disk(entry.path().to_string_lossy().as_ref().into()));
            }
        }
        Ok(files)
    }

    /// The files and folders that a glob matches, as seen from this folder.
    pub fn glob(&self, word: &str) -> Result<Vec<Self>, Problem> {
        let bad =
            |error: &dyn fmt::Display| Problem::new(format!("cannot expand `{word}`: {error}"));
        let escaped = Utf8PathBuf::from(glob::Pattern::escape(self.path().as_str()));
        let base = if matches!(self, Self::Disk(_)) { Self::Disk(escaped) } else { self.clone() };
        match base.join(word) {
            Self::Disk(pattern) => glob::glob_with(pattern.as_str(), GLOB_OPTIONS)
                .map_err(|error| bad(&error))?
                .map(|found| {
                    Ok(Self::Disk(found.map_err(|e| bad(&e))?.to_string_lossy().as_ref().into()))
                })
                .collect(),
            Self::Builtin(pattern) => {
                let pattern = glob::Pattern::new(pattern.as_str()).map_err(|error| bad(&error))?;
                let mut seen = HashSet::new();
                let paths = builtin::FILES.keys().flat_map(|path| Utf8Path::new(path).ancestors());
                Ok(paths
                    .filter(|path| pattern.matches_with(path.as_str(), GLOB_OPTIONS))
                    .filter(|path| seen.insert(*path))
                    .map(|path| Self::Builtin(path.into()))
                    .collect())
            }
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
        let bytes = self.read(MAX_FILE_BYTES)?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Source::new(self.to_string(), text.into_owned());
        let refuse = |offset, what: &str, hint: &str| {
            Err(Problem::new(what).at(source.place_of(offset)).hint(hint))
        };
        let save_as = "save it as UTF-8, or as UTF-16 with a byte-order mark";
        if let Some(offset) = source.text.find('\0') {
            return refuse(offset, "this file holds a zero byte, so it is not UTF-8 text", save_as);
        }
        if let Some(offset) = is_malformed.then(|| source.text.find('\u{fffd}')).flatten() {
            return refuse(offset, "this line is not valid UTF-8", save_as);
        }
        if let Some(offset) = source.text.find('\r') {
            let hint = "save it with LF or CRLF line ends; in SQL, write char(13)";
            return refuse(offset, "this line holds a carriage return on its own", hint);
        }
        Ok(source)
    }
}
