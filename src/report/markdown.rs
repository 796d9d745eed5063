//! An outline as GitHub's Markdown, for a pull-request comment or a job summary.

use std::io::{self, Write};

use super::outline::{Block, Cell, Column, Content, Facts, Medium, Report, Table, remainder};
use crate::words::printable;

/// Keeps a usual report within the 65,536 characters of a comment.
const ROWS_SHOWN: usize = 300;

/// Writes a result. The user's text cannot become markup, a link or a mention.
pub fn write(result: &impl Report, out: &mut dyn Write) -> io::Result<()> {
    let outline = result.outline(Medium::Markdown);
    writeln!(out, "### {}", outline.title)?;
    if !outline.facts.is_empty() {
        writeln!(out)?;
        write_facts(&outline.facts, out)?;
    }
    for section in &outline.sections {
        if !section.title.is_empty() {
            writeln!(out, "\n#### {}", text(&section.title))?;
        }
        section.blocks.iter().try_for_each(|block| write_block(block, out))?;
    }
    let Some(attachment) = &outline.attachment else { return Ok(()) };
    writeln!(out, "\n#### {}\n", attachment.title)?;
    code_block(&attachment.text, out)
}

fn write_block(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    if !matches!(block, Block::Gloss(_)) {
        writeln!(out)?;
    }
    match block {
        Block::Facts(facts) => write_facts(facts, out),
        Block::Table(table) => write_table(table, out),
        Block::Findings(items) | Block::List(items) => {
            items.iter().try_for_each(|item| writeln!(out, "- {}", text(item)))
        }
        Block::Paragraph(sentence) => writeln!(out, "{}", text(sentence)),
        Block::Verbatim(lines) => code_block(lines, out),
        Block::Gloss(_) => Ok(()),
    }
}

fn write_facts(facts: &Facts, out: &mut dyn Write) -> io::Result<()> {
    facts.iter().try_for_each(|(name, value)| writeln!(out, "- **{name}:** {}", text(value)))
}

/// The words and figures of a table. Its bars only repeat them.
fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let columns: Vec<(&Column, &[Cell])> =
        table.columns.iter().filter_map(|column| Some((column, column.cells()?))).collect();
    write_row(columns.iter().map(|(column, _)| &*column.heading), out)?;
    for (column, _) in &columns {
        let is_figures = matches!(column.content, Content::Figures(_));
        write!(out, "| {} ", if is_figures { "--:" } else { ":--" })?;
    }
    writeln!(out, "|")?;
    for row in 0..table.rows.min(ROWS_SHOWN) {
        write_row(columns.iter().map(|(_, cells)| &*cells[row].text), out)?;
    }
    remainder(table.rows, ROWS_SHOWN)
        .map_or(Ok(()), |more| writeln!(out, "\n...{more}, which the JSON and CSV hold."))
}

fn write_row<'t>(cells: impl Iterator<Item = &'t str>, out: &mut dyn Write) -> io::Result<()> {
    let cells: Vec<String> = cells.map(|cell| text(cell).replace('|', "\\|")).collect();
    writeln!(out, "| {} |", cells.join(" | "))
}

/// Text of any number of lines, shown as it is.
fn code_block(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let fence = fence(text, 3);
    writeln!(out, "{fence}text")?;
    text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    writeln!(out, "{fence}")
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// One line that stays text. A word that could be markup goes in a code span: backslashes would
/// not stop a mention, a link or an emoji.
fn text(text: &str) -> String {
    let word = |word: &str| {
        let inner = word.strip_suffix(':').unwrap_or(word);
        let is_plain =
            inner.chars().all(|one| one.is_alphanumeric() || ".,;=+-/%()'".contains(one))
                && !word.contains("www.");
        let (fence, space) = (fence(word, 1), if word.contains('`') { " " } else { "" });
        if is_plain { word.to_owned() } else { format!("{fence}{space}{word}{space}{fence}") }
    };
    printable(text).trim().split(' ').map(word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn markup_mentions_and_links_stay_text() {
        assert_eq!(text("latency=x0.5: +1.2 % (slower)"), "latency=x0.5: +1.2 % (slower)");
        assert_eq!(text("@team *bold* <b> #1 :+1:"), "`@team` `*bold*` `<b>` `#1` `:+1:`");
        assert_eq!(text("[a](http://b) www.b.org"), "`[a](http://b)` `www.b.org`");
        assert_eq!(text("a``b\n# c"), "``` a``b\u{fffd}# ``` c");
    }
}
