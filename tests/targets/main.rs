//! `make --target`: which compiler it takes, and with which words.

#[path = "../support/mod.rs"]
pub mod support;

use support::{Project, Run, script};

/// Stands in for a compiler, and fails with its own name and words when it is to preprocess.
const SPY: &str = r#"#!/bin/sh
name=${0##*/}
case "$*" in
  --version) echo "$name";;
  -dumpmachine) echo "${name%-gcc}";;
  *) echo "used: $name $*" >&2; exit 1;;
esac"#;

const SPIES: &str = "aarch64-linux-gnu-gcc aarch64-poky-linux-gcc aarch64-none-elf-gcc \
    arm-none-eabi-gcc riscv64-unknown-elf-gcc clang";

fn project() -> Project {
    let module = script("m", "--testcase one\nSELECT 1;\n--result 1");
    Project::with(&[("m.test", &module), ("spy", SPY)])
}

/// Runs `make` with only the spies on its path, and an environment that must have no say.
fn make(project: &Project, words: &str) -> Run {
    project.shell(&format!(
        "mkdir -p bin; chmod +x spy; for name in {SPIES}; do ln -sf ../spy bin/$name; done
        th3gen=$(command -v th3gen)
        PATH=$PWD/bin CC=gcc CFLAGS=-mbig-endian \"$th3gen\" make m.test {words}"
    ))
}

#[test]
fn a_triple_chooses_the_compiler_the_processor_and_the_abi() {
    let project = project();
    let hard_float = "arm-none-eabi-gcc -mfloat-abi=hard -mthumb";
    for (words, used) in [
        ("aarch64-linux-gnu", "aarch64-linux-gnu-gcc"),
        ("aarch64-unknown-linux-gnu", "aarch64-linux-gnu-gcc"),
        ("aarch64-linux-gnu CC=aarch64-poky-linux-gcc", "aarch64-poky-linux-gcc"),
        ("aarch64-linux-gnu CC=clang", "clang --target=aarch64-linux-gnu"),
        ("wasm32-wasip1", "clang --target=wasm32-wasip1"),
        ("arm-none-eabi", "arm-none-eabi-gcc"),
        ("thumbv7m-none-eabi", "arm-none-eabi-gcc -mthumb -march=armv7-m"),
        ("thumbv7m-none-eabi CC=bin/arm-none-eabi-gcc", "arm-none-eabi-gcc -mthumb -march=armv7-m"),
        ("thumbv7em-none-eabihf -mcpu=cortex-m4", &format!("{hard_float} -mfpu=fpv4-sp-d16")),
        ("riscv32imac-unknown-none-elf -march=rv32imc", "riscv64-unknown-elf-gcc -mabi=ilp32"),
    ] {
        make(&project, &format!("--target {words}")).refuses_with(&format!("used: {used} -I "));
    }
}

#[test]
fn a_compiler_for_another_machine_is_refused() {
    let project = project();
    for machine in ["arm-none-eabi", "aarch64-none-elf"] {
        make(&project, &format!("--target aarch64-linux-gnu CC={machine}-gcc"))
            .refuses_with(&format!("builds for `{machine}`, not for --target aarch64-linux-gnu"));
    }
}

#[test]
fn a_missing_compiler_comes_with_a_package_only_where_there_is_one() {
    let project = project();
    make(&project, "--target armv7-unknown-linux-gnueabihf")
        .refuses_with("on Debian, install gcc-arm-linux-gnueabihf\n");
    make(&project, "--target aarch64-apple-darwin")
        .refuses_with("cannot find aarch64-apple-darwin-gcc, or it is not executable");
}

#[test]
#[ignore = "needs gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross and qemu-user"]
fn a_program_for_another_machine_runs_under_its_runner() {
    let project = project();
    let make = "make m.test --target powerpc-unknown-linux-gnu -O1 -static ~OMIT_LOAD_EXTENSION";
    project.th3gen(&format!("{make} --runner qemu-ppc")).passes().prints("32-bit big-endian");
    // A machine that is set up to start the emulator by itself needs no runner.
    let alone = project.th3gen(make);
    assert!(
        alone.stdout.contains("big-endian") || alone.stderr.contains("needs --runner"),
        "{alone}"
    );
}
