//! The jobs that share a platform: one trace, or a list of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{TraceError, TraceProblem};
use super::job_list::{self, JobHosts};
use super::limits;
use super::options::ReadOptions;
use super::whole::Trace;
use crate::units::{Duration, Flops};

/// What a replay runs: jobs, each with ranks from 0.
#[derive(Debug, Clone)]
pub struct Workload {
    /// At least one.
    pub jobs: Vec<Job>,
    /// The list of jobs that it was read from, if any.
    pub list: Option<PathBuf>,
}

/// One run of one application.
#[derive(Debug, Clone)]
pub struct Job {
    /// For reports.
    pub name: String,
    /// What its ranks do. Jobs that name the same trace share it.
    pub trace: Arc<Trace>,
    /// How long after the start of the simulation it is launched.
    pub start: Duration,
    /// What each rank computes before its first action.
    pub prelude: Flops,
    /// Where it runs.
    pub hosts: JobHosts,
}

impl Workload {
    /// The jobs that `paths` list, or else the one that they are the trace of. `read` reads each trace.
    pub(crate) fn gather(
        paths: &[PathBuf],
        options: &ReadOptions,
        read: impl Fn(&[PathBuf], &ReadOptions) -> Result<Trace, Vec<TraceError>>,
    ) -> Result<Self, Vec<TraceError>> {
        let entries = job_list::entries(paths).map_err(|error| vec![error])?;
        if entries.is_empty() {
            let name = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
            return Ok(Self::single(name, read(paths, options)?));
        }
        let mut traces = FxHashMap::<_, Arc<Trace>>::default();
        let (mut jobs, mut ranks) = (Vec::new(), 0);
        for entry in entries {
            let key = (entry.trace.clone(), entry.ranks);
            if !traces.contains_key(&key) {
                let options = ReadOptions { ranks: entry.ranks, ..*options };
                traces.insert(key.clone(), Arc::new(read(&[entry.trace], &options)?));
            }
            let trace = Arc::clone(&traces[&key]);
            ranks += trace.ranks();
            if ranks > limits::RANKS {
                return Err(vec![TraceProblem::TooManyRanks.into()]);
            }
            jobs.push(Job {
                name: entry.name,
                trace,
                start: entry.start,
                prelude: entry.prelude,
                hosts: entry.hosts,
            });
        }
        Ok(Self { jobs, list: paths.first().cloned() })
    }

    /// Refuses it if the ranks of a trace disagree on a collective.
    pub fn checked(self) -> Result<Self, TraceError> {
        self.traces().try_for_each(Trace::check_collectives)?;
        Ok(self)
    }

    /// Each distinct trace.
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        let mut seen = FxHashSet::default();
        self.jobs
            .iter()
            .filter(move |job| seen.insert(Arc::as_ptr(&job.trace)))
            .map(|job| &*job.trace)
    }

    /// One job that starts at once.
    pub fn single(name: impl Into<String>, trace: impl Into<Arc<Trace>>) -> Self {
        let (name, trace) = (name.into(), trace.into());
        Self {
            jobs: vec![Job {
                name,
                trace,
                start: Duration::ZERO,
                prelude: Flops::ZERO,
                hosts: JobHosts::Next,
            }],
            list: None,
        }
    }

    /// The ranks of all jobs together.
    pub fn processes(&self) -> usize {
        self.jobs.iter().map(|job| job.trace.ranks() as usize).sum()
    }

    /// Each job, with the numbers of its ranks among those of all jobs, which are its *processes*.
    pub fn jobs_with_processes(&self) -> impl Iterator<Item = (&Job, std::ops::Range<usize>)> {
        self.jobs.iter().scan(0, |next, job| {
            let first = std::mem::replace(next, *next + job.trace.ranks() as usize);
            Some((job, first..*next))
        })
    }

    /// The job and rank of each process, in order.
    pub fn ranks(&self) -> impl Iterator<Item = (usize, u32)> {
        self.jobs
            .iter()
            .enumerate()
            .flat_map(|(number, job)| (0..job.trace.ranks()).map(move |rank| (number, rank)))
    }

    /// The job and rank of one process. It goes through the jobs, so for many use [`Self::ranks`].
    pub fn job_of(&self, process: u32) -> (usize, u32) {
        let mut ranges = self.jobs_with_processes().map(|(_, processes)| processes).enumerate();
        let found = ranges.find(|(_, processes)| processes.contains(&(process as usize)));
        found.map_or((0, process), |(job, processes)| (job, process - processes.start as u32))
    }

    /// The actions of all jobs together.
    pub fn actions(&self) -> u64 {
        self.jobs.iter().map(|job| job.trace.actions()).sum()
    }

    /// Every file that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.jobs
            .iter()
            .flat_map(|job| job.trace.source().files())
            .chain(&self.list)
            .map(PathBuf::as_path)
    }
}
