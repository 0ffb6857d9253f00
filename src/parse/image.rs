//! Files that a script carries: images in SQLite's dbtotxt form, and loaded databases.

use super::{Rule, tokens};
use crate::inputs::Location;
use crate::problem::Problem;
use crate::suite::{FileImage, MAX_DATABASE_BYTES};

const FORM: &str = "an image is the output of SQLite's dbtotxt, which starts \
                    `| size N pagesize N filename NAME`; start a line of SQL with a space instead of |";

/// Reads one image after another, a line at a time.
#[derive(Default)]
pub struct ImageReader {
    open: Option<Draft>,
    /// After a mistake, the rest of that image is passed over.
    is_lost: bool,
}

struct Draft {
    image: FileImage,
    line: u32,
    page_size: u64,
    page_offset: Option<u64>,
}

impl ImageReader {
    /// Takes a line. Gives the image that it ends, if it does.
    pub fn line(&mut self, text: &str, line: u32) -> Result<Option<FileImage>, Problem> {
        let outcome = self.read(text.trim_end(), line);
        if outcome.is_err() {
            self.open = None;
            if std::mem::replace(&mut self.is_lost, true) {
                return Ok(None);
            }
        }
        outcome
    }

    /// Call where an image cannot go on. Gives the first line of one that was left open.
    pub fn interrupt(&mut self) -> Option<(u32, Problem)> {
        self.is_lost = false;
        let draft = self.open.take()?;
        let hint = format!("end it with `| end {}`", draft.image.name);
        Some((draft.line, Problem::new("this database image never ends").hint(hint)))
    }

    fn read(&mut self, text: &str, line: u32) -> Result<Option<FileImage>, Problem> {
        let malformed = || Problem::new("this is not a line of a database image").hint(FORM);
        let parsed = tokens(Rule::image_line, text).ok().and_then(|mut all| all.next());
        let parsed = parsed.ok_or_else(malformed)?;
        let rule = parsed.as_rule();
        let fields: Vec<&str> = parsed.into_inner().map(|field| field.as_str()).collect();
        let number = |index: usize| fields[index].parse::<u64>().unwrap_or(u64::MAX);
        match (rule, &mut self.open) {
            (Rule::image_start, None) => {
                self.is_lost = false;
                if number(0) > MAX_DATABASE_BYTES {
                    let limit = MAX_DATABASE_BYTES >> 20;
                    let message = format!("this database image is over the limit of {limit} MiB");
                    return Err(Problem::new(message).hint("build large databases with SQL"));
                }
                let image =
                    FileImage { name: fields[2].to_owned(), size: number(0), runs: Vec::new() };
                self.open = Some(Draft { image, line, page_size: number(1), page_offset: None });
            }
            (Rule::image_page, Some(draft)) => draft.page_offset = Some(number(1)),
            (Rule::image_bytes, Some(draft)) => draft.add(number(0), fields[1])?,
            (Rule::image_end, Some(_)) => return Ok(self.open.take().map(|draft| draft.image)),
            (_, Some(draft)) => {
                let message = format!("the image that starts at line {} has not ended", draft.line);
                return Err(Problem::new(message).hint("put its `| end` line before this one"));
            }
            (_, None) => {
                return Err(Problem::new("this line is outside any database image").hint(FORM));
            }
        }
        Ok(None)
    }
}

impl Draft {
    fn add(&mut self, offset_in_page: u64, hex: &str) -> Result<(), Problem> {
        let offset = self.page_offset.map(|page| page.saturating_add(offset_in_page));
        let Some(offset) =
            offset.filter(|at| *at < self.image.size && offset_in_page < self.page_size)
        else {
            return Err(Problem::new("these bytes lie outside their page or the file")
                .hint("check this offset, the `| page` line above it, and the image's size"));
        };
        let bytes = hex.split_whitespace().filter_map(|byte| u8::from_str_radix(byte, 16).ok());
        match self.image.runs.last_mut() {
            Some((start, run)) if *start + run.len() as u64 == offset => run.extend(bytes),
            _ => self.image.runs.push((offset, bytes.collect())),
        }
        Ok(())
    }
}

/// A copy of a database, under its own name.
pub fn load(location: &Location) -> Result<FileImage, Problem> {
    let bytes =
        location.read(MAX_DATABASE_BYTES).map_err(|problem| Problem { hint: None, ..problem })?;
    // SQLite keeps these beside the real file, not beside a link to it.
    if let Location::Disk(real) = location.identity() {
        for suffix in ["-wal", "-journal"] {
            if std::fs::metadata(format!("{real}{suffix}")).is_ok_and(|beside| beside.len() > 0) {
                return Err(Problem::new(format!(
                    "{location}{suffix} may hold changes that {location} lacks"
                ))
                .hint("close the program that uses it, or load a copy made by VACUUM INTO"));
            }
        }
    }
    let name = location.path().file_name().unwrap_or_default().to_owned();
    Ok(FileImage { name, size: bytes.len() as u64, runs: vec![(0, bytes.into_owned())] })
}
