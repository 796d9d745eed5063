//! Exact sharing among a few flows, which is all that most runs of a few dozen ranks have at a time.
//!
//! Groups, clocks and heaps then cost more than they save. Here each flow has a *slot*, with its own
//! level and date, so that a set of flows is one word and the next end is a short scan.
//!
//! A link matters only while it is *contended*: while its flows would overload it if all ran at
//! their bounds. It then has a *seat*, and a set of such links is one word too. A flow that crosses
//! none runs at its bound, and costs no more than its entry and exit. `repair` sees to the others.

mod repair;
mod set;

use std::ops::Range;

use super::super::lower;
use super::{Hop, TOLERANCE};
use set::{SIZE, Set};

/// An active flow.
#[derive(Debug, Default, Clone)]
struct Slot {
    /// The solver's number for it.
    flow: u32,
    /// The seat that stops it, or last did.
    bottleneck: u8,
    /// Its part of the solver's hops.
    hops: Range<usize>,
    /// Its contended links.
    seats: Set,
    /// The level of its bound.
    ceiling: f64,
    level: f64,
    end: f64,
}

#[derive(Debug, Clone)]
struct Link {
    flows: Set,
    capacity: f64,
    /// What would be left of the capacity if all its flows ran at their bounds.
    slack: f64,
    seat: Option<u8>,
}

/// A contended link.
#[derive(Debug, Clone, Copy)]
struct Seat {
    link: u32,
    /// The flows that it stops. It is full if there are any.
    own: Set,
    /// None of those has a lower bound.
    ceiling: f64,
    /// That of all its flows, and that of each by its slot.
    weight: f64,
    weights: [f64; SIZE],
}

#[derive(Debug)]
pub(super) struct Few {
    links: Vec<Link>,
    slots: [Slot; SIZE],
    used_slots: Set,
    ends: Ends,
    seats: [Seat; SIZE],
    used_seats: Set,
    free_seats: usize,
    full: Set,
    /// The seats that need a visit.
    disturbed: Set,
}

/// The date at which each slot's flow ends, with the slot's number in place of the last bits. The
/// lowest thus names its slot, and the search for it is a few vector instructions with no branch.
#[derive(Debug)]
struct Ends {
    keys: [f64; SIZE],
    lowest: f64,
}

impl Default for Few {
    fn default() -> Self {
        let seat =
            Seat { link: 0, own: Set::EMPTY, ceiling: 0.0, weight: 0.0, weights: [0.0; SIZE] };
        Self {
            links: Vec::new(),
            slots: std::array::from_fn(|_| Slot::default()),
            used_slots: Set::EMPTY,
            ends: Ends { keys: [f64::INFINITY; SIZE], lowest: f64::INFINITY },
            seats: [seat; SIZE],
            used_seats: Set::EMPTY,
            free_seats: SIZE,
            full: Set::EMPTY,
            disturbed: Set::EMPTY,
        }
    }
}

impl Few {
    pub fn add_link(&mut self, capacity: f64) {
        let slack = capacity * (1.0 + TOLERANCE);
        self.links.push(Link { flows: Set::EMPTY, capacity, slack, seat: None });
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used_slots.is_empty()
    }

    /// Whether it can take one more flow, with so many hops.
    #[inline(always)]
    pub fn has_room(&self, hops: usize) -> bool {
        self.used_slots != Set::ALL && hops <= self.free_seats
    }

    /// Starts a flow at its bound. Its hops are the part `range` of `hops`. There must be room.
    #[inline(always)]
    pub fn start(
        &mut self,
        flow: u32,
        work: f64,
        ceiling: f64,
        range: Range<usize>,
        hops: &[Hop],
        now: f64,
    ) {
        let slot = self.used_slots.first_missing();
        self.used_slots.insert(slot);
        let mut seats = Set::EMPTY;
        for hop in &hops[range.clone()] {
            let link = &mut self.links[hop.link as usize];
            link.slack -= hop.weight * ceiling;
            let others = link.flows;
            link.flows.insert(slot);
            let seat = match link.seat {
                Some(seat) => usize::from(seat) % SIZE,
                None if link.slack >= 0.0 => continue,
                None => self.seat(hop.link, others, hops),
            };
            self.seats[seat].add(slot, hop.weight);
            seats.insert(seat);
        }
        self.disturbed |= seats;
        let end = now + work / ceiling;
        self.slots[slot] =
            Slot { flow, bottleneck: 0, hops: range, seats, ceiling, level: ceiling, end };
        self.ends.insert(slot, end);
    }

    /// Gives a seat to a link that has become contended, and on which there were `flows` before.
    #[inline(always)]
    fn seat(&mut self, link: u32, flows: Set, hops: &[Hop]) -> usize {
        let id = self.used_seats.first_missing();
        self.used_seats.insert(id);
        self.free_seats -= 1;
        self.links[link as usize].seat = Some(id as u8);
        let seat = &mut self.seats[id];
        seat.link = link;
        seat.weight = 0.0;
        for flow in flows {
            let slot = &mut self.slots[flow];
            slot.seats.insert(id);
            let hop = hops[slot.hops.clone()].iter().find(|hop| hop.link == link);
            seat.add(flow, hop.map_or(0.0, |hop| hop.weight));
        }
        id
    }

    /// Brings every level up to date, and returns when the next flow ends.
    #[inline(always)]
    pub fn settle(&mut self, now: f64) -> f64 {
        if !self.disturbed.is_empty() {
            self.repair(now);
            self.ends.find_lowest(self.used_slots);
        }
        self.next_end()
    }

    #[inline(always)]
    pub fn next_end(&self) -> f64 {
        if self.is_empty() { f64::INFINITY } else { self.slots[self.ends.first()].end }
    }

    /// Takes out the flow that would end first. Returns its number and the work that it has left.
    #[inline(always)]
    pub fn remove_first(&mut self, hops: &[Hop], now: f64) -> (u32, f64) {
        let id = self.ends.first();
        let slot = &self.slots[id];
        self.used_slots.remove(id);
        self.seats[usize::from(slot.bottleneck) % SIZE].own.remove(id);
        self.disturbed |= slot.seats & self.full;
        for hop in &hops[slot.hops.clone()] {
            let link = &mut self.links[hop.link as usize];
            link.flows.remove(id);
            link.slack += hop.weight * slot.ceiling;
            if let Some(seat) = link.seat.map(|seat| usize::from(seat) % SIZE) {
                self.seats[seat].weight -= hop.weight;
                self.disturbed |= Set::only_if(!link.is_contended(), seat);
            }
        }
        self.ends.keys[id] = f64::INFINITY;
        self.ends.find_lowest(self.used_slots);
        (slot.flow, (slot.end - now) * slot.level)
    }
}

impl Link {
    /// Rounding may have left an idle link with a little less than no slack.
    #[inline(always)]
    fn is_contended(&self) -> bool {
        (self.slack < 0.0) & !self.flows.is_empty()
    }
}

impl Seat {
    #[inline(always)]
    fn add(&mut self, slot: usize, weight: f64) {
        self.weights[slot] = weight;
        self.weight += weight;
    }
}

impl Ends {
    /// Sets a date, which must be followed by a search for the lowest.
    #[inline(always)]
    fn set(&mut self, slot: usize, date: f64) {
        let bits = lower(f64::MAX, date).to_bits();
        self.keys[slot] = f64::from_bits(bits - bits % SIZE as u64 + slot as u64);
    }

    #[inline(always)]
    fn insert(&mut self, slot: usize, date: f64) {
        self.set(slot, date);
        self.lowest = lower(self.lowest, self.keys[slot]);
    }

    /// The slot whose flow ends first.
    #[inline(always)]
    fn first(&self) -> usize {
        self.lowest.to_bits() as usize % SIZE
    }

    /// Flows take the lowest free slots, so the first quarter mostly holds them all.
    #[inline(always)]
    fn find_lowest(&mut self, used: Set) {
        let mut lanes = [f64::INFINITY; 4];
        for (quarter, keys) in (1..).zip(self.keys.chunks_exact(SIZE / 4)) {
            for keys in keys.chunks_exact(lanes.len()) {
                lanes = std::array::from_fn(|lane| lower(lanes[lane], keys[lane]));
            }
            if used.span() <= quarter * SIZE / 4 {
                break;
            }
        }
        self.lowest = lower(lower(lanes[0], lanes[2]), lower(lanes[1], lanes[3]));
    }
}
