//! When exact sharing has become too dear, and when it deserves another try.
//!
//! The solver counts the hops and cells that it goes through, less what steps would have cost for
//! the same flows. It gives up once that excess is large and there is a crowd of flows. No clock
//! comes into it, so a run gives the same result on any machine.

/// What steps cost for each hop of a flow that starts or ends, in the units of [`Effort`].
const STEP_COST: i64 = 24;
/// With more flows than this, the groups miss the processor's cache at most hops. Steps go through
/// memory in order, and so are worth far fewer of those hops.
const CACHED_FLOWS: u64 = 1 << 16;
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
    /// How many flows have ended in the latest spell of steps, if there has been one.
    stepped: Option<u64>,
}

impl Effort {
    pub fn new(patience: Patience) -> Self {
        Self { patience, ..Self::default() }
    }

    #[inline(always)]
    pub fn has_used_steps(&self) -> bool {
        self.stepped.is_some()
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.active_flows == 0
    }

    /// The flows are about to be counted again, as they start under another method.
    pub fn forget_flows(&mut self) {
        self.active_flows = 0;
    }

    pub fn begin_steps(&mut self) {
        self.forget_flows();
        self.excess = 0;
        self.stepped = Some(0);
    }

    pub fn count_start_in_steps(&mut self) {
        self.active_flows += 1;
    }

    pub fn count_end_in_steps(&mut self) {
        self.active_flows -= 1;
        self.stepped = self.stepped.map(|flows| flows + 1);
    }

    #[inline(always)]
    pub fn spend(&mut self, hops: usize) {
        self.excess += hops as i64;
    }

    #[inline(always)]
    pub fn count_start(&mut self, hops: u32) {
        self.active_flows += 1;
        self.credit(hops);
    }

    #[inline(always)]
    pub fn count_end(&mut self, hops: u32) {
        self.active_flows -= 1;
        self.credit(hops);
    }

    #[inline(always)]
    fn credit(&mut self, hops: u32) {
        let cost = if self.active_flows > CACHED_FLOWS { STEP_COST / 6 } else { STEP_COST };
        self.excess -= cost * (i64::from(hops) + HOPS_PER_FLOW);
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
                > if self.has_used_steps() { self.cost_of_handover() } else { self.patience.excess }
    }

    #[inline(always)]
    fn cost_of_handover(&self) -> i64 {
        self.active_flows as i64 * STEP_COST * HOPS_PER_FLOW
    }

    pub fn wants_exactness(&self) -> bool {
        self.active_flows < self.patience.crowd.div_ceil(2)
            || self.stepped > Some(RETRY_AFTER * self.active_flows)
    }
}
