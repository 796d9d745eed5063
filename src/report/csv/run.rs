//! A run as CSV: one row a rank.

use std::io::Write;

use super::{Csv, SETUP_COLUMNS, setup_cells, text};
use crate::study::{RunResult, TimeSplit};

impl Csv for RunResult {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        let columns = [
            "job",
            "rank",
            "host",
            "finish",
            "compute",
            "sleep",
            "point_to_point",
            "collectives",
            "messages",
            "bytes",
            "files",
        ];
        rows.serialize((columns, SETUP_COLUMNS))?;
        self.ranks.iter().try_for_each(|rank| {
            let TimeSplit { compute, sleep, point_to_point, collectives, files } = rank.time;
            let (job, host) = (text(&self.jobs[rank.job].name), text(&rank.host));
            rows.serialize((
                job,
                rank.rank,
                host,
                rank.finish,
                compute,
                sleep,
                point_to_point,
                collectives,
                rank.messages,
                rank.bytes,
                files,
                setup_cells(&self.setup),
            ))
        })
    }
}
