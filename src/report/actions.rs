//! The start and end of every action, as CSV, written while the replay runs.

use std::io::{self, Write};

use super::csv::{io_error, text};
use crate::replay::{ActionSpan, Observer};
use crate::trace::Workload;

/// An observer that writes a row as each action ends.
pub struct ActionLog<'w, W: Write> {
    workload: &'w Workload,
    /// The job and rank of each process.
    ranks: Vec<(usize, u32)>,
    rows: csv::Writer<W>,
    /// The first failure to write, after which nothing more is tried.
    status: csv::Result<()>,
}

impl<'w, W: Write> ActionLog<'w, W> {
    /// Writes the header.
    pub fn new(workload: &'w Workload, out: W) -> Self {
        let mut rows = csv::Writer::from_writer(out);
        let status = rows.write_record(["job", "rank", "index", "action", "start", "end"]);
        Self { workload, ranks: workload.ranks().collect(), rows, status }
    }

    /// Whether every row was written.
    pub fn finish(mut self) -> io::Result<()> {
        self.status.map_err(io_error)?;
        self.rows.flush()
    }
}

impl<W: Write> Observer for ActionLog<'_, W> {
    fn action(&mut self, span: &ActionSpan) {
        let (job, rank) = self.ranks[span.process as usize];
        let job = &self.workload.jobs[job];
        if self.status.is_ok() {
            self.status = self.rows.serialize((
                text(&job.name),
                rank,
                span.action,
                span.label.name,
                span.start,
                span.end,
            ));
        }
    }
}
