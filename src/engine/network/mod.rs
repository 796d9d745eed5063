//! Messages as flows: a delay that takes no bandwidth, then a share of the links.
//!
//! Most flows keep their bound and penalty for life, and the solver is all that knows of them.
//! Only those under a profile or the InfiniBand model are `tracked` too.

mod tracked;
mod ways;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::gates::{Admission, Gates, Lane};
use super::infiniband::Conflicts;
use super::nodes::{NodeLimits, Resources};
use super::routes::Routes;
use super::sharing::{Demand, Patience, Solver};
use super::slab::NONE;
use super::{Alarm, Setup, Timers};
use crate::model::{FileSystem, NetworkModel, Sharing};
use crate::platform::{HostId, Platform, PlatformError, RouteKey, Steering};
use crate::units::{Bytes, Duration, Time};
use tracked::Tracked;
use ways::Way;

/// What a flow is to do. Its delay is in terms of its route, which only the engine knows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FlowPlan {
    pub route: RouteKey,
    /// The bytes with which it loads the links.
    pub amount: f64,
    /// Its delay is so many times the route's latency,
    pub latency_factor: f64,
    /// and the time that so many bytes take at the route's bandwidth.
    pub lag: f64,
    pub lane: Option<Lane>,
}

/// The route that a flow has taken, and how long it would take with the network to itself.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Launch {
    pub route: RouteKey,
    pub delay: Duration,
    pub transfer: Duration,
}

pub(super) struct Network<'s> {
    platform: &'s Platform,
    model: &'s NetworkModel,
    limits: NodeLimits,
    /// Flows whose delays end together share one timer. This is the date of the latest such timer,
    /// and the last flow on it; `followers` has the next of each.
    latest: (Time, u32),
    followers: Vec<u32>,
    routes: Routes<'s>,
    steering: Option<Steering<'s>>,
    resources: Resources,
    gates: Gates,
    /// The steady routes in use.
    ways: FxHashMap<RouteKey, Way>,
    room: ways::Room,
    solver: Solver,
    tracked: FxHashMap<u32, Tracked>,
    /// The flows on each link whose profile is being followed.
    watched: FxHashMap<u32, BTreeSet<u32>>,
    conflicts: Option<Conflicts>,
    /// A buffer for the flows that have ended, where their lanes or trackers must hear of it.
    ended: Vec<u32>,
}

impl<'s> Network<'s> {
    pub fn new(&Setup { platform, network: model, sharing, limits, .. }: &Setup<'s>) -> Self {
        Self {
            platform,
            model,
            limits,
            steering: platform.steering(),
            resources: Resources::default(),
            gates: Gates::new(limits.adapter_gap),
            ended: Vec::new(),
            latest: (Time::NEVER, NONE),
            followers: Vec::new(),
            routes: Routes::new(platform, model),
            ways: FxHashMap::default(),
            room: ways::Room::default(),
            solver: Solver::with_patience(match sharing {
                Sharing::Auto => Patience::USUAL,
                Sharing::Exact => Patience::ENDLESS,
            }),
            tracked: FxHashMap::default(),
            watched: FxHashMap::default(),
            conflicts: model.infiniband.map(Conflicts::new),
        }
    }

    pub fn flows(&self) -> usize {
        self.solver.flow_count()
    }

    pub fn has_used_steps(&self) -> bool {
        self.solver.has_used_steps()
    }

    /// Whether a flow's route, delay and demand are the same whenever it is started.
    pub fn is_steady(&self) -> bool {
        self.conflicts.is_none() && self.steering.is_none() && !self.platform.has_link_profiles()
    }

    #[inline(always)]
    pub fn start(
        &mut self,
        plan: &FlowPlan,
        start: Time,
        token: u32,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Launch, PlatformError> {
        let route = match &mut self.steering {
            Some(steering) => steering.steer(plan.route, Bytes(plan.amount as u64), now),
            None => plan.route,
        };
        let way = match self.ways.get(&route) {
            Some(way) if plan.latency_factor > 0.0 => *way,
            _ => self.find_way(route, plan.latency_factor > 0.0, now, timers)?,
        };
        let delay = way.latency * plan.latency_factor + plan.lag * way.pace;
        let delay = Duration(if delay > 0.0 { delay } else { 0.0 });
        let amount = if way.pace > 0.0 { plan.amount } else { 0.0 };
        if way.is_private && plan.lane.is_none() {
            let transfer = Duration(amount / way.bound);
            timers.set(start + delay + transfer, Alarm::Arrive(token));
            return Ok(Launch { route, delay, transfer });
        }
        let (flow, bound) = match way.bundle {
            NONE => self.create_tracked(route, amount, delay, token)?,
            bundle => (self.solver.create(bundle, amount, token), way.bound),
        };
        self.gates.register(flow, plan.lane, way.adapter);
        if start + delay > now || way.adapter.is_some() {
            self.activate_at(start + delay, flow, timers);
        } else if self.gates.admit(flow, now) == Admission::Now {
            self.solver.activate(flow, now);
        }
        Ok(Launch { route, delay, transfer: Duration(amount / bound) })
    }

    pub fn start_file_access(
        &mut self,
        system: &FileSystem,
        host: HostId,
        Bytes(bytes): Bytes,
        start: Time,
        token: u32,
        timers: &mut Timers,
    ) {
        let loads = self.resources.storage(host, system, &mut self.routes.links, &mut self.solver);
        let demand = Demand { penalty: 1.0, bound: system.node_bandwidth.min(system.bandwidth).0 };
        let flow = self.solver.create_alone(bytes as f64, demand, &loads, token);
        self.activate_at(start + system.latency, flow, timers);
    }

    #[inline(always)]
    pub fn latency(
        &mut self,
        route: RouteKey,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Duration, PlatformError> {
        Ok(Duration(match self.ways.get(&route) {
            Some(way) => way.latency,
            None => self.find_way(route, true, now, timers)?.latency,
        }))
    }

    #[inline(always)]
    fn activate_at(&mut self, date: Time, flow: u32, timers: &mut Timers) {
        if self.followers.len() <= flow as usize {
            self.followers.resize(flow as usize + 1, NONE);
        }
        self.followers[flow as usize] = NONE;
        match std::mem::replace(&mut self.latest, (date, flow)) {
            (latest, last) if latest == date => self.followers[last as usize] = flow,
            _ => timers.set(date, Alarm::Activate(flow)),
        }
    }

    /// The delay of `flow`, and of those that follow it, is over.
    #[inline(always)]
    pub fn activate(
        &mut self,
        mut flow: u32,
        now: Time,
        timers: &mut Timers,
        held: &mut Vec<(u32, Duration)>,
    ) {
        while flow != NONE {
            if flow == self.latest.1 {
                self.latest = (Time::NEVER, NONE);
            }
            let next = std::mem::replace(&mut self.followers[flow as usize], NONE);
            match self.gates.admit(flow, now) {
                Admission::Now => self.solver.activate(flow, now),
                Admission::Later(turn) => {
                    timers.set(turn, Alarm::Activate(flow));
                    held.push((self.solver.token(flow), turn - now));
                }
                Admission::Queued => {}
            }
            flow = next;
        }
    }

    /// Brings every rate up to date, and returns when the next flow ends.
    #[inline(always)]
    pub fn settle(&mut self, now: Time) -> Time {
        if self.conflicts.is_some() {
            self.apply_conflicts(now);
        }
        self.solver.settle(now)
    }

    #[inline(always)]
    pub fn finish_due(&mut self, now: Time, horizon: Time, tokens: &mut Vec<u32>) {
        let is_followed = !self.tracked.is_empty() || self.gates.are_in_use();
        self.solver.finish_due(now, horizon, |flow, token, _| {
            tokens.push(token);
            if is_followed {
                self.ended.push(flow);
            }
        });
        if !self.tracked.is_empty() {
            self.untrack(self.ended.clone());
        }
        for flow in self.ended.drain(..) {
            if let Some(next) = self.gates.leave(flow) {
                self.solver.activate(next, now);
            }
        }
    }
}
