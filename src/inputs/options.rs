//! The options that may stand among the words, on the command line or in an `.rc` file.

use std::fmt;

use camino::Utf8PathBuf;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};

use crate::results::Shard;
use crate::suite::Faults;

fn fault_kinds() -> impl Iterator<Item = &'static str> {
    Faults::KINDS.into_iter().chain(["all"])
}

/// Options of the generated program.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Run options")]
pub struct RunOptions {
    /// Run only the tests whose ids match this glob (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub only: Vec<String>,
    /// Leave out the tests whose ids match this glob (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub skip: Vec<String>,
    /// Keep only the pairs of configuration and module that match this glob (repeatable)
    #[arg(long, value_name = "CONFIG.MODULE", value_parser = NonEmptyStringValueParser::new())]
    pub pair: Vec<String>,
    /// Go on with the module after the one that holds this test
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub start_after: Option<String>,
    /// Count failures of these tests apart, and make a pass an error (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub expect_fail: Vec<String>,
    /// Run part I of N
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Inject these faults into every script case
    #[arg(long, value_name = "KINDS", value_delimiter = ',',
          value_parser = clap::builder::PossibleValuesParser::new(fault_kinds()))]
    pub fault: Vec<String>,
    /// Try at most N points for each case and kind of fault, as a seeded sample
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..))]
    pub fault_limit: Option<i32>,
    /// Keep the database and journal that each failed fault left, in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub save: Option<Utf8PathBuf>,
    /// 4 adds cases, 3 is the default, 2 drops modules, 1 drops configurations, 0 prints nothing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=4))]
    pub verbosity: Option<u8>,
    /// Stop at the first error
    #[arg(long)]
    pub fail_fast: bool,
    /// Seed all randomness [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    pub seed: Option<i64>,
    /// Print the most heap and stack that each module used
    #[arg(long)]
    pub peaks: bool,
    /// Print the test ids instead of running the tests
    #[arg(long)]
    pub list: bool,
    /// The longest that one case or one fault point may take; 0 for no limit [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(..1_000_000_000))]
    pub timeout: Option<u32>,
}

impl RunOptions {
    /// The runtime has the same default.
    pub const DEFAULT_TIMEOUT: u32 = 300;

    /// The same options as words for the program.
    pub fn words(&self) -> Vec<String> {
        fn valued<T: fmt::Display>(name: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
            values.into_iter().map(|value| format!("--{name}={value}")).collect()
        }
        let flag = |name: &str, is_set: bool| Vec::from_iter(is_set.then(|| format!("--{name}")));
        [
            valued("only", &self.only),
            valued("skip", &self.skip),
            valued("pair", &self.pair),
            valued("start-after", &self.start_after),
            valued("expect-fail", &self.expect_fail),
            valued("shard", self.shard),
            valued("fault", &self.fault),
            valued("fault-limit", self.fault_limit),
            valued("save", &self.save),
            valued("verbosity", self.verbosity),
            flag("fail-fast", self.fail_fast),
            valued("seed", self.seed),
            flag("peaks", self.peaks),
            flag("list", self.list),
            valued("timeout", self.timeout),
        ]
        .concat()
    }
}

/// Options that shape the generated program.
#[derive(Debug, Clone, Default, Args)]
pub struct SuiteOptions {
    /// Set a key in every configuration (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    #[command(flatten)]
    pub run: RunOptions,
}

/// Options for building and running the program.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Build options")]
pub struct BuildOptions {
    /// The SQLite to test: an amalgamation, a prebuilt .o, .a or .so, or `system`
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub sqlite: Option<Utf8PathBuf>,
    /// Cross-compile for this target
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Run the program as `COMMAND prog`
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    pub runner: Option<String>,
    /// A compiler word that starts with two dashes (repeatable)
    // `Words` takes these out, to keep them in order among the other compiler words.
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    cflag: Vec<String>,
    /// Processes side by side [default: all cores; 1 with a runner other than QEMU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
}

impl BuildOptions {
    pub fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or_else(cores, usize::from)
    }
}
