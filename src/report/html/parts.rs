//! The sections of an outline, and what else pages are made of.

use maud::{Markup, html};

use super::table::{least_width, natural_width, table};
use crate::report::outline::{Block, Facts, Section, Table, Weight};

/// A table that needs more characters than this has the page's whole width.
const HALF_PAGE: usize = 76;
/// A section with more rows than this may be printed across pages.
const LONG: usize = 20;

/// How much of the page's width a panel asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Half,
    Whole,
}

impl Width {
    /// What `table` needs.
    pub fn of(table: &Table) -> Self {
        if natural_width(table) > HALF_PAGE { Self::Whole } else { Self::Half }
    }
}

/// A titled panel.
pub fn card(title: &str, width: Width, body: Markup) -> Markup {
    html! { section.wide[width == Width::Whole] { h2 { (title) } (body) } }
}

pub fn section(section: &Section) -> Markup {
    let is_wide = section.blocks.iter().any(|block| match block {
        // Leading sections wrap their words to share a row, so that the charts come into sight.
        Block::Table(table) if section.weight == Weight::Lead => {
            least_width(table) > HALF_PAGE * 3 / 4
        }
        Block::Table(table) => Width::of(table) == Width::Whole,
        Block::List(_) | Block::Verbatim(_) => section.blocks.len() == 1,
        _ => false,
    });
    let is_long =
        section.blocks.iter().any(|it| matches!(it, Block::Table(table) if table.rows > LONG));
    html! {
        section.wide[is_wide].long[is_long].failure[section.weight == Weight::Failure] {
            @if !section.title.is_empty() { h2 { (section.title) } }
            @for each in &section.blocks { (block(each)) }
        }
    }
}

fn block(block: &Block) -> Markup {
    match block {
        Block::Facts(all) => facts(all),
        Block::Table(rows) => table(rows),
        Block::Findings(items) | Block::List(items) => {
            html! { ul { @for item in items { li { (item.replace(" %", "\u{a0}%")) } } } }
        }
        Block::Paragraph(sentence) => html! { p { (sentence) } },
        Block::Verbatim(lines) => html! { pre { (lines) } },
        Block::Gloss(sentence) => note(sentence),
    }
}

pub fn facts(facts: &Facts) -> Markup {
    html! {
        dl.facts { @for (name, value) in facts { div {
            dt { (name) }
            // The answer is set off from what it was worked out from.
            dd { @match *name {
                "Makespan" => { b { (value) } " " span.note { "(the time until the last rank ends)" } }
                "Fastest" => b { (value) },
                _ => (value),
            } }
        } } }
    }
}

/// The key to colours whose classes are their names.
pub fn legend<'a>(names: impl IntoIterator<Item = &'a str>) -> Markup {
    html! { ul.legend { @for name in names { li { i class=(name) {} (name) } } } }
}

/// The key to colours that go from cold to hot.
pub fn colour_scale(least: impl ToString, most: impl ToString) -> Markup {
    html! { div.scale { (least.to_string()) i {} (most.to_string()) } }
}

/// Small print.
pub fn note(note: &str) -> Markup {
    html! { p.note { (note) } }
}
