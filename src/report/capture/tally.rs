//! Where the findings of logs go: errors are printed at once, and all is kept only if it is wanted.

use std::io::{self, Write};

use crate::report::log;
use crate::results::{
    Captured, CaseResult, ConfigResult, Count, Failure, Results, Section, UnitResult,
};

/// The program has a dozen kinds of count; what goes past this is noise.
pub const MAX_COUNTS: usize = 64;

pub struct Tally<'a> {
    pub results: Results,
    /// Otherwise memory stays the same however long the logs are.
    keeps_all: bool,
    out: &'a mut dyn Write,
    /// The latest error, to which details may yet be added.
    latest: Option<Failure>,
    /// The configuration and module of the latest unit.
    unit: Option<(String, String)>,
}

impl<'a> Tally<'a> {
    pub fn new(keeps_all: bool, out: &'a mut dyn Write) -> Self {
        let results = Results { captured: Some(Captured::default()), ..Results::default() };
        Self { results, keeps_all, out, latest: None, unit: None }
    }

    pub fn captured(&mut self) -> &mut Captured {
        self.results.captured.get_or_insert_default()
    }

    fn config(&mut self, name: &str) -> &mut ConfigResult {
        let configs = &mut self.results.configs;
        let at = configs.iter().rposition(|config| config.name == name).unwrap_or_else(|| {
            configs.push(ConfigResult { name: name.into(), ..ConfigResult::default() });
            configs.len() - 1
        });
        &mut configs[at]
    }

    /// The latest unit if it is this one, and else a new one.
    fn unit(&mut self, config: &str, module: &str) -> &mut UnitResult {
        let is_latest = self.unit.as_ref().is_some_and(|(c, m)| c == config && m == module);
        if !is_latest {
            self.unit = Some((config.into(), module.into()));
        }
        let units = &mut self.config(config).units;
        if !is_latest {
            units.push(UnitResult { module: module.into(), ..UnitResult::default() });
        }
        units.last_mut().expect("it was pushed, now or before")
    }

    pub fn begin_config(&mut self, name: &str) {
        if self.keeps_all {
            self.config(name);
        }
    }

    pub fn begin_unit(&mut self, config: &str, module: &str) {
        if self.keeps_all {
            self.unit = None;
            self.unit(config, module);
        }
    }

    pub fn begin_case(&mut self, id: &str) {
        if self.keeps_all
            && let [config, module, name] = id.splitn(3, '.').collect::<Vec<_>>()[..]
        {
            let case = CaseResult { name: name.into(), ..CaseResult::default() };
            self.unit(config, module).cases.push(case);
        }
    }

    /// `id` is that of a module, or of a whole configuration.
    pub fn skip(&mut self, id: &str, reason: &str) {
        if self.keeps_all {
            let (config, module) = id.split_once('.').unwrap_or((id, "configuration"));
            self.unit(config, module).skipped = Some(reason.into());
        }
    }

    pub fn count(&mut self, label: String, value: u64) {
        let counts = &mut self.captured().counts;
        let rank = counts.len();
        match counts.iter_mut().find(|count| count.label == label) {
            Some(count) => count.value = count.value.saturating_add(value),
            None if rank < MAX_COUNTS => counts.push(Count { rank: rank as u32, label, value }),
            None => {}
        }
    }

    pub fn fail(&mut self, failure: Failure) -> io::Result<()> {
        self.settle();
        if !failure.is_known {
            log::write_failure(&failure, self.out)?;
        }
        self.latest = Some(failure);
        Ok(())
    }

    /// Whether a line that starts with a space would be a detail of an error.
    pub fn expects_detail(&self) -> bool {
        self.latest.as_ref().is_some_and(|failure| !failure.is_known)
    }

    pub fn detail(&mut self, text: &str) -> io::Result<()> {
        if let Some(failure) = self.latest.as_mut().filter(|_| self.keeps_all) {
            let (label, value) = text.split_once(':').unwrap_or(("text", text));
            // The program pads a label to ten columns.
            let padding = value.bytes().take(9usize.saturating_sub(label.len()).max(1));
            let value = &value[padding.take_while(|c| *c == b' ').count()..];
            match failure.details.last_mut() {
                Some((last, lines)) if last == label => *lines += &format!("\n{value}"),
                _ => failure.details.push((label.into(), value.into())),
            }
        }
        writeln!(self.out, " {}", log::visible(text))
    }

    /// Files the latest error under the test that it names.
    pub fn settle(&mut self) {
        let Some(failure) = self.latest.take() else { return };
        if !self.keeps_all {
            self.captured().unkept_errors += usize::from(!failure.is_known);
            return;
        }
        let mut parts = failure.id.split(['.', '@']);
        let section: &mut Section = match (parts.next().unwrap_or_default(), parts.next()) {
            ("th3", None) => &mut self.results.verdict,
            (config, None) => &mut self.config(config).section,
            (config, Some(module)) => &mut self.unit(config, module).section,
        };
        section.failures.push(failure);
    }
}
