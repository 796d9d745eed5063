//! Reports a malformed line of a long file soon after it is met.
//!
//! Lines are parsed only once all are scanned, which for billions is too long to wait. So after every
//! few megabytes, the new lines among them are tried, as far as they can be on their own.

use std::path::{Path, PathBuf};

use super::parse::Parser;
use crate::diagnostic::SourceLine;
use crate::trace::assemble::{Decoder, GroupSizes, Scope};
use crate::trace::error::{TraceError, TraceProblem};
use crate::trace::limits;
use crate::trace::options::{Dialect, ReadOptions};
use crate::trace::source::lines::split_owner;

/// How much text is scanned between two trials, and how much of its new lines is tried.
const SCANNED_BYTES: usize = 32 << 20;
const TRIED_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct Vetter {
    scanned_bytes: usize,
    /// The last is the file at hand.
    files: Vec<PathBuf>,
    /// For each line: its file, its number, and where it ends in `text`.
    lines: Vec<(usize, u64, usize)>,
    text: Vec<u8>,
}

impl Vetter {
    pub fn begin_file(&mut self, path: &Path) {
        if self.text.len() < TRIED_BYTES {
            self.files.push(path.to_owned());
        } else if let Some(last) = self.files.last_mut() {
            path.clone_into(last);
        }
    }

    /// Takes a line that has not been met before.
    #[inline]
    pub fn note(&mut self, number: u64, line: &[u8]) {
        if self.text.len() < TRIED_BYTES {
            self.text.extend_from_slice(line);
            self.lines.push((self.files.len() - 1, number, self.text.len()));
            if self.text.len() >= TRIED_BYTES {
                // Later files take turns in a place that no line refers to.
                self.files.extend(self.files.last().cloned());
            }
        }
    }

    /// Counts scanned bytes, and tries the lines if their time has come.
    pub fn pass(
        &mut self,
        bytes: usize,
        options: &ReadOptions,
        has_header: bool,
    ) -> Result<(), TraceError> {
        self.scanned_bytes += bytes;
        if self.scanned_bytes < SCANNED_BYTES {
            return Ok(());
        }
        let known = if has_header { Some(Dialect::Native) } else { options.dialect };
        let dialects = known.map_or(vec![Dialect::Tagged, Dialect::Classic], |known| vec![known]);
        let mut start = 0;
        for &(file, number, end) in &self.lines {
            let line = &self.text[std::mem::replace(&mut start, end)..end];
            let errors: Option<Vec<_>> =
                dialects.iter().map(|dialect| error_in(line, *dialect, options)).collect();
            if let Some(mut errors) = errors {
                let text = String::from_utf8_lossy(line);
                return Err(errors.swap_remove(0).at(SourceLine::new(
                    &self.files[file],
                    number,
                    &text,
                )));
            }
        }
        *self = Self { files: Vec::from_iter(self.files.pop()), ..Self::default() };
        Ok(())
    }
}

/// What is wrong with `line` in any trace of this dialect.
fn error_in(line: &[u8], dialect: Dialect, options: &ReadOptions) -> Option<TraceError> {
    let parser = Parser { dialect, proof: None, options, ranks: limits::RANKS, names: None };
    let error = parser.decode(&line[split_owner(line)?.1], &mut Unknown).err()?;
    let needs_context =
        matches!(*error.problem, TraceProblem::Undeclared(..) | TraceProblem::NoSuchRank(..));
    (!needs_context).then_some(error)
}

/// A rank of which nothing is known.
struct Unknown;

impl Scope for Unknown {
    fn rank(&self) -> u32 {
        limits::RANKS
    }

    fn default_unit(&mut self) -> u64 {
        1
    }

    fn group_sizes(&mut self, id: u32) -> Result<GroupSizes, TraceError> {
        Err(TraceProblem::Undeclared("communicator", id).into())
    }
}
