//! Ranks as the points of a grid.

use std::fmt;
use std::str::FromStr;

use crate::trace::limits;

/// The most axes that a grid has. Lattice QCD needs four.
pub(super) const AXES: usize = 4;

/// The coordinates of a rank. Those beyond the grid's axes are 0.
pub(super) type Point = [u32; AXES];

/// The extents of a grid of ranks, such as `4x4x8`. Ranks count along the last axis first, as in
/// `MPI_Cart_create`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grid(Vec<u32>);

/// Some of the axes of a grid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Axes(u8);

impl Axes {
    pub const ALL: Self = Self((1 << AXES) - 1);

    pub fn such_that(belongs: impl Fn(usize) -> bool) -> Self {
        Self((0..AXES).filter(|axis| belongs(*axis)).map(|axis| 1 << axis).sum())
    }

    pub fn has(self, axis: usize) -> bool {
        self.0 & 1 << axis != 0
    }

    pub fn others(self) -> Self {
        Self::such_that(|axis| !self.has(axis))
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }
}

impl Grid {
    /// Every grid of `ranks` with so many axes, those with larger first extents first.
    pub(super) fn all(ranks: u32, axes: usize) -> Vec<Self> {
        if axes == 1 {
            return vec![Self(vec![ranks])];
        }
        let small = (1..=ranks.isqrt()).filter(|divisor| ranks.is_multiple_of(*divisor));
        let mut divisors: Vec<u32> = small.flat_map(|divisor| [divisor, ranks / divisor]).collect();
        divisors.sort_unstable_by(|a, b| b.cmp(a));
        divisors.dedup();
        let starting_with = |first: u32| {
            let rests = Self::all(ranks / first, axes - 1).into_iter();
            rests.map(move |rest| Self([vec![first], rest.0].concat()))
        };
        divisors.into_iter().flat_map(starting_with).collect()
    }

    /// The extent of each axis.
    pub fn extents(&self) -> &[u32] {
        &self.0
    }

    /// How many ranks it has.
    pub fn ranks(&self) -> u32 {
        self.0.iter().product()
    }

    /// 1 beyond the grid's axes.
    pub(super) fn extent(&self, axis: usize) -> u32 {
        self.0.get(axis).copied().unwrap_or(1)
    }

    /// How many ranks a line, plane or block along `axes` has.
    pub(super) fn span(&self, axes: Axes) -> u32 {
        (0..AXES).filter(|axis| axes.has(*axis)).map(|axis| self.extent(axis)).product()
    }

    pub(super) fn point(&self, mut rank: u32) -> Point {
        let mut point = Point::default();
        for (coordinate, extent) in point.iter_mut().zip(&self.0).rev() {
            (rank, *coordinate) = (rank / extent, rank % extent);
        }
        point
    }

    pub(super) fn rank(&self, point: Point) -> u32 {
        self.position(point, Axes::ALL)
    }

    /// The place of `point` among the ranks of its line, plane or block along `axes`.
    pub(super) fn position(&self, point: Point, axes: Axes) -> u32 {
        let along = (0..self.0.len()).filter(|axis| axes.has(*axis));
        along.fold(0, |position, axis| position * self.0[axis] + point[axis])
    }

    /// The points of the line, plane or block along `axes` that holds `point`, in order of rank.
    pub(super) fn through(&self, point: Point, axes: Axes) -> impl Iterator<Item = Point> {
        (0..self.span(axes)).map(move |mut position| {
            let mut member = point;
            for axis in (0..self.0.len()).rev().filter(|axis| axes.has(*axis)) {
                (position, member[axis]) = (position / self.0[axis], position % self.0[axis]);
            }
            member
        })
    }

    /// How many times more the most stretched of `axes` is stretched than the least, from `other`.
    pub(super) fn distortion(&self, other: &Self, axes: Axes) -> f64 {
        let along = (0..self.0.len()).filter(|axis| axes.has(*axis));
        let stretches = along.map(|axis| f64::from(self.0[axis]) / f64::from(other.extent(axis)));
        let (least, most) =
            stretches.fold((f64::MAX, 0.0), |(least, most), one| (one.min(least), one.max(most)));
        (most / least).max(1.0)
    }

    /// Without axes of extent 1, as long as it has more than `axes`.
    pub(super) fn squeezed_to(&self, axes: usize) -> Self {
        let mut extents = self.0.clone();
        while let Some(flat) = extents.iter().rposition(|extent| *extent == 1)
            && extents.len() > axes
        {
            extents.remove(flat);
        }
        Self(extents)
    }
}

impl FromStr for Grid {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let extent = |part: &str| part.trim().parse().ok().filter(|extent| *extent > 0);
        let extents: Option<Vec<u32>> = text.split(['x', 'X', '×']).map(extent).collect();
        let extents = extents.filter(|extents| extents.len() <= AXES);
        let extents = extents.ok_or("expected one to four extents, such as 8x8x16")?;
        match extents.iter().try_fold(1u32, |ranks, extent| ranks.checked_mul(*extent)) {
            Some(..=limits::RANKS) => Ok(Self(extents)),
            _ => Err(format!("the grid is over the limit of {} ranks", limits::RANKS)),
        }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extents: Vec<String> = self.0.iter().map(u32::to_string).collect();
        out.write_str(&extents.join("x"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_lists_its_ranks_in_order() {
        let grid: Grid = "2x3x4".parse().unwrap();
        let (point, outer) = (grid.point(17), Axes::such_that(|axis| axis != 1));
        assert_eq!(point, [1, 1, 1, 0]);
        let plane: Vec<u32> = grid.through(point, outer).map(|point| grid.rank(point)).collect();
        assert_eq!(plane, [4, 5, 6, 7, 16, 17, 18, 19]);
        assert_eq!(grid.position(point, outer), 5);
    }
}
