//! `mpireplay merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use mpireplay::study::gate::Gates;
use mpireplay::study::{Stored, sweep};

use super::gates;
use super::sweep::Reports;

/// Join the shards of a sweep, with the result and exit status that it would have had whole
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay merge part-*.json -o results.json --junit gates.xml
  mpireplay merge results.json --format markdown")]
pub struct Args {
    /// The JSON of every shard, or of one whole sweep to show in another format
    #[arg(required = true, value_name = "PART.json")]
    parts: Vec<PathBuf>,

    #[command(flatten)]
    reports: Reports,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let read = |path: &PathBuf| Ok((path.clone(), Stored::load(path)?.sweep()?));
        let mut result = sweep::merge(self.parts.iter().map(read).collect::<Result<_>>()?)?;
        let added = Gates::load(self.reports.gates.gates()?)?;
        added.judge_sweep(&mut result)?;
        let inputs: Vec<PathBuf> = self.parts.into_iter().chain(added.files()).collect();
        self.reports.check(&inputs)?;
        self.reports.write(&mut result, &inputs)?;
        Ok(gates::announce_sweep(&result).into())
    }
}
