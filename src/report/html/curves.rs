//! Makespans along one axis of a sweep: curves over a quantity, or a row of dots for each name.
//!
//! Everything is placed by percentages and no text is scaled, so a chart reads at any width.

use maud::{Markup, html};

use crate::report::outline::point_makespan;
use crate::study::sweep::Point;
use crate::units::{Duration, Time};

/// The style sheet has so many colours for series.
pub const SERIES: usize = 10;
/// With more values than this, dots are small.
const DENSE: usize = 40;
/// The characters that fit under a curve in each class of the style sheet.
const LABEL_ROOMS: [(&str, usize); 2] = [("cramped", 34), ("roomy", 60)];

/// The points that differ only along the chart's axis.
pub struct Series<'s> {
    /// Empty if it is the only one.
    pub name: String,
    /// For each value of the axis; none where the point is another shard's.
    pub points: Vec<Option<&'s Point>>,
}

impl Series<'_> {
    fn makespan(&self, place: usize) -> Option<Time> {
        self.points[place]?.makespan
    }

    /// The dot of the value at `place`, if it has a makespan. `number` is that of the series, and
    /// `style` says where a makespan goes.
    fn dot(&self, number: usize, place: usize, style: impl Fn(Time) -> String) -> Markup {
        html! {
            @if let Some((point, time)) = self.points[place].zip(self.makespan(place)) {
                i.dot.{ "series-" (number) }.failed[fails_a_gate(point)] style=(style(time))
                    title={ (point_makespan(point).text) " at " (point.settings.to_string()) } {}
            }
        }
    }
}

fn fails_a_gate(point: &Point) -> bool {
    point.breaches().next().is_some()
}

/// Times from 0, in round steps.
struct Scale {
    step: f64,
    steps: u32,
}

impl Scale {
    fn covering(all: &[Series<'_>]) -> Self {
        let points = all.iter().flat_map(|series| series.points.iter().flatten());
        let most = points.filter_map(|point| point.makespan).fold(1e-9, |most, it| it.0.max(most));
        let step = round_up(most / 5.0);
        Self { step, steps: (most / step).ceil() as u32 }
    }

    fn end(&self) -> Duration {
        Duration(self.step * f64::from(self.steps))
    }

    fn marks(&self) -> impl Iterator<Item = Time> {
        (0..=self.steps).map(|mark| Time(f64::from(mark) * self.step))
    }

    fn percent(&self, time: Time) -> f64 {
        tenths(time.elapsed() / self.end() * 100.0)
    }
}

/// Curves over the `values` of a quantity, which are evenly spaced whatever they are.
pub fn curves(values: &[&str], all: &[Series<'_>]) -> Markup {
    let scale = Scale::covering(all);
    let x = |place: usize| tenths((place as f64 + 0.5) / values.len() as f64 * 100.0);
    let line = |series: &Series<'_>| -> String {
        let stroke = |place: usize| {
            let goes_on = place > 0 && series.makespan(place - 1).is_some();
            let y = scale.percent(series.makespan(place)?);
            Some(format!("{}{} -{y}", if goes_on { 'L' } else { 'M' }, x(place)))
        };
        (0..values.len()).filter_map(stroke).collect()
    };
    let rules: String =
        scale.marks().map(|time| format!("M0 -{}H100", scale.percent(time))).collect();
    let widest = values.iter().map(|value| value.chars().count()).max().unwrap_or(0);
    html! {
        div.plot { div.curves.dense[values.len() > DENSE] {
            svg viewBox="0 -100 100 100" preserveAspectRatio="none" aria-hidden="true" {
                path.rules d=(rules) {}
                @for (number, series) in all.iter().enumerate().rev() {
                    path.{ "series-" (number) } d=(line(series)) {}
                }
            }
            @for time in scale.marks() {
                span.time style={ "bottom:" (scale.percent(time)) "%" } { (time.to_string()) }
            }
            @for (class, room) in LABEL_ROOMS {
                @for place in labelled(values.len(), room / (widest + 1)) {
                    // A label near an end is shifted inwards, so that it stays within the chart.
                    @let shift = if values.len() * widest > room { x(place) } else { 50.0 };
                    span.value.(class) style={ "left:" (x(place)) "%;translate:-" (shift) "%" } { (values[place]) }
                }
            }
            @for (number, series) in all.iter().enumerate() {
                @for place in 0..values.len() {
                    (series.dot(number, place, |time| format!("left:{}%;bottom:{}%", x(place), scale.percent(time))))
                }
            }
        } }
        (legend(all))
    }
}

/// The places that get a label, among `count`, if there is room for `most`.
fn labelled(count: usize, most: usize) -> impl Iterator<Item = usize> {
    // Shifted labels come closer together than centred ones, so fewer of them fit.
    let step = if count <= most { 1 } else { count.div_ceil(most.saturating_sub(1).max(1)) };
    (0..count).step_by(step)
}

/// A row for each of `names`, between which there is nothing for a line to stand for.
pub fn dots(names: &[&str], all: &[Series<'_>]) -> Markup {
    let scale = Scale::covering(all);
    html! {
        div.plot { div.dots {
            @for (place, name) in names.iter().enumerate() {
                div.name { (name) }
                div.track {
                    @for (number, series) in all.iter().enumerate() {
                        (series.dot(number, place, |time| format!("left:{}%", scale.percent(time))))
                    }
                }
            }
            div.axis { span { (Time::ZERO.to_string()) } span.roomy { ((scale.end() / 2.0).to_string()) } span { (scale.end().to_string()) } }
        } }
        (legend(all))
    }
}

fn legend(all: &[Series<'_>]) -> Markup {
    let mut points = all.iter().flat_map(|series| series.points.iter().flatten());
    let has_failures = points.any(|point| fails_a_gate(point));
    html! {
        @if all.len() > 1 || has_failures {
            ul.legend {
                @for (number, series) in all.iter().enumerate().filter(|_| all.len() > 1) {
                    li { i.{ "series-" (number) } {} (series.name) }
                }
                @if has_failures { li { i.failed {} "fails a gate" } }
            }
        }
    }
}

pub fn tenths(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}

/// The least of 1, 2 and 5 times a power of ten that reaches `number`.
pub fn round_up(number: f64) -> f64 {
    let power = 10f64.powf(number.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|round| *round >= number)
        .unwrap_or(10.0 * power)
}
