//! The one model that every dialect is lowered to.
//!
//! By the time a trace holds these, every wait and test names its requests, every size is in
//! bytes, and every communicator and window has one number throughout the job.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::collective_kind::CollectiveKind;
use crate::units::{Bytes, Duration, Flops};

/// The tag of a receive that takes any tag from 0 up.
pub const ANY_TAG: i32 = -444;

/// What one line of a trace does.
#[derive(Debug, Clone, PartialEq)]
pub enum Action<'t> {
    /// Nothing that takes time.
    Marker(Marker),
    /// Occupies a core.
    Compute(Flops),
    /// Lets time pass.
    Sleep(Duration),
    /// Sends or receives one message.
    Transfer(Transfer, Request),
    /// Waits for the request in this slot.
    Wait(u32),
    /// Waits for this many anonymous requests, whichever complete first.
    WaitAnonymous(u32),
    /// Something rarer.
    Operation(OperationRef<'t>, Request),
}

/// A handle on an [`Operation`], cheap to clone.
#[derive(Debug, Clone)]
pub struct OperationRef<'t>(Holder<'t>);

#[derive(Debug, Clone)]
enum Holder<'t> {
    Trace(&'t Operation),
    /// The trace has it only on disk, and it is in memory for as long as it has handles.
    Handles(Arc<Operation>),
}

impl<'t> OperationRef<'t> {
    #[inline(always)]
    pub(super) fn kept(operation: &'t Operation) -> Self {
        Self(Holder::Trace(operation))
    }
}

impl From<Arc<Operation>> for OperationRef<'_> {
    fn from(operation: Arc<Operation>) -> Self {
        Self(Holder::Handles(operation))
    }
}

impl std::ops::Deref for OperationRef<'_> {
    type Target = Operation;

    #[inline(always)]
    fn deref(&self) -> &Operation {
        match &self.0 {
            Holder::Trace(operation) => operation,
            Holder::Handles(operation) => operation,
        }
    }
}

impl PartialEq for OperationRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// A line that takes no time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    /// `init`.
    Init,
    /// `finalize`.
    Finalize,
    /// A declaration, or other bookkeeping that reading the trace has settled.
    Bookkeeping,
    /// A call that is not modelled, left out at the user's request.
    Skipped,
}

/// How the rank learns that a call is complete.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// It waits on the spot.
    Blocking,
    /// Through a wait that says only how many requests it takes.
    Anonymous,
    /// Through a wait or test on this slot. Slots are small numbers, reused once waited for.
    Named(u32),
    /// It does not, but it will not end before the call has.
    Dropped,
}

/// The other end of a message: a rank of the job, or a special value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Peer(pub u32);

impl Peer {
    /// `MPI_ANY_SOURCE`.
    pub const ANY: Self = Self(0xff_ffff);
    /// `MPI_PROC_NULL`.
    pub const NULL: Self = Self(0xff_fffe);
    /// One of the two, in the call of a receive. Building the trace works out which.
    pub const UNDECIDED: Self = Self(0xff_fffd);

    /// The rank, unless this is a special value.
    pub fn rank(self) -> Option<u32> {
        (self < Self::UNDECIDED).then_some(self.0)
    }
}

/// Which side of a message a rank is on, and in what mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mode {
    /// `MPI_Send`: whether it blocks depends on the size.
    Send,
    /// `MPI_Ssend`: complete only once received.
    SynchronousSend,
    /// `MPI_Bsend`: never blocks.
    BufferedSend,
    /// `MPI_Recv`.
    Receive,
    /// A receive of unknown size, which polls for its message first.
    PolledReceive,
}

impl Mode {
    /// Whether this is the receiving side.
    pub fn receives(self) -> bool {
        matches!(self, Self::Receive | Self::PolledReceive)
    }
}

/// One side of a point-to-point message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Transfer {
    /// Sending or receiving.
    pub mode: Mode,
    /// The other side.
    pub peer: Peer,
    /// The tag, or [`ANY_TAG`].
    pub tag: i32,
    /// The communicator; 0 is the whole job.
    pub communicator: u32,
    /// The size of a send, or the room that a receive offers.
    pub bytes: Bytes,
}

impl Transfer {
    /// The room of a receive that any message fits.
    pub const ANY_SIZE: Bytes = Bytes(u64::MAX);

    /// Whether this is a receive that leaves its source or tag open.
    pub fn is_wildcard(&self) -> bool {
        self.mode.receives()
            && self.peer != Peer::NULL
            && (self.peer.rank().is_none() || self.tag == ANY_TAG)
    }
}

/// An action other than a single message or a simple wait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// The position in the program's source of the next action, as `file:line`.
    Location(Box<str>),
    /// `MPI_Sendrecv`.
    Exchange {
        /// The half that sends.
        send: Transfer,
        /// The half that receives.
        receive: Transfer,
    },
    /// Waits until a message that fits this receive has been sent.
    Probe(Transfer),
    /// `MPI_Startall`: messages with the slots of their requests.
    Batch(Box<[(Transfer, u32)]>),
    /// Waits for several requests.
    Wait(RequestSet),
    /// Polls requests once.
    Test {
        /// What it looks at.
        requests: RequestSet,
        /// What it then waits for, if the trace shows that the program's polling ended here.
        then_wait: Option<Box<RequestSet>>,
    },
    /// A collective call.
    Collective(Box<Collective>),
    /// A one-sided call on the window of this number.
    Window(u32, WindowCall),
    /// Reads or writes a file.
    File(FileAccess),
}

/// One rank's part in a read or write of MPI-IO.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileAccess {
    /// Reading or writing.
    pub direction: Direction,
    /// What this rank reads or writes.
    pub bytes: Bytes,
    /// The communicator of a collective call; `None` for an independent one.
    pub communicator: Option<u32>,
}

/// Which way a file access moves its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    /// From the file.
    Read,
    /// To the file.
    Write,
}

/// The requests of a wait or test.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestSet {
    /// Slots of named requests.
    pub named: Box<[u32]>,
    /// How many anonymous requests, too.
    pub anonymous: u32,
    /// How many of them must be complete.
    pub quorum: Quorum,
}

/// How many of a set of requests a wait needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Quorum {
    /// All.
    All,
    /// One, and it takes only that one.
    Any,
    /// One, and it takes all that are complete.
    Some,
}

/// One rank's part in a collective call.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Collective {
    /// Which collective.
    pub kind: CollectiveKind,
    /// Among whom.
    pub communicator: u32,
    /// The root's position in the communicator; 0 if there is no root.
    pub root: u32,
    /// Elements in the vector, or in this rank's block.
    pub count: u64,
    /// Bytes in an element; at least 1.
    pub element: u64,
    /// Elements for each member: sent by `alltoallv` and by the root of `scatterv`; the blocks of
    /// `allgatherv` and `reduce_scatter`.
    pub counts: Counts,
    /// Elements of room for each member, in `alltoallv` and at the root of `gatherv`.
    pub received: Counts,
    /// Room for one incoming block, where the line gives it as a single count.
    pub room: Option<Bytes>,
    /// Whether the rank passed `MPI_IN_PLACE`.
    pub in_place: bool,
    pub(super) flop_bits: u64,
}

/// One count for each member of a communicator, or none at all.
///
/// Most collectives have none, and `memcmp` is very slow on the dangling pointer of an empty slice.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counts(Option<Box<[u64]>>);

impl From<Vec<u64>> for Counts {
    fn from(counts: Vec<u64>) -> Self {
        Self((!counts.is_empty()).then(|| counts.into()))
    }
}

impl std::ops::Deref for Counts {
    type Target = [u64];
    fn deref(&self) -> &[u64] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl Collective {
    /// What the rank computes after the communication.
    pub fn flops(&self) -> Flops {
        Flops(f64::from_bits(self.flop_bits))
    }

    /// The size of the vector, or of this rank's block.
    pub fn bytes(&self) -> Bytes {
        Bytes(self.count * self.element)
    }
}

/// Which way a one-sided call moves its data.
#[derive(
    strum::IntoStaticStr,
    strum::EnumIter,
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum Access {
    /// To the target.
    Put,
    /// To the target, which combines it with its own.
    Accumulate,
    /// From the target.
    Get,
    /// To the target, then back.
    GetAccumulate,
    /// One element to the target, then back.
    FetchAndOp,
    /// Twice the size to the target, then back.
    CompareAndSwap,
}

/// A one-sided call. Where a target is optional, none means every member of the window.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WindowCall {
    /// Moves data, without blocking.
    Access(Access, Peer, Bytes),
    /// Waits for the rank's own accesses.
    Flush(Option<u32>),
    /// A flush, then a barrier.
    Fence,
    /// Opens the window to these origins.
    Post(Box<[u32]>),
    /// Waits for these targets to post.
    Start(Box<[u32]>),
    /// A flush, then tells these targets.
    Complete(Box<[u32]>),
    /// Waits for these origins to complete.
    Wait(Box<[u32]>),
    /// Waits for a lock.
    Lock {
        /// Whose part of the window.
        target: Option<u32>,
        /// Whether it shuts out every other holder.
        exclusive: bool,
    },
    /// A flush, then releases the lock.
    Unlock(Option<u32>),
}

/// Where an action stands in a trace. [`Source::locate`](super::Source::locate) gives its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActionId {
    /// Whose it is.
    pub rank: u32,
    /// How many actions of that rank come before it.
    pub index: u32,
}

impl Action<'_> {
    /// The operation, if this is one.
    #[inline]
    pub fn operation(&self) -> Option<&Operation> {
        match self {
            Self::Operation(operation, _) => Some(operation),
            _ => None,
        }
    }

    /// How the call completes.
    #[inline]
    pub fn request(&self) -> Request {
        match self {
            Self::Transfer(_, request) | Self::Operation(_, request) => *request,
            _ => Request::Blocking,
        }
    }

    /// Calls `visit` on each point-to-point message that this action posts.
    #[inline]
    pub fn for_each_transfer(&self, mut visit: impl FnMut(&Transfer)) {
        match (self, self.operation()) {
            (Self::Transfer(transfer, _), _) => visit(transfer),
            (_, Some(Operation::Exchange { send, receive })) => {
                visit(send);
                visit(receive);
            }
            (_, Some(Operation::Batch(batch))) => {
                batch.iter().for_each(|(transfer, _)| visit(transfer));
            }
            _ => {}
        }
    }
}

impl Operation {
    /// About how many bytes of memory it takes.
    pub(super) fn footprint(&self) -> usize {
        let lists = match self {
            Self::Location(location) => location.len(),
            Self::Batch(batch) => size_of_val(&**batch),
            Self::Wait(requests) | Self::Test { requests, .. } => size_of_val(&*requests.named),
            Self::Collective(call) => size_of_val(&*call.counts) + size_of_val(&*call.received),
            Self::Window(
                _,
                WindowCall::Post(ranks)
                | WindowCall::Start(ranks)
                | WindowCall::Complete(ranks)
                | WindowCall::Wait(ranks),
            ) => size_of_val(&**ranks),
            _ => 0,
        };
        size_of::<Self>() + size_of::<Collective>() + lists
    }
}
