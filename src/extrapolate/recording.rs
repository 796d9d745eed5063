//! One input, laid on its grid and measured.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::sent;
use super::error::ExtrapolationError;
use super::layout::Layout;
use super::program::{Class, Program, Step};
use crate::trace::{Call, CollectiveCall, CollectiveKind, Trace, WindowCall};

/// Up to this size a message may be a count or a flag, which no decomposition changes.
pub(super) const SMALL_BYTES: u64 = 64;

#[derive(Debug)]
pub(super) struct Recording {
    pub name: String,
    pub trace: Arc<Trace>,
    pub layout: Layout,
    /// The [`Program::outline`] of each rank.
    pub outlines: Vec<u64>,
    /// By rank: the flops of each gap.
    pub gaps: Vec<Vec<f64>>,
    /// The flops of gaps, by their place in the program.
    pub work: BTreeMap<(u64, u64), Sum>,
    pub sizes: Sizes,
}

/// A total, and how many things it is of.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sum {
    pub total: f64,
    pub count: f64,
}

#[derive(Debug, Default)]
pub(super) struct Sizes {
    /// The bytes of blocks, by class. Each small size has a sum of its own.
    pub sums: BTreeMap<(Class, Option<u64>), Sum>,
    /// The largest message of each tag and class.
    pub largest: FxHashMap<(i32, Class), u64>,
    /// The share of their entries in which lists hold their data, weighted by that data.
    spread: BTreeMap<CollectiveKind, Sum>,
}

/// The size itself if it is small.
pub(super) fn small(bytes: u64) -> Option<u64> {
    (bytes <= SMALL_BYTES).then_some(bytes)
}

impl Sum {
    pub fn add(&mut self, other: Self) {
        self.total += other.total;
        self.count += other.count;
    }

    /// Nothing unless it is above zero, as a power law needs.
    pub fn mean(self) -> Option<f64> {
        (self.total > 0.0).then(|| self.total / self.count)
    }
}

impl Recording {
    pub fn measure(
        name: String,
        trace: Arc<Trace>,
        layout: Layout,
    ) -> Result<Self, ExtrapolationError> {
        let (outlines, gaps, work, sizes) = Default::default();
        let mut recording = Self { name, trace, layout, outlines, gaps, work, sizes };
        // Ranks are taken a few at a time and added up in order, so that sums do not depend on threads.
        let ranks: Vec<u32> = (0..recording.trace.ranks()).collect();
        for batch in ranks.chunks(rayon::current_num_threads()) {
            let load = |rank: &u32| Program::load(&recording.trace, &recording.layout, *rank);
            for program in batch.par_iter().map(load).collect::<Vec<_>>() {
                recording.add(&program?);
            }
        }
        Ok(recording)
    }

    pub fn ranks(&self) -> u32 {
        self.trace.ranks()
    }

    fn add(&mut self, program: &Program) {
        self.outlines.push(program.outline);
        self.gaps.push(program.gaps.iter().map(|gap| gap.flops).collect());
        for gap in &program.gaps {
            self.work.entry(gap.between).or_default().add(Sum { total: gap.flops, count: 1.0 });
        }
        program.steps.iter().for_each(|step| self.sizes.add(step));
    }

    /// The mean flops of a rank.
    pub fn mean_work(&self) -> Option<f64> {
        let total = self.work.values().map(|sum| sum.total).sum();
        Sum { total, count: self.ranks().into() }.mean()
    }
}

/// The list of a collective that holds its sizes; empty if it has a single one.
pub(super) fn list(call: &CollectiveCall) -> &[u64] {
    if call.sent.counts.is_empty() { &call.received.counts } else { &call.sent.counts }
}

/// The bytes of the call's block, or of the mean entry of its list.
pub(super) fn block_bytes(call: &Call) -> Option<u64> {
    match call {
        Call::Collective(call, _) => {
            let unit = call.sent.unit.unwrap_or(1);
            match list(call) {
                [] => Some(call.sent.count? * unit),
                list => Some(
                    (list.iter().map(|count| u128::from(count * unit)).sum::<u128>()
                        / list.len() as u128) as u64,
                ),
            }
        }
        Call::OneSided(_, WindowCall::Access(.., bytes), _) => Some(bytes.0),
        Call::File(access, _) => Some(access.bytes.0),
        _ => Some(sent(call)?.bytes.0),
    }
}

impl Sizes {
    fn add(&mut self, step: &Step) {
        let (Some(class), Some(bytes)) = (step.class, block_bytes(&step.call)) else { return };
        let general = Some(class.general()).filter(|general| *general != class);
        for class in general.into_iter().chain([class]) {
            let sum = self.sums.entry((class, small(bytes))).or_default();
            sum.add(Sum { total: bytes as f64, count: 1.0 });
        }
        if let Some(send) = sent(&step.call) {
            let largest = self.largest.entry((send.tag, class)).or_default();
            *largest = bytes.max(*largest);
        } else if let Call::Collective(call, _) = &step.call {
            self.spread.entry(call.kind).or_default().add(spread(list(call)));
        }
    }

    /// Each class once, in order.
    pub fn classes(&self) -> Vec<Class> {
        let mut classes: Vec<Class> = self.sums.keys().map(|(class, _)| *class).collect();
        classes.dedup();
        classes
    }

    /// The sums of a class: of each small size, and of all others.
    pub fn of(&self, class: Class) -> impl Iterator<Item = (Option<u64>, Sum)> {
        let sums = self.sums.range((class, None)..=(class, Some(u64::MAX)));
        sums.map(|((_, size), sum)| (*size, *sum))
    }

    /// A kind of collective whose lists have most of their data in less than half their entries, as
    /// when `alltoallv` does a halo exchange. Copying such a list would spread it out.
    pub fn sparse_kind(&self) -> Option<CollectiveKind> {
        let is_sparse = |spread: &Sum| spread.mean().is_some_and(|share| share < 0.5);
        self.spread.iter().find(|(_, spread)| is_sparse(spread)).map(|(kind, _)| *kind)
    }
}

/// A list with `k` equal entries among zeros has a squared sum of `k` times its sum of squares.
fn spread(list: &[u64]) -> Sum {
    let sizes = list.iter().map(|count| *count as f64);
    let (sum, squares) = (sizes.clone().sum::<f64>(), sizes.map(|size| size * size).sum::<f64>());
    let share = if sum > 0.0 { sum * sum / squares / list.len() as f64 } else { 0.0 };
    Sum { total: sum * share, count: sum }
}
