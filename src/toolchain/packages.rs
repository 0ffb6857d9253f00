//! Saying how to get a tool that is missing.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

/// The Debian packages that bring a program, with the C library for a cross compiler.
fn debian_packages(program: &str) -> Option<String> {
    Some(match program {
        "cc" | "gcc" | "gcov" => "gcc".into(),
        "arm-none-eabi-gcc" => "gcc-arm-none-eabi and libnewlib-arm-none-eabi".into(),
        "riscv64-unknown-elf-gcc" => {
            "gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf".into()
        }
        "powerpc-linux-gnu-gcc" => "gcc-powerpc-linux-gnu and libc6-dev-powerpc-cross".into(),
        "aarch64-linux-gnu-gcc" => "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross".into(),
        "i686-linux-gnu-gcc" => "gcc-i686-linux-gnu and libc6-dev-i386-cross".into(),
        "x86_64-w64-mingw32-gcc" => "gcc-mingw-w64-x86-64".into(),
        "qemu-system-arm" => program.into(),
        "node" => "nodejs".into(),
        "genhtml" => "lcov".into(),
        _ if program.starts_with("qemu-system-") => "qemu-system-misc".into(),
        _ if program.starts_with("qemu-") => "qemu-user".into(),
        _ if program.starts_with("llvm-") => "llvm".into(),
        _ if program.starts_with("clang") || program == "valgrind" => program.into(),
        _ if program.contains("-linux-gnu") => {
            format!("gcc-{}", program.strip_suffix("-gcc")?.replace('_', "-"))
        }
        _ => return None,
    })
}

fn missing(program: &str) -> String {
    match debian_packages(program).filter(|_| !program.contains('/')) {
        Some(packages) => format!("cannot find {program}; on Debian, install {packages}"),
        None => format!("cannot find {program}, or it is not executable"),
    }
}

/// Where a program is, or an error that names its package.
pub fn require(program: &str) -> Result<PathBuf> {
    which::which(program).map_err(|_| anyhow!(missing(program)))
}
