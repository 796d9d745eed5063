//! SimGrid's side of the model: the names of its options, their values and its defaults.

mod export;
mod networks;
mod options;
mod values;

pub use export::exported_options;
pub(super) use networks::smpi_network;
pub use options::{COMPUTES, SPEEDUPS, Setting, file_settings, host_overheads};
pub use values::boolean;

use super::{Model, ModelError, ModelProblem};
use crate::units::Bytes;

/// Why a platform with links cannot be used under the constant network model.
pub const CONSTANT_WITH_LINKS: &str =
    "network/model:Constant would ignore the links of this platform; give it one without links";

/// The sizes below which SimGrid's messages are eager, and do not block their sender.
pub fn thresholds(model: &Model) -> (Bytes, Bytes) {
    let given = model.thresholds;
    (given.eager_below.unwrap_or(Bytes(0)), given.detached_below.unwrap_or(Bytes(65_536)))
}

/// Refuses thresholds on which SimGrid would stop.
pub(super) fn check(model: &Model) -> Result<(), ModelError> {
    let (Bytes(eager), Bytes(detached)) = thresholds(model);
    if eager > detached {
        let message = format!(
            "smpi/async-small-thresh ({eager}) is above smpi/send-is-detached-thresh ({detached})"
        );
        return Err(ModelProblem::Inconsistent(message).into());
    }
    Ok(())
}
