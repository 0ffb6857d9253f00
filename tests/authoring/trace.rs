//! `--trace` and `--trace-file`.

use serde_json::{Value, json};

use crate::support::{Project, Run, c_module, script};

/// A VFS that drops the syncs of one kind of file.
const CARELESS: &str = r#"
#include "sqlite3.h"
static sqlite3_vfs vfs, *below;
static sqlite3_io_methods methods;
static int no_sync(sqlite3_file *f, int flags) { return SQLITE_OK; }
static int open_file(sqlite3_vfs *v, const char *z, sqlite3_file *f, int flags, int *out) {
  int rc = below->xOpen(below, z, f, flags, out);
  if (rc == SQLITE_OK && (flags & CARELESS_FILE)) {
    methods = *f->pMethods;
    methods.xSync = no_sync;
    f->pMethods = &methods;
  }
  return rc;
}
int setup(void) {
  vfs = *(below = sqlite3_vfs_find(0));
  vfs.zName = "careless";
  vfs.xOpen = open_file;
  return sqlite3_vfs_register(&vfs, 0);
}
"#;

const COMMIT: &str = "--testcase commit
CREATE TABLE t(a);
--run
--trace 1
INSERT INTO t VALUES(th3_mark('<a> & \"b\"', 'x' || char(1, 10) || ']]>'));
--result";

fn make(body: &str, words: &str) -> Run {
    Project::with(&[("t.test", &script("t", body))]).th3gen(&format!("make t.test {words}"))
}

fn careless(file: &str) -> Project {
    let vfs = CARELESS.replace("CARELESS_FILE", &format!("SQLITE_OPEN_{file}"));
    let config = "setup = setup\nvfs = careless\n";
    let wal = format!("{config}journal_mode = wal");
    Project::with(&[
        ("vfs.c", &vfs),
        ("j.cfg", config),
        ("w.cfg", &wal),
        ("t.test", &script("t", COMMIT)),
    ])
}

#[test]
fn the_protocol_modules_catch_each_missing_sync() {
    let run = |file| careless(file).th3gen("make lib:modules/trace vfs.c j.cfg w.cfg");
    run("SUPER_JOURNAL").passes();
    run("MAIN_JOURNAL").fails_with("journal-synced-before-database-is-written");
    run("WAL")
        .fails_with("wal-synced-before-checkpoint-writes")
        .fails_with("full-commit-syncs-wal");
    run("MAIN_DB")
        .fails_with("database-synced-before-journal-goes")
        .fails_with("database-synced-before-wal-is-reused");
}

#[test]
fn events_of_all_connections_come_in_order_and_only_while_tracing() {
    let body = "--testcase order
--trace 1
SELECT th3_mark('forgotten', 0);
--result 0
--trace 1
SELECT th3_mark('a', 1.5), th3_mark('b', X'00FF');
--run
--db 3
--open other.db
SELECT th3_mark('c', 'é'), th3_mark('d', NULL);
--run
--trace 0
SELECT th3_mark('ignored', 0);
--run
SELECT kind, db, name, substr(value, 1, 6), typeof(value) FROM th3_trace
WHERE kind IN ('statement', 'mark') ORDER BY seq;
--rows
'statement', 0, NULL, 'SELECT', 'text'
'mark', 0, 'a', '1.5', 'real'
'mark', 0, 'b', X'00FF', 'blob'
'statement', 3, NULL, 'SELECT', 'text'
'mark', 3, 'c', 'é', 'text'
'mark', 3, 'd', NULL, 'null'
--end
--testcase storage
SELECT kind, file, rc FROM th3_trace WHERE name = 'xOpen';
--result storage other.db 0";
    let configs = "lib:configs/c1.cfg lib:configs/utf16be.cfg lib:configs/native.cfg";
    make(body, configs).passes();
    make(body, "--fault oom").passes();
}

#[test]
fn a_trace_that_overflows_is_an_error() {
    let body = "--testcase long\n--trace 1
WITH c(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM c WHERE i < 2000)
SELECT count(th3_mark('big', zeroblob(10000))) FROM c;\n--result 2000";
    make(body, "").fails_with("c1.t.long: the trace overflowed");
}

#[test]
fn c_can_trace_and_mark_and_the_next_module_has_no_trace() {
    let body = r#"th3testBegin(p, "a");
th3trace(p, 1);
th3traceMark(p, "i", 7);
th3traceMarkText(p, "state", "idle");
th3trace(p, 0);
th3testCheckSql(p, 0, "SELECT seq, name, value FROM th3_trace", "1 i 7 2 state idle");"#;
    let next =
        script("u", "SELECT * FROM th3_trace;\n--result SQLITE_ERROR {no such table: th3_trace}");
    let project = Project::with(&[("t.test", &c_module("t", "", body)), ("u.test", &next)]);
    assert_eq!(
        project.shell("th3gen make t.test u.test --build-only && ./prog").passes().summary(),
        (0, 2)
    );
}

#[test]
fn the_file_holds_the_rows_of_the_table_as_json_lines() {
    let count = "--trace 0\nSELECT count(*) FROM th3_trace;\n--result 0";
    let project = Project::with(&[("t.test", &script("t", &format!("{COMMIT}\n{count}")))]);
    let run = project.th3gen("make t.test --trace-file out.jsonl");
    let events: Vec<Value> =
        project.read("out.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    run.fails_with(&format!("got:      {}", events.len()));
    assert_eq!(events.last().unwrap()["seq"], json!(events.len()));
    let mark = events.iter().find(|event| event["kind"] == "mark").unwrap();
    assert_eq!((&mark["name"], &mark["value"]), (&json!("<a> & \"b\""), &json!("x\u{1}\n]]>")));
    assert!(events.iter().any(|event| event["name"] == "xSync" && event["file"] == "test.db"));
    project.th3gen("make t.test --trace-file out.txt").refuses_with(".jsonl");
}

#[test]
#[ignore = "needs python3-lxml"]
fn the_schematron_schema_in_the_docs_accepts_a_sound_trace_and_rejects_a_missing_sync() {
    let validate = "/usr/bin/python3 -c 'from lxml import etree, isoschematron as s
print(s.Schematron(etree.parse(\"protocol.sch\")).validate(etree.parse(\"out.xml\")))'";
    for (file, verdict) in [("SUPER_JOURNAL", "True"), ("MAIN_JOURNAL", "False")] {
        let project = careless(file);
        crate::docs::write_files(&project, include_str!("../../docs/traces.md"));
        project.th3gen("make t.test vfs.c j.cfg --trace-file out.xml").passes();
        project.shell(validate).exits(0).prints(verdict);
    }
}
