//! Fates saved as they come, so that an interrupted run goes on where it stopped.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use super::Fate;
use crate::toolchain::Cache;

pub struct Journal {
    path: Utf8PathBuf,
    file: File,
    /// From earlier runs, by the mutant's id.
    pub known: HashMap<String, Fate>,
}

impl Journal {
    /// `key` covers all that decides the fates.
    pub fn open(cache: &Cache, key: blake3::Hash) -> Result<Self> {
        let path = cache.entry(key, &[], |_| Ok(()))?.join("fates");
        let saved = fs::read(&path).unwrap_or_default();
        // A line that was cut short is passed over.
        let lines = saved.split(|byte| *byte == b'\n');
        let known = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let file = File::options().create(true).append(true).open(&path);
        Ok(Self { file: file.with_context(|| format!("cannot write {path}"))?, path, known })
    }

    pub fn add(&self, id: &str, fate: &Fate) -> Result<()> {
        let line = format!("\n{}", serde_json::to_string(&(id, fate))?);
        (&self.file)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path))
    }

    /// The run is whole, so the next one starts afresh.
    pub fn discard(self) {
        let _ = fs::remove_file(&self.path);
    }
}
