//! What `extrapolate` has found in the recordings.

use super::{Medium, Outline, Report, Section, Table};
use crate::extrapolate::{Findings, Grid};
use crate::units::Bytes;
use crate::words::counted;

/// The findings, and the grid that they were taken to.
impl Report for (Findings, Grid) {
    fn outline(&self, _: Medium) -> Outline {
        let (findings, target) = self;
        let laid_out = |grid: &Grid| format!("{} as {grid}", counted(grid.ranks().into(), "rank"));
        let recorded = findings.recordings.iter();
        let mut facts: Vec<_> = recorded
            .map(|(name, grid)| ("Recorded", format!("{} in {name}", laid_out(grid))))
            .collect();
        let axes: Vec<String> = findings.topologies.iter().map(ToString::to_string).collect();
        let transposes = if findings.transposes { "; ranks transpose" } else { "" };
        facts.extend([
            ("Predicted", laid_out(target)),
            ("Axes", format!("{}{transposes}", axes.join(", "))),
            ("Work", format!("a rank computes in proportion to {}", power(findings.work_exponent))),
            (
                "Self-test",
                findings
                    .self_test
                    .map_or("none, with one recording".to_owned(), |test| test.to_string()),
            ),
        ]);
        let sizes = Table::of(&findings.sizes)
            .text("Sizes of", |class| &class.calls)
            .figure("Recorded mean", |class| Bytes(class.bytes.round() as u64))
            .figure("In proportion to", |class| power(class.exponent));
        Outline::new("Extrapolation", facts).with(Section::new("").table(sizes)).with(
            Section::new("")
                .paragraph("The trace assumes that the program does nothing new on more ranks."),
        )
    }
}

fn power(exponent: f64) -> String {
    // Adding zero takes the sign off a negative one.
    format!("ranks^{:.2}", exponent + 0.0)
}
