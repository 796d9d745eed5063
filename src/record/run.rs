//! The logs of one run of the program, as their first and last lines describe them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::error::{RecordError, RecordProblem, unreadable};
use super::folder;
use super::log::{self, Ending, Event, Line, Lists, Opening};
use crate::diagnostic::{SourceLine, excerpt};
use crate::trace::RankList;
use crate::units::Duration;

/// More than a log's first line, or the last of a whole one, can take.
const LINE_BYTES: u64 = 256;

pub(super) struct Run {
    /// The size of the job.
    pub ranks: u32,
    /// In the order of their ranks.
    pub logs: Vec<Log>,
}

pub(super) struct Log {
    pub rank: u32,
    pub path: PathBuf,
    pub opening: Opening,
    /// Nothing if the rank did not reach `MPI_Finalize`.
    pub ending: Option<Ending>,
}

impl Run {
    /// Nothing if no rank wrote a line.
    pub fn survey(folder: &Path) -> Result<Option<Self>, RecordError> {
        let mut logs = Vec::new();
        for (rank, path) in folder::logs_in(folder)? {
            logs.extend(Log::survey(rank, path)?);
        }
        let Some(ranks) = logs.first().map(|log| log.opening.ranks) else { return Ok(None) };
        if logs.iter().any(|log| log.opening.ranks != ranks)
            || logs.windows(2).any(|pair| pair[0].rank == pair[1].rank)
        {
            let help = "put `mpireplay record` directly before the one launcher to record";
            return Err(RecordError::from(RecordProblem::SeveralJobs).help(help));
        }
        Ok(Some(Self { ranks, logs }))
    }

    /// Why the run is not whole, if it is not.
    pub fn gaps(&self) -> Option<String> {
        let is_logged = |rank: &u32| self.logs.binary_search_by_key(rank, |log| log.rank).is_ok();
        let missing: Vec<u32> = (0..self.ranks).filter(|rank| !is_logged(rank)).collect();
        let cut_short = self.logs.iter().filter(|log| log.ending.is_none()).map(|log| log.rank);
        let causes = [
            (cut_short.collect(), "did not reach MPI_Finalize, or could not write a log"),
            (
                missing,
                "left no log; on several nodes, share the folder and pass on LD_PRELOAD and \
                 MPIREPLAY_LOGS",
            ),
        ];
        let gap = |(ranks, cause): (Vec<u32>, &str)| {
            let noun = if ranks.len() == 1 { "rank" } else { "ranks" };
            format!("{noun} {} {cause}", excerpt(&RankList::from(ranks.as_slice()).to_string()))
        };
        let gaps: Vec<_> =
            causes.into_iter().filter(|cause| !cause.0.is_empty()).map(gap).collect();
        (!gaps.is_empty()).then(|| gaps.join("; and "))
    }

    /// The time between polls that was left out as waiting, over all ranks, if it is over a
    /// thousandth of their computation.
    pub fn left_out(&self) -> Option<Duration> {
        let endings = || self.logs.iter().filter_map(|log| log.ending);
        let left_out: f64 = endings().map(|ending| ending.left_out.0).sum();
        let computed: f64 = endings().map(|ending| ending.computed.0).sum();
        (left_out > computed / 1000.0).then_some(Duration(left_out))
    }
}

impl Log {
    fn survey(rank: u32, path: PathBuf) -> Result<Option<Self>, RecordError> {
        let (head, tail) = ends(&path).map_err(unreadable(&path))?;
        let Some((first, _)) = head.split_once('\n') else { return Ok(None) };
        let Some(opening) = log::opening(first).filter(|opening| rank < opening.ranks) else {
            let damaged = RecordError::from(RecordProblem::DamagedLog);
            return Err(damaged.at(SourceLine::new(&path, 1, first)));
        };
        // A crash or a full disk leaves half a line.
        let last = tail.strip_suffix('\n').and_then(|lines| lines.rsplit('\n').next());
        let ending = last.and_then(ending);
        Ok(Some(Self { rank, path, opening, ending }))
    }
}

fn ending(line: &str) -> Option<Ending> {
    match log::line(line, &mut Lists::default())? {
        Line::Event { event: Event::Finalize(ending), .. } => Some(ending),
        _ => None,
    }
}

fn ends(path: &Path) -> io::Result<(String, String)> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut text_at = |start| -> io::Result<String> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(LINE_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok((text_at(0)?, text_at(length.saturating_sub(LINE_BYTES))?))
}
