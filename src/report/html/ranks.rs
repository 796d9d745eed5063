//! How a run's charts name its ranks.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::parts::note;
use crate::analysis::Roster;
use crate::diagnostic::excerpt;

/// If a job's name has more characters than this, axes give jobs by their number.
const LONGEST_LABEL: usize = 8;

/// Neighbouring ranks that share a lane, a row or a column of a chart.
pub struct RankGroups<'a> {
    roster: &'a Roster<'a>,
    size: u32,
    numbers_jobs: bool,
}

impl<'a> RankGroups<'a> {
    /// In groups of `size`.
    pub fn new(roster: &'a Roster<'a>, size: u32) -> Self {
        let has_jobs = roster.rank(roster.processes() - 1).0 > 0;
        let is_long = |process| roster.job(process).name.chars().nth(LONGEST_LABEL).is_some();
        Self { roster, size, numbers_jobs: has_jobs && (0..roster.processes()).any(is_long) }
    }

    fn first_processes(&self) -> impl Iterator<Item = u32> {
        (0..self.roster.processes()).step_by(self.size as usize)
    }

    /// The ranks of each in full, for tooltips: `8`, `8-11` or `solver/8-11`.
    pub fn names(&self) -> Vec<String> {
        let has_jobs = self.roster.rank(self.roster.processes() - 1).0 > 0;
        let in_full = |process| match (self.roster.rank(process).1, has_jobs) {
            (rank, true) => format!("{}/{rank}", excerpt(&self.roster.job(process).name)),
            (rank, false) => rank.to_string(),
        };
        let name = |first: u32| {
            let last = self.roster.processes().min(first + self.size) - 1;
            match self.roster.rank(last) {
                _ if last == first => in_full(first),
                (job, rank) if job == self.roster.rank(first).0 => {
                    format!("{}-{rank}", in_full(first))
                }
                _ => format!("{} to {}", in_full(first), in_full(last)),
            }
        };
        self.first_processes().map(name).collect()
    }

    /// The first rank of each, short enough for an axis.
    pub fn labels(&self) -> Vec<String> {
        self.first_processes().map(|process| self.label(process)).collect()
    }

    /// `8`, `solver/8`, or `#2/8` if jobs have long names.
    pub fn label(&self, process: u32) -> String {
        let (job, rank) = self.roster.rank(process);
        if self.numbers_jobs { format!("#{}/{rank}", job + 1) } else { self.roster.label(process) }
    }

    /// The names of the jobs that the labels give by their number.
    pub fn key(&self) -> Markup {
        if !self.numbers_jobs {
            return html! {};
        }
        let entry = |process| {
            format!("#{} is {}.", self.roster.rank(process).0 + 1, self.roster.job(process).name)
        };
        let processes = self.first_processes().chain([self.roster.processes() - 1]);
        let entries: IndexSet<String> = processes.map(entry).collect();
        note(&Vec::from_iter(entries).join(" "))
    }
}
