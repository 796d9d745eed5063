//! The command line: one module a command, and the arguments that commands share.

mod algorithms;
mod calibrate;
mod check;
mod compare;
mod convert;
mod destination;
mod diff;
mod drafts;
mod explain;
mod extrapolate;
mod gates;
mod generate;
mod html;
mod inputs;
mod manual;
mod merge;
mod messages;
mod output;
mod platform;
mod progress;
mod record;
mod run;
mod schema;
mod smpirun;
mod sweep;
mod timeline;
mod trace_output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use messages::complain;

/// Replay MPI traces on simulated clusters.
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 a gate failed, 2 bad input or usage, 3 the trace deadlocks.";

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Args),
    Check(check::Args),
    Convert(convert::Args),
    Explain(explain::Args),
    Compare(compare::Args),
    Sweep(sweep::Args),
    Diff(diff::Args),
    Merge(merge::Args),
    Algorithms(algorithms::Args),
    Record(record::Args),
    Calibrate(calibrate::Args),
    Extrapolate(extrapolate::Args),
    Generate(generate::Args),
    Platform(platform::Args),
    Smpirun(smpirun::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
    Schema(schema::Args),
}

/// How the program ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    GateFailed = 1,
    BadInput = 2,
    Deadlock = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

impl Cli {
    /// Reads the program's arguments. It ends the program on `--help` and on most usage errors.
    pub fn from_environment() -> anyhow::Result<Self> {
        Ok(Self::parse_from(smpirun::arguments(std::env::args_os().collect())?))
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Run(args) => args.run(),
            Command::Check(args) => args.run(),
            Command::Convert(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::Compare(args) => args.run(),
            Command::Sweep(args) => args.run(),
            Command::Diff(args) => args.run(),
            Command::Merge(args) => args.run(),
            Command::Schema(args) => args.run(),
            Command::Algorithms(args) => args.run(),
            Command::Record(args) => args.run(),
            Command::Calibrate(args) => args.run(),
            Command::Extrapolate(args) => args.run(),
            Command::Generate(args) => args.run(),
            Command::Platform(args) => args.run(),
            Command::Smpirun(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Man(args) => args.run(),
        }
    }
}
