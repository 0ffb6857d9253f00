//! SQLite's assembly: its branches, and the copies of it that are labelled, probed or mutated.

use std::collections::HashSet;

use super::Change;
use super::x86_64::Jump;

/// The names that `driver.c` knows.
pub const ANCHOR: &str = "th3mutantAnchor";
const PROBES: &str = "th3mutantProbes";
const PROBE_COUNT: &str = "th3mutantProbeCount";
/// With a branch's index, the symbol that marks it.
pub const LABEL: &str = "th3branch.";

#[derive(Debug)]
pub struct Branch<'a> {
    pub jump: Jump<'a>,
    /// The line of the amalgamation.
    pub line: u32,
    /// The function whose code holds it, which may have inlined the one that it was written in.
    pub symbol: &'a str,
    /// Its place among the branches of that symbol, from 1.
    pub ordinal: u32,
    /// Where it stands in the text.
    offset: usize,
}

/// The compiler's output, cut at its branches.
pub struct Assembly<'a> {
    /// Without the branches, and without the debugging information that only gave their lines.
    text: String,
    pub branches: Vec<Branch<'a>>,
}

impl<'a> Assembly<'a> {
    /// `name` is that of the amalgamation.
    pub fn parse(output: &'a str, name: &str) -> Self {
        let mut assembly = Self { text: String::new(), branches: Vec::new() };
        let (mut our_files, mut is_debugging) = (HashSet::new(), false);
        let (mut line, mut symbol, mut ordinal) = (0, "", 0);
        let names = [format!("/{name}\""), format!("\"{name}\"")];
        for whole in output.lines() {
            let row = whole.trim_start();
            if let Some(jump) = Jump::parse(row) {
                ordinal += 1;
                let offset = assembly.text.len();
                assembly.branches.push(Branch { jump, line, symbol, ordinal, offset });
                continue;
            }
            let mut words = row.strip_prefix('.').unwrap_or_default().split_ascii_whitespace();
            match (words.next(), words.next()) {
                (Some("loc"), Some(file)) => {
                    // Code from a header, or from no line, belongs to the last line of ours.
                    let number = words.next().and_then(|number| number.parse().ok());
                    line = number.filter(|n| *n > 0 && our_files.contains(file)).unwrap_or(line);
                    continue;
                }
                (Some("file"), Some(file)) if !file.starts_with('"') => {
                    our_files.extend(names.iter().any(|name| row.contains(name)).then_some(file));
                    continue;
                }
                (Some("section"), Some(section)) => is_debugging = section.starts_with(".debug"),
                (Some("text" | "data" | "bss"), _) => is_debugging = false,
                (Some("type"), Some(typed)) if row.ends_with("@function") => {
                    (symbol, ordinal) = (typed.split(',').next().unwrap_or(typed), 0);
                }
                _ => {}
            }
            if !is_debugging {
                assembly.text.extend([whole, "\n"]);
            }
        }
        assembly
    }

    /// The text with what `write` gives for each branch, and room for so many probes.
    fn with(&self, probes: usize, write: impl Fn(usize, Jump<'_>) -> String) -> String {
        let (mut text, mut done) = (String::with_capacity(self.text.len() * 2), 0);
        for (index, branch) in self.branches.iter().enumerate() {
            text.extend([&self.text[done..branch.offset], &write(index, branch.jump), "\n"]);
            done = branch.offset;
        }
        text += &self.text[done..];
        text + &format!(
            "\t.globl {ANCHOR}, {PROBES}, {PROBE_COUNT}\n\t.hidden {PROBES}\n\
             \t.data\n\t.p2align 2\n{ANCHOR}:\n{PROBE_COUNT}:\n\t.long {probes}\n\
             \t.bss\n{PROBES}:\n\t.zero {probes} + 1\n"
        )
    }

    /// The same code, with a symbol at each branch.
    pub fn labelled(&self) -> String {
        self.with(0, |index, jump| format!("{LABEL}{index}:\n{jump}"))
    }

    /// Code that records the ways that each branch goes, each at the [`probe`] for it.
    pub fn probed(&self) -> String {
        self.with(self.branches.len() * 2, |index, jump| {
            let [fell, jumped] = Change::BOTH.map(|c| format!("{PROBES}+{}", probe(index, c)));
            jump.probed(&format!(".Lth3probe{index}"), &fell, &jumped)
        })
    }

    pub fn mutated(&self, branch: usize, change: Change) -> String {
        self.with(
            0,
            |index, jump| if index == branch { jump.changed(change) } else { jump.to_string() },
        )
    }
}

/// The probe for the way of a branch that `change` takes away. Only a test that sets it can be
/// affected by that mutant.
pub fn probe(branch: usize, change: Change) -> usize {
    branch * 2 + usize::from(change == Change::NeverJump)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_are_found_with_their_lines_and_debugging_data_goes() {
        let output = "\t.file 1 \"/a b/all.c\"\n\t.file 2 \"/usr/stdio.h\"\n\t.type f, @function\nf:\n\
            \t.loc 1 7 3\n\tje .L1\n\tjmp .L2\njoin:\n\t.loc 2 99 1\n\tjne g # TAILCALL\n\
            \t.section .debug_info\n\t.long 5\n\t.section .rodata\n\t.long 6\n";
        let assembly = Assembly::parse(output, "all.c");
        let found =
            assembly.branches.iter().map(|b| (b.jump.mnemonic, b.line, b.symbol, b.ordinal));
        assert_eq!(Vec::from_iter(found), [("je", 7, "f", 1), ("jne", 7, "f", 2)]);
        let text = assembly.mutated(1, Change::AlwaysJump);
        assert!(
            text.contains("f:\n\tje\t.L1\n\tjmp .L2\njoin:\n\tjmp\tg\n\t.section .rodata\n"),
            "{text}"
        );
    }
}
