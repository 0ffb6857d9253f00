//! No state of the cache changes a verdict.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, Run, c_module};
use crate::{files, prebuilt_sqlite, project};

/// `c.test` passes if `mine.c` is right.
fn with_own_cache() -> (Project, impl Fn(&Project, &str) -> Run) {
    let project = project();
    let sqlite = prebuilt_sqlite(&project);
    project.write("c.test", c_module("c", "int mine(void);", "th3testCheckInt(p, 1, mine());"));
    let make = move |project: &Project, words: &str| {
        project.shell(&format!("TH3GEN_CACHE=cache th3gen make c.test mine.c {sqlite} {words}"))
    };
    (project, make)
}

const RIGHT: &str = "int mine(void){ return 1; }";
const WRONG: &str = "int mine(void){ return 2; }";

/// The entry into which this run compiled `mine.c`.
fn entry_of_mine(run: &Run) -> PathBuf {
    let line = run.stderr.lines().find(|line| line.contains("/mine.c -o "));
    let words = shlex::split(line.unwrap_or_else(|| panic!("mine.c was not compiled: {run}")));
    Path::new(words.unwrap().last().unwrap()).parent().unwrap().to_owned()
}

#[test]
fn a_damaged_entry_is_made_again() {
    let (project, make) = with_own_cache();
    project.write("mine.c", RIGHT);
    let right = entry_of_mine(&make(&project, "").passes());
    project.write("mine.c", WRONG);
    let wrong = entry_of_mine(&make(&project, "").exits(1));
    for damage in [
        "cp $right/object.o $wrong",
        "cp $right/object.o $right/seal $wrong",
        "head -c 100 $right/object.o > $wrong/object.o",
        "printf x >> $wrong/object.o",
        "rm $wrong/object.o; mkdir $wrong/object.o",
        ": > $wrong/seal",
        "rm -r $wrong; echo junk > $wrong; echo junk > $wrong.lock",
    ] {
        let mut shell = project.command("sh");
        Run::of(shell.args(["-ec", damage]).env("right", &right).env("wrong", &wrong)).exits(0);
        assert_eq!(entry_of_mine(&make(&project, "").fails_with("number differs")), wrong);
    }
}

#[test]
fn a_damaged_copy_of_the_bundled_sqlite_is_unpacked_again() {
    let project = project();
    // The compiler is asked only to preprocess, and that is enough to unpack.
    let unpack =
        || project.shell("TH3GEN_CACHE=cache th3gen make m.test -include absent.h").exits(2);
    unpack();
    let before = files(&project, "cache");
    let source = before.keys().find(|path| path.ends_with("sqlite3.c")).unwrap();
    fs::write(source, "/* damaged */").unwrap();
    unpack();
    assert!(files(&project, "cache") == before);
}

#[test]
fn a_file_saved_during_a_build_leaves_no_object_under_its_old_key() {
    let (project, make) = with_own_cache();
    project.write("mine.c", WRONG);
    project.write("saved.c", RIGHT);
    let saves = r#"case "$*" in *" -c "*/mine.c*) test ! -e saved.c || mv saved.c mine.c;; esac"#;
    project.write("cc.sh", format!("{saves}\nexec cc \"$@\""));
    make(&project, "CC='sh cc.sh'").passes();
    project.write("mine.c", WRONG);
    make(&project, "CC='sh cc.sh'").fails_with("number differs");
}

#[test]
fn an_empty_variable_means_the_default_cache() {
    let project = project();
    let make = "XDG_CACHE_HOME=$PWD/home TH3GEN_CACHE= th3gen make m.test -include absent.h";
    project.shell(make).exits(2);
    assert!(project.path("home/th3gen/products").is_dir() && !project.path("products").exists());
}
