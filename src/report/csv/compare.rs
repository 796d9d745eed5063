//! A comparison as CSV: one row an algorithm or, once tuned, one row a rule.

use std::io::Write;

use super::{Csv, SETUP_COLUMNS, setup_cells};
use crate::study::{Comparison, Tuning};
use crate::trace::CollectiveKind;

impl Csv for Comparison {
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()> {
        if let Some(tuning) = &self.tuning {
            return write_rules(rows, tuning);
        }
        let columns = [
            "collective",
            "algorithm",
            "place",
            "makespan",
            "change",
            "time",
            "current",
            "aliases",
            "not_applicable",
        ];
        rows.serialize((columns, SETUP_COLUMNS, ["openmpi", "mpich", "slower_than"]))?;
        let setup = setup_cells(&self.setup);
        for ranking in &self.collectives {
            let collective = ranking.collective;
            for one in &ranking.algorithms {
                let figures = (one.place, one.makespan, one.change, one.time, one.current);
                rows.serialize((
                    collective,
                    &one.name,
                    figures,
                    one.aliases.join(" "),
                    "",
                    &setup,
                    (one.libraries.openmpi, one.libraries.mpich, ""),
                ))?;
            }
            for one in &ranking.slower {
                let last = (one.libraries.openmpi, one.libraries.mpich, one.slower_than);
                rows.serialize((collective, &one.name, [""; 7], &setup, last))?;
            }
            for one in &ranking.not_applicable {
                rows.serialize((collective, &one.name, [""; 6], &one.reason, &setup, [""; 3]))?;
            }
        }
        Ok(())
    }
}

fn write_rules<W: Write>(rows: &mut csv::Writer<W>, tuning: &Tuning) -> csv::Result<()> {
    rows.write_record([
        "collective",
        "min_ranks",
        "max_ranks",
        "from",
        "below",
        "algorithm",
        "tuned_makespan",
    ])?;
    for rule in CollectiveKind::ALL.into_iter().flat_map(|kind| tuning.rules.rules(kind)) {
        let ranks = (rule.ranks.start(), Some(rule.ranks.end()).filter(|most| **most < u32::MAX));
        let (collective, algorithm) = (rule.choice.kind().name(), rule.choice.to_string());
        rows.serialize((collective, ranks, rule.from, rule.below, algorithm, tuning.makespan))?;
    }
    Ok(())
}
