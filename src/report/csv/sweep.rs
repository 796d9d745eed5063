//! A sweep as CSV: one row a point, and one column an axis.

use std::io::Write;

use super::platform::{HARDWARE_COLUMNS, hardware_cells};
use super::{Csv, SETUP_COLUMNS, setup_cells, text};
use crate::study::sweep::SweepResult;

const FIGURES: [&str; 10] = [
    "makespan",
    "compute",
    "sleep",
    "point_to_point",
    "collectives",
    "messages",
    "bytes",
    "status",
    "reason",
    "files",
];

impl Csv for SweepResult {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        let keys: Vec<_> = self.axes.iter().map(|axis| text(&axis.key)).collect();
        let scaling = Vec::from_iter(self.scaling.as_ref().map(|_| "efficiency"));
        rows.serialize((keys, FIGURES, SETUP_COLUMNS, HARDWARE_COLUMNS, &scaling))?;
        self.points.iter().try_for_each(|point| {
            let values: Vec<_> = point.settings.0.iter().map(|(_, value)| text(value)).collect();
            let times = point.mean_time.map(|time| time.parts().map(|(_, time)| Some(time)));
            let [compute, sleep, point_to_point, collectives, files] = times.unwrap_or_default();
            let failure = point.failure.iter().filter_map(|failure| failure.message.lines().next());
            let reasons: Vec<&str> =
                failure.chain(point.breaches().map(|verdict| verdict.message.as_str())).collect();
            rows.serialize((
                values,
                point.makespan,
                [compute, sleep, point_to_point, collectives],
                point.messages,
                point.bytes,
                point.status(),
                text(&reasons.join("; ")),
                files,
                setup_cells(&point.setup),
                hardware_cells(point.setup.hardware),
                vec![point.efficiency; scaling.len()],
            ))
        })
    }
}
