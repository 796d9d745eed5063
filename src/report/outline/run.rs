//! A run at a glance.

use super::{Bar, Facts, Medium, Outline, Report, Section, Table, Weight, setup, troubles};
use crate::study::gate::Verdict;
use crate::study::{JobResult, RankResult, RunResult};
use crate::units::Duration;
use crate::words::{counted, grouped, percent, signed_percent};

const SLOWEST_SHOWN: usize = 5;
const COLLECTIVES_SHOWN: usize = 4;

impl Report for RunResult {
    fn outline(&self, medium: Medium) -> Outline {
        Outline::new("Run", self.facts())
            .with_all(if medium == Medium::Terminal { Vec::new() } else { self.gates() })
            .with_all(self.sections())
            .with(Section::approximations(&self.approximations))
    }
}

impl RunResult {
    pub(super) fn facts(&self) -> Facts {
        let totals = &self.totals;
        let mut facts = vec![match self.stopped {
            Some(stop) => (
                "Stopped",
                format!("at {}, after {} of the actions", self.makespan, percent(stop.share)),
            ),
            None => ("Makespan", self.makespan.to_string()),
        }];
        facts.extend(
            self.measured.filter(|time| *time > Duration::ZERO && self.stopped.is_none()).map(
                |time| {
                    let error = signed_percent(self.makespan.elapsed() / time - 1.0);
                    (
                        "Measured",
                        format!("{time} when it was traced; the makespan differs by {error}"),
                    )
                },
            ),
        );
        facts.extend(setup::facts([&self.setup]));
        if let Some((_, trace)) = facts.iter_mut().find(|(name, _)| *name == "Trace") {
            *trace = format!("{trace}, {}", counted(totals.actions, "action"));
        }
        let imbalance = percent(totals.load_imbalance);
        facts.extend([
            ("Traffic", format!("{}, {}", counted(totals.messages, "message"), totals.bytes)),
            ("Imbalance", format!("the busiest rank computes {imbalance} more than the average")),
        ]);
        facts
    }

    /// The verdicts, which a terminal has from standard error.
    pub(super) fn gates(&self) -> Vec<Section> {
        let (passed, failed): (Vec<&Verdict>, Vec<&Verdict>) =
            self.verdicts.iter().partition(|verdict| verdict.passed);
        let message = |verdict: &&Verdict| verdict.message.clone();
        vec![
            Section::new("Failed gates").weight(Weight::Failure).list(failed.iter().map(message)),
            Section::new("Passed gates").weight(Weight::Lead).list(passed.iter().map(message)),
            troubles::since_the_baseline(&self.verdicts),
        ]
    }

    pub(super) fn sections(&self) -> [Section; 3] {
        [self.time_split(), jobs(&self.jobs), self.slowest_ranks()]
    }

    fn time_split(&self) -> Section {
        let parts = self.totals.mean_time.parts();
        let whole: Duration = parts.iter().map(|(_, time)| *time).sum();
        let mut collectives: Vec<_> = self.totals.mean_collective_time.iter().collect();
        collectives.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));

        let mut rows = Vec::new();
        for (name, time) in parts {
            if !["sleep", "files"].contains(&name) || time > Duration::ZERO {
                rows.push((name.to_owned(), time, Bar::of(name, time / whole)));
            }
        }
        for (name, time) in collectives.into_iter().take(COLLECTIVES_SHOWN) {
            rows.push((format!("  {name}"), *time, Bar::default()));
        }
        let table = Table::of(&rows)
            .text("", |(name, ..)| name)
            .figure("", |(_, time, _)| time)
            .figure("", |(_, time, _)| percent(*time / whole))
            .bar(|(.., bar)| bar.clone());
        Section::new("Time of the average rank").table(table)
    }

    fn slowest_ranks(&self) -> Section {
        let mut ranks: Vec<&RankResult> = self.ranks.iter().collect();
        ranks.sort_by(|a, b| b.finish.0.total_cmp(&a.finish.0));
        let table = Table::of(ranks.into_iter().take(SLOWEST_SHOWN));
        let table = match self.jobs.len() {
            1 => table.figure("rank", |rank| rank.rank),
            _ => table.text("rank", |rank| format!("{}/{}", self.jobs[rank.job].name, rank.rank)),
        };
        let table = table
            .text("host", |rank| &rank.host)
            .figure("finish", |rank| rank.finish)
            .figure("compute", |rank| rank.time.compute)
            .figure("point-to-point", |rank| rank.time.point_to_point)
            .figure("collectives", |rank| rank.time.collectives);
        Section::new("Slowest ranks").table(table)
    }
}

/// Nothing, if there is only one job.
pub fn jobs(jobs: &[JobResult]) -> Section {
    let table = Table::of(jobs.iter().filter(|_| jobs.len() > 1))
        .text("job", |job| &job.name)
        .figure("ranks", |job| grouped(job.ranks.into()))
        .figure("start", |job| job.start)
        .figure("makespan", |job| job.makespan)
        .figure("alone", |job| job.alone)
        .figure("slowdown", |job| format!("{:.3}x", job.slowdown));
    Section::new("Jobs").weight(Weight::Lead).table(table).gloss(
        "A job's makespan counts from its start. Alone, it has the same hosts without the \
             other jobs.",
    )
}
