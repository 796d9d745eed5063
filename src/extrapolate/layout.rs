//! Finds the grid that explains who talks to whom.
//!
//! Every way to factor the number of ranks is tried. A grid fits if each communicator in use is a
//! line, plane or block of it, and all peers are neighbours, or else all are partners in butterflies.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::calls::{for_each_call, for_each_peer, scope};
use super::error::ExtrapolationError;
use super::grid::{AXES, Axes, Grid, Point};
use crate::trace::Trace;

/// On fewer ranks, a butterfly cannot be told from a halo in three dimensions.
const SMALLEST_BUTTERFLY: u32 = 16;

/// How messages travel along an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Topology {
    /// None does.
    Silent,
    /// Between neighbours, and the two ends have one each.
    Open,
    /// Between neighbours, round a ring.
    Periodic,
    /// Between ranks whose coordinates differ in one bit.
    Butterfly,
}

/// Where a peer is, from the rank that names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Relation {
    /// At most one step along each axis.
    Neighbour([i8; AXES]),
    Partner {
        axis: usize,
        bit: u32,
    },
    /// Across the diagonal of a square.
    Transposed,
}

/// Which relations a program uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Halo,
    Butterflies,
    TransposingButterflies,
}

#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub grid: Grid,
    pub family: Family,
    pub topologies: [Topology; AXES],
    /// The axes of each of the trace's communicators; nothing for one that is not in use.
    pub communicators: Vec<Option<Axes>>,
    /// How many distinct relations it takes.
    relations: usize,
}

/// Who talks to whom in a trace, and in which communicators.
pub(super) struct Census<'t> {
    trace: &'t Trace,
    /// By rank.
    peers: Vec<BTreeSet<u32>>,
    communicators: BTreeSet<u32>,
}

impl Relation {
    pub fn crossed(self) -> Axes {
        match self {
            Self::Neighbour(steps) => Axes::such_that(|axis| steps[axis] != 0),
            Self::Partner { axis, .. } => Axes::such_that(|other| other == axis),
            Self::Transposed => Axes::ALL,
        }
    }

    /// The peer of `point` on `grid`. The ends of an open axis never step beyond it.
    pub fn from(self, mut point: Point, grid: &Grid) -> Point {
        match self {
            Self::Neighbour(steps) => {
                for (axis, extent) in grid.extents().iter().enumerate() {
                    point[axis] =
                        (point[axis] + extent).wrapping_add_signed(steps[axis].into()) % extent;
                }
            }
            Self::Partner { axis, bit } => point[axis] ^= 1 << bit,
            Self::Transposed => point.swap(0, 1),
        }
        point
    }
}

impl Family {
    pub fn suits(self, grid: &Grid) -> bool {
        self != Self::TransposingButterflies
            || matches!(grid.extents(), [rows, columns] if rows == columns)
    }

    pub fn relation(self, grid: &Grid, from: Point, to: Point) -> Option<Relation> {
        let mut differing = (0..AXES).filter(|axis| from[*axis] != to[*axis]);
        match (self, differing.next(), differing.next()) {
            (Self::TransposingButterflies, ..) if Relation::Transposed.from(from, grid) == to => {
                Some(Relation::Transposed)
            }
            (Self::Halo, ..) | (_, None, _) => {
                let mut steps = [0; AXES];
                for (axis, step) in steps.iter_mut().enumerate() {
                    let last = i64::from(grid.extent(axis)) - 1;
                    *step = match i64::from(to[axis]) - i64::from(from[axis]) {
                        near @ -1..=1 => near as i8,
                        round if round.abs() == last => -round.signum() as i8,
                        _ => return None,
                    };
                }
                Some(Relation::Neighbour(steps))
            }
            (_, Some(axis), None) => {
                let bits = from[axis] ^ to[axis];
                (bits.is_power_of_two() && grid.extent(axis).is_power_of_two())
                    .then(|| Relation::Partner { axis, bit: bits.ilog2() })
            }
            _ => None,
        }
    }
}

impl<'t> Census<'t> {
    pub fn of(trace: &'t Trace) -> Result<Self, ExtrapolationError> {
        let of_rank = |rank| {
            let (mut peers, mut communicators) = (BTreeSet::new(), BTreeSet::new());
            for_each_call(trace, rank, |mut call, _| {
                for_each_peer(&mut call, |peer| _ = peers.insert(*peer));
                communicators.extend(scope(&call));
            })?;
            Ok((peers, communicators))
        };
        let ranks: Result<Vec<_>, ExtrapolationError> =
            (0..trace.ranks()).into_par_iter().map(of_rank).collect();
        let (peers, communicators): (_, Vec<_>) = ranks?.into_iter().unzip();
        Ok(Self { trace, peers, communicators: communicators.into_iter().flatten().collect() })
    }

    /// The layout with the fewest axes, and then the fewest relations.
    pub fn simplest_layout(&self) -> Option<Layout> {
        let families = match self.trace.ranks() {
            SMALLEST_BUTTERFLY.. => {
                &[Family::Halo, Family::Butterflies, Family::TransposingButterflies][..]
            }
            _ => &[Family::Halo],
        };
        (1..=AXES).find_map(|axes| {
            let mut grids = Grid::all(self.trace.ranks(), axes);
            grids.retain(|grid| !grid.extents().contains(&1));
            families.iter().find_map(|family| {
                let layouts = grids.iter().filter_map(|grid| self.layout(grid, *family));
                layouts.min_by_key(|layout| layout.relations)
            })
        })
    }

    /// The layout of a smaller recording of the program that has `model`.
    pub fn layout_like(&self, model: &Layout) -> Option<Layout> {
        let is_alike = |layout: &Layout| {
            let mut pairs = layout.topologies.iter().zip(model.topologies).enumerate();
            pairs.all(|(axis, (own, model))| match layout.grid.extent(axis) {
                1 => true,
                2 if model == Topology::Periodic => *own == Topology::Open,
                _ => *own == model,
            })
        };
        let grids = Grid::all(self.trace.ranks(), model.grid.extents().len());
        let layouts = grids.iter().filter_map(|grid| self.layout(grid, model.family));
        let distortion = |layout: &Layout| layout.grid.distortion(&model.grid, Axes::ALL);
        layouts.filter(is_alike).min_by(|a, b| distortion(a).total_cmp(&distortion(b)))
    }

    fn layout(&self, grid: &Grid, family: Family) -> Option<Layout> {
        if !family.suits(grid) {
            return None;
        }
        let mut topologies = [Topology::Silent; AXES];
        let mut relations = FxHashSet::default();
        for (rank, peers) in (0..).zip(&self.peers) {
            let from = grid.point(rank);
            for to in peers.iter().map(|peer| grid.point(*peer)) {
                let relation = family.relation(grid, from, to)?;
                relations.insert(relation);
                for (axis, topology) in topologies.iter_mut().enumerate() {
                    *topology = match (relation, from[axis].abs_diff(to[axis]), *topology) {
                        (Relation::Partner { .. }, 1.., _) => Topology::Butterfly,
                        (Relation::Neighbour(_), 2.., _) => Topology::Periodic,
                        (Relation::Neighbour(_), 1, Topology::Silent) => Topology::Open,
                        (.., known) => known,
                    };
                }
            }
        }
        let mut communicators = vec![None; self.trace.communicators().len()];
        for &id in &self.communicators {
            let members = self.trace.communicators()[id as usize].ranks();
            let (first, last) = (grid.point(*members.first()?), grid.point(*members.last()?));
            // An axis of one is in every block, but only the whole job would grow along it.
            let is_whole = members.len() == grid.ranks() as usize;
            let axes = Axes::such_that(|axis| is_whole || first[axis] != last[axis]);
            let block = grid.through(first, axes).map(|point| grid.rank(point));
            communicators[id as usize] = Some(block.eq(members.iter().copied()).then_some(axes)?);
        }
        Some(Layout {
            grid: grid.clone(),
            family,
            topologies,
            communicators,
            relations: relations.len(),
        })
    }
}
