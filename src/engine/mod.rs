//! The clock, and everything that takes time: timers, computations and flows. Nothing here knows
//! of MPI. Whoever starts something gives it a token, and gets the token back when it ends.
//!
//! Events closer together than the model's precision happen at once, at the date of the first.
//! That is part of SimGrid's model, and moves runs of tiny messages by up to 0.2 %.

mod cores;
mod gates;
mod heap;
mod infiniband;
mod network;
mod nodes;
mod routes;
mod sharing;
pub(crate) mod slab;
mod timers;

use cores::Cores;
pub(crate) use gates::Lane;
use network::Network;
pub(crate) use network::{FlowPlan, Launch};
pub(crate) use nodes::NodeLimits;
use timers::{Alarm, Timers};

use crate::model::{FileSystem, NetworkModel, Sharing};
use crate::platform::{HostId, Platform, PlatformError, RouteKey};
use crate::units::{Bytes, Duration, Flops, Speed, Time};

/// What an engine simulates.
pub(crate) struct Setup<'s> {
    pub platform: &'s Platform,
    /// The host of each process that computes.
    pub hosts: &'s [HostId],
    pub network: &'s NetworkModel,
    pub sharing: Sharing,
    pub limits: NodeLimits,
    pub precision: Duration,
    /// Whether a process can have two computations at once, and so share even a core of its own.
    pub computes_in_background: bool,
}

/// The tokens of what ended at one instant, in no particular order.
#[derive(Debug, Default)]
pub(crate) struct Ended {
    /// Timers and computations, with their exact dates.
    pub wakes: Vec<(Time, u32)>,
    pub flows: Vec<u32>,
    /// Flows that have been made to wait for their adapter, and for how long.
    pub held: Vec<(u32, Duration)>,
}

impl Ended {
    pub fn clear(&mut self) {
        self.wakes.clear();
        self.flows.clear();
        self.held.clear();
    }
}

pub(crate) struct Engine<'s> {
    now: Time,
    precision: Duration,
    timers: Timers,
    network: Network<'s>,
    cores: Cores<'s>,
}

impl<'s> Engine<'s> {
    pub fn new(setup: &Setup<'s>) -> Self {
        Self {
            now: Time::ZERO,
            precision: setup.precision,
            timers: Timers::default(),
            network: Network::new(setup),
            cores: Cores::new(setup),
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn precision(&self) -> Duration {
        self.precision
    }

    /// Whether the length of a computation, and the route and delay of a flow, can be told ahead of
    /// time. If not, they must be started at the present instant.
    pub fn is_steady(&self) -> bool {
        self.cores.are_steady() && self.network.is_steady()
    }

    /// Whether links have been shared in steps, and so not exactly.
    pub fn has_used_steps(&self) -> bool {
        self.network.has_used_steps()
    }

    /// How many timers, computations and flows are under way.
    pub fn activities(&self) -> usize {
        self.timers.activities + self.cores.computations() + self.network.flows()
    }

    #[inline]
    pub fn set_timer(&mut self, date: Time, token: u32) {
        self.timers.set(date, Alarm::Wake(token));
    }

    /// The full speed of a core of the host of `process`.
    #[inline(always)]
    pub fn speed(&self, process: u32) -> Speed {
        self.cores.speed(process)
    }

    /// Computes on the host of `process`, with at most the share `usage` of one core.
    #[inline(always)]
    pub fn compute(&mut self, process: u32, flops: Flops, usage: f64, start: Time, token: u32) {
        if self.cores.is_shared(process) {
            self.cores.start_shared(process, flops, usage, token, self.now, &mut self.timers);
        } else {
            self.set_timer(start + flops / (self.speed(process) * usage.min(1.0)), token);
        }
    }

    /// Starts a flow at `start`, which may lie in the future.
    #[inline(always)]
    pub fn start_flow(
        &mut self,
        plan: &FlowPlan,
        start: Time,
        token: u32,
    ) -> Result<Launch, PlatformError> {
        self.network.start(plan, start, token, self.now, &mut self.timers)
    }

    /// Starts a flow between `host` and the file system.
    pub fn start_file_access(
        &mut self,
        system: &FileSystem,
        host: HostId,
        bytes: Bytes,
        start: Time,
        token: u32,
    ) {
        self.network.start_file_access(system, host, bytes, start, token, &mut self.timers);
    }

    /// The latency of a route at present.
    #[inline(always)]
    pub fn latency(&mut self, route: RouteKey) -> Result<Duration, PlatformError> {
        self.network.latency(route, self.now, &mut self.timers)
    }

    /// Moves the clock on until something ends, and adds it to `ended`. False if nothing ever will.
    #[inline(always)]
    pub fn advance(&mut self, ended: &mut Ended) -> bool {
        while ended.wakes.is_empty() && ended.flows.is_empty() {
            let (flow_end, computation_end) =
                (self.network.settle(self.now), self.cores.settle(self.now));
            let timer = self.timers.earliest();
            let next = lower(timer, lower(flow_end, computation_end));
            if next == Time::NEVER {
                return false;
            }
            let now = if next > self.now { next } else { self.now };
            let horizon = match now + self.precision {
                horizon if horizon > now => horizon,
                _ => Time(now.0.next_up()),
            };
            self.now = now;
            if flow_end < horizon {
                self.network.finish_due(now, horizon, &mut ended.flows);
            }
            if computation_end < horizon {
                self.cores.finish_due(now, horizon, &mut ended.wakes);
            }
            while timer < horizon
                && let Some((date, alarm)) = self.timers.pop_before(horizon)
            {
                match alarm {
                    Alarm::Wake(token) => ended.wakes.push((date, token)),
                    Alarm::Arrive(token) => ended.flows.push(token),
                    Alarm::Activate(flow) => {
                        self.network.activate(flow, now, &mut self.timers, &mut ended.held)
                    }
                    Alarm::LinkProfile(link) => {
                        self.network.follow_profile(link, date, now, &mut self.timers)
                    }
                    Alarm::HostProfile(host) => {
                        self.cores.follow_profile(host, date, now, &mut self.timers)
                    }
                }
            }
        }
        true
    }
}

/// `min` without its care for NaN, which costs instructions on every event.
#[inline(always)]
fn lower<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}
