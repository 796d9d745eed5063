//! What the replay hands to a schedule, and what it gets back.

use super::group::Group;
use crate::trace::CollectiveKind;

/// Names a pending receive. Slots count up from 0, and one is free again once waited for.
///
/// A stream posts all its segments at once and a scan one receive a rank, so 16 bits are too few.
pub type Slot = u32;

/// One point-to-point operation of a collective. Peers are ranks within the communicator.
///
/// All messages of a call from one rank to another share one FIFO channel. Requests may stay
/// pending from round to round, but none is pending when the call ends. Sends are never named:
/// no schedule waits for one send apart from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Step {
    /// A blocking send.
    Send { to: u32, bytes: u64 },
    /// A blocking receive, of whatever size was sent.
    Recv { from: u32 },
    /// Posts an anonymous send.
    Isend { to: u32, bytes: u64 },
    /// Posts an anonymous receive.
    Irecv { from: u32 },
    /// Waits for every anonymous request posted so far; there may be none.
    WaitAll,
    /// Posts a named receive, which `WaitAll` ignores.
    IrecvAs { from: u32, slot: Slot },
    /// Waits for a named receive.
    Wait(Slot),
    /// Reduces this many received bytes into the rank's own.
    Combine { bytes: u64 },
    /// Copies so many separate blocks, of these bytes in all, into a buffer or out of one.
    Pack { blocks: u32, bytes: u64 },
    /// Starts a part of the call that runs beside the following steps, and whose messages have a
    /// channel of their own for each `lane`, 0 or 1. It is the last step of its round, and
    /// [`Schedule::fork`](super::Schedule::fork) gives the part. Only blocking calls fork.
    Fork { lane: u8 },
    /// Waits for every part forked so far; there may be none.
    Join,
}

const _: () = assert!(size_of::<Step>() == 16);

/// One rank's arguments to one collective call.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// The operation.
    pub kind: CollectiveKind,
    /// The caller, within the communicator.
    pub rank: u32,
    /// The root, within the communicator; 0 if the operation has none.
    pub root: u32,
    /// Elements. For gather, scatter, allgather and alltoall those of one block, and for gatherv
    /// those of this rank's. Unused where `counts` is given.
    pub count: u64,
    /// Bytes an element, at least 1.
    pub element: u64,
    /// Elements a member: sent to each by alltoallv and by the root of scatterv, or in each block
    /// of allgatherv and the two reduce_scatters. Otherwise empty.
    pub counts: &'a [u64],
    /// Elements that alltoallv, or the root of gatherv, receives from each member. Otherwise empty.
    pub received: &'a [u64],
    /// Whether this is the `MPI_I...` form, for which a library has schedules of their own.
    pub nonblocking: bool,
    /// Whether the send buffer is `MPI_IN_PLACE`.
    pub in_place: bool,
    /// The members of the communicator.
    pub group: &'a Group,
}

/// `count`, or the sum of `counts` if there are any.
pub(super) fn elements(count: u64, counts: &[u64]) -> u64 {
    match counts {
        [] => count,
        counts => counts.iter().fold(0, |sum, count| sum.saturating_add(*count)),
    }
}
