//! Which recorded rank each new rank copies.
//!
//! Ranks that are placed alike on the grid are of one *kind*, and must make the same calls. A new
//! rank copies one of its own kind, chosen axis by axis.

use rustc_hash::FxHashMap;

use super::error::{ExtrapolationError, Refusal};
use super::grid::{AXES, Grid, Point};
use super::layout::Topology;
use super::recording::Recording;

/// What tells the ranks along one axis apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Distinction {
    /// The first and the last are kinds of their own.
    ends: bool,
    /// So are the even and the odd, as when the ones send first and the others receive first.
    parity: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Kinds {
    grid: Grid,
    axes: [Distinction; AXES],
}

impl Kinds {
    /// The fewest distinctions under which ranks of one kind make the same calls.
    pub fn of(recording: &Recording) -> Result<Self, ExtrapolationError> {
        let with = |all_ends, parity| Self::new(recording, Distinction { ends: all_ends, parity });
        let plain = with(false, false);
        let Some((first, second)) = plain.unlike_ranks(recording) else { return Ok(plain) };
        let finer = [with(true, false), with(false, true), with(true, true)];
        finer.into_iter().find(|kinds| kinds.unlike_ranks(recording).is_none()).ok_or_else(|| {
            let (name, grid) = (recording.name.clone(), plain.grid);
            Refusal::UnlikeRanks { name, grid, first, second }.into()
        })
    }

    /// A distinction is drawn only where it leaves two ranks of a kind, since otherwise anything
    /// would pass. The ends of an open axis differ in any case.
    fn new(recording: &Recording, wanted: Distinction) -> Self {
        let layout = &recording.layout;
        let along = |axis: usize| {
            let (extent, topology) = (layout.grid.extent(axis), layout.topologies[axis]);
            let ends = topology == Topology::Open || (wanted.ends && extent >= 4);
            let alternates = matches!(topology, Topology::Open | Topology::Periodic);
            let has_room = extent >= if ends && topology != Topology::Open { 5 } else { 4 };
            Distinction { ends, parity: wanted.parity && alternates && has_room }
        };
        Self { grid: layout.grid.clone(), axes: std::array::from_fn(along) }
    }

    fn unlike_ranks(&self, recording: &Recording) -> Option<(u32, u32)> {
        let mut first_of_kind = FxHashMap::default();
        (0..recording.ranks()).find_map(|rank| {
            let first = *first_of_kind.entry(self.kind(rank)).or_insert(rank);
            let outline = |rank: u32| recording.outlines[rank as usize];
            (outline(first) != outline(rank)).then_some((first, rank))
        })
    }

    /// The coordinates of the first rank of the kind of `rank`.
    pub fn kind(&self, rank: u32) -> Point {
        let point = self.grid.point(rank);
        std::array::from_fn(|axis| {
            let (Distinction { ends, parity }, coordinate) = (self.axes[axis], point[axis]);
            let period = if parity { 2 } else { 1 };
            match ends {
                true if coordinate == 0 || coordinate == self.grid.extent(axis) - 1 => coordinate,
                true => 1 + (coordinate - 1) % period,
                false => coordinate % period,
            }
        })
    }

    /// Whether even and odd ranks differ along the axis, so that its extent must keep its parity.
    pub fn alternates(&self, axis: usize) -> bool {
        self.axes[axis].parity
    }

    /// The recorded rank that `point` of `target` copies. The first copies the first and the last the
    /// last, so that a root stays one, and the others go round.
    pub fn donor(&self, point: Point, target: &Grid) -> Point {
        std::array::from_fn(|axis| {
            let (Distinction { ends, parity }, coordinate) = (self.axes[axis], point[axis]);
            let extent = self.grid.extent(axis);
            let whole_periods = |length: u32| if parity { length & !1 } else { length };
            match coordinate {
                0 => 0,
                _ if coordinate == target.extent(axis) - 1 => extent - 1,
                _ if coordinate < extent - 1 => coordinate,
                _ if ends => 1 + (coordinate - 1) % whole_periods(extent - 2),
                _ => coordinate % whole_periods(extent),
            }
        })
    }
}
