//! What can be wrong with a study, its gates, or the results that it reads back.

use std::path::PathBuf;

use super::gate::Measure;
use crate::collective::{CollectiveProblem, Library, Target};
use crate::diagnostic::Diagnostic;
use crate::extrapolate::Refusal;
use crate::input::InputError;
use crate::scenario::{ScenarioError, ScenarioProblem};
use crate::trace::{CollectiveKind, TraceError, TraceProblem};
use crate::words::counted;

/// A study that cannot be run, or results that cannot be used.
pub type StudyError = Diagnostic<StudyProblem>;

/// What is wrong. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StudyProblem {
    #[error(transparent)]
    Input(InputError),
    #[error(transparent)]
    Trace(TraceProblem),
    #[error(transparent)]
    Scenario(ScenarioProblem),
    #[error(transparent)]
    Extrapolation(Refusal),
    #[error("at {point}: {problem}")]
    Point { point: String, problem: ScenarioProblem },
    #[error("{0}")]
    Malformed(String),
    #[error("{} is in format {found}, which takes a newer mpireplay", path.display())]
    Newer { path: PathBuf, found: u32 },

    #[error("no trace is named")]
    NoTrace,
    #[error("nothing is varied")]
    NoAxis,
    #[error("`{0}` is varied twice")]
    RepeatedAxis(String),
    #[error("`{key}` takes the value `{value}` twice")]
    RepeatedValue { key: String, value: String },
    #[error("`{0}` has an empty value, or none")]
    EmptyValue(String),
    #[error("`{0}` is both fixed and varied")]
    FixedAndVaried(String),
    #[error("the range `{range}` {fault}")]
    BadRange { range: String, fault: &'static str },
    #[error("the sweep has over {} points, which is the limit", super::sweep::MAX_POINTS)]
    TooManyPoints,

    #[error("the trace has no {absent}; it calls {called}")]
    NotCalled { absent: CollectiveKind, called: String },
    #[error(transparent)]
    Choice(CollectiveProblem),
    #[error("none of the collectives compared has an algorithm called `{0}`")]
    NoSuchAlgorithm(String),
    #[error("a table for `{target}` cannot be tuned under the MPI model `{library}`")]
    OtherLibrary { target: Target, library: Library },
    #[error("a table for `{0}` cannot start from one in another format")]
    OtherTable(Target),
    #[error("a table for `{target}` cannot give {kind} the algorithm `{name}`")]
    NotExportable { target: Target, kind: CollectiveKind, name: String },

    #[error("`{0}` is not a percentage from 0, such as 5 or 2.5%")]
    BadPercent(String),
    #[error("a gate is for {0}, which is not in the sweep")]
    GateWithoutPoints(String),
    #[error(
        "a gate takes `max-makespan`, `max-messages`, `max-bytes`, or `baseline` with \
         `max-regression` or `max-traffic-regression`"
    )]
    IncompleteGate,
    #[error("the baseline {} has no {measure} for {point}", path.display())]
    NotInBaseline { path: PathBuf, measure: Measure, point: String },
    #[error("the baseline {} is of an unfinished run", .0.display())]
    UnfinishedBaseline(PathBuf),
    #[error(
        "the baseline {} is of {}, but this trace has {new}",
        path.display(),
        counted(*old as u64, what)
    )]
    OtherSize { path: PathBuf, what: &'static str, old: usize, new: usize },
    #[error("the baseline {} was made by the MPI model `{old}`, not `{new}`", path.display())]
    OtherModel { path: PathBuf, old: String, new: String },
    #[error("{} is not a result of {expected}", path.display())]
    WrongKind { path: PathBuf, expected: &'static str },
    #[error("{} and {} have no point in common", .0.display(), .1.display())]
    NothingInCommon(PathBuf, PathBuf),

    #[error("`{0}` is not a shard: expected I/N, with I from 1 to N")]
    BadShard(String),
    #[error("shards cannot tell that they read the same {}: it is not a regular file", .0.display())]
    ShardOfPipe(PathBuf),
    #[error("{} is not from the same sweep as {}: {why}", path.display(), first.display())]
    ForeignShard { path: PathBuf, first: PathBuf, why: &'static str },
    #[error("{} and {} are both shard {shard}", first.display(), second.display())]
    RepeatedShard { shard: String, first: PathBuf, second: PathBuf },
    #[error("of {count} shards, these are missing: {missing}")]
    MissingShards { missing: String, count: u32 },
    #[error("{} does not hold the points of its shard", .0.display())]
    DamagedShard(PathBuf),

    #[error("cannot resume from {}: {what} has changed", path.display())]
    ChangedInput { path: PathBuf, what: String },
    #[error("{} is in the way: it does not hold saved points", .0.display())]
    NotAJournal(PathBuf),
    #[error("another sweep is running, and saves its points in {}", .0.display())]
    JournalInUse(PathBuf),
    #[error("cannot save points in {}: {cause}", path.display())]
    Unsaved { path: PathBuf, cause: std::io::Error },
}

impl From<InputError> for StudyError {
    fn from(error: InputError) -> Self {
        StudyProblem::Input(error).into()
    }
}

impl From<TraceError> for StudyError {
    fn from(error: TraceError) -> Self {
        error.map(StudyProblem::Trace)
    }
}

impl From<ScenarioError> for StudyError {
    fn from(error: ScenarioError) -> Self {
        error.map(StudyProblem::Scenario)
    }
}
