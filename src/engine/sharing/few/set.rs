//! Sets of small numbers, in one word.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The numbers are below this. An index taken modulo this needs no check of its bounds.
pub(super) const SIZE: usize = u64::BITS as usize;

/// As an iterator, it yields its numbers from the lowest up.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) struct Set(u64);

impl Set {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    /// The set of `number` alone if `condition` holds, or else the empty one. It takes no branch.
    #[inline(always)]
    pub fn only_if(condition: bool, number: usize) -> Self {
        Self(u64::from(condition) << number)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn contains(self, number: usize) -> bool {
        self.0 >> number & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, number: usize) {
        self.0 |= 1 << number;
    }

    #[inline(always)]
    pub fn remove(&mut self, number: usize) {
        self.0 &= !(1 << number);
    }

    /// The lowest number that is not in it. There must be one.
    #[inline(always)]
    pub fn first_missing(self) -> usize {
        self.0.trailing_ones() as usize % SIZE
    }

    /// All its numbers are below this.
    #[inline(always)]
    pub fn span(self) -> usize {
        SIZE - self.0.leading_zeros() as usize
    }
}

impl Iterator for Set {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let lowest = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitAnd for Set {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Set {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Set {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Set {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
