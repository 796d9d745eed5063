//! What the points of a sweep are made of, and which is the cheapest.

use super::{Cell, Section, Table};
use crate::platform::Hardware;
use crate::study::sweep::{Point, SweepResult};
use crate::words::{counted, grouped, signed_percent};

pub(super) fn price(hardware: Hardware) -> Option<String> {
    hardware.price.map(|price| grouped(price.round() as u64))
}

/// The answer to `--cheapest-within`, if it was asked for.
pub(super) fn cheapest(result: &SweepResult) -> Option<String> {
    let cheapest = result.cheapest.as_ref()?;
    let point = result.points.iter().find(|point| Some(point.index) == cheapest.index);
    let describe = |point: &Point| {
        let (hardware, time) = point.setup.hardware.zip(point.makespan)?;
        let (_, fastest) = result.fastest()?;
        let slower = signed_percent(if time > fastest { time.0 / fastest.0 - 1.0 } else { 0.0 });
        let switches = if hardware.switches == 1 { "switch" } else { "switches" };
        let cost = match price(hardware).filter(|_| cheapest.by_price) {
            Some(price) => format!("price {price}"),
            None => format!(
                "{}, {} {switches}, {}",
                counted(hardware.nodes, "node"),
                grouped(hardware.switches),
                counted(hardware.cables, "cable")
            ),
        };
        Some(format!("{time} ({slower}) at {}: {cost}", point.settings))
    };
    let none = "none: no point that passes is fast enough, or one's parts cannot be counted";
    Some(point.and_then(describe).unwrap_or_else(|| none.to_owned()))
}

/// Time against hardware, if the points differ in their parts or their price.
pub(super) fn section(result: &SweepResult) -> Option<Section> {
    let rows = result.points.iter().filter_map(|point| Some((point, point.setup.hardware?)));
    let parts = |(_, it): (_, Hardware)| (it.switches, it.adapters, it.cables, it.price);
    let first = parts(rows.clone().next()?);
    if rows.clone().all(|row| parts(row) == first) {
        return None;
    }
    let mut table = Table::of(rows);
    for axis in &result.axes {
        table = table.text(&axis.key, |(point, _)| Cell::optional(point.settings.get(&axis.key)));
    }
    let table = table
        .figure("makespan", |(point, _)| Cell::optional(point.makespan))
        .figure("nodes", |(_, hardware)| grouped(hardware.nodes))
        .figure("switches", |(_, hardware)| grouped(hardware.switches))
        .figure("cables", |(_, hardware)| grouped(hardware.cables))
        .figure("taper", |(_, hardware)| Cell::optional(hardware.taper))
        .figure("bisection", |(_, hardware)| hardware.bisection)
        .figure("price", |(_, hardware)| Cell::optional(price(hardware)));
    Some(Section::new("Hardware").table(table))
}
