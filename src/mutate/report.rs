//! The results of a mutation run, in the mutation-testing-report-schema format.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use quick_junit::TestSuite;
use serde::{Deserialize, Serialize};

use super::{Fate, Mutant, Status};
use crate::report::junit;
use crate::report::saved::{Body, Shards};
use crate::results::Failure;
use crate::toolchain::Amalgamation;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    schema_version: String,
    /// Scores at which a viewer changes colour.
    thresholds: BTreeMap<String, u8>,
    pub performance: Performance,
    /// What was wrong with the shards that it was merged from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<String>,
    /// By original file.
    files: BTreeMap<String, SourceFile>,
}

/// In milliseconds.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Performance {
    pub setup: u64,
    pub initial_run: u64,
    pub mutation: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct SourceFile {
    language: String,
    source: String,
    mutants: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    id: String,
    mutator_name: String,
    /// All that a line of the log says of it.
    description: String,
    location: Span,
    function: String,
    amalgamation_line: u32,
    #[serde(flatten)]
    pub fate: Fate,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Position {
    line: u32,
    column: usize,
}

impl Entry {
    pub fn new(mutant: &Mutant<'_>, fate: Fate, source: &Amalgamation) -> Self {
        let Mutant { id, change, mnemonic, line, origin, function, .. } = mutant;
        let text = source.text(*line).trim_end();
        let at = |before: &str| Position { line: origin.line, column: before.chars().count() + 1 };
        Self {
            id: id.clone(),
            mutator_name: format!("{change} jump"),
            description: format!(
                "{origin} ({}:{line}) in {function}, {mnemonic} {id}: {}",
                source.name(),
                text.trim_start()
            ),
            location: Span {
                start: at(&text[..text.len() - text.trim_start().len()]),
                end: at(text),
            },
            function: (*function).into(),
            amalgamation_line: *line,
            fate,
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.fate.status {
            Status::Killed | Status::Timeout => "killed",
            Status::Survived => "survived",
            Status::NoCoverage => "unreached",
            Status::Ignored => "set apart",
            Status::Pending => "mutant",
        };
        write!(f, "{label}: {}", self.description)?;
        match self.fate.status_reason.as_str() {
            "" => Ok(()),
            reason => write!(f, "  [{reason}]"),
        }
    }
}

impl Body for Report {
    const KIND: &str = "mutate";
    const IS_AT_TOP: bool = true;

    fn totals(&self) -> BTreeMap<&'static str, u64> {
        let count = |statuses: &[Status]| {
            self.entries().filter(|entry| statuses.contains(&entry.fate.status)).count() as u64
        };
        BTreeMap::from([
            ("killed", count(&[Status::Killed, Status::Timeout])),
            ("survived", count(&[Status::Survived])),
            ("unreached", count(&[Status::NoCoverage])),
        ])
    }

    fn has_passed(&self) -> bool {
        self.faults.is_empty() && !self.entries().any(|entry| entry.fate.status.is_unnoticed())
    }
}

impl Report {
    pub fn new(entries: Vec<Entry>, source: &Amalgamation) -> Self {
        let (mut texts, mut files) = (source.split(), BTreeMap::new());
        for entry in entries {
            let name = source.origin(entry.amalgamation_line).file;
            let file = files.entry(name.to_owned()).or_insert_with(|| SourceFile {
                language: "c".into(),
                source: texts.remove(name).unwrap_or_default(),
                mutants: Vec::new(),
            });
            file.mutants.push(entry);
        }
        Self::of(files)
    }

    fn of(mut files: BTreeMap<String, SourceFile>) -> Self {
        for file in files.values_mut() {
            file.mutants.sort_by_cached_key(|entry| (entry.amalgamation_line, entry.id.clone()));
        }
        Self {
            schema_version: "2".into(),
            thresholds: [("high".into(), 80), ("low".into(), 60)].into(),
            performance: Performance::default(),
            faults: Vec::new(),
            files,
        }
    }

    /// The whole run, whose times are the sums of its shards'. It fails if one of those is missing,
    /// repeated or of another run.
    pub fn merge(shards: Shards<Self>) -> Self {
        let (mut performance, mut faults) = (Performance::default(), shards.faults);
        let mut files: BTreeMap<String, SourceFile> = BTreeMap::new();
        for part in shards.parts {
            performance.setup += part.performance.setup;
            performance.initial_run += part.performance.initial_run;
            performance.mutation += part.performance.mutation;
            faults.extend(part.faults);
            for (name, mut file) in part.files {
                file.mutants.extend(files.remove(&name).into_iter().flat_map(|file| file.mutants));
                files.insert(name, file);
            }
        }
        Self { performance, faults, ..Self::of(files) }
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    pub fn write_survivors(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut survivors =
            Vec::from_iter(self.entries().filter(|e| e.fate.status == Status::Survived));
        survivors.sort_by_key(|entry| entry.amalgamation_line);
        survivors.iter().try_for_each(|entry| writeln!(out, "{entry}"))
    }

    pub fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        self.faults.iter().try_for_each(|fault| writeln!(out, " th3: {fault}"))?;
        let mut set_apart: BTreeMap<&str, usize> = BTreeMap::new();
        for entry in self.entries().filter(|entry| entry.fate.status == Status::Ignored) {
            *set_apart.entry(&entry.fate.status_reason).or_default() += 1;
        }
        for (reason, count) in set_apart {
            writeln!(out, "Mutants set apart by {reason}: {count}")?;
        }
        let seconds = |milliseconds: u64| milliseconds as f64 / 1000.0;
        let Performance { setup, initial_run, mutation } = self.performance;
        writeln!(out, "Set-up, not counted below: {:.3} seconds", seconds(setup + initial_run))?;
        let totals = self.totals();
        let counts = Vec::from_iter(totals.iter().map(|(fate, count)| format!("{count} {fate}")));
        let (counts, total) = (counts.join(", "), totals.values().sum::<u64>());
        writeln!(out, "mutation: {counts} of {total} mutants in {:.3} seconds", seconds(mutation))
    }

    /// A suite for each file, with a case for each mutant, which fails if it goes unnoticed.
    pub fn junit(&self) -> Vec<TestSuite> {
        let failure = |id: &str, message| Failure { id: id.into(), message, ..Failure::default() };
        let mut suites = Vec::new();
        for (name, file) in &self.files {
            let cases = file.mutants.iter().map(|entry @ Entry { id, fate, .. }| {
                let failure = fate.status.is_unnoticed().then(|| failure(id, entry.to_string()));
                let skipped = (fate.status == Status::Ignored).then_some(&*fate.status_reason);
                junit::case(&entry.function, id, failure.as_ref().as_slice(), skipped)
            });
            let mut suite = TestSuite::new(name);
            suite.add_test_cases(cases);
            suites.push(suite);
        }
        let faults = Vec::from_iter(self.faults.iter().map(|fault| failure("th3", fault.clone())));
        suites.extend((!faults.is_empty()).then(|| junit::whole_run(&Vec::from_iter(&faults))));
        suites
    }
}
