//! From the lines of a plan, and the words for them all, to jobs.

use std::collections::HashMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::job::Job;
use super::plan::{Line, Plan};
use super::{LineResult, Status, Store, tree};
use crate::inputs::{Flag, Location, Words};
use crate::problem::{Problem, Problems};
use crate::process::Interrupted;
use crate::report::identity::Fingerprints;
use crate::toolchain::Messages;

/// Options that name a file, which each line has in its own folder.
const OUTPUT_OPTIONS: [&str; 3] = ["--json", "--junit", "-o"];
/// Options with which `make` tests nothing, or rewrites what other lines are reading.
const UNFIT_OPTIONS: [&str; 4] = ["--list", "--bless", "--help", "-h"];

fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

fn last_value<'a>(words: &'a Words, name: &str) -> Option<&'a str> {
    words.options.iter().rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
}

/// What is given to every line.
pub struct Common<'a> {
    /// The command line of `make`.
    make: &'a clap::Command,
    /// They mean the same in the plan's folder as where they were typed.
    words: Vec<String>,
    sqlite: Option<Utf8PathBuf>,
}

/// Takes a source tree out of `words`, where `make` would search it for modules.
fn take_tree(words: &mut Vec<String>) -> Option<Utf8PathBuf> {
    let path = |word: &String| Utf8PathBuf::from(word.strip_prefix("--sqlite=").unwrap_or(word));
    let follows = |at: usize, names: &[&str]| at > 0 && names.contains(&words[at - 1].as_str());
    let at = (0..words.len())
        .find(|at| tree::is_tree(&path(&words[*at])) && !follows(*at, &["-I", "-L", "-isystem"]))?;
    let start = at - usize::from(follows(at, &["--sqlite"]));
    words.drain(start..=at).next_back().as_ref().map(path)
}

/// The words that give `words` again.
fn spell_out(words: &Words) -> Result<Vec<String>> {
    let files = words.modules.iter().chain(&words.configs).chain(&words.build.code);
    let mut texts: Vec<String> = files.map(Location::to_string).collect();
    if let Some(compiler) = &words.build.compiler {
        texts.push(format!("CC={}", shlex::try_join(compiler.iter().map(String::as_str))?));
    }
    for flag in &words.build.flags {
        match flag {
            Flag::Plain(word) => texts.push(format!("--cflag={word}")),
            Flag::Path(option, path) => texts.extend([(*option).into(), path.to_string()]),
        }
    }
    Ok([texts, words.options.clone()].concat())
}

impl<'a> Common<'a> {
    /// Refuses mistakes in `typed`, and options that no line of `plan` can have. Any other mistake
    /// in a line is a failure of that line alone.
    pub fn new(
        make: &'a clap::Command,
        plan: &Plan,
        mut typed: Vec<String>,
        sqlite: Option<Utf8PathBuf>,
    ) -> Result<Self> {
        let sqlite = match take_tree(&mut typed).or(sqlite) {
            Some(path) if path == "system" => Some(path),
            Some(path) if !path.exists() => {
                anyhow::bail!("--sqlite {path}: no such file or folder")
            }
            Some(path) if path.is_dir() && !tree::is_tree(&path) => {
                let inside = path.join(tree::PLAIN);
                anyhow::ensure!(inside.is_file(), "{path} has neither a configure nor a sqlite3.c");
                Some(camino::absolute_utf8(inside)?)
            }
            path => path.map(camino::absolute_utf8).transpose()?,
        };
        let mut problems = Problems::default();
        let here = Location::Disk(camino::absolute_utf8(".")?);
        let sorted = Words::sort(&typed, &here, make, None, &mut problems);
        let lines = plan.lines.iter().map(|line| (&line.words, &plan.folder, Some(&line.place)));
        for (texts, folder, place) in lines.chain([(&typed, &here, None)]) {
            let all = Words::sort(texts, folder, make, None, &mut Problems::default()).options;
            for name in all.iter().map(|word| option_name(word)) {
                let is_typed = texts.iter().any(|word| option_name(word) == name);
                let hint = match name {
                    _ if UNFIT_OPTIONS.contains(&name) => "give it to `th3gen make` itself",
                    _ if OUTPUT_OPTIONS.contains(&name) && is_typed => {
                        "each line has its files in its own folder; multitest takes --json and --junit"
                    }
                    _ => continue,
                };
                let problem = Problem::new(format!("a line of multitest cannot have `{name}`"));
                problems.push(problem.hint(hint).at(place.cloned()));
            }
        }
        problems.or(())?;
        let is_here = plan.folder.path().as_str().is_empty();
        Ok(Self { make, words: if is_here { typed } else { spell_out(&sorted)? }, sqlite })
    }

    /// A job for each line. With a source tree, this first makes the amalgamations that they name.
    pub fn jobs(&self, plan: &Plan, store: &Store, messages: Messages<'_>) -> Result<Vec<Job>> {
        let source_tree = self.sqlite.as_deref().filter(|path| tree::is_tree(path));
        let plain = match source_tree {
            Some(path) => Some(tree::build(path, tree::PLAIN, store, messages)?),
            None => self.sqlite.clone(),
        };
        let mut variants: HashMap<&str, Result<Utf8PathBuf>> = HashMap::new();
        let mut fingerprints = Fingerprints::default();
        let mut jobs = Vec::new();
        for line in &plan.lines {
            let mut result = LineResult {
                label: line.label.clone(),
                title: line.title(),
                folder: store.root.join(&line.label).into_string(),
                ..LineResult::default()
            };
            let variant = tree::VARIANTS.iter().map(|(name, _)| *name).find(|name| {
                line.words.iter().any(|word| word == name)
                    && (source_tree.is_some() || !plan.folder.join(name).is_file())
            });
            let words = match (variant, source_tree.zip(plain.as_deref())) {
                (None, _) => Some(self.words(line, plain.as_deref(), None)),
                (Some(name), None) => {
                    let why = format!("{name} is made from a source tree: name one with --sqlite");
                    result.status = Status::NotRun(why);
                    None
                }
                (Some(name), Some((path, plain))) => {
                    let build = || tree::build_variant(path, name, plain, store, messages);
                    match variants.entry(name).or_insert_with(build) {
                        Ok(built) => Some(self.words(line, Some(built), variant)),
                        Err(error) if error.is::<Interrupted>() => anyhow::bail!("interrupted"),
                        Err(error) => {
                            result.fail(format!("{error:#}"), Vec::new());
                            None
                        }
                    }
                }
            };
            let texts = words.as_ref().unwrap_or(&line.words);
            let mut problems = Problems::default();
            let sorted = Words::sort(texts, &plan.folder, self.make, None, &mut problems);
            // The line will fail in its turn, which may be hours away.
            for problem in problems.0.into_iter().filter(|_| words.is_some()) {
                messages(&Problems::from(problem.at(line.place.clone())).to_string());
            }
            let runner = last_value(&sorted, "--runner");
            let own_jobs = last_value(&sorted, "--jobs").and_then(|jobs| jobs.parse().ok());
            let may_use_board = runner.is_some_and(|runner| !is_emulator(runner));
            let mut identity = fingerprints.identity(&sorted, &[]);
            identity.0.insert("line".into(), format!("{}: {}", result.label, result.title));
            jobs.push(Job {
                result,
                words,
                identity,
                max_cores: own_jobs.unwrap_or(if may_use_board { 1 } else { usize::MAX }),
                may_use_board,
                is_build_only: sorted.options.iter().any(|option| option == "--build-only"),
            });
        }
        Ok(jobs)
    }

    fn words(&self, line: &Line, sqlite: Option<&Utf8Path>, variant: Option<&str>) -> Vec<String> {
        let own = line.words.iter().filter(|word| Some(word.as_str()) != variant);
        let sqlite = sqlite.map(|path| format!("--sqlite={path}"));
        own.chain(&self.words).cloned().chain(sqlite).collect()
    }
}

fn is_emulator(runner: &str) -> bool {
    let program = runner.split(' ').next().and_then(|program| Utf8Path::new(program).file_name());
    program.is_some_and(|name| name.starts_with("qemu-"))
}
