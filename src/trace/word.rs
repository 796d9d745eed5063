//! How an action is stored: one 16-byte word a line, and a side table for what does not fit.
//!
//! Reading rewrites the words in place, so that a trace never needs more memory than its final
//! form. That is why the type also has variants which no finished trace holds.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::action::{Action, Marker, Mode, Operation, Peer, Quorum, Request, Transfer};
use crate::queues::QueueKey;
use crate::units::{Bytes, Duration, Flops};

#[derive(Debug, Clone, Copy)]
pub(super) enum Word {
    Marker(Marker),
    Compute(Flops),
    Sleep(Duration),
    /// `form` holds the mode and the kind of request; `route` the communicator and the peer.
    Transfer {
        form: u8,
        slot: u16,
        route: u32,
        tag: i32,
        bytes: u32,
    },
    Wait(u32),
    WaitAnonymous(u32),
    Operation {
        index: u32,
        request: Request,
    },

    /// Scanned: a common verb with a few small numbers. See [`super::common_line::Short`].
    Short {
        shape: u8,
        extra: u16,
        numbers: [i32; 3],
    },
    /// Scanned: any other line, by the number of its text.
    Text(u32),
    /// A `comm` or `window` line, with the job-wide number of what it declares.
    Declaration {
        window: bool,
        local: u32,
        global: u32,
    },
    /// `wait` or `test` with `SRC DST TAG`.
    Keyed {
        test: bool,
        key: Key,
    },
    /// Any other call on requests. `ids` is a position in the rank's lists of ids.
    RequestCall {
        call: RequestCall,
        count: u32,
        ids: u32,
    },
    /// `send_init` or `recv_init`; `index` is that of an [`Operation::WideTransfer`].
    Persistent {
        id: u32,
        index: u32,
    },
}

const _: () = assert!(size_of::<Word>() == 16);

/// What SimGrid's waits know a request by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub source: Peer,
    pub destination: Peer,
    pub tag: i32,
}

impl QueueKey for Key {
    #[inline(always)]
    fn folded(self) -> u64 {
        u64::from(self.source.0) << 42
            ^ u64::from(self.destination.0) << 21
            ^ u64::from(self.tag as u32)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestCall {
    /// `wait` without fields.
    WaitNewest,
    /// `test` without fields.
    TestNewest,
    Wait(Quorum),
    Test(Quorum),
    Start,
    Free,
}

/// The `count` or `ids` of a [`Word::RequestCall`] whose line has none.
pub(super) const ABSENT: u32 = u32::MAX;

/// By `mode as usize`, padded so that any three bits are an index.
const MODES: [Mode; 8] = {
    use Mode::{BufferedSend, PolledReceive, Receive, Send, SynchronousSend};
    [Send, SynchronousSend, BufferedSend, Receive, PolledReceive, Send, Send, Send]
};

impl Word {
    /// The action of a lowered word.
    #[inline(always)]
    pub fn action<'t>(self, operation: impl FnOnce(usize) -> &'t Operation) -> Action<'t> {
        match self {
            Self::Marker(marker) => Action::Marker(marker),
            Self::Compute(flops) => Action::Compute(flops),
            Self::Sleep(duration) => Action::Sleep(duration),
            Self::Wait(slot) => Action::Wait(slot),
            Self::WaitAnonymous(count) => Action::WaitAnonymous(count),
            Self::Transfer { form, slot, route, tag, bytes } => {
                let transfer = Transfer {
                    mode: MODES[usize::from(form >> 2 & 7)],
                    peer: Peer(route & 0xff_ffff),
                    tag,
                    communicator: route >> 24,
                    bytes: if bytes == u32::MAX { Transfer::ANY_SIZE } else { Bytes(bytes.into()) },
                };
                let request = match form & 3 {
                    0 => Request::Blocking,
                    1 => Request::Anonymous,
                    2 => Request::Named(slot.into()),
                    _ => Request::Dropped,
                };
                Action::Transfer(transfer, request)
            }
            Self::Operation { index, request } => match operation(index as usize) {
                Operation::WideTransfer(transfer) => Action::Transfer(*transfer, request),
                other => Action::Operation(super::OperationRef(other), request),
            },
            _ => Action::Marker(Marker::Bookkeeping),
        }
    }
}

/// The side table of a run of ranks. Equal operations are stored once.
#[derive(Debug, Default)]
pub(super) struct Table(IndexSet<Operation, FxBuildHasher>);

impl Table {
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.0.iter()
    }

    pub fn get(&self, index: usize) -> &Operation {
        &self.0[index]
    }

    #[inline(always)]
    pub fn action(&self, word: Word) -> Action<'_> {
        word.action(|index| self.get(index))
    }

    pub fn index(&mut self, operation: Operation) -> u32 {
        self.0.insert_full(operation).0 as u32
    }

    pub fn operation(&mut self, operation: Operation, request: Request) -> Word {
        Word::Operation { index: self.index(operation), request }
    }

    #[inline(always)]
    pub fn transfer(&mut self, transfer: Transfer, request: Request) -> Word {
        inline(transfer, request)
            .unwrap_or_else(|| self.operation(Operation::WideTransfer(transfer), request))
    }

    /// The word of the same call, completed through `request`.
    #[inline(always)]
    pub fn with_request(&mut self, word: Word, request: Request) -> Word {
        if let (Word::Transfer { form, route, tag, bytes, .. }, Some((kind, slot))) =
            (word, inline_request(request))
        {
            return Word::Transfer { form: form & !3 | kind, slot, route, tag, bytes };
        }
        match (word, self.action(word)) {
            (_, Action::Transfer(transfer, _)) => self.transfer(transfer, request),
            (Word::Operation { index, .. }, _) => Word::Operation { index, request },
            _ => word,
        }
    }
}

#[inline(always)]
fn inline_request(request: Request) -> Option<(u8, u16)> {
    Some(match request {
        Request::Blocking => (0, 0),
        Request::Anonymous => (1, 0),
        Request::Named(slot) => (2, u16::try_from(slot).ok()?),
        Request::Dropped => (3, 0),
    })
}

#[inline(always)]
fn inline(transfer: Transfer, request: Request) -> Option<Word> {
    let (kind, slot) = inline_request(request)?;
    let bytes = match transfer.bytes {
        Transfer::ANY_SIZE => u32::MAX,
        Bytes(bytes) => u32::try_from(bytes).ok().filter(|bytes| *bytes != u32::MAX)?,
    };
    let route = u32::from(u8::try_from(transfer.communicator).ok()?) << 24 | transfer.peer.0;
    let form = (transfer.mode as u8) << 2 | kind;
    Some(Word::Transfer { form, slot, route, tag: transfer.tag, bytes })
}
