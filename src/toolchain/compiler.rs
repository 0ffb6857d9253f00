//! Finding the C compiler.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{packages, target};
use crate::process;

/// A compiler's command, with only the words that select its target.
#[derive(Debug, Clone)]
pub struct Compiler {
    words: Vec<String>,
    pub is_clang: bool,
    /// Changes when the compiler does.
    pub identity: String,
}

impl Compiler {
    /// `named` is what `CC=` gave. `has_cpu` says that the user's flags choose the processor.
    pub fn find(named: Option<&[String]>, target: Option<&str>, has_cpu: bool) -> Result<Self> {
        let from_environment = || std::env::var("CC").ok().and_then(|text| shlex::split(&text));
        let mut words = match (named, target) {
            (Some(words), _) => words.to_vec(),
            (None, Some(target)) => vec![target::compiler(target)],
            (None, None) => {
                from_environment().filter(|words| !words.is_empty()).unwrap_or(vec!["cc".into()])
            }
        };
        let program = packages::require(&words[0])?;
        let ask = |question| {
            let answer = process::run(Command::new(&program).args(&words[1..]).arg(question))?;
            anyhow::Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
        };
        let version = ask("--version")?;
        let is_clang = version.contains("clang");
        words.extend(match target {
            None => Vec::new(),
            Some(target) if is_clang => vec![format!("--target={target}")],
            Some(target) => target::gcc_flags(target, &words[0], &ask("-dumpmachine")?, has_cpu)?,
        });
        let file = std::fs::metadata(&program)?;
        let identity = format!("{version} {program:?} {} {:?}", file.len(), file.modified()?);
        Ok(Self { words, is_clang, identity })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// The `gcov` or LLVM tool of the same release and target as the compiler.
    pub fn companion(&self, tool: &str) -> Result<PathBuf> {
        if self.is_clang {
            let found = process::run(self.command().arg(format!("-print-prog-name={tool}")))?;
            return packages::require(String::from_utf8_lossy(&found.stdout).trim());
        }
        // `cc` is a link to such a name as `x86_64-linux-gnu-gcc-12`, and may follow a wrapper.
        let beside_gcc = self.words.iter().find_map(|word| {
            let program = which::which(word).ok()?.canonicalize().ok()?;
            let (target, release) = program.file_name()?.to_str()?.rsplit_once("gcc")?;
            which::which(program.with_file_name(format!("{target}{tool}{release}"))).ok()
        });
        beside_gcc.map_or_else(|| packages::require(tool), Ok)
    }
}
