//! The examples of `docs/build-systems.md`, run by the commands that the page shows.

#[path = "../support/mod.rs"]
pub mod support;

use support::{Project, script};

const PAGE: &str = include_str!("../../docs/build-systems.md");

/// The commands under a heading of the page.
fn commands(heading: &str) -> &'static str {
    let (_, section) = PAGE.split_once(&format!("## {heading}\n")).unwrap();
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

fn project(name: &str, build_file: &str) -> Project {
    let sum = script("sum", "--testcase two\nSELECT 1 + 1;\n--result 2");
    let project = Project::with(&[(name, build_file), ("tests/sum.test", &sum)]);
    project.th3gen("export .").exits(0);
    project
}

fn add_failing_module(project: &Project) {
    project.write("tests/new.test", script("added", "--testcase wrong\nSELECT 1;\n--result 2"));
}

#[test]
#[ignore = "needs make"]
fn the_makefile_builds_the_tests_and_notices_modules_that_come_and_go() {
    let project = project("Makefile", include_str!("../../docs/examples/make/Makefile"));
    project.shell(commands("Make")).passes();
    project.shell(commands("Letting th3gen run the tests")).passes();
    add_failing_module(&project);
    project.shell(commands("Make")).prints("c1.added.wrong: result differs").exits(2);
    std::fs::remove_file(project.path("tests/new.test")).unwrap();
    project.shell(commands("Make")).passes();
}

#[test]
#[ignore = "needs cmake and make"]
fn ctest_passes_and_then_fails_on_a_new_module() {
    let project =
        project("CMakeLists.txt", include_str!("../../docs/examples/cmake/CMakeLists.txt"));
    project.shell(commands("CMake and CTest")).exits(0).prints("100% tests passed");
    add_failing_module(&project);
    project.shell(commands("CMake and CTest")).exits(8).prints("c1.added.wrong: result differs");
    std::fs::remove_file(project.path("tests/new.test")).unwrap();
    project.shell(commands("CMake and CTest")).exits(0).prints("100% tests passed");
}
