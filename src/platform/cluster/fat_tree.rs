//! A fat tree. Under static routing the destination picks the way up (d-mod-k).
//!
//! The nodes of a level fall into subtrees, each above its own terminals, and a subtree has several
//! nodes at its top. So a node is a subtree and a `copy` within it: going up a level picks one more
//! digit of the copy, and going down drops that digit.
//!
//! Adaptive routing spreads a flow evenly, so it loads all the cables above a subtree alike. They are
//! then exactly one link of their joint bandwidth, a *pool*, and a route has no more links than
//! under static routing.

use super::blueprint::{RoutingPolicy, Tier, product};
use super::wiring::{Limiters, Wiring};
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId};
use crate::platform::route_key::PathChoice;

#[derive(Debug)]
struct Level {
    tier: Tier,
    /// The terminals in a subtree of the level below, and the nodes at its top.
    span_below: u32,
    copies_below: u32,
    /// To the level below, by the lower node, then by cable, then by parent.
    cables: Cables,
    limiters: Limiters,
}

impl Level {
    fn ports_up(&self) -> u32 {
        self.tier.parents * self.tier.parallel
    }

    /// The cable that leaves, by `port`, a node at the top of a `subtree` of the level below.
    fn cable(&self, subtree: u32, copy: u32, port: u32) -> u32 {
        (subtree * self.copies_below + copy) * self.ports_up() + port
    }

    /// That of a switch at the top of a `subtree` of this level.
    fn limiter(&self, subtree: u32, copy: u32) -> Option<LinkId> {
        self.limiters.of(subtree * self.copies_below * self.tier.parents + copy)
    }
}

#[derive(Debug)]
pub struct FatTree {
    levels: Vec<Level>,
    routing: RoutingPolicy,
    /// SimGrid numbers the hosts of all fat trees together, and picks cables by those numbers.
    offset: u32,
}

impl FatTree {
    pub fn wire(
        tiers: &[Tier],
        offset: u32,
        wiring: &mut Wiring<'_>,
    ) -> Result<Self, PlatformError> {
        let routing = wiring.blueprint.equipment.routing;
        let terminals: u32 = tiers.iter().map(|tier| tier.children).product();
        let (mut span_below, mut copies_below, mut width) = (1, 1, 1u64);
        let mut levels = Vec::new();
        for (number, mut tier) in (1..).zip(tiers.iter().copied()) {
            if routing == RoutingPolicy::Adaptive {
                width = width.saturating_mul(tier.parents.into());
                tier.parents = 1;
            }
            let below = terminals / span_below * copies_below;
            let count = product([below, tier.parents, tier.parallel]);
            let kind = if width == 1 { "cable" } else { "pool" };
            let cables = wiring.cables(&format!("level{number}_{kind}"), count, width)?;
            let switches = below / tier.children * tier.parents;
            let naming = wiring.numbered(&format!("level{number}_limiter"), switches.into())?;
            let limiters = wiring.limiters(naming)?;
            levels.push(Level { tier, span_below, copies_below, cables, limiters });
            span_below *= tier.children;
            copies_below *= tier.parents;
        }
        Ok(Self { levels, routing, offset })
    }

    /// Appends the cables, and the limiters of the switches.
    pub fn route(&self, from: u32, to: u32, path: PathChoice, links: &mut Vec<LinkId>) {
        let (mut subtree, mut goal) = (from, to);
        let (mut copy, mut height) = (0, 0);
        for level in &self.levels {
            let port = match (level.ports_up(), self.routing) {
                (1, _) => 0,
                (ports, RoutingPolicy::Ecmp) => path.pick(height, ports),
                (ports, _) => (to + self.offset) / level.copies_below % ports,
            };
            links.push(level.cables.up(level.cable(subtree, copy, port)));
            copy += port % level.tier.parents * level.copies_below;
            height += 1;
            subtree /= level.tier.children;
            goal /= level.tier.children;
            if subtree == goal {
                break;
            }
            links.extend(level.limiter(subtree, copy));
        }
        let mut previous_port: Option<u32> = None;
        for level in self.levels[..height as usize].iter().rev() {
            let Tier { children, parents, parallel } = level.tier;
            let limiter = level.limiter(subtree, copy);
            let below = to / level.span_below;
            let child = below - subtree * children;
            let cable = match parallel {
                1 => 0,
                // SimGrid's search for a port goes on from where it stopped on the level above.
                _ => previous_port
                    .map(|port| port.checked_sub(child).map_or(0, |beyond| beyond / children + 1))
                    .filter(|cable| *cable < parallel)
                    .unwrap_or_else(|| (from + self.offset) % parallel),
            };
            previous_port = Some(cable * children + child);
            let parent = copy / level.copies_below;
            copy %= level.copies_below;
            links.push(level.cables.down(level.cable(below, copy, cable * parents + parent)));
            links.extend(limiter);
            subtree = below;
        }
    }
}
