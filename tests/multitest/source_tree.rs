//! Given a source tree in place of an amalgamation.

use crate::support::{Project, c_module};
use crate::{project, verdicts};

/// Builds out of tree, as SQLite's does. Its "parser" is a comment at the end of the bundled SQLite,
/// so that the objects are those that the other tests use.
const CONFIGURE: &str = r#"top=$(dirname "$0")
[ "$1" = --enable-update-limit ] && [ ! -e "$top/old" ] && parser=limit
printf 'sqlite3.c:\n\tcp %s/src/sqlite3.[ch] .\n\tprintf "/* %s */" >> $@\n' "$top" "$parser" > Makefile
"#;

fn with_tree() -> Project {
    let project = project("any.test\nany.test sqlite3udl.c\n");
    project.write("any.test", c_module("any", "", "th3testCheckInt(p, 1, 1);"));
    project.th3gen("export tree/src").exits(0);
    project.write("tree/configure", CONFIGURE);
    project
}

#[test]
fn each_line_gets_the_amalgamation_that_it_names_and_the_tree_is_left_alone() {
    let project = with_tree();
    let listing = || project.shell("find tree | sort").stdout;
    let before = listing();
    for words in ["--sqlite tree", "-- tree", "-- --sqlite tree"] {
        let run = project.th3gen(&format!("multitest plan {words}")).exits(0);
        assert_eq!(verdicts(&run), "t01 Ok, t02 Ok");
        for (line, made, end) in
            [("t01", "sqlite3", "/*  */"), ("t02", "sqlite3udl", "/* limit */")]
        {
            let made = format!("th3-multitest/{made}/sqlite3.c");
            assert!(project.read(&format!("th3-multitest/{line}/command.sh")).contains(&made));
            assert!(project.read(&made).ends_with(end));
        }
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_variant_that_cannot_be_made_fails_its_lines_and_a_broken_tree_the_run() {
    let project = with_tree();
    project.write("tree/old", "");
    let run = project.th3gen("multitest plan --sqlite tree").fails_with("came out the same");
    assert_eq!(verdicts(&run), "t01 Ok, t02 FAIL");
    project.write("tree/configure", "echo no tclsh; exit 1");
    project.th3gen("multitest plan --sqlite tree").refuses_with("no tclsh");
}
