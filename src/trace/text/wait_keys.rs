//! Repairs the keys of waits that SimGrid's tools wrote wrongly throughout a trace.
//!
//! The recorders of 3.20 to 3.28 wrote both ranks plus one, and `simgrid_convert_TI_traces` swaps
//! them for receives. Such waits fit no request, and dropping them makes a run far too short.

use crate::trace::assemble::{Assembler, Decoder, KeyReading};
use crate::trace::error::Fault;
use crate::trace::whole::Trace;

/// The trace under the reading of its keys that fits best. A few stray waits prove no such thing, so
/// another reading must leave less than half as many.
pub(super) fn repair(
    mut best: Trace,
    assembler: &mut Assembler<'_, impl Decoder>,
) -> Result<Trace, Vec<Fault>> {
    let mut best_reading = KeyReading::AsWritten;
    for reading in [KeyReading::Shifted, KeyReading::Swapped, KeyReading::Unordered] {
        if best.contents.unmatched_keys == 0 {
            break;
        }
        assembler.inferences.keys = reading;
        let trace = assembler.run()?;
        if 2 * trace.contents.unmatched_keys < best.contents.unmatched_keys {
            best = trace;
            best_reading = reading;
        }
    }
    assembler.inferences.keys = best_reading;
    Ok(best)
}
