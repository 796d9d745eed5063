//! Why a trace is refused.

use std::path::PathBuf;

use super::action::ActionId;
use super::limits;
use super::options::Dialect;
use crate::diagnostic::{Diagnostic, excerpt};
use crate::input::InputError;
use crate::units::{Bytes, plural};
use crate::words::counted;

/// A trace that cannot be read or replayed soundly, with the lines that show it.
pub type TraceError = Diagnostic<TraceProblem>;

/// What is wrong with a trace. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TraceProblem {
    #[error(transparent)]
    Input(#[from] InputError),
    /// What a maker of traces outside this module has found.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
    #[error("{} holds no action: it is empty", .0.display())]
    Empty(PathBuf),
    #[error("this is neither a trace line (`RANK ACTION ...`) nor the name of a file that exists")]
    MissingEntry,
    #[error("{} is in the folder, but is not a trace", .0.display())]
    Stray(PathBuf),
    #[error("{} has lines of a rank that another file of the folder has too", .0.display())]
    SecondFile(PathBuf),
    #[error("{0}")]
    JobList(String),
    #[error("a line is over the limit of {}", Bytes(limits::LINE_BYTES as u64))]
    LongLine,
    #[error("the trace is over the limit of {} ranks", limits::RANKS)]
    TooManyRanks,
    #[error("a rank is over the limit of {} actions", limits::ACTIONS)]
    TooManyActions,
    #[error("the size is over the limit of {}", Bytes(limits::BYTES))]
    TooLarge,
    #[error("expected {expected}, found {}", found.as_ref().map_or("the end of the line".into(), |text| format!("`{text}`")))]
    Expected { expected: &'static str, found: Option<String> },
    #[error("unknown action `{0}`")]
    UnknownAction(String),
    #[error("`{0}` is not an action of the {1} dialect")]
    ForeignAction(String, Dialect),
    #[error("`{0}` does not belong on this line")]
    UnusedOption(&'static str),
    #[error("there is no rank {0}: the trace has {1}")]
    NoSuchRank(String, u32),
    #[error(
        "the number of ranks is given as {given} (-n, -np or a list of jobs), but the trace has {found}"
    )]
    RankCount { given: u32, found: u32 },
    #[error("the trace is over the limit of {} sites, phases or names", limits::NAMES)]
    TooManyNames,
    #[error("cannot keep this long trace in a temporary file in {}: {cause}", folder.display())]
    TemporaryFile { folder: PathBuf, cause: String },
    #[error("some lines start with a rank's number and others with a name")]
    NamesAndNumbers,
    #[error("the trace mixes the classic and the tagged dialect")]
    MixedDialects,
    #[error(
        "the dialect cannot be told: this line is {classic} in a classic trace, and {tagged} in a tagged one"
    )]
    AmbiguousDialect { classic: String, tagged: String },
    #[error("the trace is in version {0} of the native format, and this mpireplay reads version 1")]
    Version(u64),
    #[error("{} does not have the same `mpireplay-trace` header as the rest of the trace", .0.display())]
    Header(PathBuf),
    #[error("the recording is incomplete: rank {0} does not end with `finalize`")]
    Incomplete(u32),
    #[error("the rank runs `init` a second time")]
    SecondInit,
    #[error("the size of this derived datatype was not recorded")]
    DerivedDatatype,
    #[error("{0}")]
    Unreplayable(&'static str),
    #[error("the program did something here that is not modelled: {0}")]
    Unmodelled(String),
    #[error("the line has too few fields for a list of {}, one a rank", counted((*.0).into(), "count"))]
    ShortList(u32),
    #[error("the line has more fields than a list of {}, one a rank, can explain", counted((*.0).into(), "count"))]
    LongList(u32),
    #[error("the rank has not declared {0} {1}")]
    Undeclared(&'static str, u32),
    #[error("rank {0} is not a member of the communicator")]
    NotMember(u32),
    #[error("rank {0} is listed twice")]
    RepeatedMember(u32),
    #[error("{0}")]
    Misuse(&'static str),
    #[error("the rank has no {0} with id {1}")]
    UnknownRequest(&'static str, u32),
    #[error(
        "source -333 stands for both MPI_ANY_SOURCE and MPI_PROC_NULL, and the messages sent to rank {0} do not tell which"
    )]
    UndecidedSource(u32),
    #[error(
        "ranks {first} and {other} disagree on their collective number {ordinal}: {difference}"
    )]
    CollectiveMismatch { first: u32, other: u32, ordinal: usize, difference: String },
    #[error("rank {sender} sends {} byte{}, but rank {receiver} has room for {}", sent.0, plural(sent.0), room.0)]
    Truncated { sender: u32, receiver: u32, sent: Bytes, room: Bytes },
    #[error("rank {rank} has {count} receive{} from {from} that no message matches", plural(*count))]
    UnmatchedReceives { rank: u32, from: String, count: u64 },
    #[error("rank {rank} sends {count} message{} to rank {to} with tag {tag} that no receive takes", plural(*count))]
    UnmatchedSends { rank: u32, to: u32, tag: i32, count: u64 },
    #[error("the tagged dialect cannot express {0}")]
    Inexpressible(&'static str),
}

impl From<InputError> for TraceError {
    fn from(error: InputError) -> Self {
        TraceProblem::Input(error).into()
    }
}

impl TraceProblem {
    pub(super) fn help(self, help: impl Into<String>) -> TraceError {
        TraceError::from(self).help(help)
    }
}

/// The likely cause when the ranks of one of SimGrid's traces disagree on a collective.
pub(super) const SUB_COMMUNICATORS: &str = "the call may be on a sub-communicator, which \
    SimGrid's traces do not name; `mpireplay record` keeps communicators";

/// The error for a field that is missing or is not `what`.
#[cold]
pub(super) fn expected(what: &'static str, found: Option<&str>) -> TraceError {
    let found = found.map(excerpt);
    let help = match found.as_deref() {
        Some(text) if text.contains(',') && text.replace(',', "").parse::<f64>().is_ok() => {
            Some("write numbers with a decimal point and no thousands separator, not with a comma")
        }
        Some(text) if text.contains([',', ';']) => Some("separate fields with spaces or tabs"),
        _ => None,
    };
    TraceError {
        help: help.map(str::to_owned),
        ..TraceProblem::Expected { expected: what, found }.into()
    }
}

#[cold]
pub(super) fn no_such_rank(rank: impl ToString, ranks: u32) -> TraceError {
    TraceProblem::NoSuchRank(excerpt(&rank.to_string()), ranks).help(
        "ranks count from 0; if the last ranks have no lines, a file may be missing or cut off",
    )
}

/// An error whose lines have yet to be looked up, which takes a pass over the files.
#[derive(Debug)]
pub struct Fault {
    /// The error, without lines.
    pub error: TraceError,
    /// The actions to show.
    pub actions: Vec<ActionId>,
}

impl Fault {
    /// Blames `actions` for `error`.
    pub fn new(error: impl Into<TraceError>, actions: impl Into<Vec<ActionId>>) -> Self {
        Self { error: error.into(), actions: actions.into() }
    }
}

impl From<TraceError> for Fault {
    fn from(error: TraceError) -> Self {
        Self::new(error, [])
    }
}
