//! Writes the native format.

use std::io::{self, Write};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::line::Line;
use crate::trace::action::{ANY_TAG, Peer, Quorum, Request, Transfer, WindowCall};
use crate::trace::action_name::blocking_or;
use crate::trace::call::{Call, CallSink, CollectiveCall, Declaration, Requests};
use crate::trace::rank_list::RankList;
use crate::trace::site::Position;
use crate::trace::whole::Trace;

/// Writes a trace in the native format, whole or a few ranks to a file.
pub struct NativeWriter<'t> {
    trace: &'t Trace,
}

impl<'t> NativeWriter<'t> {
    /// A writer of `trace`.
    pub fn new(trace: &'t Trace) -> Self {
        Self { trace }
    }

    /// Writes the header and the lines of these ranks.
    pub fn write(&self, mut ranks: Range<u32>, out: &mut impl Write) -> io::Result<()> {
        let trace = self.trace;
        trace.header().write(out)?;
        ranks.try_for_each(|rank| {
            trace.calls(rank, &mut NativeLines::new(&mut *out, rank, trace.ranks()))
        })
    }
}

/// An id for a request that is freed at once. No other may have it.
const SCRATCH_ID: u32 = u32::MAX;

/// Writes the calls of one rank as lines of the native format, without checking them. A file needs
/// its [`Header`](crate::trace::Header) first, and `out` should be buffered.
pub struct NativeLines<W> {
    out: W,
    line: Line,
    ranks: u32,
    /// By id, how long the lists of a communicator are, and its first member.
    communicators: FxHashMap<u32, (usize, u32)>,
}

impl<W: Write> NativeLines<W> {
    /// For `rank`, in a job of `ranks`.
    pub fn new(out: W, rank: u32, ranks: u32) -> Self {
        Self { out, line: Line::new(rank), ranks, communicators: FxHashMap::default() }
    }

    /// Gives back what it writes to.
    pub fn into_inner(self) -> W {
        self.out
    }

    fn collective(&mut self, call: &CollectiveCall, request: Request) {
        let declared = self.communicators.get(&call.communicator).copied();
        let (size, first) = declared.unwrap_or((self.ranks as usize, 0));
        let line = self.line.word(blocking_or(call.kind.immediate_name(), request));
        line.counts(call, size, 0);
        if call.kind.has_root() {
            line.peer(call.root.unwrap_or(Peer(first)));
        }
        // A side that the call leaves out takes the unit of the other.
        let has_received = call.received.count.is_some() || !call.received.counts.is_empty();
        let has_sent = call.sent.count.is_some() || !call.sent.counts.is_empty();
        let (sent, received) = (call.sent.unit.unwrap_or(1), call.received.unit.unwrap_or(1));
        let unit = if has_sent { sent } else { received }.max(1);
        let differs = has_received && received.max(1) != unit && !call.kind.has_one_datatype();
        line.option("unit=", (unit != 1).then_some(unit));
        line.option("runit=", differs.then_some(received.max(1)));
        if call.in_place {
            line.word("inplace");
        }
        line.communicator(call.communicator);
    }

    fn declaration(&mut self, declaration: &Declaration) {
        let line = &mut self.line;
        match declaration {
            Declaration::Communicator { id, members, remote } => {
                line.word(if remote.is_some() { "intercomm" } else { "comm" });
                line.number(*id).display(members);
                remote.as_ref().map(|remote| line.display(remote));
                let size = remote.as_ref().unwrap_or(members).len();
                self.communicators.insert(*id, (size, members.iter().next().unwrap_or(0)));
                line
            }
            Declaration::Window { id, communicator } => {
                line.word("window").number(*id).communicator(*communicator)
            }
            Declaration::Site(id, site) => {
                let function = site.function.as_deref().unwrap_or_default();
                line.word("site").number(*id).string(function).position(&site.position)
            }
            Declaration::Phase(None) => line.word("phase"),
            Declaration::Phase(Some(name)) => line.word("phase").string(name),
            Declaration::Threads(count) => line.word("threads").number(*count),
            Declaration::Measured(time) => line.word("measured").amount(time.0),
            Declaration::Approximation(approximation) => line.approximation(approximation),
        };
    }
}

impl<W: Write> CallSink for NativeLines<W> {
    fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
        let line = &mut self.line;
        let mut request = Request::Blocking;
        match call {
            Call::Init => _ = line.word("init"),
            Call::Finalize => _ = line.word("finalize"),
            Call::Compute(flops) => _ = line.word("compute").amount(flops.0),
            Call::Sleep(duration) => _ = line.word("sleep").amount(duration.0),
            Call::Message(transfer, how) => {
                request = *how;
                line.word(transfer.mode.name(request)).transfer(transfer);
            }
            Call::Exchange { send, receive, request: how } => {
                request = *how;
                line.word(blocking_or("isendrecv", request)).exchange(send, receive);
            }
            Call::Probe(pattern) => {
                line.word("probe").peer(pattern.peer).word("").tag(pattern.tag);
                line.communicator(pattern.communicator);
            }
            Call::Persistent(transfer, id) => {
                request = Request::Named(*id);
                line.word(transfer.mode.name(Request::Blocking)).join("_init").transfer(transfer);
            }
            Call::Start(ids) | Call::Free(ids) | Call::Test(Requests::Ids(ids, _))
                if ids.is_empty() =>
            {
                return Ok(());
            }
            Call::Start(ids) if ids.len() == 1 => _ = line.word("start").ids(ids),
            Call::Start(ids) => _ = line.word("startall").ids(ids),
            Call::Free(ids) => _ = line.word("free").ids(ids),
            Call::Wait(requests) => _ = line.word("wait").requests(requests),
            Call::Test(requests) => _ = line.word("test").requests(requests),
            Call::Collective(call, how) => {
                request = *how;
                self.collective(call, request);
            }
            Call::OneSided(window, call, how) => {
                if let Request::Named(_) = how {
                    request = *how;
                }
                line.one_sided(call).option("win=", Some(*window).filter(|window| *window != 0));
            }
            Call::File(access, how) => {
                request = *how;
                line.word(blocking_or(access.immediate_name(), request)).number(access.bytes.0);
                line.communicator(access.communicator.unwrap_or(0));
            }
            Call::Declare(declaration) => self.declaration(declaration),
            Call::Location(site) if site.position != Position::Unknown => {
                line.word("location").position(&site.position);
            }
            Call::Unmodelled(name) => _ = line.word("unmodelled").string(name),
            Call::Location(_) | Call::Ignored => return Ok(()),
        }
        let id = match request {
            Request::Blocking | Request::Anonymous => None,
            Request::Named(id) => Some(id),
            Request::Dropped => Some(SCRATCH_ID),
        };
        self.line.option("req=", id).option("at=", site).end(&mut self.out)?;
        if request == Request::Dropped {
            self.line.word("free").ids(&[SCRATCH_ID]).end(&mut self.out)?;
        }
        Ok(())
    }
}

/// The fields that only the native format has, or spells in its own way.
impl Line {
    #[inline]
    fn peer(&mut self, peer: Peer) -> &mut Self {
        match peer {
            Peer::ANY => self.word("any"),
            Peer::NULL => self.word("null"),
            Peer::UNDECIDED => self.word("-333"),
            Peer(rank) => self.number(rank),
        }
    }

    /// Adds a tag to the last word.
    #[inline]
    fn tag(&mut self, tag: i32) -> &mut Self {
        if tag == ANY_TAG { self.join("any") } else { self.join(itoa::Buffer::new().format(tag)) }
    }

    #[inline]
    fn communicator(&mut self, id: u32) -> &mut Self {
        self.option("comm=", (id != 0).then_some(id))
    }

    fn ids(&mut self, ids: &[u32]) -> &mut Self {
        self.option("req=", ids.iter().copied())
    }

    #[inline]
    fn transfer(&mut self, transfer: &Transfer) -> &mut Self {
        self.peer(transfer.peer).word("").tag(transfer.tag).size(transfer);
        self.communicator(transfer.communicator)
    }

    fn exchange(&mut self, send: &Transfer, receive: &Transfer) -> &mut Self {
        self.size(send).peer(send.peer).size(receive).peer(receive.peer);
        self.word("stag=").tag(send.tag).word("rtag=").tag(receive.tag);
        self.communicator(send.communicator)
    }

    /// Completes the verb `wait` or `test`, and adds its fields.
    fn requests(&mut self, requests: &Requests) -> &mut Self {
        let ending = |quorum: &Quorum| ["all", "any", "some"][*quorum as usize];
        match requests {
            Requests::Ids(ids, _) if ids.is_empty() => self.join("all").number(0),
            Requests::Ids(ids, Quorum::All) if ids.len() == 1 => self.ids(ids),
            Requests::Ids(ids, quorum) => self.join(ending(quorum)).ids(ids),
            Requests::Pending(quorum) => self.join(ending(quorum)),
            Requests::Counted { count, ids } => self.join("all").number(*count).ids(ids),
            Requests::OneOf(size) => self.join("any").number(*size),
            Requests::Oldest(key) => {
                self.peer(key.source).peer(key.destination).word("").tag(key.tag)
            }
            Requests::Newest => self,
        }
    }

    fn one_sided(&mut self, call: &WindowCall) -> &mut Self {
        self.word(call.name());
        match *call {
            WindowCall::Access(_, target, bytes) => self.peer(target).number(bytes.0),
            WindowCall::Flush(Some(target)) | WindowCall::Unlock(Some(target)) => {
                self.peer(Peer(target))
            }
            WindowCall::Lock { target: Some(target), exclusive } => {
                self.peer(Peer(target)).word(if exclusive { "exclusive" } else { "shared" })
            }
            WindowCall::Post(ref ranks) | WindowCall::Start(ref ranks) if !ranks.is_empty() => {
                self.display(RankList::from(&**ranks))
            }
            _ => self,
        }
    }
}
