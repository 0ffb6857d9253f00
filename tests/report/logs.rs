//! Logs of the standalone program, as terminals save and damage them.

use std::sync::LazyLock;

use proptest::prelude::*;
use th3gen::report::capture::Capture;
use th3gen::report::junit;
use th3gen::results::Results;

use crate::support::{Project, c_module};
use crate::{json, junit, project};

/// What one real program prints.
struct Logs {
    passing: String,
    failing: String,
    terse: String,
    verbose: String,
    known: String,
    /// It crashes in its second module, and then goes on after that.
    crashed: String,
    continued: String,
}

static LOGS: LazyLock<Logs> = LazyLock::new(|| {
    let project = project();
    let body = "th3testBegin(p, \"boom\"); abort();";
    project.write("crash.test", c_module("crash", "#include <stdlib.h>", body));
    project.th3gen("make bad.test crash.test good.test absent.test --build-only").exits(0);
    let log = |words: &str| project.shell(&format!("./prog {words}")).stdout;
    Logs {
        passing: log("--skip c1.crash --skip c1.bad"),
        failing: log("--skip c1.crash"),
        terse: log("--skip c1.crash --verbosity 1"),
        verbose: log("--skip c1.crash --verbosity 4"),
        known: log("--skip c1.crash --expect-fail c1.bad.wrong"),
        crashed: log("--skip c1.bad"),
        continued: log("--start-after c1.crash.boom"),
    }
});

pub const BOOT: &str =
    "\0\0\u{fffd} ets Jan  8 2013,rst cause:2\n load 0x4010f000\nBegin wifi.init\n";

/// What terminals and loggers put before line `n`.
pub const STAMPS: [fn(usize) -> String; 11] = [
    |_| String::new(),
    |n| format!("[2027-01-02 12:00:{:02}.250] ", n % 60),
    |n| format!("12:00:{:02}.250 -> ", n % 60),
    |n| format!("[{:5}.000100] ", n * n * 7),
    |n| format!("[12:00:{:02}]", n % 60),
    |n| format!("{} {:2} 12:00:01 ", ["Jan", "Feb"][n / 40 % 2], n % 28 + 1),
    |n| format!("2027-01-02T12:00:{:02}.1234567Z ", n % 60),
    |n| format!("{n}.5\t"),
    |n| format!("12:00:{:02}", n % 60),
    |n| format!("{n:6} "),
    |n| format!("\x1b[0;32mI ({n}) board: \x1b[0m"),
];

pub fn stamped(log: &str, stamp: fn(usize) -> String) -> String {
    log.lines().enumerate().map(|(n, line)| format!("{}{line}\r\n", stamp(n))).collect()
}

/// The results and the error lines.
pub fn read(logs: &[impl AsRef<[u8]>]) -> (Results, String) {
    let mut out = Vec::new();
    let mut capture = Capture::new(true, &mut out);
    logs.iter().for_each(|log| capture.read("board.log", &mut log.as_ref()).unwrap());
    (capture.finish().unwrap(), String::from_utf8(out).unwrap())
}

#[track_caller]
pub fn assert_fails(logs: &[&str], text: &str) {
    let (results, errors) = read(logs);
    assert!(results.errors() > 0 && errors.contains(text), "no error says `{text}`:\n{errors}");
}

#[test]
fn a_clean_log_gives_its_own_errors_and_summary_with_junit_and_json() {
    let project = Project::with(&[("pass.log", &LOGS.passing), ("fail.log", &LOGS.failing)]);
    assert_eq!(project.th3gen("report pass.log").passes().summary(), (0, 2));
    project.shell("th3gen report - < pass.log").passes();
    for words in ["", "--junit r.xml --json r.json"] {
        let run = project.th3gen(&format!("report fail.log {words}")).exits(1);
        let kept = |line: &&str| [" ", "th3:", "Modules"].iter().any(|s| line.starts_with(s));
        assert_eq!(
            Vec::from_iter(run.stdout.lines()),
            Vec::from_iter(LOGS.failing.lines().filter(kept))
        );
    }
    let cases = junit(&project, "r.xml");
    let outcomes = ["c1.bad wrong", "c1.good good", "c1.absent absent"].map(|name| &cases[name]);
    assert_eq!(outcomes, ["failure: result differs", "ok", "skipped: needs WAL"]);
    assert_eq!(json(&project, "r.json")["tests"], 4);
    assert_eq!(project.th3gen("report r.json").exits(1).summary(), (1, 4));
}

#[test]
fn stamps_noise_and_line_ends_change_nothing() {
    for log in [&LOGS.passing, &LOGS.failing, &LOGS.terse, &LOGS.verbose, &LOGS.known] {
        let clean = read(&[log]);
        assert_eq!(clean.0.errors(), log.lines().filter(|line| line.starts_with(" bad.")).count());
        for stamp in STAMPS {
            // The last of the noise has no line end.
            let saved = stamped(&format!("{BOOT}x\u{fffd}{log}{BOOT}"), stamp);
            for end in ["\r\n", "\n", "\r", "\r\r\n", "\n\r", "  \n\n"] {
                let (results, errors) = read(&[saved.replace("\r\n", end)]);
                assert_eq!(results, clean.0, "{} {end:?}\n{errors}", stamp(0));
            }
        }
    }
}

#[test]
fn the_log_of_make_gives_its_verdict_even_after_the_commands_of_a_build() {
    let project = project();
    project.write("crash.test", c_module("crash", "#include <stdlib.h>", "abort();"));
    let made = project.th3gen("make .").exits(1);
    project.write("log", format!("cc -DSQLITE_DEBUG -c sqlite3.c\n{}{}", made.stderr, made.stdout));
    let reported = project.th3gen("report log").exits(1);
    assert_eq!((reported.errors(), reported.summary()), (made.errors(), made.summary()));
}

#[test]
fn a_byte_order_mark_is_told_from_noise_that_looks_like_one() {
    let text = format!("\u{feff}{}", LOGS.failing);
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let noisy = [b"\xff\xfe\0", LOGS.failing.as_bytes()].concat();
    for bytes in [text.into_bytes(), little, big, noisy] {
        assert_eq!(read(&[bytes]), read(&[&LOGS.failing]));
    }
}

#[test]
fn a_log_cut_off_anywhere_before_the_end_of_its_summary_fails() {
    let log = &LOGS.passing;
    let end = log.rfind("-endian").unwrap() + "-endian".len();
    for cut in 0..end {
        assert!(read(&[&log[..cut]]).0.errors() > 0, "{}", &log[..cut]);
    }
    assert_eq!(read(&[&log[..end]]).0.errors(), 0);
    // The summary that `good` prints is not the program's.
    let cut = &log[..log.find("End c1.good").unwrap()];
    for stamp in STAMPS {
        assert_fails(&[&stamped(cut, stamp)], "c1.good: the log is cut off here, with no summary");
    }
    assert_fails(&[log, ""], "no summary, nor any other line");
}

#[test]
fn a_run_that_goes_on_after_a_reset_keeps_the_crash_and_counts_the_rest() {
    let Logs { crashed, continued, .. } = &*LOGS;
    let silent = &crashed[..crashed.find("\n crash.test").unwrap()];
    assert_eq!(read(&[continued]).0.errors(), 0);
    for stamp in STAMPS {
        let one_capture = |first: &str| [stamped(&format!("{first}{continued}"), stamp)];
        let (results, errors) = read(&one_capture(&format!("{crashed}{BOOT}")));
        assert!(errors.contains(": c1.crash.boom: crashed: "), "{errors}");
        assert!(errors.contains("--start-after c1.crash.boom"), "{errors}");
        assert_eq!((results.errors(), results.tests()), (2, 2), "{errors}");
        // A watchdog leaves no word, and not even the end of a line.
        let (results, errors) = read(&one_capture(silent));
        assert!(errors.contains(": c1.crash: the log is cut off"), "{errors}");
        assert_eq!((results.errors(), results.tests()), (1, 2), "{errors}");
    }
    assert_fails(&[silent, continued], "--start-after c1.crash");
    let unannounced = &continued[continued.find("Config-begin").unwrap()..];
    assert_fails(&[&format!("{silent}\n{unannounced}")], "c1.crash: it began, but never ends");
    assert_fails(&[unannounced], "the `With SQLite` line is missing");
}

#[test]
fn each_sign_of_an_error_is_enough_alone() {
    let log = &LOGS.failing;
    let uncounted = log.replace("th3: 1 errors", "th3: 0 errors");
    let unlisted: String = log.split_inclusive('\n').filter(|l| !l.starts_with(' ')).collect();
    let unindented = uncounted.replace("\n ", "\n");
    let unformed = uncounted.replace(" bad.test:4: c1.bad.wrong:", " ba#t4");
    for stamp in STAMPS {
        assert_fails(&[&stamped(&unlisted, stamp)], "the summary counts 1 errors");
        assert_fails(&[&stamped(&unindented, stamp)], "c1.bad.wrong: result differs");
        assert_fails(&[&stamped(&unformed, stamp)], "starts with a space, as errors do");
    }
}

#[test]
fn logs_of_two_libraries_or_of_no_test_fail() {
    let log = &LOGS.passing;
    assert_eq!(read(&[log, log]).0.tests(), 4);
    let source_id = read(&[log]).0.header.unwrap().source_id;
    assert_fails(&[log, &log.replace(&source_id, "2020-01-01 00:00:00 abc")], "another SQLite");
    assert_fails(&[&log.replace("of 2 tests", "of 0 tests")], "no test ran");
}

#[test]
fn a_log_larger_than_the_memory_allowed_is_streamed() {
    let (start, end) = LOGS.passing.split_at(LOGS.passing.find("Begin c1.good").unwrap());
    let project = Project::with(&[("start", start), ("end", end)]);
    let script = "ulimit -d 40000
        { cat start; head -c 45000000 /dev/zero | tr '\\0' x; echo
          yes 'Skip c1.absent: needs WAL' | head -n 250000; cat end; } | th3gen report -";
    project.shell(script).passes();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_burst_of_damage_turns_a_failure_into_a_pass(
        stamp in 0..STAMPS.len(),
        at: prop::sample::Index,
        lost in 0..400usize,
        noise in prop::collection::vec(prop::sample::select(&b" \t\r\n0:\0\xffx"[..]), 0..4),
    ) {
        // Compile options would take most of the damage.
        let lines = LOGS.failing.split_inclusive('\n').filter(|line| !line.starts_with("-D"));
        let mut bytes = stamped(&lines.collect::<String>(), STAMPS[stamp]).into_bytes();
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + lost), noise);
        prop_assert!(read(&[&bytes]).0.errors() > 0, "{}", String::from_utf8_lossy(&bytes));
    }

    #[test]
    fn any_jumble_of_lines_is_read_and_each_error_is_printed_and_counted(
        pieces in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, u8)>(), 0..40),
    ) {
        let all = [&LOGS.verbose, &LOGS.known, &LOGS.crashed, "\tplug: found 1\n\tplug: acknowledged 2\n é."];
        let all = all.concat();
        let lines = Vec::from_iter(all.split_inclusive('\n').filter(|line| !line.starts_with("-D")));
        let bytes = pieces.iter().flat_map(|(line, cut, how)| {
            let line = line.get(&lines).as_bytes();
            let (start, end) = line.split_at(cut.index(line.len()));
            [start, end, line, line, line][usize::from(how % 5)]
        });
        let bytes: Vec<u8> = bytes.copied().collect();
        let (kept, errors) = read(&[&bytes]);
        prop_assert_eq!(kept.errors() == 0, errors.is_empty());
        prop_assert!(errors.lines().all(|line| line.starts_with(' ')));
        let mut out = Vec::new();
        let mut capture = Capture::new(false, &mut out);
        capture.read("board.log", &mut &bytes[..]).unwrap();
        prop_assert_eq!(capture.finish().unwrap().errors(), kept.errors());
        let mut xml = Vec::new();
        junit::write(junit::suites(&kept), 0, &mut xml).unwrap();
        prop_assert_eq!(kept.errors() > 0, String::from_utf8(xml).unwrap().contains("<failure"));
    }
}
