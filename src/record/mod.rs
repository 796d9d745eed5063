//! Records an unmodified MPI program as a native trace.
//!
//! A C wrapper is preloaded into the program and appends each call to a log, one a rank. Once the
//! program has ended, the logs are translated in parallel. Doing that afterwards keeps the cost
//! inside the program low, and lets a receive be written with the message that it later matched.

mod convert;
mod error;
mod folder;
mod launch;
mod log;
mod repeat;
mod run;
mod sites;
mod wrapper;
mod write;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

pub use error::{RecordError, RecordProblem};
pub use launch::Interruption;
pub use write::Recording;

use crate::units::Speed;
use error::cannot_run;
use folder::Folder;
use launch::Launcher;
use run::Run;
use write::write_trace;

/// The speed of the built-in platforms' cores, on which computation takes as long as it did.
pub const DEFAULT_SPEED: Speed = crate::trace::ReadOptions::TRACED_SPEED;

/// How to record.
#[derive(Debug, Clone)]
pub struct Recorder {
    /// Where the trace goes.
    pub folder: PathBuf,
    /// The flops that a second of CPU time is written as.
    pub speed: Speed,
    /// The C compiler of the program's MPI library. By default, the one beside the launcher.
    pub compiler: Option<PathBuf>,
    /// Whether a recording in the folder may be replaced.
    pub replace: bool,
    /// How many times the program is run.
    pub runs: NonZeroU32,
    /// Stops the command, or the writing of the trace.
    pub interruption: Interruption,
}

/// The logs of a command that has ended. The folder stays locked until they are finished.
pub struct Logs<'r> {
    /// How the last run ended.
    pub status: ExitStatus,
    recorder: &'r Recorder,
    folder: Folder,
}

impl Recorder {
    /// A recorder into `folder`, with the defaults.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            speed: DEFAULT_SPEED,
            compiler: None,
            replace: false,
            runs: NonZeroU32::MIN,
            interruption: Interruption::default(),
        }
    }

    /// Runs `command`, such as `mpirun -np 4 ./app`, as often as asked or until it fails.
    pub fn run(&self, command: Command) -> Result<Logs<'_>, RecordError> {
        let folder = Folder::claim(&self.folder)?;
        folder.check(self.replace)?;
        let program = PathBuf::from(command.get_program());
        let compiler = self.compiler.clone().unwrap_or_else(|| wrapper::compiler_beside(&program));
        let wrapper = wrapper::library(&compiler);
        if self.interruption.signal().is_some() {
            return Err(RecordProblem::Interrupted.into());
        }
        let mut launcher = Launcher::new(command, &wrapper?, self.runs.get());

        folder.remove_logs()?;
        let mut status = ExitStatus::default();
        for number in 1..=self.runs.get() {
            status =
                launcher.run(&folder.add_run(number)?, &self.interruption).or_else(|cause| {
                    folder.remove_logs()?;
                    Err(cannot_run(&program)(cause))
                })?;
            if !status.success() || self.interruption.signal().is_some() {
                break;
            }
        }
        Ok(Logs { status, recorder: self, folder })
    }

    /// Takes up the logs of a recording that was interrupted.
    pub fn resume(&self) -> Result<Logs<'_>, RecordError> {
        let folder = Folder::claim(&self.folder)?;
        if !folder.has_logs()? {
            return Err(RecordProblem::NothingToFinish(self.folder.clone()).into());
        }
        Ok(Logs { status: ExitStatus::default(), recorder: self, folder })
    }

    fn write(&self, runs: &[Run], folder: &Folder) -> Result<Recording, RecordError> {
        let written = folder.drafts().and_then(|drafts| {
            let recording = write_trace(runs, drafts.path(), self.speed, &self.interruption)?;
            folder.replace_trace(drafts.path()).map(|()| recording)
        });
        let recording = written.map_err(keeping_logs)?;
        folder.remove_logs()?;
        Ok(recording)
    }
}

impl Logs<'_> {
    /// Turns the logs into the folder's trace. An older trace gives way only to a whole one, of a
    /// command that succeeded. Logs are kept as long as a whole trace could be made of them.
    pub fn finish(self) -> Result<Recording, RecordError> {
        let Self { status, recorder, folder } = self;
        let mut runs = Vec::new();
        for logs in folder.runs()? {
            runs.extend(Run::survey(&logs)?);
        }
        let (whole, mut broken): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| run.gaps().is_none());
        let has_older = folder.has_trace()?;
        let is_interrupted = recorder.interruption.signal().is_some();
        if !whole.is_empty() {
            if has_older && !status.success() {
                let help = "--finish in place of the command writes the new one all the same";
                return Err(RecordError::from(RecordProblem::CommandFailed).help(help));
            }
            return recorder.write(&whole, &folder);
        }
        let error = match broken.pop() {
            _ if is_interrupted => RecordProblem::Interrupted.into(),
            Some(last) if !has_older => return recorder.write(&[last], &folder),
            Some(last) => RecordProblem::Incomplete(last.gaps().unwrap_or_default()).into(),
            None => RecordError::from(RecordProblem::NothingRecorded).help(
                "the program must call MPI_Init, be linked dynamically to MPI, and inherit \
                 LD_PRELOAD and MPIREPLAY_LOGS",
            ),
        };
        folder.remove_logs()?;
        let is_kept = has_older && error.help.is_none();
        Err(if is_kept { error.help("the older recording is kept") } else { error })
    }
}

fn keeping_logs(error: RecordError) -> RecordError {
    match *error.problem {
        RecordProblem::Unwritable { .. } => {
            error.help("the logs are kept: make room, then give --finish in place of the command")
        }
        RecordProblem::Interrupted => {
            error.help("the logs are kept: --finish in place of the command writes their trace")
        }
        _ => error,
    }
}
