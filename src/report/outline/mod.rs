//! What a report says, apart from how it looks.
//!
//! Each result has one [`Outline`], from which the terminal's text, the Markdown and the page are
//! all written, so that they cannot disagree. Its text is plain: each writer escapes it.

mod algorithms;
mod calibration;
mod check;
mod compare;
mod diagnosis;
mod diff;
mod explain;
mod extrapolation;
mod hardware;
mod platform;
mod run;
mod setup;
mod sweep;
mod table;
mod troubles;
mod usage;

pub(super) use explain::observed_run;
pub(super) use sweep::makespan as point_makespan;
pub use table::{Bar, Cell, Column, Content, Mark, Table, TableOf};
pub use troubles::Troubles;

use crate::study::Approximation;
use crate::words::grouped;

/// A result that can be told to people.
pub trait Report {
    /// What it says in `medium`.
    fn outline(&self, medium: Medium) -> Outline;
}

/// Where a report is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// Beside standard error, which tells of failures.
    Terminal,
    /// In a pull request or a job summary.
    Markdown,
    /// In a browser, beside charts.
    Page,
}

/// A whole report.
#[derive(Debug, Default)]
pub struct Outline {
    /// What kind of report it is.
    pub title: &'static str,
    /// The answer, and what it was worked out from.
    pub facts: Facts,
    /// In the order of reading.
    pub sections: Vec<Section>,
    /// A file that the command has made, such as a tuned table.
    pub attachment: Option<Attachment>,
}

/// Short names, each with a value.
pub type Facts = Vec<(&'static str, String)>;

/// A file whose format takes `#` for a comment. A terminal's report goes into its comments, so that
/// the whole output can be used as the file.
#[derive(Debug)]
pub struct Attachment {
    /// What a document calls it.
    pub title: &'static str,
    /// Its content.
    pub text: String,
}

/// Blocks under a title.
#[derive(Debug)]
pub struct Section {
    /// It may be empty, if the blocks speak for themselves.
    pub title: String,
    /// Where a page puts it.
    pub weight: Weight,
    /// In the order of reading.
    pub blocks: Vec<Block>,
}

/// How much a section matters, from the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It tells of a failure, and a page sets it off at the top.
    Failure,
    /// It comes before a page's charts.
    Lead,
    /// It comes after them.
    Detail,
}

/// One part of a section.
#[derive(Debug)]
pub enum Block {
    /// Names, each with a value.
    Facts(Facts),
    /// Columns of equal length.
    Table(Table),
    /// Conclusions, each of a sentence or two.
    Findings(Vec<String>),
    /// Items of a line each.
    List(Vec<String>),
    /// A sentence.
    Paragraph(String),
    /// Lines whose layout matters, such as those of an error.
    Verbatim(String),
    /// What a term means. Only a page shows it, since its readers may not know the manual.
    Gloss(String),
}

impl Outline {
    /// One without sections.
    pub fn new(title: &'static str, facts: Facts) -> Self {
        Self { title, facts, ..Self::default() }
    }

    /// Adds a section, unless it has nothing to say.
    pub fn with(mut self, section: Section) -> Self {
        if !section.blocks.iter().all(Block::is_blank) {
            self.sections.push(section);
        }
        self
    }

    /// Adds each of `sections` that has something to say.
    pub fn with_all(self, sections: impl IntoIterator<Item = Section>) -> Self {
        sections.into_iter().fold(self, Self::with)
    }
}

impl Section {
    /// An empty section of details.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), weight: Weight::Detail, blocks: Vec::new() }
    }

    /// What a result had to assume.
    pub fn approximations(approximations: &[Approximation]) -> Self {
        Self::new("Approximations").list(approximations)
    }

    /// Moves it on a page.
    pub fn weight(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }

    /// Adds a block.
    pub fn block(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    /// Adds a table, unless it has no rows.
    pub fn table(self, table: impl Into<Table>) -> Self {
        let table = table.into();
        if table.rows == 0 { self } else { self.block(Block::Table(table)) }
    }

    /// Adds a list, unless it has no items.
    pub fn list(self, items: impl IntoIterator<Item = impl ToString>) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if items.is_empty() { self } else { self.block(Block::List(items)) }
    }

    /// Adds a sentence.
    pub fn paragraph(self, sentence: impl Into<String>) -> Self {
        self.block(Block::Paragraph(sentence.into()))
    }

    /// Adds what a term means, for the readers of a page.
    pub fn gloss(self, sentence: impl Into<String>) -> Self {
        self.block(Block::Gloss(sentence.into()))
    }
}

impl Block {
    /// A gloss alone is no reason to show a section.
    fn is_blank(&self) -> bool {
        matches!(self, Self::Gloss(_))
    }
}

/// `and 12 more`, if `count` is over `shown`.
pub(super) fn remainder(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("and {} more", grouped((count - shown) as u64)))
}
