//! An outline's tables on a page.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::parts::{legend, note};
use crate::report::outline::{Bar, Cell, Column, Content, Mark, Table, remainder};

/// Keeps a page under 5 MB.
const ROWS_SHOWN: usize = 5_000;
/// The characters that a column of bars takes at least.
const BAR_WIDTH: usize = 4;
/// The characters between two columns.
const GAP: f64 = 1.5;
/// A column that has a longer word than this, such as a path, breaks its words down to this width.
const LONGEST_WORD: usize = 16;
/// Text on a hotter cell than this is light.
const HOT: f64 = 0.55;
/// A smaller part of a bar would not be seen.
const LEAST_SHARE: f64 = 0.0005;

pub fn table(table: &Table) -> Markup {
    let rest = remainder(table.rows, ROWS_SHOWN);
    let columns: Vec<_> = table.columns.iter().map(|column| (column, class(column))).collect();
    html! {
        div.fitted style={ "--needs:" (least_width(table)) } { table {
            @if table.has_header() {
                thead { tr { @for (column, class) in &columns { th class=[class] { (column.heading) } } } }
            }
            @for row in 0..table.rows.min(ROWS_SHOWN) {
                tr { @for (column, class) in &columns {
                    @match &column.content {
                        Content::Text(cells) | Content::Figures(cells) => (cell(&cells[row], &column.heading, *class)),
                        Content::Bars(bars) | Content::PageBars(bars) => td class=[class] { (bar(&bars[row])) },
                    }
                } }
            }
        } }
        @if let Some(rest) = rest { (note(&format!("...{rest}, which the JSON and CSV hold."))) }
        (key(table))
    }
}

/// The characters of a row, if nothing is wrapped.
pub fn natural_width(table: &Table) -> usize {
    row_width(table, |column| longest(texts(column)).max(column.heading.chars().count()))
}

/// The same if all is wrapped that may be. With less room, the style sheet stacks each row's cells.
pub fn least_width(table: &Table) -> usize {
    row_width(table, |column| {
        let cells = match column.content {
            Content::Figures(_) => longest(texts(column)),
            _ => longest_word(column).min(LONGEST_WORD),
        };
        cells.max(longest(column.heading.split([' ', '-'])))
    })
}

fn row_width(table: &Table, width: impl Fn(&Column) -> usize) -> usize {
    let widths =
        table.columns.iter().map(|it| if it.cells().is_some() { width(it) } else { BAR_WIDTH });
    widths.sum::<usize>() + (table.columns.len() as f64 * GAP).ceil() as usize
}

fn texts(column: &Column) -> impl Iterator<Item = &str> {
    column.cells().into_iter().flatten().take(ROWS_SHOWN).map(|cell| &*cell.text)
}

fn longest<'t>(texts: impl Iterator<Item = &'t str>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0)
}

fn longest_word(column: &Column) -> usize {
    longest(texts(column).flat_map(|text| text.split(' ')))
}

fn class(column: &Column) -> Option<&'static str> {
    match column.content {
        Content::Text(_) => (longest_word(column) > LONGEST_WORD).then_some("breaks"),
        Content::Figures(_) => Some("number"),
        Content::Bars(_) | Content::PageBars(_) => Some("chart"),
    }
}

/// A cell carries its column's `heading`, for when its row is stacked.
fn cell(cell: &Cell, heading: &str, class: Option<&str>) -> Markup {
    let label = Some(heading).filter(|heading| !heading.is_empty());
    let class = if cell.heat.is_some_and(|heat| heat > HOT) { Some("number hot") } else { class };
    let style = cell.heat.map(|heat| format!("--heat:{:.0}%", heat * 100.0));
    html! { td data-label=[label] class=[class] style=[style] { (content(cell)) } }
}

fn content(cell: &Cell) -> Markup {
    let Cell { text, hint, mark, .. } = cell;
    html! {
        @match mark {
            None if hint.is_none() && !text.starts_with(' ') => (text),
            None => span.indented[text.starts_with(' ')] title=[hint] { (text) },
            Some(Mark::Reference) => b title=[hint] { (text) },
            Some(Mark::Failed) => b.failed title=[hint] { (text) },
            Some(Mark::Stretch(start, length)) => {
                button.link data-start=(start.0) data-length=(length.0) title="Show on the timeline" { (text) }
            }
        }
    }
}

fn visible_parts(bar: &Bar) -> impl Iterator<Item = (&'static str, f64)> {
    bar.0.iter().copied().filter(|(_, share)| *share >= LEAST_SHARE)
}

fn bar(bar: &Bar) -> Markup {
    html! {
        @if !bar.0.is_empty() {
            div.bar { @for (colour, share) in visible_parts(bar) {
                i class=(colour) style={ "width:" (format!("{:.1}", share.min(1.0) * 100.0)) "%" } {}
            } }
        }
    }
}

/// The key to the bars that have several parts.
fn key(table: &Table) -> Markup {
    let bars = table.columns.iter().flat_map(|column| match &column.content {
        Content::Bars(bars) | Content::PageBars(bars) => &bars[..],
        _ => &[],
    });
    let parts = bars.filter(|bar| bar.0.len() > 1).flat_map(visible_parts);
    let colours: IndexSet<&str> = parts.map(|(colour, _)| colour).collect();
    html! { @if !colours.is_empty() { (legend(colours)) } }
}
