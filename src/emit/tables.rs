//! The tables of modules, configurations and baked options, through the templates.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::literal::Strings;
use crate::inputs::builtin;
use crate::suite::{Action, Config, Module, Op, Slots, Suite, Threading};

/// Users' text reaches a template only as a value that is already C.
fn render(template: &str, values: Value) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.render_str(template, values).expect("the templates are ours") + "\n"
}

/// The schema in a database that the module brings may call it too.
fn may_call_random(module: &Module) -> bool {
    let mentions = |text: &str| text.contains("andom") || text.contains("ANDOM");
    mentions(&module.source.text)
        || module.steps.iter().any(|step| match &step.action {
            Action::Read(source) => mentions(&source.text),
            action => matches!(action, Action::File(_)),
        })
}

fn module_values(module: &Module, strings: &mut Strings) -> Value {
    let disallowed = module.disallowed.iter().map(|name| format!("!{name}"));
    let condition: Vec<String> = module.required.iter().cloned().chain(disallowed).collect();
    let version = module.minimum_version.map(|version| format!("SQLite {version}"));
    let needs: Vec<String> = version.into_iter().chain(module.compile_if.iter().cloned()).collect();
    let compiled_out =
        (!needs.is_empty()).then(|| strings.add(&format!("needs {}", needs.join(" and "))));
    context! {
        name => strings.add(&module.name),
        file => strings.add(&module.source.name),
        line => module.line,
        condition => strings.add(&condition.join(" ")),
        minimum_kib => module.minimum_heap.div_ceil(1024).min(u32::MAX.into()),
        faults => module.faults.0,
        computes_names => u8::from(module.computes_names),
        may_call_random => u8::from(may_call_random(module)),
        compiled_out,
        has_calls => module.steps.iter().any(|step| matches!(step.action, Action::Call(..))),
    }
}

fn pragma_flags(pragma: &str, is_for_new_files: bool) -> String {
    let for_reading = match pragma {
        // Without shared memory, only exclusive locking can read a WAL.
        "locking_mode" => "TH3_SETTING_READ_WITH",
        // An encrypted file cannot say what its page size is.
        "page_size" => "TH3_SETTING_DECRYPT_WITH",
        _ => "0",
    };
    format!("{for_reading}{}", if is_for_new_files { " | TH3_SETTING_FOR_NEW_FILES" } else { "" })
}

fn config_values(config: &Config, strings: &mut Strings) -> Value {
    let mut settings = Vec::new();
    for (sql, _) in &config.sql {
        let (sql, needs) = (strings.add(sql), strings.add(""));
        let flags = "TH3_SETTING_MAY_BE_KEY";
        settings.push(context! { pragma => 0, sql, answer => 0, needs, flags });
    }
    for setting in config.pragmas.values() {
        settings.push(context! {
            pragma => strings.add(setting.pragma),
            sql => strings.add(&format!("PRAGMA {} = {}", setting.pragma, setting.value)),
            answer => strings.add(&setting.answer),
            needs => strings.add(format!("!OMIT_PRAGMA {}", setting.needs).trim_end()),
            flags => pragma_flags(setting.pragma, setting.is_for_new_files),
        });
    }
    let slots =
        |slots: Option<Slots>| Value::from(Serde(slots.unwrap_or(Slots { size: -1, count: 0 })));
    context! {
        name => strings.add(&config.name),
        file => strings.add(&config.file),
        is_users => u8::from(config.is_users),
        settings,
        limits => Serde(Vec::from_iter(&config.limits)),
        properties => strings.add(&config.properties.join(" ")),
        heap => config.heap.unwrap_or(0),
        lookaside => slots(config.lookaside),
        pagecache => slots(config.pagecache),
        threading => match config.threading {
            None => "0",
            Some(Threading::Single) => "SQLITE_CONFIG_SINGLETHREAD",
            Some(Threading::Multi) => "SQLITE_CONFIG_MULTITHREAD",
            Some(Threading::Serialized) => "SQLITE_CONFIG_SERIALIZED",
        },
        shared_cache => config.shared_cache.map_or(-1, i8::from),
        optimizations => u8::from(!config.optimizations_off),
        memdebug => u8::from(config.memdebug),
        storage => strings.add(config.storage.as_deref().unwrap_or("ram")),
        vfs => strings.add_optional(config.vfs.as_deref()),
        directory => strings.add_optional(config.directory.as_deref()),
        sector_size => config.sector_size.unwrap_or(512),
        device => config.device,
        configure => config.configure.as_deref().unwrap_or("0"),
        setup => config.setup.as_deref().unwrap_or("0"),
    }
}

/// The fields of `th3commands`: each command's function, or null if no script has it.
fn commands(suite: &Suite) -> Vec<&'static str> {
    let mut is_used = [false; 256];
    for step in suite.modules.iter().flat_map(|module| &module.steps) {
        if let Action::Op(op, _) = step.action {
            is_used[op as usize] = true;
        }
    }
    let functions = [
        (Op::Rows, "th3testCheckRows"),
        (Op::Compare, "th3testCheckSame"),
        (Op::ExactCall, "th3testCheckCall"),
        (Op::NearCall, "th3testCheckCallNear"),
        (Op::Record, "th3testCheckRecord"),
        (Op::Stress, "th3testStress"),
        (Op::Trace, "th3trace"),
    ];
    functions.map(|(op, function)| if is_used[op as usize] { function } else { "0" }).into()
}

pub fn suite(suite: &Suite) -> String {
    let mut strings = Strings::new("th3suiteText");
    let modules: Vec<Value> =
        suite.modules.iter().map(|each| module_values(each, &mut strings)).collect();
    let configs: Vec<Value> =
        suite.configs.iter().map(|each| config_values(each, &mut strings)).collect();
    let hooks =
        suite.configs.iter().flat_map(|config| [&config.configure, &config.setup]).flatten();
    let values = context! {
        modules,
        configs,
        hooks => Serde(std::collections::BTreeSet::from_iter(hooks)),
        commands => commands(suite),
        omissions => Vec::from_iter(builtin::sqlite_omissions()),
        long_strings => strings.definitions,
    };
    render(include_str!("../../templates/suite.c.jinja"), values)
}

pub fn options(words: &[String]) -> String {
    let mut strings = Strings::new("th3optionText");
    let options: Vec<String> = words.iter().map(|word| strings.add(word)).collect();
    let values = context! { options, long_strings => strings.definitions };
    render(include_str!("../../templates/options.c.jinja"), values)
}

pub fn banner() -> String {
    let values = context! { version => env!("CARGO_PKG_VERSION") };
    render(include_str!("../../templates/banner.c.jinja"), values)
}
