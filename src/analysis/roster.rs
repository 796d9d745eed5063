//! From the numbers that a replay uses back to jobs, ranks and actions.

use std::sync::OnceLock;

use index_vec::IndexVec;

use crate::trace::{Job, PhaseId, Site, SiteId, Trace, Workload};

/// The processes of a workload.
#[derive(Debug)]
pub struct Roster<'w> {
    workload: &'w Workload,
    ranks: Vec<(usize, u32)>,
    /// For each job.
    site_names: Vec<OnceLock<IndexVec<SiteId, String>>>,
}

impl<'w> Roster<'w> {
    /// Lists them.
    pub fn new(workload: &'w Workload) -> Self {
        let site_names = vec![OnceLock::new(); workload.jobs.len()];
        Self { workload, ranks: workload.ranks().collect(), site_names }
    }

    /// How many there are.
    pub fn processes(&self) -> u32 {
        self.ranks.len() as u32
    }

    /// A process's job, by its place in the workload, and its rank in that job.
    pub fn rank(&self, process: u32) -> (usize, u32) {
        self.ranks[process as usize]
    }

    /// A process's job.
    pub fn job(&self, process: u32) -> &'w Job {
        &self.workload.jobs[self.rank(process).0]
    }

    /// `3`, or `job/3` among several jobs.
    pub fn label(&self, process: u32) -> String {
        let (job, rank) = self.rank(process);
        match &self.workload.jobs[..] {
            [_] => rank.to_string(),
            jobs => format!("{}/{rank}", jobs[job].name),
        }
    }

    /// The trace of the job at this place in the workload.
    pub fn trace(&self, job: usize) -> &'w Trace {
        &self.workload.jobs[job].trace
    }

    /// A site of the trace that `process` follows.
    pub fn site(&self, process: u32, site: Option<SiteId>) -> Option<&'w Site> {
        Some(&self.job(process).trace.sites()[site?])
    }

    /// The same as it is printed.
    pub fn site_name(&self, process: u32, site: Option<SiteId>) -> Option<&str> {
        let job = self.rank(process).0;
        let name_all = || self.trace(job).sites().iter().map(Site::to_string).collect();
        Some(&self.site_names[job].get_or_init(name_all)[site?])
    }

    /// The name of a phase of the trace that `process` follows.
    pub fn phase(&self, process: u32, phase: Option<PhaseId>) -> Option<&'w str> {
        Some(&self.job(process).trace.phases()[phase?])
    }
}
