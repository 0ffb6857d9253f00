//! A test module: what it needs, and its steps.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Script,
    C,
    Mixed,
    SqlLogicTest,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Script => "script",
            Self::C => "C",
            Self::Mixed => "mixed",
            Self::SqlLogicTest => "sqllogictest",
        })
    }
}

/// An SQLite release, as `SQLITE_VERSION_NUMBER` writes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0 / 1_000_000, self.0 / 1000 % 1000, self.0 % 1000)
    }
}

/// A set of the runtime's `TH3_FAULT_` flags.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Faults(pub u8);

impl Faults {
    /// In the order of their bits.
    pub const KINDS: [&str; 5] = ["oom", "ioerr", "full", "crash", "interrupt"];
    pub const ATOMIC: Self = Self(1 << Self::KINDS.len());

    pub fn named(kind: &str) -> Option<Self> {
        Self::KINDS.iter().position(|known| *known == kind).map(|bit| Self(1 << bit))
    }
}

#[derive(Debug)]
pub struct Module {
    pub name: String,
    pub kind: Kind,
    pub source: Source,
    /// The line that names the module.
    pub line: u32,
    pub required: Vec<String>,
    pub disallowed: Vec<String>,
    pub minimum_heap: u64,
    pub minimum_version: Option<Version>,
    pub compile_if: Vec<String>,
    /// The kinds of fault that its script names.
    pub faults: Faults,
    /// Whether its C may start cases whose names are not known until it runs.
    pub computes_names: bool,
    /// The macros that it defines or undefines, which later modules must not see.
    pub macros: Vec<String>,
    pub steps: Vec<Step>,
}

impl Module {
    /// A script with no name and no steps yet.
    pub fn new(source: Source) -> Self {
        Self {
            name: String::new(),
            kind: Kind::Script,
            source,
            line: 0,
            required: Vec::new(),
            disallowed: Vec::new(),
            minimum_heap: 0,
            minimum_version: None,
            compile_if: Vec::new(),
            faults: Faults::default(),
            computes_names: false,
            macros: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn text<'a>(&'a self, text: &'a Text) -> &'a str {
        text.resolve(&self.source)
    }

    /// The names of its cases, as far as they are known before it runs.
    pub fn cases(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Op(Op::Case | Op::Declare, name) => Some(self.text(name)),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub struct Step {
    pub line: u32,
    pub action: Action,
}

impl Step {
    /// Each module starts with connection 0 open.
    pub fn first(line: u32) -> Self {
        Self { line, action: Action::Op(Op::Open, "test.db".into()) }
    }
}

#[derive(Debug)]
pub enum Action {
    /// One step for the runtime's interpreter, as it is.
    Op(Op, Text),
    /// A plain SQL file for the input buffer.
    Read(Arc<Source>),
    /// A file to put among the module's own.
    File(Box<FileImage>),
    /// A call of a C function, by [`Op::Call`] or [`Op::Entry`].
    Call(Op, Text),
    /// File-scope C.
    C(Text),
    /// A preprocessor line, and how it changes the depth of conditionals.
    Directive(Text, i8),
}

#[derive(Debug)]
pub struct FileImage {
    pub name: String,
    pub size: u64,
    /// Bytes by their offset. All others are zero.
    pub runs: Vec<(u64, Vec<u8>)>,
}

/// Most text stays where it is in the module's source, which keeps large suites small in memory.
#[derive(Debug, Clone)]
pub enum Text {
    Span(Range<u32>),
    Owned(Box<str>),
}

impl Text {
    /// `part` must be a slice of the source's text.
    pub fn within(source: &Source, part: &str) -> Self {
        let start = source.offset_of(part) as u32;
        Self::Span(start..start + part.len() as u32)
    }

    pub fn resolve<'a>(&'a self, source: &'a Source) -> &'a str {
        match self {
            Self::Span(span) => &source.text[span.start as usize..span.end as usize],
            Self::Owned(text) => text,
        }
    }
}

impl<S: Into<Box<str>>> From<S> for Text {
    fn from(text: S) -> Self {
        Self::Owned(text.into())
    }
}

/// The operations of `th3op` in `runtime/suite.h`, which says what each one's argument is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Op {
    Case = b'T',
    Declare = b't',
    Sql = b'S',
    Result = b'R',
    Json = b'J',
    Glob = b'G',
    NotGlob = b'g',
    Rows = b'W',
    Plan = b'Q',
    Compare = b'M',
    Log = b'L',
    Calls = b'A',
    ExactCall = b'=',
    NearCall = b'~',
    Tolerance = b'a',
    Record = b'Y',
    Stress = b'Z',
    Trace = b'z',
    Run = b'r',
    Open = b'O',
    New = b'N',
    Db = b'D',
    Close = b'C',
    CloseAll = b'c',
    Null = b'n',
    ColumnNames = b'h',
    Print = b'P',
    If = b'I',
    Else = b'E',
    EndIf = b'e',
    Call = b'K',
    Entry = b'k',
    Bytes = b'B',
    File = b'F',
    Fault = b'X',
    NoFault = b'x',
    Recover = b'V',
    EndRecover = b'v',
}

impl Op {
    /// Whether SQL that follows starts a fresh input buffer.
    pub fn ends_input(self) -> bool {
        use Op::{Case, Compare, Glob, Json, Log, NotGlob, Plan, Result, Rows, Run};
        matches!(self, Case | Result | Json | Glob | NotGlob | Rows | Plan | Compare | Log | Run)
    }
}
