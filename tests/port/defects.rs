//! Each defect of the port in `faulty/` gets an error line that names its method.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;

use crate::support::{Project, Run};

pub const FAULTY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/port/faulty");

/// The port modules and the pull-the-plug pair, linked with the faulty port.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("faulty-port");
    let words = format!("port.rc lib:modules/plug '{FAULTY}/*.c' '{FAULTY}/*.cfg'");
    let output = format!("--build-only -o '{}'", program.display());
    Project::default().th3gen(&format!("make {words} {output}")).exits(0);
    program
});

fn program(project: &Project, defect: &str, only: &str) -> std::process::Command {
    let mut command = project.command(PROGRAM.to_str().unwrap());
    command.env("DEFECT", defect).args(["--only", only]);
    command
}

fn run(defect: &str, only: &str) -> Run {
    Run::of(&mut program(&Project::default(), defect, only))
}

/// Each row is a defect, and what an error must say. The file and the test's id do not count.
#[track_caller]
fn all_are_named(config: &str, rows: &[(&str, &str)]) {
    let missed = rows.iter().filter_map(|(defect, text)| {
        let run = run(defect, config);
        let mut messages = run.errors().into_iter().filter_map(|line| line.splitn(3, ": ").nth(2));
        let is_named = messages.any(|message| message.contains(text)) && run.code == Some(1);
        (!is_named).then(|| format!("{defect}: no `{text}` in {:#?}\n", run.errors()))
    });
    let missed: String = missed.collect();
    assert!(missed.is_empty(), "{missed}");
}

#[test]
fn a_sound_port_and_the_unix_vfs_pass_and_leave_no_file() {
    let project = Project::default();
    let run = Run::of(&mut program(&project, "", "*")).passes();
    for config in ["native", "disk", "diskwal", "veil", "memory"] {
        assert!(run.stdout.contains(&format!("End {config}.port_model")), "{run}");
    }
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn defects_of_reading_and_writing_are_named() {
    all_are_named(
        "disk",
        &[
            ("short-read-not-zeroed", "xRead of disk must fill the rest of the buffer with zeros"),
            ("short-read-zeroes-front", "xRead of disk must fill the rest"),
            ("short-read-zeroes-all", "xRead of disk must give the bytes that are in the file"),
            ("short-read-is-error", "xRead of disk must return SQLITE_IOERR_SHORT_READ"),
            ("short-read-is-ok", "xRead of disk must return SQLITE_IOERR_SHORT_READ"),
            ("read-grows", "xRead of disk must not grow the file"),
            ("read-needs-alignment", "xRead of disk must give back any part"),
            ("write-needs-even-size", "xWrite of disk must take any size"),
            ("write-16-bit-length", "xWrite or xRead of disk must keep a page of 65536 bytes"),
            ("write-past-end-fails", "xWrite of disk must take any size at any offset"),
            ("write-past-end-appends", "xWrite or xFileSize of disk must count the hole"),
            ("junk-in-hole", "xWrite of disk must leave zeros in the hole"),
            ("truncate-does-nothing", "xTruncate or xFileSize of disk must cut the file"),
            ("truncate-rounds-up", "xTruncate or xFileSize of disk must cut the file"),
            ("sync-pads", "xSync or xFileSize of disk must leave the size alone"),
            ("size-is-stale", "xTruncate or xFileSize of disk must cut the file"),
            ("size-is-position", "xFileSize of disk must give the end of the file"),
            ("size-32-bits", "xFileSize of disk must keep all 64 bits"),
            ("offset-31-bits", "xWrite of disk must keep all 64 bits"),
            ("offset-32-bits", "xWrite of disk must keep all 64 bits"),
        ],
    );
}

#[test]
fn the_random_run_finds_defects_by_itself() {
    let rows = [("junk-in-hole", "as the model has it"), ("truncate-rounds-up", "as the model")];
    all_are_named("disk.port_model", &rows);
}

#[test]
fn defects_of_opening_and_naming_are_named() {
    all_are_named(
        "disk",
        &[
            ("null-name-fails", "xOpen of disk must make a temporary file when the name is NULL"),
            ("null-name-crashes", "in xOpen"),
            ("methods-unset-on-failure", "xOpen of disk must set pMethods even when it fails"),
            ("open-truncates", "must keep a file that is opened again"),
            ("open-appends", "xOpen or xWrite of disk must let a reopened file be overwritten"),
            ("open-always-creates", "xOpen of disk must fail on a missing file"),
            ("out-flags-unset", "xOpen of disk must set SQLITE_OPEN_READONLY"),
            ("file-object-too-small", "xOpen of disk must keep within szOsFile"),
            ("journal-in-ram", "xOpen, xSync or xAccess of disk must keep the file on the storage"),
            ("journal-in-ram-by-name", "xSync of disk must keep the file beside the database"),
            ("close-leaks", "xClose of disk must release the file"),
            ("access-unset", "xAccess of disk must always set its answer"),
            ("access-never", "xAccess or xOpen of disk must show that a file exists"),
            ("access-always", "xAccess of disk must accept a new name and say that no file has it"),
            ("delete-does-nothing", "xDelete or xAccess of disk must show that a deleted file"),
            ("path-unset", "xFullPathname or xAccess of disk must accept a new name"),
            ("path-unterminated", "xFullPathname of disk must end the path with a zero"),
        ],
    );
}

#[test]
fn missing_methods_untrue_claims_and_wrong_clocks_are_named() {
    all_are_named(
        "disk",
        &[
            ("null-truncate", "xTruncate of disk must not be NULL"),
            ("null-control", "xFileControl of disk must not be NULL"),
            ("null-shm-barrier", "xShmBarrier of disk must not be NULL"),
            ("null-fetch", "xFetch of disk must not be NULL"),
            ("null-access", "xAccess of disk must not be NULL"),
            ("null-delete", "xDelete of disk must not be NULL"),
            ("null-sleep", "xSleep of disk must not be NULL"),
            ("null-clock", "xCurrentTime of disk must not be NULL"),
            ("control-is-ok", "xFileControl of disk must return SQLITE_NOTFOUND for a pragma"),
            ("sector-528", "xSectorSize of disk must give a power of two"),
            ("claims-immutable", "xDeviceCharacteristics of disk must not claim SQLITE_IOCAP_IMM"),
            ("claims-undeletable", "xDeviceCharacteristics of disk must not claim SQLITE_IOCAP_UN"),
            ("claims-batch", "xDeviceCharacteristics or xFileControl of disk must undo a batch"),
            ("clock-is-zero", "xCurrentTime of disk must give the Julian day"),
            ("clock-in-seconds", "xCurrentTime of disk must give the Julian day"),
            ("clock-stands", "xCurrentTime of disk must move with the time"),
            ("no-sleep", "xSleep of disk must wait"),
            ("no-randomness", "xRandomness of disk must fill its buffer"),
        ],
    );
}

#[test]
fn defects_of_locks_and_shared_memory_are_named() {
    all_are_named(
        "disk",
        &[
            ("no-locks", "xLock of disk must refuse SHARED"),
            ("two-writers", "xLock of disk must refuse RESERVED"),
            ("writer-ignores-readers", "xLock of disk must refuse EXCLUSIVE"),
            ("readers-exclude", "xLock of disk must let a reader in"),
            ("lock-is-global", "xLock of disk must lock each file apart"),
            ("unlock-does-nothing", "xUnlock of disk must release the lock"),
            ("unlock-drops-all", "xUnlock of disk must keep SHARED"),
            ("reserved-always", "xCheckReservedLock of disk must answer 0"),
            ("reserved-never", "xCheckReservedLock of disk must answer 1"),
            ("reserved-unset", "xCheckReservedLock of disk must always set its answer"),
            ("shm-is-private", "xShmMap of disk must give two handles the same memory"),
            ("shm-one-region", "xShmMap of disk must keep each region's content"),
            ("shm-is-null", "xShmMap of disk must give a region"),
            ("shm-has-no-locks", "xShmLock of disk must keep a second writer out"),
        ],
    );
}

#[test]
fn defects_of_a_shim_are_named() {
    all_are_named(
        "veil",
        &[
            ("shim-swallows-read", "xRead of veil must pass on the error"),
            ("shim-read-error-is-short", "xRead of veil must pass on the error"),
            ("shim-swallows-write", "xWrite of veil must pass on the error"),
            ("shim-swallows-write", "xWrite of the shim must reach the storage"),
            ("shim-swallows-full", "xWrite of veil must pass on the error"),
            ("shim-swallows-sync", "xSync of veil must pass on the error"),
            ("shim-swallows-truncate", "xTruncate of veil must pass on the error"),
            ("shim-drops-sync", "xSync of veil must sync the storage"),
            ("shim-drops-sync", "xSync of the shim must reach the storage"),
            ("shim-syncs-once", "xSync of veil must sync the storage"),
            ("shim-sync-crashes", "in xSync"),
            ("shim-deciphers-zeros", "xRead of veil must fill the rest of the buffer with zeros"),
            ("shim-enciphers-in-place", "xWrite of veil must not change the buffer"),
            ("shim-claims-append", "xDeviceCharacteristics of veil must not claim"),
            ("plain-database", "xWrite must store no plain text under ENCRYPTED, but the database"),
            ("plain-journal", "xWrite must store no plain text under ENCRYPTED, but the journal"),
            ("plain-wal", "xWrite must store no plain text under ENCRYPTED, but the WAL"),
        ],
    );
}

#[test]
fn defects_of_the_allocator_and_mutexes_are_named() {
    all_are_named(
        "memory",
        &[
            ("aligned-to-4", "xMalloc must return memory that is aligned to 8 bytes"),
            ("size-is-zero", "xSize must give at least"),
            ("size-16-bits", "xSize must give at least"),
            ("size-too-large", "at the size that xSize gives"),
            ("realloc-forgets", "xRealloc must keep the content"),
            ("realloc-keeps-size", "bytes asked of xRealloc"),
            ("failed-realloc-wipes", "xRealloc must keep the content, even when it fails"),
            ("rounds-down", "xRoundup must not round down"),
            ("null-roundup", "xRoundup of the allocator must not be NULL"),
            ("not-recursive", "xMutexAlloc(SQLITE_MUTEX_RECURSIVE) must give a mutex"),
            ("static-is-new", "xMutexAlloc must give the same static mutex"),
            ("mutex-does-nothing", "xMutexEnter must keep other threads out"),
        ],
    );
}

#[test]
fn a_defect_that_breaks_the_verification_of_the_configuration_is_still_named() {
    run("control-is-ok", "diskwal").fails_with("did not take effect");
    all_are_named(
        "diskwal",
        &[
            ("control-is-ok", "xFileControl of disk must return SQLITE_NOTFOUND"),
            ("short-read-is-error", "xRead of disk must return SQLITE_IOERR_SHORT_READ"),
            ("claims-immutable", "xDeviceCharacteristics of disk must not claim"),
            ("read-crashes", "just after xRead"),
            ("shm-is-null", "xShmMap"),
        ],
    );
}

fn make(defect: &str, words: &str) -> Run {
    let project = Project::default();
    let words = format!("make port.rc '{FAULTY}/*.c' '{FAULTY}/*.cfg' {words}");
    Run::of(project.command("th3gen").env("DEFECT", defect).args(shlex::split(&words).unwrap()))
}

#[test]
fn a_hang_is_laid_to_its_method() {
    make("read-hangs", "--only disk --timeout 2 --fail-fast").fails_with("just after xRead");
    make("not-recursive-and-no-try", "--only memory --timeout 2 --fail-fast")
        .fails_with("in xMutexEnter");
}

#[test]
fn the_log_of_a_broken_port_is_the_same_whatever_the_jobs() {
    let log = |jobs| make("control-is-ok", &format!("--only diskwal --jobs {jobs}")).timeless();
    assert_eq!(log(1), log(3));
}

#[test]
fn an_omission_passes_once_the_property_that_its_error_names_is_declared() {
    for (defect, property) in [
        ("no-locks", "NO_LOCKS"),
        ("readers-exclude", "EXCLUSIVE_LOCKS"),
        ("null-name-fails", "NO_TEMP_FILES"),
        ("clock-is-zero", "NO_CLOCK"),
        ("no-randomness", "NO_RANDOMNESS"),
    ] {
        run(defect, "disk").fails_with(&format!("properties = {property}"));
        make(defect, &format!("--only disk --set properties={property}"))
            .passes()
            .prints("Not done");
    }
}

#[test]
fn a_key_on_an_sqlite_without_a_cipher_is_caught() {
    let cfg = "sql = PRAGMA key = 'secret'\nproperties = ENCRYPTED\n";
    let project = Project::with(&[("keyed.cfg", cfg)]);
    project
        .th3gen("make lib:modules/port/through_sql/port_cipher.test keyed.cfg")
        .fails_with("plain text");
}

/// Kills the writer after some commits, checks what it left, and reports on both logs.
fn pull_the_plug(project: &Project, defect: &str) -> Run {
    use std::io::{BufRead, BufReader, Read};
    let mut command = program(project, defect, "disk.plug_write");
    let mut writer = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut log) = (BufReader::new(writer.stdout.take().unwrap()), String::new());
    while !log.ends_with("plug: acknowledged 40\n") {
        assert!(output.read_line(&mut log).unwrap() > 0, "{log}");
    }
    writer.kill().unwrap();
    writer.wait().unwrap();
    output.read_to_string(&mut log).unwrap();
    project.write("write.log", log);
    Run::of(&mut program(project, defect, "disk.plug_write")).fails_with("run plug_check before");
    project.write("check.log", Run::of(&mut program(project, defect, "disk.plug_check")).stdout);
    project.th3gen("report write.log check.log")
}

#[test]
fn pulling_the_plug_passes_where_syncs_are_real_and_leaves_no_file() {
    let project = Project::default();
    pull_the_plug(&project, "buffers-until-sync").exits(0);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
}

#[test]
fn pulling_the_plug_catches_a_sync_that_does_nothing() {
    pull_the_plug(&Project::default(), "sync-does-nothing").fails_with("xSync");
}

#[test]
fn the_plug_pair_leaves_a_file_of_the_same_name_alone() {
    for (name, text) in [("th3plug.db", "mine"), ("th3plug.id", "mine"), ("th3plug.db-wal", "mine")]
    {
        let project = Project::with(&[(name, text)]);
        Run::of(&mut program(&project, "", "disk.plug_write")).fails_with("is not this test's");
        Run::of(&mut program(&project, "", "disk.plug_check")).fails_with("th3plug.id is missing");
        assert_eq!(project.read(name), text);
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
    }
}
