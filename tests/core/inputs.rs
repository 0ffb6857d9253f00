//! Words, `.rc` files, and text as people save it.

use crate::support::{Project, script};
use crate::{PASSING, project};

#[test]
fn text_gives_the_same_program_however_it_was_saved() {
    let files = [
        (
            "m.test",
            script(
                "m",
                "--testcase é\nSELECT 'größe';\n--rows\n'größe'\n--end\n#if 1\n--result\n#endif",
            ),
        ),
        ("my.cfg", "page_size = 1024\nencoding = UTF-16le\n".to_owned()),
        ("my.rc", "m.test # the module\nmy.cfg\n".to_owned()),
    ];
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    type Saver<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savers: [Saver; 6] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
    ];
    let programs = savers.map(|save| {
        let project = Project::default();
        files.iter().for_each(|(name, text)| project.write(name, save(text)));
        project.th3gen("my.rc").exits(0).stdout
    });
    assert!(programs.iter().all(|program| *program == programs[0]));

    let project = Project::default();
    files.iter().for_each(|(name, text)| project.write(name, text.replace('\n', " \t\n")));
    project
        .write("my.cfg", " Page Size=\"1K\"\n\nENCODING\t= utf16LE  # comment\nsql=\"SELECT ''\"");
    project.write("my.rc", "m.test \\ \t\r\n\tmy.cfg");
    project.th3gen("make my.rc").passes();
}

#[test]
fn text_in_another_encoding_is_refused_with_the_cause() {
    let project = Project::default();
    project.write("latin.test", b"/* SCRIPT_MODULE_NAME: m */\nSELECT '\xe9';\n--result");
    project.write(
        "wide.test",
        script("m", PASSING).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    project.th3gen("latin.test").refuses_with("not valid UTF-8").says("latin.test:2:");
    project.th3gen("wide.test").refuses_with("byte-order mark");
}

#[test]
fn plans_and_sqllogictest_files_read_the_same_however_they_were_saved() {
    for (name, text, command, result) in [
        ("p.plan", "# Größe\na.rc \\\n'é b' # quick\n", "multitest p.plan -q --list", "a.rc 'é b'"),
        (
            "q.slt",
            "# Größe\nquery I\nSELECT 1\n----\n1\n\nstatement ok\nSELECT 2\n",
            "make q.slt",
            "0 errors out of 2 tests",
        ),
    ] {
        let windows = format!(
            "\u{feff}{}",
            text.replace(' ', "\t").replace("é\t", "é ").replace('\n', " \r\n")
        );
        let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.trim_end().into(), windows.into_bytes(), wide] {
            let project = Project::default();
            project.write(name, bytes);
            project.th3gen(command).exits(0).prints(result);
        }
    }
}

#[test]
fn what_an_editor_or_a_habit_has_changed_is_refused_with_the_cause() {
    let passing = script("m", PASSING);
    for (name, text, cause) in [
        ("a.test", script("m\nRequired_Properties: WAL", PASSING), "not in upper case"),
        (
            "a.test",
            passing.replace("result ", "result\u{a0}"),
            "U+00A0, which is not a plain space",
        ),
        ("a.test", format!("\u{feff}\u{feff}{passing}"), "U+FEFF, which is invisible"),
        ("a.test", passing.replace('\n', "\r"), "carriage return"),
        ("a.test", "STATEMENT OK\nSELECT 1".into(), "did you mean `statement`?"),
        ("a.cfg", "heap = 1M\r\n\u{1a}".into(), "U+001A"),
        ("a.rc", "“m.test”".into(), "not a plain quote"),
        ("a.rc", "m.test –seed 1".into(), "not a plain dash"),
        ("a.rc", r"tests\m.test".into(), "have / between folders"),
    ] {
        Project::with(&[(name, &text), ("m.test", &passing)]).th3gen(name).refuses_with(cause);
    }
}

#[test]
fn a_word_of_an_rc_file_is_shown_at_its_own_line() {
    let project = project(PASSING);
    project
        .write("my.rc", format!("m.test\n{} 'a b' m.test\n\n\"c\"\nd m.test", "-O0 ".repeat(99)));
    let run = project.th3gen("my.rc").exits(2);
    let places = run.stderr.lines().filter_map(|line| line.split_once("--> my.rc:"));
    assert_eq!(Vec::from_iter(places.map(|(_, place)| place)), ["2:1", "4:1", "5:1"]);
}

#[test]
fn globs_and_folders_find_what_a_shell_would_and_pass_over_an_editors_files() {
    let project = Project::default();
    for name in ["t/a", "t/b/c", "t/b/d/e", "t/f", "t/.g/h"] {
        project.write(&format!("{name}.test"), script(&name[name.len() - 1..], PASSING));
    }
    // Emacs locks a file with a link to nowhere.
    std::os::unix::fs::symlink("me@host.1", project.path("t/.#a.test")).unwrap();
    let absolute = format!("{}/?.test", project.path("t").display());
    for (word, modules) in [
        ("t", "acef"),
        ("t/*.test", "af"),
        ("*/[a-b]*", "ace"),
        ("**/*.test", "afce"),
        ("t/*/../f.test", "f"),
        ("t/.g*/*", "h"),
        (&absolute, "af"),
    ] {
        let listed = project.th3gen(&format!("list '{word}'")).exits(0).stdout;
        let names = listed.lines().filter_map(|line| line.strip_prefix("module ")?.get(..1));
        assert_eq!(String::from_iter(names), modules, "{word}");
    }
    project.th3gen("list t 'lib:*/wal[1].cfg'").exits(0).prints("\tlib:configs/wal1.cfg\n");
    project.th3gen("list ''").refuses_with("names no file");
}

#[test]
fn an_rc_file_has_paths_of_its_own_and_the_generator_passes_over_its_compiler_words() {
    let module = "/* MODULE_NAME: m */\n#include <mine.h>\nint m(th3state *p){ th3testCheckInt(p, MINE, mine()); return 0; }";
    let project = Project::with(&[
        ("a [b]/my tests/m.test", module),
        ("a [b]/include/mine.h", "#define MINE 7\nint mine(void);"),
        ("a [b]/mine.c", "int mine(void){ return SEVEN; }"),
        (
            "a [b]/all.rc",
            "'my tests/*.test' \\\n -I include -D SEVEN=7 mine.c -lm --jobs 1 --cflag --pipe --verbosity 1",
        ),
    ]);
    let run = project.th3gen("make 'a [b]/all.rc'").passes();
    assert!(!run.stdout.contains("Config-begin"));
    project.th3gen("'a [b]/all.rc'").exits(0).prints("\"--verbosity=1\"");
}

#[test]
fn a_file_named_twice_counts_once_and_a_local_rc_hides_the_preset() {
    let project = project(PASSING);
    project.write("demo.rc", "m.test");
    project.write(".hidden/junk.test", "an editor's copy");
    let run = project.th3gen("make m.test ./m.test . demo.rc *.test").passes();
    assert_eq!(run.summary(), (0, 1));
}

#[test]
fn pairs_and_set_apply_to_every_configuration() {
    let project = project("--testcase size\nPRAGMA page_size;\n--result 8192");
    project.write("n.test", script("n", PASSING));
    let run = project.th3gen(
        "make . lib:configs/c1.cfg lib:configs/64k.cfg --set page_size=8192 --pair *.m --pair c1.*",
    );
    assert_eq!(run.passes().summary(), (0, 3));
}

#[test]
fn a_configuration_added_to_a_preset_with_pairs_runs_every_module() {
    let project = project(PASSING);
    project.write("n.test", script("n", PASSING));
    project.write("preset.rc", "m.test n.test lib:configs/c1.cfg --pair c1.m");
    project.write("mine.cfg", "");
    assert_eq!(project.th3gen("make preset.rc mine.cfg").passes().summary(), (0, 3));
}
