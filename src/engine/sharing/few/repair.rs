//! Restores max-min fairness among a few flows, one contended link at a time.
//!
//! A visit gives a link the level that is fair there, taking as given the levels of the flows that
//! other links stop. It reads those from the flows, so a change of level has no link to charge.

use std::hint::select_unpredictable;

use super::super::super::lower;
use super::super::{NOISE, TOLERANCE};
use super::Few;
use super::set::{SIZE, Set};

impl Few {
    #[inline(never)]
    pub(super) fn repair(&mut self, now: f64) {
        while let Some(id) = self.most_urgent() {
            self.visit(id, now);
            self.disturbed.remove(id);
        }
    }

    /// Full links come first: the others mostly need only be checked, once the levels stand.
    #[inline(always)]
    fn most_urgent(&self) -> Option<usize> {
        let full = self.disturbed & self.full;
        select_unpredictable(full.is_empty(), self.disturbed, full).next()
    }

    #[inline(always)]
    fn visit(&mut self, id: usize, now: f64) {
        let link = &self.links[self.seats[id].link as usize];
        let (flows, capacity, before) = (link.flows, link.capacity, self.seats[id].own);
        let level = if !link.is_contended() {
            self.unseat(id, flows);
            f64::INFINITY
        } else if let Some(level) = self.level_with_same_flows(id, flows, capacity) {
            level
        } else {
            self.share_anew(id, flows, capacity)
        };
        let own = self.seats[id].own;
        self.full.remove(id);
        self.full |= Set::only_if(!own.is_empty(), id);
        for flow in own | before {
            self.set_level(flow, level, now);
        }
    }

    /// Frees the seat of a link that is no longer contended.
    #[inline(always)]
    fn unseat(&mut self, id: usize, flows: Set) {
        let seat = &mut self.seats[id];
        seat.own = Set::EMPTY;
        self.links[seat.link as usize].seat = None;
        self.used_seats.remove(id);
        self.free_seats += 1;
        flows.for_each(|flow| self.slots[flow].seats.remove(id));
    }

    /// A link's fair level, if it stops the same flows as before, which it mostly does.
    #[inline(always)]
    fn level_with_same_flows(&self, id: usize, flows: Set, capacity: f64) -> Option<f64> {
        let seat = &self.seats[id];
        let (mut room, mut weight, mut highest) = (capacity, seat.weight, 0.0);
        for flow in flows - seat.own {
            let level = self.slots[flow].level;
            room -= seat.weights[flow] * level;
            weight -= seat.weights[flow];
            highest = if level > highest { level } else { highest };
        }
        if seat.own.is_empty() {
            return (room >= -TOLERANCE * capacity).then_some(f64::INFINITY);
        }
        let level = room / weight;
        (highest <= level * (1.0 + TOLERANCE) && level <= seat.ceiling).then_some(level)
    }

    /// Works out which flows a link stops, and returns their level. Its own flows may rise to their
    /// bounds, and the others no higher than they are.
    #[inline(always)]
    fn share_anew(&mut self, id: usize, flows: Set, capacity: f64) -> f64 {
        let seat = &self.seats[id];
        let (mut room, mut weight, mut rising) = (capacity, seat.weight, flows);
        // From below, each pass stops more flows, until none is left to stop.
        let level = loop {
            let (level, mut stopped) = (room / weight, Set::EMPTY);
            for flow in rising {
                let slot = &self.slots[flow];
                let limit =
                    *select_unpredictable(seat.own.contains(flow), &slot.ceiling, &slot.level);
                let stops = limit <= level * (1.0 + TOLERANCE);
                let stopped_weight = *select_unpredictable(stops, &seat.weights[flow], &0.0);
                room -= stopped_weight * limit;
                weight -= stopped_weight;
                stopped |= Set::only_if(stops, flow);
            }
            rising = rising - stopped;
            if rising.is_empty() {
                break f64::INFINITY;
            } else if stopped.is_empty() {
                break level;
            }
        };
        let mut ceiling = f64::INFINITY;
        for flow in rising {
            let slot = &mut self.slots[flow];
            let former = std::mem::replace(&mut slot.bottleneck, id as u8);
            self.seats[usize::from(former) % SIZE].own.remove(flow);
            ceiling = lower(ceiling, slot.ceiling);
        }
        self.seats[id].own = rising;
        self.seats[id].ceiling = ceiling;
        level
    }

    /// Moves a flow to `level`, or to its bound if that is lower.
    #[inline(always)]
    fn set_level(&mut self, flow: usize, level: f64, now: f64) {
        let slot = &mut self.slots[flow];
        let level = lower(level, slot.ceiling);
        let change = level - slot.level;
        if change.abs() <= level * NOISE {
            return;
        }
        slot.end = now + (slot.end - now) * slot.level / level;
        slot.level = level;
        self.ends.set(flow, slot.end);
        // A rise may overload any of its links. A fall matters only to those that are full.
        self.disturbed |= slot.seats & if change > 0.0 { Set::ALL } else { self.full };
    }
}
