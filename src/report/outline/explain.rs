//! An explanation: the findings, then the figures behind them.

use super::{Bar, Block, Medium, Outline, Report, Section, Table, Weight, run, setup};
use crate::study::{Diagnosis, Explanation, RunResult};
use crate::words::percent;

impl Report for Explanation {
    fn outline(&self, _: Medium) -> Outline {
        let mut facts = vec![("Makespan", self.makespan.to_string())];
        facts.extend(setup::facts([&self.setup]));
        Outline::new("Explanation", facts)
            .with_all(self.sections())
            .with(run::jobs(&self.jobs))
            .with(Section::approximations(&self.approximations))
    }
}

/// What the page of `run` or of `explain` says: all that `run` does, and what else is known.
pub fn observed_run(
    run: &RunResult,
    diagnosis: &Diagnosis,
    explanation: Option<&Explanation>,
) -> Outline {
    let outline = Outline::new("Run", run.facts()).with_all(run.gates());
    let outline = match explanation {
        Some(explanation) => outline.with_all(explanation.sections()),
        None => outline
            .with(findings(diagnosis.findings(run.makespan)))
            .with_all(diagnosis.sections(run.makespan.elapsed())),
    };
    outline.with_all(run.sections()).with(Section::approximations(&run.approximations))
}

fn findings(findings: Vec<String>) -> Section {
    Section::new("Findings").weight(Weight::Lead).block(Block::Findings(findings))
}

impl Explanation {
    fn sections(&self) -> Vec<Section> {
        let mut sections = vec![findings(self.findings.clone()), self.what_ifs()];
        sections.extend(self.diagnosis.sections(self.makespan.elapsed()));
        sections.extend([self.tolerances(), self.efficiencies()]);
        sections
    }

    fn what_ifs(&self) -> Section {
        let table = Table::of(&self.what_if)
            .text("change", |what_if| &what_if.name)
            .text("--set", |what_if| what_if.assignments())
            .figure("makespan", |what_if| what_if.makespan)
            .figure("saves", |what_if| percent(what_if.saving))
            .bar(|what_if| Bar::of("gain", what_if.saving));
        Section::new("What if").weight(Weight::Lead).table(table)
    }

    /// Nothing, if they were not searched for.
    fn tolerances(&self) -> Section {
        let limits = self.tolerance.iter().flat_map(|all| all.latency.iter().zip(&all.bandwidth));
        let table = Table::of(limits)
            .figure("slower by at most", |(limit, _)| format!("{:.0} %", limit.slowdown * 100.0))
            .figure("latency up to", |(latency, _)| latency)
            .figure("bandwidth down to", |(_, bandwidth)| bandwidth);
        Section::new("Tolerance")
            .table(table)
            .gloss("How far the network can worsen, in one figure with the other unchanged.")
    }

    fn efficiencies(&self) -> Section {
        let table = Table::of(self.efficiency.parts())
            .text("", |(name, ..)| name)
            .figure("", |(_, value, _)| percent(value))
            .text("", |(.., meaning)| meaning)
            .page_bar(|(_, value, _)| Bar::of("gain", value));
        Section::new("Efficiency").table(table)
    }
}
