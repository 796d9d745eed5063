//! The page of one run: its findings, its timeline and the figures behind them.

use maud::{Markup, html};

use super::parts::{Width, card, legend, note};
use super::ranks::RankGroups;
use super::{Html, drawing};
use crate::report::outline::{Medium, Outline, Report, observed_run};
use crate::study::{Diagnosis, Drawing, Explanation, RankResult, RunResult};
use crate::units::Duration;

/// With more ranks than this, neighbours share a column of the chart of their time.
const RANK_COLUMNS: usize = 128;

/// What the page of `run` or of `explain` shows.
pub struct RunPage<'a> {
    /// The run.
    pub run: &'a RunResult,
    /// What it shows by itself.
    pub diagnosis: &'a Diagnosis,
    /// Its timeline and traffic.
    pub drawing: &'a Drawing<'a>,
    /// What other replays show, for `explain`.
    pub explanation: Option<&'a Explanation>,
}

impl Report for RunPage<'_> {
    fn outline(&self, _: Medium) -> Outline {
        observed_run(self.run, self.diagnosis, self.explanation)
    }
}

impl Html for RunPage<'_> {
    fn command(&self) -> &'static str {
        if self.explanation.is_some() { "explain" } else { "run" }
    }

    fn charts(&self) -> Markup {
        html! {
            (drawing::timeline(self.drawing, self.run.makespan))
            (self.time_by_rank())
            @if self.run.totals.messages > 0 {
                (drawing::matrix(self.drawing))
                (drawing::sizes(self.drawing))
            }
        }
    }

    fn scripts(&self) -> &'static [&'static str] {
        &drawing::SCRIPTS
    }
}

impl RunPage<'_> {
    fn share(&self, time: Duration) -> f64 {
        time / self.run.makespan.elapsed()
    }

    fn time_by_rank(&self) -> Markup {
        let (ranks, roster) = (&self.run.ranks, self.drawing.roster);
        let width = ranks.len().div_ceil(RANK_COLUMNS);
        let groups = RankGroups::new(roster, width as u32);
        let column = |(name, group): (&String, &[RankResult])| {
            let parts: [_; 4] = std::array::from_fn(|part| {
                let total: Duration = group.iter().map(|rank| rank.time.parts()[part].1).sum();
                (group[0].time.parts()[part].0, total / group.len() as f64)
            });
            let tip: String = parts.iter().map(|(name, time)| format!("\n{name} {time}")).collect();
            html! { div title={ "rank " (name) (tip) } {
                @for (class, time) in parts.into_iter().filter(|(_, time)| *time > Duration::ZERO) {
                    i class=(class) style={ "height:" (format!("{:.2}", self.share(time) * 100.0)) "%" } {}
                }
            } }
        };
        let used = self
            .run
            .totals
            .mean_time
            .parts()
            .into_iter()
            .filter(|(_, time)| *time > Duration::ZERO);
        let body = html! {
            div.axis { span { (self.run.makespan.to_string()) } }
            div.columns { @for group in groups.names().iter().zip(ranks.chunks(width)) { (column(group)) } }
            div.axis { span { "rank " (groups.label(0)) } span { (groups.label(roster.processes() - 1)) } }
            (legend(used.map(|(name, _)| name)))
            (groups.key())
            @if width > 1 { (note(&format!("A column is the average of {width} ranks."))) }
        };
        card("Time by rank", Width::Half, body)
    }
}
