//! Platforms and routes as CSV.

use std::io::Write;

use super::{Csv, text};
use crate::study::{Catalogue, Overview, RouteResult};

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
        for (name, figure) in hardware.columns() {
            figure.map_or(Ok(()), |figure| rows.serialize((name, figure, figure)))?;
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
