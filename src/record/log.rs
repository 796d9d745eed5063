//! The syntax of the logs that the wrapper writes.
//!
//! The first line is `init RANKS WORLD SELF`. Then a line either declares a site, or is an event:
//! `CPU_NANOSECONDS BLOCKED_NANOSECONDS SITE WORD FIELD...`. Logs live only until they are turned
//! into a trace, so this format is private. Ranks are those of the call's communicator or window.

use std::str::{FromStr, SplitAsciiWhitespace};

use percent_encoding::percent_decode_str;

use super::sites::Address;
use crate::calls::{
    Call, Collective, Completion, Envelope, Form, Handle, Message, Operation, Peer, Request, Root,
    Sharing, Synchronisation,
};
use crate::trace::{ANY_TAG, Access, CollectiveKind, Direction, Mode, Position, Site, limits};
use crate::units::Duration;

const LOGGED_ANY: i32 = -1;
const NO_PROCESS: i32 = -2;
const OWN_ROOT: i32 = -3;

/// The first line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Opening {
    pub ranks: u32,
    pub world: Handle,
    pub own: Handle,
}

/// What a rank says when it reaches `MPI_Finalize`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ending {
    /// On the wall clock, since `MPI_Init`.
    pub measured: Duration,
    /// The CPU time of all its events.
    pub computed: Duration,
    /// The time between polls that was left out as waiting.
    pub left_out: Duration,
    /// How many threads it computed with.
    pub threads: u32,
}

/// Any later line.
pub(super) enum Line<'a> {
    /// A site in compiled code, by the wrapper's number for it.
    Address(u32, Address),
    /// A site that an interpreter named.
    Source(u32, Site),
    Event {
        computing: Duration,
        sleeping: Duration,
        site: u32,
        event: Event<'a>,
    },
}

pub(super) enum Event<'a> {
    Call(Call<'a>),
    Finalize(Ending),
}

/// The lists that a [`Line`] borrows.
#[derive(Default)]
pub(super) struct Lists {
    completions: Vec<Completion>,
    requests: Vec<Request>,
}

pub(super) fn opening(line: &str) -> Option<Opening> {
    let mut fields = Fields(line.strip_prefix("init ")?.split_ascii_whitespace());
    let ranks = fields.number().filter(|ranks| (1..=limits::RANKS).contains(ranks))?;
    Some(Opening { ranks, world: fields.number()?, own: fields.number()? })
}

pub(super) fn line<'a>(line: &str, lists: &'a mut Lists) -> Option<Line<'a>> {
    let mut fields = Fields(line.split_ascii_whitespace());
    let line = match fields.0.next()? {
        "site" => Line::Address(
            fields.number()?,
            Address { offset: fields.number()?, file: fields.text()?, exported: fields.text()? },
        ),
        "line" => {
            let number = fields.number()?;
            let position = Position::Source { line: fields.number()?, file: fields.text()? };
            Line::Source(number, Site { function: Some(fields.text()?), position })
        }
        nanoseconds => Line::Event {
            computing: in_nanoseconds(nanoseconds.parse().ok()?),
            sleeping: fields.time()?,
            site: fields.number()?,
            event: fields.event(lists)?,
        },
    };
    fields.at_end().then_some(line)
}

fn in_nanoseconds(nanoseconds: u64) -> Duration {
    Duration(nanoseconds as f64 / 1e9)
}

struct Fields<'t>(SplitAsciiWhitespace<'t>);

impl Fields<'_> {
    fn event<'a>(&mut self, lists: &'a mut Lists) -> Option<Event<'a>> {
        let word = self.0.next()?;
        if word == "finalize" {
            let (measured, computed, left_out) = (self.time()?, self.time()?, self.time()?);
            return Some(Event::Finalize(Ending {
                measured,
                computed,
                left_out,
                threads: self.number()?,
            }));
        }
        Some(Event::Call(match word {
            "wait" => Call::Wait(self.rest(&mut lists.completions, Self::completion)?),
            "peek" => Call::Peek(self.rest(&mut lists.completions, Self::completion)?),
            "settle" => Call::Settle(self.completion()?),
            "start" => Call::Start(self.rest(&mut lists.requests, Self::request)?),
            "cancel" => Call::Cancel(self.request()?),
            "free" => Call::Free(self.request()?),
            "rename" => Call::Rename { from: self.request()?, to: self.request()? },
            "flushing" => Call::BeginNothing(self.request()?),
            "begin" => self.operation_with_request(Form::Begun)?,
            "prepare" => self.operation_with_request(Form::Prepared)?,
            "probe" => Call::Probe { comm: self.number()?, envelope: self.envelope()? },
            "comm" => self.communicator()?,
            "comm_free" => Call::CommFree(self.number()?),
            "window" => Call::Window { handle: self.number()?, comm: self.number()? },
            "window_free" => Call::WindowFree(self.number()?),
            "synchronise" => {
                Call::Synchronise { window: self.number()?, call: self.synchronisation()? }
            }
            "file_open" => Call::FileOpen { handle: self.number()?, comm: self.number()? },
            "file_agree" => Call::FileAgree(self.number()?),
            "file_close" => Call::FileClose(self.number()?),
            "phase" => Call::Phase(self.text()?),
            "unmodelled" => Call::Unmodelled(self.text()?),
            _ => self.operation(Form::Blocking, word)?,
        }))
    }

    /// One with a member of another job, whose rank is negative, stays unknown.
    fn communicator(&mut self) -> Option<Call<'static>> {
        let handle = self.number()?;
        let mut group = || -> Option<Option<Vec<u32>>> {
            let members = self.list(Self::number::<i32>)?;
            Some(members.into_iter().map(|rank| u32::try_from(rank).ok()).collect())
        };
        Some(match (group()?, group()?) {
            (Some(local), Some(remote)) => Call::Comm { handle, local, remote },
            _ => Call::CommFree(handle),
        })
    }

    fn synchronisation(&mut self) -> Option<Synchronisation> {
        Some(match self.0.next()? {
            "fence" => Synchronisation::Fence,
            "flush" => Synchronisation::Flush(Some(self.peer()?)),
            "flush_all" => Synchronisation::Flush(None),
            "lock" => Synchronisation::Lock { target: Some(self.peer()?), exclusive: self.flag()? },
            "lock_all" => Synchronisation::Lock { target: None, exclusive: false },
            "unlock" => Synchronisation::Unlock(Some(self.peer()?)),
            "unlock_all" => Synchronisation::Unlock(None),
            "post" => Synchronisation::Post(self.group_of_job()?),
            "start" => Synchronisation::Start(self.group_of_job()?),
            "complete" => Synchronisation::Complete,
            "wait" => Synchronisation::Wait,
            _ => return None,
        })
    }

    /// A member of another job can be left out: the window is then unknown, and its calls are marked.
    fn group_of_job(&mut self) -> Option<Vec<u32>> {
        let members = self.list(Self::number::<i32>)?;
        Some(members.into_iter().filter_map(|rank| u32::try_from(rank).ok()).collect())
    }

    fn operation_with_request(&mut self, form: fn(Request) -> Form) -> Option<Call<'static>> {
        let form = form(self.request()?);
        let word = self.0.next()?;
        self.operation(form, word)
    }

    fn operation(&mut self, form: Form, word: &str) -> Option<Call<'static>> {
        let on = self.number()?;
        let operation = match word {
            "send" => Operation::Message(Mode::Send, self.message()?),
            "ssend" => Operation::Message(Mode::SynchronousSend, self.message()?),
            "bsend" => Operation::Message(Mode::BufferedSend, self.message()?),
            "recv" => Operation::Message(Mode::Receive, self.message()?),
            "sendrecv" => {
                let (sent, _comm_again) = (self.message()?, self.number::<Handle>()?);
                Operation::Exchange { sent, received: self.message()? }
            }
            "put" => self.access(Access::Put)?,
            "get" => self.access(Access::Get)?,
            "accumulate" => self.access(Access::Accumulate)?,
            "get_accumulate" => self.access(Access::GetAccumulate)?,
            "fetch_and_op" => self.access(Access::FetchAndOp)?,
            "compare_and_swap" => self.access(Access::CompareAndSwap)?,
            "read" => self.file_access(Direction::Read)?,
            "write" => self.file_access(Direction::Write)?,
            "neighbours" => self.neighbours()?,
            _ => Operation::Collective(self.collective(CollectiveKind::from_name(word)?)?),
        };
        Some(Call::Operation { form, on, operation })
    }

    fn access(&mut self, access: Access) -> Option<Operation> {
        Some(Operation::Access { access, target: self.peer()?, bytes: self.number()? })
    }

    fn file_access(&mut self, direction: Direction) -> Option<Operation> {
        let sharing = if self.flag()? { Sharing::Collective } else { Sharing::Independent };
        Some(Operation::File { direction, sharing, bytes: self.number()? })
    }

    fn collective(&mut self, kind: CollectiveKind) -> Option<Collective> {
        Some(Collective {
            kind,
            root: match self.number()? {
                OWN_ROOT => Root::Caller,
                NO_PROCESS => Root::Bystander,
                root => Root::Rank(root.try_into().ok()?),
            },
            unit: self.number()?,
            in_place: self.flag()?,
            count: self.number()?,
            incoming: self.number()?,
            counts: self.list(Self::number)?,
            received: self.list(Self::number)?,
        })
    }

    /// Their tags are negative, apart from the program's. In a grid two ranks may be neighbours on
    /// both sides, and what leaves by one side arrives by the other.
    fn neighbours(&mut self) -> Option<Operation> {
        const FIRST_TAG: i32 = -2;
        let is_grid = self.flag()?;
        let (sources, targets) = (self.list(Self::peer)?, self.list(Self::peer)?);
        let mut messages = |peers: Vec<Peer>, flip: i32| -> Option<Vec<Message>> {
            let message = |(side, peer): (i32, Peer)| {
                let tag = FIRST_TAG - if is_grid { side ^ flip } else { 0 };
                Some(Message { envelope: Envelope { peer, tag }, bytes: self.number()? })
            };
            (0..).zip(peers).map(message).collect()
        };
        Some(Operation::Neighbours { received: messages(sources, 0)?, sent: messages(targets, 1)? })
    }

    fn completion(&mut self) -> Option<Completion> {
        let request = self.request()?;
        Some(Completion { request, matched: Some(self.envelope()?), cancelled: self.flag()? })
    }

    fn request(&mut self) -> Option<Request> {
        Some(Request { handle: self.number()?, place: self.number()? })
    }

    fn message(&mut self) -> Option<Message> {
        Some(Message { envelope: self.envelope()?, bytes: self.number()? })
    }

    fn envelope(&mut self) -> Option<Envelope> {
        let (peer, tag) = (self.peer()?, self.number()?);
        Some(Envelope { peer, tag: if tag == LOGGED_ANY { ANY_TAG } else { tag } })
    }

    fn peer(&mut self) -> Option<Peer> {
        Some(match self.number::<i32>()? {
            NO_PROCESS => Peer::Null,
            rank => u32::try_from(rank).map_or(Peer::Any, Peer::Rank),
        })
    }

    fn text(&mut self) -> Option<String> {
        Some(match self.0.next()? {
            "%" => String::new(),
            escaped => percent_decode_str(escaped).decode_utf8_lossy().into_owned(),
        })
    }

    fn time(&mut self) -> Option<Duration> {
        self.number().map(in_nanoseconds)
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.number::<i32>()? != 0)
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number::<usize>()?).map(|_| item(self)).collect()
    }

    fn rest<'a, T>(
        &mut self,
        list: &'a mut Vec<T>,
        item: fn(&mut Self) -> Option<T>,
    ) -> Option<&'a [T]> {
        list.clear();
        while !self.at_end() {
            list.push(item(self)?);
        }
        Some(list)
    }

    fn at_end(&self) -> bool {
        self.0.clone().next().is_none()
    }
}
