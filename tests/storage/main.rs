//! The probes and the language of places, which the storage and corruption modules stand on.

#[path = "../support/mod.rs"]
pub mod support;

use support::{Project, Run, c_module};

fn probing(name: &str, body: &str) -> String {
    format!("/* MIXED_MODULE_NAME: {name} */\n--call th3usePlainSettings\n--testcase a\n{body}\n")
}

fn make(body: &str, words: &str) -> Run {
    Project::with(&[("m.test", &probing("m", body))]).th3gen(&format!("make m.test {words}"))
}

#[test]
fn the_examples_in_the_manual_pass() {
    let blocks: Vec<_> = include_str!("../../docs/storage-probes.md").split("```").collect();
    let in_c = format!("/* MODULE_NAME: short_chain */{}", blocks[3].trim_start_matches('c'));
    let project = Project::with(&[("a.test", blocks[1].trim_start()), ("b.test", &in_c)]);
    assert_eq!(project.th3gen("make a.test b.test").passes().summary(), (0, 3));
}

#[test]
fn a_place_that_does_not_exist_fails_the_test_and_shows_where() {
    let body = "CREATE TABLE t(x); INSERT INTO t VALUES(1);
        SELECT th3_patch('test.db', 't cell 1 rowid = 5'), th3_peek('test.db', 'u type'),
               th3_patch('test.db', 't cell 0 overflow = 5'), th3_patch('test.db', 't type = x''1'''),
               th3_patch('test.db', 't type');
--run";
    let run = make(body, "").fails_with("test.db has no such place: u <here>type");
    assert_eq!(run.summary().0, 5, "{run}");
}

#[test]
fn a_probe_that_cannot_do_its_job_fails_the_test_even_under_run() {
    let body =
        "SELECT th3_read('absent.db');\n--run\nSELECT th3_fail('*', 'SQLITE_NONSENSE');\n--run";
    make(body, "")
        .fails_with("th3_read() failed: SQLITE_CANTOPEN")
        .fails_with("th3_fail() failed: SQLITE_MISUSE");
}

#[test]
fn damage_that_goes_unnoticed_fails_its_case() {
    let body = r#"th3damageBuild(p, "CREATE TABLE t(x)");
        th3damageCase(p, "harmless", "user_version = 1", "SELECT * FROM t", TH3_MALFORMED);"#;
    let project = Project::with(&[("m.test", &c_module("m", "", body))]);
    project.th3gen("make m.test").fails_with("c1.m.harmless: result does not match");
}

#[test]
fn what_a_module_changes_is_put_back_for_the_next() {
    let first =
        "SELECT th3_pending_byte(4096), th3_device(8192), th3_fail('FaultSim 400', 'SQLITE_IOERR');
--result nil nil nil";
    let second = "/* SCRIPT_MODULE_NAME: b */\n--testcase a
CREATE TABLE t AS SELECT zeroblob(4092 * 3); PRAGMA page_count; PRAGMA encoding;
--result 5 UTF-16be\n";
    let project = Project::with(&[("a.test", &probing("a", first)), ("b.test", second)]);
    project.th3gen("make a.test b.test lib:configs/utf16be.cfg --jobs 1").passes();
}

#[test]
fn leaving_the_probes_out_is_no_pass() {
    make("SELECT 1;\n--result 1", "-DTH3_OMIT_DAMAGE").fails_with("TH3_OMIT_DAMAGE leaves out");
}
