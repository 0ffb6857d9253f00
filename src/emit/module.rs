//! One module as C: its own code first, then its steps as constant data.
//!
//! Preprocessor lines go out with the code, at file scope, where all of them work. Each one that
//! stands inside a condition, or opens one, defines a marker, and the steps after it are guarded by
//! that marker.

use std::io::{self, Write};

use super::literal::{MAX_LITERAL_BYTES, line_marker, push_literal};
use crate::suite::{Action, FileImage, Module, Op};

/// A file's bytes reach the runtime in steps of this size, so that it needs little memory for one.
const FILE_STEP_BYTES: usize = 1024;

/// `TH3_NUMBER_BASE` in `runtime/suite.h`, which says how a step is written.
const NUMBER_BASE: usize = 47;

/// Cuts the stream of steps into literals.
struct Chunks<'a> {
    out: &'a mut dyn Write,
    pending: Vec<u8>,
    line: Vec<u8>,
}

impl Chunks<'_> {
    fn push(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (now, later) =
                bytes.split_at(bytes.len().min(MAX_LITERAL_BYTES - self.pending.len()));
            self.pending.extend_from_slice(now);
            if self.pending.len() == MAX_LITERAL_BYTES {
                self.flush()?;
            }
            bytes = later;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.line.clear();
        self.line.push(b'{');
        push_literal(&mut self.line, &self.pending);
        writeln!(self.line, ",{}}},", self.pending.len())?;
        self.pending.clear();
        self.out.write_all(&self.line)
    }

    fn step(&mut self, op: Op, line: u32, parts: &[&[u8]]) -> io::Result<()> {
        // Filled from its end, as digits come lowest first.
        let (mut head, mut start) = ([op as u8; 16], 16);
        for mut number in [parts.iter().map(|part| part.len()).sum(), line as usize] {
            let mut zero = b' ';
            while zero == b' ' || number > 0 {
                start -= 1;
                head[start] = zero + (number % NUMBER_BASE) as u8;
                (number, zero) = (number / NUMBER_BASE, b' ' + NUMBER_BASE as u8);
            }
        }
        self.push(&head[start - 1..])?;
        parts.iter().try_for_each(|part| self.push(part))
    }

    fn file(&mut self, line: u32, image: &FileImage) -> io::Result<()> {
        for (start, run) in &image.runs {
            for (offset, bytes) in
                (*start..).step_by(FILE_STEP_BYTES).zip(run.chunks(FILE_STEP_BYTES))
            {
                if bytes.iter().any(|byte| *byte != 0) {
                    self.step(Op::Bytes, line, &[format!("{offset} ").as_bytes(), bytes])?;
                }
            }
        }
        self.step(Op::File, line, &[format!("{} {}", image.size, image.name).as_bytes()])
    }
}

/// For each step, the marker that guards what follows it, if it is a preprocessor line inside a
/// condition.
fn markers(module: &Module, index: usize) -> impl Iterator<Item = Option<String>> {
    module.steps.iter().scan(0, move |depth, step| {
        let Action::Directive(_, change) = step.action else { return Some(None) };
        *depth += i32::from(change);
        Some((*depth > 0).then(|| format!("TH3_TAKEN_{index}_{}", step.line)))
    })
}

fn write_code(module: &Module, index: usize, out: &mut dyn Write) -> io::Result<()> {
    for name in &module.macros {
        writeln!(out, "#pragma push_macro(\"{name}\")")?;
    }
    for (step, marker) in module.steps.iter().zip(markers(module, index)) {
        if let Action::C(code) | Action::Directive(code, _) = &step.action {
            // The blank line ends a last line that ends in a backslash.
            writeln!(out, "{}{}", line_marker(&module.source.name, step.line), module.text(code))?;
        }
        if let Some(marker) = marker {
            writeln!(out, "#define {marker}")?;
        }
    }
    for name in &module.macros {
        writeln!(out, "#undef {name}\n#pragma pop_macro(\"{name}\")")?;
    }
    Ok(())
}

fn write_steps(module: &Module, index: usize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "static const th3chunk th3script{index}[] = {{")?;
    let mut chunks = Chunks { out, pending: Vec::new(), line: Vec::new() };
    let mut guard = None;
    let mut calls = Vec::new();
    for (step, marker) in module.steps.iter().zip(markers(module, index)) {
        match &step.action {
            Action::Op(op, text) => chunks.step(*op, step.line, &[module.text(text).as_bytes()])?,
            Action::Read(source) => chunks.step(Op::Sql, step.line, &[source.text.as_bytes()])?,
            Action::File(image) => chunks.file(step.line, image)?,
            Action::Call(op, function) => {
                chunks.step(*op, step.line, &[calls.len().to_string().as_bytes()])?;
                let entry = format!(
                    "{}{},\n",
                    line_marker(&module.source.name, step.line),
                    module.text(function)
                );
                calls.push(match &guard {
                    Some(guard) => format!("#ifdef {guard}\n{entry}#else\n0,\n#endif\n"),
                    None => entry,
                });
            }
            Action::C(_) => {}
            Action::Directive(..) => {
                chunks.flush()?;
                if guard.is_some() {
                    writeln!(chunks.out, "#endif")?;
                }
                guard = marker;
                if let Some(guard) = &guard {
                    writeln!(chunks.out, "#ifdef {guard}")?;
                }
            }
        }
    }
    chunks.flush()?;
    writeln!(out, "{{0,0}}}};")?;
    if !calls.is_empty() {
        writeln!(out, "static const th3function th3calls{index}[] = {{\n{}}};", calls.concat())?;
    }
    Ok(())
}

/// Defines `TH3_MODULE_<index>` unless the module is compiled out.
pub fn write(module: &Module, index: usize, out: &mut dyn Write) -> io::Result<()> {
    let version =
        module.minimum_version.map(|version| format!("SQLITE_VERSION_NUMBER >= {}", version.0));
    let conditions: Vec<String> =
        version.iter().chain(&module.compile_if).map(|each| format!("({each})")).collect();
    writeln!(out, "\n/* Module {} */", module.name)?;
    if !conditions.is_empty() {
        writeln!(
            out,
            "{}#if {}",
            line_marker(&module.source.name, module.line),
            conditions.join(" && ")
        )?;
    }
    writeln!(out, "#define TH3_MODULE_{index}")?;
    write_code(module, index, out)?;
    write_steps(module, index, out)?;
    if !conditions.is_empty() {
        writeln!(out, "#endif")?;
    }
    Ok(())
}
