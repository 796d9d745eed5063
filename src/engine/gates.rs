//! What a flow may still have to wait for once its delay is over: its turn at its adapter, and the
//! end of the flow before it in its lane.

use rustc_hash::FxHashMap;

use crate::platform::Endpoint;
use crate::queues::{QueueKey, Queues};
use crate::units::{Duration, Time};

/// The flows of one lane move one after another, in the order in which their delays end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lane(u32, u32);

impl Lane {
    /// Lanes are equal if both of their numbers are.
    #[inline(always)]
    pub fn new(first: u32, second: u32) -> Self {
        Self(first, second)
    }
}

impl QueueKey for Lane {
    #[inline(always)]
    fn folded(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.1)
    }
}

/// An adapter that has sent a flow.
#[derive(Debug, Clone, Copy)]
pub(super) struct Adapter(u32);

#[derive(Debug, Clone, Copy, Default)]
struct Gate {
    lane: Option<Lane>,
    /// Until the flow has been given its turn there.
    adapter: Option<Adapter>,
}

/// What becomes of a flow whose delay is over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Admission {
    Now,
    /// It is to ask again at this date.
    Later(Time),
    /// It goes when [`Gates::leave`] returns it.
    Queued,
}

#[derive(Debug)]
pub(super) struct Gates {
    gap: Option<Duration>,
    adapters: FxHashMap<Endpoint, Adapter>,
    /// When each adapter can send its next flow.
    free_at: Vec<Time>,
    /// By flow; empty as long as none has had a gate.
    gates: Vec<Gate>,
    /// The flow at the head of each lane is active.
    lanes: Queues<Lane>,
}

impl Gates {
    pub fn new(gap: Option<Duration>) -> Self {
        let (adapters, lanes) = Default::default();
        Self { gap, adapters, free_at: Vec::new(), gates: Vec::new(), lanes }
    }

    /// The adapter of `endpoint`, if adapters have a limit.
    pub fn adapter(&mut self, endpoint: Endpoint) -> Option<Adapter> {
        self.gap?;
        Some(*self.adapters.entry(endpoint).or_insert_with(|| {
            self.free_at.push(Time::ZERO);
            Adapter(self.free_at.len() as u32 - 1)
        }))
    }

    #[inline(always)]
    pub fn are_in_use(&self) -> bool {
        !self.gates.is_empty()
    }

    /// Says what a new flow will have to pass.
    #[inline(always)]
    pub fn register(&mut self, flow: u32, lane: Option<Lane>, adapter: Option<Adapter>) {
        if lane.is_some() || adapter.is_some() {
            if self.gates.len() <= flow as usize {
                self.gates.resize(flow as usize + 1, Gate::default());
            }
            self.gates[flow as usize] = Gate { lane, adapter };
        }
    }

    #[inline(always)]
    pub fn admit(&mut self, flow: u32, now: Time) -> Admission {
        let Some(gate) = self.gates.get_mut(flow as usize) else { return Admission::Now };
        if let (Some(Adapter(number)), Some(gap)) = (gate.adapter.take(), self.gap) {
            let turn = now.max(self.free_at[number as usize]);
            self.free_at[number as usize] = turn + gap;
            if turn > now {
                return Admission::Later(turn);
            }
        }
        let Some(lane) = gate.lane else { return Admission::Now };
        let is_busy = self.lanes.oldest(lane).is_some();
        self.lanes.push(lane, flow);
        if is_busy { Admission::Queued } else { Admission::Now }
    }

    /// A flow has ended. Returns the next of its lane, if one waits.
    #[inline(always)]
    pub fn leave(&mut self, flow: u32) -> Option<u32> {
        let lane = self.gates.get_mut(flow as usize)?.lane.take()?;
        self.lanes.pop(lane);
        self.lanes.oldest(lane)
    }
}
