//! The module library calls every public function of the default build of SQLite.

#[path = "../support/mod.rs"]
pub mod support;

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use regex::Regex;
use support::Project;

type Names = BTreeSet<String>;

/// The modules for the interface, and the configurations that some of them need.
const MODULES: &str = "lib:modules/api lib:modules/planner/vtab_planning.test \
    lib:configs/c1.cfg lib:configs/wal1.cfg lib:configs/autovacuum.cfg";

/// SQLite calls these itself, and its documentation tells applications never to.
const NOT_FOR_APPLICATIONS: [&str; 2] = ["sqlite3_os_end", "sqlite3_os_init"];

fn captures(pattern: &str, text: &str) -> Names {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn symbols(project: &Project, file: &str, wanted: fn(&object::Symbol) -> bool) -> Names {
    let bytes = std::fs::read(project.path(file)).unwrap();
    let object = object::File::parse(&*bytes).unwrap();
    // Mach-O puts an underscore before each name.
    let name = |symbol: object::Symbol| symbol.name().unwrap().trim_start_matches('_').to_owned();
    object.symbols().filter(wanted).map(name).collect()
}

/// The functions that `sqlite3.h` declares and that a build with no options defines. Leaves the
/// header in the folder `sqlite`.
fn public_functions(project: &Project) -> Names {
    project.th3gen("export sqlite").exits(0);
    project.th3gen("make lib:modules/sql/result_format.test --build-only -o default").exits(0);
    let declared =
        captures(r"(?m)^SQLITE_API [^(;]*\b(sqlite3_\w+)\s*\(", &project.read("sqlite/sqlite3.h"));
    let public = &declared & &symbols(project, "default", |symbol| symbol.is_definition());
    assert!(public.len() > 250, "too few public functions were found: {public:?}");
    public
}

/// The public functions that the program made from these inputs does not name.
fn not_named(project: &Project, public: &Names, inputs: &str) -> Vec<String> {
    project.shell(&format!("th3gen {inputs} > prog.c && cc -Isqlite -c prog.c")).exits(0);
    public
        .difference(&symbols(project, "prog.o", |symbol| symbol.is_undefined()))
        .cloned()
        .collect()
}

#[test]
fn the_library_names_each_public_function() {
    let project = Project::default();
    let public = public_functions(&project);
    assert_eq!(not_named(&project, &public, MODULES), NOT_FOR_APPLICATIONS);

    let without_backups = not_named(&project, &public, "lib:modules/api/api_blob.test");
    assert!(without_backups.contains(&"sqlite3_backup_init".to_owned()));
    assert!(!without_backups.contains(&"sqlite3_blob_open".to_owned()));
}

/// The public functions that a run of these inputs never enters.
fn not_run(project: &Project, public: &Names, inputs: &str) -> Vec<String> {
    let tracefile = format!("{}.info", inputs.len());
    project
        .th3gen(&format!("make {inputs} CC=gcc -O0 ~COVERAGE_TEST --coverage --lcov {tracefile}"))
        .passes();
    public
        .difference(&captures(r"(?m)^FNDA:[1-9]\d*,(\w+)$", &project.read(&tracefile)))
        .cloned()
        .collect()
}

#[test]
#[ignore = "needs gcc and gcov"]
fn each_public_function_runs() {
    let project = Project::default();
    let public = public_functions(&project);
    assert_eq!(not_run(&project, &public, MODULES), [""; 0]);

    let without_backups = not_run(&project, &public, "lib:modules/api/api_blob.test");
    assert!(without_backups.contains(&"sqlite3_backup_init".to_owned()));
}
