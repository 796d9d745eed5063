//! A torus: hosts on a grid that wraps around, routed one dimension after the other.
//!
//! Static routing starts with the first dimension. The other policies choose among the minimal
//! paths that start with any dimension in which the ends differ, go on through the others in turn,
//! and may go either way round to a host that is half way round.

use super::blueprint::{RoutingPolicy, product};
use super::wiring::{Limiters, Wiring};
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId};
use crate::platform::route::Route;
use crate::platform::route_key::PathChoice;

#[derive(Debug)]
struct Dimension {
    side: u32,
    /// The difference of index between neighbours.
    stride: u32,
    /// Each node owns the cable to its higher neighbour.
    cables: Cables,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

/// The part of a route that lies in one dimension.
#[derive(Debug, Clone, Copy)]
struct Leg<'a> {
    dimension: &'a Dimension,
    /// The node at position 0 of the ring.
    base: u32,
    position: u32,
    target: u32,
}

impl Dimension {
    #[inline]
    fn position(&self, node: u32) -> u32 {
        node / self.stride % self.side
    }

    #[inline]
    fn leg(&self, from: u32, to: u32) -> Leg<'_> {
        let (position, target) = (self.position(from), self.position(to));
        Leg { dimension: self, base: from - position * self.stride, position, target }
    }
}

impl Leg<'_> {
    /// None if both ways are as long.
    #[inline]
    fn shorter_way(self) -> Option<Direction> {
        let (side, Self { position, target, .. }) = (self.dimension.side, self);
        let ahead = if target >= position { target - position } else { target + side - position };
        (2 * ahead != side).then_some(if 2 * ahead < side {
            Direction::Up
        } else {
            Direction::Down
        })
    }

    #[inline]
    fn end(self) -> u32 {
        self.base + self.target * self.dimension.stride
    }

    /// Appends each step, after the limiter of the node that it leaves.
    #[inline]
    fn walk(self, direction: Direction, limiters: Limiters, links: &mut Vec<LinkId>) {
        let Dimension { side, stride, cables } = *self.dimension;
        let mut position = self.position;
        while position != self.target {
            let node = self.base + position * stride;
            links.extend(limiters.of(node));
            if direction == Direction::Up {
                links.push(cables.up(node));
                position = if position + 1 == side { 0 } else { position + 1 };
            } else {
                position = position.checked_sub(1).unwrap_or(side - 1);
                links.push(cables.down(self.base + position * stride));
            }
        }
    }
}

#[derive(Debug)]
pub struct Torus {
    dimensions: Vec<Dimension>,
    limiters: Limiters,
    routing: RoutingPolicy,
}

impl Torus {
    pub fn wire(
        sides: &[u32],
        limiters: Limiters,
        wiring: &mut Wiring<'_>,
    ) -> Result<Self, PlatformError> {
        let nodes = product(sides.iter().copied());
        let mut dimensions = Vec::new();
        let mut stride = 1;
        for (index, &side) in sides.iter().enumerate().filter(|(_, side)| **side > 1) {
            let cables = wiring.cables(&format!("dimension{}_from", index + 1), nodes, 1)?;
            dimensions.push(Dimension { side, stride, cables });
            stride *= side;
        }
        Ok(Self { dimensions, limiters, routing: wiring.blueprint.equipment.routing })
    }

    pub fn route(&self, from: u32, to: u32, path: PathChoice, route: &mut Route) {
        let differs = |index: &usize| {
            self.dimensions[*index].position(from) != self.dimensions[*index].position(to)
        };
        let mut starts = (0..self.dimensions.len()).filter(differs);
        match self.routing {
            RoutingPolicy::Static => self.follow(0, (from, to), path, route),
            RoutingPolicy::Ecmp => {
                let pick = path.pick(0, starts.clone().count() as u32);
                self.follow(starts.nth(pick as usize).unwrap_or(0), (from, to), path, route);
            }
            RoutingPolicy::Adaptive => {
                let share = 1.0 / starts.clone().count() as f64;
                for first in starts {
                    route.branch(share, |route| self.follow(first, (from, to), path, route));
                }
            }
        }
    }

    /// Appends the path that settles the dimensions in turn, from the `first`.
    #[inline]
    fn follow(&self, first: usize, (from, to): (u32, u32), path: PathChoice, route: &mut Route) {
        const WAYS: [Direction; 2] = [Direction::Up, Direction::Down];
        let (last, rest) = self.dimensions.split_at(first);
        let mut node = from;
        for dimension in rest.iter().chain(last) {
            let leg = dimension.leg(node, to);
            let walk = |direction, route: &mut Route| {
                leg.walk(direction, self.limiters, &mut route.links);
            };
            match (leg.shorter_way(), self.routing) {
                (Some(direction), _) => walk(direction, route),
                // Half way round, SimGrid goes up unless the target is 0.
                (None, RoutingPolicy::Static) => walk(WAYS[usize::from(leg.target == 0)], route),
                (None, RoutingPolicy::Ecmp) => {
                    walk(WAYS[path.pick(dimension.stride, 2) as usize], route);
                }
                (None, RoutingPolicy::Adaptive) => {
                    WAYS.into_iter().for_each(|way| route.branch(0.5, |route| walk(way, route)));
                }
            }
            node = leg.end();
        }
    }
}
