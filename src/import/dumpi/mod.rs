//! DUMPI, which stores every call of MPI 2 with its arguments, in one file a rank.
//!
//! `file`, `fields`, `arguments` and `layout` decode a rank's records, and `rank` and `scopes` turn
//! them into calls. A handle means whatever last defined it, so `datatypes` and `groups` follow the
//! constructors. A file is read once, unless the program makes communicators: their members come
//! from a `survey` of all ranks.

mod arguments;
mod datatypes;
mod fields;
mod file;
mod function;
mod groups;
mod layout;
mod meta;
mod rank;
mod record;
mod scopes;
mod survey;

use std::path::Path;

pub(super) use file::MAGIC;
pub(super) use meta::is_meta;

use super::Reading;
use super::job::{Coverage, Job};
use crate::trace::{Trace, TraceError};
use file::RankFile;
use function::Function;
use groups::Members;
use survey::Survey;

const NULL_COMMUNICATOR: u16 = 1;
const WORLD: u16 = 2;
const OWN_COMMUNICATOR: u16 = 3;

pub(super) fn read(meta: &Path, reading: Reading<'_>) -> Result<Trace, Vec<TraceError>> {
    let rank_files = meta::rank_files(meta).map_err(|error| vec![error])?;
    let tables = RankFile::open(&rank_files[0]).map_err(|error| vec![error])?.tables;
    let [major, minor, patch] = tables.version;
    let world: Members = (0..rank_files.len() as u32).collect();
    let job = Job {
        format: "dumpi",
        writer: format!("DUMPI {major}.{minor}.{patch}"),
        advice: advice(&tables.untraced),
        rank_files,
        other_files: vec![meta.to_owned()],
        world: WORLD.into(),
        own: Some(OWN_COMMUNICATOR.into()),
        coverage: Coverage::Requests,
        reading,
    };
    job.build(
        || Survey::take(&job.rank_files, &world),
        |feed, survey| rank::read(&world, survey, feed),
    )
}

fn advice(untraced: &[Function]) -> String {
    let names: Vec<String> = untraced.iter().take(5).map(|function| function.name()).collect();
    match names.join(", ") {
        names if names.is_empty() => "DUMPI sees no call newer than MPI 2.1, such as a non-blocking collective or MPI_Comm_split_type; record the program with `mpireplay record`".to_owned(),
        names => format!("the trace says that it left out calls of {names}; trace the whole run with all calls on in dumpi.conf, or record it with `mpireplay record`"),
    }
}

/// Whether a communicator that nothing made can only have come from `MPI_Comm_dup`.
fn has_untraced_copies(untraced: &[Function]) -> bool {
    untraced.iter().filter(|function| function.makes_communicator()).eq([&Function::CommDup])
}
