//! A sweep over the number of ranks: the makespan against the ideal, and the parallel efficiency.
//!
//! Ranks are on a logarithmic scale, and so is time in strong scaling, where the ideal is then a
//! straight line.

use maud::{Markup, html};

use super::curves::{SERIES, round_up, tenths};
use super::parts::{Width, card, note};
use crate::study::sweep::{Point, RANKS, Regime, Scaling, SweepResult};
use crate::units::Time;
use crate::words::{grouped, percent};

/// Labels of rank counts keep this many percent of the width between them.
const LABEL_DISTANCE: f64 = 13.0;

/// The points that differ in their ranks alone, from the fewest. All have an efficiency.
type Curve<'s> = Vec<&'s Point>;

/// Marks from the least to the most, which also give the range.
struct Scale {
    marks: Vec<f64>,
    spacing: fn(f64) -> f64,
}

impl Scale {
    fn linear(most: f64) -> Self {
        let step = round_up(most / 5.0);
        let marks = (0..=(most / step - 1e-9).ceil() as u32).map(|mark| f64::from(mark) * step);
        Self { marks: marks.collect(), spacing: |value| value }
    }

    fn logarithmic(least: f64, most: f64) -> Self {
        let digits: &[f64] = if most / least > 100.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let powers = least.log10().floor() as i32..=most.log10().ceil() as i32;
        let mut marks: Vec<f64> = powers
            .flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)))
            .collect();
        marks.truncate(marks.partition_point(|mark| *mark < most) + 1);
        marks.drain(..marks.partition_point(|mark| *mark <= least).saturating_sub(1));
        Self { marks, spacing: f64::ln }
    }

    fn percent(&self, value: f64) -> f64 {
        let [least, most, value] =
            [self.marks[0], self.marks[self.marks.len() - 1], value].map(self.spacing);
        if most > least { tenths((value - least) / (most - least) * 100.0) } else { 50.0 }
    }
}

struct Chart<'s> {
    scaling: &'s Scaling,
    curves: Vec<Curve<'s>>,
    ranks: Scale,
}

fn ranks(point: &Point) -> f64 {
    point.ranks().map_or(1.0, f64::from)
}

fn makespan(point: &Point) -> f64 {
    point.makespan.map_or(0.0, |time| time.0)
}

fn efficiency(point: &Point) -> f64 {
    point.efficiency.unwrap_or(0.0)
}

fn ideal(point: &Point) -> f64 {
    makespan(point) * efficiency(point)
}

/// Nothing unless the sweep has such an axis, and a point with a result.
pub fn charts(sweep: &SweepResult) -> Option<Markup> {
    let rated = |curve: Vec<usize>| -> Curve<'_> {
        curve
            .into_iter()
            .map(|position| &sweep.points[position])
            .filter(|point| point.efficiency.is_some_and(|it| it > 0.0) && makespan(point) > 0.0)
            .collect()
    };
    let mut curves: Vec<Curve<'_>> =
        sweep.scaling_curves().into_iter().map(rated).filter(|curve| !curve.is_empty()).collect();
    let all = curves.len();
    curves.truncate(SERIES);
    let mut counts: Vec<f64> = curves.iter().flatten().map(|point| ranks(point)).collect();
    counts.sort_by(f64::total_cmp);
    counts.dedup();
    let chart = Chart {
        scaling: sweep.scaling.as_ref().filter(|_| all > 0)?,
        curves,
        ranks: Scale { marks: counts, spacing: f64::ln },
    };

    let points = || chart.curves.iter().flatten().copied();
    let times = || points().flat_map(|point| [makespan(point), ideal(point)]);
    let (least, most) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
    let (title, times) = match chart.scaling.regime {
        Regime::Strong => ("Strong scaling: makespan by ranks", Scale::logarithmic(least, most)),
        Regime::Weak => ("Weak scaling: makespan by ranks", Scale::linear(most)),
    };
    let shares = Scale::linear(points().map(efficiency).fold(1.0, f64::max));
    let omitted = html! { @if all > SERIES { (note(&format!("With the first {SERIES} of {} curves.", grouped(all as u64)))) } };
    Some(html! {
        (card(title, Width::Half, html! { (chart.plot(&times, makespan, ideal, |time| Time(time).to_string())) (omitted) }))
        (card("Parallel efficiency by ranks", Width::Half, html! { (chart.plot(&shares, efficiency, |_| 1.0, |share| format!("{:.0} %", share * 100.0))) (omitted) }))
    })
}

impl Chart<'_> {
    fn plot(
        &self,
        scale: &Scale,
        value: fn(&Point) -> f64,
        ideal: fn(&Point) -> f64,
        label: fn(f64) -> String,
    ) -> Markup {
        // The ends stay clear of the edges, so that their labels fit.
        let x = |ranks: f64| tenths(5.0 + 0.9 * self.ranks.percent(ranks));
        let line = |curve: &Curve<'_>, value: fn(&Point) -> f64| {
            let strokes = curve
                .iter()
                .map(|point| format!("{} -{}", x(ranks(point)), scale.percent(value(point))));
            format!("M{}", strokes.collect::<Vec<_>>().join("L"))
        };
        let rules: String =
            scale.marks.iter().map(|mark| format!("M0 -{}H100", scale.percent(*mark))).collect();
        let mut labelled: Vec<f64> = self.ranks.marks.iter().rev().copied().collect();
        labelled.dedup_by(|next, kept| x(*kept) - x(*next) < LABEL_DISTANCE);
        html! {
            div.plot { div.curves {
                svg viewBox="0 -100 100 100" preserveAspectRatio="none" aria-hidden="true" {
                    path.rules d=(rules) {}
                    @for (number, curve) in self.curves.iter().enumerate().rev() {
                        path.ideal.{ "series-" (number) } d=(line(curve, ideal)) {}
                        path.{ "series-" (number) } d=(line(curve, value)) {}
                    }
                }
                @for mark in &scale.marks {
                    span.time style={ "bottom:" (scale.percent(*mark)) "%" } { (label(*mark)) }
                }
                @for count in labelled {
                    span.value style={ "left:" (x(count)) "%;translate:-50%" } { (grouped(count as u64)) }
                }
                @for (number, curve) in self.curves.iter().enumerate() {
                    @for point in curve {
                        i.dot.{ "series-" (number) }.extrapolated[!self.is_recorded(point)]
                            style={ "left:" (x(ranks(point))) "%;bottom:" (scale.percent(value(point))) "%" }
                            title={ (Time(makespan(point)).to_string()) ", " (percent(efficiency(point))) " efficient, at " (point.settings.to_string()) } {}
                    }
                }
            } }
            (self.legend())
        }
    }

    fn is_recorded(&self, point: &Point) -> bool {
        point.ranks().is_some_and(|ranks| self.scaling.recorded.contains(&ranks))
    }

    fn legend(&self) -> Markup {
        let name = |curve: &Curve<'_>| {
            let others = curve[0].settings.0.iter().filter(|(key, _)| key != RANKS);
            others.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
        };
        html! {
            ul.legend {
                @for (number, curve) in self.curves.iter().enumerate().filter(|_| self.curves.len() > 1) {
                    li { i.{ "series-" (number) } {} (name(curve)) }
                }
                li { i.extrapolated {} "extrapolated" }
                li { i.ideal {} "ideal" }
            }
        }
    }
}
