//! Turns the records of one rank into calls for the translator.

use rustc_hash::FxHashMap;

use super::datatypes::{Certainty, Datatypes};
use super::fields::{Ints, Status};
use super::file::{RankFile, Stamp, Timed};
use super::groups::{Groups, Members};
use super::record::{Data, Record, Side, Start};
use super::survey::{Membership, Survey};
use super::{OWN_COMMUNICATOR, WORLD, has_untraced_copies};
use crate::calls::{Call, Completion, Envelope, Form, Message, Operation, Peer, Request};
use crate::diagnostic::excerpt;
use crate::import::error::Stop;
use crate::import::feed::Feed;
use crate::import::loss::Loss;
use crate::trace::{ANY_TAG, Mode, Position, Site};

const NULL_REQUEST: i32 = 1;
/// Any source or tag. MPICH's `MPI_PROC_NULL` has this number too.
const ANY: i32 = -1;

/// The state of one rank while its records are read.
pub(super) struct Rank<'a, 'f, 't> {
    pub feed: &'a mut Feed<'f, 't>,
    pub survey: Option<&'a Survey>,
    pub datatypes: Datatypes,
    pub groups: Groups,
    pub communicators: FxHashMap<u16, Membership>,
    /// The members of each window.
    pub windows: FxHashMap<u16, Members>,
    pub has_untraced_copies: bool,
    /// The names of the program's functions, until each has been given a site.
    functions: FxHashMap<u64, String>,
    sites: FxHashMap<u64, Option<u32>>,
    clock: Clock,
    /// The thread that communicates.
    thread: Option<u16>,
    is_finalized: bool,
    completions: Vec<Completion>,
}

pub(super) fn read(
    world: &Members,
    survey: Option<&Survey>,
    feed: &mut Feed<'_, '_>,
) -> Result<(), Stop> {
    let mut file = RankFile::open(feed.file())?;
    if !file.tables.untraced.is_empty() {
        feed.lose(Loss::Untraced);
    }
    let everyone = Membership { members: world.clone(), position: feed.rank() };
    let alone = Membership { members: [feed.rank()].into(), position: 0 };
    let mut rank = Rank {
        feed,
        survey,
        datatypes: Datatypes::new(&file.tables.datatype_sizes),
        groups: Groups::default(),
        communicators: [(WORLD, everyone), (OWN_COMMUNICATOR, alone)].into_iter().collect(),
        windows: FxHashMap::default(),
        has_untraced_copies: has_untraced_copies(&file.tables.untraced),
        functions: std::mem::take(&mut file.tables.functions),
        sites: FxHashMap::default(),
        clock: Clock::default(),
        thread: None,
        is_finalized: false,
        completions: Vec::new(),
    };
    file.for_each_record(|timed| rank.follow(timed))
}

/// Undoes the wrapping of a stamp's seconds.
#[derive(Default)]
struct Clock {
    last: Option<u16>,
    seconds: i64,
}

impl Clock {
    /// Threads may write their records a little out of order, which is no wrap.
    #[inline]
    fn seconds(&mut self, stamp: Stamp) -> f64 {
        const DISORDER: u16 = 600;
        let last = self.last.replace(stamp.seconds).unwrap_or(stamp.seconds);
        let step = stamp.seconds.wrapping_sub(last).wrapping_add(DISORDER);
        self.seconds += i64::from(step) - i64::from(DISORDER);
        self.seconds as f64 + f64::from(stamp.nanoseconds) * 1e-9
    }
}

fn request(id: i32) -> Request {
    Request { handle: id.into(), place: 0 }
}

/// Any negative destination is `MPI_PROC_NULL`, which is stored as the library's own number.
pub(super) fn destination(rank: i32) -> Peer {
    u32::try_from(rank).map_or(Peer::Null, Peer::Rank)
}

fn matched(status: Status) -> Envelope {
    Envelope { peer: destination(status.source), tag: status.tag }
}

/// What a receive matched, or what it asked for if there is no status.
fn source(peer: i32, tag: i32, status: Option<Status>) -> Envelope {
    match status {
        Some(status) if peer == ANY || (peer >= 0 && tag == ANY) => matched(status),
        _ => Envelope {
            peer: if peer == ANY { Peer::AnyOrNull } else { destination(peer) },
            tag: if tag == ANY { ANY_TAG } else { tag },
        },
    }
}

/// A request whose status is not known is taken as cancelled, if the program tried to.
fn completion(id: i32, status: Option<Status>) -> Completion {
    let cancelled = status.is_none_or(|status| status.cancelled);
    Completion { request: request(id), matched: status.map(matched), cancelled }
}

impl Rank<'_, '_, '_> {
    #[inline]
    fn follow(&mut self, Timed { offset, thread, times, record }: Timed<'_>) -> Result<(), Stop> {
        if self.is_finalized {
            return Ok(());
        }
        self.feed.offset = offset;
        let times = times.map(|stamps| stamps.map(|stamp| self.clock.seconds(stamp)));
        if let Some([start, _]) = times {
            self.feed.stopwatch.compute(start);
        }
        match (&record, times) {
            (Record::Enter(_) | Record::Leave(_) | Record::Finalize, _) => {}
            (Record::Init, Some([_, stop])) => self.feed.stopwatch.restart(stop),
            (_, Some([_, stop])) => _ = self.feed.stopwatch.pass(stop),
            (_, None) => self.feed.lose(Loss::Times),
        }
        let communicates = matches!(
            record,
            Record::Message { .. }
                | Record::Exchange { .. }
                | Record::Complete { .. }
                | Record::Start(_)
                | Record::Collective(_)
                | Record::Window { .. }
        );
        if communicates && *self.thread.get_or_insert(thread) != thread {
            self.thread = Some(thread);
            self.feed.has_threads(self.feed.file(), offset)?;
        }
        self.feed.site = self.feed.stopwatch.site();
        self.translate(record)
    }

    #[inline]
    fn translate(&mut self, record: Record<'_>) -> Result<(), Stop> {
        match record {
            Record::Init | Record::Local => {}
            Record::Finalize => self.is_finalized = true,
            Record::Enter(address) => {
                let site = self.site(address);
                self.feed.stopwatch.enter(address, site);
            }
            Record::Leave(address) => self.feed.stopwatch.leave(address),
            Record::Message { mode, side, comm, start, status } => {
                let message = match mode {
                    Mode::Receive => self.received(side, status.get(0))?,
                    _ => self.sent(side)?,
                };
                let form = match start {
                    Start::Blocking => Form::Blocking,
                    Start::Immediate(id) => Form::Begun(request(id)),
                    Start::Persistent(id) => Form::Prepared(request(id)),
                };
                self.operate(form, comm, Operation::Message(mode, message))?;
            }
            Record::Exchange { sent, received, comm, status } => {
                let (sent, received) = (self.sent(sent)?, self.received(received, status.get(0))?);
                self.operate(Form::Blocking, comm, Operation::Exchange { sent, received })?;
            }
            Record::Probe { source: peer, tag, comm, status } => {
                let (comm, envelope) = (self.known(comm)?.into(), source(peer, tag, status.get(0)));
                self.feed.call(Call::Probe { comm, envelope })?;
            }
            Record::Complete { requests, chosen, statuses } => {
                self.complete(requests, chosen, |index| statuses.get(index))?;
            }
            Record::Peek { request, status } => {
                self.feed.call(Call::Peek(&[completion(request, status.get(0))]))?;
            }
            Record::Start(ids) => {
                ids.iter().try_for_each(|id| self.feed.call(Call::Start(&[request(id)])))?;
            }
            Record::Cancel(id) => self.feed.call(Call::Cancel(request(id)))?,
            Record::Free(id) => self.feed.call(Call::Free(request(id)))?,
            Record::Datatype { new, shape } => {
                if self.datatypes.define(new, shape) == Certainty::Guessed {
                    self.feed.lose(Loss::DistributedArray);
                }
            }
            Record::Collective(call) => self.collective(call)?,
            Record::Scope(call) => self.scope(call)?,
            Record::Window { window, call } => self.window(window, call)?,
            Record::File { file, call } => self.file(file, call)?,
            Record::Unmodelled(function) => {
                let name = function.name();
                self.feed.lacks(&name, &format!("enough to replay {name}"))?;
            }
        }
        Ok(())
    }

    fn site(&mut self, address: u64) -> Option<u32> {
        *self.sites.entry(address).or_insert_with(|| {
            let function = Some(excerpt(&self.functions.remove(&address)?));
            Some(self.feed.declare_site(Site { function, position: Position::Unknown }))
        })
    }

    #[inline]
    pub fn bytes(&self, data: Data) -> Result<u64, Stop> {
        self.datatypes.bytes(data).ok_or_else(|| self.unsized_data())
    }

    #[cold]
    pub fn unsized_data(&self) -> Stop {
        self.feed.damaged("a count is out of range, or its datatype has no size")
    }

    #[inline]
    fn sent(&self, side: Side) -> Result<Message, Stop> {
        let envelope = Envelope { peer: destination(side.peer), tag: side.tag };
        Ok(Message { envelope, bytes: self.bytes(side.data)? })
    }

    #[inline]
    fn received(&self, side: Side, status: Option<Status>) -> Result<Message, Stop> {
        Ok(Message { envelope: source(side.peer, side.tag, status), bytes: self.bytes(side.data)? })
    }

    #[inline]
    pub fn operate(&mut self, form: Form, comm: u16, operation: Operation) -> Result<(), Stop> {
        let on = self.known(comm)?.into();
        self.feed.call(Call::Operation { form, on, operation })
    }

    /// Statuses come in the order of the requests that were taken.
    #[inline]
    fn complete(
        &mut self,
        requests: Ints<'_>,
        chosen: Option<Ints<'_>>,
        status: impl Fn(usize) -> Option<Status>,
    ) -> Result<(), Stop> {
        let mut take = |(order, id): (usize, Option<i32>)| {
            let id = id.filter(|id| *id != NULL_REQUEST);
            self.completions.extend(id.map(|id| completion(id, status(order))));
        };
        match chosen {
            Some(indices) => {
                indices.iter().map(|index| requests.get(index)).enumerate().for_each(&mut take)
            }
            None => requests.iter().map(Some).enumerate().for_each(&mut take),
        }
        self.feed.wait(&mut self.completions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_goes_on_when_its_seconds_wrap_round() {
        let mut clock = Clock::default();
        let times = [65_000, 65_535, 3, 2, 50_000]
            .map(|seconds| clock.seconds(Stamp { seconds, nanoseconds: 0 }));
        assert_eq!(times, [0.0, 535.0, 539.0, 538.0, 50_536.0]);
    }
}
