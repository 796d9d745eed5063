//! Where the choice of algorithm matters, then the rankings, or a tuned decision table.

use super::{
    Attachment, Bar, Block, Cell, Mark, Medium, Outline, Report, Section, Table, Weight, setup,
};
use crate::collective::Rule;
use crate::study::{Comparison, Ranked, Ranking, Tuning};
use crate::trace::CollectiveKind;
use crate::units::{Bytes, Time};
use crate::words::{counted, grouped, percent, signed_percent};

/// Bars end at this many times the current makespan, or one very slow algorithm would flatten all.
const LONGEST_BAR: f64 = 3.0;
/// A smaller share of the makespan is no reason to change algorithms.
const WORTHWHILE: f64 = 0.001;

impl Report for Comparison {
    fn outline(&self, medium: Medium) -> Outline {
        let mut facts = vec![("Makespan", format!("{} with the current choices", self.makespan))];
        facts.extend(setup::facts([&self.setup]));
        let mut outline = Outline::new("Collectives compared", facts);
        if medium == Medium::Page && !self.collectives.is_empty() {
            let findings = Block::Findings(self.collectives.iter().map(finding).collect());
            outline = outline.with(Section::new("Findings").weight(Weight::Lead).block(findings));
        }
        outline = outline.with(self.overview());
        if let Some(tuning) = &self.tuning {
            outline = outline.with(tuned(tuning));
            // A library's file is an output of its own, which a terminal does not show twice.
            if tuning.export.is_none() || medium != Medium::Terminal {
                let text = tuning.export.as_ref().map_or(&tuning.table, |export| &export.text);
                outline.attachment = Some(Attachment { title: "Tuned table", text: text.clone() });
            }
        }
        // At a terminal a tuned table is the output, and the rankings would swamp it in comments.
        if self.tuning.is_none() || medium != Medium::Terminal {
            let rankings = self.collectives.iter().filter(|ranking| has_a_choice(ranking));
            outline = outline.with_all(rankings.map(|ranking| section(ranking, self.makespan)));
        }
        outline.with(Section::approximations(&self.approximations))
    }
}

impl Comparison {
    fn overview(&self) -> Section {
        let section = Section::new("").weight(Weight::Lead);
        if self.collectives.is_empty() {
            return section
                .paragraph("The trace calls no collective, so there is nothing to choose.");
        }
        let table = Table::of(&self.collectives)
            .text("collective", |ranking| ranking.collective)
            .figure("calls", |ranking| grouped(ranking.calls))
            .figure("time", |ranking| ranking.time)
            .figure("share", |ranking| percent(ranking.share))
            .text("current", |ranking| ranking.current.as_deref().unwrap_or("(table)"))
            .text("best", |ranking| Cell::optional(best(ranking).map(|best| &best.name)))
            .figure("change", |ranking| Cell::optional(best(ranking).map(|it| change(it.change))));
        section.table(table).gloss(
            "The time is what the average rank spends in the collective. The change is that of the \
             makespan, with the best algorithm.",
        )
    }
}

fn tuned(tuning: &Tuning) -> Section {
    let (makespan, gain) = (tuning.makespan, change(tuning.change));
    let section = Section::new("").weight(Weight::Lead);
    let Some(export) = &tuning.export else {
        return section
            .paragraph(format!("Replayed with the table below: {makespan} ({gain})"))
            .paragraph("Use it with --set table=FILE, and name no algorithm beside it.");
    };
    let rules: Vec<&Rule> =
        CollectiveKind::ALL.into_iter().flat_map(|kind| tuning.rules.rules(kind)).collect();
    if rules.is_empty() {
        return section.paragraph("No rule beats the library's own choices, so the file has none.");
    }
    let table = Table::of(&rules)
        .text("collective", |rule| rule.choice.kind())
        .figure("ranks", |rule| rule.ranks_as_text())
        .figure("from", |rule| Bytes(rule.from))
        .figure("below", |rule| Cell::optional(rule.below.map(Bytes)))
        .text("algorithm", |rule| rule.choice);
    let flags = export.flags.iter().map(|flag| shlex::try_quote(flag).unwrap_or_default());
    section
        .paragraph(format!("Replayed with these rules: {makespan} ({gain})"))
        .table(table)
        .paragraph("To use them:")
        .block(Block::Verbatim(format!("mpirun {} ...", flags.collect::<Vec<_>>().join(" "))))
}

/// Of those that tie for the first place, the current one.
fn best(ranking: &Ranking) -> Option<&Ranked> {
    let mut winners = ranking.algorithms.iter().filter(|ranked| ranked.place == 1);
    winners.clone().find(|ranked| ranked.current).or(winners.next())
}

fn has_a_choice(ranking: &Ranking) -> bool {
    ranking.current.is_none()
        || ranking.algorithms.len() + ranking.slower.len() + ranking.not_applicable.len() > 1
}

fn finding(ranking: &Ranking) -> String {
    let collective = ranking.collective;
    let advice = match best(ranking).filter(|best| best.change <= -WORTHWHILE) {
        Some(best) => format!(
            "With --set {collective}={} the makespan is {} ({}).",
            best.name,
            best.makespan,
            change(best.change)
        ),
        None => format!("No other algorithm saves as much as {}.", percent(WORTHWHILE)),
    };
    let (share, calls) = (percent(ranking.share), counted(ranking.calls, "call"));
    format!("{collective} takes {share} of the run, in {calls}. {advice}")
}

fn section(ranking: &Ranking, current: Time) -> Section {
    let slowest = ranking.algorithms.iter().map(|ranked| ranked.makespan).fold(current, Time::max);
    let full = slowest.0.min(current.0 * LONGEST_BAR);
    let table = Table::of(&ranking.algorithms)
        .figure("", |it| format!("{}{}", if ranking.is_tied(it) { "=" } else { "" }, it.place))
        .text("algorithm", |it| {
            Cell::from(&it.name).hint(Some(it.summary)).mark(it.current.then_some(Mark::Reference))
        })
        .figure("makespan", |it| it.makespan)
        .figure("change", |it| if it.current { "current".to_owned() } else { change(it.change) })
        .figure(&format!("in {}", ranking.collective), |it| it.time)
        .text("in Open MPI", |it| Cell::optional(it.libraries.in_open_mpi()))
        .text("in MPICH", |it| Cell::optional(it.libraries.mpich))
        .text("", |it| {
            Cell::optional(
                (!it.aliases.is_empty()).then(|| format!("also {}", it.aliases.join(", "))),
            )
        })
        .page_bar(|it| Bar::of(colour(it), it.makespan.0 / full));
    let section = Section::new(ranking.collective)
        .table(table)
        .list([stopped(ranking), left_out(ranking)].concat());
    if slowest.0 > full {
        return section.gloss(format!("Bars are cut at {LONGEST_BAR} times the current makespan."));
    }
    section
}

fn colour(ranked: &Ranked) -> &'static str {
    match ranked {
        Ranked { current: true, .. } => "compute",
        Ranked { change, .. } if *change <= -WORTHWHILE => "gain",
        _ => "plain",
    }
}

/// The algorithms whose replays were stopped, grouped by the time.
fn stopped(ranking: &Ranking) -> Vec<String> {
    let mut slower: Vec<_> = ranking.slower.iter().collect();
    slower.sort_by(|one, other| one.slower_than.0.total_cmp(&other.slower_than.0));
    let groups = slower.chunk_by(|one, next| one.slower_than == next.slower_than).map(|alike| {
        let names: Vec<&str> = alike.iter().map(|stopped| stopped.name.as_str()).collect();
        format!("Stopped, as slower than {}: {}", alike[0].slower_than, names.join(", "))
    });
    groups.collect()
}

/// The algorithms that cannot run the trace, grouped by the reason.
fn left_out(ranking: &Ranking) -> Vec<String> {
    let mut refusals: Vec<_> = ranking.not_applicable.iter().collect();
    refusals.sort_by_key(|refusal| &refusal.reason);
    let groups = refusals.chunk_by(|one, next| one.reason == next.reason).map(|alike| {
        let names: Vec<&str> = alike.iter().map(|refusal| refusal.name.as_str()).collect();
        format!("Left out: {} ({})", names.join(", "), alike[0].reason)
    });
    groups.collect()
}

/// Only a tie reads `same`.
fn change(fraction: f64) -> String {
    if fraction == 0.0 { "same".to_owned() } else { signed_percent(fraction) }
}
