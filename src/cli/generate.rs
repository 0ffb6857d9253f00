//! `th3gen INPUT...`

mod split;

use std::io::{BufWriter, Write};

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, ValueHint};

use super::Outcome;
use super::arguments::{self, Arguments};
use super::terminal::Stdout;
use crate::inputs::options::SuiteOptions;
use crate::{emit, files, parse};

const EXAMPLES: &str = "\
Examples:
  th3gen make quick.rc                  Test the bundled SQLite with the built-in library
  th3gen *.test *.cfg > prog.c          Write a program, for: cc -o prog prog.c sqlite3.c
  th3gen demo.rc --seed 7 -o prog.c     Bake a run option in, for a device with no command line";

/// Writes one C program that runs every test module under every configuration
#[derive(Parser)]
#[command(name = "th3gen", version, after_help = EXAMPLES)]
struct Options {
    /// Write the program here instead of to stdout
    #[arg(short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<Utf8PathBuf>,
    /// Split the suite into programs that each take at most this much flash beside SQLite, as in 400K
    #[arg(long, value_name = "BYTES", value_parser = size)]
    max_size: Option<u64>,
    /// Write those programs here, as part01.c, part02.c and so on
    #[arg(long, value_name = "DIR", conflicts_with = "output",
          value_hint = ValueHint::DirPath)]
    out_dir: Option<Utf8PathBuf>,
    #[command(flatten)]
    suite: SuiteOptions,
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse::size(text).map_err(|_| "write whole bytes, or as in 400K or 2M")
}

pub fn command() -> clap::Command {
    arguments::with_inputs(Options::command())
}

pub fn run(words: &[String]) -> Result<Outcome> {
    let arguments = Arguments::<Options>::without_build(command(), words)?;
    let options = &arguments.options;
    let suite = arguments.suite(&options.suite)?;
    arguments.check_output(options.output.as_deref())?;
    if options.max_size.is_some() != options.out_dir.is_some() {
        bail!("--max-size and --out-dir go together");
    }
    if let (Some(limit), Some(folder)) = (options.max_size, &options.out_dir) {
        split::write(suite, &options.suite.run.words(), limit, folder)?;
        return Ok(Outcome::Passed);
    }
    let write = |out: &mut dyn Write| emit::program(&suite, &options.suite.run.words(), out);
    match &options.output {
        Some(path) => files::write_whole(path, files::DATA, write)?,
        None => {
            let mut out = BufWriter::with_capacity(1 << 16, Stdout);
            write(&mut out).and_then(|()| out.flush())?;
        }
    }
    Ok(Outcome::Passed)
}
