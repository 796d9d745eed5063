//! The algorithms as CSV: one row each.

use std::io::Write;

use super::Csv;
use crate::study::AlgorithmList;

impl Csv for AlgorithmList {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        rows.write_record([
            "collective",
            "algorithm",
            "aliases",
            "needs",
            "summary",
            "openmpi",
            "mpich",
        ])?;
        for listed in &self.collectives {
            for one in &listed.algorithms {
                let aliases = one.aliases.join(" ");
                let libraries = (one.libraries.openmpi, one.libraries.mpich);
                rows.serialize((
                    listed.collective,
                    one.name,
                    aliases,
                    &one.needs,
                    one.summary,
                    libraries,
                ))?;
            }
        }
        Ok(())
    }
}
