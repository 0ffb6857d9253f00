//! `--stress`, on an extension with planted defects.

use crate::support::{Project, Run, script};

/// Each function has one defect, but for `caches` and those that only report being called.
const EXTENSION: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "sqlite3.h"
#define F(name) static void name(sqlite3_context *c, int n, sqlite3_value **a)
F(crashes) { sqlite3_result_int(c, *sqlite3_value_text(a[0])); }
F(leaks) { if (sqlite3_value_type(a[0]) == SQLITE_BLOB && sqlite3_value_int(a[1]) < 0) sqlite3_malloc(24); }
F(hangs) { volatile int i = sqlite3_value_int(a[0]); while (i < 0) continue; }
F(needs_memory) { char *z = sqlite3_malloc(8); strcpy(z, "a"); sqlite3_result_text(c, z, -1, sqlite3_free); }
F(forgets) { void *p = sqlite3_malloc(8), *q = sqlite3_malloc(8); if (p && !q) return; sqlite3_free(p); sqlite3_free(q); }
F(step) { sqlite3_aggregate_context(c, 4); }
F(inverse) { abort(); }
static void final(sqlite3_context *c) { sqlite3_result_int(c, *(int *)sqlite3_aggregate_context(c, 0)); }
static void nothing(sqlite3_context *c) {}
F(outside) { printf("called from outside\n"); }
F(caches) { void **s = sqlite3_user_data(c); int i = 0; while (i < 20 && s[i]) i++; if (i < 20) s[i] = sqlite3_malloc(8); }
static void drop(void *p) { int i; for (i = 0; i < 20; i++) sqlite3_free(((void **)p)[i]); free(p); }

static int connect(sqlite3 *db, void *isDirect, int n, const char *const *az, sqlite3_vtab **pp, char **pz) {
  if (isDirect) sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  *pp = calloc(1, sizeof(**pp));
  return sqlite3_declare_vtab(db, "CREATE TABLE x(a, b HIDDEN)");
}
static int disconnect(sqlite3_vtab *p) { free(p); return 0; }
static int plan(sqlite3_vtab *p, sqlite3_index_info *i) { return 0; }
static int open_cursor(sqlite3_vtab *p, sqlite3_vtab_cursor **pp) { abort(); }
static const sqlite3_module table = {0, 0, connect, plan, disconnect, 0, open_cursor};

static int load(sqlite3 *db, char **pz, const void *api) {
#define ADD(name, n, flags, f) sqlite3_create_function(db, name, n, SQLITE_UTF8 | flags, 0, f, 0, 0)
  ADD("x_crashes", 1, 0, crashes); ADD("x_leaks", 2, 0, leaks); ADD("x_hangs", 1, 0, hangs);
  ADD("x_needs_memory", 0, 0, needs_memory); ADD("x_forgets", 0, 0, forgets);
  ADD("x_direct", 1, SQLITE_DIRECTONLY, outside); ADD("writefile", 2, 0, outside);
  sqlite3_create_function_v2(db, "x_caches", 0, SQLITE_UTF8, calloc(20, sizeof(void *)), caches, 0, 0, drop);
  sqlite3_create_function(db, "x_aggregate", 1, SQLITE_UTF8, 0, 0, step, final);
  sqlite3_create_window_function(db, "x_window", 1, SQLITE_UTF8, 0, step, nothing, nothing, inverse, 0);
  sqlite3_create_module(db, "x_direct_table", &table, db);
  return sqlite3_create_module(db, "x_table", &table, 0);
}
int setup(void) { return sqlite3_auto_extension((void (*)(void))load); }
"#;

fn project(body: &str) -> Project {
    let module =
        script("t", &format!("--testcase s\n{body}\n--testcase after\nSELECT 1;\n--result 1"));
    Project::with(&[("t.test", &module), ("x.c", EXTENSION), ("x.cfg", "setup = setup")])
}

fn make(project: &Project, words: &str) -> Run {
    project.th3gen(&format!("make t.test x.c x.cfg {words}"))
}

#[test]
fn one_run_names_the_call_behind_each_crash_leak_and_hang_and_its_taboo_list_ends_them() {
    let run = make(&project("--stress"), "--timeout 2 --verbosity 4")
        .fails_with("t.test:3: x.t.s.x_crashes: crashed: SIGSEGV")
        .fails_with("in SELECT x_crashes(NULL)")
        .fails_with("x.t.s.x_leaks: leaked 24 bytes of memory each time, in SELECT x_leaks(X'")
        .fails_with("x.t.s.x_hangs: crashed: a hang")
        .fails_with("in SELECT x_hangs(-1)")
        .fails_with("in SELECT x_aggregate(0) WHERE 0")
        .fails_with("in SELECT x_window(0) OVER (")
        .fails_with("x.t.s.table-x_table: crashed: SIGABRT")
        .prints("Case x.t.s.pragma-table_info\n")
        .prints("Case x.t.after\n");
    assert_eq!(run.summary().0, 6, "{run}");
    assert_eq!(run.stdout.matches("Begin x.t\n").count(), 1, "{run}");
    for name in ["called from outside", "load_extension", "temp_store_directory"] {
        assert!(!run.stdout.contains(name), "{name}: {run}");
    }
    let taboo = run.stdout.lines().find_map(|line| line.strip_prefix("Taboo list for t.test:3: "));
    make(&project(taboo.unwrap()), "").passes();
}

#[test]
fn the_program_alone_names_the_call_and_an_id_repeats_it() {
    let project = project("--stress");
    make(&project, "--build-only").exits(0);
    project.shell("./prog --only x.t.s.x_crashes").fails_with("in SELECT x_crashes(NULL)");
    project.shell("./prog --only x.t.s.x_leaks").fails_with("in SELECT x_leaks(");
    project.shell("./prog --only x.t.s.x_caches").passes();
    project.shell("./prog --only x.t.s.x_leaks --expect-fail '*.x_leaks'").passes();
    assert_eq!(project.shell("./prog --skip x.t.s").passes().summary(), (0, 1));
}

#[test]
fn make_goes_on_under_a_runner_too() {
    let run = make(&project("--stress * +x_crashes +x_window"), "--runner env");
    assert_eq!(run.fails_with("x_crashes(NULL)").fails_with("x_window(0)").summary().0, 2);
}

#[test]
fn a_plus_lifts_a_taboo_and_a_list_that_leaves_nothing_fails() {
    make(&project("--stress * +X_DIRECT"), "").passes().prints("called from outside");
    make(&project("--stress *"), "").fails_with("--stress called nothing");
}

#[test]
fn with_oom_each_allocation_of_each_call_fails() {
    let stress = "--stress * +x_needs_memory +x_forgets +x_caches +upper +table_info";
    make(&project(stress), "").passes();
    for (project, words) in
        [(project(&format!("--oom\n{stress}")), ""), (project(stress), "--fault oom")]
    {
        let run = make(&project, words)
            .fails_with("x.t.s.x_needs_memory@oom:")
            .fails_with("leaked 8 bytes of memory each time, in SELECT x_forgets()")
            .prints("Fault points tried, oom: ");
        assert_eq!(run.summary().0, 2, "{run}");
        for error in run.errors() {
            let id = error.split(' ').nth(2).unwrap().trim_end_matches(':');
            assert_eq!(make(&project, &format!("--only {id}")).errors(), [error]);
        }
    }
}

#[test]
fn c_can_stress_what_it_has_added_to_one_connection() {
    let prelude =
        "static void f(sqlite3_context *c, int n, sqlite3_value **a) { sqlite3_malloc(8); }";
    let body = r#"th3testBegin(p, "a");
sqlite3_create_function(th3dbPointer(p, 0), "my \"f\"", 0, SQLITE_UTF8, 0, f, 0, 0);
th3testStress(p, 0, "* +my*");"#;
    Project::with(&[("t.test", &crate::support::c_module("t", prelude, body))])
        .th3gen("make t.test")
        .fails_with(r#"t.test:6: c1.t.a.my_"f": leaked"#)
        .fails_with(r#"in SELECT "my ""f"""()"#);
}
