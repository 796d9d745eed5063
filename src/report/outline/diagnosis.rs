//! What one observed replay shows: the critical path, the waits and the busiest links.

use super::{Bar, Cell, Mark, Section, Table, TableOf, usage};
use crate::study::{Diagnosis, PathShare};
use crate::units::Duration;
use crate::words::{counted, grouped, percent};

const SHOWN: usize = 5;
/// The other causes are left out where they take no time.
const ALWAYS_SHOWN: [&str; 5] = ["compute", "latency", "transfer", "contention", "overhead"];

impl Diagnosis {
    /// Shares are of `makespan`.
    pub(super) fn sections(&self, makespan: Duration) -> Vec<Section> {
        let path = &self.critical_path;
        vec![
            self.time_by_cause(makespan),
            shares("action", &path.actions, makespan),
            shares("rank", &path.ranks, makespan),
            self.longest_steps(),
            usage::sites(&self.sites, makespan),
            usage::phases(&self.phases, makespan),
            self.waits(makespan),
            usage::late_ranks(&self.sites, &self.late, makespan),
            self.busiest_links(),
        ]
    }

    fn time_by_cause(&self, makespan: Duration) -> Section {
        let path = &self.critical_path;
        let causes = path.breakdown.parts().into_iter();
        let causes =
            causes.filter(|(name, time)| *time > Duration::ZERO || ALWAYS_SHOWN.contains(name));
        let table = times(causes, makespan).bar(|(name, time)| Bar::of(name, time / makespan));
        Section::new(format!("Critical path, in {}", counted(path.steps, "step")))
            .table(table)
            .gloss(
                "The chain of computations and messages that sets the makespan. Contention is time \
                 lost to sharing links or cores.",
            )
    }

    fn longest_steps(&self) -> Section {
        let steps = &self.critical_path.longest;
        let table = Table::of(steps.iter().take(SHOWN))
            .text("rank", |step| &step.rank)
            .text("action", |step| step.describe())
            .figure("start", |step| {
                Cell::from(step.start).mark(Mark::Stretch(step.start, step.time))
            })
            .figure("time", |step| step.time)
            .text("line", |step| Cell::optional(step.at.as_ref()).hint(step.line.as_ref()))
            .text("source", |step| usage::site_cell(step.location.as_ref()))
            .page_bar(|step| Bar::split(step.breakdown.parts(), steps[0].time));
        Section::new("Longest steps of the critical path").table(table)
    }

    fn waits(&self, makespan: Duration) -> Section {
        let table = times(self.waits.parts(), makespan)
            .page_bar(|(_, time)| Bar::of("plain", time / makespan));
        Section::new("Waits of the average rank").table(table)
    }

    fn busiest_links(&self) -> Section {
        let table = Table::of(self.links.iter().take(SHOWN))
            .text("link", |link| &link.name)
            .figure("bandwidth", |link| link.bandwidth)
            .figure("messages", |link| grouped(link.messages))
            .figure("bytes", |link| link.bytes)
            .figure("used", |link| percent(link.utilisation))
            .page_bar(|link| Bar::of("transfer", link.utilisation));
        Section::new("Busiest links").table(table)
    }
}

/// Named times, each with its share of `whole`.
fn times(
    parts: impl IntoIterator<Item = (&'static str, Duration)>,
    whole: Duration,
) -> TableOf<(&'static str, Duration)> {
    Table::of(parts)
        .text("", |(name, _)| name)
        .figure("", |(_, time)| time)
        .figure("", |(_, time)| percent(time / whole))
}

/// `parts` come from the heaviest.
fn shares(key: &str, parts: &[PathShare], makespan: Duration) -> Section {
    let table = Table::of(parts.iter().take(SHOWN))
        .text(key, |part| &part.name)
        .figure("time", |part| part.time)
        .figure("share", |part| percent(part.time / makespan))
        .figure("steps", |part| grouped(part.steps))
        .text("mostly", |part| part.breakdown.largest().0)
        .page_bar(|part| Bar::split(part.breakdown.parts(), parts[0].time));
    Section::new(format!("Critical path by {key}")).table(table)
}
