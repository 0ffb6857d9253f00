//! A configuration: how SQLite and its storage are set up for a run of the modules.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Serialize;

use super::is_id_character;
use crate::problem::Place;

/// One pragma for each new connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    pub pragma: &'static str,
    pub value: String,
    /// A glob for what the pragma must then answer.
    pub answer: String,
    /// A condition on properties; where it fails, the build lacks the feature.
    pub needs: &'static str,
    /// Whether an existing database must be left alone.
    pub is_for_new_files: bool,
}

/// Memory in slots. No slots means off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Slots {
    pub size: i32,
    pub count: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Threading {
    Single,
    Multi,
    Serialized,
}

#[derive(Debug, Clone, Default)]
pub struct Config {
    pub name: String,
    pub file: String,
    /// Whether it is the user's own, so that it must run some test.
    pub is_users: bool,
    /// SQL for each new connection, with where it was written.
    pub sql: Vec<(String, Option<Place>)>,
    /// By their rank in an order that works.
    pub pragmas: BTreeMap<usize, Setting>,
    pub limits: BTreeMap<String, i32>,
    pub properties: Vec<String>,
    pub heap: Option<u32>,
    pub lookaside: Option<Slots>,
    pub pagecache: Option<Slots>,
    pub threading: Option<Threading>,
    pub shared_cache: Option<bool>,
    pub optimizations_off: bool,
    pub memdebug: bool,
    /// `None` for RAM.
    pub storage: Option<String>,
    pub vfs: Option<String>,
    pub directory: Option<String>,
    pub sector_size: Option<u32>,
    /// `SQLITE_IOCAP_` flags.
    pub device: u32,
    pub configure: Option<String>,
    pub setup: Option<String>,
}

impl Config {
    /// The name of the configuration in a file, which becomes part of test ids.
    pub fn name_of(path: &Utf8Path) -> String {
        path.file_stem().unwrap_or_default().replace(|c: char| c == '.' || !is_id_character(c), "_")
    }
}
