//! `mpireplay extrapolate`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use mpireplay::extrapolate::{Extrapolator, Grid, Knowledge, Scaling};
use mpireplay::report::terminal;
use mpireplay::trace::{NativeWriter, limits};

use super::inputs::TraceArgs;
use super::trace_output::TraceOutputArgs;
use super::{Status, progress};

/// Predict the trace of many ranks from recordings of a few
#[derive(Debug, clap::Args)]
#[command(mut_arg("paths", |paths| paths
    .help("Recordings of one program, each with another number of ranks and each one file or folder")))]
#[command(mut_arg("ranks", |ranks| ranks.hide(true)))]
#[command(after_help = "\
Examples:
  mpireplay extrapolate run-8/ run-27/ run-64/ --to 4096 -o run-4096.txt.zst
  mpireplay extrapolate run-27/ run-64/ --grid 8x8x16 -o run-1024.txt.zst
  mpireplay extrapolate run-64/ --sizes weak --work weak --to 512 -o run-512.txt.zst

It is for programs whose ranks sit on a grid, and refuses others.")]
pub struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    /// The number of ranks to predict
    #[arg(long, value_name = "N", required_unless_present = "grid")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RANKS)))]
    to: Option<u32>,

    /// Their grid, with the axis of consecutive ranks last [default: the recorded proportions]
    #[arg(long, value_name = "AxBxC")]
    grid: Option<Grid>,

    #[command(flatten)]
    known: KnowledgeArgs,

    #[command(flatten)]
    output: TraceOutputArgs,
}

/// Shared with `sweep`, which extrapolates along an axis of `ranks`.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Extrapolation")]
pub struct KnowledgeArgs {
    /// How messages scale: weak, strong, or an exponent of the number of ranks [default: fitted]
    #[arg(long, value_name = "SCALING", allow_negative_numbers = true)]
    sizes: Option<Scaling>,

    /// How the computation of a rank scales, likewise [default: fitted]
    #[arg(long, value_name = "SCALING", allow_negative_numbers = true)]
    work: Option<Scaling>,
}

impl KnowledgeArgs {
    pub fn get(&self) -> Knowledge {
        Knowledge { sizes: self.sizes, work: self.work }
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        if let Some((ranks, grid)) = self.to.zip(self.grid.as_ref()) {
            ensure!(
                grid.ranks() == ranks,
                "the grid {grid} has {} ranks, not {ranks}",
                grid.ranks()
            );
        }
        let spinner = progress::spinner("reading and testing the recordings");
        let extrapolator =
            Extrapolator::read(&self.trace.paths, &self.trace.options(), self.known.get())?;
        drop(spinner);
        let grid = match self.grid {
            Some(grid) => grid,
            None => extrapolator.grid(self.to.unwrap_or(1))?,
        };

        let progress = progress::bar(grid.ranks().into(), "copying ranks");
        let trace = extrapolator.trace(&grid, &|ranks| progress.bar.set_position(ranks))?;
        drop(progress);
        let spinner = progress::spinner("writing");
        let writer = NativeWriter::new(&trace);
        self.output.write(trace.ranks(), &extrapolator.files(), |ranks, out| {
            let mut out = io::BufWriter::with_capacity(64 << 10, out);
            Ok(writer.write(ranks, &mut out).and_then(|()| out.flush())?)
        })?;
        drop(spinner);
        let _ = terminal::write(&(extrapolator.findings(), grid), &mut io::stderr());
        Ok(Status::Done.into())
    }
}
