//! Synthetic traces: the communication patterns of common applications, at any size.
//!
//! A rank's calls are a function of the recipe and the rank alone. So nothing is kept between
//! ranks, any rank can be written without the others, and the same recipe gives the same bytes.

mod grid;
mod patterns;
mod random;

use std::io::{self, Write};
use std::ops::Range;

pub use grid::Grid;

use crate::trace::{Call, CallSink, ReadOptions, TaggedLines, Trace, TraceBuilder, limits};
use crate::units::{Bytes, Flops};
use crate::words::counted;

/// Twice this, the most that `irregular` sends, still fits SimGrid's 32-bit counts.
const MAX_BYTES: Bytes = Bytes(1_000_000_000);
/// Flops are written as whole numbers, and jitter can double them.
const MAX_FLOPS: Flops = Flops(1e18);
const MAX_NEIGHBOURS: u32 = 4096;

/// Who talks to whom in each step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pattern {
    /// Ranks exchange with their two neighbours along each axis of a periodic grid.
    Halo(Grid),
    /// Ranks receive from their predecessors on a grid, compute, and send to their successors.
    Wavefront(Grid),
    /// An `alltoall`.
    Transpose,
    /// Ranks send to the next and receive from the one before.
    Ring,
    /// Rank 0 hands out tasks, and takes the results in the order in which they come.
    MasterWorker,
    /// Ranks exchange messages of random sizes along the edges of a random graph.
    Irregular {
        /// How many messages a rank sends, and receives.
        neighbours: u32,
    },
    /// An `allreduce`.
    Allreduce,
}

/// Everything that decides a trace.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    /// What each step communicates.
    pub pattern: Pattern,
    /// At least 2.
    pub ranks: u32,
    /// How often the pattern repeats.
    pub steps: u32,
    /// The size of a message.
    pub bytes: Bytes,
    /// What a rank computes in a step, on average.
    pub flops: Flops,
    /// How far a computation may be from the average: 0.05 is 5 % either way.
    pub jitter: f64,
    /// Of the jitter, and of the graph of [`Pattern::Irregular`].
    pub seed: u64,
}

/// A recipe that makes no valid trace. Each variant's message says it all.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum RecipeError {
    #[error("a trace is generated for 2 to {} ranks", limits::RANKS)]
    Ranks,
    #[error("expected sides such as 16x8x8, with at most {} ranks in all", limits::RANKS)]
    BadGrid,
    #[error("a grid of {grid} has {}, not {ranks}", counted(grid.ranks().into(), "rank"))]
    GridSize { grid: Grid, ranks: u32 },
    #[error("a rank has 1 to {MAX_NEIGHBOURS} neighbours")]
    Neighbours,
    #[error("a generated message has at most {MAX_BYTES}")]
    Bytes,
    #[error("a step computes at most {MAX_FLOPS}")]
    Flops,
    #[error("the jitter is from 0 to 100 %")]
    Jitter,
    #[error("too many steps: a rank would have more than {} actions", limits::ACTIONS)]
    Steps,
}

/// Makes the trace of a valid recipe.
#[derive(Debug, Clone)]
pub struct Generator(Recipe);

impl Generator {
    /// Checks the recipe.
    pub fn new(recipe: Recipe) -> Result<Self, RecipeError> {
        let Recipe { ref pattern, ranks, steps, bytes, flops, jitter, .. } = recipe;
        let require = |holds: bool, error| if holds { Ok(()) } else { Err(error) };
        require((2..=limits::RANKS).contains(&ranks), RecipeError::Ranks)?;
        require(bytes <= MAX_BYTES, RecipeError::Bytes)?;
        require((Flops::ZERO..=MAX_FLOPS).contains(&flops), RecipeError::Flops)?;
        require((0.0..=1.0).contains(&jitter), RecipeError::Jitter)?;
        let peers = match pattern {
            Pattern::Halo(grid) | Pattern::Wavefront(grid) => {
                require(
                    grid.ranks() == ranks,
                    RecipeError::GridSize { grid: grid.clone(), ranks },
                )?;
                2 * grid.axes(0).count() as u32
            }
            &Pattern::Irregular { neighbours } => {
                require((1..=MAX_NEIGHBOURS).contains(&neighbours), RecipeError::Neighbours)?;
                neighbours
            }
            Pattern::MasterWorker => ranks - 1,
            Pattern::Ring => 1,
            Pattern::Transpose | Pattern::Allreduce => 0,
        };
        // At most: two lines a peer, a computation and a wait; then `init` and `finalize`.
        let actions = u64::from(steps) * u64::from(2 * peers + 2) + 2;
        require(actions <= limits::ACTIONS.into(), RecipeError::Steps)?;
        Ok(Self(recipe))
    }

    /// Writes the lines of these ranks in the tagged dialect, one rank after the other.
    pub fn write(&self, ranks: Range<u32>, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(128 << 10, out);
        for rank in ranks {
            let mut lines = TaggedLines::begin(&mut out, rank, self.0.ranks)?;
            self.calls(rank, &mut lines)?;
            lines.end()?;
        }
        out.flush()
    }

    /// The trace, without any text in between. It fails only if the disk is full.
    pub fn trace(&self) -> io::Result<Trace> {
        let builder = TraceBuilder::new(self.0.ranks, &ReadOptions::default());
        for rank in 0..self.0.ranks {
            let mut calls = builder.rank(rank);
            self.calls(rank, &mut calls)?;
            calls.finish()?;
        }
        builder.build().map_err(io::Error::other)
    }

    fn calls(&self, rank: u32, sink: &mut impl CallSink) -> io::Result<()> {
        sink.push(&Call::Init)?;
        patterns::steps(&self.0, rank, sink)?;
        sink.push(&Call::Finalize)
    }
}
