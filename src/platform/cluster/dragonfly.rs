//! A dragonfly with minimal routing: groups of chassis of switches, all-to-all at each scale.

use super::blueprint::{DragonflyShape, Gateways, RoutingPolicy, product};
use super::cliques::Cliques;
use super::wiring::{Limiters, Wiring};
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId};
use crate::platform::route_key::PathChoice;

#[derive(Debug, Clone, Copy)]
struct Switch {
    group: u32,
    chassis: u32,
    position: u32,
}

#[derive(Debug)]
pub struct Dragonfly {
    shape: DragonflyShape,
    routing: RoutingPolicy,
    terminal_cables: Cables,
    /// How many links join two groups: one for each cable, or one for their bundle.
    global_links: u32,
    /// A clique for each of those links.
    between_groups: Cliques,
    between_chassis: Cliques,
    within_chassis: Cliques,
    limiters: Limiters,
}

impl Dragonfly {
    pub fn wire(shape: DragonflyShape, wiring: &mut Wiring<'_>) -> Result<Self, PlatformError> {
        let DragonflyShape { groups, chassis, switches, widths, gateways, .. } = shape;
        let limiters = wiring.numbered("switch_limiter", product([groups, chassis, switches]))?;
        let terminal_cables = wiring.terminal_cables()?;
        let global_links = if gateways == Gateways::Spread { widths[0] } else { 1 };
        let mut cliques = |kind, sets, width: u32| {
            let spec = wiring.blueprint.cable.widened(width.into());
            Cliques::wire(wiring, kind, sets, spec)
        };
        Ok(Self {
            shape,
            terminal_cables,
            global_links,
            between_groups: cliques("global", (global_links, groups), widths[0] / global_links)?,
            between_chassis: cliques("chassis", (groups * switches, chassis), widths[1])?,
            within_chassis: cliques("local", (groups * chassis, switches), widths[2])?,
            limiters: wiring.limiters(limiters)?,
            routing: wiring.blueprint.equipment.routing,
        })
    }

    /// Appends the cables, and the limiters of the switches. None if the groups are not joined.
    pub fn route(
        &self,
        from: u32,
        to: u32,
        path: PathChoice,
        links: &mut Vec<LinkId>,
    ) -> Option<()> {
        let DragonflyShape { switches, gateways, .. } = self.shape;
        let (mut at, target) = (self.switch_of(from), self.switch_of(to));
        links.push(self.terminal_cables.up(from));
        if at.group != target.group {
            if at.group.max(target.group) >= switches && gateways == Gateways::OneForEachGroup {
                return None;
            }
            let cable = match self.routing {
                RoutingPolicy::Ecmp => path.pick(0, self.global_links),
                _ => to % self.global_links,
            };
            let gateway_to = |group: u32| (group * self.global_links + cable) % switches;
            self.move_to_position(&mut at, gateway_to(target.group), links);
            self.move_to_chassis(&mut at, 0, links);
            links.push(self.between_groups.link(cable, at.group, target.group));
            links.extend(self.limiter(at));
            at = Switch { group: target.group, chassis: 0, position: gateway_to(at.group) };
        }
        if at.position != target.position {
            self.move_to_position(&mut at, target.position, links);
            // SimGrid loses track of the chassis here.
            at.chassis = 0;
        }
        self.move_to_chassis(&mut at, target.chassis, links);
        links.extend(self.limiter(target));
        links.push(self.terminal_cables.down(to));
        Some(())
    }

    fn switch_of(&self, terminal: u32) -> Switch {
        let DragonflyShape { chassis, switches, terminals, .. } = self.shape;
        let switch = terminal / terminals;
        let row = switch / switches;
        Switch { group: row / chassis, chassis: row % chassis, position: switch % switches }
    }

    fn row(&self, switch: Switch) -> u32 {
        switch.group * self.shape.chassis + switch.chassis
    }

    fn limiter(&self, switch: Switch) -> Option<LinkId> {
        self.limiters.of(self.row(switch) * self.shape.switches + switch.position)
    }

    fn move_to_position(&self, at: &mut Switch, position: u32, links: &mut Vec<LinkId>) {
        if at.position != position {
            links.extend(self.limiter(*at));
            links.push(self.within_chassis.link(self.row(*at), at.position, position));
            at.position = position;
        }
    }

    fn move_to_chassis(&self, at: &mut Switch, chassis: u32, links: &mut Vec<LinkId>) {
        if at.chassis != chassis {
            let column = at.group * self.shape.switches + at.position;
            links.extend(self.limiter(*at));
            links.push(self.between_chassis.link(column, at.chassis, chassis));
            at.chassis = chassis;
        }
    }
}
