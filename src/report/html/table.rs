//! An outline's tables on a page.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::parts::{legend, note};
use crate::report::outline::{Bar, Cell, Column, Content, Mark, Table, remainder};

/// Keeps a page under 5 MB.
const ROWS_SHOWN: usize = 10_000;
/// The characters that a column of bars takes at least.
const BAR_WIDTH: usize = 8;
/// The characters between two columns.
const GAP: usize = 2;
/// A smaller part of a bar would not be seen.
const LEAST_SHARE: f64 = 0.0005;

pub fn table(table: &Table) -> Markup {
    let rest = remainder(table.rows, ROWS_SHOWN);
    html! {
        div.scroll { table {
            @if table.has_header() {
                thead { tr { @for column in &table.columns { th class=[class(column)] { (column.heading) } } } }
            }
            @for row in 0..table.rows.min(ROWS_SHOWN) {
                tr { @for column in &table.columns {
                    td class=[class(column)] {
                        @match &column.content {
                            Content::Text(cells) | Content::Figures(cells) => (cell(&cells[row])),
                            Content::Bars(bars) | Content::PageBars(bars) => (bar(&bars[row])),
                        }
                    }
                } }
            }
        } }
        @if let Some(rest) = rest { (note(&format!("...{rest}, which the JSON and CSV hold."))) }
        (key(table))
    }
}

/// The characters of its widest row, if no cell is wrapped.
pub fn natural_width(table: &Table) -> usize {
    let width = |column: &Column| match column.cells() {
        Some(cells) => {
            let texts = cells.iter().map(|cell| &cell.text).chain([&column.heading]);
            texts.map(|text| text.chars().count()).max().unwrap_or(0)
        }
        None => BAR_WIDTH,
    };
    table.columns.iter().map(|column| width(column) + GAP).sum()
}

fn class(column: &Column) -> Option<&'static str> {
    match column.content {
        Content::Text(_) => None,
        Content::Figures(_) => Some("number"),
        Content::Bars(_) | Content::PageBars(_) => Some("chart"),
    }
}

pub fn cell(cell: &Cell) -> Markup {
    let Cell { text, hint, mark } = cell;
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
