//! What `--target` means to gcc. It takes a GNU triple, such as `arm-none-eabi`, or one of Rust's,
//! which the `cc` crate knows.

use anyhow::{Result, ensure};

/// What the `cc` crate would use. It sees only `PATH`, so that `CC` and `CFLAGS` have no say.
fn rusts_choice(target: &str) -> Option<cc::Tool> {
    cc::Build::new()
        .set_envs_snapshot(std::env::vars_os().filter(|(name, _)| name == "PATH"))
        .target(target)
        .host(env!("HOST_TRIPLE"))
        .opt_level(0)
        .debug(false)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .try_get_compiler()
        .ok()
}

/// The name of the target's compiler, which may not be installed.
pub fn compiler(target: &str) -> String {
    let gnu = target.replace("-unknown-linux", "-linux").replace("-pc-linux", "-linux") + "-gcc";
    let mut names = [format!("{target}-gcc"), gnu.clone()].into_iter();
    let rusts = || Some(rusts_choice(target)?.path().to_str()?.to_owned());
    // The crate falls back on the host's compiler, which would test the wrong machine.
    let is_fit = |name: &String| {
        target == env!("HOST_TRIPLE") || name.contains("clang") || name.ends_with("-gcc")
    };
    names.find(|name| which::which(name).is_ok()).or_else(|| rusts().filter(is_fit)).unwrap_or(gnu)
}

/// The words that make `gcc`, which builds for `machine`, build for `target`. `has_cpu` says that
/// the user's flags choose the processor.
pub fn gcc_flags(target: &str, gcc: &str, machine: &str, has_cpu: bool) -> Result<Vec<String>> {
    if machine == target {
        return Ok(Vec::new());
    }
    // Vendors' toolchains differ in the rest of a triple.
    let kind =
        |triple: &str| (triple.split('-').next().map(String::from), triple.contains("linux"));
    let usual = compiler(target);
    ensure!(
        gcc == usual || kind(machine) == kind(target) || kind(machine) == kind(&usual),
        "{gcc} builds for `{machine}`, not for --target {target}: leave out one of the two"
    );
    // Of all that the crate adds, keep only what the triple says about the processor and its ABI.
    let tool = rusts_choice(target);
    let flags = tool.iter().flat_map(cc::Tool::args).filter_map(|flag| flag.to_str());
    let is_wanted =
        |flag: &&str| flag.starts_with("-m") && !(has_cpu && flag.starts_with("-march="));
    Ok(flags.filter(is_wanted).map(String::from).collect())
}
