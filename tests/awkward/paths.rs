//! Paths that a shell, C, a URI or a glob would take for something else.

use std::os::unix::fs::symlink;

use crate::project;
use crate::support::{Project, Run, c_module, script, shared_cache};

const ODD: &str = "Zoë's \"größe\" $x;a\\b [1]?#%s,@";

/// Runs commands in an odd folder, with an odd cache and TMPDIR. `$O` is an odd name.
struct Odd(Project);

impl Odd {
    fn new() -> Self {
        let project = project();
        let module = c_module("c", "#include \"c.h\"", "th3testCheckInt(p, MINE, mine());");
        let blessed = script("b", "--trace 1\n--testcase one\nSELECT 1;\n--result 2");
        for (name, text) in [
            (format!("{ODD}.test").as_str(), project.read("m.test").as_str()),
            (&format!("{ODD}/c.test"), &module),
            (&format!("{ODD}/c.h"), "#define MINE 1\nint mine(void);"),
            (&format!("{ODD}/mine.c"), "int mine(void){ return 1; }"),
            (&format!("{ODD}/disk.cfg"), "storage = native"),
            (&format!("{ODD}/all.rc"), "*.test *.cfg mine.c"),
            (&format!("{ODD}/plan"), "all.rc"),
            (&format!("b {ODD}.test"), &blessed),
        ] {
            project.write(&format!("{ODD}/{name}"), text);
        }
        std::fs::create_dir(project.path(&format!("tmp {ODD}"))).unwrap();
        symlink(shared_cache(), project.path(&format!("cache {ODD}"))).unwrap();
        Self(project)
    }

    fn shell(&self, script: &str) -> Run {
        let path = |prefix: &str| self.0.path(&format!("{prefix}{ODD}"));
        let mut command = self.0.command("sh");
        command.args(["-ec", script]).current_dir(path("")).env("O", ODD);
        Run::of(command.env("TMPDIR", path("tmp ")).env("TH3GEN_CACHE", path("cache ")))
    }
}

#[test]
fn each_command_takes_odd_paths() {
    let odd = Odd::new();
    let make = r#"th3gen make "$O.test" "$O/all.rc" -o "$O.elf" --json "$O.json" --junit "$O.xml""#;
    odd.shell(make).passes().prints("End disk.c");
    let again = odd.shell(make).passes();
    assert!(!again.stderr.contains(" -c "), "an odd path defeats the cache: {again}");
    odd.shell(r#""./$O.elf" > "$O.log"; th3gen report "$O.log"; th3gen report "$O.json""#).passes();
    odd.shell(r#"th3gen make "$O.test" --runner env"#).passes();
    odd.shell(r#"th3gen make "b $O.test" --bless --trace-file "$O.jsonl""#).exits(0);
    odd.shell(r#"th3gen make "b $O.test"; test -s "$O.jsonl""#).passes();
    odd.shell(r#"th3gen list "$O"; th3gen check "$O""#).exits(0).prints("module c\t");
    odd.shell(r#"th3gen multitest "$O/plan" --dir "m $O" -- "$O.test""#).exits(0).prints(" Ok ");
    odd.shell(r#"sh "m $O/t01/command.sh""#).passes();
    odd.shell(r#"th3gen mutate "$O.test" --mutant absFunc/1/always"#).exits(0).prints("1 killed");
    odd.shell(r#"th3gen man "man $O"; th3gen export "x $O"; th3gen "$O.test" -o "$O.c""#).exits(0);
    odd.shell(r#"cc -fsyntax-only -I "x $O" "$O.c"; test -s "man $O/th3gen.1""#).exits(0);
    odd.shell(r#"th3gen make "$O.test" "x $O/sqlite3.c""#).passes();
    assert_eq!(odd.shell(r#"ls -A "$TMPDIR""#).exits(0).stdout, "");
}

#[test]
#[ignore = "needs gcc with its gcov"]
fn coverage_takes_odd_paths() {
    let odd = Odd::new();
    let words = r#"CC=gcc -O0 ~COVERAGE_TEST --lcov "$O.info" --minimize "$O.rc""#;
    odd.shell(&format!(r#"th3gen make "$O.test" {words}"#)).passes().says("coverage: ");
    odd.shell(r#"grep -q '^FNDA:2,absFunc' "$O.info"; th3gen make "$O.rc""#).passes();
}

#[test]
fn a_path_that_cannot_be_used_is_named() {
    let project = project();
    for words in ["make m.test", "mutate m.test"] {
        let run = project.shell(&format!("TMPDIR=absent th3gen {words}"));
        run.refuses_with("temporary folder absent (see TMPDIR)");
        let run = project.shell(&format!("TMPDIR=$(printf '\\377') th3gen {words}"));
        run.refuses_with("(see TMPDIR)").says("UTF-8");
    }
    project.shell("th3gen $(printf '\\377').test").refuses_with("is not valid UTF-8");
}
