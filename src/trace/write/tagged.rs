//! Writes the tagged dialect, as far as SimGrid's own replay gives it the same meaning.

use std::collections::VecDeque;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::fields::{Amount, Size, collective_fields, location_fields};
use crate::trace::action::{
    Action, ActionId, Collective, Marker, Mode, Operation, Peer, Quorum, Request, RequestSet,
    Transfer,
};
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::{CollectiveKind as Kind, Trace};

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

/// Why the action at hand was not written.
enum Stop {
    Io(io::Error),
    Lacks(&'static str),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// SimGrid's counts are 32-bit.
const LARGEST_COUNT: u64 = i32::MAX as u64;
const BYTE: u8 = 6;

/// Writes the lines of some ranks in the tagged dialect.
pub fn write_tagged(
    trace: &Trace,
    ranks: std::ops::Range<u32>,
    out: &mut impl Write,
) -> Result<(), WriteError> {
    for rank in ranks {
        // SimGrid crashes on a default datatype before `init`.
        writeln!(out, "{rank} init")?;
        let mut writer = Tagged {
            trace,
            rank,
            out,
            keys: FxHashMap::default(),
            queues: FxHashMap::default(),
            anonymous: 0,
        };
        for (index, action) in (0..).zip(trace.program(rank).actions()) {
            writer.action(action).map_err(|stop| match stop {
                Stop::Io(error) => WriteError::Io(error),
                Stop::Lacks(what) => WriteError::Inexpressible(trace.source().show(Fault::new(
                    TraceProblem::Inexpressible(what),
                    [ActionId { rank, index }],
                ))),
            })?;
        }
        // SimGrid cancels what is left, where mpireplay waits for it.
        if !writer.queues.is_empty() {
            writeln!(out, "{rank} waitall")?;
        }
        writeln!(out, "{rank} finalize")?;
    }
    Ok(())
}

/// Source, destination and tag, as a `wait` has them.
type Key = (i64, i64, i32);

struct Tagged<'w, W> {
    trace: &'w Trace,
    rank: u32,
    out: &'w mut W,
    /// The key of each named request that SimGrid will have pending.
    keys: FxHashMap<u32, Key>,
    /// SimGrid's pending requests of each key, oldest first.
    queues: FxHashMap<Key, VecDeque<Request>>,
    anonymous: u32,
}

impl<W: Write> Tagged<'_, W> {
    fn action(&mut self, action: Action<'_>) -> Result<(), Stop> {
        let rank = self.rank;
        match action {
            Action::Marker(Marker::Skipped) => {
                return Err(Stop::Lacks("a call that is not modelled"));
            }
            Action::Marker(_) => {}
            Action::Compute(flops) => writeln!(self.out, "{rank} compute {}", Amount(flops.0))?,
            Action::Sleep(duration) => writeln!(self.out, "{rank} sleep {}", Amount(duration.0))?,
            Action::Transfer(transfer, request) => self.transfer(&transfer, request)?,
            Action::Wait(slot) => self.wait(&[slot], 0)?,
            Action::WaitAnonymous(count) => self.wait(&[], count)?,
            Action::Operation(operation, request) => self.operation(&operation, request)?,
        }
        Ok(())
    }

    fn operation(&mut self, operation: &Operation, request: Request) -> Result<(), Stop> {
        match operation {
            _ if request != Request::Blocking => {
                Err(Stop::Lacks("a non-blocking collective, exchange or one-sided call"))
            }
            Operation::WideTransfer(transfer) => self.transfer(transfer, request),
            Operation::Location(location) => {
                Ok(writeln!(self.out, "{} location {}", self.rank, location_fields(location))?)
            }
            Operation::Exchange { send, receive } => self.exchange(send, receive),
            Operation::Batch(batch) => batch
                .iter()
                .try_for_each(|(transfer, slot)| self.transfer(transfer, Request::Named(*slot))),
            Operation::Wait(RequestSet { named, anonymous, quorum: Quorum::All }) => {
                self.wait(named, *anonymous)
            }
            Operation::Test { then_wait: Some(_), .. } => {
                Err(Stop::Lacks("polling that ends in a test"))
            }
            Operation::Test { requests: RequestSet { named, anonymous: 0, .. }, .. }
                if named.len() == 1 =>
            {
                self.take(named[0], "test")
            }
            Operation::Wait(_) | Operation::Test { .. } => {
                Err(Stop::Lacks("a waitany or waitsome, or a test of several requests"))
            }
            Operation::Collective(call) => self.collective(call),
            Operation::File(_) => Err(Stop::Lacks("file access")),
            Operation::Probe(_) => Err(Stop::Lacks("a probe")),
            Operation::Window(..) => Err(Stop::Lacks("one-sided communication")),
        }
    }

    fn transfer(&mut self, transfer: &Transfer, request: Request) -> Result<(), Stop> {
        let receives = transfer.mode.receives();
        if transfer.peer == Peer::NULL {
            return Ok(());
        } else if transfer.communicator != 0 {
            return Err(Stop::Lacks("a communicator"));
        } else if !receives && transfer.mode != Mode::Send {
            return Err(Stop::Lacks("a synchronous or buffered send"));
        } else if !receives && transfer.bytes.0 > LARGEST_COUNT {
            return Err(Stop::Lacks(TOO_LARGE));
        }
        let (rank, name) = (self.rank, Action::Transfer(*transfer, request).name());
        let peer = transfer.peer.rank().map_or(-555, i64::from);
        let capped =
            Transfer { bytes: transfer.bytes.min(crate::units::Bytes(LARGEST_COUNT)), ..*transfer };
        writeln!(self.out, "{rank} {name} {peer} {} {} {BYTE}", transfer.tag, Size(&capped))?;
        // SimGrid files a receive from any source under -556.
        let key = if receives {
            (if peer < 0 { -556 } else { peer }, rank.into(), transfer.tag)
        } else {
            (rank.into(), peer, transfer.tag)
        };
        match request {
            Request::Blocking => return Ok(()),
            Request::Anonymous => self.anonymous += 1,
            Request::Named(slot) => _ = self.keys.insert(slot, key),
            Request::Dropped => {}
        }
        self.queues.entry(key).or_default().push_back(request);
        Ok(())
    }

    fn exchange(&mut self, send: &Transfer, receive: &Transfer) -> Result<(), Stop> {
        const SLOTS: [u32; 2] = [u32::MAX - 1, u32::MAX];
        if send.peer.0 == self.rank && receive.peer.0 == self.rank {
            return Ok(());
        }
        let is_plain = |half: &Transfer| {
            half.tag == 0
                && half.communicator == 0
                && half.peer.rank().is_some()
                && half.bytes.0 <= LARGEST_COUNT
        };
        if is_plain(send) && is_plain(receive) {
            return Ok(writeln!(
                self.out,
                "{} sendRecv {} {} {} {} {BYTE} {BYTE}",
                self.rank,
                Size(send),
                send.peer.0,
                Size(receive),
                receive.peer.0
            )?);
        }
        self.transfer(send, Request::Named(SLOTS[0]))?;
        self.transfer(receive, Request::Named(SLOTS[1]))?;
        self.wait(&[SLOTS[1], SLOTS[0]], 0)
    }

    /// A `waitall` if the wait takes everything that is pending, or else a `wait` for each request.
    fn wait(&mut self, named: &[u32], anonymous: u32) -> Result<(), Stop> {
        let real = named.iter().filter(|slot| self.keys.contains_key(slot)).count();
        let takes_every_named = real == self.keys.len() && real + anonymous as usize > 1;
        if anonymous == 0 && (!takes_every_named || self.anonymous > 0) {
            return named.iter().try_for_each(|slot| self.take(*slot, "wait"));
        } else if anonymous < self.anonymous {
            return Err(Stop::Lacks(
                "a wait for some of the pending requests, whichever complete first",
            ));
        }
        let (mut keys, mut only_these): (Vec<Key>, bool) = (Vec::new(), real == self.keys.len());
        for (key, queue) in &self.queues {
            keys.extend(
                queue.iter().take_while(|request| **request == Request::Anonymous).map(|_| *key),
            );
            only_these &= !queue.contains(&Request::Dropped);
        }
        if only_these {
            (self.keys, self.queues, self.anonymous) = Default::default();
            return Ok(writeln!(self.out, "{} waitall", self.rank)?);
        } else if keys.len() < self.anonymous as usize {
            return Err(Stop::Lacks(NOT_OLDEST));
        }
        keys.sort_unstable();
        keys.into_iter().try_for_each(|key| self.take_oldest(key, Request::Anonymous, "wait"))?;
        self.anonymous = 0;
        named.iter().try_for_each(|slot| self.take(*slot, "wait"))
    }

    fn take(&mut self, slot: u32, verb: &str) -> Result<(), Stop> {
        let key =
            if verb == "test" { self.keys.get(&slot).copied() } else { self.keys.remove(&slot) };
        key.map_or(Ok(()), |key| self.take_oldest(key, Request::Named(slot), verb))
    }

    fn take_oldest(&mut self, key: Key, request: Request, verb: &str) -> Result<(), Stop> {
        let queue = self.queues.entry(key).or_default();
        if queue.pop_front() != Some(request) {
            return Err(Stop::Lacks(NOT_OLDEST));
        } else if verb == "test" {
            queue.push_back(request);
        } else if queue.is_empty() {
            self.queues.remove(&key);
        }
        Ok(writeln!(self.out, "{} {verb} {} {} {}", self.rank, key.0, key.1, key.2)?)
    }

    fn collective(&mut self, call: &Collective) -> Result<(), Stop> {
        let datatype = match call.element {
            _ if call.communicator != 0 => return Err(Stop::Lacks("a communicator")),
            _ if call.counts.iter().copied().fold(call.count, u64::max) * call.element
                > LARGEST_COUNT =>
            {
                return Err(Stop::Lacks(TOO_LARGE));
            }
            1 => BYTE,
            2 => 3,
            4 => 1,
            8 => 0,
            16 => 14,
            32 => 27,
            _ => return Err(Stop::Lacks("an element of this size")),
        };
        let name =
            if call.kind == Kind::ReduceScatter { "reducescatter" } else { call.kind.name() };
        write!(
            self.out,
            "{} {name}{}",
            self.rank,
            collective_fields(self.trace, call, call.count)
        )?;
        Ok(match call.kind {
            Kind::Barrier => writeln!(self.out),
            Kind::Bcast
            | Kind::Reduce
            | Kind::Allreduce
            | Kind::Scan
            | Kind::Exscan
            | Kind::ReduceScatter => writeln!(self.out, " {datatype}"),
            _ => writeln!(self.out, " {datatype} {datatype}"),
        }?)
    }
}

const TOO_LARGE: &str = "a message of 2 GiB or more";
const NOT_OLDEST: &str = "a wait that skips an older request with the same peer and tag";
