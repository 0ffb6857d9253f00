//! Compile-time switches, peaks, flash budgets and the target presets.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::guide::{DOCS, commands};
use crate::support::{Project, c_module, script};

const PLAIN: &str =
    "--testcase a\nCREATE TABLE t(x); INSERT INTO t VALUES(1); SELECT x FROM t;\n--result 1";

/// A project with `sqlite3.h`, and `./run WORDS` to generate, build with `$FLAGS` and run. It links
/// with the bundled SQLite as `make` builds it, so that the switches cost no new build of that.
fn by_hand() -> Project {
    let project = Project::with(&[("plain.test", &script("plain", PLAIN))]);
    project.th3gen("export .").exits(0);
    let said = project.th3gen("make plain.test").passes().stderr;
    let link = said.lines().last().unwrap();
    let object = link.split(' ').rfind(|word| word.ends_with(".o")).unwrap();
    let run = format!("th3gen \"$@\" > prog.c && cc $FLAGS prog.c {object} -lm -o prog && ./prog");
    project.write("run", run);
    project
}

#[test]
fn every_switch_is_documented_and_is_part_of_omit_all() {
    let pattern = Regex::new(r"TH3_OMIT_[A-Z_]*[A-Z]").unwrap();
    let names = |text: &str| -> BTreeSet<String> {
        pattern.find_iter(text).map(|name| name.as_str().to_owned()).collect()
    };
    let program = Project::default().th3gen("tiny.rc").exits(0).stdout;
    let all = fs::read_to_string(format!("{DOCS}/../runtime/omit.h")).unwrap();
    assert_eq!(names(&program), names(&all));
    assert_eq!(names(&program), names(&fs::read_to_string(format!("{DOCS}/devices.md")).unwrap()));
}

#[test]
fn with_all_omitted_a_plain_script_passes_and_what_needs_more_says_so() {
    let project = by_hand();
    let strict = "-std=c89 -pedantic -Wall -Wextra -Werror -Wno-long-long";
    let run =
        |words: &str| project.shell(&format!("FLAGS='{strict} -DTH3_OMIT_ALL' sh run {words}"));
    run("plain.test configs/wal1.cfg configs/utf16be.cfg").passes();
    for (name, body) in [
        ("rows", "SELECT 1;\n--rows\n1\n--end"),
        ("plans", "SELECT 1;\n--eqp *"),
        ("faults", "--oom\nSELECT 1;\n--result 1"),
        ("images", "| size 512 pagesize 512 filename a.db\n| end a.db\nSELECT 1;\n--result 1"),
    ] {
        project.write(&format!("more/{name}.test"), script(name, &format!("--testcase a\n{body}")));
    }
    let mut log = run(
        "more modules/port/port_read.test configs/c1.cfg configs/native.cfg configs/fixedheap.cfg",
    );
    for switch in ["ROWS", "PLANS", "FAULTS", "IMAGES", "PORT", "OTHER_STORAGE", "POOLS"] {
        log = log.fails_with(&format!("TH3_OMIT_{switch} leaves out"));
    }
    project.shell("./prog --seed 1").exits(2).prints("TH3_OMIT_OPTIONS");
}

#[test]
fn the_hooks_are_called_and_a_small_heap_is_the_harnesss_fault() {
    let project = by_hand();
    project.write(
        "hooks.c",
        r#"#include <stdio.h>
        int th3main(int, char **);
        static unsigned long now, nTick;
        void out(const char *z, int n) { fwrite(z, 1, n, stdout); }
        unsigned long fake(void) { return now += 7000; }
        void tick(void) { nTick++; }
        int main(void) { int rc = th3main(0, 0); printf("ticked %d\n", nTick > 5); return rc; }"#,
    );
    let hooks = "hooks.c -DTH3_NO_MAIN -DTH3_OUTPUT=out -DTH3_CLOCK=fake -DTH3_TICK=tick";
    let run = |more: &str| project.shell(&format!("FLAGS='{hooks} {more}' sh run plain.test"));
    let log = run("-DTH3_HEAP_SIZE=65536 -DTH3_VERBOSITY=1").passes().prints("ticked 1");
    assert!(log.stdout.contains(".000 seconds") && !log.stdout.contains("in 0.000"), "{log}");
    assert!(!log.stdout.contains("Begin"), "{log}");
    run("-DTH3_HEAP_SIZE=6000").fails_with("raise TH3_HEAP_SIZE");
}

#[test]
fn peaks_follow_what_each_module_uses_and_are_off_by_default() {
    let deep = "static int deep_frame(void){ volatile char a[200000]; a[0] = 1; return a[0]; }";
    let project = Project::with(&[
        ("a.test", &c_module("deep", deep, "th3testCheckInt(p, 1, deep_frame());")),
        (
            "b.test",
            &script(
                "big",
                "--testcase a\nSELECT length(hex(zeroblob(1000000)));\n--result 2000000",
            ),
        ),
        ("c.test", &script("plain", PLAIN)),
    ]);
    assert!(!project.th3gen("make .").passes().stdout.contains("Peak"));
    let log = project.th3gen("make . --peaks --jobs 1").passes().stdout;
    let peaks = |module: &str| -> [u64; 2] {
        let pattern = format!(r"Peak c1.{module}: heap (\d+), harness \d+, stack (\d+)\n");
        let found = Regex::new(&pattern).unwrap().captures(&log).expect(&log);
        [1, 2].map(|i| found[i].parse().unwrap())
    };
    assert!((200_000..210_000).contains(&peaks("deep")[1]), "{log}");
    assert!(peaks("big")[0] > 2_000_000, "{log}");
    assert!(peaks("plain")[0] < 500_000 && peaks("plain")[1] < 100_000, "{log}");
}

#[test]
fn a_missing_tool_of_a_preset_is_named_with_its_package() {
    for (preset, package) in [
        ("cortex-m3", "qemu-system-arm|gcc-arm-none-eabi"),
        ("riscv32", "qemu-system-misc|gcc-riscv64-unknown-elf"),
        ("powerpc", "qemu-user|gcc-powerpc-linux-gnu"),
        ("aarch64", "qemu-user|gcc-aarch64-linux-gnu"),
        ("i686", "qemu-user|gcc-i686-linux-gnu"),
        ("wasi", "nodejs|clang-19"),
    ] {
        let project = Project::default();
        let mut command = project.command(env!("CARGO_BIN_EXE_th3gen"));
        command.env("PATH", project.path("")).args(["make", "tiny.rc", &format!("{preset}.rc")]);
        let run = crate::support::Run::of(&mut command).exits(2);
        assert!(
            Regex::new(&format!("install ({package})")).unwrap().is_match(&run.stderr),
            "{run}"
        );
    }
}

/// The flash that a program of these inputs takes on the Cortex-M3, without SQLite and the C library.
fn flash(project: &Project, file: &str, flags: &str) -> u64 {
    let script = format!(
        "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os -ffunction-sections -fdata-sections -I. \
           -DSQLITE_OS_OTHER=1 -DSQLITE_THREADSAFE=0 {flags} -c {file} -o whole.o
         arm-none-eabi-ld -r --gc-sections -e main whole.o -o used.o
         arm-none-eabi-size used.o | awk 'NR == 2 {{ print $1 + $2 }}'"
    );
    project.shell(&script).exits(0).stdout.trim().parse().unwrap()
}

/// Each command that is linked only where a script has it, but for sqllogictest records.
const LARGE_COMMANDS: &str = "--testcase a\n--trace 1\n--stress\nSELECT 1;\n--rows\n1\n--end\n\
    SELECT 1;\n--compare 0\n--cases SELECT ?1\n1 -> 1\n1 ~ 1\n--end";

#[test]
#[ignore = "needs gcc-arm-none-eabi and libnewlib-arm-none-eabi"]
fn the_runtime_keeps_to_its_flash_and_the_parts_of_a_split_fit() {
    let project = Project::with(&[
        ("plain.test", &script("plain", PLAIN)),
        ("all/commands.test", &script("commands", LARGE_COMMANDS)),
        ("all/records.slt", "statement ok\nSELECT 1\n"),
    ]);
    project.shell("th3gen export .; th3gen plain.test > plain.c; th3gen all > all.c").exits(0);
    for (file, flags, kib) in
        [("plain.c", "-DTH3_OMIT_ALL", 24), ("plain.c", "", 58), ("all.c", "", 71)]
    {
        let size = flash(&project, file, flags);
        assert!(size <= kib << 10, "{file} {flags}: {size}");
    }
    // What `--max-size` allows for the runtime.
    let whole = flash(&project, "all.c", "-fno-function-sections -fno-data-sections");
    assert!(whole <= 112 << 10, "{whole}");
    let parts = project.th3gen("port.rc --max-size 170K --out-dir out").exits(0).stdout;
    assert!(parts.lines().count() > 1);
    assert!(parts.lines().all(|part| flash(&project, part, "") <= 170 << 10));
}

#[test]
#[ignore = "needs gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm"]
fn tiny_passes_on_a_small_cortex_m3_with_each_kind_of_fault() {
    let project = Project::default();
    let log = project.shell(&commands("devices.md", true).concat()).passes().stdout;
    for kind in ["oom", "ioerr", "full", "crash", "interrupt"] {
        assert!(log.contains(&format!("Fault points tried, {kind}: ")), "{log}");
    }
    project.th3gen("make tiny.rc cortex-m3-small.rc -o tiny.elf --build-only").exits(0);
    let symbols = project.shell("arm-none-eabi-nm tiny.elf").stdout;
    assert!(
        symbols.contains("21040000 B boardHeapEnd") && symbols.contains("00100000 A boardFlash")
    );
}

/// The port checks and some SQL pass on the target, and a bad instruction is laid to its test.
fn passes_on(preset: &str, machine: &str) -> Project {
    let project = Project::default();
    let words = format!("make port.rc tiny.rc 'lib:modules/sql/expr_*' --fault-limit 20 {preset}");
    project.th3gen(&words).passes().prints(machine).prints("End tiny.port_faults");
    project.write("trap.test", c_module("trap", "", r#"th3testBegin(p, "x"); __builtin_trap();"#));
    project.th3gen(&format!("make trap.test {preset}")).fails_with("c1.trap.x: crashed");
    project
}

#[test]
#[ignore = "needs gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm"]
fn the_cortex_m3_preset_passes_and_names_a_stack_overflow() {
    let project = passes_on("cortex-m3.rc", "32-bit little-endian");
    let deep = "static int deep_go(volatile char *z){ volatile char a[99]; a[0] = *z; \
                return deep_go(a) + a[0]; }";
    project.write("deep.test", c_module("deep", deep, r#"th3testBegin(p, "x"); deep_go("");"#));
    project
        .th3gen("make deep.test cortex-m3.rc")
        .fails_with("c1.deep.x: crashed: a stack overflow");
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf, picolibc-riscv64-unknown-elf and qemu-system-misc"]
fn the_riscv32_preset_passes() {
    passes_on("riscv32.rc", "32-bit little-endian");
}

#[test]
#[ignore = "needs gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross and qemu-user"]
fn the_powerpc_preset_passes() {
    passes_on("powerpc.rc", "32-bit big-endian");
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user"]
fn the_aarch64_preset_passes() {
    passes_on("aarch64.rc", "64-bit little-endian");
}

#[test]
#[ignore = "needs gcc-i686-linux-gnu, libc6-dev-i386-cross and qemu-user"]
fn the_i686_preset_passes() {
    passes_on("i686.rc", "32-bit little-endian");
}

#[test]
#[ignore = "needs gcc-i686-linux-gnu, libc6-dev-i386-cross and qemu-user"]
fn a_wrong_64_bit_division_in_the_compilers_library_is_named() {
    let division = "typedef unsigned long long u64;
        long long __divdi3(long long a, long long b) {
          u64 quotient = (a < 0 ? -(u64)a : (u64)a) / (DIVISOR)(b < 0 ? -(u64)b : (u64)b);
          return (a < 0) != (b < 0) ? -quotient : quotient;
        }";
    let project = Project::with(&[
        ("right.c", &division.replace("DIVISOR", "u64")),
        ("narrow.c", &division.replace("DIVISOR", "unsigned")),
    ]);
    let words = "make i686.rc lib:modules/port/through_sql/port_integers.test";
    project.th3gen(&format!("{words} right.c")).passes();
    project
        .th3gen(&format!("{words} narrow.c"))
        .fails_with("64-bit arithmetic is wrong: `SELECT 9223372036854775807 / 4294967297");
}

#[test]
#[ignore = "needs clang-19, lld-19, libclang-rt-19-dev-wasm32, wasi-libc and nodejs"]
fn the_wasi_preset_passes() {
    passes_on("wasi.rc", "32-bit little-endian");
}

#[test]
#[ignore = "needs gcc-mingw-w64-x86-64"]
fn the_program_builds_for_windows() {
    let project = Project::default();
    project.th3gen("make demo.rc port.rc CC=x86_64-w64-mingw32-gcc --build-only -o a.exe").exits(0);
    assert!(fs::read(project.path("a.exe")).unwrap().starts_with(b"MZ"));
}
