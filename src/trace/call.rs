//! What a rank does, as its program says it: the input of every trace, whatever the format.
//!
//! A [`Call`] is one line of the native format. Its ids of requests, communicators, windows and
//! sites are the rank's own, and its peers and roots are ranks of the whole job. Building a trace
//! turns each call into one [`Action`](super::Action).

use std::io;

use serde::{Deserialize, Serialize};

use super::action::{FileAccess, Peer, Quorum, Request, Transfer, WindowCall};
use super::caveat::Approximation;
use super::collective_kind::CollectiveKind;
use super::rank_list::RankList;
use super::site::Site;
use crate::units::{Duration, Flops};

/// One call of one rank. In a [`Request::Named`], the number is the rank's id for the request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Call {
    /// `MPI_Init`.
    Init,
    /// `MPI_Finalize`.
    Finalize,
    /// Occupies a core.
    Compute(Flops),
    /// Lets time pass.
    Sleep(Duration),
    /// Sends or receives one message.
    Message(Transfer, Request),
    /// `MPI_Sendrecv`. Both halves are on the communicator of `send`.
    Exchange {
        /// The half that sends.
        send: Transfer,
        /// The half that receives.
        receive: Transfer,
        /// How the two complete.
        request: Request,
    },
    /// Waits until a message that fits this receive has been sent.
    Probe(Transfer),
    /// Makes the persistent request with this id.
    Persistent(Transfer, u32),
    /// Starts the persistent requests with these ids.
    Start(Vec<u32>),
    /// Gives up the requests with these ids.
    Free(Vec<u32>),
    /// Waits for requests.
    Wait(Requests),
    /// Polls requests once.
    Test(Requests),
    /// A collective call.
    Collective(Box<CollectiveCall>, Request),
    /// A one-sided call on the window with this id. The groups of `Complete` and `Wait` are left
    /// empty, and an access that has no request of its own is `Dropped`.
    OneSided(u32, WindowCall, Request),
    /// Reads or writes a file.
    File(FileAccess, Request),
    /// Declares something. It takes no time.
    Declare(Box<Declaration>),
    /// Gives the site of the next call, as SimGrid's `location` does.
    Location(Box<Site>),
    /// A call of this name that communicates, but has no model.
    Unmodelled(String),
    /// A call that has no effect on a replay.
    Ignored,
}

/// Which requests a wait or test is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Requests {
    /// Those with these ids.
    Ids(Vec<u32>, Quorum),
    /// All that are pending, or any of the anonymous ones.
    Pending(Quorum),
    /// `waitall N`: any `count` of the anonymous requests, and those with these ids.
    Counted {
        /// How many anonymous requests.
        count: u32,
        /// The named ones.
        ids: Vec<u32>,
    },
    /// `waitAny N`: one of the anonymous requests, from an array of this size.
    OneOf(u32),
    /// The oldest anonymous request with this key.
    Oldest(Key),
    /// The newest anonymous request.
    Newest,
}

/// What SimGrid's waits know a request by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    /// The rank that sends.
    pub source: Peer,
    /// The rank that receives.
    pub destination: Peer,
    /// The tag.
    pub tag: i32,
}

/// What a rank says about itself, or about the ids in its later calls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Declaration {
    /// A communicator. Declarations with the same members pair up in order.
    Communicator {
        /// From 1, as 0 is the whole job.
        id: u32,
        /// The members, or the rank's own group of an intercommunicator.
        members: RankList,
        /// The other group of an intercommunicator.
        remote: Option<RankList>,
    },
    /// A window. Those of one communicator pair up in order.
    Window {
        /// The rank's id for it.
        id: u32,
        /// The rank's id of its communicator.
        communicator: u32,
    },
    /// The site with this id.
    Site(u32, Site),
    /// The phase that the rank is in from here on, if any.
    Phase(Option<String>),
    /// How many threads the rank computes with.
    Threads(u32),
    /// How long the rank ran when it was traced.
    Measured(Duration),
    /// Something that the trace's maker had to assume.
    Approximation(Approximation),
}

impl From<Declaration> for Call {
    fn from(declaration: Declaration) -> Self {
        Self::Declare(Box::new(declaration))
    }
}

/// A collective call. What MPI ignores on the calling rank may be left at its default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CollectiveCall {
    /// Which collective.
    pub kind: CollectiveKind,
    /// The rank's id of the communicator.
    pub communicator: u32,
    /// The root; `None` for the first member, or if there is no root. On an intercommunicator, the
    /// other ranks of the root's group have [`Peer::NULL`].
    pub root: Option<Peer>,
    /// What the rank sends. It is the only buffer of `bcast`, and of the reductions: a list for
    /// `reduce_scatter`, and one member's block for `reduce_scatter_block`.
    pub sent: Buffer,
    /// The room that it offers, in the gathers, scatters and all-to-alls.
    pub received: Buffer,
    /// What it computes after a reduction.
    pub flops: Flops,
    /// Whether it passed `MPI_IN_PLACE`.
    pub in_place: bool,
}

impl CollectiveCall {
    /// A call without data.
    pub fn new(kind: CollectiveKind, communicator: u32) -> Self {
        Self {
            kind,
            communicator,
            root: None,
            sent: Buffer::default(),
            received: Buffer::default(),
            flops: Flops::ZERO,
            in_place: false,
        }
    }
}

/// One side of a collective call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    /// Elements in the vector, or in each member's block; `None` if the call does not say.
    pub count: Option<u64>,
    /// Elements for each member, where the call has a list. On an intercommunicator they are for the
    /// other group, except in `reduce_scatter`.
    pub counts: Vec<u64>,
    /// Bytes in an element; `None` if that was not recorded.
    pub unit: Option<u64>,
}

impl Buffer {
    /// `count` elements of `unit` bytes.
    pub fn block(count: u64, unit: u64) -> Self {
        Self { count: Some(count), counts: Vec::new(), unit: Some(unit) }
    }

    /// So many elements of `unit` bytes for each member.
    pub fn list(counts: Vec<u64>, unit: u64) -> Self {
        Self { count: None, counts, unit: Some(unit) }
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::list(Vec::new(), 1)
    }
}

/// Takes the calls of one rank, in order: a builder of a trace, or a writer of its text.
pub trait CallSink {
    /// Takes the next call, and the id of its site if it has one.
    fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()>;

    /// Takes the next call, which has no site.
    fn push(&mut self, call: &Call) -> io::Result<()> {
        self.put(call, None)
    }
}
