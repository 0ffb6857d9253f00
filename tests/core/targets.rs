//! Other machines, and tools that watch the program.

use crate::project;
use crate::support::{Project, c_module};

const FAILING: &str = "--testcase one\nSELECT 1;\n--result 2";

#[test]
#[ignore = "needs gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm"]
fn the_demo_passes_on_a_cortex_m3_with_no_operating_system() {
    let project = project(FAILING);
    project.th3gen("make demo.rc cortex-m3.rc").passes().prints("32-bit little-endian\n");
    project.th3gen("make m.test cortex-m3.rc").fails_with("c1.m.one: result differs");
}

#[test]
#[ignore = "needs gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross and qemu-user"]
fn the_demo_passes_on_a_big_endian_machine() {
    let project = project(FAILING);
    project.th3gen("make demo.rc powerpc.rc").passes().prints("32-bit big-endian\n");
    project.th3gen("make m.test powerpc.rc").fails_with("c1.m.one: result differs");
}

#[test]
#[ignore = "needs the compiler's sanitizer libraries, and takes minutes"]
fn the_library_passes_under_sanitizers_and_their_findings_name_the_test() {
    let sanitizers = "~DEBUG -fsanitize=address,undefined";
    let project = Project::with(&[
        (
            "a.test",
            &c_module(
                "a",
                "",
                "volatile int n = 0x7fffffff; th3testBegin(p, \"ub\"); th3testCheckInt(p, 1, n + n != 1);",
            ),
        ),
        (
            "b.test",
            &c_module(
                "b",
                "",
                "char *z = sqlite3_malloc(8); th3testBegin(p, \"freed\"); sqlite3_free(z); th3testCheckInt(p, 1, *z != 9);",
            ),
        ),
    ]);
    project.th3gen(&format!("make quick.rc --fault-limit 20 {sanitizers}")).passes();
    project
        .th3gen(&format!("make . {sanitizers}"))
        .fails_with("c1.a.ub: crashed")
        .fails_with("c1.b.freed: crashed");
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_lays_a_finding_to_its_test() {
    let body = "char *z = sqlite3_malloc(8); th3testBegin(p, \"unset\"); th3testCheckInt(p, 1, *z == 9 ? printf(\"9\") : 1); sqlite3_free(z);";
    let project = Project::with(&[("m.test", &c_module("m", "#include <stdio.h>", body))]);
    project.th3gen("make lib:modules/sql/result_format.test --valgrind").passes();
    project.th3gen("make m.test --valgrind").fails_with("c1.m.unset: crashed");
}

#[test]
#[ignore = "needs ThreadSanitizer"]
fn a_race_under_the_sorters_workers_is_found_and_the_sorters_own_are_not() {
    let collation = "static int calls;
        static int racy(void *unused, int n, const void *a, int m, const void *b) {
          calls++;
          return n == m ? memcmp(a, b, n) : n - m;
        }";
    let sort = r#"th3useShortSortRuns(p); th3testBegin(p, "sort");
        sqlite3_create_collation(th3dbPointer(p, 0), "racy", SQLITE_UTF8, 0, racy);
        th3dbRun(p, 0, "PRAGMA threads = 3; PRAGMA cache_size = 2;"
          "WITH c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 9000)"
          "SELECT i FROM c ORDER BY hex(i) COLLATE racy");
        th3testCheckInt(p, 1, calls > 0);"#;
    let sound = sort.replace(" COLLATE racy", "").replace("calls > 0", "1 - calls");
    let project = Project::with(&[
        ("a.test", &c_module("a", collation, sort)),
        ("b.test", &c_module("b", collation, &sound)),
    ]);
    project.th3gen("make a.test -fsanitize=thread").fails_with("c1.a.sort: crashed");
    project.th3gen("make b.test -fsanitize=thread").passes();
}
