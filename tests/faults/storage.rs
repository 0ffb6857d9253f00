//! Faults of storage: what settings and devices promise, and where faults cannot reach.

use crate::loops::{SETUP, case, count};
use crate::support::{Project, script};

const UPDATE: &str = "UPDATE t SET a = a + 1;";

#[test]
fn settings_that_promise_nothing_skip_the_checks_and_fail_an_atomic_case() {
    for (setting, kind, reason) in [
        ("synchronous = off", "crash", "synchronous is OFF"),
        ("synchronous = normal", "crash", "below FULL with a rollback journal"),
        ("journal_mode = memory", "ioerr", "journal in memory"),
        ("journal_mode = off", "oom", "no journal"),
    ] {
        let by_pragma = format!("PRAGMA {setting};\n--run\n--{kind}\n--atomic");
        let project = Project::with(&[
            ("weak.cfg", setting),
            ("loose.test", &case(&format!("--{kind}"), UPDATE, "")),
            ("atomic.test", &case(&format!("--{kind}\n--atomic"), UPDATE, "")),
            ("pragma.test", &case(&by_pragma, UPDATE, "")),
        ]);
        let run = project.th3gen("make loose.test weak.cfg").passes().prints(reason);
        assert_eq!(count(&run, "Fault loops without integrity and content checks"), 1);
        project.th3gen("make atomic.test weak.cfg").fails_with("promise no such thing");
        project.th3gen("make pragma.test").fails_with("promise no such thing");
    }
}

#[test]
fn a_case_that_strengthens_its_settings_is_judged_by_them() {
    let module = case("--crash\n--atomic", &format!("PRAGMA synchronous = full;\n{UPDATE}"), "");
    let project = Project::with(&[("m.test", &module), ("weak.cfg", "synchronous = off")]);
    project.th3gen("make m.test weak.cfg").passes();
}

#[test]
fn a_sound_sqlite_passes_on_every_kind_of_device() {
    let project = Project::default();
    let devices =
        ["atomic", "atomic4k safe_append", "safe_append", "sequential", "powersafe_overwrite"];
    for (number, device) in devices.into_iter().enumerate() {
        project.write(
            &format!("d{number}.cfg"),
            format!("device = {device}\nsector_size = {}", 512 << number),
        );
    }
    project.th3gen("make lib:modules/fault/powerloss_* *.cfg --fault-limit 150").passes();
}

/// A shim whose syncs do nothing: fine on a device that keeps writes in order, and only there.
const SHIM: &str = r#"
#include "sqlite3.h"
static sqlite3_vfs shim, *below;
static sqlite3_io_methods methods;
static int noSync(sqlite3_file *f, int flags){ (void)f; (void)flags; return SQLITE_OK; }
static int shimOpen(sqlite3_vfs *v, const char *z, sqlite3_file *f, int flags, int *out){
  int rc = below->xOpen(below, z, f, flags, out);
  (void)v;
  if( f->pMethods ){ methods = *f->pMethods; methods.xSync = noSync; f->pMethods = &methods; }
  return rc;
}
int shim_setup(void){
  below = sqlite3_vfs_find(0);
  shim = *below; shim.zName = "shim"; shim.xOpen = shimOpen;
  return sqlite3_vfs_register(&shim, 0);
}
"#;

#[test]
fn power_loss_reaches_under_a_shim_and_honours_a_sequential_device() {
    let project = Project::with(&[
        ("m.test", &case("--crash", UPDATE, "")),
        ("shim.c", SHIM),
        ("any.cfg", "setup = shim_setup\nvfs = shim"),
        ("ordered.cfg", "include = any.cfg\ndevice = sequential"),
    ]);
    project
        .th3gen("make m.test shim.c any.cfg")
        .prints("shim > th3-faults > th3-ram")
        .fails_with("@crash:");
    // Order keeps the database whole, but only a sync makes a commit durable.
    let ordered = project.th3gen("make m.test shim.c ordered.cfg");
    assert!(ordered.errors().iter().all(|line| line.contains("lost a commit")), "{ordered}");
    assert!(count(&ordered, "Fault points tried, crash") > 20);
}

#[test]
fn a_fault_command_that_cannot_strike_is_an_error() {
    let project = Project::with(&[
        ("m.test", &case("--ioerr", UPDATE, "")),
        ("unix.cfg", "vfs = unix"),
        (
            "memory.test",
            &script(
                "memory",
                "--open :memory:\n--testcase 1\n--ioerr\nCREATE TABLE t(a);\n--result",
            ),
        ),
    ]);
    project.th3gen("make m.test unix.cfg").fails_with("fault layer is bypassed");
    project.th3gen("make memory.test").fails_with("fault layer is bypassed");
}

#[test]
fn power_loss_on_real_storage_is_said_not_to_be_simulated() {
    let project = Project::with(&[("m.test", &case("--crash\n--ioerr", UPDATE, ""))]);
    let run = project.th3gen("make m.test lib:configs/native.cfg").passes().prints("Not simulated");
    assert_eq!(count(&run, "Power losses not simulated"), 1);
    assert!(count(&run, "Fault points tried, ioerr") > 0);
}

const TWO_COMMITS: &str = "UPDATE t SET b = 'first';\nUPDATE t SET b = 'second';";

#[test]
fn the_files_of_a_failed_fault_can_be_saved_and_opened() {
    let project = Project::with(&[("m.test", &case("--crash\n--atomic", TWO_COMMITS, ""))]);
    let run = project.th3gen("make m.test --save kept --fail-fast").fails_with("not atomic");
    let saved = run
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("Saved ").filter(|path| path.ends_with(".db")));
    let database = rusqlite::Connection::open(project.path(saved.unwrap())).unwrap();
    assert_eq!(
        database.query_row("SELECT b FROM t", [], |row| row.get::<_, String>(0)).unwrap(),
        "first"
    );
    project.th3gen("make m.test --save kept --fail-fast").prints("Not saved, as it exists");
}

#[test]
#[ignore = "needs the PowerPC and Arm cross compilers, and QEMU"]
fn the_id_of_a_power_loss_repeats_on_other_machines() {
    let project = Project::with(&[("m.test", &case("--crash\n--atomic", TWO_COMMITS, ""))]);
    let here = project.th3gen("make m.test").fails_with("@crash:");
    for target in ["powerpc.rc", "cortex-m3.rc"] {
        let there = project.th3gen(&format!("make m.test {target}")).exits(1);
        assert_eq!((there.errors(), there.summary()), (here.errors(), here.summary()));
        let id = here.errors()[1].split(": ").nth(1).unwrap();
        assert_eq!(
            project.th3gen(&format!("make m.test {target} --only {id}")).errors(),
            [here.errors()[1]]
        );
    }
    project
        .th3gen("make lib:modules/fault/commit_* cortex-m3.rc --fault all --fault-limit 40")
        .passes();
}

#[test]
fn a_sound_sqlite_passes_with_unsynced_wal_commits_and_through_vacuum() {
    let body = "--testcase partial-checkpoint
CREATE INDEX i ON t(a); UPDATE t SET a = a + 1; UPDATE t SET a = a + 1;
--run
--db 1
--open test.db
BEGIN; SELECT * FROM t;
--run
--db 0
PRAGMA wal_checkpoint; UPDATE t SET b = 'later';
--run
--close 1
--testcase appends-to-an-earlier-case
PRAGMA synchronous = full; ANALYZE;
--result
--testcase vacuum
VACUUM INTO 'copy.db';
--result";
    let project = Project::with(&[
        ("m.test", &script("m", &format!("{SETUP}\n{body}"))),
        ("normal.cfg", "journal_mode = wal\nsynchronous = normal"),
    ]);
    project.th3gen("make m.test normal.cfg --fault crash,ioerr").passes();
}
