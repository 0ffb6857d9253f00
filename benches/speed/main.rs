//! Running, generating and making, each against what SQLite and the compiler cost by themselves.
//! Name `run`, `generate` or `make` to take only those.

#[path = "../support/mod.rs"]
pub mod support;

use std::fmt::Write;

use support::Target::AtMost;
use support::project::{Project, script};
use support::{best_of, show_ratio};

const CASES: usize = 30_000;
/// TH3's published size.
const LARGE_BYTES: usize = 58_000_000;
const LARGE_MODULES: usize = 1444;

/// One-row inserts, updates and selects, with their results.
fn small_cases() -> impl Iterator<Item = (String, String)> {
    let create =
        ("CREATE TABLE t(id INTEGER PRIMARY KEY, n INT, word TEXT);".to_owned(), String::new());
    std::iter::once(create).chain((1..).flat_map(|id| {
        [
            (format!("INSERT INTO t VALUES({id}, {id}, 'word-{id}');"), String::new()),
            (format!("UPDATE t SET n = n * 2 WHERE id = {id};"), String::new()),
            (format!("SELECT n, word FROM t WHERE id = {id};"), format!("{} word-{id}", id * 2)),
        ]
    }))
}

/// A module of small cases, which ends once `is_enough(cases, bytes)`.
fn module(name: &str, is_enough: impl Fn(usize, usize) -> bool) -> String {
    let mut body = String::new();
    for (number, (sql, result)) in small_cases().enumerate() {
        if is_enough(number, body.len()) {
            break;
        }
        writeln!(body, "--testcase {number}\n{sql}\n--result {result}").unwrap();
    }
    script(name, &body)
}

fn job<'a>(project: &'a Project, command: &'a str) -> impl FnMut() + 'a {
    move || _ = project.shell(command).exits(0)
}

fn running(project: &Project) {
    project.write("many.test", module("many", |cases, _| cases == CASES));
    project.write(
        "many.sql",
        small_cases().take(CASES).map(|(sql, _)| sql + "\n").collect::<String>(),
    );
    project.write("bare.c", include_str!("bare.c"));
    project.shell("cc -O2 -o bare bare.c sqlite3.o; th3gen many.test > many.c; cc -O2 -o many many.c sqlite3.o").exits(0);
    let [ours, bare] =
        best_of(25, [&mut job(project, "./many"), &mut job(project, "./bare many.sql")]);
    show_ratio("30,000 cases / a bare loop", ours, bare, AtMost(1.25));
}

/// The most memory that a command holds, in bytes, by GNU time.
fn peak_memory(project: &Project, command: &str) -> f64 {
    let kibibytes = project.shell(&format!("env time -f %M {command}")).exits(0).stderr;
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0
}

fn generating(project: &Project, sqlite_seconds: f64) {
    for number in 0..LARGE_MODULES {
        let text = module(&format!("m{number}"), |_, bytes| bytes >= LARGE_BYTES / LARGE_MODULES);
        if number < LARGE_MODULES / 10 {
            project.write(&format!("tenth/{number}.test"), &text);
        }
        project.write(&format!("large/{number}.test"), &text);
    }
    project.write("long.test", module("long", |_, bytes| bytes >= LARGE_BYTES));
    project.write("short.test", module("short", |_, bytes| bytes >= LARGE_BYTES / 10));
    let [large, compile, tenth, long, short] = best_of(
        3,
        [
            &mut job(project, "th3gen large > large.c"),
            &mut job(project, "cc -O2 -c large.c"),
            &mut job(project, "th3gen tenth > tenth.c"),
            &mut job(project, "th3gen long.test > long.c"),
            &mut job(project, "th3gen short.test > short.c"),
        ],
    );
    show_ratio("generating 58 MB / compiling the result", large, compile, AtMost(1.0));
    show_ratio("compiling the result / compiling SQLite", compile, sqlite_seconds, AtMost(0.25));
    show_ratio("ten times the files", large, tenth, AtMost(12.0));
    show_ratio("one file ten times as long", long, short, AtMost(12.0));
    for input in ["large", "long.test"] {
        let peak = peak_memory(project, &format!("th3gen {input} -o out.c"));
        show_ratio(
            &format!("peak MB / input MB, {input}"),
            peak / 1e6,
            LARGE_BYTES as f64 / 1e6,
            AtMost(6.0),
        );
    }
}

fn making(project: &Project, sqlite_seconds: f64) {
    let make = "th3gen make edited.test -O2";
    let stamp = std::time::SystemTime::now();
    let mut edits = 0;
    let mut edit_and_make = || {
        edits += 1;
        let text = module("edited", |cases, _| cases == 100);
        project.write("edited.test", format!("{text}--print {stamp:?} {edits}\n"));
        project.shell(make).passes();
    };
    edit_and_make();
    let [seconds] = best_of(5, [&mut edit_and_make]);
    show_ratio(
        "make on an edited module / compiling SQLite",
        seconds,
        sqlite_seconds,
        AtMost(1.0 / 25.0),
    );
}

fn main() {
    let named: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |name: &str| named.is_empty() || named.iter().any(|word| word == name);
    let project = Project::default();
    project.th3gen("export .").exits(0);
    let [sqlite_seconds] = best_of(1, [&mut job(&project, "cc -O2 -c sqlite3.c")]);
    if is_wanted("run") {
        running(&project);
    }
    if is_wanted("generate") {
        generating(&project, sqlite_seconds);
    }
    if is_wanted("make") {
        making(&project, sqlite_seconds);
    }
}
