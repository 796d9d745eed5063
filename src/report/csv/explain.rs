//! An explanation as CSV: one row a figure.

use std::io::Write;

use super::{Csv, text};
use crate::study::Explanation;

impl Csv for Explanation {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        rows.write_record(["section", "name", "measure", "value"])?;
        let mut row = |section: &str, name: &str, measure: &str, value: Option<f64>| {
            rows.serialize((section, text(name), measure, value))
        };
        row("run", "makespan", "seconds", Some(self.makespan.0))?;
        let setup = &self.setup;
        row("setup", &setup.mpi, "mpi_model", None)?;
        row("setup", "nodes_used", "count", setup.nodes.map(|nodes| nodes as f64))?;
        row("setup", "uses_network", "flag", setup.uses_network.map(f64::from))?;
        let path = &self.diagnosis.critical_path;
        for (cause, time) in path.breakdown.parts() {
            row("critical_path", cause, "seconds", Some(time.0))?;
        }
        for (section, parts) in [
            ("path_action", &path.actions),
            ("path_location", &path.locations),
            ("path_rank", &path.ranks),
        ] {
            parts
                .iter()
                .try_for_each(|part| row(section, &part.name, "seconds", Some(part.time.0)))?;
        }
        for step in &path.longest {
            row(
                "path_step",
                step.at.as_ref().unwrap_or(&step.action),
                "seconds",
                Some(step.time.0),
            )?;
        }
        for what_if in &self.what_if {
            row("what_if", &what_if.assignments(), "seconds", Some(what_if.makespan.0))?;
        }
        if let Some(tolerance) = &self.tolerance {
            for (section, limits) in [
                ("latency_tolerance", &tolerance.latency),
                ("bandwidth_tolerance", &tolerance.bandwidth),
            ] {
                limits.iter().try_for_each(|limit| {
                    row(section, &limit.slowdown.to_string(), "factor", limit.factor)
                })?;
            }
        }
        for (name, value, _) in self.efficiency.parts() {
            row("efficiency", name, "ratio", Some(value))?;
        }
        for (name, time) in self.diagnosis.waits.parts() {
            row("wait", name, "seconds", Some(time.0))?;
        }
        let sites = self.diagnosis.sites.iter().map(|site| ("site", &site.site, &site.times));
        let phases =
            self.diagnosis.phases.iter().map(|phase| ("phase", &phase.phase, &phase.times));
        for (section, name, times) in sites.chain(phases) {
            row(section, name, "seconds", Some(times.time.0))?;
            row(section, name, "compute_seconds", Some(times.compute.0))?;
            row(section, name, "waiting_seconds", Some(times.waiting.0))?;
            row(section, name, "path_seconds", times.critical_path.map(|time| time.0))?;
        }
        for late in &self.diagnosis.late {
            row(
                "late",
                &format!("rank {}: {}", late.rank, late.code()),
                "seconds",
                Some(late.waiting.0),
            )?;
        }
        self.diagnosis.links.iter().try_for_each(|link| {
            row("link", &link.name, "bytes", Some(link.bytes.0 as f64))?;
            row("link", &link.name, "ratio", Some(link.utilisation))
        })
    }
}
