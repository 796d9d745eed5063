//! What an algorithm asks of a call.

use std::fmt;

/// What a call must be like for an algorithm to run it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// The number of ranks is a power of two.
    PowerOfTwo,
    /// That, and all blocks have one size.
    PowerOfTwoAndEqualBlocks,
    /// There are two ranks, or one.
    TwoRanks,
    /// The ranks form a rectangle.
    Mesh2d,
    /// The ranks form a stack of squares.
    Mesh3d,
}

impl fmt::Display for Needs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::PowerOfTwo => "a power-of-two rank count",
            Self::PowerOfTwoAndEqualBlocks => "a power-of-two rank count and equal blocks",
            Self::TwoRanks => "at most two ranks",
            Self::Mesh2d => "a rank count that is not a prime above 3",
            Self::Mesh3d => "a rank count of x*x*z, with z at most about x",
        })
    }
}
