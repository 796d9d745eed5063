//! Platforms and routes as CSV.

use std::io::Write;

use super::{Csv, text};
use crate::platform::Hardware;
use crate::study::{Catalogue, Overview, RouteResult};

pub(super) const HARDWARE_COLUMNS: [&str; 6] =
    ["adapters", "switches", "cables", "taper", "bisection", "price"];

pub(super) fn hardware_cells(hardware: Option<Hardware>) -> [Option<String>; 6] {
    let Some(hardware) = hardware else { return Default::default() };
    [
        Some(hardware.adapters.to_string()),
        Some(hardware.switches.to_string()),
        Some(hardware.cables.to_string()),
        hardware.taper.map(|taper| taper.0.to_string()),
        Some(hardware.bisection.0.to_string()),
        hardware.price.map(|price| price.to_string()),
    ]
}

impl Csv for Catalogue {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        self.platforms.iter().try_for_each(|entry| rows.serialize(entry))
    }
}

impl Csv for Overview {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        let figures = &self.figures;
        rows.write_record(["figure", "min", "max"])?;
        rows.serialize(("hosts", figures.hosts, figures.hosts))?;
        rows.serialize(("cores", figures.cores))?;
        rows.serialize(("speed", figures.speed))?;
        for (kind, links) in [
            ("loopback", figures.loopbacks),
            ("fabric", figures.fabric),
            ("cable", figures.cables),
            ("other_link", figures.other_links),
        ] {
            let Some(links) = links else { continue };
            rows.serialize((format!("{kind}_bandwidth"), links.bandwidth))?;
            rows.serialize((format!("{kind}_latency"), links.latency))?;
        }
        let Some(hardware) = figures.hardware else { return Ok(()) };
        for (name, figure) in HARDWARE_COLUMNS.into_iter().zip(hardware_cells(Some(hardware))) {
            figure.map_or(Ok(()), |figure| rows.serialize((name, &figure, &figure)))?;
        }
        Ok(())
    }
}

impl Csv for RouteResult {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        rows.write_record(["link", "bandwidth", "latency", "sharing", "share"])?;
        self.links.iter().try_for_each(|link| {
            rows.serialize((
                text(&link.name),
                link.bandwidth,
                link.latency,
                link.sharing,
                link.share,
            ))
        })
    }
}
