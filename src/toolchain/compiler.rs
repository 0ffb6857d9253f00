//! Finding the C compiler.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow, bail};

use super::packages;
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
            (None, Some(target)) => cross_compiler(target, has_cpu)?,
            (None, None) => {
                from_environment().filter(|words| !words.is_empty()).unwrap_or(vec!["cc".into()])
            }
        };
        let program = packages::require(&words[0])?;
        let version = process::run(Command::new(&program).args(&words[1..]).arg("--version"))?;
        let version = String::from_utf8_lossy(&version.stdout);
        let is_clang = version.contains("clang");
        if let Some(target) = target.filter(|_| is_clang) {
            words.push(format!("--target={target}"));
        }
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

/// Takes a GNU triple, such as `arm-none-eabi`, or one of Rust's, which the `cc` crate knows.
fn cross_compiler(target: &str, has_cpu: bool) -> Result<Vec<String>> {
    let gnu = format!(
        "{}-gcc",
        target.replace("-unknown-linux", "-linux").replace("-pc-linux", "-linux")
    );
    if let Some(found) =
        [format!("{target}-gcc"), gnu.clone()].into_iter().find(|name| which::which(name).is_ok())
    {
        return Ok(vec![found]);
    }
    let tool = cc::Build::new()
        .target(target)
        .host(env!("HOST_TRIPLE"))
        .opt_level(0)
        .debug(false)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .try_get_compiler()
        .map_err(|_| anyhow!("{}", packages::missing(&gnu)))?;
    let program = tool.path().to_string_lossy().into_owned();
    // The crate falls back on the host's compiler, which would test the wrong machine.
    if target != env!("HOST_TRIPLE") && !tool.is_like_clang() && !program.contains("-gcc") {
        bail!("{}", packages::missing(&gnu));
    }
    // Of all that it adds, keep only what the triple says about the processor.
    let flags = tool.args().iter().map(|flag| flag.to_string_lossy().into_owned());
    let processor = flags.filter(|flag| flag.starts_with("-m") && !has_cpu);
    Ok(std::iter::once(program).chain(processor).collect())
}
