//! Messages as flows: a delay that takes no bandwidth, then a share of the links.
//!
//! Most flows keep their bound and penalty for life, and the solver is all that knows of them.
//! Only those under a profile or the InfiniBand model are tracked here too.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::infiniband::Conflicts;
use super::routes::{Path, Routes};
use super::sharing::{Demand, Load, Solver};
use super::slab::NONE;
use super::{Alarm, Timers, lower};
use crate::model::{ENVELOPE_BYTES, NetworkModel, Piecewise};
use crate::platform::{HostId, Platform, PlatformError};
use crate::scenario::Scenario;
use crate::units::{Bytes, Duration, Time};

/// The cache of routes is emptied when they have this many links in all. They are cheap to work out
/// again, and a larger cache would crowd the processor's own.
const CACHED_HOPS: usize = 60_000;

/// How long a flow would take with the network to itself.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Launch {
    pub delay: Duration,
    pub transfer: Duration,
}

/// A steady route in use, with the bundle that its flows share.
#[derive(Debug, Clone, Copy)]
struct Way {
    bundle: u32,
    has_links: bool,
    latency: f64,
    bound: f64,
}

impl Way {
    #[inline(always)]
    fn launch(
        &self,
        solver: &mut Solver,
        amount: f64,
        latency_factor: f64,
        token: u32,
    ) -> (u32, Launch) {
        let amount = if self.has_links { amount } else { 0.0 };
        let launch = Launch {
            delay: Duration(self.latency * latency_factor),
            transfer: Duration(amount / self.bound),
        };
        (solver.create(self.bundle, amount, token), launch)
    }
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
    /// On latency, and on bandwidth.
    factors: Piecewise<(f64, f64)>,
    /// Flows whose delays end together share one timer. This is the date of the latest such timer,
    /// and the last flow on it; `followers` has the next of each.
    latest: (Time, u32),
    followers: Vec<u32>,
    routes: Routes<'s>,
    ways: FxHashMap<(HostId, HostId), Way>,
    cached_hops: usize,
    solver: Solver,
    tracked: FxHashMap<u32, Tracked>,
    /// The flows on each link whose profile is being followed.
    watched: FxHashMap<u32, BTreeSet<u32>>,
    conflicts: Option<Conflicts>,
}

impl<'s> Network<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        let (platform, model) = (&*scenario.platform, &scenario.model.network);
        Self {
            platform,
            model,
            factors: model.factors.zipped(),
            latest: (Time::NEVER, NONE),
            followers: Vec::new(),
            routes: Routes::new(platform, model),
            ways: FxHashMap::default(),
            cached_hops: 0,
            solver: Solver::default(),
            tracked: FxHashMap::default(),
            watched: FxHashMap::default(),
            conflicts: model.infiniband.map(Conflicts::new),
        }
    }

    pub fn flows(&self) -> usize {
        self.solver.flow_count()
    }

    #[inline(always)]
    pub fn start(
        &mut self,
        from: HostId,
        to: HostId,
        bytes: Bytes,
        token: u32,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Launch, PlatformError> {
        let size = bytes.0.saturating_add(ENVELOPE_BYTES);
        let (latency_factor, bandwidth_factor) = self.factors.at(size);
        let amount = size as f64 / bandwidth_factor;
        let (flow, launch) = match self.ways.get(&(from, to)) {
            Some(way) if latency_factor > 0.0 => {
                way.launch(&mut self.solver, amount, latency_factor, token)
            }
            _ => self.create_uncached((from, to), amount, latency_factor, token, now, timers)?,
        };
        if launch.delay.0 > 0.0 {
            self.activate_at(now + launch.delay, flow, timers);
        } else {
            self.solver.activate(flow, now);
        }
        Ok(launch)
    }

    /// Creates a flow on a route that is not in the cache, and caches it if it is steady.
    #[inline(never)]
    fn create_uncached(
        &mut self,
        (from, to): (HostId, HostId),
        amount: f64,
        latency_factor: f64,
        token: u32,
        now: Time,
        timers: &mut Timers,
    ) -> Result<(u32, Launch), PlatformError> {
        if self.model.constant {
            let flow =
                self.solver.create_alone(0.0, Demand { penalty: 1.0, bound: 1.0 }, &[], token);
            return Ok((
                flow,
                Launch { delay: Duration(latency_factor), transfer: Duration::ZERO },
            ));
        }
        let mut path = self.routes.path(from, to, &mut self.solver)?;
        if path.varies {
            path = self.catch_up(from, to, now, timers)?;
        }
        let delay = Duration(path.latency * latency_factor);
        let penalty = if delay.0 > 0.0 { path.penalty } else { 1.0 };
        if path.varies || self.conflicts.is_some() || latency_factor == 0.0 {
            let amount = if path.has_links { amount } else { 0.0 };
            let (flow, bound) = self.create_tracked((from, to), amount, path, penalty, token);
            return Ok((flow, Launch { delay, transfer: Duration(amount / bound) }));
        }

        self.cached_hops += self.routes.loads.len() + 1;
        if self.cached_hops > CACHED_HOPS {
            self.ways.drain().for_each(|(_, way)| self.solver.close(way.bundle));
            self.cached_hops = 0;
        }
        let bound = self.bound(&path, 1.0);
        let bundle = self.solver.open(Demand { penalty, bound }, &self.routes.loads);
        let way = Way { bundle, has_links: path.has_links, latency: path.latency, bound };
        self.ways.insert((from, to), way);
        Ok(way.launch(&mut self.solver, amount, latency_factor, token))
    }

    fn bound(&self, path: &Path, slowdown: f64) -> f64 {
        let window = if self.model.window > 0.0 {
            self.model.window / (2.0 * path.latency)
        } else {
            f64::INFINITY
        };
        lower(lower(path.bandwidth, window) / slowdown, path.lone_rate)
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

    /// Starts to follow the profiles on a path, and returns the path as it is now.
    #[cold]
    fn catch_up(
        &mut self,
        from: HostId,
        to: HostId,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Path, PlatformError> {
        let links: Vec<u32> = self.routes.loads.iter().map(|load| load.link).collect();
        for link in links {
            if self.routes.links.states[link as usize].has_profile
                && !self.watched.contains_key(&link)
            {
                self.watched.insert(link, BTreeSet::new());
                self.apply_profile(link, now, now, timers);
            }
        }
        self.routes.path(from, to, &mut self.solver)
    }

    #[cold]
    fn create_tracked(
        &mut self,
        (from, to): (HostId, HostId),
        amount: f64,
        path: Path,
        penalty: f64,
        token: u32,
    ) -> (u32, f64) {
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
        (flow, demand.bound)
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
        let link = self.platform.link(state.id);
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
        self.solver.set_capacity(number, bandwidth);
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
    pub fn activate(&mut self, mut flow: u32, now: Time) {
        while flow != NONE {
            self.solver.activate(flow, now);
            if flow == self.latest.1 {
                self.latest = (Time::NEVER, NONE);
            }
            flow = self.followers[flow as usize];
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
        let mut untracked = Vec::new();
        self.solver.finish_due(now, horizon, |flow, token, _| {
            tokens.push(token);
            if !self.tracked.is_empty() {
                untracked.push(flow);
            }
        });
        if !untracked.is_empty() {
            self.untrack(untracked);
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
