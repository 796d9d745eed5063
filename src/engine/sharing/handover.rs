//! Which method has the active flows, and how they pass from one to another.
//!
//! A run begins with [`Few`](super::few::Few), turns to groups when that has no more room, and turns
//! back when the network is idle. Groups turn to [`Steps`] and back as `effort` decides.

use super::Solver;
use super::steps::Steps;
use crate::units::Time;

#[derive(Debug, Default)]
pub(super) enum Method {
    #[default]
    Few,
    Groups,
    Steps(Box<Steps>),
}

impl Solver {
    /// Moves all active flows to groups, unless they are there.
    #[inline(never)]
    pub(super) fn turn_to_groups(&mut self) {
        match std::mem::replace(&mut self.method, Method::Groups) {
            Method::Few => {
                while !self.few.is_empty() {
                    let (flow, work) = self.few.remove_first(&self.hops, self.now);
                    self.flows[flow].work = work;
                    self.start_in_groups(flow);
                }
                self.few.settle(self.now);
            }
            Method::Groups => {}
            Method::Steps(steps) => {
                self.effort.forget_flows();
                for (flow, work) in steps.unfinished(self.now) {
                    self.flows[flow].work = work;
                    self.start_in_groups(flow);
                }
            }
        }
    }

    /// Moves all active flows from groups to steps.
    #[cold]
    pub(super) fn turn_to_steps(&mut self) {
        let mut flows = Vec::new();
        for bundle in self.bundles.numbers() {
            if self.bundles[bundle].active > 0.0 {
                self.suspend(bundle, &mut flows);
            }
        }
        self.abandon_repair();
        // All that is left on the links is rounding.
        self.links.iter_mut().for_each(|link| link.load = 0.0);
        self.effort.begin_steps();
        let capacities = self.links.iter().map(|link| link.capacity);
        self.method = Method::Steps(Box::new(Steps::new(capacities, self.now)));
        flows.into_iter().for_each(|flow| self.start_among_many(flow));
    }

    /// Starts a flow for which there is no room among the few.
    #[inline(never)]
    pub(super) fn start_among_many(&mut self, id: u32) {
        match &mut self.method {
            Method::Few => {
                self.turn_to_groups();
                self.start_in_groups(id);
            }
            Method::Groups => self.start_in_groups(id),
            Method::Steps(steps) => {
                let flow = &self.flows[id];
                let bundle = &self.bundles[flow.bundle];
                let hops = self.hops[bundle.hops()].iter().map(|hop| (hop.link, hop.weight));
                steps.start(id, flow.work, bundle.ceiling, hops, self.now);
                self.effort.count_start_in_steps();
            }
        }
    }

    #[inline(never)]
    pub(super) fn settle_many(&mut self) -> Time {
        loop {
            if let Method::Steps(steps) = &mut self.method {
                // Within a step, a flow's progress is only right on average.
                let may_leave = steps.is_over(self.now) || self.effort.is_idle();
                if !(may_leave && self.effort.wants_exactness()) {
                    return Time(steps.settle(self.now));
                }
                self.turn_to_groups();
            }
            match self.settle_groups() {
                None => self.turn_to_steps(),
                Some(end) => {
                    if self.effort.is_idle() && !self.capacities_vary {
                        self.method = Method::Few;
                    }
                    return end;
                }
            }
        }
    }

    /// Ends a flow that is due before `horizon`, and returns its number and the exact date.
    #[inline(never)]
    pub(super) fn finish_among_many(&mut self, horizon: Time) -> Option<(u32, f64)> {
        match &mut self.method {
            Method::Steps(steps) => {
                steps.finish_one(horizon.0).inspect(|_| self.effort.count_end_in_steps())
            }
            _ => self.finish_in_groups(horizon),
        }
    }
}
