//! Chooses the grid of the new trace, or checks the one that the user gives.

use super::donors::Kinds;
use super::error::{ExtrapolationError, Refusal};
use super::grid::{Axes, Grid};
use super::layout::Topology;
use super::recording::Recording;
use crate::trace::limits;

/// No axis grows more than this many times as much as another, unless the user says so.
const DISTORTION: f64 = 2.5;

pub(super) struct Targets<'a> {
    pub largest: &'a Recording,
    pub kinds: &'a Kinds,
    /// The grid of the smallest recording.
    pub smallest: &'a Grid,
}

impl Targets<'_> {
    /// The grid of `ranks` that is closest to the recorded proportions. Of equals it is the one with
    /// the larger extents first, as from `MPI_Dims_create`.
    pub fn choose(&self, ranks: u32) -> Result<Grid, ExtrapolationError> {
        let recorded = &self.largest.layout.grid;
        self.closest(ranks).ok_or_else(|| {
            let fits = |ranks: &u32| self.closest(*ranks).is_some();
            let nearby = |step: i32| {
                let counts =
                    (1..1000).filter_map(|distance| ranks.checked_add_signed(step * distance));
                counts.filter(|ranks| (1..=limits::RANKS).contains(ranks)).find(fits)
            };
            let counts: Vec<String> =
                [-1, 1].into_iter().filter_map(nearby).map(|ranks| ranks.to_string()).collect();
            match self.stunted_axis() {
                Some(_) => self.axis_of_two(),
                None => Refusal::NoGrid { ranks, grid: recorded.clone() }.help(
                    match counts.join(" or ") {
                        counts if counts.is_empty() => "give the grid with --grid".to_owned(),
                        counts => format!("take {counts} ranks, or give the grid with --grid"),
                    },
                ),
            }
        })
    }

    fn closest(&self, ranks: u32) -> Option<Grid> {
        let (recorded, growing) = (&self.largest.layout.grid, self.growing_axes());
        let keeps_others = |grid: &Grid| {
            (0..grid.extents().len())
                .all(|axis| growing.has(axis) || grid.extent(axis) == recorded.extent(axis))
        };
        // An axis of two that might have grown must not stay as it is only because it cannot.
        if self.stunted_axis().is_some() && ranks != recorded.ranks() {
            return None;
        }
        let distortion = |grid: &Grid| grid.distortion(recorded, growing);
        let grids = Grid::all(ranks, recorded.extents().len()).into_iter();
        grids
            .filter(|grid| {
                keeps_others(grid) && distortion(grid) <= DISTORTION && self.check(grid).is_ok()
            })
            .min_by(|a, b| distortion(a).total_cmp(&distortion(b)))
    }

    /// An axis stays as it is if it has done so while every other has at least doubled, and the ranks
    /// have grown too much for that to be chance.
    fn growing_axes(&self) -> Axes {
        let recorded = &self.largest.layout.grid;
        let is_telling = recorded.ranks() >= self.smallest.ranks() << recorded.extents().len();
        Axes::such_that(|axis| !is_telling || recorded.extent(axis) != self.smallest.extent(axis))
    }

    fn stunted_axis(&self) -> Option<usize> {
        let layout = &self.largest.layout;
        (0..layout.grid.extents().len()).find(|axis| {
            layout.grid.extent(*axis) == 2
                && layout.topologies[*axis] != Topology::Silent
                && self.growing_axes().has(*axis)
        })
    }

    fn axis_of_two(&self) -> ExtrapolationError {
        let grid = self.largest.layout.grid.clone();
        let enough = 3u32.pow(grid.extents().len() as u32);
        Refusal::AxisOfTwo { name: self.largest.name.clone(), grid }
            .help(format!("add a recording with at least three ranks along each axis, such as {enough} in all; they may share cores"))
    }

    /// Whether the recorded ranks can be copied onto `grid`.
    pub fn check(&self, grid: &Grid) -> Result<(), ExtrapolationError> {
        let layout = &self.largest.layout;
        let unfit = |reason: String| Err(Refusal::UnfitGrid { grid: grid.clone(), reason }.into());
        if grid.extents().len() != layout.grid.extents().len() {
            return unfit(format!("it must have as many axes as the recorded {}", layout.grid));
        } else if !layout.family.suits(grid) {
            return unfit("the program transposes, so its grid must be square".to_owned());
        }
        for (axis, (&new, &old)) in grid.extents().iter().zip(layout.grid.extents()).enumerate() {
            let reason = match layout.topologies[axis] {
                _ if new == old => continue,
                Topology::Silent => continue,
                _ if old == 2 => return Err(self.axis_of_two()),
                _ if new == 1 => "has messages, so its extent must be at least 2",
                Topology::Butterfly if !new.is_power_of_two() => {
                    "has butterflies, so its extent must be a power of two"
                }
                _ if self.kinds.alternates(axis) && new % 2 != old % 2 => {
                    "has even and odd ranks that differ, so its extent must stay even, or stay odd"
                }
                _ => continue,
            };
            return unfit(format!("axis {} {reason}", axis + 1));
        }
        Ok(())
    }
}
