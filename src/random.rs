//! Random numbers that mean the same in every release.
//!
//! Stored baselines depend on what a seed gives, so this is integer arithmetic of our own, which no
//! update of a dependency can move.

/// A point in a tree of independent random values. Any point can be reached with no table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Key(pub u64);

impl Key {
    /// The child of this number: SplitMix64's output at that position.
    pub fn child(self, number: u32) -> Self {
        let mut bits =
            self.0.wrapping_add((u64::from(number) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    /// Uniform from -1 to 1.
    pub fn deviation(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

/// Shuffles lists one after another, with draws from the wyrand generator.
#[derive(Debug, Clone)]
pub(crate) struct Shuffler {
    state: u64,
}

impl Shuffler {
    const STEP: u64 = 0x2d35_8dcc_aa6c_78a5;
    const MASK: u64 = 0x8bb8_4b93_962e_acc9;

    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// Each item in turn takes a random place among those up to its own.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }

    /// The high half of a draw times `bound`. Its bias, `bound` parts in 2^64, is too small to see.
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_add(Self::STEP);
        let product = u128::from(self.state) * u128::from(self.state ^ Self::MASK);
        let draw = (product >> 64) as u64 ^ product as u64;
        ((u128::from(draw) * u128::from(bound)) >> 64) as u64
    }
}
