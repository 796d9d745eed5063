//! `mpireplay check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use mpireplay::scenario::Settings;
use mpireplay::study::{self, Severity};

use super::inputs::{self, TraceArgs};
use super::output::OutputArgs;
use super::{Status, progress};

/// Find every fault of a trace, without a platform, and profile it
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay check trace/
  mpireplay check trace/ --cfg smpi/send-is-detached-thresh:0    # would it deadlock if every send blocked?")]
pub struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    /// A SimGrid option for the search for deadlocks
    #[arg(long, value_name = "NAME:VALUE", value_parser = inputs::option, help_heading = "Model")]
    cfg: Vec<(String, String)>,

    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut settings = Settings::default();
        settings.set("network", "ideal")?;
        for (name, value) in &self.cfg {
            settings.option(name, value).context("in --cfg")?;
        }
        let read = self.trace.read_unchecked();
        let spinner = progress::spinner("checking");
        let (result, workload) = study::check_read(read, &settings)?;
        drop(spinner);

        let read = workload.iter().flat_map(|workload| workload.files().map(Path::to_owned));
        let files: Vec<PathBuf> = read.chain(self.trace.paths).chain(settings.files()).collect();
        self.output.write(&result, &files)?;
        Ok(match result.severity() {
            None | Some(Severity::Warning) => Status::Done,
            Some(Severity::Error) => Status::BadInput,
            Some(Severity::Deadlock) => Status::Deadlock,
        }
        .into())
    }
}
