//! Cells: a large, busy group's load on each link, as one sum.
//!
//! A link that is not full only needs to know that it is not overloaded. So a cell charges it for a
//! level above the true one, up to which the group may then rise without telling anybody.

use super::membership::{enter_ring, leave_ring};
use super::{Hop, Link, NONE, Solver};

/// What it costs to find a hop's cell, counted in hops that are merely gone through.
const HASHING_COST: usize = 16;

/// The part of a cell that a change of level goes through, kept with the group.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    link: u32,
    roster: u32,
    pub weight: f64,
    /// The level that the link is charged for: at least the group's, and equal if the link is full.
    pub charged: f64,
}

/// The part of a cell that never moves: its places with its group and with its link, and its hops.
#[derive(Debug, Clone, Copy)]
pub(super) struct Roster {
    pub place: u32,
    seat: u32,
    /// The head of its ring.
    pub hops: u32,
}

/// A cell, as its link lists it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seat {
    pub group: u32,
    pub roster: u32,
}

impl Cell {
    /// Charges a link that is not alerted for more: half its slack, in proportion to the load.
    #[inline(always)]
    fn take_slack(&mut self, link: &mut Link) {
        let grant = self.charged * (link.capacity - link.load).max(0.0)
            / (2.0 * link.load.max(self.weight * self.charged));
        self.charged += grant;
        link.load += self.weight * grant;
    }
}

impl Solver {
    /// Moves the members of a group from the links' own rings into cells.
    #[cold]
    pub(super) fn form_cells(&mut self, group: u32) {
        let members: Vec<u32> =
            self.groups[group].members.entries().iter().map(|member| member.id / 2).collect();
        members.iter().for_each(|bundle| self.detach(*bundle));
        let record = &mut self.groups[group];
        (record.has_cells, record.weight, record.allowance) = (true, 0.0, f64::INFINITY);
        members.iter().for_each(|bundle| self.attach_to_cells(*bundle));
    }

    #[inline(never)]
    pub(super) fn attach_to_cells(&mut self, bundle: u32) {
        let group = self.bundles[bundle].group;
        self.effort.spend(HASHING_COST * self.bundles[bundle].hops().len());
        for id in self.bundles[bundle].hops() {
            let hop =
                Hop { weight: self.hops[id].weight * self.bundles[bundle].active, ..self.hops[id] };
            if hop.link == self.groups[group].link {
                self.groups[group].weight += hop.weight;
                continue;
            }
            let known = self.roster_of.get(&(group, hop.link)).copied();
            let home = known.unwrap_or_else(|| self.new_cell(group, hop.link));
            let (roster, group, link) =
                (&self.rosters[home], &mut self.groups[group], &mut self.links[hop.link as usize]);
            let cell = &mut group.cells[roster.place as usize];
            cell.weight += hop.weight;
            if link.charge(hop.link, hop.weight * cell.charged, group.level, &mut self.disturbed) {
                group.allowance = 0.0;
            } else if known.is_none() {
                cell.take_slack(link);
                group.allowance = group.allowance.min(cell.charged);
            }
            self.hops[id].roster = home;
            enter_ring(&mut self.hops, roster.hops, id);
        }
    }

    fn new_cell(&mut self, group_id: u32, link_id: u32) -> u32 {
        let id = self.rosters.recycle(|| Roster { place: 0, seat: 0, hops: NONE });
        let hops = Some(self.rosters[id].hops)
            .filter(|head| *head != NONE)
            .unwrap_or_else(|| self.new_ring());
        let (link, group) = (&mut self.links[link_id as usize], &mut self.groups[group_id]);
        if link.cells == NONE {
            link.cells = self.seats.recycle(Vec::new);
        }
        let seats = &mut self.seats[link.cells];
        self.rosters[id] =
            Roster { place: group.cells.len() as u32, seat: seats.len() as u32, hops };
        seats.push(Seat { group: group_id, roster: id });
        group.cells.push(Cell { link: link_id, roster: id, weight: 0.0, charged: group.level });
        self.roster_of.insert((group_id, link_id), id);
        id
    }

    #[inline(never)]
    pub(super) fn detach_from_cells(&mut self, bundle: u32) {
        let group_id = self.bundles[bundle].group;
        let group = &mut self.groups[group_id];
        for id in self.bundles[bundle].hops() {
            let hop =
                Hop { weight: self.hops[id].weight * self.bundles[bundle].active, ..self.hops[id] };
            if hop.link == group.link {
                group.weight -= hop.weight;
                continue;
            }
            leave_ring(&mut self.hops, id);
            let (roster, link) = (self.rosters[hop.roster], &mut self.links[hop.link as usize]);
            let cell = &mut group.cells[roster.place as usize];
            cell.weight -= hop.weight;
            link.charge(hop.link, -hop.weight * cell.charged, 0.0, &mut self.disturbed);
            if hop.previous != hop.next {
                continue;
            }
            // That was the cell's last hop.
            self.roster_of.remove(&(group_id, hop.link));
            group.cells.swap_remove(roster.place as usize);
            if let Some(moved) = group.cells.get(roster.place as usize) {
                self.rosters[moved.roster].place = roster.place;
            }
            let seats = &mut self.seats[link.cells];
            seats.swap_remove(roster.seat as usize);
            if let Some(moved) = seats.get(roster.seat as usize) {
                self.rosters[moved.roster].seat = roster.seat;
            } else if seats.is_empty() {
                self.seats.release(std::mem::replace(&mut link.cells, NONE));
            }
            self.rosters.release(hop.roster);
        }
    }

    /// Tells the links that need to know of a group's new level.
    #[inline(never)]
    pub(super) fn recharge_cells(&mut self, group: u32) {
        let (group, links) = (&mut self.groups[group], &mut self.links[..]);
        let (level, mut allowance) = (group.level, f64::INFINITY);
        if level <= group.allowance {
            return;
        }
        self.effort.spend(group.cells.len());
        for cell in &mut group.cells {
            let link = &mut links[cell.link as usize];
            if link.group != NONE || level > cell.charged {
                let change = cell.weight * (level - std::mem::replace(&mut cell.charged, level));
                if link.charge(cell.link, change, level, &mut self.disturbed) {
                    allowance = 0.0;
                    continue;
                }
                cell.take_slack(link);
            }
            allowance = if cell.charged < allowance { cell.charged } else { allowance };
        }
        group.allowance = allowance;
    }
}
