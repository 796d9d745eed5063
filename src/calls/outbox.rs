//! Holds a rank's latest calls back, so that the end of a request can still amend its beginning.
//!
//! What a wildcard matched, and whether a request was cancelled, shows only later. Nearly always it
//! shows within the calls that are held. Other amendments are kept for a second reading of the rank,
//! so memory grows with them alone, and not with the length of the trace.

use std::collections::VecDeque;
use std::{io, mem};

use rustc_hash::FxHashMap;

use crate::trace::{Call, CallSink, Quorum, Requests};
use crate::units::{Duration, Flops, Speed};

const HELD: usize = 1024;

/// A call, by the number of those that were put before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ticket(u64);

/// What calls turned out to be. `None` leaves one out.
pub(super) type Amendments = FxHashMap<Ticket, Option<Call>>;

/// The time between two calls.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub computing: Duration,
    pub sleeping: Duration,
}

struct Held {
    before: Gap,
    site: Option<u32>,
    call: Option<Call>,
}

pub(super) struct Outbox<'s> {
    /// The time since the last call. It is written at the site of the next.
    pub gap: Gap,
    pub site: Option<u32>,
    sink: &'s mut dyn CallSink,
    speed: Speed,
    held: VecDeque<Held>,
    released: u64,
    /// The time before calls that were left out, which joins that before the next.
    carried: Gap,
    hindsight: Amendments,
    too_late: Amendments,
    /// The lists of waits that were released, to be filled again.
    spare_lists: Vec<Vec<u32>>,
    failure: Option<io::Error>,
}

impl<'s> Outbox<'s> {
    pub fn new(sink: &'s mut dyn CallSink, speed: Speed, hindsight: Amendments) -> Self {
        Self {
            gap: Gap::default(),
            site: None,
            sink,
            speed,
            held: VecDeque::new(),
            released: 0,
            carried: Gap::default(),
            hindsight,
            too_late: Amendments::default(),
            spare_lists: Vec::new(),
            failure: None,
        }
    }

    pub fn put(&mut self, call: Call) -> Ticket {
        self.reserve(Some(call))
    }

    /// Puts a call, or keeps the place of one that an amendment may give.
    pub fn reserve(&mut self, call: Option<Call>) -> Ticket {
        let before = mem::take(&mut self.gap);
        self.hold(Held { before, site: self.site, call })
    }

    /// Puts a call that has no place in time, and so does not split the computation around it.
    pub fn put_aside(&mut self, call: Call) {
        self.hold(Held { before: Gap::default(), site: None, call: Some(call) });
    }

    /// Puts a computation that is not merged with those around it.
    pub fn put_computation(&mut self, time: Duration, site: Option<u32>) {
        if let Some(call) = self.computation(time) {
            let before = mem::take(&mut self.gap);
            self.hold(Held { before, site, call: Some(call) });
        }
    }

    /// An empty list for [`Self::put_wait`].
    pub fn list(&mut self) -> Vec<u32> {
        self.spare_lists.pop().unwrap_or_default()
    }

    pub fn put_wait(&mut self, ids: Vec<u32>) {
        if ids.is_empty() {
            self.spare_lists.push(ids);
        } else {
            self.put(Call::Wait(Requests::Ids(ids, Quorum::All)));
        }
    }

    pub fn amend(&mut self, ticket: Ticket, call: Option<Call>) {
        match ticket.0.checked_sub(self.released) {
            Some(position) => self.held[position as usize].call = call,
            None => _ = self.too_late.insert(ticket, call),
        }
    }

    /// Releases everything, and returns the amendments that came too late.
    pub fn finish(mut self) -> io::Result<Amendments> {
        self.reserve(None);
        while !self.held.is_empty() {
            self.release_oldest();
        }
        self.write_gap(self.site);
        self.failure.map_or(Ok(self.too_late), Err)
    }

    fn hold(&mut self, held: Held) -> Ticket {
        if self.held.len() == HELD {
            self.release_oldest();
        }
        self.held.push_back(held);
        Ticket(self.released + self.held.len() as u64 - 1)
    }

    fn release_oldest(&mut self) {
        let Some(Held { before, site, mut call }) = self.held.pop_front() else { return };
        if !self.hindsight.is_empty() {
            call = self.hindsight.remove(&Ticket(self.released)).unwrap_or(call);
        }
        self.released += 1;
        self.carried.computing += before.computing;
        self.carried.sleeping += before.sleeping;
        let Some(call) = call else { return };
        self.write_gap(site);
        self.write(&call, site);
        if let Call::Wait(Requests::Ids(mut ids, _)) = call {
            ids.clear();
            self.spare_lists.push(ids);
        }
    }

    fn write_gap(&mut self, site: Option<u32>) {
        let Gap { computing, sleeping } = mem::take(&mut self.carried);
        if let Some(computation) = self.computation(computing) {
            self.write(&computation, site);
        }
        if sleeping > Duration::ZERO {
            self.write(&Call::Sleep(Duration((sleeping.0 * 1e9).round() / 1e9)), site);
        }
    }

    /// Flops are whole numbers, which keeps their text short.
    fn computation(&self, time: Duration) -> Option<Call> {
        let flops = (time.0 * self.speed.0 + 0.5) as u64;
        (flops > 0).then_some(Call::Compute(Flops(flops as f64)))
    }

    fn write(&mut self, call: &Call, site: Option<u32>) {
        if self.failure.is_none()
            && let Err(failure) = self.sink.put(call, site)
        {
            self.failure = Some(failure);
        }
    }
}
