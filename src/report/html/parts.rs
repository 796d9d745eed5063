//! The sections of an outline, and what else pages are made of.

use maud::{Markup, html};

use super::table::table;
use crate::report::outline::{Block, Facts, Section, Weight};

/// A table that needs more characters than this has the page's whole width.
const HALF_PAGE: usize = 72;

/// How much of the page's width a panel asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Half,
    Whole,
}

/// A titled panel.
pub fn card(title: &str, width: Width, body: Markup) -> Markup {
    html! { section.wide[width == Width::Whole] { h2 { (title) } (body) } }
}

pub fn section(section: &Section) -> Markup {
    let is_wide = section.blocks.iter().any(|block| match block {
        Block::Table(table) => super::table::natural_width(table) > HALF_PAGE,
        Block::List(_) | Block::Verbatim(_) => section.blocks.len() == 1,
        _ => false,
    });
    html! {
        section.wide[is_wide].failure[section.weight == Weight::Failure] {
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
    html! { dl.facts { @for (name, value) in facts { dt { (name) } dd { (value) } } } }
}

/// The key to colours whose classes are their names.
pub fn legend<'a>(names: impl IntoIterator<Item = &'a str>) -> Markup {
    html! { ul.legend { @for name in names { li { i class=(name) {} (name) } } } }
}

/// Small print.
pub fn note(note: &str) -> Markup {
    html! { p.note { (note) } }
}
