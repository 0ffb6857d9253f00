//! What a mutant is, and what can become of one.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::assembly::{self, Assembly};
use crate::toolchain::{Amalgamation, Origin};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    AlwaysJump,
    NeverJump,
}

impl Change {
    pub const BOTH: [Self; 2] = [Self::AlwaysJump, Self::NeverJump];
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::AlwaysJump { "always" } else { "never" })
    }
}

#[derive(Debug, Clone)]
pub struct Mutant<'a> {
    /// Such as `balance_nonroot/12/never`. It holds for as long as that symbol's code is the same.
    pub id: String,
    pub branch: usize,
    pub change: Change,
    pub mnemonic: &'a str,
    /// The line of the amalgamation.
    pub line: u32,
    pub origin: Origin<'a>,
    /// The function that the line is in.
    pub function: &'a str,
}

impl<'a> Mutant<'a> {
    /// Every mutant, in the order of the source.
    pub fn all(assembly: &Assembly<'a>, source: &'a Amalgamation) -> Vec<Self> {
        let functions = source.functions();
        let mut mutants = Vec::new();
        for (index, branch) in assembly.branches.iter().enumerate() {
            let above = functions.range(..=branch.line).next_back();
            mutants.extend(Change::BOTH.map(|change| Self {
                id: format!("{}/{}/{change}", branch.symbol, branch.ordinal),
                branch: index,
                change,
                mnemonic: branch.jump.mnemonic,
                line: branch.line,
                origin: source.origin(branch.line),
                function: above.map_or(branch.symbol, |(_, name)| name),
            }));
        }
        mutants.sort_by_key(|mutant| mutant.line);
        mutants
    }

    pub fn probe(&self) -> usize {
        assembly::probe(self.branch, self.change)
    }
}

/// Named as in mutation-testing-report-schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Killed,
    /// Killed, by taking too long.
    Timeout,
    Survived,
    /// No test takes the way that the mutant takes away.
    NoCoverage,
    /// Set apart, and not run.
    Ignored,
    /// Only listed.
    Pending,
}

impl Status {
    pub fn is_unnoticed(self) -> bool {
        matches!(self, Self::Survived | Self::NoCoverage)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fate {
    pub status: Status,
    /// What killed it, or why it is set apart.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub status_reason: String,
    /// How many pairs of configuration and module it ran.
    pub tests_completed: usize,
    /// The milliseconds that they took.
    pub duration: u64,
}

impl Fate {
    pub fn untried(status: Status, reason: &str) -> Self {
        Self { status, status_reason: reason.into(), tests_completed: 0, duration: 0 }
    }
}
