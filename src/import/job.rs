//! Reads the ranks of a trace side by side, and refuses it if it proves not to be whole.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::Reading;
use super::error::{ImportProblem, Stop};
use super::feed::Feed;
use super::loss::Loss;
use crate::calls::{self, Handle, Setup, Translated};
use crate::trace::{
    self, CallSink, Declaration, Fault, Trace, TraceBuilder, TraceError, TraceProblem,
};
use crate::words::counted;

/// What a reader knows of a trace before it reads any rank.
pub(super) struct Job<'a> {
    pub format: &'static str,
    /// The tracer and its version.
    pub writer: String,
    /// What to do about a trace that lacks something.
    pub advice: String,
    pub coverage: Coverage,
    pub rank_files: Vec<PathBuf>,
    pub other_files: Vec<PathBuf>,
    pub world: Handle,
    pub own: Option<Handle>,
    pub reading: Reading<'a>,
}

/// What a writer can be relied on to record, as long as it is switched on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    /// Every call that it knows. A wait for a request that none of them began gives away the others.
    Requests,
    /// Both ends of every message.
    Messages,
    /// Nothing: messages must be seen to pair up.
    Patchy,
}

/// How much of the ranks' files one pass has read.
pub(super) struct Progress<'a> {
    done: AtomicU64,
    total: u64,
    report: &'a (dyn Fn(u64, u64) + Sync),
}

impl Progress<'_> {
    pub fn advance(&self, bytes: u64) {
        (self.report)(self.done.fetch_add(bytes, Ordering::Relaxed) + bytes, self.total);
    }
}

impl Job<'_> {
    /// Gives each rank to `read`, with one file open for each thread. If a rank needs the `survey`,
    /// it is taken, and all are read again with it.
    pub fn build<S: Sync>(
        &self,
        survey: impl Fn() -> Result<S, TraceError>,
        read: impl Fn(&mut Feed<'_, '_>, Option<&S>) -> Result<(), Stop> + Sync,
    ) -> Result<Trace, Vec<TraceError>> {
        let total = self.total_bytes().map_err(|error| vec![error])?;
        let mut surveyed = None;
        loop {
            let progress =
                Progress { done: AtomicU64::new(0), total, report: self.reading.progress };
            let builder = self.builder();
            let doubts = AtomicU64::new(0);
            let read_rank = |rank| {
                let read = |feed: &mut Feed<'_, '_>| read(feed, surveyed.as_ref());
                let losses = self.read_rank(&builder, rank, &progress, read)?;
                let hiding = losses.iter().filter(|loss| loss.may_hide_calls()).count();
                doubts.fetch_add(hiding as u64, Ordering::Relaxed);
                Ok(())
            };
            // The error is that of the lowest rank, whatever the threads do.
            match (0..self.ranks()).into_par_iter().find_map_first(|rank| read_rank(rank).err()) {
                Some(Stop::NeedsSurvey) => surveyed = Some(survey().map_err(|error| vec![error])?),
                Some(Stop::Refused(error)) => return Err(vec![error]),
                None => {
                    let trace = builder.finish().map_err(|faults| self.blame_all(faults))?;
                    if self.coverage == Coverage::Patchy || doubts.into_inner() > 0 {
                        self.check_whole(&trace).map_err(|error| vec![error])?;
                    }
                    return Ok(trace);
                }
            }
        }
    }

    fn ranks(&self) -> u32 {
        self.rank_files.len() as u32
    }

    /// Also makes sure that every rank has its file, before any is read.
    fn total_bytes(&self) -> Result<u64, TraceError> {
        if let Some(stated) = self.reading.options.ranks.filter(|stated| *stated != self.ranks()) {
            return Err(ImportProblem::RankCount { found: self.ranks(), stated }.into());
        }
        let length = |(rank, file): (u32, &PathBuf)| {
            file.metadata().map(|metadata| metadata.len()).map_err(|_| {
                ImportProblem::MissingRank { writer: self.writer.clone(), rank, file: file.clone() }
                    .help("a replay needs the files of all ranks; copy the trace's whole folder")
            })
        };
        (0..).zip(&self.rank_files).map(length).sum()
    }

    fn builder(&self) -> TraceBuilder {
        let mut builder = TraceBuilder::new(self.ranks(), self.reading.options);
        builder.origin(self.format, [&self.other_files[..], &self.rank_files].concat());
        builder.speed(self.reading.speed());
        builder
    }

    /// Returns what the rank has lost.
    fn read_rank(
        &self,
        builder: &TraceBuilder,
        rank: u32,
        progress: &Progress<'_>,
        read: impl Fn(&mut Feed<'_, '_>) -> Result<(), Stop>,
    ) -> Result<Vec<Loss>, Stop> {
        let (world, own, speed) = (self.world, self.own, self.reading.speed());
        let unstored = |cause: io::Error| Stop::Refused(ImportProblem::Unstored(cause).into());
        let mut losses = Default::default();
        let (mut calls, translated) = calls::translate(
            Setup { rank, ranks: self.ranks(), world, own, speed },
            || Ok(builder.rank(rank)),
            |translator| {
                let mut feed = Feed::new(self, rank, translator, progress);
                read(&mut feed).map(|()| losses = feed.finish())
            },
            unstored,
        )?;
        self.check_rank(rank, &translated)?;
        let late = [
            (Loss::UnfinishedReceive, translated.never_revealed),
            (Loss::UnknownRequest, translated.unknown_requests),
        ];
        losses.extend(late.into_iter().filter(|(_, count)| *count > 0));
        for (loss, count) in &losses {
            let approximation = Declaration::Approximation(loss.approximation(*count));
            calls.push(&approximation.into()).map_err(unstored)?;
        }
        calls.finish().map_err(unstored)?;
        Ok(losses.into_keys().collect())
    }

    fn check_rank(&self, rank: u32, translated: &Translated) -> Result<(), TraceError> {
        let file = self.rank_files[rank as usize].display();
        match (translated.unmodelled.keys().next(), translated.unknown_requests) {
            _ if self.reading.options.skip_unmodelled => Ok(()),
            (Some(_), _) => Err(self.incomplete(format!(
                "rank {rank} uses a request or a file that no recorded call made ({file})"
            ))),
            (_, unknown @ 1..) if self.coverage == Coverage::Requests => {
                let requests = counted(unknown, "request");
                Err(self.incomplete(format!(
                    "rank {rank} waits for {requests} that no recorded call began ({file})"
                )))
            }
            _ => Ok(()),
        }
    }

    /// A message or a collective that lacks a party shows that calls are missing.
    fn check_whole(&self, trace: &Trace) -> Result<(), TraceError> {
        let is_sign = |fault: &Fault| {
            let is_harmless = matches!(*fault.error.problem, TraceProblem::UnmatchedSends { .. });
            !(is_harmless && self.reading.options.skip_unmodelled)
        };
        let mut signs = trace::message_faults(trace).into_iter().filter(is_sign);
        let sign = signs.next().or_else(|| trace::collective_faults(trace).into_iter().next());
        sign.map_or(Ok(()), |fault| Err(self.incomplete(fault.error.problem.to_string())))
    }

    fn incomplete(&self, sign: String) -> TraceError {
        ImportProblem::Incomplete { writer: self.writer.clone(), sign }.help(&self.advice)
    }

    /// A call that the builder refuses has no line to show, so its rank's file is named.
    fn blame_all(&self, faults: Vec<Fault>) -> Vec<TraceError> {
        let blame = |Fault { error, actions }| match actions.first() {
            Some(action) if matches!(*error.problem, TraceProblem::UndecidedSource(_)) => {
                let sign = format!(
                    "a receive of rank {} has no status, and the messages sent to it do not tell MPI_ANY_SOURCE from MPI_PROC_NULL",
                    action.rank
                );
                self.incomplete(sign)
            }
            Some(action) => {
                let (rank, file) = (action.rank, self.rank_files[action.rank as usize].clone());
                ImportProblem::BadCall { rank, file, cause: *error.problem }.help(&self.advice)
            }
            None => error,
        };
        faults.into_iter().map(blame).collect()
    }
}
