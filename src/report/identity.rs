//! What a run was made from, so that shards of different runs are never taken for one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::inputs::{Flag, Location, Words, builtin};
use crate::suite::MAX_FILE_BYTES;

/// Options that say how fast a run goes or what it writes, and not what it tests.
const LOCAL_OPTIONS: &[&str] =
    &["--jobs", "--verbosity", "-o", "--json", "--junit", "--lcov", "--html", "--minimize"];

/// A line by which one file brings in another: in C, a script or a configuration.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"#[ \t]*include[ \t]*["<]([^">\n]+)"#,
        r"--(?:read|load)([^\n]+)",
        r#"include[ \t]*=[ \t]*["']?([^\n]+?)["']?[ \t\r]*(?:[ \t]#|$)"#,
    ];
    let forms = forms.join("|");
    Regex::new(&format!(r"(?mi-u)^[ \t]*(?:{forms})")).expect("the pattern is ours")
});

static OUR_OWN: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = blake3::Hasher::new();
    hasher.update(libsqlite3_sys::SQLITE_SOURCE_ID.to_bytes());
    for (path, bytes) in builtin::FILES.iter() {
        hasher.update(path.as_bytes()).update(bytes);
    }
    format!("{} {}", env!("CARGO_PKG_VERSION"), short(&hasher))
});

fn short(hasher: &blake3::Hasher) -> String {
    hasher.finalize().to_hex()[..24].to_owned()
}

/// Parts by their name. Folders are left out, as they differ from machine to machine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity(pub BTreeMap<String, String>);

impl Identity {
    pub fn of(words: &Words) -> Self {
        Fingerprints::default().identity(words, &["--shard"])
    }

    /// That of several runs together: each part is a hash of that part of them all.
    pub fn of_many<'a>(runs: impl Iterator<Item = &'a Self>) -> Self {
        let mut parts: BTreeMap<&str, blake3::Hasher> = BTreeMap::new();
        for (name, value) in runs.flat_map(|run| &run.0) {
            parts.entry(name).or_default().update(value.as_bytes()).update(b"\0");
        }
        Self(parts.iter().map(|(name, hasher)| ((*name).into(), short(hasher))).collect())
    }

    /// The names of the parts in which the two differ.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let extra = other.0.keys().filter(|name| !self.0.contains_key(*name));
        let names = self.0.keys().chain(extra).map(String::as_str);
        names.filter(|name| self.0.get(*name) != other.0.get(*name)).collect()
    }
}

/// Reads each file once, however many runs share it.
#[derive(Default)]
pub struct Fingerprints {
    /// The hash of a file, and the paths that it refers to.
    files: HashMap<Location, (blake3::Hash, Vec<String>)>,
}

fn last_part(path: &str) -> &str {
    Utf8Path::new(path).file_name().unwrap_or(path)
}

impl Fingerprints {
    /// The identity of a run of `words`, but for the options `left_out`.
    pub fn identity(&mut self, words: &Words, left_out: &[&str]) -> Identity {
        let mut code = words.build.code.clone();
        let mut includes = Vec::new();
        let command = words.build.compiler.clone();
        let command = command.or_else(|| shlex::split(&std::env::var("CC").ok()?));
        let mut compiler: Vec<String> =
            command.iter().flatten().map(|word| last_part(word).into()).collect();
        for flag in &words.build.flags {
            compiler.push(match flag {
                Flag::Plain(word) => word.clone(),
                Flag::Path(option, location) => {
                    if location.is_file() { &mut code } else { &mut includes }
                        .push(location.clone());
                    (*option).into()
                }
            });
        }
        let mut options = Vec::new();
        for option in &words.options {
            match option.split_once('=').unwrap_or((option, "")) {
                (name, _) if LOCAL_OPTIONS.contains(&name) || left_out.contains(&name) => {}
                ("--sqlite", path) if path != "system" => code.push(Location::Disk(path.into())),
                ("--runner", command) => {
                    let words: Vec<&str> = command.split(' ').map(last_part).collect();
                    options.push(format!("--runner={}", words.join(" ")));
                }
                _ => options.push(option.clone()),
            }
        }
        let parts = [
            ("th3gen", OUR_OWN.clone()),
            ("modules", self.of_files(&words.modules, &includes)),
            ("configurations", self.of_files(&words.configs, &[])),
            ("code", self.of_files(&code, &includes)),
            ("compiler words", compiler.join(" ")),
            ("options", options.join(" ")),
        ];
        Identity(parts.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// A hash of the names and contents of `files` in order, and of all that they bring in.
    fn of_files(&mut self, files: &[Location], includes: &[Location]) -> String {
        let mut hasher = blake3::Hasher::new();
        let mut pending: Vec<Location> = files.iter().rev().cloned().collect();
        let mut seen = HashSet::new();
        while let Some(file) = pending.pop() {
            if !seen.insert(file.identity()) {
                continue;
            }
            let (hash, references) = self.files.entry(file.clone()).or_insert_with(|| read(&file));
            hasher.update(last_part(file.path().as_str()).as_bytes()).update(hash.as_bytes());
            let beside = file.folder();
            for reference in references {
                let mut places = [&beside].into_iter().chain(includes).map(|f| f.join(reference));
                pending.extend(places.find(Location::is_file));
            }
        }
        short(&hasher)
    }
}

fn read(file: &Location) -> (blake3::Hash, Vec<String>) {
    // The run itself reports a file that cannot be read.
    let bytes = file.read(MAX_FILE_BYTES).unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let references = REFERENCE.captures_iter(text.as_bytes()).map(|found| {
        let (_, [path]) = found.extract();
        String::from_utf8_lossy(path).trim().to_owned()
    });
    (blake3::hash(&bytes), references.collect())
}
