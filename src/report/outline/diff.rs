//! A diff: the total first, then where the change comes from.

use super::{Bar, Cell, Medium, Outline, Report, Section, Table, TableOf, setup, usage};
use crate::study::TimeSplit;
use crate::study::diff::{Change, Diff, NamedChange, PartChange, PointChange, RankChange};
use crate::units::Duration;
use crate::words::{counted, grouped, signed_percent};

const RANKS_SHOWN: usize = 10;
const PARTS_SHOWN: usize = 10;
const POINTS_SHOWN: usize = 30;

impl Report for Diff {
    fn outline(&self, _: Medium) -> Outline {
        let mut facts = vec![
            ("Old", self.old.clone()),
            ("New", self.new.clone()),
            ("Makespan", summary(&self.makespan) + &self.summed_over()),
        ];
        facts.extend(setup::facts(&self.setups));
        Outline::new("Difference", facts)
            .with(self.conditions_that_differ())
            .with(self.time_by_kind())
            .with(changed_parts("site", &self.sites, |site| usage::site_cell(Some(&site.name))))
            .with(changed_parts("phase", &self.phases, |phase| Cell::from(&phase.name)))
            .with(self.changed_ranks())
            .with(self.changed_points())
            .with(Section::approximations(&self.approximations))
    }
}

impl Diff {
    /// What follows a figure that is a sum over the points of two sweeps.
    fn summed_over(&self) -> String {
        if self.points.is_empty() {
            return String::new();
        }
        let shared = self.points.iter().filter(|point| point.makespan.change.is_some()).count();
        format!(", summed over {}", counted(shared as u64, "point"))
    }

    fn conditions_that_differ(&self) -> Section {
        let table = Table::of(&self.conditions)
            .text("condition", |condition| &condition.name)
            .text("old", |condition| condition.old.as_deref().unwrap_or("not set"))
            .text("new", |condition| condition.new.as_deref().unwrap_or("not set"));
        Section::new("Conditions that differ").table(table)
    }

    fn time_by_kind(&self) -> Section {
        let kinds = self.kinds.iter().map(|kind| ("", kind));
        let collectives = self.collectives.iter().map(|collective| ("  ", collective));
        let is_spent = |(_, kind): &(_, &NamedChange)| {
            !kind.time.is_none() || kind.time.new != Some(Duration::ZERO)
        };
        let largest =
            self.kinds.iter().chain(&self.collectives).filter_map(|kind| kind.time.change);
        let largest = largest.fold(0.0, |largest, change| change.0.abs().max(largest));
        let table = Table::of(kinds.chain(collectives).filter(is_spent))
            .text("kind", |(indent, kind)| format!("{indent}{}", kind.name))
            .figure("old", |(_, kind)| or_absent(kind.time.old, "absent"))
            .figure("new", |(_, kind)| or_absent(kind.time.new, "absent"));
        let table = with_change(table, |(_, kind)| kind.time)
            .page_bar(|(_, kind)| change_bar(kind.time.change.unwrap_or_default().0 / largest));
        Section::new(format!("Time of the average rank{}", self.summed_over())).table(table)
    }

    /// Ranks that synchronise all finish together, so those whose computing changed come first.
    fn changed_ranks(&self) -> Section {
        let has_jobs = self.ranks.iter().any(|rank| rank.job > 0);
        let mut changed: Vec<&RankChange> = self.ranks.iter().collect();
        changed.retain(|rank| !rank.finish.is_none() || rank.kinds != Some(Default::default()));
        let weight = |rank: &RankChange| {
            rank.kinds.map_or(f64::INFINITY, |kinds| (kinds.compute + kinds.sleep).0.abs())
        };
        let finish = |rank: &RankChange| rank.finish.change.unwrap_or_default().0.abs();
        changed
            .sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(finish(b).total_cmp(&finish(a))));
        let kind = |part: fn(TimeSplit) -> Duration| {
            move |rank: &RankChange| Cell::optional(rank.kinds.map(part).map(signed))
        };
        let title = title(changed.len(), self.ranks.len(), "rank", RANKS_SHOWN);
        let table = Table::of(changed.into_iter().take(RANKS_SHOWN))
            .figure("rank", |rank| match has_jobs {
                true => format!("{}/{}", rank.job, rank.rank),
                false => rank.rank.to_string(),
            })
            .figure("old finish", |rank| or_absent(rank.finish.old, "absent"))
            .figure("new finish", |rank| or_absent(rank.finish.new, "absent"))
            .figure("change", |rank| Cell::optional(rank.finish.change.map(signed)))
            .figure("compute", kind(|time| time.compute))
            .figure("point-to-point", kind(|time| time.point_to_point))
            .figure("collectives", kind(|time| time.collectives));
        Section::new(title).table(table)
    }

    fn changed_points(&self) -> Section {
        let mut changed: Vec<&PointChange> = self.points.iter().collect();
        changed.retain(|point| match point.makespan.change {
            Some(_) => !point.makespan.is_none(),
            None => point.old_status != point.new_status,
        });
        let weight = |point: &PointChange| point.makespan.relative.map_or(f64::INFINITY, f64::abs);
        changed.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let largest = changed.iter().find_map(|point| point.makespan.relative).unwrap_or(1.0).abs();
        let title = title(changed.len(), self.points.len(), "point", POINTS_SHOWN);
        let table = Table::of(changed.into_iter().take(POINTS_SHOWN))
            .text("point", |point| &point.settings)
            .figure("old", |point| or_absent(point.makespan.old, &point.old_status))
            .figure("new", |point| or_absent(point.makespan.new, &point.new_status));
        let table = with_change(table, |point| point.makespan)
            .page_bar(|point| change_bar(point.makespan.relative.unwrap_or(0.0) / largest));
        Section::new(title).table(table)
    }
}

/// Waiting follows from changes elsewhere, so it counts for the order only among equals.
fn changed_parts(noun: &str, parts: &[PartChange], name: fn(&PartChange) -> Cell) -> Section {
    let weight = |part: &PartChange| [part.growth(), part.waiting].map(|time| time.0.abs());
    let mut changed: Vec<&PartChange> = parts.iter().collect();
    changed.retain(|part| {
        [part.growth(), part.waiting].map(signed) != [Duration::ZERO; 2].map(signed)
    });
    changed.sort_by(|a, b| weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal));
    let title = title(changed.len(), parts.len(), noun, PARTS_SHOWN);
    let table = Table::of(changed.into_iter().take(PARTS_SHOWN))
        .text(noun, name)
        .text("function", |part| Cell::optional(part.function.as_ref()))
        .figure("old", |part| or_absent(part.time.old, "absent"))
        .figure("new", |part| or_absent(part.time.new, "absent"));
    let table = with_change(table, |part| part.time)
        .figure("compute", |part| signed(part.compute))
        .figure("waiting", |part| signed(part.waiting));
    Section::new(title).table(table)
}

/// `1.000 s to 1.500 s: +500.0 ms, +50.00 %`.
fn summary(time: &Change) -> String {
    let (old, new) = (or_absent(time.old, "absent"), or_absent(time.new, "absent"));
    if time.is_none() {
        return format!("{new}, unchanged");
    }
    let changes = [time.change.map(signed), time.relative.map(signed_percent)];
    format!("{old} to {new}: {}", changes.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn title(changed: usize, all: usize, noun: &str, shown: usize) -> String {
    let cut =
        if changed > shown { format!("; the {shown} that changed most") } else { String::new() };
    format!("Changed: {} of {}{cut}", grouped(changed as u64), counted(all as u64, noun))
}

fn with_change<T: Copy>(table: TableOf<T>, time: impl Fn(T) -> Change) -> TableOf<T> {
    table
        .figure("change", |item| Cell::optional(time(item).change.map(signed)))
        .figure("relative", |item| Cell::optional(time(item).relative.map(signed_percent)))
}

/// `change` is a share of the largest one, and above 0 if time is lost.
fn change_bar(change: f64) -> Bar {
    Bar::of(if change > 0.0 { "loss" } else { "gain" }, change.abs())
}

fn or_absent(time: Option<Duration>, absent: &str) -> String {
    time.map_or_else(|| absent.to_owned(), |time| time.to_string())
}

/// A change too small to show in a duration's digits has no sign.
fn signed(time: Duration) -> String {
    let text = time.to_string();
    let shows_digits = text.contains(|digit| matches!(digit, '1'..='9'));
    match shows_digits {
        true if time > Duration::ZERO => format!("+{text}"),
        true => text,
        false => Duration::ZERO.to_string(),
    }
}
