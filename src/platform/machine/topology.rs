//! From a data sheet's terms (radix, taper, groups) to the shape of a cluster.

use std::num::NonZeroU32;
use std::sync::Arc;

use super::schema::{Dimensions, Network, Topology};
use crate::platform::cluster::{
    DragonflyShape, Gateways, MAX_DIMENSIONS, Shape, Switches, Tier, TreeShape, product,
};
use crate::words::counted;

/// The key at fault, and what is wrong.
pub type Misfit = (&'static str, String);

/// A key that belongs to one topology, that topology, and whether a network gives the key.
type Parameter = (&'static str, Topology, fn(&Network) -> bool);

const PARAMETERS: [Parameter; 10] = [
    ("network.backplane", Topology::Switch, |n| n.backplane.is_some()),
    ("network.radix", Topology::FatTree, |n| n.radix.is_some()),
    ("network.levels", Topology::FatTree, |n| n.levels.is_some()),
    ("network.taper", Topology::FatTree, |n| n.taper.is_some()),
    ("network.dimensions", Topology::Torus, |n| n.dimensions.is_some()),
    ("network.groups", Topology::Dragonfly, |n| n.groups.is_some()),
    ("network.routers_per_group", Topology::Dragonfly, |n| n.routers_per_group.is_some()),
    ("network.nodes_per_router", Topology::Dragonfly, |n| n.nodes_per_router.is_some()),
    ("network.local_cables", Topology::Dragonfly, |n| n.local_cables.is_some()),
    ("network.global_cables", Topology::Dragonfly, |n| n.global_cables.is_some()),
];

const DEFAULT_RADIX: u32 = 64;
const DEFAULT_DIMENSIONS: u32 = 3;
const DEFAULT_ROUTERS_PER_GROUP: u32 = 32;
const DEFAULT_NODES_PER_ROUTER: u32 = 16;

/// The name of the only topology that takes `key`.
pub fn owner_of(key: &str) -> Option<&'static str> {
    PARAMETERS.iter().find(|(name, ..)| *name == key).map(|(_, owner, _)| (*owner).into())
}

/// For a key whose value a site's own file settles.
pub fn settled(key: &'static str) -> Misfit {
    (key, format!("Slurm's topology lists the nodes and switches, so {key} cannot be set"))
}

/// What a network must join.
#[derive(Debug, Clone, Copy)]
pub struct Terminals {
    pub nodes: u32,
    /// Of each node.
    pub adapters: u32,
}

impl Terminals {
    pub fn count(self) -> u64 {
        product([self.nodes, self.adapters])
    }
}

fn or(given: Option<NonZeroU32>, default: u32) -> u32 {
    given.map_or(default, NonZeroU32::get)
}

impl Network {
    /// The number of nodes, if the topology's own parameters settle it.
    pub fn stated_size(&self) -> Option<u64> {
        match (self.topology, &self.dimensions) {
            (Topology::Torus, Some(Dimensions::Sides(sides))) => {
                Some(product(sides.iter().map(|side| side.get())))
            }
            (Topology::Dragonfly, _) => self
                .groups
                .and_then(|_| self.dragonfly(Terminals { nodes: 1, adapters: 1 }).capacity()),
            _ => None,
        }
    }

    /// The smallest such network that has room for the `terminals`.
    pub fn shape(&self, terminals: Terminals) -> Result<Shape, Misfit> {
        let Terminals { nodes, adapters } = terminals;
        let foreign = |(_, owner, given): &&Parameter| *owner != self.topology && given(self);
        if let Some((key, owner, _)) = PARAMETERS.iter().find(foreign) {
            let [owner, actual]: [&str; 2] = [*owner, self.topology].map(Into::into);
            return Err((key, format!("{key} is for a {owner}, but the topology is \"{actual}\"")));
        }
        let (shape, size_key) = match self.topology {
            Topology::Switch => return Ok(Shape::Flat),
            Topology::FatTree => (self.fat_tree(nodes * adapters)?, "network.levels"),
            Topology::Torus => (self.torus(nodes)?, "network.dimensions"),
            Topology::Dragonfly => (self.dragonfly(terminals), "network.groups"),
        };
        match shape
            .capacity()
            .map(|room| room / u64::from(adapters))
            .filter(|room| *room < nodes.into())
        {
            Some(room) => {
                let room = counted(room, "node");
                Err((size_key, format!("{size_key} leaves room for {room}, not {nodes}")))
            }
            None => Ok(shape),
        }
    }

    /// A site's own `switches`, which leave only the taper open.
    pub fn tree(&self, switches: &Arc<Switches>) -> Result<Shape, Misfit> {
        let is_settled = |(key, _, given): &&Parameter| *key != "network.taper" && given(self);
        if self.topology != Topology::FatTree {
            return Err(settled("network.topology"));
        } else if let Some((key, ..)) = PARAMETERS.iter().find(is_settled) {
            return Err(settled(key));
        }
        match self.taper.unwrap_or(1.0) {
            taper if taper >= 1.0 && taper.is_finite() => {
                Ok(Shape::Tree(TreeShape { switches: switches.clone(), taper }))
            }
            _ => Err(("network.taper", "network.taper must be at least 1".to_owned())),
        }
    }

    /// The ports of a fat tree's switches.
    pub fn radix(&self) -> u32 {
        or(self.radix, DEFAULT_RADIX)
    }

    /// Leaf switches split their ports by the taper, middle ones in halves; top ones all face down.
    fn fat_tree(&self, terminals: u32) -> Result<Shape, Misfit> {
        let (radix, taper) = (self.radix(), self.taper.unwrap_or(1.0));
        if radix < 4 {
            return Err(("network.radix", "network.radix must be at least 4".to_owned()));
        }
        if !(1.0..=f64::from(radix - 1)).contains(&taper) {
            return Err((
                "network.taper",
                format!("network.taper must be from 1 to {}", radix - 1),
            ));
        }
        if or(self.levels, 1) as usize > MAX_DIMENSIONS {
            return Err(("network.levels", format!("network.levels is over {MAX_DIMENSIONS}")));
        }
        // Whole ports on both sides; a spare port stays unused, so the taper is the one asked for.
        let leaf_up = (f64::from(radix) / (taper + 1.0) + 1e-9) as u32;
        let leaf_down = ((f64::from(leaf_up) * taper).round() as u32).min(radix - leaf_up);
        let mut tiers = Vec::new();
        let (mut subtrees, mut parents) = (terminals, 1);
        for level in 1.. {
            if self.levels.map_or(subtrees <= radix, |levels| level == levels.get()) {
                tiers.push(Tier { children: subtrees.min(radix), parents, parallel: 1 });
                break;
            }
            let (down, up) = if level == 1 { (leaf_down, leaf_up) } else { (radix / 2, radix / 2) };
            tiers.push(Tier { children: down.min(subtrees), parents, parallel: 1 });
            (subtrees, parents) = (subtrees.div_ceil(down), up);
        }
        Ok(Shape::FatTree(tiers))
    }

    fn torus(&self, nodes: u32) -> Result<Shape, Misfit> {
        let count = match &self.dimensions {
            Some(Dimensions::Sides(sides)) => sides.len(),
            Some(Dimensions::Count(count)) => count.get() as usize,
            None => DEFAULT_DIMENSIONS as usize,
        };
        if !(1..=MAX_DIMENSIONS).contains(&count) {
            let message = format!("a torus has from 1 to {MAX_DIMENSIONS} dimensions");
            return Err(("network.dimensions", message));
        }
        let mut sides = match &self.dimensions {
            Some(Dimensions::Sides(sides)) => sides.iter().map(|side| side.get()).collect(),
            _ => even_sides(nodes, count as u32),
        };
        // A side of 1 has no cable to offer, and SimGrid cannot load two of them.
        sides.retain(|side| *side > 1);
        Ok(Shape::Torus(if sides.is_empty() { vec![1] } else { sides }))
    }

    fn dragonfly(&self, Terminals { nodes, adapters }: Terminals) -> Shape {
        let switches = or(self.routers_per_group, DEFAULT_ROUTERS_PER_GROUP);
        let hosts = or(self.nodes_per_router, DEFAULT_NODES_PER_ROUTER);
        Shape::Dragonfly(DragonflyShape {
            groups: or(self.groups, nodes.div_ceil(hosts).div_ceil(switches)),
            chassis: 1,
            switches,
            terminals: hosts.saturating_mul(adapters),
            widths: [or(self.global_cables, 1), 1, or(self.local_cables, 1)],
            gateways: Gateways::Spread,
        })
    }
}

/// `count` sides that hold `nodes`, as near a cube as can be.
fn even_sides(mut nodes: u32, count: u32) -> Vec<u32> {
    let side = |left: u32| {
        let holds = |side: &u32| side.saturating_pow(left) >= nodes;
        let guess = f64::from(nodes).powf(1.0 / f64::from(left)) as u32;
        let side = (guess.max(1)..nodes).find(holds).unwrap_or(nodes);
        nodes = nodes.div_ceil(side);
        side
    };
    (1..=count).rev().map(side).collect()
}
