//! `mpireplay calibrate`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use mpireplay::calibrate::calibrate;
use mpireplay::report::terminal;

use super::Status;
use super::destination::Output;
use super::record::SpeedArg;

/// Fit a platform to ping-pong measurements of a real network
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  mpirun -np 2 --map-by node osu_latency > latency.txt
  mpireplay calibrate latency.txt -o machine.toml
  mpireplay run trace/ -p machine.toml")]
pub struct Args {
    /// The output of osu_latency, or NetPIPE's np.out
    file: PathBuf,

    /// Write the platform here instead of to standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    #[command(flatten)]
    speed: SpeedArg,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let calibration = calibrate(&self.file, self.speed.get())?;
        Output::open(self.output.as_deref(), &[self.file])?
            .fill(|out| out.write_all(calibration.platform.as_bytes()))?;
        let _ = terminal::write(&calibration, &mut io::stderr());
        Ok(Status::Done.into())
    }
}
