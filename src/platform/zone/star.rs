//! Cluster and Vivaldi zones: a route goes up from its source and down to its destination.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::platform::resource::Cables;
use crate::platform::{LinkId, Route};
use crate::units::Duration;

#[derive(Debug, Default)]
pub struct Star {
    /// By first member: how many members follow, and their cables.
    spokes: BTreeMap<u32, (u32, Cables)>,
    pub backbone: Option<LinkId>,
    pub self_routes: FxHashMap<u32, Box<[LinkId]>>,
    /// In milliseconds. Only a Vivaldi zone has them.
    pub coordinates: Option<FxHashMap<u32, [f64; 3]>>,
}

impl Star {
    pub fn vivaldi() -> Self {
        Self { coordinates: Some(FxHashMap::default()), ..Self::default() }
    }

    /// Gives cables to `count` members from `first`. False if `first` already has some.
    pub fn attach(&mut self, first: u32, count: u32, cables: Cables) -> bool {
        count == 0
            || self.spoke(first).is_none() && self.spokes.insert(first, (count, cables)).is_none()
    }

    fn spoke(&self, member: u32) -> Option<(Cables, u32)> {
        let (first, (count, cables)) = self.spokes.range(..=member).next_back()?;
        (member - first < *count).then_some((*cables, member - first))
    }

    /// None if an end lacks its coordinates.
    pub fn route(&self, from: u32, to: u32, route: &mut Route) -> Option<()> {
        if let Some(coordinates) = &self.coordinates {
            let (a, b) = (coordinates.get(&from)?, coordinates.get(&to)?);
            let across = ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt();
            route.distance += Duration((across + a[2].abs() + b[2].abs()) / 1000.0);
        }
        if from == to
            && let Some(links) = self.self_routes.get(&from)
        {
            route.links.extend_from_slice(links);
            return Some(());
        }
        let up = self.spoke(from).map(|(cables, index)| cables.up(index));
        let down = self.spoke(to).map(|(cables, index)| cables.down(index));
        route.extend_distinct([up, up.or(down).and(self.backbone), down]);
        Some(())
    }
}
