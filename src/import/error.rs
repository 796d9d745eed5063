//! Why another tool's trace is refused.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::input::InputError;
use crate::trace::{TraceError, TraceProblem};

/// A byte of a binary file, which stands where a line would in text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: PathBuf,
    /// Bytes from its start.
    pub offset: u64,
}

impl Place {
    pub(super) fn new(file: &Path, offset: u64) -> Self {
        Self { file: file.to_owned(), offset }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} at offset {}", self.file.display(), self.offset)
    }
}

/// What is wrong with an OTF2 or DUMPI trace. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ImportProblem {
    #[error("{place} is damaged: {fault}")]
    Damaged { place: Place, fault: String },
    #[error("{} is cut off at offset {}", .0.file.display(), .0.offset)]
    CutOff(Place),
    #[error("{} is {what}, which mpireplay does not read", file.display())]
    Unsupported { file: PathBuf, what: String },
    #[error("{} is not the trace of an MPI program: {writer} defined no ranks", file.display())]
    NotMpi { file: PathBuf, writer: String },
    #[error("the trace by {writer} lacks the file of rank {rank}, {}", file.display())]
    MissingRank { writer: String, rank: u32, file: PathBuf },
    #[error("{} is only one file of {whole}", file.display())]
    Part { file: PathBuf, whole: &'static str },
    #[error("{} and {} are two traces", first.display(), second.display())]
    Several { first: PathBuf, second: PathBuf },
    #[error("{} is a whole trace, and cannot be joined to other files", .0.display())]
    Joined(PathBuf),
    #[error("the trace has {found} ranks, not {stated}")]
    RankCount { found: u32, stated: u32 },
    #[error("{writer} did not record {what} (rank {rank}, {place})")]
    Lacks { writer: String, what: String, rank: u32, place: Place },
    #[error("several threads of rank {rank} communicate in the trace by {writer} ({place})")]
    Threads { writer: String, rank: u32, place: Place },
    #[error("the trace by {writer} is incomplete: {sign}")]
    Incomplete { writer: String, sign: String },
    #[error("rank {rank} makes a call that cannot be replayed ({}): {cause}", file.display())]
    BadCall { rank: u32, file: PathBuf, cause: TraceProblem },
    #[error(transparent)]
    Unstored(io::Error),
}

impl ImportProblem {
    pub(super) fn help(self, help: impl Into<String>) -> TraceError {
        TraceError::from(self).help(help)
    }
}

impl From<ImportProblem> for TraceError {
    fn from(problem: ImportProblem) -> Self {
        TraceProblem::Other(Box::new(problem)).into()
    }
}

pub(super) fn damaged(file: &Path, offset: u64, fault: impl fmt::Display) -> TraceError {
    ImportProblem::Damaged { place: Place::new(file, offset), fault: fault.to_string() }.into()
}

pub(super) fn cut_off(file: &Path, offset: u64) -> TraceError {
    ImportProblem::CutOff(Place::new(file, offset))
        .help("the traced run may have died, or the disk filled up; copy or trace it again")
}

/// Why the reading of a rank ended early.
#[derive(Debug)]
pub(super) enum Stop {
    Refused(TraceError),
    /// A call can be understood only with what other ranks did, and that is not gathered yet.
    NeedsSurvey,
}

impl From<TraceError> for Stop {
    fn from(error: TraceError) -> Self {
        Self::Refused(error)
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self::Refused(error.into())
    }
}
