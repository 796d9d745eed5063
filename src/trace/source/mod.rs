//! Finds the lines of actions again. Actions do not carry their place, which would triple their
//! size. Where a rank's lines follow one another, a line's number is worked out; its text, and any
//! other line, takes a second reading of its file.

pub(super) mod lines;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::action::ActionId;
use super::error::{Fault, TraceError};
use crate::diagnostic::SourceLine;
use lines::{Owner, for_each_line, split_owner};

/// The files of a trace, and where each rank's lines are in them.
#[derive(Debug, Default)]
pub struct Source {
    /// The files of text.
    pub(super) files: Vec<PathBuf>,
    /// The other files that were read, such as indexes.
    pub(super) others: Vec<PathBuf>,
    /// The ranks of a trace that has names for them.
    pub(super) names: FxHashMap<Box<[u8]>, u32>,
    /// In the order of their first actions.
    pub(super) spans: Vec<Span>,
}

/// The lines that one rank has in one file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub first: ActionId,
    pub file: u32,
    /// How many of its first actions are on consecutive lines, and the number of the first line.
    pub consecutive: u32,
    pub line: u64,
}

impl Span {
    fn line_of(&self, action: ActionId) -> Option<u64> {
        let offset = action.index - self.first.index;
        (offset < self.consecutive).then(|| self.line + u64::from(offset))
    }
}

impl Source {
    /// That of a trace that was not read from text.
    pub(super) fn without_lines(files: Vec<PathBuf>) -> Self {
        Self { others: files, ..Self::default() }
    }

    /// The files that hold the actions, and the indexes that list them.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.others)
    }

    /// Calls `visit` with each action, its file, its line number and its text after the rank, until
    /// it returns false. Files that cannot be read again, such as pipes, are left out.
    pub fn for_each_action(&self, mut visit: impl FnMut(ActionId, &Path, u64, &[u8]) -> bool) {
        let mut counts = FxHashMap::<u32, u32>::default();
        let mut more = true;
        for path in self.files.iter().filter(|path| path.is_file()) {
            let read = for_each_line(path, |number, line| {
                if let Some((rank, text)) = self.split_rank(line) {
                    let count = counts.entry(rank).or_default();
                    more = visit(ActionId { rank, index: *count }, path, number, text);
                    *count += 1;
                }
                more
            });
            if read.is_err() || !more {
                return;
            }
        }
    }

    fn split_rank<'l>(&self, line: &'l [u8]) -> Option<(u32, &'l [u8])> {
        let (first, text) = split_owner(line)?;
        match Owner::new(first).ok()? {
            Owner::Rank(rank) => Some((rank, &line[text])),
            Owner::Name(name) => Some((*self.names.get(name)?, &line[text])),
        }
    }

    fn span_of(&self, action: ActionId) -> Option<&Span> {
        let spans = &self.spans[..self.spans.partition_point(|span| span.first <= action)];
        spans.last().filter(|span| span.first.rank == action.rank)
    }

    /// Where `actions` are, as `file:line`. It seldom has to read anything.
    pub fn places(
        &self,
        actions: impl IntoIterator<Item = ActionId>,
    ) -> FxHashMap<ActionId, String> {
        let (mut places, mut unknown) = (FxHashMap::default(), Vec::new());
        for action in actions {
            let Some(span) = self.span_of(action) else { continue };
            let file = self.files[span.file as usize].display();
            match span.line_of(action) {
                Some(line) => _ = places.insert(action, format!("{file}:{line}")),
                None => unknown.push(action),
            }
        }
        let found = self.locate(unknown).into_iter();
        places.extend(found.map(|(action, line)| (action, line.to_string())));
        places
    }

    /// The lines of `actions`, found in one pass over the files that have them. An action whose file
    /// is gone has no entry.
    pub fn locate(
        &self,
        actions: impl IntoIterator<Item = ActionId>,
    ) -> FxHashMap<ActionId, SourceLine> {
        let mut searches = BTreeMap::<u32, Search>::new();
        for action in actions {
            if let Some(span) = self.span_of(action) {
                searches.entry(span.file).or_default().add(action, span);
            }
        }
        let mut found = FxHashMap::default();
        for (file, mut search) in searches {
            let path = &self.files[file as usize];
            let visit = |number, line: &[u8]| {
                if let Some(action) = search.action_on(number, || Some(self.split_rank(line)?.0)) {
                    let text = String::from_utf8_lossy(line);
                    found.insert(action, SourceLine::new(path, number, &text));
                }
                !search.is_done()
            };
            if path.is_file() {
                // What a failed reading has found is still worth showing.
                _ = for_each_line(path, visit);
            }
        }
        found
    }

    /// A line by its file and number.
    pub(super) fn line(&self, file: u32, wanted: u64) -> Option<SourceLine> {
        let path = Some(&self.files[file as usize]).filter(|path| path.is_file())?;
        let mut found = None;
        let visit = |number, line: &[u8]| {
            if number == wanted {
                found = Some(SourceLine::new(path, number, &String::from_utf8_lossy(line)));
            }
            number < wanted
        };
        for_each_line(path, visit).ok().and(found)
    }

    /// The errors of `faults`, with their lines.
    pub fn show_all(&self, faults: Vec<Fault>) -> Vec<TraceError> {
        let lines = self.locate(faults.iter().flat_map(|fault| fault.actions.iter().copied()));
        faults.into_iter().map(|fault| with_lines(fault, &lines)).collect()
    }

    /// The error of `fault`, with its lines.
    pub fn show(&self, fault: Fault) -> TraceError {
        let lines = self.locate(fault.actions.iter().copied());
        with_lines(fault, &lines)
    }
}

fn with_lines(fault: Fault, lines: &FxHashMap<ActionId, SourceLine>) -> TraceError {
    fault.actions.iter().fold(fault.error, |error, action| error.at(lines.get(action).cloned()))
}

/// The actions that are still to be found in one file.
#[derive(Default)]
struct Search {
    by_line: BTreeMap<u64, ActionId>,
    /// Those whose lines must be counted, and the index of the next action of their ranks.
    by_count: rustc_hash::FxHashSet<ActionId>,
    next_indexes: FxHashMap<u32, u32>,
}

impl Search {
    fn add(&mut self, action: ActionId, span: &Span) {
        match span.line_of(action) {
            Some(line) => _ = self.by_line.insert(line, action),
            None => {
                self.by_count.insert(action);
                self.next_indexes.insert(action.rank, span.first.index);
            }
        }
    }

    /// Takes the action that is on the next line, which has this `number` and is of this `rank`.
    fn action_on(&mut self, number: u64, rank: impl FnOnce() -> Option<u32>) -> Option<ActionId> {
        let known = self.by_line.first_entry().filter(|first| *first.key() == number);
        let known = known.map(|first| first.remove());
        let counted = (!self.by_count.is_empty()).then(rank).flatten().and_then(|rank| {
            let next = self.next_indexes.get_mut(&rank)?;
            *next += 1;
            self.by_count.take(&ActionId { rank, index: *next - 1 })
        });
        known.or(counted)
    }

    fn is_done(&self) -> bool {
        self.by_line.is_empty() && self.by_count.is_empty()
    }
}
