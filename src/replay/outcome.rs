//! How a replay ends.

use crate::collective::CollectiveError;
use crate::platform::PlatformError;
use crate::trace::{CollectiveKind, TraceError};
use crate::units::{Bytes, Duration, Time};

/// The result of a replay.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// When the last process ends.
    pub makespan: Time,
    /// Whether it was stopped at its time limit, which is then the makespan.
    pub stopped: bool,
    /// The ranks of the first job, then those of the second, and so on.
    pub processes: Vec<ProcessOutcome>,
    /// The time that all processes together spend in each collective, by `kind as usize`.
    pub collectives: [Duration; CollectiveKind::ALL.len()],
    /// Whether any message went from one host to another.
    pub uses_network: bool,
    /// Whether links were shared in steps for some of the time, and so not exactly.
    pub shared_in_steps: bool,
    /// The sends whose message nobody received.
    pub never_received: Vec<ProcessAction>,
}

/// Where one process's time went. The durations add up to its time from start to `end`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ProcessOutcome {
    /// When its last action ends.
    pub finish: Time,
    /// When its last request is complete too, and any final barrier.
    pub end: Time,
    /// In `compute` lines, and in the flops of reductions.
    pub compute: Duration,
    /// In `sleep` lines.
    pub sleep: Duration,
    /// In messages, waits, tests and one-sided calls.
    pub point_to_point: Duration,
    /// In collectives, and in waiting for non-blocking ones.
    pub collectives: Duration,
    /// In blocking reads and writes of files.
    pub files: Duration,
    /// How many actions it got through.
    pub actions: u64,
    /// The messages that it sends, those of collectives included.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
}

/// One action of one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessAction {
    /// Its place among the ranks of all jobs.
    pub process: u32,
    /// The index in its program; past the end for the final wait.
    pub action: u32,
}

/// A process that can never go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stuck {
    /// Where it waits.
    pub at: ProcessAction,
    /// The action whose request it needs, which may be that same one.
    pub request: u32,
    /// The process that it waits for; none if any would do.
    pub peer: Option<u32>,
    /// Whether it waits for a send of its own that is above a real library's eager limit.
    pub sends_too_much: bool,
}

/// Why a replay has no result.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// Nothing is under way, and some processes wait.
    #[error("deadlock at {time}")]
    Deadlock {
        /// When the last thing happened.
        time: Time,
        /// Every process that has not ended, in order.
        stuck: Vec<Stuck>,
    },
    /// A message is larger than its receive.
    #[error("a message of {sent} meets a receive with room for {room}")]
    Truncated {
        /// The send.
        send: ProcessAction,
        /// The receive.
        receive: ProcessAction,
        /// The size of the message.
        sent: Bytes,
        /// The room of the receive.
        room: Bytes,
    },
    /// The chosen algorithm cannot run this call.
    #[error("{error}")]
    Collective {
        /// The call.
        at: ProcessAction,
        /// Why.
        error: CollectiveError,
    },
    /// A message has no usable route.
    #[error(transparent)]
    Platform(PlatformError),
    /// A part of the trace could not be read back from its temporary file.
    #[error(transparent)]
    Unreadable(TraceError),
    /// The caller asked for it to end.
    #[error("the replay was cancelled")]
    Cancelled,
}
