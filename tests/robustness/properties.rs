//! Seeded properties. Each draws many values and puts them in one program, as compiling is dear.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Project, Run, script};

/// The same value every time.
fn draw<S: Strategy>(strategy: S) -> S::Value {
    strategy.new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Text that is rich in what means something to C, a template, SQL or a script.
fn awkward_text(pieces: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    static PIECES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        "??/,??',*/,/*,%s%n,{{ x }},{%,{,},\\,\",', ,\t,\n,\0,7,\u{a0},\u{fffd},--end,->"
            .split(',')
            .collect()
    });
    let piece = prop_oneof![
        any::<char>().prop_map(String::from),
        select(&PIECES[..]).prop_map(String::from)
    ];
    vec(piece, pieces).prop_map(|pieces| pieces.concat())
}

#[test]
fn any_bytes_survive_the_trip_through_the_compiler() {
    let blobs = draw(vec(
        prop_oneof![vec(any::<u8>(), 0..1500), awkward_text(0..400).prop_map(Vec::from)],
        100,
    ));
    let settings = draw(vec(awkward_text(0..600), 20));
    let project = Project::default();
    let database = rusqlite::Connection::open(project.path("b.db")).unwrap();
    database.execute_batch("PRAGMA synchronous = off; CREATE TABLE t(b)").unwrap();
    let (mut body, mut config) = (String::from("--load b.db\n"), String::new());
    for (row, blob) in (1..).zip(&blobs) {
        database.execute("INSERT INTO t VALUES(?)", [blob]).unwrap();
        let sql = format!("SELECT 'x' || hex(b) FROM t WHERE rowid = {row};");
        body += &format!("--testcase b{row}\n{sql}\n--result x{}\n", hex(blob));
    }
    // Text outside scripts is written in another way, and in a third where it is long.
    for (view, text) in settings.iter().enumerate() {
        let text = text.replace(['\0', '\n', '\r'], "");
        config += &format!(
            "sql = CREATE TEMP VIEW v{view}(t) AS SELECT '{}'\n",
            text.replace('\'', "''")
        );
        let sql = format!("SELECT 'x' || hex(t) FROM v{view};");
        body += &format!("--testcase v{view}\n{sql}\n--result x{}\n", hex(text.as_bytes()));
    }
    project.write("m.test", script("m", &body));
    project.write("my.cfg", config);
    assert_eq!(project.th3gen("make . -trigraphs").passes().summary(), (0, 120));
}

/// A value as `docs/modules.md` says that the result buffer has it.
fn as_result(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\0'..' ' => format!("\\{:03o}", c as u8),
        _ => c.to_string(),
    };
    if text.contains(['{', '}']) {
        format!("\"{}\"", String::from_iter(text.chars().map(escape)))
    } else if text.is_empty() || text.contains(|c| c <= ' ' || c == '"' || c == '\\') {
        format!("{{{text}}}")
    } else {
        text.to_owned()
    }
}

fn text_sql(bytes: impl AsRef<[u8]>) -> String {
    format!("CAST(X'{}' AS TEXT)", hex(bytes.as_ref()))
}

#[test]
fn bless_writes_any_result_as_documented_or_leaves_it() {
    let rows = draw(vec(vec(awkward_text(0..4), 1..4), 300));
    let fits_a_line = |result: &str| !result.contains(['\0', '\n', '\r', '\u{fffd}']);
    let results = Vec::from_iter(
        rows.iter().map(|row| Vec::from_iter(row.iter().map(|text| as_result(text))).join(" ")),
    );
    let module = |expected: &dyn Fn(&str) -> String| {
        let case = |(case, (row, result)): (usize, (&Vec<String>, &String))| {
            let sql = Vec::from_iter(row.iter().map(text_sql)).join(", ");
            format!("--testcase {case}\nSELECT {sql};\n--result {}\n", expected(result))
        };
        script("m", &String::from_iter(rows.iter().zip(&results).enumerate().map(case)))
    };
    let project = Project::with(&[("m.test", &module(&|_| "old".into()))]);
    project.th3gen("make m.test --bless").exits(1);
    let blessed = module(&|result| if fits_a_line(result) { result } else { "old" }.into());
    assert_eq!(project.read("m.test"), blessed);
    let left = results.iter().filter(|result| !fits_a_line(result)).count() as u64;
    assert!((1..150).contains(&left));
    assert_eq!(project.th3gen("make m.test").summary(), (left, 300));
}

#[test]
fn bless_writes_any_rows_so_that_they_pass_and_are_the_same_values_as_sql() {
    let value = prop_oneof![
        Just("NULL".to_owned()),
        any::<i64>().prop_map(|number| number.to_string()),
        any::<f64>().prop_map(|number| format!("{number:e}")),
        vec(any::<u8>(), 0..5).prop_map(|bytes| format!("X'{}'", hex(&bytes))),
        vec(select(&b"a\x80\x90\xa0\xbf\xc0\xc2\xe0\xed\xef\xf0\xf4\xf5"[..]), 0..5)
            .prop_map(text_sql),
        awkward_text(0..6).prop_map(text_sql),
    ];
    let values = draw(vec(value, 600));
    let cases = values.iter().map(|value| format!("SELECT {value};\n--rows\n--end\n"));
    let project = Project::with(&[("m.test", &script("m", &String::from_iter(cases)))]);
    project.th3gen("make m.test --bless").exits(0);
    let blessed = project.read("m.test");
    let written = blessed.split("\n--rows\n").skip(1).map(|rest| rest.split_once('\n').unwrap().0);
    let same = |(case, (value, written))| {
        let test = format!("{value} IS {written} AND typeof({value}) = typeof({written})");
        format!("--testcase {case}\nSELECT {test};\n--result 1\n")
    };
    let cases = values.iter().zip(written).enumerate().map(same);
    project.write("same.test", script("same", &String::from_iter(cases)));
    assert_eq!(project.th3gen("make .").passes().summary(), (0, 1200));
}

/// A program of 3 configurations and 7 modules with drawn names, whose cases all fail.
static FAILING: LazyLock<(Project, usize)> = LazyLock::new(|| {
    let case = "[ab.:]{1,3}|[^\\s\\pC@*?\\[\\]#]{1,4}|[!\"$-)+-/:->\\\\^-`{-~]{1,4}";
    let modules = draw(btree_set("[ab_é-]{1,3}", 7));
    let cases = draw(vec(btree_set(case, 1..8), 7));
    let project = Project::default();
    for (number, (name, cases)) in modules.iter().zip(&cases).enumerate() {
        let body = cases.iter().map(|case| format!("--testcase {case}\n--result wrong\n"));
        project.write(&format!("{number}.test"), script(name, &String::from_iter(body)));
    }
    ["a", "a.b", "-é [1]@#"].iter().for_each(|name| project.write(&format!("{name}.cfg"), ""));
    project.th3gen("make . --build-only").exits(0);
    (project, 3 * cases.iter().map(BTreeSet::len).sum::<usize>())
});

fn run(words: &[String]) -> Run {
    Run::of(FAILING.0.command("./prog").args(words))
}

fn failed_ids(run: &Run) -> Vec<String> {
    let errors = run.errors().into_iter().filter_map(|line| line.strip_suffix(": result differs"));
    errors.map(|line| line.split_once(": ").unwrap().1.to_owned()).collect()
}

#[test]
fn the_id_in_an_error_line_names_that_test_and_no_other() {
    let (project, count) = &*FAILING;
    let whole = run(&[]);
    let ids = failed_ids(&whole);
    assert_eq!(BTreeSet::from_iter(&ids).len(), *count);
    assert_eq!(Vec::from_iter(run(&["--list".into()]).stdout.lines()), ids);
    project.write("log", &whole.stdout);
    assert_eq!(failed_ids(&project.th3gen("report log")), ids);
    for id in &ids {
        assert_eq!(failed_ids(&run(&["--only".into(), id.clone()])), [id.as_str()]);
        let others = Vec::from_iter(ids.iter().filter(|other| *other != id).cloned());
        assert_eq!(failed_ids(&run(&["--skip".into(), id.clone()])), others);
    }
}

#[test]
fn the_shards_of_any_selection_hold_each_of_its_tests_once() {
    let option = "--(only|skip|pair)=\\*[ab._é]\\*?";
    let mut tests = 0;
    for (words, count) in draw(vec((vec(option, 0..3), 1..25), 25)) {
        let shard = |index| run(&[&words[..], &[format!("--shard={index}/{count}")]].concat());
        let mut parts = Vec::from_iter((1..=count).flat_map(|index| failed_ids(&shard(index))));
        let mut whole = failed_ids(&run(&words));
        parts.sort();
        whole.sort();
        assert_eq!(parts, whole, "{words:?} in {count}");
        tests += whole.len();
    }
    assert!(tests > 5 * FAILING.1);
}
