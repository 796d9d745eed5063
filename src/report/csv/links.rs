//! The traffic of a run as CSV: one row a link.

use std::io::Write;

use super::{Csv, text};
use crate::study::LinkTraffic;

impl Csv for LinkTraffic<'_> {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        rows.write_record(["link", "bandwidth", "messages", "bytes", "load"])?;
        self.rows().try_for_each(|link| {
            rows.serialize((text(&link.name), link.bandwidth, link.messages, link.bytes, link.load))
        })
    }
}
