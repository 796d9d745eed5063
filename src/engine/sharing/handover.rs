//! When the exact solver hands its flows over to steps, and when it takes them back.
//!
//! The solver counts the hops and cells that it goes through, less what steps would have cost for
//! the same flows. It gives up once that excess is large and there is a crowd of flows. No clock
//! comes into it, so a run gives the same result on any machine.

use super::Solver;
use super::steps::Steps;
use crate::units::Time;

/// What steps cost for each hop of a flow that starts or ends, in the units of [`Effort`].
const STEP_COST: i64 = 24;
/// A flow costs the steps as much as this many more hops would.
const HOPS_PER_FLOW: i64 = 4;
/// Cheap flows pay for at most this much of what comes after them.
const SAVINGS: i64 = 4_000_000;
/// The exact solver gets another try when the steps have ended this many flows for each active one.
const RETRY_AFTER: u64 = 32;

/// How long the solver stays exact.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// Fewer active flows are always shared exactly. Steps go on down to half as many.
    pub crowd: u64,
    /// The excess that it bears before the first step, so that a run which is quick anyway is exact.
    pub excess: i64,
}

impl Patience {
    /// The excess is worth about a tenth of a second.
    pub const USUAL: Self = Self { crowd: 2048, excess: 30_000_000 };
    pub const ENDLESS: Self = Self { crowd: u64::MAX, excess: i64::MAX };
}

impl Default for Patience {
    fn default() -> Self {
        Self::ENDLESS
    }
}

/// What exact sharing has cost of late.
#[derive(Debug, Default)]
pub(super) struct Effort {
    patience: Patience,
    /// The hops and cells gone through, beyond what steps would have cost.
    excess: i64,
    active_flows: u64,
    /// How many flows have ended in steps: in all, and before the present spell of steps.
    stepped: u64,
    stepped_before: u64,
}

impl Effort {
    #[inline(always)]
    pub fn spend(&mut self, hops: usize) {
        self.excess += hops as i64;
    }

    #[inline(always)]
    pub fn count_start(&mut self, hops: u32) {
        self.active_flows += 1;
        self.excess -= STEP_COST * (i64::from(hops) + HOPS_PER_FLOW);
    }

    #[inline(always)]
    pub fn count_end(&mut self, hops: u32) {
        self.active_flows -= 1;
        self.excess -= STEP_COST * (i64::from(hops) + HOPS_PER_FLOW);
    }

    /// A cheap past does not pay for a dear future, beyond the flows that are still there.
    #[inline(always)]
    pub fn forget_savings(&mut self) {
        self.excess = self.excess.max(-self.cost_of_handover().min(SAVINGS));
    }

    #[inline(always)]
    pub fn is_excessive(&self) -> bool {
        self.active_flows >= self.patience.crowd
            && self.excess
                > if self.stepped == 0 { self.patience.excess } else { self.cost_of_handover() }
    }

    #[inline(always)]
    fn cost_of_handover(&self) -> i64 {
        self.active_flows as i64 * STEP_COST * HOPS_PER_FLOW
    }

    fn wants_exactness(&self) -> bool {
        self.active_flows < self.patience.crowd.div_ceil(2)
            || self.stepped - self.stepped_before > RETRY_AFTER * self.active_flows
    }
}

impl Solver {
    /// A solver that turns to steps once its patience is used up. The default one never does.
    pub fn with_patience(patience: Patience) -> Self {
        Self { effort: Effort { patience, ..Effort::default() }, ..Self::default() }
    }

    /// How many flows have ended in steps.
    pub fn stepped_flows(&self) -> u64 {
        self.effort.stepped
    }

    /// Moves all active flows to steps.
    #[cold]
    pub(super) fn enter_steps(&mut self) {
        let mut flows = Vec::new();
        for bundle in self.bundles.numbers() {
            if self.bundles[bundle].active > 0.0 {
                self.suspend(bundle, &mut flows);
            }
        }
        self.links.iter_mut().for_each(|link| link.load = 0.0);
        self.effort.active_flows = 0;
        self.effort.stepped_before = self.effort.stepped;
        let capacities = self.links.iter().map(|link| link.capacity);
        self.steps = Some(Box::new(Steps::new(capacities, self.now)));
        flows.into_iter().for_each(|flow| self.start_in_steps(flow));
        self.effort.excess = 0;
    }

    /// Takes all flows back from the steps, if they have them.
    pub(super) fn leave_steps(&mut self) {
        let Some(steps) = self.steps.take() else { return };
        self.effort.active_flows = 0;
        for (flow, work) in steps.unfinished(self.now) {
            self.flows[flow].work = work;
            self.activate(flow, Time(self.now));
        }
    }

    #[inline(never)]
    pub(super) fn start_in_steps(&mut self, id: u32) {
        let Some(steps) = &mut self.steps else { return };
        let flow = &self.flows[id];
        let bundle = &self.bundles[flow.bundle];
        let hops = self.hops[bundle.hops()].iter().map(|hop| (hop.link, hop.weight));
        steps.start(id, flow.work, bundle.ceiling, hops, self.now);
        self.effort.active_flows += 1;
    }

    #[inline(never)]
    pub(super) fn settle_in_steps(&mut self) -> Time {
        // Within a step, a flow's progress is only right on average.
        let may_leave = |steps: &Steps| steps.is_over(self.now) || self.effort.active_flows == 0;
        match &mut self.steps {
            Some(steps) if !(may_leave(steps) && self.effort.wants_exactness()) => {
                Time(steps.settle(self.now))
            }
            _ => {
                self.leave_steps();
                self.settle(Time(self.now))
            }
        }
    }

    #[inline(never)]
    pub(super) fn finish_in_steps(&mut self, horizon: Time) -> Option<(u32, Time)> {
        let (flow, date) = self.steps.as_mut()?.finish_one(horizon.0)?;
        self.effort.active_flows -= 1;
        self.effort.stepped += 1;
        Some((flow, Time(date)))
    }
}
