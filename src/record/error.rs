//! What can stop a recording.

use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::input::InputError;

/// A [`RecordProblem`] with the way out.
pub type RecordError = Diagnostic<RecordProblem>;

/// Why a program could not be recorded.
#[derive(Debug, thiserror::Error)]
pub enum RecordProblem {
    /// A file or folder could not be made, listed or removed.
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable {
        /// The file or folder.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// A log could not be read.
    #[error(transparent)]
    Unreadable(InputError),
    /// The compiler or the user's command could not be started.
    #[error("cannot run `{}`: {cause}", program.display())]
    CannotRun {
        /// The program.
        program: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// The compiler refused the wrapper.
    #[error("`{}` could not compile the recorder:\n{messages}", compiler.display())]
    Compilation {
        /// The compiler.
        compiler: PathBuf,
        /// What it said.
        messages: String,
    },
    /// There is no folder that `LD_PRELOAD` could name.
    #[error("the recorder needs a cache folder whose path has no space or colon")]
    NoCache,
    /// The folder holds a recording.
    #[error("{} already holds a recording", .0.display())]
    AlreadyRecorded(PathBuf),
    /// Another `record`, or the program that it started, is writing to the folder.
    #[error("{} is in use by a recording that is still running", .0.display())]
    InUse(PathBuf),
    /// The folder holds a file that would be read as part of the trace.
    #[error("{} is in the way: a trace needs a folder of its own", .0.display())]
    ForeignFile(PathBuf),
    /// No rank left a log.
    #[error("no MPI process was recorded")]
    NothingRecorded,
    /// Not every rank was recorded to its end, for the reasons given.
    #[error("the recording is incomplete: {0}")]
    Incomplete(String),
    /// The new recording is whole, but may be of a run that went wrong.
    #[error("the command failed, so the older recording is kept")]
    CommandFailed,
    /// A signal asked for an end.
    #[error("the recording was interrupted")]
    Interrupted,
    /// The folder has no logs to finish.
    #[error("{} holds no interrupted recording", .0.display())]
    NothingToFinish(PathBuf),
    /// The logs come from more than one job.
    #[error("the command ran more than one MPI job, and a trace holds one")]
    SeveralJobs,
    /// A line of a log makes no sense.
    #[error("the log of a rank is damaged")]
    DamagedLog,
}

/// For `map_err`: blames `path` for an I/O error.
pub(super) fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> RecordError + '_ {
    move |cause| RecordProblem::Unwritable { path: path.to_owned(), cause }.into()
}

/// For `map_err`: blames the log at `path` for an I/O error.
pub(super) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> RecordError + '_ {
    move |cause| RecordProblem::Unreadable(InputError::of(path)(cause)).into()
}

/// For `map_err`: blames `program` for not starting.
pub(super) fn cannot_run(program: &Path) -> impl FnOnce(io::Error) -> RecordError + '_ {
    move |cause| RecordProblem::CannotRun { program: program.to_owned(), cause }.into()
}
