//! How sizes and work change with the grid: power laws through the two largest recordings.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::grid::{Axes, Grid};
use super::program::Class;
use super::recording::{Recording, Sum, small};
use crate::trace::CollectiveKind;

/// A fit amplifies noise, so an exponent of the rank count that is closer to 0 than these is 0.
const NOISE_IN_SIZES: f64 = 0.05;
const NOISE_IN_WORK: f64 = 0.1;

/// What the user says of how sizes or work change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scaling {
    /// Each rank keeps its share.
    Weak,
    /// The ranks divide a fixed problem.
    Strong,
    /// As this power of the number of ranks.
    Power(f64),
}

impl FromStr for Scaling {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("weak", _) => Ok(Self::Weak),
            ("strong", _) => Ok(Self::Strong),
            (_, Ok(exponent @ -3.0..=3.0)) => Ok(Self::Power(exponent)),
            _ => Err("expected weak, strong, or an exponent of the number of ranks from -3 to 3"),
        }
    }
}

/// A quantity in proportion to a power of the number of ranks along some axes. The face of a
/// subdomain depends on the axes that it lies along, and not on the one that its message crosses.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Law {
    along: Axes,
    exponent: f64,
}

impl Law {
    const CONSTANT: Self = Self::of_ranks(0.0);

    const fn of_ranks(exponent: f64) -> Self {
        Self { along: Axes::ALL, exponent }
    }

    pub fn factor(self, from: &Grid, to: &Grid) -> f64 {
        (f64::from(to.span(self.along)) / f64::from(from.span(self.along))).powf(self.exponent)
    }

    /// The exponent of the number of ranks, if all axes of `grid` grow alike.
    pub fn exponent_of_ranks(self, grid: &Grid) -> f64 {
        let axes = grid.extents().len();
        self.exponent * (0..axes).filter(|axis| self.along.has(*axis)).count() as f64 / axes as f64
    }
}

/// The largest recording, and the one before it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    small: &'a Recording,
    large: &'a Recording,
}

impl Pair<'_> {
    /// Nothing if the grids do not differ along `along`.
    fn exponent(self, ratio: f64, along: Axes) -> Option<f64> {
        let [small, large] =
            [self.small, self.large].map(|one| f64::from(one.layout.grid.span(along)));
        (small != large).then(|| ratio.ln() / (large / small).ln())
    }

    fn exponent_of_ranks(self, ratio: f64, noise: f64) -> f64 {
        self.exponent(ratio, Axes::ALL).filter(|exponent| exponent.abs() >= noise).unwrap_or(0.0)
    }
}

#[derive(Debug)]
pub(super) struct SizeLaws {
    laws: BTreeMap<Class, Law>,
    /// The small sizes that stay as they are.
    fixed: Vec<(Class, u64)>,
}

/// The axes that a face, edge or corner lies along.
fn along(class: Class, grid: &Grid) -> Axes {
    match class {
        Class::Message { crossed, .. } | Class::Access { crossed }
            if grid.span(crossed.others()) > 1 =>
        {
            crossed.others()
        }
        _ => Axes::ALL,
    }
}

impl SizeLaws {
    fn with_fixed(large: &Recording, is_fixed: impl Fn(&(Class, Option<u64>)) -> bool) -> Self {
        let keys = large.sizes.sums.keys().filter(|key| is_fixed(key));
        Self {
            laws: BTreeMap::new(),
            fixed: keys.filter_map(|(class, size)| Some((*class, (*size)?))).collect(),
        }
    }

    /// Messages, all-to-alls and files follow `scaling`. Other collectives, and small sizes, stay.
    pub fn stated(large: &Recording, scaling: Scaling) -> Self {
        let mut all = Self::with_fixed(large, |_| true);
        for class in large.sizes.classes() {
            let is_all_to_all =
                |kind| matches!(kind, CollectiveKind::Alltoall | CollectiveKind::Alltoallv);
            let law = match (class, scaling) {
                (Class::Collective { kind, .. }, _) if !is_all_to_all(kind) => Law::CONSTANT,
                (_, Scaling::Weak) => Law::CONSTANT,
                (_, Scaling::Power(exponent)) => Law::of_ranks(exponent),
                (Class::Message { crossed, .. } | Class::Access { crossed }, _) => {
                    Law { along: crossed.others(), exponent: -1.0 }
                }
                _ => Law::of_ranks(-1.0),
            };
            all.laws.insert(class, law);
        }
        all
    }

    pub fn fitted(small: &Recording, large: &Recording) -> Self {
        let pair = Pair { small, large };
        let mut all = Self::with_fixed(large, |key| small.sizes.sums.contains_key(key));
        let mut unseen = Vec::new();
        for class in large.sizes.classes().into_iter().filter(|class| is_comparable(*class, pair)) {
            let volume = |one: &Recording| {
                Some(all.varying(one, class).mean()? * f64::from(class.blocks(&one.layout.grid)))
            };
            let Some(ratio) = volume(large).zip(volume(small)).map(|(large, small)| large / small)
            else {
                continue;
            };
            let (along, of_ranks) =
                (along(class, &large.layout.grid), pair.exponent_of_ranks(ratio, NOISE_IN_SIZES));
            match pair.exponent(ratio, along) {
                Some(_) if of_ranks == 0.0 => {
                    _ = all.laws.insert(class, Law { along, exponent: 0.0 })
                }
                Some(exponent) => _ = all.laws.insert(class, Law { along, exponent }),
                None if of_ranks == 0.0 => unseen.push((class, along)),
                None => _ = all.laws.insert(class, Law::of_ranks(of_ranks)),
            }
        }
        // A face whose axes are the same in both recordings shrinks as the other faces do.
        for (class, along) in unseen {
            let is_alike = |law: &&Law| law.along != along && law.along.len() == along.len();
            let mut sum = Sum::default();
            all.laws
                .values()
                .filter(is_alike)
                .for_each(|law| sum.add(Sum { total: law.exponent, count: 1.0 }));
            all.laws.insert(class, Law { along, exponent: sum.total / sum.count.max(1.0) });
        }
        all
    }

    fn is_fixed(&self, class: Class, size: Option<u64>) -> bool {
        size.is_some_and(|size| self.fixed.binary_search(&(class, size)).is_ok())
    }

    /// The sizes of a class that are not fixed.
    pub fn varying(&self, recording: &Recording, class: Class) -> Sum {
        let mut all = Sum::default();
        let sums = recording.sizes.of(class).filter(|(size, _)| !self.is_fixed(class, *size));
        sums.for_each(|(_, sum)| all.add(sum));
        all
    }

    pub fn law(&self, class: Class) -> Option<Law> {
        self.laws.get(&class).or_else(|| self.laws.get(&class.general())).copied()
    }

    /// What a block of `bytes` is multiplied by.
    pub fn factor(&self, class: Class, bytes: u64, from: &Grid, to: &Grid) -> f64 {
        match self.law(class).filter(|_| !self.is_fixed(class, small(bytes))) {
            Some(law) => {
                law.factor(from, to) * f64::from(class.blocks(from)) / f64::from(class.blocks(to))
            }
            None => 1.0,
        }
    }
}

/// The k-th collective is the same call in two recordings only if their ranks make as many.
fn is_comparable(class: Class, pair: Pair<'_>) -> bool {
    let calls_a_rank = |one: &Recording| {
        one.sizes.of(class.general()).map(|(_, sum)| sum.count).sum::<f64>()
            / f64::from(one.ranks())
    };
    !matches!(class, Class::Collective { ordinal: Some(_), .. })
        || calls_a_rank(pair.small) == calls_a_rank(pair.large)
}

/// A law for each place in the program, since kernels shrink with a rank's share and the overhead
/// between two calls does not.
#[derive(Debug)]
pub(super) struct WorkLaws {
    pub overall: Law,
    by_place: BTreeMap<(u64, u64), Law>,
}

impl WorkLaws {
    pub fn stated(scaling: Scaling) -> Self {
        let exponent = match scaling {
            Scaling::Weak => 0.0,
            Scaling::Strong => -1.0,
            Scaling::Power(exponent) => exponent,
        };
        Self { overall: Law::of_ranks(exponent), by_place: BTreeMap::new() }
    }

    pub fn fitted(small: &Recording, large: &Recording) -> Self {
        let exponent = |before: Option<f64>, after: Option<f64>| {
            Some(Pair { small, large }.exponent_of_ranks(after? / before?, NOISE_IN_WORK))
        };
        let overall = exponent(small.mean_work(), large.mean_work()).unwrap_or(0.0);
        // One place has fewer samples than the whole, and its noise must not come to rule the run.
        let law = |(place, sum): (&(u64, u64), &Sum)| {
            let exponent = exponent(small.work.get(place)?.mean(), sum.mean())?;
            Some((*place, Law::of_ranks(exponent.clamp(overall.min(-1.0), overall.max(0.0)))))
        };
        let by_place = large.work.iter().filter(|_| overall != 0.0).filter_map(law).collect();
        Self { overall: Law::of_ranks(overall), by_place }
    }

    pub fn law(&self, place: (u64, u64)) -> Law {
        self.by_place.get(&place).copied().unwrap_or(self.overall)
    }
}
