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
    project.write("my.cfg", " Page Size=\"1K\"\n\nENCODING\t= utf16LE  # comment");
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
