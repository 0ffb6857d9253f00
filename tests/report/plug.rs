//! The two logs of the pull-the-plug pair.

use crate::logs::{BOOT, STAMPS, assert_fails, read, stamped};

const START: &str = "With SQLite 3.55.0 2026-12-07 14:18:39 c63252be05\nConfig-begin board.\n";

/// The log before the cut, which ends with `tail` after 12 acknowledgements.
fn before(tail: &str) -> String {
    let acknowledged: String = (1..=12).map(|n| format!("\tplug: acknowledged {n}\n")).collect();
    format!("{START}Begin board.plug_write\n{acknowledged}{tail}")
}

fn after(printed: &str) -> String {
    format!(
        "{START}Begin board.plug_check\n\t{printed}\nEnd board.plug_check\n\
         Config-end board. TH3 memory used: 1\n\
         th3: 0 errors out of 3 tests in 0.001 seconds. 32-bit little-endian\n"
    )
}

#[test]
fn finding_all_that_was_acknowledged_passes_and_finding_less_fails() {
    let tails =
        ["", "\tplug: ackno", "\tplug: acknowledged 1", "\tplug: acknowledged 197\u{fffd}", BOOT];
    for (stamp, tail) in STAMPS.into_iter().flat_map(|stamp| tails.map(|tail| (stamp, tail))) {
        for (found, errors) in [(11, 1), (12, 0), (13, 0)] {
            let logs = [before(tail), after(&format!("plug: found {found}"))];
            let (apart, said) = read(&logs.each_ref().map(|log| stamped(log, stamp)));
            let (together, _) = read(&[stamped(&logs.concat(), stamp)]);
            assert_eq!((apart.errors(), together.errors()), (errors, errors), "{tail}: {said}");
        }
    }
    let lost = "board.plug_check: found 11 commits after the power cut, but 12 were acknowledged";
    assert_fails(&[&before(""), &after("plug: found 11")], lost);
    // Its line was not ended, but the commit was acknowledged.
    assert_fails(&[&before("\tplug: acknowledged 13"), &after("plug: found 12")], "but 13 were");
}

#[test]
fn either_half_alone_fails() {
    let (before, found) = (before(""), after("plug: found 12"));
    assert_fails(&[&before], "no `plug: found` line follows");
    assert_fails(&[&before, &after("nothing")], "no `plug: found` line follows");
    assert_fails(&[&before, &before, &found], "no `plug: found` line follows");
    assert_fails(&[&found], "no `plug: acknowledged` line");
    assert_fails(&[&found, &before], "no `plug: acknowledged` line");
    assert_fails(&[&format!("{START}Begin board.plug_write\n"), &found], "no summary");
    assert_eq!(read(&[&before, &found, &before, &found]).0.errors(), 0);
}

#[test]
fn the_cut_excuses_nothing_but_the_first_summary() {
    let found = after("plug: found 12");
    let error = " plug_write.test:9: board.plug_write.commit: crashed: hard fault\n";
    assert_fails(&[&before(error), &found], "hard fault");
    assert_fails(&[&before(&format!("\tplug: acknowledged 12{error}")), &found], "hard fault");
    assert_fails(&[&before(" damaged\n\tplug: acknowledged 12\n"), &found], "damaged");
    assert_fails(&[&before("End board.plug_write\nBegin board.next\n"), &found], "no summary");
    assert_fails(&[&before(""), &found[..found.find("End").unwrap()]], "no summary");
}
