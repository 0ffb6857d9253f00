//! From the model to C.
//!
//! A program is the runtime, the suite and the baked options. The generator writes them as one
//! file; `make` compiles them apart, so that it can keep what has not changed.

mod literal;
mod module;
mod runtime;
mod tables;

use std::io::{self, Write};

use runtime::Amalgamation;
pub use tables::options;

use crate::suite::Suite;

/// The whole program. `options` become the defaults of its run options.
pub fn program(suite: &Suite, options: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut support = Amalgamation::default();
    support.add_sources();
    out.write_all(tables::banner().as_bytes())?;
    write_suite(support, suite, out)?;
    out.write_all(tables::options(options).as_bytes())
}

/// The runtime as a file of its own.
pub fn runtime() -> String {
    let mut runtime = Amalgamation::default();
    runtime.add_sources();
    runtime.text
}

/// The modules and configurations as a file of their own.
pub fn suite(suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    write_suite(Amalgamation::default(), suite, out)
}

fn write_suite(mut support: Amalgamation, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    support.add("module.h");
    out.write_all(support.text.as_bytes())?;
    for (index, module) in suite.modules.iter().enumerate() {
        module::write(module, index, out)?;
    }
    out.write_all(literal::line_marker("th3gen/tables", 1).as_bytes())?;
    out.write_all(tables::suite(suite).as_bytes())
}
