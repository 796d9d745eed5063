//! Reads whatever a user names as a trace, with the reader of its format.
//!
//! It stands above [`trace`] and `import`, so that neither needs to know of the other's formats.

use std::path::PathBuf;

use crate::import::{self, Reading};
use crate::trace::{self, ReadOptions, Trace, TraceError, Workload};

fn first(mut errors: Vec<TraceError>) -> TraceError {
    errors.swap_remove(0)
}

fn any_format(paths: &[PathBuf], reading: Reading<'_>) -> Result<Trace, Vec<TraceError>> {
    import::read(paths, reading)?.map_or_else(|| trace::read_text(paths, reading.options), Ok)
}

impl Trace {
    /// Reads a merged file, an index, a folder or several files of text, or else an OTF2 anchor, a
    /// DUMPI meta file or the folder of either. A trace whose ranks disagree on a collective is refused.
    pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Self, TraceError> {
        let trace = any_format(paths, Reading { options, progress: &|_, _| () }).map_err(first)?;
        trace.check_collectives().map(|()| trace)
    }
}

impl Workload {
    /// Reads what [`Trace::read`] does, one of SimGrid's job lists, or a TOML file of jobs.
    pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Self, TraceError> {
        Self::read_unchecked(paths, options).map_err(first)?.checked()
    }

    /// The same without the check of collectives, and with every bad line: at least one.
    pub fn read_unchecked(
        paths: &[PathBuf],
        options: &ReadOptions,
    ) -> Result<Self, Vec<TraceError>> {
        Self::read_with_progress(paths, options, &|_, _| ())
    }

    /// The same, and `progress` gets the bytes read so far and their total, if the format tells them.
    pub fn read_with_progress(
        paths: &[PathBuf],
        options: &ReadOptions,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self, Vec<TraceError>> {
        match import::read(paths, Reading { options, progress })? {
            Some(trace) => Ok(Self::single(paths[0].display().to_string(), trace)),
            None => Self::gather(paths, options, |paths, options| {
                any_format(paths, Reading { options, progress })
            }),
        }
    }
}
