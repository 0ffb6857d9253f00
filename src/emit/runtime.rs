//! The runtime's files, joined into one piece of C.

use std::collections::HashSet;

use super::literal::line_marker;
use crate::inputs::builtin;

/// Joins files, each header once and before the first file that includes it.
#[derive(Default)]
pub struct Amalgamation {
    pub text: String,
    added: HashSet<String>,
}

impl Amalgamation {
    pub fn add(&mut self, name: &str) {
        let path = format!("runtime/{name}");
        if !self.added.insert(path.clone()) {
            return;
        }
        let mut own = line_marker(&format!("th3gen/{path}"), 1);
        for line in String::from_utf8_lossy(builtin::FILES[&path]).lines() {
            let header = line.strip_prefix("#include \"").and_then(|rest| rest.strip_suffix('"'));
            match header.filter(|header| builtin::FILES.contains_key(&format!("runtime/{header}")))
            {
                Some(header) => self.add(header),
                None => own.push_str(line),
            }
            own.push('\n');
        }
        self.text.push_str(&own);
    }

    /// Adds every source file but those of boards.
    pub fn add_sources(&mut self) {
        for (path, _) in builtin::files_under("runtime") {
            let name = &path["runtime/".len()..];
            if name.ends_with(".c") && !name.contains('/') {
                self.add(name);
            }
        }
    }
}
