//! Flows, and the bundles in which they travel.
//!
//! Flows on one route always have the same level, so the links see them as one bundle of several
//! times the weight. A bundle ends, to its group, when its first flow does.

use super::super::heap::Heap;
use super::groups::bundle_entry;
use super::{Demand, Hop, Load, NONE, Solver, TOLERANCE};
use crate::units::Time;

#[derive(Debug, Clone, Copy)]
pub(super) struct Flow {
    pub bundle: u32,
    token: u32,
    /// Level-seconds, until it is active.
    pub work: f64,
}

#[derive(Debug, Default)]
pub(super) struct Bundle {
    first_hop: u32,
    hop_count: u32,
    /// [`NONE`] at its bound.
    pub group: u32,
    /// Its flows, active or not, and whoever opened it.
    holders: u32,
    /// How many flows are active; a float, as it multiplies weights.
    pub active: f64,
    /// Whether a flow of it runs at its bound if there is no other.
    pub fits_alone: bool,
    /// The level of its bound.
    pub ceiling: f64,
    /// Outside a group: the level-seconds that its first flow had left at `since`.
    pub work: f64,
    pub since: f64,
    penalty: f64,
    /// The active flow that will end first, and its mark. Marks count level-seconds, from any origin.
    first: u32,
    first_mark: f64,
    /// The other active flows, by mark.
    others: Heap,
}

impl Bundle {
    #[inline(always)]
    pub fn hops(&self) -> std::ops::Range<usize> {
        self.first_hop as usize..(self.first_hop + self.hop_count) as usize
    }

    /// When its first flow ends, if it stays at its bound.
    #[inline(always)]
    pub fn end_at_bound(&self) -> f64 {
        if self.work > 0.0 { self.since + self.work / self.ceiling } else { self.since }
    }
}

impl Solver {
    /// How many flows there are, active or not.
    pub fn flow_count(&self) -> usize {
        self.flows.in_use()
    }

    pub fn token(&self, flow: u32) -> u32 {
        self.flows[flow].token
    }

    /// A bundle with no flow yet, to be closed when no more will come. No link may be listed twice.
    pub fn open(&mut self, demand: Demand, loads: &[Load]) -> u32 {
        let first_hop = match self.spare_hops.get_mut(loads.len()).and_then(Vec::pop) {
            Some(first) => first,
            None => self.more_hops(loads.len()),
        };
        let id = self.bundles.recycle(Bundle::default);
        self.reserve_place(bundle_entry(id));
        let bundle = &mut self.bundles[id];
        (bundle.first_hop, bundle.hop_count, bundle.holders) = (first_hop, loads.len() as u32, 1);
        (bundle.penalty, bundle.ceiling) = (demand.penalty, demand.bound * demand.penalty);
        bundle.fits_alone = loads.iter().all(|load| {
            let capacity = self.links[load.link as usize].capacity;
            load.coefficient * demand.bound <= capacity * (1.0 + TOLERANCE)
        });
        let share = demand.penalty.recip();
        for (hop, load) in self.hops[first_hop as usize..].iter_mut().zip(loads) {
            (hop.link, hop.bundle, hop.weight) = (load.link, id, load.coefficient * share);
        }
        id
    }

    /// The bundle lasts until its last flow has ended.
    #[inline(always)]
    pub fn close(&mut self, id: u32) {
        let bundle = &mut self.bundles[id];
        bundle.holders -= 1;
        if bundle.holders == 0 {
            self.spare_hops[bundle.hop_count as usize].push(bundle.first_hop);
            self.bundles.release(id);
        }
    }

    pub(super) fn more_hops(&mut self, count: usize) -> u32 {
        let first = self.hops.len();
        let unused =
            Hop { link: NONE, bundle: NONE, roster: NONE, previous: NONE, next: NONE, weight: 0.0 };
        self.hops.resize(first + count, unused);
        self.spare_hops.resize(self.spare_hops.len().max(count + 1), Vec::new());
        first as u32
    }

    /// A flow of `amount` that takes nothing until it is activated.
    #[inline(always)]
    pub fn create(&mut self, bundle: u32, amount: f64, token: u32) -> u32 {
        let record = &mut self.bundles[bundle];
        record.holders += 1;
        self.flows.insert(Flow { bundle, token, work: amount * record.penalty })
    }

    /// The same in a bundle of its own, so that it can be reshaped.
    pub fn create_alone(&mut self, amount: f64, demand: Demand, loads: &[Load], token: u32) -> u32 {
        let bundle = self.open(demand, loads);
        let flow = self.create(bundle, amount, token);
        self.close(bundle);
        flow
    }

    #[inline]
    pub(super) fn start_in_groups(&mut self, flow: u32) {
        let Flow { bundle: id, work, .. } = self.flows[flow];
        let bundle = &mut self.bundles[id];
        self.effort.count_start(bundle.hop_count);
        if bundle.active > 0.0 {
            return self.add_to_bundle(id, flow, work);
        }
        (bundle.active, bundle.work, bundle.first, bundle.first_mark) = (1.0, work, flow, work);
        // It joins the lowest group on its way, if any is below its bound.
        let (mut level, mut group) = (bundle.ceiling, NONE);
        if self.groups.in_use() > 0 {
            for hop in &self.hops[bundle.hops()] {
                let other = self.links[hop.link as usize].group;
                if other != NONE && self.groups[other].level < level {
                    (level, group) = (self.groups[other].level, other);
                }
            }
        }
        self.join(id, group);
        self.attach(id);
    }

    #[inline(never)]
    fn add_to_bundle(&mut self, id: u32, flow: u32, work: f64) {
        let lead = self.work_left(id) - work;
        let bundle = &mut self.bundles[id];
        let mark = bundle.first_mark - lead;
        if lead > 0.0 {
            bundle.others.push(bundle.first_mark, bundle.first, &mut ());
            (bundle.first, bundle.first_mark) = (flow, mark);
            self.extend_work(id, -lead);
        } else {
            bundle.others.push(mark, flow, &mut ());
        }
        self.reweigh(id, 1.0);
    }

    /// Ends a bundle's first flow, and returns its number.
    #[inline(always)]
    pub(super) fn finish_first(&mut self, id: u32) -> u32 {
        let bundle = &mut self.bundles[id];
        self.effort.count_end(bundle.hop_count);
        let flow = bundle.first;
        if bundle.others.entries().is_empty() {
            self.deactivate(id);
        } else {
            let next = bundle.others.remove(0, &mut ());
            let more = next.key - bundle.first_mark;
            (bundle.first, bundle.first_mark) = (next.id, next.key);
            self.extend_work(id, more);
            self.reweigh(id, -1.0);
        }
        flow
    }

    /// Forgets a flow that has ended, and returns its token.
    #[inline(always)]
    pub(super) fn retire(&mut self, flow: u32) -> u32 {
        let Flow { bundle, token, .. } = self.flows[flow];
        self.close(bundle);
        self.flows.release(flow);
        token
    }

    /// Makes all flows of an active bundle wait again, with the work that they have left, and lists them.
    pub(super) fn suspend(&mut self, id: u32, suspended: &mut Vec<u32>) {
        self.deactivate(id);
        let bundle = &mut self.bundles[id];
        let others = bundle.others.entries().iter().map(|other| (other.id, other.key));
        for (flow, mark) in others.chain([(bundle.first, bundle.first_mark)]) {
            self.flows[flow].work = bundle.work + (mark - bundle.first_mark);
            suspended.push(flow);
        }
        bundle.others.clear();
    }

    #[inline(always)]
    fn deactivate(&mut self, bundle: u32) {
        self.detach(bundle);
        self.leave(bundle);
        self.bundles[bundle].active = 0.0;
    }

    /// Changes how a flow that is alone in its bundle competes from now on.
    pub fn reshape(&mut self, flow: u32, demand: Demand, now: Time) {
        self.now = now.0;
        self.keep_to_groups();
        let id = self.flows[flow].bundle;
        let was_active = self.bundles[id].active > 0.0;
        if was_active {
            self.deactivate(id);
            self.effort.count_end(self.bundles[id].hop_count);
            self.flows[flow].work = self.bundles[id].work;
        }
        let bundle = &mut self.bundles[id];
        let ratio = demand.penalty / bundle.penalty;
        (bundle.penalty, bundle.ceiling) = (demand.penalty, demand.bound * demand.penalty);
        self.flows[flow].work *= ratio;
        self.hops[bundle.hops()].iter_mut().for_each(|hop| hop.weight /= ratio);
        if was_active {
            self.start_in_groups(flow);
        }
    }

    /// That of an active bundle's first flow.
    fn work_left(&self, id: u32) -> f64 {
        let bundle = &self.bundles[id];
        if bundle.group == NONE {
            return bundle.work - bundle.ceiling * (self.now - bundle.since);
        }
        let (group, place) = (&self.groups[bundle.group], self.places[bundle_entry(id) as usize]);
        group.members.entries()[place as usize].key - group.reading(self.now)
    }

    fn extend_work(&mut self, id: u32, more: f64) {
        let (bundle, place) = (&mut self.bundles[id], self.places[bundle_entry(id) as usize]);
        if bundle.group != NONE {
            let members = &mut self.groups[bundle.group].members;
            return members.rekey(
                place,
                members.entries()[place as usize].key + more,
                &mut self.places,
            );
        }
        bundle.work += more;
        if place != NONE {
            self.ends.rekey(place, bundle.end_at_bound(), &mut self.places);
        }
    }
}
