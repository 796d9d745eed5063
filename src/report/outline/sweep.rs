//! A sweep: a grid if it has two axes, and otherwise one row a point.

use indexmap::IndexMap;

use super::{Block, Outline, Troubles, approximations, remainder};
use crate::report::table::{counted, grouped};
use crate::study::sweep::{Axis, Point, SweepResult};

const WIDEST_GRID: usize = 10;
const BREACHES_SHOWN: usize = 20;
const FAILURES_SHOWN: usize = 5;

impl Outline for SweepResult {
    fn outline(&self) -> (&'static str, Vec<Block>) {
        let mut facts = Vec::new();
        let mut fixed = self.fixed.clone();
        for (key, name) in [("trace", "Trace"), ("platform", "Platform")] {
            facts.extend(fixed.get(key).map(|value| (name, value.to_owned())));
            fixed.0.retain(|(other, _)| other != key);
        }
        facts.extend((!fixed.0.is_empty()).then(|| ("Settings", fixed.to_string())));
        facts.extend(self.shard.map(|shard| ("Shard", shard.to_string())));
        facts.extend(self.gates.iter().map(|gate| ("Gate", gate.clone())));
        facts.push(("Result", tally(self)));
        let fastest = self.fastest().map(|(point, time)| format!("{time} at {}", point.settings));
        facts.extend(fastest.map(|fastest| ("Fastest", fastest)));

        let mut blocks = vec![Block::Facts(facts), self.grid().unwrap_or_else(|| self.listing())];
        blocks.extend(approximations(&self.approximations));
        ("Sweep", blocks)
    }

    fn troubles(&self) -> Troubles {
        Troubles::of(self)
    }
}

impl Troubles {
    /// Those of a sweep.
    pub fn of(result: &SweepResult) -> Self {
        Self { breaches: breaches(result), failures: failures(result) }
    }
}

impl SweepResult {
    fn grid(&self) -> Option<Block> {
        let [first, second] = &self.axes[..] else { return None };
        let width = second.values.len();
        // A long second axis goes down the page instead.
        let (down, across, strides): (&Axis, &Axis, _) = if width <= WIDEST_GRID {
            (first, second, (width, 1))
        } else {
            (second, first, (1, width))
        };
        if across.values.len() > WIDEST_GRID || self.points.len() != self.whole_size() {
            return None;
        }
        let header = [&down.key].into_iter().chain(&across.values).cloned().collect();
        let row = |(row, value): (usize, &String)| {
            let cell = |column| makespan(&self.points[row * strides.0 + column * strides.1]);
            [value.clone()].into_iter().chain((0..across.values.len()).map(cell)).collect()
        };
        Some(Block::Rows {
            title: format!("Makespan, with {} across", across.key),
            names: 1,
            rows: [header].into_iter().chain(down.values.iter().enumerate().map(row)).collect(),
        })
    }

    fn listing(&self) -> Block {
        let figures = ["makespan", "vs fastest", "compute", "point-to-point", "collectives"];
        let header = self.axes.iter().map(|axis| axis.key.clone()).chain(figures.map(String::from));
        let fastest = self.fastest().map(|(_, time)| time.0).filter(|time| *time > 0.0);
        let row = |point: &Point| {
            let ratio =
                point.makespan.zip(fastest).map(|(own, best)| format!("{:.3}x", own.0 / best));
            let times = point.mean_time.map(|time| {
                [time.compute, time.point_to_point, time.collectives].map(|time| time.to_string())
            });
            let values = point.settings.0.iter().map(|(_, value)| value.clone());
            let figures = [makespan(point), ratio.unwrap_or_default()];
            values.chain(figures).chain(times.unwrap_or_default()).collect()
        };
        Block::Rows {
            title: "Makespan, and the time of the average rank".to_owned(),
            names: self.axes.len(),
            rows: [header.collect()].into_iter().chain(self.points.iter().map(row)).collect(),
        }
    }
}

fn makespan(point: &Point) -> String {
    match point.makespan {
        Some(time) if point.breaches().next().is_some() => format!("FAIL {time}"),
        Some(time) => time.to_string(),
        None => point.status().to_owned(),
    }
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

fn breaches(result: &SweepResult) -> Vec<String> {
    let mut all: Vec<_> = result
        .points
        .iter()
        .flat_map(|point| point.breaches().map(move |verdict| (point, verdict)))
        .map(|(point, verdict)| {
            (verdict.measure.of(point).unwrap_or_default() / verdict.limit, point, verdict)
        })
        .collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let shown = all.iter().take(BREACHES_SHOWN);
    shown
        .map(|(_, point, verdict)| format!("{}: {}", point.settings, verdict.message))
        .chain(remainder(all.len(), BREACHES_SHOWN))
        .collect()
}

fn failures(result: &SweepResult) -> Vec<(String, String)> {
    let mut groups = IndexMap::new();
    for (point, failure) in result.points.iter().flat_map(|p| p.failure.iter().map(move |f| (p, f)))
    {
        // Deadlocks that differ only in their time are alike.
        let text = failure.message.as_str();
        let story = text.strip_prefix("deadlock at ").and_then(|rest| rest.split_once(": "));
        groups.entry(story.map_or(text, |(_, story)| story)).or_insert((point, text, 0)).2 += 1;
    }
    let tell = |&(point, text, count): &(&Point, &str, u64)| match count {
        1 => (point.settings.to_string(), text.to_owned()),
        _ => (
            format!("{} and {}", point.settings, counted(count - 1, "more point")),
            text.to_owned(),
        ),
    };
    let others: u64 = groups.values().skip(FAILURES_SHOWN).map(|(.., count)| count).sum();
    let rest = (others > 0).then(|| {
        (counted(others, "more point"), "other failures, which the JSON and CSV hold".to_owned())
    });
    groups.values().take(FAILURES_SHOWN).map(tell).chain(rest).collect()
}
