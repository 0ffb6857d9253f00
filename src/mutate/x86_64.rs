//! All that mutation knows of an instruction set.

use std::fmt;

use anyhow::{Result, bail};

use super::Change;
use crate::toolchain::Toolchain;

/// Fails unless the toolchain makes code that can be mutated and run here.
pub fn check(toolchain: &Toolchain) -> Result<()> {
    let empty = toolchain.cache.files(&[("empty.c", "")])?.join("empty.c");
    let macros =
        String::from_utf8_lossy(&toolchain.preprocess(&empty, &["-dM".into()])?).into_owned();
    let has = |name: &str| macros.contains(&format!("#define {name} "));
    if !cfg!(target_arch = "x86_64")
        || !["__x86_64__", "__LP64__", "__linux__"].into_iter().all(has)
    {
        bail!(
            "mutation testing knows only x86-64 code on Linux, and this build is for another machine"
        );
    }
    let hides_branches = |flag: &&String| flag.starts_with("-flto") || *flag == "-masm=intel";
    match toolchain.flags.iter().find(hides_branches) {
        Some(flag) => bail!("mutation testing cannot read the assembly that {flag} makes"),
        None => Ok(()),
    }
}

/// A conditional branch instruction, in assembly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Jump<'a> {
    pub mnemonic: &'a str,
    target: &'a str,
}

impl<'a> Jump<'a> {
    /// `line` has no white space at its start.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.starts_with('j').then(|| line.split_whitespace())?;
        let (mnemonic, target) = (words.next()?, words.next()?);
        // `jrcxz` has no long form, and compilers do not emit it.
        let is_other = mnemonic.starts_with("jmp") || mnemonic.ends_with("cxz");
        (!is_other && !mnemonic.ends_with(':')).then_some(Self { mnemonic, target })
    }

    /// The mutant, in assembly.
    pub fn changed(self, change: Change) -> String {
        match change {
            Change::AlwaysJump => format!("\tjmp\t{}", self.target),
            Change::NeverJump => "\tnop".into(),
        }
    }

    /// The same branch, which also sets the byte at `fell` or at `jumped`. It keeps the flags, the
    /// registers and the stack as they are. `label` starts names that are its own.
    pub fn probed(self, label: &str, fell: &str, jumped: &str) -> String {
        let Self { mnemonic, target } = self;
        format!(
            "\t{mnemonic}\t{label}j\n\tmovb\t$1, {fell}(%rip)\n\tjmp\t{label}f\n\
             {label}j:\n\tmovb\t$1, {jumped}(%rip)\n\tjmp\t{target}\n{label}f:"
        )
    }
}

impl fmt::Display for Jump<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\t{}\t{}", self.mnemonic, self.target)
    }
}

/// The bytes that make the mutant of the branch at the start of `code`.
pub fn patch(code: &[u8], change: Change) -> Option<&'static [u8]> {
    Some(match (code, change) {
        // The opcodes of `jmp`, with the same distance after them.
        ([0x70..=0x7f, ..], Change::AlwaysJump) => &[0xeb],
        ([0x0f, 0x80..=0x8f, ..], Change::AlwaysJump) => &[0x90, 0xe9],
        // A `nop` of two bytes, and one of six.
        ([0x70..=0x7f, ..], Change::NeverJump) => &[0x66, 0x90],
        ([0x0f, 0x80..=0x8f, ..], Change::NeverJump) => &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        _ => return None,
    })
}
