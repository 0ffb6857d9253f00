//! The commands of `docs/porting.md` and `docs/devices.md` do what those pages say.

use std::fs;

use crate::support::{Project, c_module};

pub const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

/// The `sh` blocks of a page that do, or do not, need the Cortex-M3 tools.
pub fn commands(page: &str, on_board: bool) -> Vec<String> {
    let text = fs::read_to_string(format!("{DOCS}/{page}")).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let needs_board = |block: &&str| block.contains("cortex-m3") || block.contains("firmware");
    let blocks: Vec<_> = blocks.filter(|block| needs_board(block) == on_board).collect();
    assert!(!blocks.is_empty());
    blocks.into_iter().map(str::to_owned).collect()
}

fn examples() -> Project {
    let project = Project::default();
    for entry in fs::read_dir(format!("{DOCS}/porting")).unwrap().map(Result::unwrap) {
        project.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    project
}

#[test]
fn the_commands_for_the_workstation_pass() {
    let project = examples();
    let blocks = [commands("porting.md", false), commands("devices.md", false)].concat();
    let log = project.shell(&blocks.concat()).exits(0).stdout;
    for line in ["End flash.port_model", "End rust.port_model", "parts/part02.c"] {
        assert!(log.contains(line), "{line}");
    }
    assert!(project.read("after.log").contains("plug: found"));
}

#[test]
fn the_error_that_the_guide_shows_is_what_such_a_defect_gives() {
    let project = examples();
    project.write("flash.c", project.read("flash.c").replace("(size_t)(n - nThere)", "0"));
    let page = fs::read_to_string(format!("{DOCS}/porting.md")).unwrap();
    let shown = page.lines().find(|line| line.starts_with(" lib:")).unwrap();
    project.th3gen("make port.rc flash.c flash.cfg --only flash").fails_with(shown);
}

#[test]
#[ignore = "needs gcc-arm-none-eabi, libnewlib-arm-none-eabi, qemu-system-arm and make"]
fn the_commands_for_the_board_pass_with_no_stdio_and_no_malloc() {
    let project = examples();
    let blocks = commands("porting.md", true);
    project.shell(&blocks.concat()).exits(0);
    let log = project.read("board.log");
    assert!(
        log.contains("End flash.port_faults\r\n") && !log.contains("in 0.000 seconds"),
        "{log}"
    );
    assert!(regex::Regex::new(r"Peak flash.port_sql: .* stack \d{4}\r").unwrap().is_match(&log));
    assert!(project.read("board.xml").contains("port_model"));
    let symbols = project.shell("arm-none-eabi-nm firmware.elf").exits(0).stdout;
    for name in ["malloc", "_malloc_r", "_sbrk", "fwrite", "fflush", "_vfprintf_r", "main"] {
        assert!(!symbols.contains(&format!(" {name}\n")), "{name} is linked");
    }

    let body = r#"th3testBegin(p, "wild"); *(volatile int *)0xf0000000 = 1;"#;
    project.write("fault.test", c_module("fault", "", body));
    let again = "th3gen fault.test flash.cfg --set heap=256K -o prog.c; make firmware.elf >&2\n";
    let run = project.shell(&format!("{again}{}", blocks.last().unwrap()));
    run.fails_with("flash.fault.wild: crashed: a hard fault");
}
