//! Figures that depend on the size of a message: factors and overheads.

use std::collections::BTreeSet;

use super::ENVELOPE_BYTES;
use crate::units::{Bytes, Duration};

/// A value for each band of sizes. A band starts just above its threshold.
#[derive(Debug, Clone, PartialEq)]
pub struct Piecewise<T> {
    thresholds: Vec<u64>,
    /// One more than the thresholds: the first is for sizes up to the lowest.
    values: Vec<T>,
}

impl<T: Copy> Piecewise<T> {
    /// The same at every size.
    pub fn constant(value: T) -> Self {
        Self { thresholds: Vec::new(), values: vec![value] }
    }

    pub(super) fn new(below: T, mut bands: Vec<(u64, T)>) -> Self {
        bands.sort_by_key(|(threshold, _)| *threshold);
        let values = [below].into_iter().chain(bands.iter().map(|(_, value)| *value)).collect();
        Self { thresholds: bands.iter().map(|(threshold, _)| *threshold).collect(), values }
    }

    /// The value at `size`.
    #[inline(always)]
    pub fn at(&self, size: u64) -> T {
        // There are few bands, and most messages are small.
        self.values[self.thresholds.iter().take_while(|threshold| **threshold < size).count()]
    }

    /// Both tables as one, to look a size up once.
    pub fn zip<U: Copy>(&self, other: &Piecewise<U>) -> Piecewise<(T, U)> {
        let thresholds: BTreeSet<u64> =
            self.thresholds.iter().chain(&other.thresholds).copied().collect();
        let both = |size: u64| (self.at(size), other.at(size));
        Piecewise::new(
            both(0),
            thresholds
                .into_iter()
                .map(|threshold| (threshold, both(threshold.saturating_add(1))))
                .collect(),
        )
    }

    /// Each threshold, with the value above it.
    pub(super) fn bands(&self) -> impl Iterator<Item = (u64, T)> {
        self.thresholds.iter().copied().zip(self.values[1..].iter().copied())
    }
}

impl Piecewise<f64> {
    /// The largest value that any message gets.
    pub fn largest(&self) -> f64 {
        let sizes = self.thresholds.iter().map(|threshold| threshold.saturating_add(1));
        let sizes = sizes.filter(|size| *size > ENVELOPE_BYTES);
        sizes.map(|size| self.at(size)).fold(self.at(ENVELOPE_BYTES), f64::max)
    }
}

/// Time that a rank spends on a message: a fixed part, and a part for each byte.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overhead(Option<Piecewise<(f64, f64)>>);

impl Overhead {
    pub(super) fn new(table: Piecewise<(f64, f64)>) -> Self {
        Self(Some(table).filter(|table| table.values.iter().any(|value| *value != (0.0, 0.0))))
    }

    /// Whether any was asked for.
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// What a message of this size costs.
    #[inline(always)]
    pub fn of(&self, Bytes(bytes): Bytes) -> Duration {
        self.0.as_ref().map_or(Duration::ZERO, |table| {
            let (fixed, per_byte) = table.at(bytes);
            Duration(fixed + per_byte * bytes as f64)
        })
    }
}
