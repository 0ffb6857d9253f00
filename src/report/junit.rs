//! Results as JUnit XML: a suite for each configuration, and a test case for each case.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::log::visible;
use crate::results::{ConfigResult, Failure, Results, UnitResult};

pub const REPORT_NAME: &str = "th3gen";

/// A test case, which fails if any of `failures` is an error. Known failures show as skipped.
pub fn case(class: &str, name: &str, failures: &[&Failure], skipped: Option<&str>) -> TestCase {
    let (mut status, message) = match failures.iter().find(|failure| !failure.is_known) {
        Some(error) => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), error.message.clone())
        }
        None => match (failures.first(), skipped) {
            (Some(known), _) => {
                (TestCaseStatus::skipped(), format!("known failure: {}", known.message))
            }
            (None, Some(reason)) => (TestCaseStatus::skipped(), reason.to_owned()),
            (None, None) => (TestCaseStatus::success(), String::new()),
        },
    };
    status.set_message(visible(&message));
    let mut lines = Vec::new();
    for failure in failures {
        lines.push(visible(&failure.headline()));
        for (label, value) in &failure.details {
            lines.extend(value.split('\n').map(|line| visible(&format!("{label}: {line}"))));
        }
    }
    if !lines.is_empty() {
        status.set_description(lines.join("\n"));
    }
    let mut case = TestCase::new(visible(name), status);
    case.set_classname(visible(class));
    case
}

pub fn suite(name: &str) -> TestSuite {
    TestSuite::new(visible(name))
}

fn locate(case: &mut TestCase, file: &str, line: u32) {
    if !file.is_empty() {
        case.extra.insert("file".into(), visible(file).into());
    }
    if line > 0 {
        case.extra.insert("line".into(), line.to_string().into());
    }
}

fn unit_cases(config: &str, unit: &UnitResult) -> Vec<TestCase> {
    let class = format!("{config}.{}", unit.module);
    // By the name of their case, which is empty for the module as a whole.
    let mut failures: HashMap<&str, Vec<&Failure>> = HashMap::new();
    let mut failed = Vec::new();
    for failure in &unit.section.failures {
        let id = failure.id.split('@').next().unwrap_or_default();
        let name = id.strip_prefix(&class).and_then(|rest| rest.strip_prefix('.')).unwrap_or("");
        failures.entry(name).or_default().push(failure);
        failed.push(name);
    }
    let mut cases = Vec::new();
    for result in &unit.cases {
        let own = failures.remove(result.name.as_str()).unwrap_or_default();
        let mut case = case(&class, &result.name, &own, None);
        case.set_time(Duration::from_millis(result.milliseconds));
        locate(&mut case, &unit.file, result.line);
        cases.push(case);
    }
    // A captured log names only the cases that fail.
    if failed.is_empty() && cases.is_empty() || unit.skipped.is_some() {
        failures.entry("").or_default();
        failed.push("");
    }
    for name in failed {
        let Some(own) = failures.remove(name) else { continue };
        let mut case = match name {
            "" => case(&class, &unit.module, &own, unit.skipped.as_deref()),
            name => case(&class, name, &own, None),
        };
        let (file, line) = own.first().map_or((&unit.file, 0), |first| (&first.file, first.line));
        locate(&mut case, file, line);
        cases.push(case);
    }
    cases
}

fn config_suite(config: &ConfigResult) -> TestSuite {
    let mut suite = suite(&config.name);
    if !config.section.failures.is_empty() || config.units.is_empty() {
        let failures = Vec::from_iter(&config.section.failures);
        suite.add_test_case(case(&config.name, "configuration", &failures, None));
    }
    suite.add_test_cases(config.units.iter().flat_map(|unit| unit_cases(&config.name, unit)));
    suite.set_time(config.units.iter().map(|unit| Duration::from_millis(unit.milliseconds)).sum());
    suite
}

/// A suite for what is wrong with a run as a whole.
pub fn whole_run(failures: &[&Failure]) -> TestSuite {
    let mut suite = suite("th3");
    suite.add_test_case(case("th3", "whole run", failures, None));
    suite
}

pub fn suites(results: &Results) -> Vec<TestSuite> {
    let mut suites: Vec<TestSuite> = results.configs.iter().map(config_suite).collect();
    let header = results.header.iter().map(|header| &header.section);
    let loose = header.chain(&results.asides).chain([&results.verdict]);
    let failures: Vec<&Failure> = loose.flat_map(|section| &section.failures).collect();
    if !failures.is_empty() || suites.is_empty() {
        suites.push(whole_run(&failures));
    }
    if let Some(header) = &results.header {
        let library = visible(&header.library());
        suites.iter_mut().for_each(|suite| _ = suite.add_property(("sqlite", library.as_str())));
    }
    suites
}

pub fn write(suites: Vec<TestSuite>, milliseconds: u64, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new(REPORT_NAME);
    report.add_test_suites(suites).set_time(Duration::from_millis(milliseconds));
    report.serialize(out).map_err(io::Error::other)
}
