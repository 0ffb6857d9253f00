//! The outcome of a run, built from one ordered stream of events. No I/O.

mod merge;
mod shard;
mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use shard::Shard;

/// One error, or one known failure.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The test id, or `th3` for the run as a whole.
    pub id: String,
    /// Empty if there is none.
    pub file: String,
    /// 0 if there is none.
    pub line: u32,
    pub message: String,
    /// Whole values by their label, such as `expected` and `got`. Bytes that are not UTF-8 are
    /// replaced by U+FFFD.
    pub details: Vec<(String, String)>,
    /// Whether `--expect-fail` foresaw it, so that it is no error.
    pub is_known: bool,
}

impl Failure {
    /// An error of the run as a whole.
    pub fn of_run(message: String) -> Self {
        Self { id: "th3".into(), message, ..Self::default() }
    }

    /// What the program would print after the space that starts an error line.
    pub fn headline(&self) -> String {
        let Self { id, file, line, message, .. } = self;
        let place = match (file.as_str(), line) {
            ("", _) => String::new(),
            (_, 0) => format!("{file}: "),
            _ => format!("{file}:{line}: "),
        };
        format!("{place}{id}: {message}").replace('\n', "\\012")
    }
}

/// A stretch of the log, and the failures in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// As the program printed them, which need not be UTF-8.
    #[serde(skip)]
    pub log: Vec<u8>,
    pub failures: Vec<Failure>,
}

impl Section {
    pub fn errors(&self) -> usize {
        self.failures.iter().filter(|failure| !failure.is_known).count()
    }

    /// Adds an error that the program could not report itself, in the form of its own lines.
    pub fn fail(&mut self, id: &str, file: &str, line: u32, message: String) {
        let failure =
            Failure { id: id.into(), file: file.into(), line, message, ..Failure::default() };
        self.log.extend(format!(" {}\n", failure.headline()).bytes());
        self.failures.push(failure);
    }
}

/// What a program says of itself before it runs any test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub sqlite_version: String,
    pub source_id: String,
    pub byte_order: String,
    pub pointer_bits: u32,
    pub verbosity: u8,
    pub shard: Shard,
    /// Whether the options select a test in any shard.
    pub selects_any: bool,
    pub must_run: Vec<MustRun>,
    /// The kinds of fault that must strike, by the rank of their count.
    pub must_strike: BTreeMap<u32, String>,
    pub section: Section,
}

impl Header {
    pub fn machine(&self) -> String {
        match self.pointer_bits {
            // Of a captured log, only the summary tells.
            0 => "machine unknown".into(),
            bits => format!("{bits}-bit {}", self.byte_order),
        }
    }

    /// What was tested, in words.
    pub fn library(&self) -> String {
        format!("SQLite {} {} ({})", self.sqlite_version, self.source_id, self.machine())
    }
}

/// A configuration of the user's own, which must run some test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MustRun {
    pub config: String,
    pub file: String,
    /// False if the options may rightly leave it out altogether.
    pub even_if_unselected: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigResult {
    pub name: String,
    pub file: String,
    /// From starting and verifying it.
    pub section: Section,
    pub units: Vec<UnitResult>,
}

impl ConfigResult {
    pub fn memory(&self) -> u64 {
        self.units.iter().map(|unit| unit.memory).max().unwrap_or(0)
    }

    pub fn tests(&self) -> u64 {
        self.units.iter().map(|unit| unit.tests).sum()
    }

    fn sections(&self) -> impl Iterator<Item = &Section> {
        std::iter::once(&self.section).chain(self.units.iter().map(|unit| &unit.section))
    }
}

/// One module under one configuration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitResult {
    /// Its place among all the program's units.
    pub index: u64,
    pub module: String,
    pub file: String,
    pub skipped: Option<String>,
    pub tests: u64,
    pub milliseconds: u64,
    /// The most harness memory that it used.
    pub memory: u64,
    pub cases: Vec<CaseResult>,
    pub counts: Vec<Count>,
    /// What the program said for one tool or another: a topic, then its fields.
    #[serde(skip)]
    pub notes: Vec<Vec<String>>,
    pub section: Section,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub line: u32,
    pub tests: u64,
    pub milliseconds: u64,
}

/// Something that the lines above the summary count, such as fault points of one kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// Orders the lines.
    pub rank: u32,
    pub label: String,
    pub value: u64,
}

/// The processes of a run each repeat the header, and the start of the configurations they share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Header(Header),
    Config(ConfigResult),
    Unit(UnitResult),
    /// What happened outside any unit, such as a crash between two.
    Aside(Section),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    /// `None` if the program never got as far as saying it.
    pub header: Option<Header>,
    pub configs: Vec<ConfigResult>,
    pub asides: Vec<Section>,
    /// What is wrong with the run as a whole; see [`Results::judge`].
    pub verdict: Section,
    pub milliseconds: u64,
    /// Whether `--fail-fast` ended the run.
    pub was_cut_short: bool,
    /// Set if all this was read from captured logs.
    pub captured: Option<Captured>,
}

/// What the summaries of captured logs count. A log does not count tests by module.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Captured {
    pub tests: u64,
    pub counts: Vec<Count>,
    /// Errors that were printed and not kept, as no result file was wanted.
    pub unkept_errors: usize,
}

impl Results {
    /// What is new in `event`: nothing if it repeats an earlier one, and an aside if it is a repeat
    /// that failed in a way of its own.
    pub fn news(&self, event: Event) -> Option<Event> {
        let (first, section) = match (event, &self.header, self.configs.last()) {
            (Event::Header(header), Some(first), _) => (Some(&first.section), header.section),
            (Event::Config(config), _, Some(first)) if first.name == config.name => {
                (Some(&first.section), config.section)
            }
            (Event::Aside(section), ..) => (None, section),
            (event, ..) => return Some(event),
        };
        let is_known = match first {
            Some(first) => section.failures.is_empty() || first.failures == section.failures,
            None => section.log.is_empty() && section.failures.is_empty(),
        };
        (!is_known && !self.asides.contains(&section)).then_some(Event::Aside(section))
    }

    /// Adds what [`Results::news`] gave.
    pub fn add(&mut self, event: Event) {
        match (event, self.configs.last_mut()) {
            (Event::Header(header), _) => self.header = Some(header),
            (Event::Config(config), _) => self.configs.push(config),
            (Event::Unit(unit), Some(config)) => config.units.push(unit),
            (Event::Unit(UnitResult { section, .. }) | Event::Aside(section), _) => {
                self.asides.push(section)
            }
        }
    }

    pub fn units(&self) -> impl Iterator<Item = &UnitResult> {
        self.configs.iter().flat_map(|config| &config.units)
    }

    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        let header = self.header.iter().map(|header| &header.section);
        let configs = self.configs.iter().flat_map(ConfigResult::sections);
        header.chain(configs).chain(&self.asides).chain([&self.verdict])
    }

    pub fn errors(&self) -> usize {
        let unkept = self.captured.as_ref().map_or(0, |captured| captured.unkept_errors);
        self.sections().map(Section::errors).sum::<usize>() + unkept
    }

    pub fn tests(&self) -> u64 {
        match &self.captured {
            Some(captured) => captured.tests,
            None => self.units().map(|unit| unit.tests).sum(),
        }
    }

    /// The totals, in order.
    pub fn counts(&self) -> Vec<Count> {
        let mut totals = BTreeMap::new();
        let captured = self.captured.iter().flat_map(|captured| &captured.counts);
        for count in self.units().flat_map(|unit| &unit.counts).chain(captured) {
            totals
                .entry(count.rank)
                .or_insert_with(|| Count { value: 0, ..count.clone() })
                .value += count.value;
        }
        totals.into_values().collect()
    }

    /// How many modules were skipped somewhere and ran nowhere. Logs have it among their counts.
    pub fn modules_never_run(&self) -> usize {
        if self.captured.is_some() {
            return 0;
        }
        let mut has_run = BTreeMap::new();
        for unit in self.units().filter(|unit| unit.skipped.is_some() || unit.tests > 0) {
            *has_run.entry(&unit.module).or_insert(false) |= unit.tests > 0;
        }
        has_run.values().filter(|has_run| !**has_run).count()
    }
}

impl Event {
    pub fn section(&self) -> &Section {
        match self {
            Self::Header(Header { section, .. })
            | Self::Config(ConfigResult { section, .. })
            | Self::Unit(UnitResult { section, .. })
            | Self::Aside(section) => section,
        }
    }
}
