//! A diff as CSV: one row a time that was compared.

use std::io::Write;

use super::{Csv, text};
use crate::study::diff::{Change, Diff};

impl Csv for Diff {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        rows.write_record(["scope", "name", "old", "new", "change", "relative"])?;
        let mut row = |scope: &str, name: &str, time: Change| {
            rows.serialize((scope, text(name), time.old, time.new, time.change, time.relative))
        };
        row("total", "makespan", self.makespan)?;
        self.kinds.iter().try_for_each(|kind| row("kind", &kind.name, kind.time))?;
        self.collectives.iter().try_for_each(|one| row("collective", &one.name, one.time))?;
        self.sites.iter().try_for_each(|site| row("site", &site.name, site.time))?;
        self.phases.iter().try_for_each(|phase| row("phase", &phase.name, phase.time))?;
        let has_jobs = self.ranks.iter().any(|rank| rank.job > 0);
        self.ranks.iter().try_for_each(|rank| {
            let job = if has_jobs { format!("job {} rank ", rank.job) } else { String::new() };
            row("rank", &format!("{job}{}", rank.rank), rank.finish)
        })?;
        self.points.iter().try_for_each(|one| row("point", &one.settings.to_string(), one.makespan))
    }
}
