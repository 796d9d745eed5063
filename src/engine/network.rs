//! Messages as flows: a delay that takes no bandwidth, then a share of the links.
//!
//! Most flows keep their bound and penalty for life, and the solver is all that knows of them.
//! Only those under a profile or the InfiniBand model are tracked here too.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::gates::{Adapter, Admission, Gates, Lane};
use super::infiniband::Conflicts;
use super::nodes::{NodeLimits, Resources};
use super::routes::{Path, Routes};
use super::sharing::{Demand, Load, Patience, Solver};
use super::slab::NONE;
use super::{Alarm, Setup, Timers, lower};
use crate::model::{FileSystem, NetworkModel, Sharing};
use crate::platform::{HostId, Platform, PlatformError, RouteKey, Steering};
use crate::units::{Bytes, Duration, Time};

/// The cache of routes is emptied when they have this many links in all. They are cheap to work out
/// again, and a larger cache would crowd the processor's own.
const CACHED_HOPS: usize = 60_000;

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

/// What every flow on a route has in common.
#[derive(Debug, Clone, Copy)]
struct Way {
    /// The bundle that its flows share; [`NONE`] if each is tracked on its own.
    bundle: u32,
    adapter: Option<Adapter>,
    /// Whether its flows compete for nothing, as on a steady fat pipe, and so need no solver.
    is_private: bool,
    latency: f64,
    /// The seconds that a byte takes on the narrowest link; 0 if there is none.
    pace: f64,
    bound: f64,
}

/// A flow whose demand can change.
#[derive(Debug)]
struct Tracked {
    /// As of the last change of a link, but for `bandwidth`, which stays as the flow found it.
    path: Path,
    /// The path's, but 1 for a flow without delay until a link of it changes.
    penalty: f64,
    /// Its links that have a profile.
    varying: Vec<Load>,
    /// What InfiniBand's conflicts divide its bound by.
    slowdown: f64,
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
    cached_hops: usize,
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
            cached_hops: 0,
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

    /// Works out a route that is not in the cache, and caches it if it is steady. A flow with no
    /// delay competes differently, and so shares no bundle.
    #[inline(never)]
    fn find_way(
        &mut self,
        route: RouteKey,
        has_delay: bool,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Way, PlatformError> {
        let mut path = self.path(route)?;
        if path.varies {
            self.catch_up(now, timers);
            path = self.path(route)?;
        }
        let leaves_node = route.from.host != route.to.host;
        let mut way = Way {
            bundle: NONE,
            adapter: leaves_node.then(|| self.gates.adapter(route.from)).flatten(),
            is_private: false,
            latency: path.latency,
            pace: if path.has_links { path.bandwidth.recip() } else { 0.0 },
            bound: self.bound(&path, 1.0),
        };
        if path.varies || self.conflicts.is_some() || !has_delay {
            return Ok(way);
        }
        self.cached_hops += self.routes.loads.len() + 1;
        if self.cached_hops > CACHED_HOPS {
            self.ways.drain().for_each(|(_, way)| self.solver.close(way.bundle));
            self.cached_hops = 0;
        }
        let penalty = if path.latency > 0.0 { path.penalty } else { 1.0 };
        way.bundle = self.solver.open(Demand { penalty, bound: way.bound }, &self.routes.loads);
        way.is_private = self.routes.loads.is_empty() && way.adapter.is_none();
        self.ways.insert(route, way);
        Ok(way)
    }

    /// The path of `route` under the nodes' limits. Its loads are left in `routes`.
    fn path(&mut self, route: RouteKey) -> Result<Path, PlatformError> {
        if self.model.constant {
            self.routes.loads.clear();
            return Ok(Path::ONE_SECOND);
        }
        let mut path = self.routes.path(route, &mut self.solver)?;
        let is_within_node = route.from.host == route.to.host;
        path.share = self.limits.pair_share.filter(|_| !is_within_node).unwrap_or(1.0);
        // The devices of a node with a fabric have links of their own instead.
        if let Some(capacity) =
            self.limits.memory_bandwidth.filter(|_| is_within_node && !self.platform.has_fabric())
        {
            let Routes { links, loads, .. } = &mut self.routes;
            loads.push(self.resources.memory(route.from.host, capacity, links, &mut self.solver));
            path.lone_rate = lower(path.lone_rate, capacity.0);
        }
        Ok(path)
    }

    fn bound(&self, path: &Path, slowdown: f64) -> f64 {
        let window = if self.model.window > 0.0 {
            self.model.window / (2.0 * path.latency)
        } else {
            f64::INFINITY
        };
        lower(lower(path.bandwidth * path.share, window) / slowdown, path.lone_rate)
    }

    fn demand(&self, tracked: &Tracked) -> Demand {
        let pipes = tracked.varying.iter().filter_map(|load| {
            let link = &self.routes.links.states[load.link as usize];
            link.is_fat_pipe.then(|| link.bandwidth / load.coefficient)
        });
        Demand {
            penalty: tracked.penalty,
            bound: pipes.fold(self.bound(&tracked.path, tracked.slowdown), f64::min),
        }
    }

    /// Starts to follow the profiles on the path that was last worked out.
    #[cold]
    fn catch_up(&mut self, now: Time, timers: &mut Timers) {
        let links: Vec<u32> = self.routes.loads.iter().map(|load| load.link).collect();
        for link in links {
            if self.routes.links.states[link as usize].has_profile
                && !self.watched.contains_key(&link)
            {
                self.watched.insert(link, BTreeSet::new());
                self.apply_profile(link, now, now, timers);
            }
        }
    }

    /// Returns the flow and its bound.
    #[cold]
    fn create_tracked(
        &mut self,
        route: RouteKey,
        amount: f64,
        delay: Duration,
        token: u32,
    ) -> Result<(u32, f64), PlatformError> {
        let (path, (from, to)) = (self.path(route)?, (route.from.host, route.to.host));
        let penalty = if delay.0 > 0.0 && path.penalty > 0.0 { path.penalty } else { 1.0 };
        let state = |load: &Load| &self.routes.links.states[load.link as usize];
        let loads = self.routes.loads.iter().copied();
        let tracked = Tracked {
            path,
            penalty,
            varying: loads.clone().filter(|load| state(load).has_profile).collect(),
            slowdown: 1.0,
        };
        let shared: Vec<Load> = loads.filter(|load| !state(load).is_fat_pipe).collect();
        let demand = self.demand(&tracked);
        let flow = self.solver.create_alone(amount, demand, &shared, token);
        for load in &tracked.varying {
            self.watched.entry(load.link).or_default().insert(flow);
        }
        self.tracked.insert(flow, tracked);
        if let Some(conflicts) = self.conflicts.as_mut().filter(|_| from != to) {
            conflicts.start(flow, from, to);
        }
        Ok((flow, demand.bound))
    }

    /// A link's profile has changed at `date`. An idle link is not followed any further.
    pub fn follow_profile(&mut self, link: u32, date: Time, now: Time, timers: &mut Timers) {
        if self.watched.get(&link).is_some_and(BTreeSet::is_empty) {
            self.watched.remove(&link);
        } else {
            self.apply_profile(link, date, now, timers);
        }
    }

    fn apply_profile(&mut self, number: u32, date: Time, now: Time, timers: &mut Timers) {
        let state = &mut self.routes.links.states[number as usize];
        let Some(link) = state.id.map(|id| self.platform.link(id)) else { return };
        let bandwidth = link
            .bandwidth_profile
            .and_then(|profile| profile.value_at(date))
            .unwrap_or(link.bandwidth.0);
        let latency = link
            .latency_profile
            .and_then(|profile| profile.value_at(date))
            .unwrap_or(link.latency.0);
        let more_latency = latency - state.latency;
        let more_penalty =
            more_latency + self.model.weight / bandwidth - self.model.weight / state.bandwidth;
        (state.bandwidth, state.latency) = (bandwidth, latency);
        self.solver.set_capacity(number, bandwidth, now);
        for flow in self.watched.get(&number).cloned().unwrap_or_default() {
            self.reshape(flow, now, |Tracked { path, penalty, .. }| {
                // A change on the way back can take off more than the way out had put on.
                path.latency = (path.latency + more_latency).max(0.0);
                path.penalty += more_penalty;
                *penalty = if path.penalty > 0.0 { path.penalty } else { *penalty };
            });
        }
        let profiles = [link.bandwidth_profile, link.latency_profile].into_iter().flatten();
        if let Some(change) =
            profiles.filter_map(|profile| profile.next_change(date)).reduce(Time::min)
        {
            timers.set(change, Alarm::LinkProfile(number));
        }
    }

    fn reshape(&mut self, flow: u32, now: Time, change: impl FnOnce(&mut Tracked)) {
        if let Some(tracked) = self.tracked.get_mut(&flow) {
            change(tracked);
            self.solver.reshape(flow, self.demand(&self.tracked[&flow]), now);
        }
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

    #[cold]
    fn apply_conflicts(&mut self, now: Time) {
        for (flow, slowdown) in
            self.conflicts.as_mut().map(Conflicts::take_changes).unwrap_or_default()
        {
            self.reshape(flow, now, |tracked| tracked.slowdown = slowdown);
        }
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

    #[cold]
    fn untrack(&mut self, flows: Vec<u32>) {
        for flow in &flows {
            for load in self.tracked.remove(flow).into_iter().flat_map(|tracked| tracked.varying) {
                self.watched.entry(load.link).or_default().remove(flow);
            }
        }
        if let Some(conflicts) = &mut self.conflicts {
            conflicts.end_all(flows);
        }
    }
}
