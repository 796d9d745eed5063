//! An outline as plain text, for a person at a terminal.

use std::io::{self, Write};

use comfy_table::CellAlignment;

use super::outline::{Block, Column, Content, Facts, Medium, Outline, Report, Table};
use crate::words::printable;

/// The characters of a full bar.
const BAR_WIDTH: f64 = 30.0;
/// Findings are wrapped to this many characters.
const LINE_WIDTH: usize = 96;

/// Writes a result. Control characters in the user's text are made harmless.
pub fn write(result: &impl Report, out: &mut dyn Write) -> io::Result<()> {
    let outline = result.outline(Medium::Terminal);
    let Some(attachment) = &outline.attachment else { return write_outline(&outline, out) };
    let mut report = Vec::new();
    write_outline(&outline, &mut report)?;
    for line in String::from_utf8_lossy(&report).lines() {
        writeln!(out, "{}", format!("# {line}").trim_end())?;
    }
    write!(out, "\n{}", attachment.text)
}

fn write_outline(outline: &Outline, out: &mut dyn Write) -> io::Result<()> {
    write_facts(&outline.facts, out)?;
    for (position, section) in outline.sections.iter().enumerate() {
        if position > 0 || !outline.facts.is_empty() {
            writeln!(out)?;
        }
        if !section.title.is_empty() {
            writeln!(out, "{}", printable(&section.title))?;
        }
        section.blocks.iter().try_for_each(|block| write_block(block, out))?;
    }
    Ok(())
}

fn write_block(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Facts(facts) => write_facts(facts, out),
        Block::Table(table) => write_table(table, out),
        Block::Findings(all) => all.iter().try_for_each(|one| write_wrapped(&printable(one), out)),
        Block::List(all) => all.iter().try_for_each(|one| writeln!(out, "  - {}", printable(one))),
        Block::Paragraph(sentence) => writeln!(out, "{}", printable(sentence)),
        Block::Verbatim(text) => {
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
        }
        Block::Gloss(_) => Ok(()),
    }
}

fn write_facts(facts: &Facts, out: &mut dyn Write) -> io::Result<()> {
    facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:10} {}", printable(value)))
}

/// Aligned columns, indented by two.
fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let is_drawn = |column: &&Column| !matches!(column.content, Content::PageBars(_));
    let columns: Vec<&Column> = table.columns.iter().filter(is_drawn).collect();
    let mut grid = comfy_table::Table::new();
    grid.load_style(comfy_table::presets::NOTHING);
    if table.has_header() {
        grid.add_row(columns.iter().map(|column| printable(&column.heading)));
    }
    for row in 0..table.rows {
        grid.add_row(columns.iter().map(|column| match &column.content {
            Content::Text(cells) | Content::Figures(cells) => printable(&cells[row].text),
            Content::Bars(bars) | Content::PageBars(bars) => {
                "█".repeat((bars[row].length().clamp(0.0, 1.0) * BAR_WIDTH).round() as usize)
            }
        }));
    }
    for (drawn, column) in grid.column_iter_mut().zip(columns) {
        drawn.set_padding((2, 0)).set_cell_alignment(match column.content {
            Content::Figures(_) => CellAlignment::Right,
            _ => CellAlignment::Left,
        });
    }
    grid.lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

/// An item of a list, with lines broken between words, but not between a number and its `%`.
fn write_wrapped(sentence: &str, out: &mut dyn Write) -> io::Result<()> {
    const INDENT: usize = 3;
    write!(out, "  -")?;
    let mut width = INDENT;
    for word in sentence.split(' ') {
        let length = 1 + word.chars().count();
        if width + length > LINE_WIDTH && width > INDENT && !word.starts_with('%') {
            write!(out, "\n{:INDENT$}", "")?;
            width = INDENT;
        }
        write!(out, " {word}")?;
        width += length;
    }
    writeln!(out)
}
