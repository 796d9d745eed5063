//! Where in the program the time goes, and who makes others wait.

use super::{Bar, Cell, Section, Table, TableOf};
use crate::study::{LateRank, PhaseTime, SiteTime, Times, without_folders};
use crate::units::Duration;
use crate::words::percent;

const SITES_SHOWN: usize = 10;
const PHASES_SHOWN: usize = 20;
const WAITS_SHOWN: usize = 5;

/// A page shows the whole path on pointing at it.
pub(super) fn site_cell(site: Option<&String>) -> Cell {
    Cell::optional(site.map(|site| without_folders(site))).hint(site)
}

/// Nothing, for a trace without sites.
pub(super) fn sites(sites: &[SiteTime], makespan: Duration) -> Section {
    let table = Table::of(sites.iter().take(SITES_SHOWN))
        .text("site", |site| site_cell(Some(&site.site)))
        .text("function", |site| Cell::optional(site.function.as_ref()))
        .text("call", |site| Cell::optional(site.call.as_ref()));
    Section::new("Time of the average rank by site")
        .table(with_times(table, |site| &site.times, makespan))
        .gloss("A recorded site has its call, and the computing that leads up to the call.")
}

pub(super) fn phases(phases: &[PhaseTime], makespan: Duration) -> Section {
    let table = Table::of(phases.iter().take(PHASES_SHOWN)).text("phase", |phase| &phase.phase);
    Section::new("Time of the average rank by phase").table(with_times(
        table,
        |phase| &phase.times,
        makespan,
    ))
}

fn with_times<'t, T: Copy>(
    table: TableOf<T>,
    times: impl Fn(T) -> &'t Times,
    makespan: Duration,
) -> TableOf<T> {
    table
        .figure("time", |item| times(item).time)
        .figure("compute", |item| times(item).compute)
        .figure("waiting", |item| times(item).waiting)
        .figure("of the path", |item| {
            Cell::optional(times(item).critical_path.map(|time| percent(time / makespan)))
        })
        .page_bar(|item| Bar::of("plain", times(item).time / makespan))
}

/// The worst pairs of a site that waits and a late rank or, without sites, the `late` ranks alone.
pub(super) fn late_ranks(sites: &[SiteTime], late: &[LateRank], makespan: Duration) -> Section {
    let at_sites =
        sites.iter().flat_map(|site| site.times.late.iter().map(move |late| (Some(site), late)));
    let mut rows: Vec<(Option<&SiteTime>, &LateRank)> = at_sites.collect();
    if rows.is_empty() {
        rows.extend(late.iter().map(|late| (None, late)));
    }
    rows.sort_by(|(_, a), (_, b)| b.waiting.0.total_cmp(&a.waiting.0));
    let table = Table::of(rows.into_iter().take(WAITS_SHOWN))
        .text("waits at", |(site, _)| site_cell(site.map(|site| &site.site)))
        .figure("waiting", |(_, late)| late.waiting)
        .figure("share", |(_, late)| percent(late.waiting / makespan))
        .text("for rank", |(_, late)| &late.rank)
        .text("which is late in", |(_, late)| late.code())
        .page_bar(|(_, late)| Bar::of("plain", late.waiting / makespan));
    Section::new("Late ranks").table(table).gloss(
        "The waiting of the average rank, traced back to the rank and the code where the delay began.",
    )
}
