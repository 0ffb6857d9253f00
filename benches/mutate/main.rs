//! Patching against `--reassemble` on one seeded sample: the ratio of their times, set-up apart, and
//! whether they kill the same mutants. `SAMPLE` and `WORDS` in the environment make it smaller.

#[path = "../support/mod.rs"]
pub mod support;

use std::collections::BTreeMap;

use serde_json::Value;
use support::project::Project;
use support::{Target, show_ratio};

struct Timed {
    seconds: f64,
    /// For each mutant's id, whether it was killed.
    kills: BTreeMap<String, bool>,
}

fn mutate(project: &Project, name: &str, words: &str) -> Timed {
    let run = project.th3gen(&format!("mutate {words} --json {name}.json"));
    let totals = run.stdout.lines().last().filter(|line| line.starts_with("mutation: "));
    let totals = totals.unwrap_or_else(|| panic!("{run}"));
    let report: Value = serde_json::from_str(&project.read(&format!("{name}.json"))).unwrap();
    let seconds = |part: &str| report["performance"][part].as_f64().unwrap() / 1000.0;
    let (build, baseline) = (seconds("setup"), seconds("initialRun"));
    println!("{name}: {totals}; set-up: {build:.1} s to build, {baseline:.1} s of unmutated runs");
    let files = report["files"].as_object().unwrap().values();
    let kills = files.flat_map(|file| file["mutants"].as_array().unwrap()).map(|mutant| {
        let is_killed = matches!(mutant["status"].as_str(), Some("Killed" | "Timeout"));
        (mutant["id"].as_str().unwrap().to_owned(), is_killed)
    });
    Timed { seconds: seconds("mutation"), kills: kills.collect() }
}

fn main() {
    let setting = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.into());
    let (words, sample) = (setting("WORDS", "quick.rc -O2"), setting("SAMPLE", "200"));
    let words = format!("{words} --sample {sample} --seed 1");
    println!("th3gen mutate {words}");
    let project = Project::default();
    let patched = mutate(&project, "default", &words);
    let reassembled = mutate(&project, "reassemble", &format!("{words} --reassemble"));
    let differing = patched.kills.iter().filter(|(id, kill)| reassembled.kills[*id] != **kill);
    let differing = Vec::from_iter(differing.map(|(id, _)| id.as_str()));
    println!("killed by one method only: {} {differing:?}", differing.len());
    show_ratio(
        "--reassemble / default",
        reassembled.seconds,
        patched.seconds,
        Target::AtLeast(10.0),
    );
}
