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
//! # The method
//!
//! Solving anew after each event costs as much as there are flows. Instead:
//!
//! - Flows on one route make one **bundle**, which is all that the links see of them.
//! - The bundles that one full link stops form its **group** and share its level. The group keeps a
//!   virtual clock `∫ level dt`, and each member the reading at which it ends. A change of level
//!   thus touches no member.
//! - Each link keeps the load of the flows outside its group, so its level is one division:
//!   `(capacity − foreign load) / own weight`.
//! - `repair` visits the links that an event has disturbed, lowest level first.
//! - A new level changes the load on the links that the members cross. A small or short-lived group
//!   goes through its members for that. One that is large and keeps changing forms `cells`, which
//!   cost more to enter and leave, but make a change independent of the number of members.
//!
//! In a crowd where every end really changes most levels, no exact method is cheap. There the solver
//! may hand its flows over to `steps`; `handover` decides when.

mod bundle;
mod cells;
mod handover;
mod membership;
mod repair;
mod steps;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use bundle::{Bundle, Flow};
use cells::{Cell, Roster, Seat};
use handover::Effort;
pub use handover::Patience;
use steps::Steps;

use super::heap::Heap;
use super::slab::{NONE, Slab};
use crate::units::Time;

/// A flow changes group only for a relative gap above this, so that exact ties do not bounce.
const TOLERANCE: f64 = 1e-11;
/// A smaller relative change of level is rounding noise, and is not passed on.
const NOISE: f64 = 1e-13;

/// Entering and leaving cells costs a bundle as much as this many changes of level without them.
const CELL_COST: i64 = if cfg!(test) { 1 } else { 10 };
/// A smaller group has about as many cells as hops.
const MEMBERS_FOR_CELLS: usize = if cfg!(test) { 3 } else { 16 };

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

#[derive(Debug)]
struct Link {
    /// What the flows outside its group are charged.
    load: f64,
    /// A load above this calls for a visit: any load if it is full, or else an overload.
    alert: f64,
    capacity: f64,
    /// If it is full, no flow outside its group has a higher level.
    highest: f64,
    /// The head of the ring of its hops that are in no cell.
    hops: u32,
    /// Its list in `seats`, if it has cells.
    cells: u32,
    /// Its group, if it is full.
    group: u32,
    disturbed: bool,
    /// Counts visits, and on wrapping around has `load` summed afresh, against drift.
    visits: u8,
}

#[derive(Debug, Default)]
struct Group {
    link: u32,
    /// The members' weight on `link`.
    weight: f64,
    level: f64,
    /// The virtual clock, as of `since`.
    clock: f64,
    since: f64,
    /// No member has a lower bound.
    ceiling: f64,
    /// By the reading of the clock at which they end.
    members: Heap,
    /// What cells would have saved so far: one for each member at each change of level, less
    /// [`CELL_COST`] for each member that joined. It forms them once they would have paid.
    cell_gain: i64,
    has_cells: bool,
    cells: Vec<Cell>,
    /// With cells: up to this level, no other link needs to hear of a change.
    allowance: f64,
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

/// Bundles and groups share the heap of ends, under even and odd numbers.
fn bundle_entry(bundle: u32) -> u32 {
    bundle * 2
}

fn group_entry(group: u32) -> u32 {
    group * 2 + 1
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
    /// While this is there, it has all active flows.
    steps: Option<Box<Steps>>,
}

impl Solver {
    /// A new link; they are numbered from 0.
    pub fn add_link(&mut self, capacity: f64) -> u32 {
        let hops = self.new_ring();
        let mut link = Link {
            load: 0.0,
            alert: 0.0,
            capacity,
            highest: 0.0,
            hops,
            cells: NONE,
            group: NONE,
            disturbed: false,
            visits: 0,
        };
        link.set_group(NONE);
        self.links.push(link);
        if let Some(steps) = &mut self.steps {
            steps.add_link(capacity);
        }
        self.links.len() as u32 - 1
    }

    pub fn set_capacity(&mut self, link: u32, capacity: f64, now: Time) {
        self.now = now.0;
        self.leave_steps();
        let record = &mut self.links[link as usize];
        record.capacity = capacity;
        record.set_group(record.group);
        record.disturb(link, &mut self.disturbed);
    }

    #[inline(always)]
    fn reserve_place(&mut self, entry: u32) {
        if self.places.len() <= entry as usize {
            self.places.resize(entry as usize + 2, NONE);
        }
    }

    /// Brings every rate up to date, and returns when the next flow ends.
    #[inline(always)]
    pub fn settle(&mut self, now: Time) -> Time {
        self.now = now.0;
        if !self.disturbed.is_empty() {
            self.repair();
        }
        if self.steps.is_some() {
            return self.settle_in_steps();
        }
        while let Some(id) = self.unscheduled.pop() {
            let bundle = &self.bundles[id];
            if bundle.active > 0.0
                && bundle.group == NONE
                && self.places[bundle_entry(id) as usize] == NONE
            {
                self.ends.push(bundle.end_at_bound(), bundle_entry(id), &mut self.places);
            }
        }
        Time(self.ends.lowest())
    }

    /// Ends, at `now`, every flow that is due before `horizon`, and passes on its number, its token
    /// and the exact date. The solver must be settled.
    #[inline(always)]
    pub fn finish_due(&mut self, now: Time, horizon: Time, mut ended: impl FnMut(u32, u32, Time)) {
        self.now = now.0;
        while self.steps.is_some()
            && let Some((flow, date)) = self.finish_in_steps(horizon)
        {
            ended(flow, self.retire(flow), date);
        }
        while self.ends.lowest() < horizon.0 {
            let due = self.ends.entries()[0];
            let (bundle, group) = match due.id % 2 {
                0 => (due.id / 2, NONE),
                _ => (self.groups[due.id / 2].members.entries()[0].id / 2, due.id / 2),
            };
            let flow = self.finish_first(bundle);
            if group != NONE && self.groups[group].link != NONE {
                self.schedule(group);
            }
            ended(flow, self.retire(flow), Time(due.key));
        }
    }

    /// Files the date at which a group next loses a member.
    #[inline(always)]
    fn schedule(&mut self, id: u32) {
        let group = &self.groups[id];
        let date = group.since + (group.members.lowest() - group.clock) / group.level;
        match self.places[group_entry(id) as usize] {
            NONE => self.ends.push(date, group_entry(id), &mut self.places),
            place => self.ends.rekey(place, date, &mut self.places),
        }
    }
}

impl Link {
    #[inline(always)]
    fn disturb(&mut self, id: u32, disturbed: &mut Vec<u32>) {
        if !self.disturbed {
            self.disturbed = true;
            disturbed.push(id);
        }
    }

    /// Adds `change` to the load, for a flow now at `level`. Returns whether that calls for a visit.
    #[inline(always)]
    fn charge(&mut self, id: u32, change: f64, level: f64, disturbed: &mut Vec<u32>) -> bool {
        self.load += change;
        let is_alerted = self.is_alerted();
        if is_alerted {
            self.highest = if level > self.highest { level } else { self.highest };
            self.disturb(id, disturbed);
        }
        is_alerted
    }

    #[inline(always)]
    fn is_alerted(&self) -> bool {
        self.load > self.alert
    }

    #[inline(always)]
    fn set_group(&mut self, group: u32) {
        self.group = group;
        self.alert =
            if group == NONE { self.capacity * (1.0 + TOLERANCE) } else { f64::NEG_INFINITY };
    }
}

impl Group {
    /// The reading of the virtual clock at `now`.
    #[inline(always)]
    fn reading(&self, now: f64) -> f64 {
        self.clock + self.level * (now - self.since)
    }
}
