//! What can stop a calibration.

use std::path::PathBuf;

use super::measurements::MAX_SIZES;
use crate::diagnostic::Diagnostic;
use crate::input::InputError;
use crate::scenario::{ScenarioError, ScenarioProblem};
use crate::units::Bytes;

/// A [`CalibrationProblem`], with its line and the way out.
pub type CalibrationError = Diagnostic<CalibrationProblem>;

/// Why measurements could not be fitted.
#[derive(Debug, thiserror::Error)]
pub enum CalibrationProblem {
    /// The file could not be read.
    #[error(transparent)]
    Unreadable(InputError),
    /// It has no row of figures.
    #[error("{} holds no measurements", .0.display())]
    Empty(PathBuf),
    /// It has only benchmarks of something else.
    #[error("this benchmark does not measure the time of a ping-pong")]
    OtherBenchmark,
    /// Two columns could be times or bandwidths.
    #[error("cannot tell what these figures are without the heading of the benchmark")]
    NoHeading,
    /// A row has the wrong shape, or a figure out of range.
    #[error("expected {0}")]
    BadRow(&'static str),
    /// A row of NetPIPE contradicts itself.
    #[error("the throughput in this row does not agree with its size and time")]
    Inconsistent,
    /// The file ends in the middle of a number.
    #[error("the last row is cut off")]
    CutOff,
    /// There are more sizes than [`MAX_SIZES`].
    #[error("{} is over the limit of {MAX_SIZES} message sizes", .0.display())]
    TooManySizes(PathBuf),
    /// The smallest message is too large to show the latency.
    #[error("the latency cannot be told: the smallest message has {0}")]
    NoSmallMessages(Bytes),
    /// The largest message is too small to show the bandwidth.
    #[error("the bandwidth cannot be told: even the largest message, of {0}, is mostly latency")]
    NoLargeMessages(Bytes),
    /// Two runs are this factor apart, and no majority decides between them.
    #[error("these runs are {0:.1} times apart, so no one platform fits both")]
    Disagreement(f64),
    /// The data sheet has a key that belongs to a run.
    #[error("`{0}` is no key of a platform file; give it when replaying")]
    NotOfAPlatform(String),
    /// The data sheet has an unknown key, or a value that will not do.
    #[error(transparent)]
    DataSheet(ScenarioProblem),
    /// The fitted platform could not be tried.
    #[error("cannot replay the ping-pong on the fitted platform: {0}")]
    Replay(Box<dyn std::error::Error + Send + Sync>),
}

impl From<ScenarioError> for CalibrationError {
    fn from(error: ScenarioError) -> Self {
        error.map(CalibrationProblem::DataSheet)
    }
}
