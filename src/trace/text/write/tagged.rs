//! Writes the tagged dialect, as far as SimGrid's own replay gives it the same meaning.

use std::io::{self, Write};
use std::ops::Range;

use super::line::Line;
use super::tagged_requests::{Key, Lacks, Pending, Wait};
use crate::trace::action::{ActionId, Mode, Peer, Quorum, Request, Transfer};
use crate::trace::call::{Buffer, Call, CallSink, CollectiveCall, Declaration, Requests};
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::site::Position;
use crate::trace::source::lines::HIDDEN_LINE;
use crate::trace::whole::Trace;
use crate::units::Bytes;

/// Why a trace was not written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The output failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The dialect has no way to say what an action does.
    #[error(transparent)]
    Inexpressible(TraceError),
}

impl From<Lacks> for io::Error {
    fn from(lacks: Lacks) -> Self {
        Self::new(io::ErrorKind::Unsupported, lacks)
    }
}

/// SimGrid's counts are 32-bit.
const LARGEST_COUNT: u64 = i32::MAX as u64;
const TOO_LARGE: Lacks = Lacks("a message of 2 GiB or more");
/// The id of `MPI_BYTE`. It is the default, but without it a short message reads as a classic one.
const BYTE: &str = "6";

/// Writes the lines of some ranks in the tagged dialect.
pub fn write_tagged(
    trace: &Trace,
    ranks: Range<u32>,
    out: &mut impl Write,
) -> Result<(), WriteError> {
    for rank in ranks {
        let mut lines = TaggedLines::begin(&mut *out, rank, trace.ranks())?;
        let mut cursor = trace.cursor(rank);
        if let Err(error) = trace.play(rank, &mut cursor, &mut lines) {
            let Lacks(what) = error.downcast()?;
            let action = ActionId { rank, index: cursor.index() };
            let fault = Fault::new(TraceProblem::Inexpressible(what), [action]);
            return Err(WriteError::Inexpressible(trace.source().show(fault)));
        }
        lines.end()?;
    }
    Ok(())
}

/// Writes the calls of one rank in the tagged dialect. A call that the dialect cannot express is an
/// error of kind [`Unsupported`](io::ErrorKind::Unsupported). `out` should be buffered.
pub struct TaggedLines<W> {
    out: W,
    line: Line,
    rank: u32,
    ranks: u32,
    pending: Pending,
}

impl<W: Write> TaggedLines<W> {
    /// Writes the `init` of `rank`, in a job of `ranks`. SimGrid needs it before anything else.
    pub fn begin(mut out: W, rank: u32, ranks: u32) -> io::Result<Self> {
        let mut line = Line::new(rank);
        line.word("init").end(&mut out)?;
        Ok(Self { out, line, rank, ranks, pending: Pending::default() })
    }

    /// Writes the rank's `finalize`.
    pub fn end(mut self) -> io::Result<()> {
        // SimGrid cancels what is left, where mpireplay waits for it.
        if !self.pending.is_empty() {
            self.wait(Wait::All)?;
        }
        self.line.word("finalize").end(&mut self.out)
    }

    #[inline]
    fn transfer(&mut self, transfer: &Transfer, request: Request) -> io::Result<()> {
        let receives = transfer.mode.receives();
        if transfer.peer == Peer::NULL {
            return Ok(());
        } else if transfer.communicator != 0 {
            return Err(Lacks("a communicator").into());
        } else if !receives && transfer.mode != Mode::Send {
            return Err(Lacks("a synchronous or buffered send").into());
        } else if !receives && transfer.bytes.0 > LARGEST_COUNT {
            return Err(TOO_LARGE.into());
        }
        let (rank, tag) = (self.rank.into(), transfer.tag);
        let peer = transfer.peer.rank().map_or(-555, i64::from);
        let key = match peer {
            _ if !receives => (rank, peer, tag),
            // SimGrid files a receive from any source under -556.
            ..0 => (-556, rank, tag),
            _ => (peer, rank, tag),
        };
        self.pending.add(key, request);
        let capped = Transfer { bytes: transfer.bytes.min(Bytes(LARGEST_COUNT)), ..*transfer };
        self.line.word(transfer.mode.name(request)).number(peer).number(tag).size(&capped);
        self.line.word(BYTE).end(&mut self.out)
    }

    fn exchange(&mut self, send: &Transfer, receive: &Transfer) -> io::Result<()> {
        const IDS: [u32; 2] = [u32::MAX - 1, u32::MAX];
        // SimGrid would skip a `sendRecv` with oneself.
        let is_with_self = [send.peer.0, receive.peer.0] == [self.rank; 2];
        let is_plain = |half: &Transfer| {
            half.tag == 0
                && half.communicator == 0
                && half.peer.rank().is_some()
                && half.bytes.0 <= LARGEST_COUNT
        };
        if is_plain(send) && is_plain(receive) && !is_with_self {
            self.line.word("sendRecv").size(send).number(send.peer.0);
            self.line.size(receive).number(receive.peer.0);
            return self.line.word(BYTE).word(BYTE).end(&mut self.out);
        }
        self.transfer(send, Request::Named(IDS[0]))?;
        self.transfer(receive, Request::Named(IDS[1]))?;
        let order = if is_with_self { IDS } else { [IDS[1], IDS[0]] };
        let wait = self.pending.wait(&order, 0)?;
        self.wait(wait)
    }

    fn wait(&mut self, wait: Wait) -> io::Result<()> {
        match wait {
            Wait::All => self.line.word("waitall").end(&mut self.out),
            Wait::Each(keys) => keys.into_iter().try_for_each(|key| self.keyed("wait", key)),
        }
    }

    fn keyed(&mut self, verb: &str, (source, destination, tag): Key) -> io::Result<()> {
        self.line.word(verb).number(source).number(destination).number(tag).end(&mut self.out)
    }

    fn collective(&mut self, call: &CollectiveCall) -> io::Result<()> {
        if call.communicator != 0 {
            return Err(Lacks("a communicator").into());
        } else if call.kind == Kind::ReduceScatterBlock {
            let counts = vec![call.sent.count.unwrap_or(0); self.ranks as usize];
            let sent = Buffer { counts, ..call.sent.clone() };
            return self.collective(&CollectiveCall {
                kind: Kind::ReduceScatter,
                sent,
                ..call.clone()
            });
        }
        let own = if call.kind == Kind::Allgatherv { &call.received } else { &call.sent };
        let block = call.sent.count.unwrap_or(0);
        let largest = own.counts.iter().copied().fold(block, u64::max);
        if largest.saturating_mul(own.unit.unwrap_or(1)) > LARGEST_COUNT {
            return Err(TOO_LARGE.into());
        }
        let (sent, received) = (datatype(&call.sent)?, datatype(&call.received)?);
        let name =
            if call.kind == Kind::ReduceScatter { "reducescatter" } else { call.kind.name() };
        self.line.word(name).counts(call, self.ranks as usize, block);
        if call.kind.has_root() {
            self.line.number(call.root.map_or(0, |root| root.0));
        }
        match call.kind {
            Kind::Barrier => {}
            kind if kind.has_one_datatype() => _ = self.line.word(sent),
            _ => _ = self.line.word(sent).word(received),
        }
        self.line.end(&mut self.out)
    }
}

/// The id of one of SimGrid's datatypes that has the size of these elements.
fn datatype(side: &Buffer) -> Result<&'static str, Lacks> {
    match side.unit {
        Some(1) => Ok(BYTE),
        Some(2) => Ok("3"),
        Some(4) => Ok("1"),
        Some(8) => Ok("0"),
        Some(16) => Ok("14"),
        Some(32) => Ok("27"),
        _ => Err(Lacks("an element of this size")),
    }
}

impl<W: Write> CallSink for TaggedLines<W> {
    #[inline]
    fn put(&mut self, call: &Call, _site: Option<u32>) -> io::Result<()> {
        let lacks = |what| Err(Lacks(what).into());
        match call {
            Call::Init | Call::Finalize | Call::Ignored => Ok(()),
            Call::Compute(flops) => self.line.word("compute").amount(flops.0).end(&mut self.out),
            Call::Sleep(duration) => self.line.word("sleep").amount(duration.0).end(&mut self.out),
            Call::Message(transfer, request) => self.transfer(transfer, *request),
            Call::Exchange { send, receive, request: Request::Blocking } => {
                self.exchange(send, receive)
            }
            Call::Collective(call, Request::Blocking) => self.collective(call),
            Call::Wait(requests) => {
                let wait = match requests {
                    Requests::Pending(Quorum::All) => self.pending.wait_all(),
                    Requests::Ids(ids, Quorum::All) => self.pending.wait(ids, 0)?,
                    Requests::Counted { count, ids } => self.pending.wait(ids, *count)?,
                    _ => return lacks("a waitany or waitsome"),
                };
                self.wait(wait)
            }
            Call::Test(Requests::Ids(ids, _)) if ids.len() == 1 => {
                self.pending.test(ids[0])?.map_or(Ok(()), |key| self.keyed("test", key))
            }
            Call::Location(site) => match &site.position {
                place @ Position::Source { file, .. } if !file.contains(char::is_whitespace) => {
                    self.line.word("location").position(place).end(&mut self.out)
                }
                _ => Ok(()),
            },
            Call::Declare(declaration) => match &**declaration {
                Declaration::Approximation(approximation) => {
                    self.out.write_all(HIDDEN_LINE.as_bytes())?;
                    self.line.approximation(approximation).end(&mut self.out)
                }
                // The calls that depend on a declaration are refused, and the others are remarks.
                _ => Ok(()),
            },
            Call::Test(_) => lacks("a test of several requests"),
            Call::Exchange { .. } | Call::Collective(..) => {
                lacks("a non-blocking collective or exchange")
            }
            Call::Persistent(..) | Call::Start(_) | Call::Free(_) => {
                lacks("a persistent or freed request")
            }
            Call::Probe(_) => lacks("a probe"),
            Call::OneSided(..) => lacks("one-sided communication"),
            Call::File(..) => lacks("file access"),
            Call::Unmodelled(_) => lacks("a call that is not modelled"),
        }
    }
}
