//! The collective operations of MPI.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

/// A collective operation, blocking or not. Each variant is the MPI call of that name.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    EnumCount,
    VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[allow(missing_docs)]
pub enum CollectiveKind {
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Alltoall,
    Alltoallv,
    Gather,
    Gatherv,
    Scatter,
    Scatterv,
    Allgather,
    Allgatherv,
    #[strum(to_string = "reduce_scatter", serialize = "reducescatter")]
    ReduceScatter,
    Scan,
    Exscan,
    ReduceScatterBlock,
}

impl CollectiveKind {
    /// Every kind, in the order of `kind as usize`.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in options and results.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The name of its non-blocking form.
    pub(super) fn immediate_name(self) -> &'static str {
        match self {
            Self::Barrier => "ibarrier",
            Self::Bcast => "ibcast",
            Self::Reduce => "ireduce",
            Self::Allreduce => "iallreduce",
            Self::Alltoall => "ialltoall",
            Self::Alltoallv => "ialltoallv",
            Self::Gather => "igather",
            Self::Gatherv => "igatherv",
            Self::Scatter => "iscatter",
            Self::Scatterv => "iscatterv",
            Self::Allgather => "iallgather",
            Self::Allgatherv => "iallgatherv",
            Self::ReduceScatter => "ireduce_scatter",
            Self::Scan => "iscan",
            Self::Exscan => "iexscan",
            Self::ReduceScatterBlock => "ireduce_scatter_block",
        }
    }

    /// The tag that SimGrid's recorder writes in the `wait` for its non-blocking form.
    pub(super) fn wait_tag(self) -> i32 {
        match self {
            Self::Barrier => -779,
            Self::Bcast => -3335,
            Self::Reduce => -113,
            Self::Allreduce => -4446,
            Self::Alltoall => -1113,
            Self::Alltoallv => -1001,
            Self::Gather => -446,
            Self::Gatherv => -2224,
            Self::Scatter => -224,
            Self::Scatterv => -335,
            Self::Allgather => -557,
            Self::Allgatherv => -668,
            Self::ReduceScatter | Self::ReduceScatterBlock => -890,
            Self::Scan | Self::Exscan => -889,
        }
    }

    /// The kind called `name`, in any letter case, with or without its underscore.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Whether one member is its root.
    pub fn has_root(self) -> bool {
        use CollectiveKind::{Bcast, Gather, Gatherv, Reduce, Scatter, Scatterv};
        matches!(self, Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv)
    }

    /// Whether it combines its members' data, element by element.
    pub fn reduces(self) -> bool {
        self.has_one_datatype() && self != Self::Bcast
    }

    /// Whether the call has one datatype, and not one for each side.
    pub(super) fn has_one_datatype(self) -> bool {
        use CollectiveKind::{Allreduce, Bcast, Exscan, Reduce, ReduceScatter, Scan};
        matches!(
            self,
            Bcast | Reduce | Allreduce | Scan | Exscan | ReduceScatter | Self::ReduceScatterBlock
        )
    }
}
