//! Running `th3gen` as a user would, in a folder of the test's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// All tests share one cache of objects.
pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// A temporary folder, in which commands run.
pub struct Project {
    folder: tempfile::TempDir,
    tmpdir: Option<PathBuf>,
}

impl Default for Project {
    fn default() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), tmpdir: None }
    }
}

impl Project {
    /// A project with these files, by name and text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::default();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// Gives commands this new folder of the project for their temporary files.
    pub fn with_tmpdir(mut self, name: &str) -> Self {
        fs::create_dir(self.path(name)).unwrap();
        self.tmpdir = Some(self.path(name));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A command that finds `th3gen` on its path.
    pub fn command(&self, program: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_th3gen"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("PATH", path).env_remove("CC");
        command.env("TH3GEN_CACHE", shared_cache());
        command.envs(self.tmpdir.iter().map(|folder| ("TMPDIR", folder)));
        command
    }

    /// Runs `th3gen` with these words, split as a shell would but not expanded.
    pub fn th3gen(&self, words: &str) -> Run {
        Run::of(self.command("th3gen").args(shlex::split(words).unwrap()))
    }

    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.command("sh").args(["-ec", script]))
    }
}

/// A script module with this name and body. The body starts at line 2.
pub fn script(name: &str, body: &str) -> String {
    format!("/* SCRIPT_MODULE_NAME: {name} */\n{body}\n")
}

/// A C module whose entry point has this body, after `prelude`.
pub fn c_module(name: &str, prelude: &str, body: &str) -> String {
    format!(
        "/* MODULE_NAME: {name} */\n{prelude}\nint {name}(th3state *p){{\n{body}\nreturn 0;\n}}\n"
    )
}

/// A finished command. Its assertions show all of its output when they fail.
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let log: Vec<&str> =
            self.stdout.lines().filter(|line| !line.starts_with("-DSQLITE_")).collect();
        let tail = log[log.len().saturating_sub(200)..].join("\n");
        let errors = self.errors().into_iter().take(50).collect::<Vec<_>>().join("\n");
        write!(
            f,
            "exit {:?}\nstdout:\n{tail}\nerrors:\n{errors}\nstderr:\n{}",
            self.code, self.stderr
        )
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// What `grep "^ "` would show.
    pub fn errors(&self) -> Vec<&str> {
        self.stdout.lines().filter(|line| line.starts_with(' ')).collect()
    }

    /// The errors and tests that the summary counts.
    #[track_caller]
    pub fn summary(&self) -> (u64, u64) {
        let line = self
            .stdout
            .lines()
            .rfind(|line| line.starts_with("th3: ") && line.contains(" errors out of "));
        let words: Vec<&str> =
            line.unwrap_or_else(|| panic!("no summary: {self}")).split(' ').collect();
        (words[1].parse().unwrap(), words[5].parse().unwrap())
    }

    /// The log without its running time, for comparing two runs.
    pub fn timeless(&self) -> String {
        regex::Regex::new(r"in \d+\.\d{3} seconds")
            .unwrap()
            .replace_all(&self.stdout, "in T seconds")
            .into_owned()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Exit 0, no error line, and a summary that counts some tests.
    #[track_caller]
    pub fn passes(self) -> Self {
        assert!(
            self.errors().is_empty() && self.summary().0 == 0 && self.summary().1 > 0,
            "{self}"
        );
        self.exits(0)
    }

    /// Exit 1, with an error line that holds `text`.
    #[track_caller]
    pub fn fails_with(self, text: &str) -> Self {
        assert!(
            self.errors().iter().any(|line| line.contains(text)),
            "no error says `{text}`: {self}"
        );
        self.exits(1)
    }

    /// Exit 2, nothing on stdout, and `text` on stderr.
    #[track_caller]
    pub fn refuses_with(self, text: &str) -> Self {
        assert!(self.stdout.is_empty(), "{self}");
        self.says(text).exits(2)
    }

    /// `text` is on stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks `{text}`: {self}");
        self
    }

    /// `text` is on stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks `{text}`: {self}");
        self
    }
}
