//! The pieces of a fit, and its error.

use super::{Medium, Outline, Report, Section, Table};
use crate::calibrate::{Calibration, Fit, Point};
use crate::words::{counted, percent};

impl Report for Calibration {
    fn outline(&self, _: Medium) -> Outline {
        let fits = [("Between nodes", &self.between), ("Within a node", &self.within)];
        let sections =
            fits.into_iter().filter_map(|(title, fit)| Some(fit.as_ref()?.section(title)));
        Outline::new("Calibration", Vec::new()).with_all(sections)
    }
}

impl Fit {
    fn section(&self, title: &str) -> Section {
        let before = |from| self.points.partition_point(|point| point.size < from);
        let pieces = self.pieces.iter().enumerate().map(|(index, piece)| {
            let next = self.pieces.get(index + 1);
            let end = next.map_or(self.points.len(), |next| before(next.from));
            (piece, &self.points[before(piece.from)..end])
        });
        let table = Table::of(pieces)
            .figure("From", |(piece, _)| piece.from)
            .figure("Latency", |(piece, _)| piece.latency)
            .figure("Bandwidth", |(piece, _)| piece.bandwidth)
            .figure("Sizes", |(_, points)| points.len())
            .figure("Worst error", |(_, points)| {
                percent(points.iter().map(Point::error).fold(0.0, f64::max))
            });

        let count = self.points.len();
        let mean = self.points.iter().map(Point::error).sum::<f64>() / count as f64;
        let worst = self.points.iter().max_by(|a, b| a.error().total_cmp(&b.error()));
        let section = Section::new(title).table(table);
        let Some(worst) = worst else { return section };
        section.paragraph(format!(
            "Replayed at {}, the ping-pong is off by {} on average, and at worst by {} at {}.",
            counted(count as u64, "size"),
            percent(mean),
            percent(worst.error()),
            worst.size
        ))
    }
}
