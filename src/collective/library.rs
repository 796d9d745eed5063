//! The MPI libraries whose collectives can be replayed.

use serde::{Deserialize, Serialize};

/// An MPI library. It decides how each collective runs, unless the user says otherwise.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Library {
    /// SMPI, as SimGrid runs it.
    #[default]
    SimGrid,
    /// Open MPI 5.0.
    OpenMpi,
    /// Open MPI 4.1.
    OpenMpi4,
    /// MPICH 4.0 to 5.0.
    Mpich,
}

impl Library {
    /// Whether a communicator spends messages on finding out which ranks share a host, in its first
    /// call that needs to know. SimGrid's do; real libraries learn it from the launcher.
    pub fn discovers_hosts(self) -> bool {
        self == Self::SimGrid
    }

    /// Whether the arithmetic of a reduction is part of its schedule. SimGrid charges only the
    /// flops that the trace gives, at the end of the call.
    pub fn times_arithmetic(self) -> bool {
        self != Self::SimGrid
    }

    /// This library if it is a version of Open MPI, and otherwise the newest version.
    pub fn or_open_mpi(self) -> Self {
        if self == Self::OpenMpi4 { self } else { Self::OpenMpi }
    }
}
