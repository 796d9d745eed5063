//! A sweep: a grid if it has two axes, and otherwise one row a point.

use super::{
    Bar, Cell, Mark, Medium, Outline, Report, Section, Table, Troubles, hardware, setup, troubles,
};
use crate::study::TimeSplit;
use crate::study::sweep::{Axis, Point, Scaling, SweepResult};
use crate::units::{Duration, Time};
use crate::words::{counted, grouped, percent};

const WIDEST_GRID: usize = 10;

impl Report for SweepResult {
    fn outline(&self, medium: Medium) -> Outline {
        let mut facts = setup::facts(self.points.iter().map(|point| &point.setup));
        facts.extend(self.shard.map(|shard| ("Shard", shard.to_string())));
        facts.extend(self.gates.iter().map(|gate| ("Gate", gate.clone())));
        facts.extend(self.scaling.as_ref().map(|scaling| ("Scaling", regime(scaling))));
        facts.push(("Result", tally(self)));
        let fastest = self.fastest().map(|(point, time)| {
            let is_tied = |other: &Point| other.makespan == Some(time);
            match self.points.len() > 1 && self.points.iter().all(is_tied) {
                true => format!("none: every point takes {time}"),
                false => format!("{time} at {}", point.settings),
            }
        });
        facts.extend(fastest.map(|fastest| ("Fastest", fastest)));
        facts.extend(hardware::cheapest(self).map(|cheapest| ("Cheapest", cheapest)));

        let mut outline = Outline::new("Sweep", facts);
        if medium != Medium::Terminal {
            let verdicts = self.points.iter().flat_map(|point| &point.verdicts);
            outline = outline
                .with_all(Troubles::of(self).sections())
                .with(troubles::since_the_baseline(verdicts));
        }
        let points = match medium {
            // A page's heatmaps are its grids.
            Medium::Page => self.ranking(),
            _ => self.grid().filter(|_| self.scaling.is_none()).unwrap_or_else(|| {
                self.listing("Makespan, and the time of the average rank", self.points.iter())
            }),
        };
        outline
            .with(points)
            .with_all(hardware::section(self))
            .with(Section::approximations(&self.approximations))
    }
}

impl SweepResult {
    fn grid(&self) -> Option<Section> {
        let [first, second] = &self.axes[..] else { return None };
        let width = second.values.len();
        // A long second axis goes down the page instead.
        let (down, across, (row_stride, column_stride)): (&Axis, &Axis, _) = if width <= WIDEST_GRID
        {
            (first, second, (width, 1))
        } else {
            (second, first, (1, width))
        };
        if across.values.len() > WIDEST_GRID || self.points.len() != self.whole_size() {
            return None;
        }
        let mut table =
            Table::of(down.values.iter().enumerate()).text(&down.key, |(_, value)| value);
        for (column, value) in across.values.iter().enumerate() {
            table = table.figure(value, |(row, _)| {
                makespan(&self.points[row * row_stride + column * column_stride])
            });
        }
        Some(Section::new(format!("Makespan, with {} across", across.key)).table(table))
    }

    fn ranking(&self) -> Section {
        let mut points: Vec<&Point> = self.points.iter().collect();
        let time = |point: &Point| point.makespan.unwrap_or(Time::NEVER).0;
        points.sort_by(|a, b| time(a).total_cmp(&time(b)));
        self.listing("Every point, from the fastest", points).gloss(
            "The makespan is the time until the last rank ends. The other times, and the bar, are \
             those of the average rank.",
        )
    }

    fn listing<'p>(&self, title: &str, points: impl IntoIterator<Item = &'p Point>) -> Section {
        let fastest = self.fastest().map(|(_, time)| time.0).filter(|time| *time > 0.0);
        let slowest =
            self.points.iter().filter_map(|point| point.makespan).fold(Time::ZERO, Time::max);
        let mean = |part: fn(TimeSplit) -> Duration| {
            move |point: &Point| Cell::optional(point.mean_time.map(part))
        };
        let mut table = Table::of(points);
        for axis in &self.axes {
            table = table.text(&axis.key, |point| Cell::optional(point.settings.get(&axis.key)));
        }
        let mut nodes = self.points.iter().filter_map(|point| point.setup.nodes);
        if nodes.next().is_some_and(|first| nodes.any(|other| other != first)) {
            table = table.figure("nodes used", |point| Cell::optional(point.setup.nodes));
        }
        let table = table
            .figure("makespan", makespan)
            .figure("vs fastest", |point| {
                let ratio = point.makespan.zip(fastest).map(|(own, fastest)| own.0 / fastest);
                Cell::optional(ratio.map(|ratio| format!("{ratio:.3}x")))
            })
            .figure("efficiency", |point| Cell::optional(point.efficiency.map(percent)))
            .figure("compute", mean(|time| time.compute))
            .figure("point-to-point", mean(|time| time.point_to_point))
            .figure("collectives", mean(|time| time.collectives))
            .page_bar(|point| {
                Bar::split(point.mean_time.iter().flat_map(TimeSplit::parts), slowest.elapsed())
            });
        Section::new(title).table(table)
    }
}

/// A point's makespan, which says so if it fails a gate, or else why it has none.
pub fn makespan(point: &Point) -> Cell {
    match (point.makespan, point.breaches().next()) {
        (Some(time), None) => Cell::from(time),
        (Some(time), Some(breach)) => {
            Cell::from(format!("FAIL {time}")).hint(Some(&breach.message)).mark(Mark::Failed)
        }
        (None, _) => Cell::from(point.status()).mark(Mark::Failed),
    }
}

/// `weak, from recordings of 8, 27, 64 ranks`.
fn regime(scaling: &Scaling) -> String {
    let counts: Vec<String> = scaling.recorded.iter().map(u32::to_string).collect();
    format!("{}, from recordings of {} ranks", scaling.regime, counts.join(", "))
}

/// `12 points: 2 fail a gate, 1 has no result`.
fn tally(result: &SweepResult) -> String {
    let points = &result.points;
    let over = points.iter().filter(|point| point.breaches().next().is_some()).count();
    let failed = points.iter().filter(|point| point.failure.is_some()).count();
    let parts =
        [(over, "fails a gate", "fail a gate"), (failed, "has no result", "have no result")];
    let parts = parts.into_iter().filter(|(count, ..)| *count > 0).map(|(count, one, many)| {
        format!("{} {}", grouped(count as u64), if count == 1 { one } else { many })
    });
    let all = counted(points.len() as u64, "point");
    match parts.collect::<Vec<_>>().join(", ") {
        troubles if !troubles.is_empty() => format!("{all}: {troubles}"),
        _ if result.gates.is_empty() => all,
        _ => format!("{all}: every gate passes"),
    }
}
