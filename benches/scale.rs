//! Whether anything grows faster than its job: each command on an input and on ten times as much.
//! Needs bash and GNU time. Words on the command line choose the inputs whose names hold them.

pub mod support;

use support::Target::AtMost;
use support::project::{Project, script};
use support::show_ratio;

/// Ten, with room for noise and for the processor's caches. What is quadratic gives up to 100.
const BOUND: f64 = 15.0;

struct Input {
    name: &'static str,
    /// The smaller size.
    size: usize,
    /// The files of a size, by name and text.
    files: fn(usize) -> Vec<(String, String)>,
    /// In order, each with its exit code.
    commands: &'static [(&'static str, i32)],
}

const EVERY_COMMAND: &[(&str, i32)] = &[
    ("th3gen in", 0),
    ("th3gen list in", 0),
    ("th3gen check in", 0),
    ("th3gen in --max-size 30M --out-dir parts", 0),
    ("th3gen make in -o prog --json r.json --junit r.xml", 0),
    ("th3gen report r.json --junit r.xml", 0),
    ("./prog", 0),
    ("./prog --verbosity 4", 0),
    ("./prog --list", 0),
    ("./prog --only '*.m0.k99?'", 0),
    ("./prog --skip '*7'", 0),
    ("./prog --pair '*.m*0'", 0),
    ("./prog --shard 1/3", 0),
    ("./prog --start-after c1.first", 0),
];

const INPUTS: &[Input] = &[
    Input {
        name: "small modules",
        size: 500,
        files: |n| suite((0..n).map(|_| cases(990..993, 0))),
        commands: EVERY_COMMAND,
    },
    Input {
        name: "cases in one module",
        size: 10_000,
        files: |n| suite([cases(0..n, 0)]),
        commands: EVERY_COMMAND,
    },
    Input {
        name: "configurations",
        size: 5,
        files: |n| {
            let config = |i| (format!("in/c{i}.cfg"), format!("cache_size = {}", 100 + i));
            [suite((0..100).map(|_| cases(980..1000, 0))), (1..=n).map(config).collect()].concat()
        },
        commands: EVERY_COMMAND,
    },
    Input {
        name: "rows in one result",
        size: 30_000,
        files: |n| {
            let sql = format!(
                "WITH c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c LIMIT {n}) SELECT * FROM c;"
            );
            let checks = ["--result", "--rows\n--end", "--glob *#*7 *[0]"];
            suite([lines(0..3, |i| format!("--testcase k{i}\n{sql}\n{}", checks[i]))])
        },
        commands: &[
            ("th3gen make in --json r.json --junit r.xml", 1),
            ("th3gen report r.json", 1),
            ("th3gen make in --bless", 0),
            ("th3gen in", 0),
            ("th3gen check in", 0),
            ("th3gen make in", 0),
        ],
    },
    Input {
        name: "failing cases",
        size: 4000,
        files: |n| suite([cases(0..n, 1)]),
        commands: &[
            ("th3gen make in -o prog --json r.json --junit r.xml --pass-rates", 1),
            ("th3gen report r.json", 1),
            ("./prog > log", 1),
            ("th3gen report log --junit r.xml", 1),
            ("./prog --expect-fail '*.k*'", 0),
            ("th3gen make in --bless", 0),
        ],
    },
    Input {
        name: "patterns over 2,000 cases",
        size: 300,
        files: |n| {
            let patterns = |option| {
                let words =
                    Vec::from_iter((0..n).map(|i| format!("--{option} c1.m{}.k{i}", i % 20)));
                (format!("{option}.rc"), words.join(" "))
            };
            let pairs = lines(0..n, |i| format!("--pair c1.m{i}"));
            let mut files = suite((0..20).map(|_| cases(0..100, 0)));
            files.extend(["only", "skip", "expect-fail"].map(patterns));
            [files, vec![("pair.rc".into(), pairs)]].concat()
        },
        commands: &[
            ("th3gen in only.rc", 0),
            ("th3gen make in only.rc", 0),
            ("th3gen make in skip.rc", 0),
            ("th3gen make in pair.rc", 0),
            ("th3gen make in expect-fail.rc", 1),
        ],
    },
    Input {
        name: "words on one line",
        size: 10_000,
        files: |n| {
            let words = lines(0..n, |i| format!("-DWORD{i}=1"));
            let plan = format!("in {}-O0", words.replace('\n', " \\\n"));
            let files = vec![("my.rc".into(), words.replace('\n', " ")), ("my.plan".into(), plan)];
            [suite([cases(0..1, 0)]), files].concat()
        },
        commands: &[("th3gen in my.rc", 0), ("th3gen multitest my.plan --list", 0)],
    },
    Input {
        name: "branches with one case name",
        size: 100,
        files: |n| {
            let branches = lines(0..n, |i| format!("#elif N == {i}\n{}", cases(0..5, 0)));
            suite([format!("#if N < 0\n{branches}#endif")])
        },
        commands: &[("th3gen in", 0), ("th3gen check in", 0)],
    },
    Input {
        name: "conditions in one statement",
        size: 2000,
        files: |n| {
            let terms = lines(0..n, |i| format!("#ifdef M{i}\n;SELECT {i}\n#endif"));
            suite([format!("SELECT 1\n{terms}--glob 1*")])
        },
        commands: &[("th3gen in", 0), ("th3gen check in", 0)],
    },
    Input {
        name: "mistakes",
        size: 2000,
        files: |n| suite([lines(0..n, |_| "--testcase k\nSELEC;\n--reslt\n--result".into())]),
        commands: &[("th3gen in", 2), ("th3gen check in", 1)],
    },
    Input {
        name: "sqllogictest records",
        size: 10_000,
        files: |n| {
            let record =
                |i| format!("query I rowsort l{}\nSELECT {}\n----\n{}\n", i / 2, i / 2, i / 2);
            vec![("in/m.slt".into(), lines(0..n, record))]
        },
        commands: &[("th3gen in", 0), ("th3gen check in", 0), ("th3gen make in", 0)],
    },
    Input {
        name: "modules in a log",
        size: 50_000,
        files: |n| {
            let unit = |i| format!("Begin c1.m{i}\nCase c1.m{i}.k\n\tprinted\nEnd c1.m{i}");
            let log = format!(
                "With SQLite 3.55.0 2026-12-07 14:18:39 c6\nConfig-begin c1.\n{}\
                 Config-end c1. TH3 memory used: 1\n\
                 th3: 0 errors out of {n} tests in 1.000 seconds. 64-bit little-endian\n",
                lines(0..n, unit)
            );
            let stamped = log.lines().map(|line| format!("[12:00:01.250] {line}\r\n")).collect();
            vec![("log".into(), log), ("stamped".into(), stamped)]
        },
        commands: &[
            ("th3gen report log", 0),
            ("th3gen report stamped", 0),
            ("th3gen report log --junit r.xml", 0),
            ("th3gen report log --json r.json", 0),
        ],
    },
];

fn lines(numbers: std::ops::Range<usize>, line: impl Fn(usize) -> String) -> String {
    numbers.map(|number| line(number) + "\n").collect()
}

/// Cases whose expected answers are off by `error`.
fn cases(numbers: std::ops::Range<usize>, error: usize) -> String {
    lines(numbers, |i| {
        format!("--testcase k{i}\nSELECT {i}, 'a b';\n--result {} {{a b}}", i + error)
    })
}

/// The modules `first`, which is small, and `m0`, `m1` and so on with these bodies.
fn suite(bodies: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    let named = bodies.into_iter().enumerate().map(|(i, body)| (format!("m{i}"), body));
    let modules = [("first".to_owned(), "--result".to_owned())].into_iter().chain(named);
    modules.map(|(name, body)| (format!("in/{name}.test"), script(&name, &body))).collect()
}

/// The CPU seconds of a command and its children, and the most MiB that one of them held.
fn cost(project: &Project, folder: &str, (command, code): (&str, i32)) -> [f64; 2] {
    let script = format!(
        "TIMEFORMAT='%U %S'; export TH3GEN_CACHE=$PWD/cache; mkdir -p {folder}; cd {folder}
         time env time -qf %M -o memory >/dev/null 2>stderr {command}"
    );
    let run = support::project::Run::of(project.command("bash").args(["-c", &script]));
    let read = |name: &str| project.read(&format!("{folder}/{name}"));
    assert_eq!(run.code, Some(code), "{command}: {}{}", run.stderr, read("stderr"));
    let sum = |text: &str| text.split_whitespace().map(|n| n.parse::<f64>().unwrap()).sum::<f64>();
    [sum(&run.stderr), sum(&read("memory")) / 1024.0]
}

fn main() {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| name.contains(word));
    let project = Project::with(&[("warm/m.test", &script("m", "--result"))]);
    cost(&project, "warm", ("th3gen make m.test", 0));
    let [seconds, mebibytes] = cost(&project, "warm", ("th3gen export out", 0));
    println!("th3gen export, which has no input: {seconds:.3} s, {mebibytes:.0} MiB");
    for (number, input) in INPUTS.iter().enumerate().filter(|(_, input)| is_chosen(input.name)) {
        let sizes = [input.size * 10, input.size];
        println!("\n{} / {} {}, in CPU seconds and in MiB", sizes[0], sizes[1], input.name);
        let folders = sizes.map(|size| {
            let folder = format!("{number}-{size}");
            for (name, text) in (input.files)(size) {
                project.write(&format!("{folder}/{name}"), text);
            }
            folder
        });
        for command in input.commands {
            let [large, small] = folders.each_ref().map(|folder| cost(&project, folder, *command));
            show_ratio(&format!("  {}", command.0), large[0], small[0], AtMost(BOUND));
            show_ratio("    memory", large[1], small[1], AtMost(BOUND));
        }
    }
}
