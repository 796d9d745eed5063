//! Weighted max-min sharing of links among flows, kept up to date as flows come and go.
//!
//! # The mathematics
//!
//! A flow with penalty `p` and rate `x` has the *level* `x·p`, and loads each link on its way with
//! `a·x`, that is, with its *weight* `a/p` times its level. Raise all levels together from 0. A
//! flow stops at its own bound, or when a link that it loads is full. The result is unique, and is
//! the only state in which no link is overloaded and every flow either sits at its bound or has the
//! highest level on some full link.
//!
//! # The methods
//!
//! A flow that has the network to itself needs no method, and touches no link. Otherwise one of
//! three methods has all the active flows, and `handover` passes them on.
//!
//! | Method | For | Result |
//! | --- | --- | --- |
//! | `few` | Up to 64 flows | Exact |
//! | `groups` | Any number, as long as an event changes few levels | Exact |
//! | `steps` | Crowds in which every end changes most levels | Approximate |

mod bundle;
mod cells;
mod effort;
mod few;
mod groups;
mod handover;
mod membership;
mod repair;
mod steps;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use bundle::{Bundle, Flow};
use cells::{Roster, Seat};
use effort::Effort;
pub use effort::Patience;
use few::Few;
use groups::{Group, Link};
use handover::Method;
use steps::Steps;

use super::heap::Heap;
use super::slab::{NONE, Slab};
use crate::units::Time;

/// A flow changes group only for a relative gap above this, so that exact ties do not bounce.
const TOLERANCE: f64 = 1e-11;
/// A smaller relative change of level is rounding noise, and is not passed on.
const NOISE: f64 = 1e-13;

/// A flow's claim on one link: it takes `coefficient` times its rate there.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub link: u32,
    pub coefficient: f64,
}

/// How a flow competes.
#[derive(Debug, Clone, Copy)]
pub struct Demand {
    pub penalty: f64,
    /// The highest rate that it can use.
    pub bound: f64,
}

/// One bundle on one link, or the head of a ring of those.
#[derive(Debug, Clone, Copy)]
struct Hop {
    previous: u32,
    next: u32,
    link: u32,
    bundle: u32,
    /// That of its cell, if it is in one.
    roster: u32,
    /// That of each of its flows.
    weight: f64,
}

#[derive(Debug, Default)]
pub struct Solver {
    now: f64,
    links: Vec<Link>,
    flows: Slab<Flow>,
    bundles: Slab<Bundle>,
    groups: Slab<Group>,
    rosters: Slab<Roster>,
    seats: Slab<Vec<Seat>>,
    /// By (group, link).
    roster_of: FxHashMap<(u32, u32), u32>,
    hops: Vec<Hop>,
    /// Unused runs of `hops`, by length.
    spare_hops: Vec<Vec<u32>>,
    /// When each group next loses a member, and when each bundle at its bound ends.
    ends: Heap,
    /// Where each bundle and group is in its heap.
    places: Vec<u32>,
    /// Bundles at their bound that are not in `ends` yet: a link may claim them first.
    unscheduled: Vec<u32>,
    disturbed: Vec<u32>,
    scratch: repair::Scratch,
    effort: Effort,
    method: Method,
    few: Box<Few>,
    steps: Steps,
    /// Whether capacities or demands change, which only groups can follow.
    varies: bool,
}

impl Solver {
    /// A solver that turns to steps once its patience is used up. The default one never does.
    pub fn with_patience(patience: Patience) -> Self {
        Self { effort: Effort::new(patience), ..Self::default() }
    }

    pub fn has_used_steps(&self) -> bool {
        self.effort.has_used_steps()
    }

    /// A new link; they are numbered from 0.
    pub fn add_link(&mut self, capacity: f64) -> u32 {
        let hops = self.new_ring();
        self.links.push(Link::new(capacity, hops));
        self.few.add_link(capacity);
        if let Method::Steps = self.method {
            self.steps.add_link(capacity);
        }
        self.links.len() as u32 - 1
    }

    pub fn set_capacity(&mut self, link: u32, capacity: f64, now: Time) {
        self.now = now.0;
        self.keep_to_groups();
        let record = &mut self.links[link as usize];
        record.capacity = capacity;
        record.set_group(record.group);
        record.disturb(link, &mut self.disturbed);
    }

    /// Lets a flow start to take its share. [`Self::settle`] puts right what that upsets.
    #[inline(always)]
    pub fn activate(&mut self, flow: u32, now: Time) {
        self.now = now.0;
        let Flow { bundle, work, .. } = self.flows[flow];
        let bundle = &self.bundles[bundle];
        match self.method {
            Method::Idle if bundle.fits_alone => {
                self.method =
                    Method::Lone { flow, start: now.0, end: now.0 + work / bundle.ceiling };
            }
            _ => self.start_among_others(flow),
        }
    }

    /// Brings every rate up to date, and returns when to call again: when the next flow ends, or
    /// the present step does.
    #[inline(always)]
    pub fn settle(&mut self, now: Time) -> Time {
        self.now = now.0;
        match self.method {
            Method::Idle => Time::NEVER,
            Method::Lone { end, .. } => Time(end),
            Method::Few => {
                let end = self.few.settle(now.0);
                if self.few.is_empty() {
                    self.method = Method::Idle;
                }
                Time(end)
            }
            _ => self.settle_many(),
        }
    }

    /// Ends, at `now`, every flow that is due before `horizon`, and passes on its number, its token
    /// and the exact date. The solver must be settled.
    #[inline(always)]
    pub fn finish_due(&mut self, now: Time, horizon: Time, mut ended: impl FnMut(u32, u32, Time)) {
        self.now = now.0;
        loop {
            let due = match self.method {
                Method::Idle => None,
                Method::Lone { flow, end, .. } => (end < horizon.0).then(|| {
                    self.method = Method::Idle;
                    (flow, end)
                }),
                Method::Few => {
                    let date = self.few.next_end();
                    (date < horizon.0).then(|| (self.few.remove_first(&self.hops, now.0).0, date))
                }
                _ => self.finish_among_many(horizon),
            };
            let Some((flow, date)) = due else { return };
            ended(flow, self.retire(flow), Time(date));
        }
    }
}
