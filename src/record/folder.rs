//! The folder of a recording: one trace file a rank, and while it is made, a lock and the logs.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{RecordError, RecordProblem, unwritable};

const LOCK: &str = ".lock";
const LOGS: &str = ".logs";

/// A folder that no other `record` is using, and none can while this lives.
pub(super) struct Folder {
    path: PathBuf,
    /// Whether it was made for this recording, and so goes again if nothing comes of it.
    is_new: bool,
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Self, RecordError> {
        let in_use = || {
            RecordError::from(RecordProblem::InUse(path.to_owned()))
                .help("wait until that recording has ended, or choose another folder")
        };
        let is_new = !path.exists();
        fs::create_dir_all(path).map_err(unwritable(path))?;
        let lock = lock(&path.join(LOCK)).map_err(unwritable(path))?.ok_or_else(in_use)?;
        let folder = Self { path: path.to_owned(), is_new, _lock: lock };
        // Ranks lock their logs, and may outlive a `record` that was killed.
        let is_written =
            |log: &Path| File::open(log).is_ok_and(|log| is_held(log.try_lock_shared()));
        for run in folder.runs()? {
            if logs_in(&run)?.iter().any(|(_, log)| is_written(log)) {
                return Err(in_use());
            }
        }
        Ok(folder)
    }

    /// Fails if recording here would lose a file, or mix one into the trace.
    pub fn check(&self, replace: bool) -> Result<(), RecordError> {
        let recorded = || RecordError::from(RecordProblem::AlreadyRecorded(self.path.clone()));
        let files = list(&self.path)?;
        let is_foreign = |path: &&PathBuf| !name(path).starts_with('.') && !is_trace_file(path);
        if let Some(foreign) = files.iter().find(is_foreign) {
            Err(RecordProblem::ForeignFile(foreign.clone()).into())
        } else if replace {
            Ok(())
        } else if self.has_logs()? {
            Err(recorded()
                .help("it was interrupted: --finish writes its trace, --force replaces it"))
        } else if self.has_trace()? {
            Err(recorded().help("choose another folder, or replace it with --force"))
        } else {
            Ok(())
        }
    }

    pub fn has_trace(&self) -> Result<bool, RecordError> {
        Ok(list(&self.path)?.iter().any(|path| is_trace_file(path)))
    }

    pub fn has_logs(&self) -> Result<bool, RecordError> {
        let logs = self.runs()?.into_iter().map(|run| logs_in(&run));
        Ok(logs.collect::<Result<Vec<_>, _>>()?.iter().any(|logs| !logs.is_empty()))
    }

    /// Makes the folder for the logs of a run, and returns its absolute path.
    pub fn add_run(&self, number: u32) -> Result<PathBuf, RecordError> {
        let run = self.path.join(LOGS).join(format!("run-{number}"));
        fs::create_dir_all(&run).and_then(|()| std::path::absolute(&run)).map_err(unwritable(&run))
    }

    /// The folder of each run's logs.
    pub fn runs(&self) -> Result<Vec<PathBuf>, RecordError> {
        let mut runs = list(&self.path.join(LOGS))?;
        runs.retain(|run| name(run).starts_with("run-"));
        Ok(runs)
    }

    /// Where the trace is written until every rank's file is ready. It goes when it is dropped.
    pub fn drafts(&self) -> Result<tempfile::TempDir, RecordError> {
        let logs = self.path.join(LOGS);
        tempfile::tempdir_in(&logs).map_err(unwritable(&logs))
    }

    /// The old files go first, so that a crash leaves a trace with ranks missing rather than one
    /// that mixes two recordings.
    pub fn replace_trace(&self, drafts: &Path) -> Result<(), RecordError> {
        for old in list(&self.path)?.iter().filter(|path| is_trace_file(path)) {
            fs::remove_file(old).map_err(unwritable(old))?;
        }
        for draft in list(drafts)? {
            let trace = self.path.join(name(&draft));
            fs::rename(&draft, &trace).map_err(unwritable(&trace))?;
        }
        Ok(())
    }

    pub fn remove_logs(&self) -> Result<(), RecordError> {
        let logs = self.path.join(LOGS);
        or_absent(fs::remove_dir_all(&logs)).map_err(unwritable(&logs))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(LOCK));
        if self.is_new {
            // This fails, as it should, unless the folder is empty.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// Nothing if another process holds the lock.
fn lock(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().create(true).append(true).open(path)?;
    if is_held(file.try_lock()) {
        return Ok(None);
    }
    // The last holder removes the file, and may have done so since it was opened here.
    let named = same_file::Handle::from_path(path).ok();
    Ok((named == Some(same_file::Handle::from_file(file.try_clone()?)?)).then_some(file))
}

/// Some parallel file systems have no locks, and must still be recorded on.
fn is_held(attempt: Result<(), TryLockError>) -> bool {
    matches!(attempt, Err(TryLockError::WouldBlock))
}

/// The rank and the path of each log of a run, in order. The wrapper names them `RANK.XXXXXX`.
pub(super) fn logs_in(run: &Path) -> Result<Vec<(u32, PathBuf)>, RecordError> {
    let ranked = |path: PathBuf| Some((name(&path).split_once('.')?.0.parse().ok()?, path));
    let mut logs: Vec<_> = list(run)?.into_iter().filter_map(ranked).collect();
    logs.sort();
    Ok(logs)
}

pub(super) fn trace_file(folder: &Path, rank: u32) -> PathBuf {
    folder.join(format!("rank-{rank}.txt"))
}

fn is_trace_file(path: &Path) -> bool {
    let rank = name(path).strip_prefix("rank-").and_then(|rest| rest.strip_suffix(".txt"));
    rank.is_some_and(|rank| rank.parse::<u32>().is_ok())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// In the order of their names.
fn list(folder: &Path) -> Result<Vec<PathBuf>, RecordError> {
    let paths = |entries: fs::ReadDir| entries.map(|entry| Ok(entry?.path())).collect();
    let mut paths: Vec<_> =
        or_absent(fs::read_dir(folder).and_then(paths)).map_err(unwritable(folder))?;
    paths.sort();
    Ok(paths)
}

fn or_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}
