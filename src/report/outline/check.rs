//! A trace's faults, then its profile.

use super::{Bar, Block, Medium, Outline, Report, Section, Table};
use crate::study::{CheckResult, Finding, Severity};
use crate::trace::Profile;
use crate::words::{counted, grouped, percent};

/// JSON and CSV have them all.
const FAULTS_SHOWN: usize = 100;

impl Report for CheckResult {
    fn outline(&self, _: Medium) -> Outline {
        let is_warning = |fault: &&Finding| fault.severity == Severity::Warning;
        let (warnings, errors): (Vec<_>, Vec<_>) = self.faults.iter().partition(is_warning);
        let faults = errors.iter().chain(&warnings).take(FAULTS_SHOWN).map(|fault| {
            let heading = if is_warning(fault) { "warning" } else { "error" };
            Section::new("").block(Block::Verbatim(format!("{heading}: {}", fault.text)))
        });
        let mut tally = Section::new("").paragraph(match (errors.len(), warnings.len()) {
            (0, 0) => "No faults.".to_owned(),
            (errors, warnings) => format!(
                "{} and {}.",
                counted(errors as u64, "fault"),
                counted(warnings as u64, "warning")
            ),
        });
        if self.faults.len() > FAULTS_SHOWN {
            tally = tally
                .paragraph(format!("The first {FAULTS_SHOWN} are shown; --format json lists all."));
        }
        Outline::new("Check", Vec::new())
            .with_all(faults)
            .with(tally)
            .with(Section::approximations(&self.approximations))
            .with_all(self.profiles.iter().flat_map(|it| [totals(it), actions(it), sizes(it)]))
    }
}

fn totals(profile: &Profile) -> Section {
    let communicators = counted(profile.communicators as u64, "communicator");
    Section::new("").block(Block::Facts(vec![
        ("Dialect", profile.dialect.to_string()),
        ("Ranks", format!("{}, in {communicators}", grouped(profile.ranks.into()))),
        ("Compute", profile.flops.to_string()),
        ("Messages", format!("{} point-to-point, {}", grouped(profile.messages), profile.bytes)),
    ]))
}

fn actions(profile: &Profile) -> Section {
    let total: u64 = profile.actions.values().sum();
    let mut actions: Vec<_> = profile.actions.iter().collect();
    actions.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let table = Table::of(actions)
        .text("", |(name, _)| name)
        .figure("", |(_, count)| grouped(*count))
        .figure("", |(_, count)| percent(*count as f64 / total as f64));
    Section::new(counted(total, "action")).table(table)
}

fn sizes(profile: &Profile) -> Section {
    let table = Table::of(&profile.message_sizes)
        .text("", |band| format!("{} to {}", band.from, band.below))
        .figure("", |band| grouped(band.messages))
        .figure("", |band| band.bytes)
        .bar(|band| Bar::of("plain", band.messages as f64 / profile.messages as f64));
    Section::new("Message sizes").table(table)
}
