//! The built-in library keeps the coverage that `docs/coverage.md` states.

use crate::support::Project;
use crate::{CORE, table, vdbe_counts};

#[test]
#[ignore = "the figures are those of gcc 12"]
fn cov_and_min_keep_their_core_branch_coverage_in_every_file() {
    for words in ["cov.rc".to_owned(), format!("min.rc {CORE}")] {
        let run = Project::default().th3gen(&format!("make {words} --fail-under 98.8")).passes();
        let is_thin =
            |(_, all, missed): &(&str, usize, usize)| *all > 100 && missed * 100 > all * 8;
        assert_eq!(Vec::from_iter(table(&run).filter(is_thin)), [], "{words}");
    }
}

#[test]
#[ignore = "takes a minute"]
fn the_library_reaches_98_percent_of_the_vdbe_points_and_the_source_shows_them_all() {
    let counts = |words| {
        vdbe_counts(&Project::default().th3gen(&format!("make {words} ~VDBE_COVERAGE")).passes())
    };
    let (whole, least) = (counts("quick.rc"), counts("lib:modules/sql/result_format.test"));
    assert!(whole[0] * 100 >= whole[1] * 98, "{whole:?}");
    // A point that SQLite tells of is added to those found in the source.
    assert_eq!(whole[1], least[1]);
}
