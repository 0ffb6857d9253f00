//! Reading a command's words: inputs, compiler words and options, in any order.

use anyhow::{Result, bail};
use camino::Utf8Path;
use clap::{Arg, Command, FromArgMatches, ValueHint};

use crate::inputs::options::SuiteOptions;
use crate::inputs::{Location, Words};
use crate::problem::Problems;
use crate::suite::Suite;
use crate::{files, parse};

pub fn asks_for_help(words: &[String]) -> bool {
    words.iter().any(|word| ["-h", "--help", "--version"].contains(&word.as_str()))
}

/// `command`, ready to parse the words that follow its name.
pub fn alone(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let name = if name == "th3gen" { name } else { format!("th3gen {name}") };
    let mut command = command.bin_name(name).no_binary_name(true);
    command.build();
    command
}

/// The options of a command that takes no `.rc` file and no compiler word.
pub fn parse<T: FromArgMatches>(command: Command, texts: &[String]) -> Result<T> {
    Ok(T::from_arg_matches(&alone(command).try_get_matches_from(texts)?)?)
}

/// Adds the words to a command's help. [`Words`] reads them, not clap.
pub fn with_words(command: Command, name: &'static str, help: &'static str) -> Command {
    let words = Arg::new("words").value_name(name).value_hint(ValueHint::AnyPath);
    command.arg(words.num_args(0..).help(help)).args_override_self(true)
}

pub fn with_inputs(command: Command) -> Command {
    with_words(
        command,
        "INPUT",
        "A .test, .cfg or .rc file, a folder or a glob; lib:PATH names a built-in one",
    )
}

/// A command's options, and the files that its words name.
pub struct Arguments<T> {
    pub options: T,
    pub words: Words,
    /// Mistakes among the words, to be reported together with those inside the files.
    pub problems: Problems,
}

impl<T: FromArgMatches> Arguments<T> {
    /// For a command that compiles.
    pub fn with_build(command: Command, texts: &[String]) -> Result<Self> {
        Self::read(command, None, texts)
    }

    /// For a command that passes over what only `make` would use in an `.rc` file.
    pub fn without_build(command: Command, texts: &[String]) -> Result<Self> {
        Self::read(command, Some(&super::make::command()), texts)
    }

    fn read(command: Command, builder: Option<&Command>, texts: &[String]) -> Result<Self> {
        let command = alone(command);
        let mut problems = Problems::default();
        let words =
            Words::sort(texts, &Location::current_folder(), &command, builder, &mut problems);
        let options = T::from_arg_matches(&command.try_get_matches_from(&words.options)?)?;
        Ok(Self { options, words, problems })
    }

    /// Parses the modules and configurations.
    pub fn suite(&self, options: &SuiteOptions) -> Result<Suite> {
        Ok(parse::suite(&self.words, &options.set, self.problems.clone())?)
    }

    /// Refuses an output that cannot be written, or that is an input or looks like one.
    pub fn check_output(&self, path: Option<&Utf8Path>) -> Result<()> {
        let Some(output) = path.map(|path| Location::Disk(path.to_owned())) else { return Ok(()) };
        let is_input_kind = matches!(output.extension().as_str(), "test" | "cfg" | "rc" | "sql");
        if self.words.named.contains(&output.identity()) || (is_input_kind && output.is_file()) {
            bail!("{output} is an input, and will not be overwritten");
        }
        files::check_writable(output.path())
    }
}
