//! `mpireplay record`.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Result, bail, ensure};
use mpireplay::record::{DEFAULT_SPEED, Logs, RecordProblem, Recorder, Recording};
use mpireplay::units::Speed;
use mpireplay::words::counted;

use super::inputs::speed;
use super::messages::{complain, say, warn};
use super::{Status, progress};

/// Record an unmodified MPI program as a trace
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay record -o trace -- mpirun -np 4 ./app input.dat
  mpireplay record -o trace --repeat 3 -- mpirun -np 4 ./app
  mpireplay record -o trace -- mpirun -x LD_PRELOAD -x MPIREPLAY_LOGS -np 256 ./app
  mpireplay record -o trace --mpicc cc -- srun -n 256 ./app

The command's output and exit status pass through. If it succeeds but the recording is incomplete, \
the status is 2.")]
pub struct Args {
    /// Where the trace goes, one file a rank
    #[arg(short, long, value_name = "FOLDER", help_heading = "Output")]
    output: PathBuf,

    #[command(flatten)]
    speed: SpeedArg,

    /// The C compiler of the program's MPI library [default: the launcher's mpicc]
    #[arg(long, value_name = "COMPILER", help_heading = "Recording machine")]
    mpicc: Option<PathBuf>,

    /// Run the command N times, and keep the median of each stretch of computation
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Recording machine")]
    repeat: NonZeroU32,

    /// Replace a recording that is in the folder, once the new one is whole
    #[arg(long, help_heading = "Output")]
    force: bool,

    /// Run nothing, and write the trace from the logs of an interrupted recording
    #[arg(long, conflicts_with_all = ["command", "force", "mpicc", "repeat"], help_heading = "Output")]
    finish: bool,

    /// The command that starts the program
    #[arg(trailing_var_arg = true, required_unless_present = "finish")]
    command: Vec<OsString>,
}

/// Shared with `calibrate`: a prediction needs the same speed in both.
#[derive(Debug, clap::Args)]
pub struct SpeedArg {
    /// The flops that a second of CPU time counts for [default: 10Gf, as on built-in platforms]
    #[arg(long, value_parser = speed, help_heading = "Recording machine")]
    speed: Option<Speed>,
}

impl SpeedArg {
    pub fn get(&self) -> Speed {
        self.speed.unwrap_or(DEFAULT_SPEED)
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let recorder = Recorder {
            speed: self.speed.get(),
            compiler: self.mpicc,
            replace: self.force,
            runs: self.repeat,
            ..Recorder::new(self.output)
        };
        #[cfg(unix)]
        for signal in super::drafts::signals::fatal() {
            let caught = recorder.interruption.0.clone();
            signal_hook::flag::register_usize(signal, caught, signal as usize)?;
        }
        let logs = match self.command.split_first() {
            Some((program, arguments)) => {
                let mut command = Command::new(program);
                command.args(arguments);
                recorder.run(command)
            }
            None => recorder.resume(),
        };
        let status = logs.as_ref().map(|logs| logs.status).unwrap_or_default();
        let finished = logs.map_err(Into::into).and_then(|logs| finish(logs, &recorder));
        let code = match recorder.interruption.signal() {
            Some(signal) => ExitCode::from(128 + signal),
            None if status.success() => return finished.map(|()| Status::Done.into()),
            None => as_a_shell_gives(status),
        };
        if let Err(error) = finished {
            complain(&error);
        }
        Ok(code)
    }
}

fn finish(logs: Logs<'_>, recorder: &Recorder) -> Result<()> {
    let progress = progress::spinner("writing the trace");
    let recording = logs.finish()?;
    drop(progress);
    if let Some(gaps) = recording.gaps {
        bail!(RecordProblem::Incomplete(gaps));
    }
    say(recorder.folder.display(), summary(&recording));
    for approximation in &recording.approximations {
        say("note", &approximation.message);
    }
    for (what, count) in &recording.unmodelled {
        let marks = counted(*count, "mark");
        warn(format_args!("{what} is not modelled ({marks}); a replay needs --skip-unmodelled"));
    }
    ensure!(
        recording.runs >= recorder.runs.get(),
        "only {} of {} were recorded to their end",
        recording.runs,
        counted(recorder.runs.get().into(), "run"),
    );
    Ok(())
}

fn summary(recording: &Recording) -> String {
    let Recording { ranks, runs, actions, computation, sleep, .. } = *recording;
    let (ranks, actions) = (counted(ranks.into(), "rank"), counted(actions, "action"));
    let mut summary = format!("recorded {ranks}, {actions} and {computation} of computation");
    if sleep > computation * 0.001 {
        summary += &format!(", with {sleep} blocked outside MPI");
    }
    if runs > 1 {
        summary += &format!(", as the median of {runs} runs");
    }
    summary
}

/// The exit code, or 128 and the number of the signal.
fn as_a_shell_gives(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
