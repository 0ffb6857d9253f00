//! The pull-the-plug pair: one run acknowledges commits until its power is cut, and the next says
//! how many it found. Only the two logs together show whether a commit was lost.

use crate::results::Failure;

/// What a test printed, and where.
#[derive(Debug, Clone)]
pub struct Sighting {
    /// Counts the runs in all the logs.
    pub run: u64,
    /// The test id, and the log and line, of an error about it.
    pub place: Failure,
}

#[derive(Default)]
pub struct Plug {
    /// The highest acknowledgement that has not been compared yet.
    acknowledged: Option<(u64, Sighting)>,
}

pub enum Message {
    /// The number, and whether the line ends with it.
    Acknowledged(u64, bool),
    Found(u64),
}

impl Message {
    pub fn read(printed: &str) -> Option<Self> {
        let (word, rest) = printed.strip_prefix("plug: ")?.split_once(' ')?;
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, is_whole) = (rest[..digits].parse().ok()?, digits == rest.len());
        match word {
            "acknowledged" => Some(Self::Acknowledged(number, is_whole)),
            "found" if is_whole => Some(Self::Found(number)),
            _ => None,
        }
    }
}

impl Plug {
    /// The error that `message` shows, if any.
    pub fn hear(&mut self, message: Message, seen: Sighting) -> Option<Failure> {
        match message {
            Message::Acknowledged(number, is_whole) => {
                let is_new_run = self.acknowledged.as_ref().is_some_and(|(_, s)| s.run != seen.run);
                let unverified = is_new_run.then(|| self.finish()).flatten();
                let last = self.acknowledged.as_ref().map_or(0, |(last, _)| *last);
                // The cut can shorten the last number, and noise can then lengthen it.
                if number >= last && (is_whole || number - last <= 1) {
                    self.acknowledged = Some((number, seen));
                }
                unverified
            }
            Message::Found(found) => {
                let message = match self.acknowledged.take() {
                    Some((last, _)) if found >= last => return None,
                    Some((last, Sighting { place: Failure { file, line, .. }, .. })) => format!(
                        "found {found} commits after the power cut, but {last} were acknowledged \
                         ({file}:{line}): xSync returns before the data is safe"
                    ),
                    None => "no `plug: acknowledged` line comes before this `plug: found`: name \
                             the log from before the power cut first"
                        .into(),
                };
                Some(Failure { message, ..seen.place })
            }
        }
    }

    /// The error of acknowledgements that nothing has verified.
    pub fn finish(&mut self) -> Option<Failure> {
        let (last, seen) = self.acknowledged.take()?;
        let message = format!(
            "{last} commits were acknowledged, but no `plug: found` line follows: name the log \
             from after the power cut too"
        );
        Some(Failure { message, ..seen.place })
    }
}
