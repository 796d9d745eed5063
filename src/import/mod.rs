//! Reads the traces of other tools: OTF2, from Score-P, EZTrace and TAU, and DUMPI.
//!
//! A reader decodes the file of one rank as a stream, and gives its MPI calls to a `feed`. That keeps
//! the time between them with a `stopwatch`, and passes both on to the translator that the recorder
//! uses too. `job` does so for all ranks side by side.
//!
//! These formats were made for viewing, and do not hold all that a replay needs. What can be made up
//! for is a `loss`, which travels with the trace as an approximation. What cannot is refused.

mod dumpi;
mod error;
mod feed;
mod format;
mod job;
mod loss;
mod otf2;
mod stopwatch;

use std::path::PathBuf;

use crate::trace::{ReadOptions, Trace, TraceError};
use crate::units::Speed;
use format::Format;

/// How to read a trace, and whom to tell how far that has got.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub options: &'a ReadOptions,
    /// Takes the bytes read so far, and their total.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Reading<'_> {
    fn speed(&self) -> Speed {
        self.options.traced_speed.unwrap_or(ReadOptions::TRACED_SPEED)
    }
}

/// The trace that `paths` name, with its collectives unchecked. Nothing if no other tool wrote them.
pub(crate) fn read(
    paths: &[PathBuf],
    reading: Reading<'_>,
) -> Result<Option<Trace>, Vec<TraceError>> {
    match format::detect(paths).map_err(|error| vec![error])? {
        Some((Format::Otf2, anchor)) => otf2::read(&anchor, reading).map(Some),
        Some((Format::Dumpi, meta)) => dumpi::read(&meta, reading).map(Some),
        None => Ok(None),
    }
}
