//! Waits on sets of requests, tests, probes and polling.

use rustc_hash::FxHashMap;

use super::actor::{Handle, Slot};
use super::mailbox::Envelope;
use super::{ActivityKind, Fallible, Replay, Turn};
use crate::trace::{Peer, Quorum, Request, RequestSet, Transfer};
use crate::units::{Duration, Flops};

/// After this many polls, one more is below a millionth of the wait, so the rank just blocks.
const MOST_POLLS: u32 = 2_000_000;

/// Processes that wait for a send to be posted, with the pattern that it must fit.
#[derive(Debug, Default)]
pub(super) struct Probes {
    pub blocked: FxHashMap<u32, (Envelope, Handle)>,
    pub polling: FxHashMap<u32, Envelope>,
}

impl Probes {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.blocked.is_empty()
    }
}

fn is_complete(slot: Slot) -> bool {
    matches!(slot, Slot::Sent | Slot::Done(_))
}

impl<const OBSERVED: bool> Replay<'_, OBSERVED> {
    pub(super) fn wait(&mut self, id: u32, requests: &RequestSet) -> Turn {
        if requests.quorum == Quorum::All {
            let actor = &mut self.actors[id as usize];
            let named: u32 = requests.named.iter().map(|slot| actor.take(*slot)).sum();
            let turns = named + actor.take_anonymous(requests.anonymous);
            self.give_way(id, turns);
            return Turn::Continue;
        }
        let is_over = self.collect_if_ready(id, requests);
        let actor = &mut self.actors[id as usize];
        let (from, to) =
            if is_over { (Slot::Watched, Slot::Pending) } else { (Slot::Pending, Slot::Watched) };
        for slot in &requests.named {
            let state = &mut actor.slots[*slot as usize];
            *state = if *state == from { to } else { *state };
        }
        (actor.awaited, actor.collecting) = (u32::from(!is_over), true);
        self.processes[id as usize].stage = u32::from(!is_over);
        Turn::Continue
    }

    /// Takes the named requests that a wait on the set would, if it need not block.
    fn collect_if_ready(&mut self, id: u32, requests: &RequestSet) -> bool {
        let actor = &mut self.actors[id as usize];
        let states = requests.named.iter().map(|slot| actor.slots[*slot as usize]);
        let is_ready = match requests.quorum {
            Quorum::All => {
                states.clone().all(|state| state != Slot::Pending)
                    && actor.anonymous.complete() >= requests.anonymous
            }
            _ if requests.anonymous > 0 => actor.anonymous.complete() > 0,
            _ => states.clone().any(is_complete) || states.clone().all(|state| state == Slot::Idle),
        };
        for slot in requests.named.iter().filter(|_| is_ready) {
            if is_complete(actor.slots[*slot as usize]) {
                actor.take(*slot);
                if requests.quorum == Quorum::Any {
                    break;
                }
            }
        }
        is_ready
    }

    /// The cost of a test or poll after so many failed ones.
    fn interval(&self, first: Duration, failures: u32) -> Duration {
        if self.model.polling.grows { first * (f64::from(failures) + 1.0) } else { first }
    }

    /// A test first lets time pass, then looks. On requests already taken it costs nothing.
    pub(super) fn test(
        &mut self,
        id: u32,
        requests: &RequestSet,
        then_wait: Option<&RequestSet>,
    ) -> Turn {
        let slots = &self.actors[id as usize].slots;
        if requests.anonymous == 0
            && requests.named.iter().all(|slot| slots[*slot as usize] == Slot::Idle)
        {
            return Turn::Continue;
        }
        let process = &mut self.processes[id as usize];
        process.stage ^= 1;
        if process.stage == 1 {
            let failures = process.failed_tests;
            return self.sleep(
                id,
                self.interval(self.model.polling.test, failures),
                ActivityKind::Polling,
            );
        }
        self.give_way(id, 1);
        let succeeds = self.collect_if_ready(id, requests);
        let failures = &mut self.processes[id as usize].failed_tests;
        *failures = if succeeds { 0 } else { *failures + 1 };
        then_wait.map_or(Turn::Continue, |requests| self.wait(id, requests))
    }

    fn pattern(&self, id: u32, receive: &Transfer) -> Envelope {
        let side = self.side(id, id, receive, Request::Blocking);
        Envelope { destination: id, source: side.peer, context: side.context, tag: side.tag }
    }

    fn is_announced(&self, pattern: Envelope) -> bool {
        self.mailbox.has_send(pattern, self.is_open(pattern.destination, pattern.context))
    }

    pub(super) fn probe(&mut self, id: u32, receive: &Transfer) -> Turn {
        let pattern = self.pattern(id, receive);
        if receive.peer != Peer::NULL && !self.is_announced(pattern) {
            let handle = self.block(id);
            self.probes.blocked.insert(id, (pattern, handle));
        }
        Turn::Continue
    }

    /// A send to `process` has found no receive.
    pub(super) fn wake_prober(&mut self, process: u32) {
        if let Some(&(pattern, handle)) = self.probes.blocked.get(&process)
            && self.is_announced(pattern)
        {
            self.probes.blocked.remove(&process);
            self.complete(handle, Duration::ZERO);
        }
    }

    /// A receive of unknown size computes and looks in turn. `None` once its message is announced.
    #[cold]
    pub(super) fn poll(&mut self, id: u32, receive: &Transfer) -> Fallible<Option<Turn>> {
        const LOOK: u32 = 1;
        const FOUND: u32 = 2;
        const AGAIN: u32 = 3;
        let pattern = self.pattern(id, receive);
        let (stage, failures) =
            (self.processes[id as usize].stage, self.processes[id as usize].failed_polls);
        let usage = self.model.polling.usage;
        let interval = self.interval(self.model.polling.probe, failures);
        if stage == FOUND || receive.peer == Peer::NULL {
            return Ok(None);
        } else if interval.0 * usage <= 0.0 || failures >= MOST_POLLS {
            let process = &mut self.processes[id as usize];
            (process.stage, process.failed_polls) = (FOUND, 0);
            return Ok(Some(self.probe(id, receive)));
        } else if stage == LOOK {
            let found = self.is_announced(pattern);
            self.probes.polling.remove(&id);
            let process = &mut self.processes[id as usize];
            (process.stage, process.failed_polls) =
                if found { (FOUND, 0) } else { (AGAIN, failures + 1) };
            self.give_way(id, 1);
            return Ok(Some(Turn::Continue));
        }
        // Polling keeps the clock going, so it must notice by itself that nothing else does.
        let only_polls = stage == AGAIN
            && self.runnable.is_empty()
            && self.engine.activities() == self.probes.polling.len();
        self.probes.polling.insert(id, pattern);
        if only_polls && !self.probes.polling.values().any(|pattern| self.is_announced(*pattern)) {
            return Err(Box::new(self.deadlock()));
        }
        self.processes[id as usize].stage = LOOK;
        let speed = self.scenario.platform.host(self.scenario.hosts[id as usize]).speed;
        self.start_timer(id, true, ActivityKind::Polling);
        self.engine.compute(id, Flops(interval.0 * usage * speed.0), usage, id);
        Ok(Some(Turn::Stop))
    }
}
