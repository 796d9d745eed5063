//! Flows whose demand can change on their way: under a link's profile, or the InfiniBand model.

use std::collections::BTreeSet;

use super::Network;
use crate::engine::infiniband::Conflicts;
use crate::engine::routes::Path;
use crate::engine::sharing::{Demand, Load};
use crate::engine::{Alarm, Timers};
use crate::platform::{PlatformError, RouteKey};
use crate::units::{Duration, Time};

/// A flow whose demand can change.
#[derive(Debug)]
pub(super) struct Tracked {
    /// As of the last change of a link, but for `bandwidth`, which stays as the flow found it.
    path: Path,
    /// The path's, but 1 for a flow without delay until a link of it changes.
    penalty: f64,
    /// Its links that have a profile.
    varying: Vec<Load>,
    /// What InfiniBand's conflicts divide its bound by.
    slowdown: f64,
}

impl Network<'_> {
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
    pub(super) fn catch_up(&mut self, now: Time, timers: &mut Timers) {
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
    pub(super) fn create_tracked(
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

    #[cold]
    pub(super) fn apply_conflicts(&mut self, now: Time) {
        for (flow, slowdown) in
            self.conflicts.as_mut().map(Conflicts::take_changes).unwrap_or_default()
        {
            self.reshape(flow, now, |tracked| tracked.slowdown = slowdown);
        }
    }

    #[cold]
    pub(super) fn untrack(&mut self, flows: Vec<u32>) {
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
