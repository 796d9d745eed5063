//! Restores max-min fairness around the links that an event has disturbed.
//!
//! Each visit gives one link the level that is fair there, taking the other groups' levels as
//! given, and disturbs the links that this changes. No visit can yield a level below that of the
//! true lowest bottleneck, so that link soon gets its final level, then the next, and so on.
//! Visiting low levels first mostly finds that order at once.

use super::super::heap::Heap;
use super::groups::MEMBERS_FOR_CELLS;
use super::membership::ring;
use super::{NOISE, NONE, Solver, TOLERANCE};

/// What a visit costs beyond the hops and cells that it goes through, counted in those.
const VISIT_COST: usize = 16;

/// Buffers that last from one repair to the next.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    queue: Heap,
    claims: Vec<Claim>,
    movers: Vec<u32>,
}

/// A hop or a cell, at its true level.
#[derive(Debug, Clone, Copy)]
struct Claim {
    level: f64,
    weight: f64,
    /// The bundle, or the head of the cell's ring.
    id: u32,
    is_cell: bool,
}

impl Solver {
    /// Returns whether it got through, rather than give up for the effort that it takes.
    pub(super) fn repair(&mut self) -> bool {
        self.effort.forget_savings();
        loop {
            if self.effort.is_excessive() {
                return false;
            }
            let link = match self.disturbed[..] {
                [only] if self.scratch.queue.entries().is_empty() => {
                    self.disturbed.clear();
                    only
                }
                _ => {
                    while let Some(link) = self.disturbed.pop() {
                        match self.urgency(link) {
                            Some(level) => self.scratch.queue.push(level, link, &mut ()),
                            None => self.links[link as usize].disturbed = false,
                        }
                    }
                    if self.scratch.queue.entries().is_empty() {
                        return true;
                    }
                    self.scratch.queue.remove(0, &mut ()).id
                }
            };
            self.visit(link);
            self.links[link as usize].disturbed = false;
        }
    }

    /// Forgets the links that were yet to be visited.
    #[cold]
    pub(super) fn abandon_repair(&mut self) {
        self.links.iter_mut().for_each(|link| link.disturbed = false);
        self.disturbed.clear();
        self.scratch.queue.clear();
    }

    /// About the lowest level at which a link matters; `None` if it needs no visit after all.
    #[inline(always)]
    fn urgency(&self, link: u32) -> Option<f64> {
        let link = &self.links[link as usize];
        if link.group == NONE {
            return link.is_alerted().then(|| link.highest * link.capacity / link.load);
        }
        let group = &self.groups[link.group];
        Some(group.level.min((link.capacity - link.load) / group.weight))
    }

    fn visit(&mut self, id: u32) {
        let link = &mut self.links[id as usize];
        link.visits = link.visits.wrapping_add(1);
        self.effort.spend(VISIT_COST);
        let mut audited = false;
        loop {
            let link = &self.links[id as usize];
            if link.group == NONE {
                if audited || !link.is_alerted() {
                    return;
                }
            } else {
                let group = &self.groups[link.group];
                let level = (link.capacity - link.load) / group.weight;
                if level > group.ceiling * (1.0 + TOLERANCE) {
                    self.release_bounded(link.group, level);
                    continue;
                }
                if audited || (level >= link.highest * (1.0 - TOLERANCE) && link.visits != 0) {
                    return self.set_level(link.group, level);
                }
            }
            self.audit(id);
            audited = true;
        }
    }

    /// Lets go of the members whose own bound is below `level`.
    fn release_bounded(&mut self, id: u32, level: f64) {
        let mut movers = std::mem::take(&mut self.scratch.movers);
        let group = &mut self.groups[id];
        group.ceiling = f64::INFINITY;
        self.effort.spend(group.members.entries().len());
        for member in group.members.entries() {
            match self.bundles[member.id / 2].ceiling {
                ceiling if ceiling < level => movers.push(member.id / 2),
                ceiling => group.ceiling = group.ceiling.min(ceiling),
            }
        }
        movers.drain(..).for_each(|bundle| self.regroup(bundle, NONE));
        self.scratch.movers = movers;
    }

    /// Works out a link's true load, and takes over the bundles that are above its fair level.
    fn audit(&mut self, id: u32) {
        let (mut claims, mut movers) =
            (std::mem::take(&mut self.scratch.claims), std::mem::take(&mut self.scratch.movers));
        let link = &self.links[id as usize];
        let own = if link.group == NONE { 0.0 } else { self.groups[link.group].weight };
        // A full link's load is exact, and taking bundles over can only raise its level. So the claims
        // below that level will stay as they are, and need not be looked at one by one.
        let is_exact = link.group != NONE && link.visits != 0;
        let floor = if is_exact { (link.capacity - link.load) / own } else { f64::NEG_INFINITY };
        let (capacity, load) = (link.capacity, link.load);
        let mut highest = self.collect_claims(id, floor, &mut claims);
        let mut load = if is_exact {
            (load - claims.iter().map(|claim| claim.weight * claim.level).sum::<f64>()).max(0.0)
        } else {
            0.0
        };
        let level = fair_level(capacity - load, own, &claims);

        for claim in claims.drain(..) {
            if claim.level <= level * (1.0 + TOLERANCE) {
                load += claim.weight * claim.level;
                highest = if claim.level > highest { claim.level } else { highest };
            } else if claim.is_cell {
                movers.extend(ring(&self.hops, claim.id).map(|hop| hop.bundle));
            } else {
                movers.push(claim.id);
            }
        }
        if !movers.is_empty() {
            let group = match self.links[id as usize].group {
                NONE => self.found_group(id, level),
                group => group,
            };
            // Newcomers charge other links at the group's level, which had better be the new one.
            self.set_rate(group, level);
            movers.drain(..).for_each(|bundle| self.regroup(bundle, group));
        }
        let link = &mut self.links[id as usize];
        (link.load, link.highest) = (load, highest);
        (self.scratch.claims, self.scratch.movers) = (claims, movers);
    }

    /// Lists the foreign load of a link that is above `floor`, and withdraws the allowances of those
    /// cells. Returns the highest of the other levels.
    #[inline(always)]
    fn collect_claims(&mut self, link: u32, floor: f64, claims: &mut Vec<Claim>) -> f64 {
        let (link, mut highest) = (&self.links[link as usize], 0.0);
        let mut is_above = |level: f64| {
            self.effort.spend(1);
            highest = if level <= floor && level > highest { level } else { highest };
            level > floor
        };
        for hop in ring(&self.hops, link.hops) {
            let bundle = &self.bundles[hop.bundle];
            let level = match bundle.group {
                NONE => bundle.ceiling,
                own if own == link.group => continue,
                other => self.groups[other].level,
            };
            if is_above(level) {
                claims.push(Claim {
                    level,
                    weight: hop.weight * bundle.active,
                    id: hop.bundle,
                    is_cell: false,
                });
            }
        }
        if link.cells != NONE {
            for seat in &self.seats[link.cells] {
                let group = &mut self.groups[seat.group];
                if is_above(group.level) {
                    let roster = &self.rosters[seat.roster];
                    let cell = &mut group.cells[roster.place as usize];
                    (cell.charged, group.allowance) = (group.level, 0.0);
                    claims.push(Claim {
                        level: group.level,
                        weight: cell.weight,
                        id: roster.hops,
                        is_cell: true,
                    });
                }
            }
        }
        highest
    }

    #[inline(always)]
    fn set_level(&mut self, group: u32, level: f64) {
        self.set_rate(group, level);
        self.schedule(group);
    }

    /// Changes a group's level, and tells the links that need to know.
    #[inline(always)]
    fn set_rate(&mut self, id: u32, level: f64) {
        let group = &mut self.groups[id];
        let change = level - group.level;
        if change.abs() <= level * NOISE {
            return;
        }
        let members = group.members.entries().len();
        group.cell_gain += members as i64;
        if !group.has_cells && group.cell_gain > 0 && members >= MEMBERS_FOR_CELLS {
            self.form_cells(id);
        }
        let (group, links) = (&mut self.groups[id], &mut self.links[..]);
        (group.clock, group.since, group.level) = (group.reading(self.now), self.now, level);
        if group.has_cells {
            return self.recharge_cells(id);
        }
        for member in group.members.entries() {
            let bundle = &self.bundles[member.id / 2];
            let change = change * bundle.active;
            self.effort.spend(bundle.hops().len());
            for hop in self.hops[bundle.hops()].iter().filter(|hop| hop.link != group.link) {
                links[hop.link as usize].charge(
                    hop.link,
                    hop.weight * change,
                    level,
                    &mut self.disturbed,
                );
            }
        }
    }
}

/// The level at which a link fills up, if no claim can rise above its present level and `own`
/// weight can rise freely. Infinite if it never does.
#[inline(always)]
fn fair_level(capacity: f64, own: f64, claims: &[Claim]) -> f64 {
    let (load, weight) = claims.iter().fold((0.0, own), |(load, weight), claim| {
        (load + claim.weight * claim.level, weight + claim.weight)
    });
    if own == 0.0 && load <= capacity * (1.0 + TOLERANCE) {
        return f64::INFINITY;
    }
    // Both are lower bounds. From below, each pass stops more claims, until none is left to stop.
    let mut level = (capacity / weight).max((capacity - load) / own);
    loop {
        let (mut stopped, mut rising) = (0.0, own);
        for claim in claims {
            let is_stopped = claim.level <= level;
            stopped += if is_stopped { claim.weight * claim.level } else { 0.0 };
            rising += if is_stopped { 0.0 } else { claim.weight };
        }
        let next = (capacity - stopped) / rising;
        if rising == 0.0 || next <= level {
            return level;
        }
        level = next;
    }
}
