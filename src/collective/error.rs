//! Why a collective cannot be chosen or run.

use std::sync::Arc;

use super::needs::Needs;
use crate::diagnostic::Diagnostic;
use crate::input::InputError;
use crate::trace::CollectiveKind;
use crate::words::{counted, grouped};

/// The most segments that one message is cut into: 32 GiB at the usual 8 KiB.
pub const MAX_SEGMENTS: u64 = 1 << 22;

/// The most that a call's bytes times its ranks may come to, so that no size overflows.
pub const MAX_CALL_BYTES: u64 = 1 << 60;

/// A [`CollectiveProblem`], with the line to blame and the way out.
pub type CollectiveError = Diagnostic<CollectiveProblem>;

/// What is wrong with a choice of algorithm, a decision table or a call.
#[derive(Debug, Clone, thiserror::Error)]
#[allow(missing_docs)]
pub enum CollectiveProblem {
    /// Neither we nor SimGrid have this name.
    #[error("there is no {kind} algorithm called `{name}`")]
    UnknownAlgorithm { kind: CollectiveKind, name: String },
    /// We lack this name, and the libraries mean different things by it.
    #[error("Open MPI and MPICH each have a {kind} algorithm called `{name}`")]
    AmbiguousAlgorithm { kind: CollectiveKind, name: String },
    /// SimGrid has this name, but no schedule that can be reproduced.
    #[error("SimGrid's {kind} algorithm `{name}` is not available")]
    UnavailableAlgorithm { kind: CollectiveKind, name: String },
    /// Not one of the selectors.
    #[error("there is no selector called `{0}`")]
    UnknownSelector(String),
    /// What follows the `@` of a name is wrong.
    #[error("`{name}` {fault}")]
    BadSegment { name: String, fault: &'static str },
    /// The algorithm cannot run this call.
    #[error("the {kind} algorithm `{name}` needs {needs}, which this call on {} lacks", counted(*ranks, "rank"))]
    NotApplicable { kind: CollectiveKind, name: String, needs: Needs, ranks: u64 },
    /// Over [`MAX_SEGMENTS`].
    #[error("this message would be cut into {0} segments; the limit is {MAX_SEGMENTS}")]
    TooManySegments(u64),
    /// Over [`MAX_CALL_BYTES`].
    #[error("this {0} is too large: its bytes times its ranks are over the limit of 2^60")]
    TooLarge(CollectiveKind),
    /// The algorithm posts more messages at once than there is room for.
    #[error(
        "this {kind} posts {} messages at once on {} ranks, and memory has room for {}",
        grouped(*messages), grouped(*ranks), grouped(*room)
    )]
    TooManyPending { kind: CollectiveKind, ranks: u64, messages: u64, room: u64 },
    /// The call's rank, root, element size or lists do not fit its communicator.
    #[error("the arguments of this {kind} do not fit its communicator of {}", counted(*ranks, "rank"))]
    Malformed { kind: CollectiveKind, ranks: u64 },
    /// A decision table cannot be read.
    #[error(transparent)]
    Unreadable(Arc<InputError>),
    /// A decision table says something that makes no sense.
    #[error("bad decision table: {0}")]
    BadTable(String),
    /// An Open MPI rules file says something that Open MPI would ignore, or fail on.
    #[error("bad Open MPI rules file: {0}")]
    BadRules(String),
}
