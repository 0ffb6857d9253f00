//! Configurations: that each setting takes effect, or is reported.

use crate::support::{Project, c_module, script};
use crate::{PASSING, project};

#[test]
fn settings_apply_whatever_their_order() {
    let project = project(
        "--testcase all\nCREATE TABLE t(a);\n--run\n--open test.db
PRAGMA page_size; PRAGMA encoding; PRAGMA journal_mode; PRAGMA auto_vacuum; PRAGMA synchronous;
PRAGMA cache_size; PRAGMA foreign_keys; PRAGMA mmap_size; SELECT zeroblob(2000);
--if WAL UTF16 PAGESIZE_512 INCRVACUUM TEMPSTORE_MEM RECURSIVE_TRIGGERS RAM_STORAGE MINE JSON
--result 512 UTF-16be wal 2 3 -99 1 65536 SQLITE_TOOBIG {string or blob too big}
--endif",
    );
    project.write("base.cfg", "page_size = 8192\nproperties = mine\nrecursive_triggers = yes");
    project.write(
        "my.cfg",
        "journal_mode = wal\nauto_vacuum = incremental\nencoding = UTF-16be\npage_size = 512\nsynchronous = extra
cache_size = -99\nforeign_keys = on\nmmap_size = 64K\ntemp_store = memory\nlimit.length = 1000\ninclude = base.cfg",
    );
    project.th3gen("make m.test my.cfg").passes();
}

#[test]
fn a_setting_that_does_not_take_effect_is_an_error() {
    for (setting, message) in [
        (
            "sql = CREATE TABLE IF NOT EXISTS t(a)\npage_size = 512",
            "page_size = 512 did not take effect",
        ),
        ("limit.attached = 500", "limit.ATTACHED = 500 did not take effect"),
        ("pagecache = 600 x 10", "pagecache did not take effect"),
        ("sql = SELEKT", "syntax error"),
        ("storage = absent", "\"absent\""),
    ] {
        let project = project(PASSING);
        project.write("my.cfg", setting);
        project
            .th3gen("make m.test my.cfg lib:configs/c1.cfg")
            .fails_with(message)
            .prints("End c1.m");
    }
}

#[test]
fn a_feature_that_the_build_lacks_skips_the_configuration_and_fails_only_a_users_own() {
    let project = project(PASSING);
    project.write("mine.cfg", "journal_mode = wal");
    let stripped = "make m.test ~OMIT_WAL ~OMIT_UTF16 ~THREADSAFE=0 ~OMIT_COMPILEOPTION_DIAGS ~OMIT_AUTOINIT lib:configs/c1.cfg";
    project
        .th3gen(&format!(
            "{stripped} lib:configs/wal1.cfg lib:configs/utf16le.cfg lib:configs/persist.cfg"
        ))
        .passes()
        .prints("Skip wal1: PRAGMA journal_mode = wal needs a build without OMIT_WAL")
        .prints("Skip persist: threading needs THREADSAFE");
    project
        .th3gen(&format!("{stripped} mine.cfg"))
        .fails_with("mine: no test ran under this configuration");
}

#[test]
fn configure_runs_before_initialization_and_setup_after() {
    let hooks = "#include \"sqlite3.h\"
int before(void){ return sqlite3_config(SQLITE_CONFIG_SMALL_MALLOC, 0); }
int after(void){ return sqlite3_config(SQLITE_CONFIG_SMALL_MALLOC, 0) != SQLITE_MISUSE; }";
    let project = project(PASSING);
    project.write("hooks.c", hooks);
    project.write("right.cfg", "configure = before\nsetup = after");
    project.write("wrong.cfg", "setup = before");
    project.th3gen("make m.test hooks.c right.cfg").passes();
    project.th3gen("make m.test hooks.c wrong.cfg").fails_with("the setup function returned 21");
}

#[test]
fn a_fixed_heap_runs_out_and_recovers() {
    let project = project(
        "--testcase big\nSELECT length(randomblob(900000));\n--glob SQLITE_NOMEM *\n--testcase small\nSELECT length(randomblob(90000));\n--result 90000",
    );
    project.write("small.cfg", "heap = 512K");
    project.th3gen("make m.test small.cfg").passes();
    project.th3gen("make m.test").fails_with("c1.m.big");
}

#[test]
fn real_storage_never_touches_the_users_files_and_leaves_none() {
    let body = "--testcase files\n--new test.db\nPRAGMA journal_mode = wal; CREATE TABLE t(a); ATTACH 'mine.db' AS m; CREATE TABLE m.u(a); VACUUM INTO 'copy.db';\n--result wal";
    let project = Project::with(&[
        ("m.test", &script("m", body)),
        ("test.db", "precious"),
        ("mine.db", "precious"),
        ("card/keep", ""),
        ("here.cfg", "storage = native\ndirectory = ."),
        ("card.cfg", "storage = unix-dotfile\ndirectory = card/\nlocking_mode = exclusive"),
        ("unix.cfg", "vfs = unix\ndirectory = ."),
    ]);
    let listing = || project.shell("find . | sort").stdout;
    let before = listing();
    project.th3gen("make m.test here.cfg card.cfg unix.cfg lib:configs/native.cfg").passes();
    assert_eq!(
        (listing(), project.read("test.db"), project.read("mine.db")),
        (before, "precious".into(), "precious".into())
    );
}

#[test]
fn ram_storage_is_sparse_and_its_exhaustion_is_the_harnesss_own() {
    let sparse = "char c = 1; th3fileWrite(p, \"big\", (sqlite3_int64)1 << 40, \"x\", 1); th3fileRead(p, \"big\", 1 << 30, &c, 1);
        th3testCheckInt(p, 0, c); th3testCheckInt64(p, ((sqlite3_int64)1 << 40) + 1, th3fileSize(p, \"big\"));";
    let project = project("--testcase fills\nCREATE TABLE t AS SELECT zeroblob(900000);\n--glob *");
    project.write("sparse.test", c_module("sparse", "", sparse));
    let run = project.th3gen("make m.test sparse.test -DTH3_HEAP_SIZE=200000");
    assert_eq!(
        run.fails_with("c1.m.fills: the harness ran out of its own memory").summary(),
        (1, 2)
    );
}

#[test]
fn guard_bytes_and_the_mutex_checker_catch_misuse() {
    let overrun = "char *z = sqlite3_malloc(16); th3testCheckInt(p, 1, z[0] != 0); z[16] = 0; sqlite3_free(z);";
    let mutexes = "sqlite3_mutex *m = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP1); sqlite3_mutex_leave(m); sqlite3_mutex_enter(m);";
    let project = Project::with(&[
        ("a.test", &c_module("a", "", overrun)),
        ("b.test", &c_module("b", "", mutexes)),
    ]);
    let run = project
        .th3gen("make . lib:configs/memdebug.cfg")
        .fails_with("written past the end of an allocation of 16 bytes")
        .fails_with("a mutex was left that was not held")
        .fails_with("left 1 mutex held");
    assert_eq!(run.summary(), (3, 1));
}
