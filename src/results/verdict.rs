//! What only the whole run can show. A program that runs alone decides this itself, in
//! `runtime/main.c`; a test holds the two to the same log.

use super::{Results, Section};

impl Results {
    /// Sets the verdict. `was_cut_short` says that `--fail-fast` ended the run.
    pub fn judge(&mut self, was_cut_short: bool) {
        (self.verdict, self.was_cut_short) = (Section::default(), was_cut_short);
        let mut verdict = Section::default();
        let is_empty = self.tests() == 0 && self.errors() == 0;
        let header = self.header.as_ref();
        let whole = header.filter(|header| header.shard.count == 1 && !was_cut_short);
        if is_empty && (whole.is_some() || header.is_none_or(|header| !header.selects_any)) {
            verdict.fail("th3", "", 0, "no test ran".into());
        }
        if let Some(header) = whole.filter(|_| !is_empty) {
            for demand in &header.must_run {
                let is_idle = match self.configs.iter().find(|config| config.name == demand.config)
                {
                    Some(config) => {
                        config.tests() == 0 && config.sections().all(|s| s.errors() == 0)
                    }
                    None => demand.even_if_unselected,
                };
                if is_idle {
                    verdict.fail(
                        &demand.config,
                        &demand.file,
                        0,
                        "no test ran under this configuration".into(),
                    );
                }
            }
            let counts = self.counts();
            for (rank, kind) in &header.must_strike {
                // A crash loses the counts of its module.
                let mut failures = self.sections().flat_map(|section| &section.failures);
                let has_failed = failures.any(|failure| failure.id.contains(&format!("@{kind}:")));
                if !has_failed && !counts.iter().any(|count| count.rank == *rank) {
                    verdict.fail("th3", "", 0, format!("no {kind} fault ever struck"));
                }
            }
        }
        self.verdict = verdict;
    }
}
