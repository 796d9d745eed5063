//! The first line of a native trace.

use std::io::{self, Write};

use super::fields::{Field, expected};
use crate::trace::error::{TraceError, TraceProblem};
use crate::trace::limits;
use crate::trace::source::lines::split_owner;
use crate::trace::whole::Header;

const FIRST_WORD: &str = "mpireplay-trace";

/// How many lines of a title may stand above the header.
pub(super) const TITLE_LINES: usize = 5;

/// What follows the first word of `line`, if it is a header.
pub(super) fn words_of_header(line: &[u8]) -> Option<&[u8]> {
    let (first, rest) = split_owner(line)?;
    starts_header(first).then(|| &line[rest])
}

pub(super) fn starts_header(first_word: &[u8]) -> bool {
    first_word.eq_ignore_ascii_case(FIRST_WORD.as_bytes())
}

impl Header {
    pub(super) fn parse(words: &[u8]) -> Result<Self, TraceError> {
        let text = String::from_utf8_lossy(words);
        let mut words = text.split_ascii_whitespace();
        match words.next().map(|word| Field::new(word.as_bytes())) {
            Some(Field::Integer(1)) => {}
            Some(Field::Integer(version @ 2..)) => {
                return Err(TraceProblem::Version(version as u64).into());
            }
            other => return Err(expected("the version of the format, 1", other)),
        }
        let mut header = Self::default();
        for word in words {
            let unknown = || {
                expected(
                    "`ranks=N`, `speed=FLOPS` or `recorded`",
                    Some(Field::Text(word.as_bytes())),
                )
            };
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            match (&*key.to_lowercase(), value) {
                ("recorded", "") => header.recorded = true,
                ("speed", speed) => {
                    let in_any_case = || speed.to_lowercase().replace('g', "G").parse();
                    header.speed =
                        Some(speed.parse().or_else(|_| in_any_case()).map_err(|_| unknown())?);
                }
                ("ranks", ranks) => match ranks.parse::<u64>().map_err(|_| unknown())? {
                    ranks if ranks > limits::RANKS.into() => {
                        return Err(TraceProblem::TooManyRanks.into());
                    }
                    ranks => header.ranks = Some(ranks as u32),
                },
                _ => return Err(unknown()),
            }
        }
        Ok(header)
    }

    /// Writes its line.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "{FIRST_WORD} 1")?;
        if let Some(ranks) = self.ranks {
            write!(out, " ranks={ranks}")?;
        }
        if let Some(speed) = self.speed {
            write!(out, " speed={:e}", speed.0)?;
        }
        writeln!(out, "{}", if self.recorded { " recorded" } else { "" })
    }
}
