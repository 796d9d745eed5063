//! Saves points as they end, so that a sweep that is killed can go on.
//!
//! The file is JSON, one entry a line, and only ever appended to: first what the sweep is, then its
//! points. A line that a kill cut short is not JSON, so its point is simply replayed. The
//! sweep holds a lock on the file, which the system releases however the sweep ends.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, digest};
use super::{Plan, Point, Shard};
use crate::study::{StudyError, StudyProblem};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Entry<P> {
    Sweep { inputs: Fingerprint, shard: Option<Shard> },
    Point(P),
}

/// The file in which a running sweep keeps its finished points.
pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// A file name for a sweep whose result has none. It goes by the `command` alone, so that a
    /// change in an input is noticed.
    pub fn name_for(command: &str) -> PathBuf {
        format!("sweep-{}.partial", &digest(command)[..12]).into()
    }

    /// Opens `path`, and gives the points of `plan` that it holds. With `restart`, those are thrown
    /// away, whatever sweep they are of.
    pub fn open(path: &Path, plan: &Plan, restart: bool) -> Result<(Self, Vec<Point>), StudyError> {
        let unsaved = |cause| StudyProblem::Unsaved { path: path.to_owned(), cause };
        if let Some(pipe) = plan.fingerprint.pipe() {
            let cause =
                format!("{} is not a regular file, so a change would go unseen", pipe.display());
            return Err(unsaved(io::Error::other(cause)).into());
        }
        let Some(mut file) = open_locked(path).map_err(unsaved)? else {
            return Err(StudyError::from(StudyProblem::JournalInUse(path.to_owned()))
                .help("wait for it to end, or give this sweep another output"));
        };
        let mut saved = Vec::new();
        file.read_to_end(&mut saved).map_err(unsaved)?;
        if !saved.is_empty() && !saved.trim_ascii_start().starts_with(b"{\"sweep\":") {
            return Err(StudyProblem::NotAJournal(path.to_owned()).into());
        }
        let points = if restart { Vec::new() } else { saved_points(path, &saved, plan)? };
        let journal = Self { path: path.to_owned(), file };
        if points.is_empty() {
            journal.file.set_len(0).map_err(unsaved)?;
            journal
                .append(&Entry::Sweep { inputs: plan.fingerprint.clone(), shard: plan.shard })?;
        }
        Ok((journal, points))
    }

    /// Adds a point. Any thread may call it.
    pub fn save(&self, point: &Point) -> Result<(), StudyError> {
        self.append(&Entry::Point(point))
    }

    /// Deletes the file, once the result is safe elsewhere.
    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(&self.path).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }

    /// In one write, so that lines do not mix. The newline comes first, to end a line cut short.
    fn append(&self, entry: &Entry<&Point>) -> Result<(), StudyError> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, entry)
            .map_err(io::Error::from)
            .and_then(|()| (&self.file).write_all(&line))
            .map_err(|cause| StudyProblem::Unsaved { path: self.path.clone(), cause }.into())
    }
}

/// None if another process has the lock.
fn open_locked(path: &Path) -> io::Result<Option<File>> {
    loop {
        let file = File::options().create(true).read(true).append(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            // The last holder may have removed the file between its opening and its locking here.
            Ok(()) if is_removed(&file)? => {}
            // Some parallel file systems are mounted without locks. Saved points still serve there.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(Some(file)),
        }
    }
}

#[cfg(unix)]
fn is_removed(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> io::Result<bool> {
    Ok(false)
}

fn saved_points(path: &Path, saved: &[u8], plan: &Plan) -> Result<Vec<Point>, StudyError> {
    let (mut points, mut is_vouched_for) = (BTreeMap::new(), false);
    for entry in saved.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Entry<Point>>)
    {
        match entry {
            Entry::Sweep { inputs, shard } => {
                let other_shard = (shard != plan.shard).then(|| "--shard".to_owned());
                if let Some(what) = plan.fingerprint.change_since(&inputs).or(other_shard) {
                    let problem = StudyProblem::ChangedInput { path: path.to_owned(), what };
                    return Err(StudyError::from(problem)
                        .help("change it back to go on; --restart throws the saved points away"));
                }
                is_vouched_for = true;
            }
            Entry::Point(point) if is_vouched_for => drop(points.insert(point.index, point)),
            Entry::Point(_) => {}
        }
    }
    Ok(plan.points.iter().filter_map(|index| points.remove(index)).collect())
}
