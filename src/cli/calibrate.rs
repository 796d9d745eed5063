//! `mpireplay calibrate`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use mpireplay::calibrate::{Evidence, calibrate};
use mpireplay::report::terminal;

use super::Status;
use super::destination::Output;
use super::inputs;
use super::messages::warn;
use super::record::SpeedArg;

/// Fit a platform to benchmarks of a real machine, and to its data sheet
#[derive(Debug, clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Example:
  mpirun -np 2 --map-by node osu_latency > latency.txt
  mpirun -np 2 --map-by node osu_bw > bandwidth.txt
  mpirun -np 2 --map-by socket osu_latency > node.txt
  mpireplay calibrate latency.txt bandwidth.txt --within node.txt \\
      --set bandwidth=200Gbps --set node.cores=64 --set mpi=openmpi -o machine.toml
  mpireplay run trace/ -p machine.toml"
)]
pub struct Args {
    /// The output of osu_latency, osu_bw, Intel's PingPong or NetPIPE, run between two nodes
    files: Vec<PathBuf>,

    /// The output of such a benchmark, run within one node
    #[arg(long, value_name = "FILE")]
    within: Vec<PathBuf>,

    /// A figure of the data sheet: bandwidth (of a link), node.cores, mpi, or any key of a platform
    #[arg(long, value_name = "KEY=VALUE", value_parser = inputs::assignment)]
    set: Vec<(String, String)>,

    /// Write the platform here instead of to standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    #[command(flatten)]
    speed: SpeedArg,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = [&self.files[..], &self.within[..]].concat();
        let evidence = Evidence { between: self.files, within: self.within, data_sheet: self.set };
        let calibration = calibrate(&evidence, self.speed.get())?;
        calibration.warnings.iter().for_each(warn);
        Output::open(self.output.as_deref(), &inputs)?
            .fill(|out| out.write_all(calibration.platform.as_bytes()))?;
        let _ = terminal::write(&calibration, &mut io::stderr());
        Ok(Status::Done.into())
    }
}
