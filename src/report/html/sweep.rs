//! A sweep as curves along each axis, and heatmaps across pairs of them.
//!
//! Every chart is a cut through the fastest point: the axes that it does not show keep that point's
//! values.

use maud::{Markup, html};

use super::Html;
use super::curves::{Series, curves};
use super::parts::{Width, card, note};
use crate::diagnostic::excerpt;
use crate::study::sweep::{Point, SweepResult};
use crate::units::Time;
use crate::words::grouped;

/// The axes with most values get curves, and the first three of those get heatmaps too.
const CURVE_AXES: usize = 6;
const HEATMAP_AXES: usize = 3;
/// Of an axis with more values, an even sample is shown.
const CURVE_POINTS: usize = 200;
const SERIES: usize = 6;
const HEATMAP_SIDE: usize = 24;

impl Html for SweepResult {
    fn command(&self) -> &'static str {
        "sweep"
    }

    fn charts(&self) -> Markup {
        html! { @if let Some((fastest, _)) = self.fastest() { (Cuts::through(self, fastest).charts()) } }
    }
}

struct Cuts<'s> {
    sweep: &'s SweepResult,
    /// The place of the pivot's value on each axis.
    pivot: Vec<usize>,
    /// The axes that have several values, from the one with most.
    varying: Vec<usize>,
}

impl<'s> Cuts<'s> {
    fn through(sweep: &'s SweepResult, point: &Point) -> Self {
        let size = |axis: usize| sweep.axes[axis].values.len();
        let (mut pivot, mut rest) = (vec![0; sweep.axes.len()], point.index);
        for axis in (0..sweep.axes.len()).rev() {
            (pivot[axis], rest) = (rest % size(axis).max(1), rest / size(axis).max(1));
        }
        let mut varying: Vec<usize> =
            (0..sweep.axes.len()).filter(|axis| size(*axis) > 1).collect();
        varying.sort_by_key(|axis| std::cmp::Reverse(size(*axis)));
        Self { sweep, pivot, varying }
    }

    /// The point at the pivot but for these places, each with its axis; none if it is another shard's.
    fn point(&self, moves: &[(usize, usize)]) -> Option<&'s Point> {
        let mut places = self.pivot.clone();
        moves.iter().for_each(|&(axis, place)| places[axis] = place);
        let index = self
            .sweep
            .axes
            .iter()
            .zip(places)
            .fold(0, |index, (axis, place)| index * axis.values.len() + place);
        let points = &self.sweep.points;
        points.binary_search_by_key(&index, |point| point.index).ok().map(|found| &points[found])
    }

    /// At most `count` evenly spread places of an axis, with their values.
    fn sample(&self, axis: usize, count: usize) -> Vec<(usize, String)> {
        let values = &self.sweep.axes[axis].values;
        let count = count.min(values.len());
        let places = (0..count).map(|step| step * (values.len() - 1) / (count - 1));
        places.map(|place| (place, excerpt(&values[place]))).collect()
    }

    /// What a chart leaves out, given its axes and how many values of each it has room for.
    fn omissions(&self, shown: &[(usize, usize)]) -> Markup {
        let remark = |&axis: &usize| {
            let (key, values) = (&self.sweep.axes[axis].key, &self.sweep.axes[axis].values);
            match shown.iter().find(|(other, _)| *other == axis) {
                Some((_, room)) => (*room < values.len()).then(|| {
                    format!("{room} of the {} values of {key}", grouped(values.len() as u64))
                }),
                None => Some(format!("{key}={}", excerpt(&values[self.pivot[axis]]))),
            }
        };
        let remarks: Vec<_> = self.varying.iter().filter_map(remark).collect();
        html! { @if !remarks.is_empty() { (note(&format!("With {}.", remarks.join(", ")))) } }
    }

    fn charts(&self) -> Markup {
        let mapped = &self.varying[..self.varying.len().min(HEATMAP_AXES)];
        html! {
            @for &axis in self.varying.iter().take(CURVE_AXES) { (self.curves(axis)) }
            @for (place, &rows) in mapped.iter().enumerate() {
                @for &columns in &mapped[place + 1..] { (self.heatmap(rows, columns)) }
            }
        }
    }

    fn curves(&self, axis: usize) -> Markup {
        let (key, along) = (&self.sweep.axes[axis].key, self.sample(axis, CURVE_POINTS));
        let series = |name, other: Option<(usize, usize)>| {
            let makespan = |(place, _): &(usize, String)| {
                self.point(&[(axis, *place), other.unwrap_or((axis, *place))])?.makespan
            };
            Series { name, makespans: along.iter().map(makespan).collect() }
        };
        let mut shown = vec![(axis, CURVE_POINTS)];
        let all: Vec<Series> = match self.varying.iter().find(|other| **other != axis) {
            None => vec![series(String::new(), None)],
            Some(&other) => {
                shown.push((other, SERIES));
                let one = |(place, value)| {
                    series(format!("{}={value}", self.sweep.axes[other].key), Some((other, place)))
                };
                self.sample(other, SERIES).into_iter().map(one).collect()
            }
        };
        let labels: Vec<&str> = along.iter().map(|(_, value)| value.as_str()).collect();
        card(
            &format!("Makespan by {key}"),
            Width::Half,
            html! { (curves(key, &labels, &all)) (self.omissions(&shown)) },
        )
    }

    fn heatmap(&self, down: usize, across: usize) -> Markup {
        let [rows, columns] = [down, across].map(|axis| self.sample(axis, HEATMAP_SIDE));
        let point = |row: usize, column: usize| self.point(&[(down, row), (across, column)]);
        let cells = rows.iter().flat_map(|(row, _)| {
            columns.iter().filter_map(|(column, _)| point(*row, *column)?.makespan)
        });
        let (least, most) = cells.fold((Time::NEVER, Time::ZERO), |(least, most), time| {
            (least.min(time), most.max(time))
        });
        // The scale spans 10 % at least, or trifles would look like a pattern.
        let most = most.max(Time(least.0 * 1.1));
        let heat = |time: Time| {
            Some((time.0 / least.0).ln() / (most.0 / least.0).ln())
                .filter(|heat| heat.is_finite())
                .unwrap_or(0.0)
        };
        let [down_key, across_key] = [down, across].map(|axis| &self.sweep.axes[axis].key);
        let body = html! {
            div.scroll { table.heatmap {
                tr { th { (down_key) " ↓ " (across_key) " →" } @for (_, value) in &columns { th { (value) } } }
                @for (row, value) in &rows { tr {
                    th { (value) }
                    @for (column, _) in &columns {
                        @match point(*row, *column) {
                            Some(Point { makespan: Some(time), .. }) => td.hot[heat(*time) > 0.55] style={ "--heat:" (format!("{:.0}%", heat(*time) * 100.0)) } { (time.to_string()) },
                            other => td.note { (other.map_or("", Point::status)) },
                        }
                    }
                } }
            } }
            (self.omissions(&[(down, HEATMAP_SIDE), (across, HEATMAP_SIDE)]))
        };
        card(
            &format!("Makespan by {down_key} and {across_key}"),
            if columns.len() > 5 { Width::Whole } else { Width::Half },
            body,
        )
    }
}
