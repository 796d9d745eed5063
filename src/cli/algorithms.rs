//! `mpireplay algorithms`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use mpireplay::collective::{DecisionTable, Library};
use mpireplay::study::AlgorithmList;
use mpireplay::trace::CollectiveKind;

use super::Status;
use super::destination::Output;
use super::output::OutputArgs;

/// List the collective algorithms
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay algorithms
  mpireplay algorithms allreduce
  mpireplay algorithms --ompi-table -o mine.toml")]
pub struct Args {
    /// Only these collectives
    #[arg(value_name = "COLLECTIVE", value_parser = collective)]
    collectives: Vec<CollectiveKind>,

    /// Print the ompi selector as a decision table, to start your own from
    #[arg(long, conflicts_with = "format")]
    ompi_table: bool,

    /// The library whose version of that selector is printed: openmpi, openmpi4 or simgrid
    #[arg(long, value_name = "LIBRARY", default_value = "openmpi", requires = "ompi_table")]
    mpi: Library,

    #[command(flatten)]
    output: OutputArgs,
}

/// Reads a collective's name.
pub fn collective(name: &str) -> Result<CollectiveKind, String> {
    CollectiveKind::from_name(name).ok_or_else(|| {
        format!("expected one of {}", CollectiveKind::ALL.map(CollectiveKind::name).join(", "))
    })
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut kinds = CollectiveKind::ALL.to_vec();
        kinds.retain(|kind| self.collectives.is_empty() || self.collectives.contains(kind));
        if self.ompi_table {
            let table = DecisionTable::ompi(self.mpi, kinds);
            Output::open(self.output.path(), &[])?.fill(|out| write!(out, "{table}"))?;
        } else {
            self.output.write(&AlgorithmList::of(&kinds), &[])?;
        }
        Ok(Status::Done.into())
    }
}
