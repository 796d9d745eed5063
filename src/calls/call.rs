//! An MPI call as a tracer sees it: with the library's handles, and ranks of its communicator.

use crate::trace::{Access, CollectiveKind, Direction, Mode};

/// A communicator, window, file or request, by any number that is unique while it lives.
pub type Handle = i64;

/// The other end of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// A rank of the call's communicator or window; on an intercommunicator, of the remote group.
    Rank(u32),
    /// `MPI_ANY_SOURCE`.
    Any,
    /// `MPI_PROC_NULL`.
    Null,
    /// One of those two, from a tracer that writes both alike.
    AnyOrNull,
}

/// A request. Those that complete at once may share a handle, and are told apart by `place`, then
/// by age.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Request {
    pub handle: Handle,
    /// The address where the program keeps the handle, or 0 if the tracer does not say.
    pub place: i64,
}

/// Where a message goes or comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Envelope {
    pub peer: Peer,
    /// The tag, or [`ANY_TAG`](crate::trace::ANY_TAG).
    pub tag: i32,
}

/// One side of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Message {
    pub envelope: Envelope,
    /// The size of a send, or the room of a receive.
    pub bytes: u64,
}

/// A request that ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Completion {
    pub request: Request,
    /// The source and tag of its status, if known. They are read for wildcard receives only.
    pub matched: Option<Envelope>,
    /// Whether its status says so. It is read only after a [`Call::Cancel`].
    pub cancelled: bool,
}

/// The root of a collective.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// A rank of the communicator or remote group; 0 where the call has no root.
    Rank(u32),
    /// `MPI_ROOT`: on an intercommunicator, the caller.
    Caller,
    /// `MPI_PROC_NULL`: on an intercommunicator, another rank of the caller's group.
    Bystander,
}

/// One rank's part in a collective. Sizes count elements of `unit` bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Collective {
    pub kind: CollectiveKind,
    pub root: Root,
    /// The size of an element in reductions, and 1 in the others.
    pub unit: u64,
    /// The vector, or the caller's own block. Unused in `alltoallv` and `reduce_scatter`.
    pub count: u64,
    /// The block that comes from each peer. Only on an intercommunicator does it differ from `count`.
    pub incoming: u64,
    /// For each member: what `alltoallv` and the root of `scatterv` send, and the blocks of
    /// `allgatherv` and `reduce_scatter`.
    pub counts: Vec<u64>,
    /// For each member: what `alltoallv` and the root of `gatherv` receive.
    pub received: Vec<u64>,
    /// Whether the caller passed `MPI_IN_PLACE`.
    pub in_place: bool,
}

/// Who takes part in an access to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Independent,
    /// All who opened the file.
    Collective,
}

/// What can be done at once, begun as a request, or prepared as a persistent one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// A send or a receive, on a communicator.
    Message(Mode, Message),
    /// `MPI_Sendrecv`, on a communicator.
    Exchange { sent: Message, received: Message },
    /// On a communicator.
    Collective(Collective),
    /// A neighbourhood collective, on a communicator, as its messages. Their tags are below -1.
    Neighbours { received: Vec<Message>, sent: Vec<Message> },
    /// A one-sided transfer, on a window.
    Access { access: Access, target: Peer, bytes: u64 },
    /// On a file.
    File { direction: Direction, sharing: Sharing, bytes: u64 },
}

/// How an operation is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Blocking,
    Begun(Request),
    /// A persistent request, for [`Call::Start`].
    Prepared(Request),
}

/// A call that synchronises a window. No target means all of them, and groups hold ranks of the job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Synchronisation {
    Fence,
    Flush(Option<Peer>),
    Lock { target: Option<Peer>, exclusive: bool },
    Unlock(Option<Peer>),
    Post(Vec<u32>),
    Start(Vec<u32>),
    Complete,
    Wait,
}

/// What a rank did between `MPI_Init` and `MPI_Finalize`. A poll that found nothing is no call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Call<'a> {
    /// An operation on a communicator, window or file.
    Operation {
        form: Form,
        on: Handle,
        operation: Operation,
    },
    /// A request of which only a later [`Call::Reveal`] tells. Without one it is left out.
    BeginUnknown(Request),
    /// What the request of a [`Call::BeginUnknown`] was. It is still to be waited for.
    Reveal {
        request: Request,
        on: Handle,
        operation: Operation,
    },
    /// A request that a replay need not wait for, such as that of `MPI_Buffer_iflush`.
    BeginNothing(Request),
    /// A probe that found a message.
    Probe {
        comm: Handle,
        envelope: Envelope,
    },
    /// A wait or test of any kind, with the requests that it took.
    Wait(&'a [Completion]),
    /// The program saw that the requests had ended, and kept them.
    Peek(&'a [Completion]),
    /// The request had ended, unseen by the program.
    Settle(Completion),
    /// Starts persistent requests.
    Start(&'a [Request]),
    Cancel(Request),
    Free(Request),
    /// The request goes by another handle from now on, as a message does after `MPI_Imrecv`.
    Rename {
        from: Request,
        to: Request,
    },
    /// Declares a communicator, which takes no time. Members are ranks of the job, and only an
    /// intercommunicator has remote ones.
    Comm {
        handle: Handle,
        local: Vec<u32>,
        remote: Vec<u32>,
    },
    /// Forgets a communicator. Calls on an unknown one are marked as not modelled.
    CommFree(Handle),
    /// Makes a window, at the cost of a barrier.
    Window {
        handle: Handle,
        comm: Handle,
    },
    /// Frees a window, at the cost of a fence.
    WindowFree(Handle),
    Synchronise {
        window: Handle,
        call: Synchronisation,
    },
    /// Opens a file, at the cost of an empty collective write.
    FileOpen {
        handle: Handle,
        comm: Handle,
    },
    /// A collective call on a file that costs a barrier, such as `MPI_File_set_view`.
    FileAgree(Handle),
    /// Closes a file, at the cost of an empty collective write.
    FileClose(Handle),
    /// The phase of this name begins.
    Phase(String),
    /// A call that communicates and has no action, by its name.
    Unmodelled(String),
}
