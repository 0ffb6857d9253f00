//! `--help`, completions and manual pages.

use crate::support::Project;
use crate::{captures, pages, read};

/// Each command, by the words that start it.
fn commands() -> Vec<(String, clap::Command)> {
    let whole = th3gen::cli::command();
    let each = whole.get_subcommands().map(|each| (format!("th3gen {each}"), each.clone()));
    each.chain([("th3gen".to_owned(), whole.clone())]).collect()
}

fn options(command: &clap::Command) -> impl Iterator<Item = String> {
    command.get_arguments().filter_map(|option| Some(format!("--{}", option.get_long()?)))
}

/// The examples that the help of each command shows.
pub fn examples() -> Vec<String> {
    let project = Project::default();
    let of_command = |(name, _): (String, _)| {
        let help = project.shell(&format!("{name} --help")).exits(0).stdout;
        let (_, text) = help.split_once("\nExamples:\n").unwrap_or_else(|| panic!("{help}"));
        let examples = captures(r"(?m)^  (th3gen .*?)(?:  |$)", text);
        assert!(examples.iter().any(|example| example.starts_with(&name)), "{help}");
        examples
    };
    commands().into_iter().flat_map(of_command).collect()
}

#[test]
fn help_is_the_same_however_it_is_asked_for() {
    let project = Project::default();
    for (name, _) in commands() {
        let usage = format!("Usage: {name} ");
        project.shell(&format!("{name} -h")).exits(0).prints(&usage);
        project.shell(&name.replace("th3gen", "th3gen help")).exits(0).prints(&usage);
    }
    project.th3gen("").refuses_with("Usage: th3gen ");
    project.th3gen("--version").exits(0).prints(env!("CARGO_PKG_VERSION"));
}

#[test]
fn each_command_and_option_is_in_the_docs() {
    let docs = String::from_iter(pages().iter().map(|page| read(page)));
    let named = captures(r"(--[a-z][a-z-]*)", &docs);
    for (name, command) in commands() {
        assert!(read("docs/commands.md").contains(&format!("| `{name} ")), "{name}");
        options(&command).for_each(|option| assert!(named.contains(&option), "{name} {option}"));
    }
}

#[test]
fn each_command_has_a_manual_page_with_its_options_and_examples() {
    let project = Project::default();
    project.th3gen("man pages").exits(0);
    for (name, command) in commands() {
        let page = project.read(&format!("pages/{}.1", name.replace(' ', "-"))).replace("\\-", "-");
        assert!(page.contains(".SH EXAMPLES\n.nf\nth3gen "), "{page}");
        options(&command).for_each(|option| assert!(page.contains(&option), "{name} {option}"));
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_options_and_values() {
    let project = Project::default();
    project.shell("th3gen completions bash > script").exits(0);
    for (typed, completed) in
        [("mut", "mutate"), ("make --val", "--valgrind"), ("make --fault io", "ioerr")]
    {
        let press_tab = format!(
            ". ./script; COMP_WORDS=(th3gen {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _th3gen th3gen ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        project.write("tab", press_tab);
        assert_eq!(project.shell("bash tab").exits(0).stdout.trim(), completed);
    }
}
