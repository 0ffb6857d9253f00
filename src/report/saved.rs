//! The versioned result file that `--json` writes, and checking that shards make up one run.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use crate::results::{Results, Shard};

pub const FORMAT: &str = "th3gen-results";
const VERSION: u32 = 1;
/// More missing shards than this are counted, not named.
const NAMED_SHARDS: usize = 20;

/// What a command can save.
pub trait Body: Serialize + DeserializeOwned {
    /// The command's name.
    const KIND: &str;
    /// Whether its keys stand at the top of the file, where a format of others wants them, and not
    /// under `results`.
    const IS_AT_TOP: bool = false;

    /// Totals for tools that want no more, by name.
    fn totals(&self) -> BTreeMap<&'static str, u64>;

    fn has_passed(&self) -> bool;
}

impl Body for Results {
    const KIND: &str = "make";

    fn totals(&self) -> BTreeMap<&'static str, u64> {
        [("errors", self.errors() as u64), ("tests", self.tests())].into()
    }

    fn has_passed(&self) -> bool {
        self.errors() == 0
    }
}

pub fn write<T: Body>(
    results: &T,
    shard: Shard,
    identity: &Identity,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a, T> {
        format: &'a str,
        version: u32,
        kind: &'a str,
        passed: bool,
        #[serde(flatten)]
        totals: BTreeMap<&'a str, u64>,
        shard: Shard,
        identity: &'a Identity,
        #[serde(skip_serializing_if = "Option::is_none")]
        results: Option<&'a T>,
        #[serde(flatten)]
        at_top: Option<&'a T>,
    }
    let file = File {
        format: FORMAT,
        version: VERSION,
        kind: T::KIND,
        passed: results.has_passed(),
        totals: results.totals(),
        shard,
        identity,
        results: (!T::IS_AT_TOP).then_some(results),
        at_top: T::IS_AT_TOP.then_some(results),
    };
    serde_json::to_writer(&mut *out, &file)?;
    writeln!(out)
}

/// A result file whose results are yet to be read.
pub struct Saved {
    pub name: String,
    pub kind: String,
    shard: Shard,
    identity: Identity,
    text: String,
}

impl Saved {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Format {
            format: String,
            version: u32,
        }
        #[derive(Deserialize)]
        struct Head {
            kind: String,
            shard: Shard,
            identity: Identity,
        }
        let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
        let damaged = || format!("{name} is not a whole result file of th3gen");
        let Format { format, version } = serde_json::from_str(&text).with_context(damaged)?;
        ensure!(format == FORMAT, damaged());
        ensure!(
            version == VERSION,
            "{name} is a result file of version {version}, and this th3gen reads version {VERSION}"
        );
        let Head { kind, shard, identity } = serde_json::from_str(&text).with_context(damaged)?;
        ensure!((1..=shard.count).contains(&shard.index), damaged());
        Ok(Self { name: name.into(), kind, shard, identity, text })
    }

    pub fn results<T: Body>(&self) -> Result<T> {
        #[derive(Deserialize)]
        struct File<T> {
            results: T,
        }
        let results = match T::IS_AT_TOP {
            true => serde_json::from_str(&self.text),
            false => serde_json::from_str(&self.text).map(|file: File<T>| file.results),
        };
        results.with_context(|| format!("{} is not a whole result file of th3gen", self.name))
    }

    /// Why this is not of the same run as `first`.
    fn mismatch(&self, first: &Self) -> Option<String> {
        let differences = first.identity.differences(&self.identity);
        if self.kind != first.kind {
            Some(format!("it is from `{}`, not `{}`", self.kind, first.kind))
        } else if self.shard.count != first.shard.count {
            Some(format!("it is one of {} shards, not {}", self.shard.count, first.shard.count))
        } else if !differences.is_empty() {
            Some(format!("they differ in their {}", differences.join(", ")))
        } else {
            None
        }
    }
}

/// The shards of the run that the first file is from.
pub struct Shards<T> {
    pub identity: Identity,
    /// In order, each once.
    pub parts: Vec<T>,
    /// Each shard that is missing, repeated or of another run. Any of these fails the whole.
    pub faults: Vec<String>,
}

impl<T: Body> Shards<T> {
    pub fn gather(files: &[Saved]) -> Result<Self> {
        let first = files.first().context("no result file was named")?;
        let mut faults = Vec::new();
        let mut parts: BTreeMap<u32, &Saved> = BTreeMap::new();
        for file in files {
            let Saved { name, shard, .. } = file;
            if let Some(why) = file.mismatch(first) {
                let first = &first.name;
                faults
                    .push(format!("mismatched shard: {name} is not of the run of {first}: {why}"));
            } else if let Some(earlier) = parts.get(&shard.index) {
                faults.push(format!("shard {shard} is repeated, in {} and {name}", earlier.name));
            } else {
                parts.insert(shard.index, file);
            }
        }
        let count = first.shard.count;
        let missing = (1..=count).filter(|index| !parts.contains_key(index)).take(NAMED_SHARDS);
        faults.extend(missing.map(|index| format!("shard {index}/{count} is missing")));
        let more = (count as usize - parts.len()).saturating_sub(NAMED_SHARDS);
        faults.extend((more > 0).then(|| format!("{more} more shards are missing")));
        let parts = parts.values().map(|file| file.results()).collect::<Result<_>>()?;
        Ok(Self { identity: first.identity.clone(), parts, faults })
    }
}

impl Shards<Results> {
    pub fn merge(self) -> Results {
        let mut faults = self.faults;
        let mut headers = self.parts.iter().filter_map(|part| part.header.as_ref());
        // The system's library, or the default compiler, may differ from machine to machine.
        let libraries = headers.next().into_iter().flat_map(|first| {
            let other = headers.find(|header| header.library() != first.library())?;
            Some((first, other))
        });
        for (first, other) in libraries {
            faults.push(format!(
                "mismatched shard: {} tested {}, but {} tested {}",
                first.shard,
                first.library(),
                other.shard,
                other.library()
            ));
        }
        let mut whole = Results::merge(self.parts, faults.is_empty());
        faults.into_iter().for_each(|fault| whole.verdict.fail("th3", "", 0, fault));
        whole
    }
}
