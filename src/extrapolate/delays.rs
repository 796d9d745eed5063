//! Gives each copy of a rank its delays at other times.
//!
//! Ranks wait for the slowest. A recorded rank is late now and then, and a large run has some rank
//! late much more often than a small one. Exact copies would all be late together, and hide that. So
//! what a gap takes beyond the median of like ranks moves, in each further copy, to another turn of
//! the same loop. A rank keeps its total, and whatever it does in every turn or only once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::donors::Kinds;
use super::grid::Point;
use super::program::Gap;
use super::recording::Recording;

/// The median flops of each gap, among the ranks of each kind.
#[derive(Debug)]
pub(super) struct Medians(FxHashMap<Point, Vec<f64>>);

/// The gaps of one donor.
pub(super) struct Delays<'a> {
    gaps: &'a [Gap],
    medians: &'a [f64],
    /// The gaps at one place in the program that usually take about as long.
    turns: Vec<Vec<usize>>,
}

impl Medians {
    pub fn of(recording: &Recording, kinds: &Kinds) -> Self {
        let mut by_kind = FxHashMap::<Point, Vec<&[f64]>>::default();
        for (rank, gaps) in (0..).zip(&recording.gaps) {
            by_kind.entry(kinds.kind(rank)).or_default().push(gaps);
        }
        let medians = |ranks: Vec<&[f64]>| {
            let median = |gap: usize| {
                let mut flops: Vec<f64> =
                    ranks.iter().filter_map(|gaps| gaps.get(gap).copied()).collect();
                let middle = (flops.len() - 1) / 2;
                *flops.select_nth_unstable_by(middle, f64::total_cmp).1
            };
            (0..ranks[0].len()).map(median).collect()
        };
        Self(by_kind.into_iter().map(|(kind, ranks)| (kind, medians(ranks))).collect())
    }

    pub fn delays<'a>(&'a self, kind: Point, gaps: &'a [Gap]) -> Delays<'a> {
        let medians = &self.0[&kind];
        let mut turns = BTreeMap::<_, Vec<usize>>::new();
        for (index, (gap, median)) in gaps.iter().zip(medians).enumerate() {
            turns.entry((gap.between, median.log2().round() as i32)).or_default().push(index);
        }
        Delays { gaps, medians, turns: turns.into_values().collect() }
    }
}

impl Delays<'_> {
    /// What the computation in each gap is multiplied by, in the copy with this number.
    pub fn factors(&self, copy: usize) -> Vec<f64> {
        let mut factors = vec![1.0; self.gaps.len()];
        for turns in &self.turns {
            for (&gap, &other) in turns.iter().zip(turns.iter().cycle().skip(copy % turns.len())) {
                let flops = self.medians[gap] + (self.gaps[other].flops - self.medians[other]);
                if self.gaps[gap].flops > 0.0 && gap != other {
                    factors[gap] = flops.max(0.0) / self.gaps[gap].flops;
                }
            }
        }
        factors
    }
}
