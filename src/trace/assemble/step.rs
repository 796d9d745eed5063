//! What a line becomes on its way from the draft to the store.

use super::scope::{RankState, Scope};
use crate::trace::action::{Peer, Request, Transfer, WindowCall};
use crate::trace::call::{Call, Declaration, Key, Requests};
use crate::trace::caveat::Doubts;
use crate::trace::draft::DraftReader;
use crate::trace::error::{Fault, TraceError};
use crate::trace::site::SiteId;
use crate::trace::store::Prepared;
use crate::units::{Bytes, Duration, Flops};

/// Gives the lines of a draft their meaning.
pub(in crate::trace) trait Decoder {
    /// The answer is kept for the line's repeats, until something that it asked of `scope` changes.
    fn decode(&self, line: &[u8], scope: &mut dyn Scope) -> Result<Decoded, TraceError>;

    /// The fault of a line that could not be decoded or lowered.
    fn blame(&self, fault: Fault, _is_last_of_rank: bool) -> Fault {
        fault
    }
}

/// A call, and what else its line says.
#[derive(Debug)]
pub(in crate::trace) struct Decoded {
    pub call: Call,
    /// The rank's id of its site.
    pub site: Option<u32>,
    pub doubts: Doubts,
    /// For `init`: the bytes in an element of the rank's default datatype from here on.
    pub default_unit: u64,
    /// Whether it is SimGrid's record of the start of a persistent request.
    pub is_start: bool,
}

impl Decoded {
    #[inline]
    pub fn new(call: Call) -> Self {
        Self { call, site: None, doubts: Doubts::default(), default_unit: 1, is_start: false }
    }
}

/// A line that is checked, and has the job-wide numbers of whatever it names.
#[derive(Debug)]
pub(super) struct Lowered {
    pub step: Step,
    pub site: Option<SiteId>,
    pub doubts: Doubts,
}

/// What is left to do each time that a line comes.
#[derive(Debug)]
#[repr(u8)]
pub(super) enum Step {
    /// A call that no wait refers to.
    Call(Prepared, Request),
    Post(Post),
    /// A wait for the oldest anonymous request with this key.
    WaitOldest(Key),
    Wait(Requests),
    Test(Requests),
    Persistent(Transfer, u32),
    Start(Vec<u32>),
    Free(Vec<u32>),
    /// A one-sided call that opens or closes an epoch on this window.
    Epoch(u32, WindowCall),
    Compute(Flops),
    Sleep(Duration),
    Init {
        default_unit: u64,
    },
    Finalize,
    Declare(Box<Declaration>),
    Location(SiteId, Prepared),
    Skipped(String),
    Ignored,
}

/// The key of a request that no wait of SimGrid's can name.
pub(super) const NO_KEY: Key = Key { source: Peer::ANY, destination: Peer::ANY, tag: 0 };

/// A call that makes a request.
#[derive(Debug)]
pub(super) struct Post {
    pub call: Prepared,
    /// `None` for an anonymous request.
    pub id: Option<u32>,
    /// What a wait knows an anonymous request by.
    pub key: Key,
    pub origin: Origin,
    /// The size of a single message; `None` for any other call.
    pub bytes: Option<Bytes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Send,
    Receive,
    /// SimGrid's `Start` of a send.
    StartedSend,
    /// SimGrid's `Start` of a receive, which lacks the source that its wait has.
    StartedReceive,
    /// An `isendRecv`, which lacks the tag that its wait has.
    Exchange,
    Other,
}

impl Origin {
    pub fn sends(self) -> bool {
        matches!(self, Self::Send | Self::StartedSend)
    }
}

/// How a line that has come before can be written without looking at its [`Step`].
#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Shortcut {
    #[default]
    None,
    /// It is always this word.
    Word(u32),
    /// It is this word, with a request that is only counted.
    Count { word: u32, origin: Origin },
    /// It is this word, with the request that this lane then holds.
    Post { word: u32, lane: u16, call: u16 },
    /// It waits for the request that this lane holds.
    Wait { lane: u16 },
}

/// What a run of repeated lines is written from.
pub(super) struct Repeats<'r> {
    /// The index of the first.
    pub index: u32,
    /// By the number of each line, its shortcut and its site.
    pub shortcuts: &'r [(Shortcut, Option<SiteId>)],
    pub state: &'r RankState,
}

/// Why a pass over a rank ended early.
#[derive(Debug)]
pub(super) enum Stop {
    Fault(Box<Fault>),
    /// What a line does to the rank's requests depends on later lines.
    NeedsSurvey,
}

impl From<TraceError> for Stop {
    fn from(error: TraceError) -> Self {
        Self::Fault(Box::new(error.into()))
    }
}

/// What a pass over a rank does with its lines.
pub(super) trait Visitor {
    /// Takes a computation that fits one word. Most passes have no use for it.
    #[inline(always)]
    fn whole_flops(&mut self, _flops: u32, _site: Option<SiteId>) {}

    /// Takes the line with this index.
    fn line(&mut self, index: u32, line: &mut Lowered, site: Option<SiteId>) -> Result<(), Stop>;

    /// How the repeats of a line that it has just taken can be taken quickly.
    fn shortcut(&mut self, _line: &Lowered) -> Shortcut {
        Shortcut::None
    }

    /// Takes the next lines for as long as they are whole flops or have shortcuts, and counts them.
    fn repeats(&mut self, _reader: &mut DraftReader<'_>, _repeats: Repeats<'_>) -> u32 {
        0
    }

    /// Takes a bad line, which the walker skips if the pass goes on.
    fn fault(&mut self, fault: Fault) -> Result<(), Stop> {
        Err(Stop::Fault(Box::new(fault)))
    }

    /// Is called every few thousand lines.
    fn make_room(&mut self) -> Result<(), TraceError> {
        Ok(())
    }
}
