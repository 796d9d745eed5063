//! A dragonfly under adaptive routing, as pools of cables.
//!
//! A detour is spread over every other group, and so over thousands of cables. A route therefore
//! lists no cables, but the few sums over them that can run out. The groups of the machine are a
//! clique, as are the routers of a group, and three things limit what crosses a clique:
//!
//! - the cables out of the sender, and those into the receiver;
//! - all its cables, of which a direct message takes one and a detour two;
//! - for a direct message, the cables between its two ends.

use super::blueprint::{DragonflyShape, product};
use super::cliques::Cliques;
use super::wiring::Wiring;
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId};
use crate::platform::route::Route;
use crate::platform::route_key::PathChoice;
use crate::units::Duration;

/// Some sets of members, each a clique.
#[derive(Debug)]
struct Pools {
    size: u32,
    /// Up is out of a member, and down into it. None if its own terminals cannot fill them.
    ends: Option<Cables>,
    /// The first set's pool of all its cables, which is what has the latency of a cable.
    all: LinkId,
    direct: Cliques,
}

impl Pools {
    /// `sets` of `size` members, each with some `terminals` and `width` cables to each other member.
    fn wire(
        wiring: &mut Wiring<'_>,
        [kind, member]: [&str; 2],
        (sets, size): (u32, u32),
        terminals: u64,
        width: u32,
    ) -> Result<Self, PlatformError> {
        let cable = &wiring.blueprint.cable;
        let limit = |width: u64| cable.derive(cable.bandwidth * width as f64, Duration::ZERO);
        // A clique of one has no cables, and nothing crosses it.
        let sets = if size > 1 { sets } else { 0 };
        let out = product([size - 1, width]);
        let ends = (terminals > out).then(|| {
            wiring.cables_like(&format!("{member}_pool"), product([sets, size]), limit(out))
        });
        let naming = wiring.numbered(&format!("{kind}_pool"), sets.into())?;
        Ok(Self {
            size,
            ends: ends.transpose()?,
            all: wiring.links.add(naming, cable.widened(out.saturating_mul(size.into())))?,
            direct: Cliques::wire(wiring, kind, (sets, size), limit(width.into()))?,
        })
    }

    fn leave(&self, set: u32, member: u32, share: f64, route: &mut Route) {
        if let Some(ends) = self.ends {
            route.push_share(ends.up(set * self.size + member), share);
        }
    }

    fn hop(&self, set: u32, hops: f64, route: &mut Route) {
        route.push_share(LinkId(self.all.0 + set), hops);
    }

    fn enter(&self, set: u32, member: u32, share: f64, route: &mut Route) {
        if let Some(ends) = self.ends {
            route.push_share(ends.down(set * self.size + member), share);
        }
    }

    fn cross(&self, set: u32, (from, to): (u32, u32), way: Way, route: &mut Route) {
        self.leave(set, from, 1.0, route);
        match way {
            Way::Direct => {
                self.hop(set, 1.0, route);
                route.links.push(self.direct.link(set, from, to));
            }
            Way::Detour => self.hop(set, 2.0, route),
        }
        self.enter(set, to, 1.0, route);
    }

    /// A detour needs a third member.
    fn way(&self, path: PathChoice) -> Way {
        if path.is_detour() && self.size > 2 { Way::Detour } else { Way::Direct }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    Direct,
    Detour,
}

#[derive(Debug)]
pub struct PooledDragonfly {
    terminals_per_router: u32,
    terminal_cables: Cables,
    global: Pools,
    local: Pools,
}

impl PooledDragonfly {
    pub fn wire(shape: DragonflyShape, wiring: &mut Wiring<'_>) -> Result<Self, PlatformError> {
        let DragonflyShape { groups, switches, terminals, widths: [global, _, local], .. } = shape;
        let per_group = product([switches, terminals]);
        Ok(Self {
            terminals_per_router: terminals,
            terminal_cables: wiring.terminal_cables()?,
            global: Pools::wire(wiring, ["global", "group"], (1, groups), per_group, global)?,
            local: Pools::wire(
                wiring,
                ["local", "router"],
                (groups, switches),
                terminals.into(),
                local,
            )?,
        })
    }

    pub fn route(&self, from: u32, to: u32, path: PathChoice, route: &mut Route) {
        let routers = self.local.size;
        let [(group, router), (goal_group, goal_router)] = [from, to].map(|terminal| {
            let router = terminal / self.terminals_per_router;
            (router / routers, router % routers)
        });
        route.links.push(self.terminal_cables.up(from));
        if group == goal_group && router != goal_router {
            self.local.cross(group, (router, goal_router), self.local.way(path), route);
        } else if group != goal_group && routers == 1 {
            self.global.cross(0, (group, goal_group), self.global.way(path), route);
        } else if group != goal_group {
            let way = self.global.way(path);
            // The part of a group's global cables that a given router needs a local hop to reach.
            let far = f64::from(routers - 1) / f64::from(routers);
            // The hop inside the group of a detour is charged half to each end's group.
            let hops = if way == Way::Detour { 1.5 * far } else { far };
            self.local.leave(group, router, far, route);
            self.local.hop(group, hops, route);
            self.global.cross(0, (group, goal_group), way, route);
            self.local.hop(goal_group, hops, route);
            self.local.enter(goal_group, goal_router, far, route);
        }
        route.links.push(self.terminal_cables.down(to));
    }
}
