//! `--max-size` and `--out-dir`: a suite as several programs, each small enough for a device.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use crate::cli::terminal::Stdout;
use crate::emit;
use crate::files::{self, Draft};
use crate::problem::{Problem, Problems};
use crate::suite::{Module, Suite};

/// What the whole runtime may take of a 32-bit device's flash at `-Os`. A test holds it to this.
const RUNTIME_BYTES: u64 = 112 << 10;
/// How each program starts, whatever release wrote it.
const BANNER: &[u8] = b"/*\n** A test program for SQLite, written by th3gen ";

struct ByteCount(u64);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Nothing is compiled here, so a module is taken to be as large as its C, which is rarely smaller.
fn source_bytes(suite: &Suite) -> Result<u64> {
    let mut count = ByteCount(0);
    emit::suite(suite, &mut count)?;
    Ok(count.0)
}

/// The modules in their order, in as few runs as fit.
fn pack(suite: Suite, options: &[String], limit: u64) -> Result<Vec<Suite>> {
    let with = |modules: Vec<Module>| Suite { modules, configs: suite.configs.clone() };
    let headers = source_bytes(&Suite { modules: Vec::new(), configs: Vec::new() })?;
    let configs = source_bytes(&with(Vec::new()))? - headers;
    let fixed = RUNTIME_BYTES + configs + emit::options(options).len() as u64;
    if limit <= fixed {
        bail!("--max-size {limit} is too small: the runtime and configurations may take {fixed}");
    }
    let (mut parts, mut room) = (Vec::<Suite>::new(), 0);
    let mut problems = Problems::default();
    for module in suite.modules {
        let mut alone = Suite { modules: vec![module], configs: Vec::new() };
        let bytes = source_bytes(&alone)? - headers;
        if fixed + bytes > limit {
            let module = &alone.modules[0];
            let message = format!("this module does not fit --max-size {limit}, even alone");
            let hint = format!("split it, leave it out, or allow {} bytes", fixed + bytes);
            problems.push(Problem::new(message).at(module.source.place(module.line)).hint(hint));
            continue;
        }
        match parts.last_mut() {
            Some(part) if bytes <= room => part.modules.append(&mut alone.modules),
            _ => {
                parts.push(with(alone.modules));
                room = limit - fixed;
            }
        }
        room -= bytes;
    }
    Ok(problems.or(parts)?)
}

/// The parts that an earlier split left. Another file by such a name is an error.
fn earlier_parts(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {folder}"))? {
        let Ok(path) = Utf8PathBuf::try_from(entry?.path()) else { continue };
        let number =
            path.file_name().and_then(|name| name.strip_prefix("part")?.strip_suffix(".c"));
        if number.is_none_or(|number| number.parse::<u32>().is_err()) {
            continue;
        }
        let mut start = [0; BANNER.len()];
        let is_file = path.symlink_metadata()?.is_file();
        if !(is_file && File::open(&path)?.read_exact(&mut start).is_ok() && start == BANNER) {
            bail!("{path} was not written by th3gen, and is in the way: choose another --out-dir");
        }
        parts.push(path);
    }
    Ok(parts)
}

/// Writes `part01.c` and so on, in place of those of an earlier split, and prints their paths.
pub fn write(suite: Suite, options: &[String], limit: u64, folder: &Utf8Path) -> Result<()> {
    let parts = pack(suite, options, limit)?;
    files::make_folder(folder)?;
    let earlier = earlier_parts(folder)?;
    let width = parts.len().to_string().len().max(2);
    let paths = (1..=parts.len()).map(|number| folder.join(format!("part{number:0width$}.c")));
    let paths = Vec::from_iter(paths);
    let draft = |(path, part): (&Utf8PathBuf, &Suite)| {
        Draft::new(path, files::DATA, |out| emit::program(part, options, out))
    };
    files::commit_all(paths.iter().zip(&parts).map(draft).collect::<Result<Vec<_>>>()?)?;
    for path in earlier.iter().filter(|path| !paths.contains(path)) {
        fs::remove_file(path).with_context(|| format!("cannot remove {path}"))?;
    }
    Ok(paths.iter().try_for_each(|path| writeln!(Stdout, "{path}"))?)
}
