//! From the numbers that a replay uses back to jobs, ranks and actions.

use crate::replay::Label;
use crate::trace::{Job, Site, Workload};

/// The processes of a workload.
#[derive(Debug)]
pub struct Roster<'w> {
    workload: &'w Workload,
    ranks: Vec<(usize, u32)>,
}

impl<'w> Roster<'w> {
    /// Lists them.
    pub fn new(workload: &'w Workload) -> Self {
        Self { workload, ranks: workload.ranks().collect() }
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

    /// Where in the program's source an action of `process` comes from, if the trace says so.
    pub fn site(&self, process: u32, label: Label) -> Option<&'w Site> {
        Some(&self.job(process).trace.sites()[label.site?])
    }
}
