//! Which method has the active flows, and how they pass from one to another.
//!
//! As flows start, the solver moves up through the variants of [`Method`] as far as it must. It
//! starts over when the network is idle. Groups turn to steps and back as `effort` decides.

use super::Solver;
use super::steps::Steps;
use crate::units::Time;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// No flow is active.
    #[default]
    Idle,
    /// One flow runs at its bound, and its links know nothing of it.
    Lone {
        flow: u32,
        start: f64,
        end: f64,
    },
    Few,
    Groups,
    Steps,
}

impl Solver {
    /// Starts a flow that cannot simply run alone.
    #[inline(never)]
    pub(super) fn start_among_others(&mut self, flow: u32) {
        if let Method::Lone { flow, start, .. } = self.method {
            self.method = Method::Idle;
            self.start_among_few(flow, start);
        }
        match self.method {
            Method::Groups => self.start_in_groups(flow),
            Method::Steps => self.start_in_steps(flow),
            _ => self.start_among_few(flow, self.now),
        }
    }

    /// Starts a flow that has run at its bound since `start`. If it is one too many, all go to groups.
    #[inline(always)]
    fn start_among_few(&mut self, id: u32, start: f64) {
        let flow = &mut self.flows[id];
        let bundle = &self.bundles[flow.bundle];
        if self.few.has_room(bundle.hops().len()) {
            self.method = Method::Few;
            self.few.start(id, flow.work, bundle.ceiling, bundle.hops(), &self.hops, start);
        } else {
            flow.work -= bundle.ceiling * (self.now - start);
            self.turn_to_groups();
            self.start_in_groups(id);
        }
    }

    fn start_in_steps(&mut self, id: u32) {
        let flow = &self.flows[id];
        let bundle = &self.bundles[flow.bundle];
        let hops = self.hops[bundle.hops()].iter().map(|hop| (hop.link, hop.weight));
        self.steps.start(id, flow.work, bundle.ceiling, hops, self.now);
        self.effort.count_start_in_steps();
    }

    /// Turns to groups, and never again to a method for fewer flows.
    pub(super) fn keep_to_groups(&mut self) {
        self.turn_to_groups();
        self.varies = true;
    }

    #[inline(never)]
    fn turn_to_groups(&mut self) {
        match std::mem::replace(&mut self.method, Method::Groups) {
            Method::Idle | Method::Groups => {}
            Method::Lone { flow: id, start, .. } => {
                let flow = &mut self.flows[id];
                flow.work -= self.bundles[flow.bundle].ceiling * (self.now - start);
                self.start_in_groups(id);
            }
            Method::Few => {
                while !self.few.is_empty() {
                    let (flow, work) = self.few.remove_first(&self.hops, self.now);
                    self.flows[flow].work = work;
                    self.start_in_groups(flow);
                }
                // This frees the seats.
                self.few.settle(self.now);
            }
            Method::Steps => {
                self.effort.forget_flows();
                for (flow, work) in std::mem::take(&mut self.steps).unfinished(self.now) {
                    self.flows[flow].work = work;
                    self.start_in_groups(flow);
                }
            }
        }
    }

    /// Moves all active flows from groups to steps, in the middle of a repair.
    #[cold]
    fn turn_to_steps(&mut self) {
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
        self.method = Method::Steps;
        self.steps = Steps::new(self.links.iter().map(|link| link.capacity), self.now);
        flows.into_iter().for_each(|flow| self.start_in_steps(flow));
    }

    /// Settles the groups or the steps, and passes from one to the other if it is time.
    #[inline(never)]
    pub(super) fn settle_many(&mut self) -> Time {
        loop {
            if self.method == Method::Steps {
                // Within a step, a flow's progress is only right on average.
                let may_leave = self.steps.is_over(self.now) || self.effort.is_idle();
                if !(may_leave && self.effort.wants_exactness()) {
                    return Time(self.steps.settle(self.now));
                }
                self.turn_to_groups();
            }
            if let Some(end) = self.settle_groups() {
                if self.effort.is_idle() && !self.varies {
                    self.method = Method::Idle;
                }
                return end;
            }
            self.turn_to_steps();
        }
    }

    /// Ends a flow that is due before `horizon`, and returns its number and the exact date.
    #[inline(never)]
    pub(super) fn finish_among_many(&mut self, horizon: Time) -> Option<(u32, f64)> {
        if self.method == Method::Steps {
            self.steps.finish_one(horizon.0).inspect(|_| self.effort.count_end_in_steps())
        } else {
            self.finish_in_groups(horizon)
        }
    }
}
