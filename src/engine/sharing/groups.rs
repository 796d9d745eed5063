//! Exact sharing among many flows, by bottleneck groups.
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

use super::super::heap::Heap;
use super::cells::Cell;
use super::{NONE, Solver, TOLERANCE};
use crate::units::Time;

/// Entering and leaving cells costs a bundle as much as this many changes of level without them.
pub(super) const CELL_COST: i64 = if cfg!(test) { 1 } else { 10 };
/// A smaller group has about as many cells as hops.
pub(super) const MEMBERS_FOR_CELLS: usize = if cfg!(test) { 3 } else { 16 };

#[derive(Debug)]
pub(super) struct Link {
    /// What the flows outside its group are charged.
    pub load: f64,
    /// A load above this calls for a visit: any load if it is full, or else an overload.
    pub alert: f64,
    pub capacity: f64,
    /// If it is full, no flow outside its group has a higher level.
    pub highest: f64,
    /// The head of the ring of its hops that are in no cell.
    pub hops: u32,
    /// Its list in `seats`, if it has cells.
    pub cells: u32,
    /// Its group, if it is full.
    pub group: u32,
    pub disturbed: bool,
    /// Counts visits, and on wrapping around has `load` summed afresh, against drift.
    pub visits: u8,
}

#[derive(Debug, Default)]
pub(super) struct Group {
    pub link: u32,
    /// The members' weight on `link`.
    pub weight: f64,
    pub level: f64,
    /// The virtual clock, as of `since`.
    pub clock: f64,
    pub since: f64,
    /// No member has a lower bound.
    pub ceiling: f64,
    /// By the reading of the clock at which they end.
    pub members: Heap,
    /// What cells would have saved so far: one for each member at each change of level, less
    /// [`CELL_COST`] for each member that joined. It forms them once they would have paid.
    pub cell_gain: i64,
    pub has_cells: bool,
    pub cells: Vec<Cell>,
    /// With cells: up to this level, no other link needs to hear of a change.
    pub allowance: f64,
}

/// Bundles and groups share the heap of ends, under even and odd numbers.
pub(super) fn bundle_entry(bundle: u32) -> u32 {
    bundle * 2
}

pub(super) fn group_entry(group: u32) -> u32 {
    group * 2 + 1
}

impl Solver {
    #[inline(always)]
    pub(super) fn reserve_place(&mut self, entry: u32) {
        if self.places.len() <= entry as usize {
            self.places.resize(entry as usize + 2, NONE);
        }
    }

    /// When the next flow in groups ends; `None` if finding out would take too much effort.
    #[inline(always)]
    pub(super) fn settle_groups(&mut self) -> Option<Time> {
        if !self.disturbed.is_empty() && !self.repair() {
            return None;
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
        Some(Time(self.ends.lowest()))
    }

    #[inline(always)]
    pub(super) fn finish_in_groups(&mut self, horizon: Time) -> Option<(u32, f64)> {
        let due = *self.ends.entries().first().filter(|due| due.key < horizon.0)?;
        let (bundle, group) = match due.id % 2 {
            0 => (due.id / 2, NONE),
            _ => (self.groups[due.id / 2].members.entries()[0].id / 2, due.id / 2),
        };
        let flow = self.finish_first(bundle);
        if group != NONE && self.groups[group].link != NONE {
            self.schedule(group);
        }
        Some((flow, due.key))
    }

    /// Files the date at which a group next loses a member.
    #[inline(always)]
    pub(super) fn schedule(&mut self, id: u32) {
        let group = &self.groups[id];
        let date = group.since + (group.members.lowest() - group.clock) / group.level;
        match self.places[group_entry(id) as usize] {
            NONE => self.ends.push(date, group_entry(id), &mut self.places),
            place => self.ends.rekey(place, date, &mut self.places),
        }
    }
}

impl Link {
    /// An idle link, given the head of its ring.
    pub fn new(capacity: f64, hops: u32) -> Self {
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
        link
    }

    #[inline(always)]
    pub fn disturb(&mut self, id: u32, disturbed: &mut Vec<u32>) {
        if !self.disturbed {
            self.disturbed = true;
            disturbed.push(id);
        }
    }

    /// Adds `change` to the load, for a flow now at `level`. Returns whether that calls for a visit.
    #[inline(always)]
    pub fn charge(&mut self, id: u32, change: f64, level: f64, disturbed: &mut Vec<u32>) -> bool {
        self.load += change;
        let is_alerted = self.is_alerted();
        if is_alerted {
            self.highest = if level > self.highest { level } else { self.highest };
            self.disturb(id, disturbed);
        }
        is_alerted
    }

    #[inline(always)]
    pub fn is_alerted(&self) -> bool {
        self.load > self.alert
    }

    #[inline(always)]
    pub fn set_group(&mut self, group: u32) {
        self.group = group;
        self.alert =
            if group == NONE { self.capacity * (1.0 + TOLERANCE) } else { f64::NEG_INFINITY };
    }
}

impl Group {
    /// The reading of the virtual clock at `now`.
    #[inline(always)]
    pub fn reading(&self, now: f64) -> f64 {
        self.clock + self.level * (now - self.since)
    }
}
