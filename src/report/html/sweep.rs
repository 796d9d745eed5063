//! A sweep as curves along each axis, and heatmaps across pairs of them.
//!
//! Every chart is a cut through the fastest point: the axes that it does not show keep that point's
//! values.

use maud::{Markup, html};

use super::Html;
use super::curves::{SERIES, Series, curves, dots};
use super::parts::{Width, card, colour_scale, note};
use super::scaling;
use super::table::table;
use crate::diagnostic::excerpt;
use crate::report::outline::{Cell, Table, point_makespan};
use crate::study::sweep::{Axis, Point, RANKS, SweepResult};
use crate::trace::CollectiveKind;
use crate::units::Time;
use crate::words::grouped;

/// The axes with most values get curves, and the first three of those get heatmaps too.
const CURVE_AXES: usize = 6;
const HEATMAP_AXES: usize = 3;
/// Of an axis with more values, a sample is shown.
const CURVE_POINTS: usize = 200;
const HEATMAP_ROWS: usize = 24;
/// So many figures fit across a desktop.
const HEATMAP_COLUMNS: usize = 12;

impl Html for SweepResult {
    fn command(&self) -> &'static str {
        "sweep"
    }

    fn charts(&self) -> Markup {
        html! {
            (scaling::charts(self).unwrap_or_default())
            @if let Some((fastest, _)) = self.fastest() { (Cuts::through(self, fastest).charts()) }
        }
    }
}

/// Whether its values are in an order, with others between them.
fn is_quantity(axis: &Axis) -> bool {
    let is_number = |value: &String| {
        value.trim_start_matches(['x', '.']).starts_with(|first: char| first.is_ascii_digit())
    };
    // The names of some algorithms and files begin with a digit.
    let names_things = ["trace", "platform"].contains(&&*axis.key)
        || CollectiveKind::ALL.iter().any(|kind| kind.name() == axis.key);
    !names_things && axis.values.iter().all(is_number)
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

    /// At most `count` places of an axis, in order, with the pivot's among them. Those of a quantity
    /// are evenly spread, and those of names are the fastest.
    fn sample(&self, axis: usize, count: usize) -> Vec<usize> {
        let (size, pivot) = (self.sweep.axes[axis].values.len(), self.pivot[axis]);
        let mut places: Vec<usize> = (0..size).collect();
        if size <= count {
            return places;
        }
        if is_quantity(&self.sweep.axes[axis]) {
            places = (0..count).map(|step| step * (size - 1) / (count - 1)).collect();
            if let Some(nearest) = places.iter_mut().min_by_key(|place| place.abs_diff(pivot)) {
                *nearest = pivot;
            }
        } else {
            let time = |place| self.point(&[(axis, place)]).and_then(|point| point.makespan);
            let time = |place| time(place).unwrap_or(Time::NEVER).0;
            places.sort_by(|a, b| time(*a).total_cmp(&time(*b)));
            places.truncate(count);
            places.sort_unstable();
        }
        places
    }

    /// What a chart leaves out, given its axes and how many values of each it has room for.
    fn omissions(&self, shown: &[(usize, usize)]) -> Markup {
        let remark = |&axis: &usize| {
            let (key, values) = (&self.sweep.axes[axis].key, &self.sweep.axes[axis].values);
            match shown.iter().find(|(other, _)| *other == axis) {
                Some((_, room)) => (*room < values.len()).then(|| {
                    let which = if is_quantity(&self.sweep.axes[axis]) {
                        "a sample of"
                    } else {
                        "the fastest"
                    };
                    format!(
                        "{which} {room} of the {} values of {key}",
                        grouped(values.len() as u64)
                    )
                }),
                None => Some(format!("{key}={}", excerpt(&values[self.pivot[axis]]))),
            }
        };
        let remarks: Vec<_> = self.varying.iter().filter_map(remark).collect();
        html! { @if !remarks.is_empty() { (note(&format!("With {}.", remarks.join(", ")))) } }
    }

    fn charts(&self) -> Markup {
        // The number of ranks has charts of its own.
        let curved = self.varying.iter().filter(|axis| self.sweep.axes[**axis].key != RANKS);
        let mapped = &self.varying[..self.varying.len().min(HEATMAP_AXES)];
        html! {
            @for &axis in curved.take(CURVE_AXES) { (self.curves(axis)) }
            @for (place, &rows) in mapped.iter().enumerate() {
                @for &columns in &mapped[place + 1..] { (self.heatmap(rows, columns)) }
            }
        }
    }

    /// The makespan along `axis`, with a series for each value of the largest other axis.
    fn curves(&self, axis: usize) -> Markup {
        let (along, places) = (&self.sweep.axes[axis], self.sample(axis, CURVE_POINTS));
        let series = |name, other: Option<(usize, usize)>| {
            let point =
                |place: &usize| self.point(&[(axis, *place), other.unwrap_or((axis, *place))]);
            Series { name, points: places.iter().map(point).collect() }
        };
        let mut shown = vec![(axis, CURVE_POINTS)];
        let all: Vec<Series> = match self.varying.iter().find(|other| **other != axis) {
            None => vec![series(String::new(), None)],
            Some(&other) => {
                shown.push((other, SERIES));
                let Axis { key, values } = &self.sweep.axes[other];
                let mut sample = self.sample(other, SERIES);
                // The first series is drawn boldly, over the others.
                sample.sort_by_key(|place| *place != self.pivot[other]);
                let one =
                    |place: usize| series(format!("{key}={}", values[place]), Some((other, place)));
                sample.into_iter().map(one).collect()
            }
        };
        let values: Vec<&str> = places.iter().map(|place| &*along.values[*place]).collect();
        let chart = if is_quantity(along) { curves(&values, &all) } else { dots(&values, &all) };
        let body = html! { (chart) (self.omissions(&shown)) };
        card(&format!("Makespan by {}", along.key), Width::Half, body)
    }

    fn heatmap(&self, down: usize, across: usize) -> Markup {
        let (rows, columns) =
            (self.sample(down, HEATMAP_ROWS), self.sample(across, HEATMAP_COLUMNS));
        let point = |row: usize, column: usize| self.point(&[(down, row), (across, column)]);
        let times = rows
            .iter()
            .flat_map(|row| columns.iter().filter_map(|column| point(*row, *column)?.makespan));
        let least = times.clone().fold(Time::NEVER, Time::min);
        // The scale spans 10 % at least, or trifles would look like a pattern.
        let most = times.fold(Time(least.0 * 1.1), Time::max);
        let heat = |time: Time| {
            let heat = (time.0 / least.0).ln() / (most.0 / least.0).ln();
            if heat.is_finite() { heat } else { 0.0 }
        };
        let cell = |point: &Point| Cell { heat: point.makespan.map(heat), ..point_makespan(point) };

        let [down_axis, across_axis] = [down, across].map(|axis| &self.sweep.axes[axis]);
        let mut grid = Table::of(&rows).text(&down_axis.key, |row| &down_axis.values[*row]);
        for &column in &columns {
            let value = &across_axis.values[column];
            grid = grid.figure(value, |row| point(*row, column).map(cell).unwrap_or_default());
        }
        let grid = grid.into();
        let body = html! {
            div.heatmap { (table(&grid)) }
            (colour_scale(least, most))
            (self.omissions(&[(down, HEATMAP_ROWS), (across, HEATMAP_COLUMNS)]))
        };
        let title = format!("Makespan by {} and {}", down_axis.key, across_axis.key);
        card(&title, Width::of(&grid), body)
    }
}
