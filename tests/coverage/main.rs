//! `th3gen make --coverage` and the options that go with it.

#[path = "../support/mod.rs"]
pub mod support;

mod library;

use support::{Project, Run, c_module, script};

/// The build that defines core branch coverage.
const CORE: &str = "CC=gcc -O0 ~COVERAGE_TEST --coverage";
/// The line of `abs()` that only a negative integer reaches.
const ABS_OF_NEGATIVE: &str = "iVal = -iVal;";

fn project() -> Project {
    let abs = "--testcase negative\nSELECT abs(-3);\n--result 3";
    let table = "--testcase rows\nCREATE TABLE t(a); INSERT INTO t VALUES(2),(1);
        SELECT a FROM t ORDER BY a;\n--result 1 2";
    Project::with(&[
        ("t/abs.test", &script("abs", abs)),
        ("t/abs_again.test", &script("abs_again", abs)),
        ("t/table.test", &script("table", table)),
        ("t/a.cfg", ""),
        ("t/b.cfg", "journal_mode = wal"),
    ])
}

/// The bundled SQLite, which is also left in `x/`.
fn source(project: &Project) -> String {
    project.th3gen("export x").exits(0);
    project.read("x/sqlite3.c")
}

/// The number of the first line with `text` from the one with `after` on.
fn line_of(source: &str, after: &str, text: &str) -> usize {
    let lines = source.lines().zip(1..).skip_while(|(line, _)| !line.contains(after));
    { lines }.find(|(line, _)| line.contains(text)).unwrap().1
}

fn last_line(run: &Run) -> &str {
    run.stderr.lines().last().unwrap()
}

/// The name, the branches and the missed ones of each core file in the report.
fn table(run: &Run) -> impl Iterator<Item = (&str, usize, usize)> {
    let rows = run.stderr.lines().skip_while(|line| !line.starts_with("file ")).skip(1);
    let cells = rows.map(|row| Vec::from_iter(row.split_whitespace())).filter(|row| row.len() == 4);
    cells.map(|row| (row[0], row[2].parse().unwrap(), row[3].parse().unwrap()))
}

/// The branches and the missed ones of them all.
fn core_rows(run: &Run) -> (usize, usize) {
    table(run).fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2))
}

/// The points reached, and all points.
fn vdbe_counts(run: &Run) -> Vec<u32> {
    let line = run.stdout.lines().find(|line| line.ends_with(" VDBE coverage points reached"));
    line.unwrap().split(' ').filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn the_figure_is_what_gcov_gives_by_hand() {
    let project = project();
    let ours = project.th3gen(&format!("make t {CORE} --jobs 2")).passes();
    source(&project);
    project
        .shell(
            "th3gen t > prog.c
             gcc -O0 --coverage -DSQLITE_COVERAGE_TEST -c x/sqlite3.c
             gcc -Ix -o prog prog.c sqlite3.o --coverage -lm
             ./prog --only a; ./prog --only b
             gcov -b -c sqlite3.o",
        )
        .exits(0);
    let (mut is_core, mut total, mut missed) = (true, 0, 0);
    for line in project.read("sqlite3.c.gcov").lines() {
        for (marker, is_after) in [("** Begin file ", false), ("** End of ", true)] {
            let name = line.split_once(marker).map_or("", |(_, name)| name);
            if ["os_unix.c", "mutex_unix.c"].iter().any(|file| name.starts_with(file)) {
                is_core = is_after;
            }
        }
        if is_core && line.starts_with("branch ") {
            total += 1;
            missed += usize::from(line.contains("never") || line.contains(" taken 0"));
        }
    }
    assert_eq!(core_rows(&ours), (total, missed), "{ours}");
    let percent = 100.0 * (total - missed) as f64 / total as f64;
    assert_eq!(last_line(&ours), format!("coverage: {percent:.2}% of {total} core branches"));
}

#[test]
fn a_branch_is_listed_as_missed_until_a_test_takes_it() {
    let project = project();
    let line = line_of(&source(&project), "void absFunc(", "if( iVal<0 )");
    let missed =
        |module| project.th3gen(&format!("make {module} {CORE} --missed absFunc")).passes();
    missed("t/table.test").says("== absFunc (func.c:").says("never called");
    missed("t/abs.test").says(&format!("\n{line} [+-]       if( iVal<0 ){{\n"));
    project
        .write("both.test", script("both", "--testcase 1\nSELECT abs(-3), abs(4);\n--result 3 4"));
    let run = missed("both.test").says("== absFunc");
    assert!(!run.stderr.contains("if( iVal<0 )"), "{run}");
    let slip = project.th3gen(&format!("make both.test {CORE} --missed absfunk"));
    slip.refuses_with("did you mean `absFunc`?");
}

#[test]
fn fail_under_decides_the_exit_code_and_leaves_the_last_line() {
    let project = project();
    project.th3gen(&format!("make t {CORE} --fail-under 5")).passes();
    let run = project.th3gen(&format!("make t {CORE} --fail-under 95")).says("under 95%").exits(1);
    assert!(last_line(&run).starts_with("coverage: "), "{run}");
    project.th3gen("make t --fail-under 101").refuses_with("from 0 to 100");
}

#[test]
fn reaching_names_the_modules_that_run_a_line() {
    let project = project();
    let source = source(&project);
    let line = line_of(&source, "void absFunc(", ABS_OF_NEGATIVE);
    let test = line_of(&source, "void absFunc(", "if( iVal<0 )");
    let in_file = test - line_of(&source, "", "** Begin file func.c");
    let words = format!("make t {CORE} --reaching sqlite3.c:{line} --reaching func.c:{in_file}");
    let run = project.th3gen(&words).passes();
    let rows = run.stderr.lines().skip_while(|row| !row.starts_with("== ")).take(6);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    assert!(rows[0].ends_with(&format!("2 of the modules: {ABS_OF_NEGATIVE}")), "{run}");
    assert_eq!(rows[1..3], ["abs [] a b", "abs_again [] a b"]);
    assert_eq!(rows[4..6], ["abs [+-] a b", "abs_again [+-] a b"]);
    project.th3gen(&format!("make t {CORE} --reaching nope.c:1")).refuses_with("holds no nope.c");
}

#[test]
fn the_minimal_set_has_fewer_pairs_and_the_same_coverage() {
    let project = project();
    project.write("presets/own.rc", "../t");
    let whole = project.th3gen(&format!("make t {CORE} --minimize presets/min.rc")).passes();
    let rc = project.read("presets/min.rc");
    assert!(rc.contains("\n../t/table.test\n") && !rc.contains("abs_again"), "{rc}");
    let minimal = project.th3gen(&format!("make presets/min.rc {CORE}")).passes();
    assert_eq!(core_rows(&minimal), core_rows(&whole));
    assert!(minimal.summary().1 < whole.summary().1);
    project.th3gen(&format!("make t {CORE} --minimize presets/min.rc")).passes();
    assert_eq!(project.read("presets/min.rc"), rc);
    project.th3gen(&format!("make t {CORE} --minimize presets/own.rc")).refuses_with("exists");
}

#[test]
fn lcov_output_points_at_the_lines_of_the_original_files() {
    let project = project();
    let run = project.th3gen(&format!("make t/abs.test {CORE} --lcov out.info")).passes();
    let info = project.read("out.info");
    let core = info.split("end_of_record").filter(|record| record.contains("/core/"));
    let branches = core.clone().flat_map(str::lines).filter(|line| line.starts_with("BRDA:"));
    let missed = branches.clone().filter(|line| line.ends_with(",0") || line.ends_with('-'));
    assert_eq!((branches.count(), missed.count()), core_rows(&run));
    let record = { core }.find(|record| record.contains("/func.c\n")).unwrap();
    let text = project.read(record.lines().find_map(|line| line.strip_prefix("SF:")).unwrap());
    let ran = line_of(&text, "void absFunc(", ABS_OF_NEGATIVE);
    let overflow = line_of(&text, "void absFunc(", "integer overflow\", -1");
    assert!(record.contains(&format!("\nDA:{ran},1\n")));
    assert!(record.contains(&format!("\nDA:{overflow},0\n")));
}

#[test]
#[ignore = "needs lcov"]
fn the_html_report_lists_files_and_annotates_their_source() {
    let project = project();
    project.th3gen(&format!("make t/abs.test {CORE} --html report")).passes();
    assert!(project.read("report/core/index.html").contains("btree.c.gcov.html"));
    let page = project.read("report/core/func.c.gcov.html");
    assert!(page.lines().any(|line| line.contains(ABS_OF_NEGATIVE) && line.contains("Cov\">")));
}

#[test]
fn what_cannot_be_measured_is_refused_before_the_build() {
    let project = project();
    project.th3gen("make t --html t").refuses_with("not an earlier report");
    project.th3gen("make t --lcov t/abs.test").refuses_with("is an input");
    project.th3gen("make t --coverage --sqlite system").refuses_with("needs SQLite's source");
    project.write("lined.c", "#define SQLITE_AMALGAMATION 1\n#line 1 \"btree.c\"\n");
    project.th3gen("make t lined.c --coverage").refuses_with("lined.c:2: coverage needs");
    project.th3gen("make t --mcdc CC=gcc").refuses_with("needs clang");
}

#[test]
#[ignore = "needs clang-19, libclang-rt-19-dev and llvm-19"]
fn mcdc_wants_each_condition_to_decide_alone() {
    let project = project();
    let line = line_of(&source(&project), "void instrFunc(", "typeHaystack==SQLITE_NULL ||");
    let row = |sql: &str, result: &str| {
        project.write("m.test", script("m", &format!("--testcase 1\n{sql}\n--result {result}")));
        let run = project.th3gen("make m.test CC=clang-19 --mcdc --missed instrFunc").passes();
        assert!(run.stderr.lines().nth_back(1).unwrap().ends_with("core conditions"), "{run}");
        let marks = run.stderr.lines().find_map(|row| row.strip_prefix(&format!("{line} MC/DC ")));
        marks.map(|marks| marks[..4].to_owned())
    };
    assert_eq!(row("SELECT instr('a','a'), instr(NULL,'a');", "1 nil").unwrap(), "[+-]");
    assert_eq!(row("SELECT instr('a','a'), instr(NULL,'a'), instr('a',NULL);", "1 nil nil"), None);
}

#[test]
fn vdbe_points_count_as_reached_only_when_they_have_gone_every_way() {
    let project = project();
    let is_null = |name, values: &str, result: &str| {
        let sql = format!("SELECT column1 IS NULL FROM (VALUES {values});");
        project.write(
            &format!("{name}.test"),
            script(name, &format!("--testcase 1\n{sql}\n--result {result}")),
        );
    };
    is_null("one_way", "(1),(2)", "0 0");
    is_null("other_way", "(NULL),(NULL)", "1 1");
    let one = vdbe_counts(&project.th3gen("make one_way.test ~VDBE_COVERAGE").passes());
    let words = "make one_way.test other_way.test ~VDBE_COVERAGE --jobs 2 -o prog";
    let both = vdbe_counts(&project.th3gen(words).passes());
    assert_eq!(both, [one[0] + 1, one[1]]);
    let tags = source(&project).lines().filter(|line| line.contains(" VdbeCoverage")).count();
    assert!(both[1].abs_diff(tags as u32) < 50, "{both:?} against {tags}");
    // These run instructions from tables, whose points must be known before they run.
    let tables = r#"sqlite3_blob *pBlob;
        th3testBegin(p, "1");
        th3dbEval(p, 0, "PRAGMA auto_vacuum=2; PRAGMA default_cache_size; PRAGMA integrity_check;"
          "CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT, b);"
          "INSERT INTO t(b) VALUES('x'); INSERT INTO t(b) VALUES('y');");
        th3testCheckInt(p, 0, sqlite3_blob_open(th3dbPointer(p, 0), "main", "t", "b", 1, 0, &pBlob));
        sqlite3_blob_close(pBlob);"#;
    project.write("tables.test", c_module("tables", "", tables));
    assert_eq!(vdbe_counts(&project.th3gen("make tables.test ~VDBE_COVERAGE").passes())[1], one[1]);
    let alone = project.shell("./prog").passes().prints(" of at least ");
    assert_eq!(vdbe_counts(&alone)[0], both[0]);
}
