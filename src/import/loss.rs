//! What a format or its writer has lost, and what the replay assumes in its place.

use crate::trace::Approximation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    /// OTF2 has only the totals of an `alltoallv`.
    Matrix,
    /// EZTrace has only the total of some lists.
    Blocks,
    /// Two sizes fit the totals of a collective, one with `MPI_IN_PLACE` and one without.
    InPlace,
    UnknownWriter,
    /// TAU has no requests.
    Requests,
    /// EZTrace's receive fits messages on several communicators.
    ReceiveCommunicator,
    /// A receive has no completion, and so no source.
    UnfinishedReceive,
    /// A wait names a request that no recorded call began.
    UnknownRequest,
    /// A stretch of the run, or some kinds of call, were not traced.
    Untraced,
    CopyOfTheWorld,
    DistributedArray,
    Times,
}

impl Loss {
    /// Whether messages or collectives may be missing from a trace that has this loss.
    pub fn may_hide_calls(self) -> bool {
        matches!(
            self,
            Self::Requests | Self::UnfinishedReceive | Self::UnknownRequest | Self::Untraced
        )
    }

    pub fn approximation(self, count: u64) -> Approximation {
        let (kind, message) = match self {
            Self::Matrix => (
                "alltoallv-matrix",
                "OTF2 keeps only each rank's totals of an alltoallv; they are spread over all pairs, so a sparse exchange comes out dense",
            ),
            Self::Blocks => (
                "even-blocks",
                "the trace keeps only the total of a collective's blocks; it is split evenly",
            ),
            Self::InPlace => (
                "in-place",
                "the totals of a collective do not tell whether it was in place; if it was, its blocks are short by one part in the number of ranks",
            ),
            Self::UnknownWriter => (
                "unknown-writer",
                "the trace's writer is not known; the totals of collectives are taken to mean what they do in Score-P",
            ),
            Self::Requests => (
                "no-requests",
                "TAU records no requests; no isend is waited for, and a receive is posted at the oldest open MPI_Irecv",
            ),
            Self::ReceiveCommunicator => (
                "receive-communicator",
                "EZTrace does not say on which communicator an irecv is, and several fit; it takes the one that was sent on first",
            ),
            Self::UnfinishedReceive => (
                "unfinished-receive",
                "a request never completes, so the trace does not say what it was for; it is left out",
            ),
            Self::UnknownRequest => (
                "unknown-request",
                "a wait names a request that no recorded call began; it takes no time",
            ),
            Self::Untraced => (
                "untraced",
                "the tracer was switched off for some calls or part of the run, which the replay lacks",
            ),
            Self::CopyOfTheWorld => (
                "copy-of-world",
                "MPI_Comm_dup was not traced, so a communicator that nothing made is taken to be MPI_COMM_WORLD",
            ),
            Self::DistributedArray => (
                "darray-size",
                "a distributed array has the id of an earlier datatype, and is given the size of the first that had it",
            ),
            Self::Times => {
                ("no-times", "calls were traced without times, so nothing is computed between them")
            }
        };
        Approximation { kind: kind.into(), message: message.into(), count }
    }
}
