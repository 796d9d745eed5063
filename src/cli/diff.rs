//! `mpireplay diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use mpireplay::study::Stored;
use mpireplay::study::diff::Diff;

use super::Status;
use super::destination::Output;
use super::html::HtmlArgs;
use super::output::OutputArgs;

/// Say what changed between two results: in total, by kind of time, and by rank or point
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay diff before.json after.json
  mpireplay diff baseline.json results.json --format markdown")]
pub struct Args {
    /// The JSON of a run or a sweep
    #[arg(value_name = "OLD.json")]
    old: PathBuf,

    /// A later result of the same kind
    #[arg(value_name = "NEW.json")]
    new: PathBuf,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let diff = Diff::new(&Stored::load(&self.old)?, &Stored::load(&self.new)?)?;
        let inputs = [self.old, self.new];
        Output::check(&[self.output.path(), self.html.path()], &inputs)?;
        self.html.write(&diff, &format!("From {} to {}", diff.old, diff.new), &inputs)?;
        self.output.warn_of(&diff.approximations);
        self.output.write(&diff, &inputs)?;
        Ok(Status::Done.into())
    }
}
