//! The bookkeeping of who belongs where: bundles in groups, and their hops on links.

use super::groups::{CELL_COST, Group, bundle_entry, group_entry};
use super::{Bundle, Hop, NONE, Solver};

/// What a change of group costs for each hop, counted in hops that are merely gone through.
const REGROUP_COST: usize = 4;

/// Puts hop `id` in the ring that `head` stands for.
#[inline(always)]
pub(super) fn enter_ring(hops: &mut [Hop], head: u32, id: usize) {
    let next = std::mem::replace(&mut hops[head as usize].next, id as u32);
    hops[next as usize].previous = id as u32;
    (hops[id].previous, hops[id].next) = (head, next);
}

#[inline(always)]
pub(super) fn leave_ring(hops: &mut [Hop], id: usize) {
    let Hop { previous, next, .. } = hops[id];
    hops[previous as usize].next = next;
    hops[next as usize].previous = previous;
}

/// The hops in the ring that `head` stands for.
#[inline(always)]
pub(super) fn ring(hops: &[Hop], head: u32) -> impl Iterator<Item = &Hop> {
    let mut next = hops[head as usize].next;
    std::iter::from_fn(move || {
        let hop = (next != head).then(|| &hops[next as usize])?;
        next = hop.next;
        Some(hop)
    })
}

impl Solver {
    /// The head of a new, empty ring.
    pub(super) fn new_ring(&mut self) -> u32 {
        let head = self.more_hops(1);
        (self.hops[head as usize].previous, self.hops[head as usize].next) = (head, head);
        head
    }

    /// Makes `link` full, with a group that has no member yet.
    #[inline(always)]
    pub(super) fn found_group(&mut self, link: u32, level: f64) -> u32 {
        let id = self.groups.recycle(Group::default);
        self.reserve_place(group_entry(id));
        let group = &mut self.groups[id];
        (group.link, group.weight, group.level, group.ceiling) = (link, 0.0, level, f64::INFINITY);
        (group.clock, group.since, group.cell_gain, group.has_cells) = (0.0, self.now, 0, false);
        self.links[link as usize].set_group(id);
        id
    }

    /// Starts a bundle on the clock of `group`, or at its bound if that is [`NONE`].
    #[inline(always)]
    pub(super) fn join(&mut self, id: u32, group: u32) {
        let bundle = &mut self.bundles[id];
        (bundle.group, bundle.since) = (group, self.now);
        if group == NONE {
            self.unscheduled.push(id);
        } else {
            let group = &mut self.groups[group];
            group.ceiling =
                if bundle.ceiling < group.ceiling { bundle.ceiling } else { group.ceiling };
            group.cell_gain -= CELL_COST;
            group.members.push(
                group.reading(self.now) + bundle.work,
                bundle_entry(id),
                &mut self.places,
            );
            self.links[group.link as usize].disturb(group.link, &mut self.disturbed);
        }
    }

    /// Stops a bundle's clock, and notes the work that it has left. Its hops must be out of cells.
    #[inline(always)]
    pub(super) fn leave(&mut self, id: u32) {
        let bundle = &mut self.bundles[id];
        let place = self.places[bundle_entry(id) as usize];
        if bundle.group == NONE {
            if place != NONE {
                self.ends.remove(place, &mut self.places);
                bundle.work -= bundle.ceiling * (self.now - bundle.since);
            }
            return;
        }
        let group = &mut self.groups[bundle.group];
        bundle.work = group.members.remove(place, &mut self.places).key - group.reading(self.now);
        let link = &mut self.links[group.link as usize];
        if !group.members.entries().is_empty() {
            return link.disturb(group.link, &mut self.disturbed);
        }
        link.set_group(NONE);
        group.link = NONE;
        let place = self.places[group_entry(bundle.group) as usize];
        if place != NONE {
            self.ends.remove(place, &mut self.places);
        }
        self.groups.release(bundle.group);
    }

    /// A bundle's level in `group`, and the link that stops it. `None` if the group has cells.
    #[inline(always)]
    fn standing(&self, bundle: u32, group: u32) -> Option<(f64, u32)> {
        if group == NONE {
            return Some((self.bundles[bundle].ceiling, NONE));
        }
        let group = &self.groups[group];
        (!group.has_cells).then_some((group.level, group.link))
    }

    /// Charges a bundle to its links.
    #[inline(always)]
    pub(super) fn attach(&mut self, bundle: u32) {
        let Bundle { group, active, .. } = self.bundles[bundle];
        let range = self.bundles[bundle].hops();
        let Some((level, own_link)) = self.standing(bundle, group) else {
            return self.attach_to_cells(bundle);
        };
        let (hops, links) = (&mut self.hops[..], &mut self.links[..]);
        for id in range {
            let Hop { link: number, weight, .. } = hops[id];
            let link = &mut links[number as usize];
            enter_ring(hops, link.hops, id);
            if number == own_link {
                self.groups[group].weight += active * weight;
            } else {
                link.charge(number, weight * (active * level), level, &mut self.disturbed);
            }
        }
    }

    /// Takes a bundle's charges off its links.
    #[inline(always)]
    pub(super) fn detach(&mut self, bundle: u32) {
        let Bundle { group, active, .. } = self.bundles[bundle];
        let range = self.bundles[bundle].hops();
        let Some((level, own_link)) = self.standing(bundle, group) else {
            return self.detach_from_cells(bundle);
        };
        let (hops, links) = (&mut self.hops[..], &mut self.links[..]);
        for id in range {
            let Hop { link: number, weight, .. } = hops[id];
            leave_ring(hops, id);
            if number == own_link {
                self.groups[group].weight -= active * weight;
            } else {
                links[number as usize].charge(
                    number,
                    -weight * (active * level),
                    0.0,
                    &mut self.disturbed,
                );
            }
        }
    }

    /// Counts one active flow more in a bundle, or with a `change` of -1, one fewer.
    pub(super) fn reweigh(&mut self, id: u32, change: f64) {
        let bundle = &mut self.bundles[id];
        bundle.active += change;
        let mut group = (bundle.group != NONE).then(|| &mut self.groups[bundle.group]);
        let level = group.as_ref().map_or(bundle.ceiling, |group| group.level);
        for hop in &self.hops[bundle.hops()] {
            let (link, weight) = (&mut self.links[hop.link as usize], change * hop.weight);
            let charged = match &mut group {
                Some(group) if group.link == hop.link => {
                    group.weight += weight;
                    link.disturb(hop.link, &mut self.disturbed);
                    continue;
                }
                Some(group) if group.has_cells => {
                    let cell = &mut group.cells[self.rosters[hop.roster].place as usize];
                    cell.weight += weight;
                    cell.charged
                }
                _ => level,
            };
            link.charge(hop.link, weight * charged, level, &mut self.disturbed);
        }
    }

    /// Moves an active bundle to `group`, or to its bound if that is [`NONE`].
    #[inline]
    pub(super) fn regroup(&mut self, bundle: u32, group: u32) {
        let Bundle { group: old_group, active, .. } = self.bundles[bundle];
        self.effort.spend(REGROUP_COST * (self.bundles[bundle].hops().len() + 1));
        let standings = self.standing(bundle, old_group).zip(self.standing(bundle, group));
        if standings.is_none() {
            self.detach(bundle);
        }
        self.leave(bundle);
        self.join(bundle, group);
        let Some(((old_level, old_link), (level, own_link))) = standings else {
            return self.attach(bundle);
        };
        // Its hops stay in the links' rings, and only their charges change.
        let links = &mut self.links[..];
        for &Hop { link, weight, .. } in &self.hops[self.bundles[bundle].hops()] {
            let change = if link == old_link {
                self.groups[old_group].weight -= active * weight;
                level
            } else if link == own_link {
                self.groups[group].weight += active * weight;
                -old_level
            } else {
                level - old_level
            };
            links[link as usize].charge(
                link,
                active * weight * change,
                if link == own_link { 0.0 } else { level },
                &mut self.disturbed,
            );
        }
    }
}
