//! What became of the lines of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quick_junit::TestSuite;
use serde::{Deserialize, Serialize};

use crate::report::junit;
use crate::report::saved::{Body, Shards};
use crate::results::Failure;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    #[default]
    Failed,
    /// With the reason.
    NotRun(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineResult {
    pub label: String,
    pub title: String,
    pub status: Status,
    pub tests: u64,
    pub errors: u64,
    /// The first of the errors. The line's own result file has them all.
    pub failures: Vec<Failure>,
    pub milliseconds: u64,
    /// The version and source id of the SQLite tested.
    pub sqlite: Option<String>,
    /// Where the logs and products are.
    pub folder: String,
}

impl LineResult {
    /// Fails the line for a reason that no test gave.
    pub fn fail(&mut self, message: String, details: Vec<(String, String)>) {
        let id = self.label.clone();
        self.failures.push(Failure { id, message, details, ..Failure::default() });
        (self.status, self.errors) = (Status::Failed, self.errors + 1);
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matrix {
    pub lines: Vec<LineResult>,
    /// What is wrong with the run as a whole.
    pub faults: Vec<String>,
    pub milliseconds: u64,
    pub cores: u64,
    pub hosts: BTreeSet<String>,
}

impl Matrix {
    pub fn failures(&self) -> usize {
        self.lines.iter().filter(|line| line.status == Status::Failed).count() + self.faults.len()
    }

    pub fn not_run(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line.status, Status::NotRun(_))).count()
    }

    pub fn tests(&self) -> u64 {
        self.lines.iter().map(|line| line.tests).sum()
    }

    /// Judges a whole plan; one shard of it may rightly run nothing.
    pub fn judge(&mut self) {
        if self.not_run() == self.lines.len() && self.faults.is_empty() {
            self.faults.push("no test ran".into());
        }
    }

    /// The time is that of the slowest shard.
    pub fn merge(shards: Shards<Self>) -> Self {
        let mut whole = Self { faults: shards.faults, ..Self::default() };
        for part in shards.parts {
            whole.lines.extend(part.lines);
            whole.faults.extend(part.faults);
            whole.milliseconds = whole.milliseconds.max(part.milliseconds);
            whole.cores = whole.cores.saturating_add(part.cores);
            whole.hosts.extend(part.hosts);
        }
        whole.lines.sort_by_key(|line| (line.label.len(), line.label.clone()));
        whole.judge();
        whole
    }

    /// A suite for each line, with a test case for each error, or else one for the line.
    pub fn suites(&self) -> Vec<TestSuite> {
        let suite = |line: &LineResult| {
            let mut suite = junit::suite(&format!("{}: {}", line.label, line.title));
            suite.set_time(Duration::from_millis(line.milliseconds));
            for failure in &line.failures {
                suite.add_test_case(junit::case(&line.label, &failure.id, &[failure], None));
            }
            if line.failures.is_empty() {
                let why = if let Status::NotRun(why) = &line.status { Some(&**why) } else { None };
                let mut case = junit::case(&line.label, &line.title, &[], why);
                case.set_time(Duration::from_millis(line.milliseconds));
                case.set_assertions(line.tests as usize);
                suite.add_test_case(case);
            }
            suite
        };
        let mut suites: Vec<TestSuite> = self.lines.iter().map(suite).collect();
        let faults = Vec::from_iter(self.faults.iter().cloned().map(Failure::of_run));
        suites.extend((!faults.is_empty()).then(|| junit::whole_run(&Vec::from_iter(&faults))));
        suites
    }
}

impl Body for Matrix {
    const KIND: &str = "multitest";

    fn totals(&self) -> BTreeMap<&'static str, u64> {
        let (failures, not_run) = (self.failures() as u64, self.not_run() as u64);
        [("failures", failures), ("not_run", not_run), ("tests", self.tests())].into()
    }

    fn has_passed(&self) -> bool {
        self.failures() == 0
    }
}
