//! Sorting words, with those of `.rc` files in their place.

use std::collections::HashSet;

use clap::{Command, ValueHint};

use super::shell::{self, Word};
use super::{Location, builtin, search};
use crate::problem::{Place, Problem, Problems};
use crate::suite::{Config, MAX_NESTING};

/// Compiler options whose value is a path, joined to them or in the next word.
const PATH_FLAGS: [&str; 5] = ["-include", "-isystem", "-I", "-L", "-T"];
/// Other compiler options whose value may be the next word.
const VALUE_FLAGS: [&str; 3] = ["-D", "-U", "-l"];
const RELATIVE: &str = "paths in an .rc file are relative to that file, and have / between folders";
const CODE_EXTENSIONS: [&str; 6] = ["c", "s", "o", "a", "so", "dylib"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flag {
    Plain(String),
    Path(&'static str, Location),
}

/// The words that concern the compiler.
#[derive(Debug, Clone, Default)]
pub struct BuildWords {
    /// The command that `CC=` gives.
    pub compiler: Option<Vec<String>>,
    pub flags: Vec<Flag>,
    /// Sources, objects and libraries; an amalgamation may be among them.
    pub code: Vec<Location>,
}

#[derive(Debug, Clone, Default)]
pub struct Words {
    pub modules: Vec<Location>,
    pub configs: Vec<Location>,
    pub build: BuildWords,
    /// Our own options, for clap.
    pub options: Vec<String>,
    /// Every file named, by identity.
    pub named: HashSet<Location>,
}

struct Sorter<'a> {
    own: &'a Command,
    /// For a command that builds nothing: the one whose words it passes over in `.rc` files.
    builder: Option<&'a Command>,
    words: Words,
    /// The `.rc` files being read, by identity.
    open: Vec<Location>,
    /// How deep in `.rc` files each configuration was named, and the shallowest `--pair`.
    config_depths: Vec<usize>,
    pair_depth: Option<usize>,
    problems: &'a mut Problems,
}

impl Words {
    /// Sorts `texts`, whose paths are relative to `folder`. `own` knows the command's options.
    /// With a `builder`, compiler words and that command's options are passed over in `.rc` files
    /// and refused elsewhere.
    pub fn sort(
        texts: &[String],
        folder: &Location,
        own: &Command,
        builder: Option<&Command>,
        problems: &mut Problems,
    ) -> Self {
        let mut sorter = Sorter {
            own,
            builder,
            words: Self::default(),
            open: Vec::new(),
            config_depths: Vec::new(),
            pair_depth: None,
            problems,
        };
        let words = texts.iter().map(|text| Word { text: text.clone(), place: None });
        sorter.sort(words.collect(), folder);
        // A preset's pairs are about its own configurations. One added to it runs every module.
        for (config, depth) in sorter.words.configs.iter().zip(sorter.config_depths) {
            if sorter.pair_depth.is_some_and(|pair_depth| depth < pair_depth) {
                sorter.words.options.push(format!("--pair={}.*", Config::name_of(config.path())));
            }
        }
        sorter.words
    }
}

fn find_option<'a>(command: &'a Command, name: &str) -> Option<&'a clap::Arg> {
    command.get_arguments().find(|option| match name.strip_prefix("--") {
        Some(long) => option.get_long() == Some(long),
        None => option.get_short().is_some_and(|short| name == format!("-{short}")),
    })
}

impl Sorter<'_> {
    fn sort(&mut self, words: Vec<Word>, folder: &Location) {
        let mut words = words.into_iter();
        while let Some(Word { text, place }) = words.next() {
            let mut next = || {
                let missing = || Problem::new(format!("`{text}` needs a value after it"));
                words.next().map(|word| word.text).ok_or_else(missing)
            };
            let outcome = if text.starts_with("--") || text == "-o" || text == "-h" {
                self.option(&text, &mut next, folder)
            } else if text.starts_with(['-', '~'])
                || text.starts_with("++")
                || text.starts_with("CC=")
            {
                self.compiler_word(&text, &mut next, folder)
            } else {
                self.input(&text, folder, &place)
            };
            self.problems.keep(outcome.map_err(|problem| problem.at(place)));
        }
    }

    /// Whether a word that only a build uses is wanted. It is a mistake to type one in vain.
    fn builds(&self, text: &str) -> Result<bool, Problem> {
        if self.builder.is_some() && self.open.is_empty() {
            let problem =
                Problem::new(format!("`{text}` has no effect here, as nothing is compiled"));
            return Err(problem.hint("give it to `th3gen make`, or to your compiler"));
        }
        Ok(self.builder.is_none())
    }

    fn option(
        &mut self,
        text: &str,
        next: &mut dyn FnMut() -> Result<String, Problem>,
        folder: &Location,
    ) -> Result<(), Problem> {
        let (name, joined) = text.split_once('=').map_or((text, None), |(n, v)| (n, Some(v)));
        let own = find_option(self.own, name);
        let builders = self.builder.and_then(|builder| find_option(builder, name));
        let Some(option) = own.or(builders) else {
            let known = self.own.get_arguments().filter_map(|option| option.get_long());
            return Err(Problem::new(format!("unknown option `{name}`"))
                .hint(format!("see --help; for a compiler word, write `--cflag {text}`"))
                .or_nearest(name, known.map(|long| format!("--{long}"))));
        };
        let value = match joined {
            None if option.get_action().takes_values() => Some(next()?),
            _ => joined.map(str::to_owned),
        };
        // In an `.rc` file, `-o` names the program and not the C.
        let is_builders = own.is_none() || (name == "-o" && !self.open.is_empty());
        if is_builders && !self.builds(name)? {
            return Ok(());
        }
        let Some(mut value) = value else {
            self.words.options.push(name.to_owned());
            return Ok(());
        };
        match option.get_value_hint() {
            _ if name == "--cflag" => {
                self.words.build.flags.push(Flag::Plain(value));
                return Ok(());
            }
            _ if name == "--sqlite" && value == "system" => {}
            ValueHint::FilePath | ValueHint::DirPath => value = folder.join(&value).to_string(),
            ValueHint::CommandString => {
                let words = shell::command(&value, folder)?;
                value = shlex::try_join(words.iter().map(String::as_str)).unwrap_or(value);
            }
            _ => {}
        }
        let word = format!("{name}={value}");
        // Checked one at a time, so that a bad value is shown at its line.
        let alone = self.own.clone().no_binary_name(true).try_get_matches_from([&word]);
        if let Err(error) = alone.map_err(|error| (error.kind(), error.to_string())) {
            use clap::error::ErrorKind::{InvalidValue, TooManyValues, ValueValidation};
            if let (InvalidValue | ValueValidation | TooManyValues, message) = error {
                let message = message.trim_start_matches("error: ").split("\n\n").next();
                return Err(Problem::new(message.unwrap_or(name).replace("\n ", "")));
            }
        }
        if name == "--pair" {
            self.pair_depth = self.pair_depth.into_iter().chain([self.open.len()]).min();
        }
        self.words.options.push(word);
        Ok(())
    }

    fn compiler_word(
        &mut self,
        text: &str,
        next: &mut dyn FnMut() -> Result<String, Problem>,
        folder: &Location,
    ) -> Result<(), Problem> {
        // `-Ttext=0x100` and its like are addresses.
        let path_flag = PATH_FLAGS.into_iter().find(|flag| text.starts_with(flag));
        let flag = if let Some(command) = text.strip_prefix("CC=") {
            if self.builds(text)? {
                self.words.build.compiler = Some(shell::command(command, folder)?);
            }
            return Ok(());
        } else if text == "~" || text == "++" || text == "-" {
            return Err(Problem::new(format!("`{text}` needs a name joined to it")));
        } else if let Some(name) = text.strip_prefix('~') {
            Flag::Plain(format!("-DSQLITE_{name}"))
        } else if let Some(name) = text.strip_prefix("++") {
            Flag::Plain(format!("-DSQLITE_ENABLE_{name}"))
        } else if let Some(flag) = path_flag.filter(|flag| *flag != "-T" || !text.contains('=')) {
            let path = if text == flag { next()? } else { text[flag.len()..].to_owned() };
            // The compiler also looks for a header or a linker script along its search paths.
            let is_searched = matches!(flag, "-include" | "-T") && !folder.join(&path).is_file();
            let base = if is_searched { &Location::current_folder() } else { folder };
            Flag::Path(flag, base.join(&path))
        } else if VALUE_FLAGS.contains(&text) {
            Flag::Plain(format!("{text}{}", next()?))
        } else {
            Flag::Plain(text.to_owned())
        };
        if self.builds(text)? {
            self.words.build.flags.push(flag);
        }
        Ok(())
    }

    fn input(
        &mut self,
        text: &str,
        folder: &Location,
        place: &Option<Place>,
    ) -> Result<(), Problem> {
        if text.is_empty() {
            return Err(Problem::new("an empty word names no file").hint("remove it"));
        }
        let is_rc = text.to_ascii_lowercase().ends_with(".rc");
        let named = if is_rc { folder.join_or_preset(text) } else { folder.join(text) };
        let is_pattern = !named.is_file() && !named.is_folder() && search::is_glob(text);
        let found = if is_pattern { search::glob(folder, text)? } else { vec![named] };
        if found.is_empty() {
            return Err(Problem::new(format!("`{text}` matches no file")).hint(RELATIVE));
        }
        for location in found {
            let outcome = self.file_or_folder(location);
            self.problems.keep(outcome.map_err(|problem| problem.at(place.clone())));
        }
        Ok(())
    }

    fn file_or_folder(&mut self, location: Location) -> Result<(), Problem> {
        if !location.is_folder() {
            return self.file(location);
        }
        let mut files = search::tree(&location)?;
        files.retain(|file| {
            matches!(file.extension().as_str(), "test" | "slt" | "cfg") && !file.is_folder()
        });
        if files.is_empty() {
            return Err(Problem::new(format!("{location} holds no .test or .cfg file")));
        }
        files.into_iter().try_for_each(|file| self.file(file))
    }

    fn file(&mut self, location: Location) -> Result<(), Problem> {
        let extension = location.extension();
        let is_code = CODE_EXTENSIONS.contains(&extension.as_str())
            || location.path().file_name().is_some_and(|name| name.contains(".so."));
        if is_code && !self.builds(&location.to_string())? {
            return Ok(());
        }
        if !location.is_file() {
            return Err(missing(&location));
        }
        let identity = location.identity();
        if self.open.contains(&identity) {
            let problem = Problem::new(format!("{location} includes itself: that is a cycle"));
            return Err(
                problem.hint("for the built-in preset of this name, write lib:configs/NAME.rc")
            );
        }
        if !self.words.named.insert(identity.clone()) {
            return Ok(());
        }
        match extension.as_str() {
            "test" | "slt" => self.words.modules.push(location),
            "cfg" => {
                self.words.configs.push(location);
                self.config_depths.push(self.open.len());
            }
            "rc" => return self.rc(&location, identity),
            _ if is_code => self.words.build.code.push(location),
            _ => {
                return Err(Problem::new(format!("cannot tell what kind of file {location} is"))
                    .hint(
                        "inputs end in .test, .cfg or .rc, and code in .c, .S, .s, .o, .a or .so",
                    ));
            }
        }
        Ok(())
    }

    fn rc(&mut self, location: &Location, identity: Location) -> Result<(), Problem> {
        if self.open.len() == MAX_NESTING {
            return Err(Problem::new(format!(".rc files nest past the limit of {MAX_NESTING}")));
        }
        let words = shell::words(&location.read_text()?)?;
        self.open.push(identity);
        self.sort(words, &location.folder());
        self.open.pop();
        Ok(())
    }
}

fn missing(location: &Location) -> Problem {
    let problem = Problem::new(format!("no such file or folder: {location}"));
    let name = location.path().file_name().unwrap_or_default();
    let configs = builtin::files_under("configs").map(|(path, _)| &path["configs/".len()..]);
    match location.extension().as_str() {
        "rc" => {
            problem.suggest(name, &Vec::from_iter(configs.filter(|name| name.ends_with(".rc"))))
        }
        "cfg" if configs.into_iter().any(|known| known == name) => {
            problem.hint(format!("for the built-in one, write lib:configs/{name}"))
        }
        "" => problem.hint("`th3gen --help` lists the commands"),
        _ => problem.hint(RELATIVE),
    }
}
