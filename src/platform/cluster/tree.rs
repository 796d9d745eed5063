//! A site's own tree: a message climbs to the lowest stage above both its ends.

use std::sync::Arc;

use super::blueprint::{RoutingPolicy, TreeShape};
use super::switches::Switches;
use super::wiring::Wiring;
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId};
use crate::platform::route_key::PathChoice;

/// The cables from a stage to its parent.
#[derive(Debug)]
struct Uplinks {
    cables: Cables,
    count: u32,
}

#[derive(Debug)]
pub struct Tree {
    switches: Arc<Switches>,
    terminal_cables: Cables,
    uplinks: Vec<Uplinks>,
    adapters: u32,
    routing: RoutingPolicy,
}

impl Tree {
    pub fn wire(shape: &TreeShape, wiring: &mut Wiring<'_>) -> Result<Self, PlatformError> {
        let TreeShape { switches, taper } = shape;
        let (adapters, routing) =
            (wiring.blueprint.equipment.adapters, wiring.blueprint.equipment.routing);
        let terminal_cables = wiring.terminal_cables()?;
        let mut uplinks = Vec::new();
        for (stage, cables) in switches.stages.iter().zip(switches.uplinks(adapters, *taper)) {
            let (kind, count, width) = match routing {
                RoutingPolicy::Adaptive => ("pool", cables.min(1), cables),
                _ => ("uplink", cables, 1),
            };
            let cables = wiring.cables(&format!("{}_{kind}", stage.name), count, width)?;
            uplinks.push(Uplinks { cables, count: count as u32 });
        }
        Ok(Self { switches: switches.clone(), terminal_cables, uplinks, adapters, routing })
    }

    /// Appends the cables between two terminals. None if they are in different trees.
    pub fn route(
        &self,
        from: u32,
        to: u32,
        path: PathChoice,
        links: &mut Vec<LinkId>,
    ) -> Option<()> {
        let leaf = |terminal: u32| self.switches.leaf_of[(terminal / self.adapters) as usize];
        let (mut rising, mut falling) = (leaf(from), leaf(to));
        links.push(self.terminal_cables.up(from));
        // The route grows from both ends towards its top, which is at this position.
        let mut top = links.len();
        links.push(self.terminal_cables.down(to));
        while rising != falling {
            let stage = rising.min(falling);
            let parent = self.switches.stages[stage as usize].parent?;
            let Uplinks { cables, count } = self.uplinks[stage as usize];
            let cable = match self.routing {
                RoutingPolicy::Ecmp => path.pick(stage, count),
                _ => to % count,
            };
            if stage == rising {
                links.insert(top, cables.up(cable));
                top += 1;
                rising = parent;
            } else {
                links.insert(top, cables.down(cable));
                falling = parent;
            }
        }
        Some(())
    }
}
