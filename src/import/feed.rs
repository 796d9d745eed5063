//! Takes the calls of one rank from a reader, and blames a file and an offset for those that are bad.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use super::error::{ImportProblem, Place, Stop, damaged};
use super::job::{Job, Progress};
use super::loss::Loss;
use super::stopwatch::Stopwatch;
use crate::calls::{Call, Completion, Translator};
use crate::trace::{Declaration, Site};

/// Progress is reported in steps of this many bytes.
const PROGRESS_BYTES: u64 = 1 << 20;

pub(super) struct Feed<'f, 't> {
    pub stopwatch: Stopwatch,
    /// Where the record that is being read stands in the rank's file.
    pub offset: u64,
    /// Where the program makes the call that is being read.
    pub site: Option<u32>,
    job: &'f Job<'f>,
    rank: u32,
    translator: &'f mut Translator<'t>,
    losses: BTreeMap<Loss, u64>,
    sites: u32,
    progress: &'f Progress<'f>,
    reported_bytes: u64,
}

impl<'f, 't> Feed<'f, 't> {
    pub fn new(
        job: &'f Job<'f>,
        rank: u32,
        translator: &'f mut Translator<'t>,
        progress: &'f Progress<'f>,
    ) -> Self {
        Self {
            stopwatch: Stopwatch::default(),
            offset: 0,
            site: None,
            job,
            rank,
            translator,
            losses: BTreeMap::new(),
            sites: 0,
            progress,
            reported_bytes: 0,
        }
    }

    pub fn rank(&self) -> u32 {
        self.rank
    }

    pub fn file(&self) -> &'f Path {
        &self.job.rank_files[self.rank as usize]
    }

    /// Hands over a call, after the computation that came before it.
    #[inline]
    pub fn call(&mut self, call: Call<'_>) -> Result<(), Stop> {
        if self.offset > self.reported_bytes + PROGRESS_BYTES {
            self.report_progress();
        }
        self.stopwatch.drain(self.translator, self.site);
        self.translator.at(self.site);
        self.translator.call(call).map_err(|impossible| self.damaged(impossible))
    }

    /// Hands over one wait for all of `completions`, and empties the list for the next.
    #[inline]
    pub fn wait(&mut self, completions: &mut Vec<Completion>) -> Result<(), Stop> {
        self.call(Call::Wait(completions))?;
        completions.clear();
        Ok(())
    }

    /// Returns the site's id.
    pub fn declare_site(&mut self, site: Site) -> u32 {
        self.translator.declare(Declaration::Site(self.sites, site));
        self.sites += 1;
        self.sites - 1
    }

    pub fn lose(&mut self, loss: Loss) {
        *self.losses.entry(loss).or_default() += 1;
    }

    #[cold]
    pub fn damaged(&self, fault: impl Display) -> Stop {
        damaged(self.file(), self.offset, fault).into()
    }

    /// Refuses the trace because its writer did not record `what`.
    #[cold]
    pub fn refusal(&self, what: &str) -> Stop {
        self.refusal_at(Place::new(self.file(), self.offset), what)
    }

    fn refusal_at(&self, place: Place, what: &str) -> Stop {
        let (writer, what, rank) = (self.job.writer.clone(), what.to_owned(), self.rank);
        ImportProblem::Lacks { writer, what, rank, place }.help(&self.job.advice).into()
    }

    /// The same, unless the user asked to skip what is not modelled.
    pub fn may_skip(&self, what: &str) -> Result<(), Stop> {
        if self.job.reading.options.skip_unmodelled { Ok(()) } else { Err(self.refusal(what)) }
    }

    /// The same, and a call that is skipped leaves a mark with its `name`.
    #[cold]
    pub fn lacks(&mut self, name: &str, what: &str) -> Result<(), Stop> {
        self.may_skip(what)?;
        self.call(Call::Unmodelled(name.to_owned()))
    }

    /// A second thread of the rank communicates at this place.
    #[cold]
    pub fn has_threads(&mut self, file: &Path, offset: u64) -> Result<(), Stop> {
        if self.job.reading.options.skip_unmodelled {
            return self.call(Call::Unmodelled("threads".to_owned()));
        }
        let (writer, rank, place) = (self.job.writer.clone(), self.rank, Place::new(file, offset));
        Err(ImportProblem::Threads { writer, rank, place }
            .help("a replay has one order of calls for each rank; trace a run in which one thread makes them all")
            .into())
    }

    fn report_progress(&mut self) {
        self.progress.advance(self.offset.saturating_sub(self.reported_bytes));
        self.reported_bytes = self.offset;
    }

    /// Ends the rank, and returns what it has lost.
    pub fn finish(mut self) -> BTreeMap<Loss, u64> {
        self.report_progress();
        self.translator.declare(Declaration::Measured(self.stopwatch.measured()));
        self.site = self.stopwatch.site();
        self.stopwatch.drain(self.translator, self.site);
        self.translator.at(self.site);
        self.translator.finalize();
        self.losses
    }
}
