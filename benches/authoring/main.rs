//! A sqllogictest run against a bare loop over its SQL, and `check` against generating.
//!
//! `cargo bench --bench authoring -- [FILE.test...] [COMPILER WORD...]` times those sqllogictest
//! files, or else one that is made up here. The compiler words are `-O2` unless given.

#[path = "../support/mod.rs"]
pub mod support;

use std::fmt::Write;
use std::fs;
use std::process::Stdio;

use support::project::Project;
use support::{Target, best_of, show_ratio};
use th3gen::inputs::Location;
use th3gen::suite::{Action, Op, Source};

const ROUNDS: usize = 7;

/// Queries with subqueries over a small table, as most of the public corpus has.
fn made_up_file() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let db = rusqlite::Connection::open_in_memory().unwrap();
    let mut file = String::new();
    let inserts = (0..30).map(|_| {
        let [a, b, c] = [(); 3].map(|()| random.u32(100..250));
        format!("INSERT INTO t VALUES({a}, {b}, {c})")
    });
    for sql in ["CREATE TABLE t(a, b, c)".to_owned()].into_iter().chain(inserts) {
        db.execute_batch(&sql).unwrap();
        writeln!(file, "statement ok\n{sql}\n").unwrap();
    }
    for _ in 0..5000 {
        let [x, y, z] = [(); 3].map(|()| random.choice(["a", "b", "c"]).unwrap());
        let sql = format!(
            "SELECT {x} + {y} * 2, (SELECT count(*) FROM t AS u WHERE u.{y} < t.{z})\n\
             FROM t WHERE {z} > {} ORDER BY 1, 2",
            random.u32(100..250)
        );
        writeln!(file, "query II nosort\n{sql}\n----").unwrap();
        let mut statement = db.prepare(&sql).unwrap();
        for row in statement.query_map([], |row| <(i64, i64)>::try_from(row)).unwrap() {
            let (first, second) = row.unwrap();
            writeln!(file, "{first}\n{second}").unwrap();
        }
        file.push('\n');
    }
    file
}

/// The SQL of each record that runs, with a zero byte after it.
fn bare_sql(text: &str) -> String {
    let source = Source::new("t.slt", text.to_owned());
    let module = th3gen::parse::module(source, &Location::current_folder()).unwrap();
    let sql = module.steps.iter().filter_map(|step| match &step.action {
        Action::Op(Op::Record, record) => {
            module.text(record).split_once('\n')?.1.split("\n----\n").next()
        }
        _ => None,
    });
    sql.flat_map(|sql| [sql, "\0"]).collect()
}

fn succeed(command: &mut std::process::Command) {
    assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}");
}

fn sqllogictest(name: &str, text: &str, flags: &str) {
    let bare = [("bare.c", include_str!("bare_loop.c")), ("bare.sql", &bare_sql(text))];
    let project = Project::with(&[&bare[..], &[("t.slt", text)]].concat());
    project.th3gen(&format!("make t.slt bare.c {flags} --build-only")).exits(0);
    let [ours, theirs] = best_of(
        ROUNDS,
        [&mut || succeed(&mut project.command("./prog")), &mut || {
            succeed(project.command("./prog").env("BARE_SQL", "bare.sql"))
        }],
    );
    show_ratio(&format!("{name} at {flags} / a bare loop"), ours, theirs, Target::AtMost(1.15));
}

fn check() {
    let project = Project::default();
    project.th3gen("export .").exits(0);
    let run = |program, words: &str| succeed(project.command(program).args(words.split(' ')));
    let [checking, generating] = best_of(
        ROUNDS,
        [&mut || run("th3gen", "check modules configs"), &mut || run("th3gen", "modules configs")],
    );
    let [compiling] = best_of(2, [&mut || run("cc", "-O0 -c sqlite3.c")]);
    println!("Either of the next two is enough.");
    show_ratio("check / generating", checking, generating, Target::AtMost(3.0));
    show_ratio("check / cc -O0 -c sqlite3.c", checking, compiling, Target::AtMost(0.1));
}

fn main() {
    let words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    let (flags, files): (Vec<String>, Vec<String>) = words.partition(|word| word.starts_with('-'));
    let flags = if flags.is_empty() { "-O2".to_owned() } else { flags.join(" ") };
    if files.is_empty() {
        sqllogictest("sqllogictest", &made_up_file(), &flags);
    }
    for file in &files {
        sqllogictest(file, &fs::read_to_string(file).unwrap(), &flags);
    }
    check();
}
