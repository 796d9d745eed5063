//! Why a trace is not extrapolated.

use super::grid::Grid;
use crate::diagnostic::Diagnostic;
use crate::trace::{CollectiveKind, TraceError, TraceProblem};

/// A refusal, and what to do about it.
pub type ExtrapolationError = Diagnostic<Refusal>;

/// What the recordings cannot tell. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Refusal {
    #[error(transparent)]
    Trace(#[from] TraceProblem),
    #[error("{0} is a list of jobs, not a recording")]
    JobList(String),
    #[error("{first} and {second} both have {ranks} ranks")]
    SameRanks { first: String, second: String, ranks: u32 },
    #[error("one recording cannot tell how sizes and work change with the number of ranks")]
    OneRecording,
    #[error("{0} has too few ranks to tell how the program is laid out")]
    TooFewRanks(String),
    #[error(
        "the neighbours in {0} are irregular: no grid or butterfly explains who talks to whom, and in which communicators"
    )]
    Irregular(String),
    #[error(
        "{name} is irregular: ranks {first} and {second} are placed alike on a {grid} grid, the best that fits, but make different calls"
    )]
    UnlikeRanks { name: String, grid: Grid, first: u32, second: u32 },
    #[error("{name} is not laid out like {largest}, whose grid is {grid}")]
    OtherLayout { name: String, largest: String, grid: Grid },
    #[error(
        "{name} has too few ranks to tell: its grid is {grid}, and an axis of two has no interior, and looks the same open or periodic"
    )]
    AxisOfTwo { name: String, grid: Grid },
    #[error("the lists of {kind} in {name} are irregular: most of their data goes to few ranks")]
    SparseLists { name: String, kind: CollectiveKind },
    #[error("rank {rank} of {name} has a butterfly whose rounds are not alike, or not complete")]
    BrokenButterfly { name: String, rank: u32 },
    #[error("{ranks} ranks make no grid in the proportions of {grid}")]
    NoGrid { ranks: u32, grid: Grid },
    #[error("the grid {grid} does not fit: {reason}")]
    UnfitGrid { grid: Grid, reason: String },
    #[error(
        "the halo is {now:.2} subdomains thick at {recorded} ranks, and would be {then:.2} at {ranks}; it would take another hop, which no recording shows"
    )]
    ThickHalo { recorded: u32, now: f64, ranks: u32, then: f64 },
    #[error("copies of the recorded ranks do not go together on {ranks} ranks: {fault}")]
    Inconsistent { ranks: u32, fault: String },
    #[error("the self-test fails: {0}")]
    SelfTest(String),
}

impl Refusal {
    pub(super) fn help(self, help: impl Into<String>) -> ExtrapolationError {
        ExtrapolationError::from(self).help(help)
    }
}

impl From<TraceError> for ExtrapolationError {
    fn from(error: TraceError) -> Self {
        error.map(Refusal::Trace)
    }
}

impl From<std::io::Error> for ExtrapolationError {
    fn from(cause: std::io::Error) -> Self {
        Refusal::Trace(TraceProblem::Other(Box::new(cause))).into()
    }
}
