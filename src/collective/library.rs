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
