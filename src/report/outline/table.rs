//! Tables, described a column at a time so that a heading stands beside its cells.

use std::fmt::Display;

use crate::units::{Duration, Time};

/// Columns of equal length.
#[derive(Debug)]
pub struct Table {
    /// From the left.
    pub columns: Vec<Column>,
    /// How many cells each has.
    pub rows: usize,
}

/// One column of a table.
#[derive(Debug)]
pub struct Column {
    /// A table whose headings are all empty has no header.
    pub heading: String,
    /// From the top.
    pub content: Content,
}

/// The cells of a column.
#[derive(Debug)]
pub enum Content {
    /// Words, which go left and may be wrapped.
    Text(Vec<Cell>),
    /// Figures, which go right and stay whole.
    Figures(Vec<Cell>),
    /// Bars, which a terminal draws too.
    Bars(Vec<Bar>),
    /// Bars that mean little without their colours, and that only a page draws.
    PageBars(Vec<Bar>),
}

/// Anything that can be displayed is a cell.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    /// What it says.
    pub text: String,
    /// What a page adds when it is pointed at.
    pub hint: Option<String>,
    /// How a page sets it off.
    pub mark: Option<Mark>,
    /// Its place on a page's scale of colours, from 0 to 1.
    pub heat: Option<f64>,
}

/// Why a cell stands out on a page.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    /// The others are compared with it.
    Reference,
    /// It tells of a failure.
    Failed,
    /// It stands for this stretch of the timeline, and leads there.
    Stretch(Time, Duration),
}

/// A bar in parts, each the name of a colour of the page and a share of the full length.
#[derive(Debug, Clone, Default)]
pub struct Bar(pub Vec<(&'static str, f64)>);

/// A table in the making, with a row for each of some items.
pub struct TableOf<T> {
    items: Vec<T>,
    columns: Vec<Column>,
}

impl Table {
    /// Begins a table with a row for each of `items`.
    pub fn of<T: Copy>(items: impl IntoIterator<Item = T>) -> TableOf<T> {
        TableOf { items: items.into_iter().collect(), columns: Vec::new() }
    }

    /// Whether any column has a heading.
    pub fn has_header(&self) -> bool {
        self.columns.iter().any(|column| !column.heading.is_empty())
    }
}

impl<T: Copy> TableOf<T> {
    /// Adds a column of words.
    pub fn text<C: Into<Cell>>(self, heading: &str, cell: impl Fn(T) -> C) -> Self {
        self.column(heading, Content::Text, |item| cell(item).into())
    }

    /// Adds a column of figures.
    pub fn figure<C: Into<Cell>>(self, heading: &str, cell: impl Fn(T) -> C) -> Self {
        self.column(heading, Content::Figures, |item| cell(item).into())
    }

    /// Adds a column of bars.
    pub fn bar(self, bar: impl Fn(T) -> Bar) -> Self {
        self.column("", Content::Bars, bar)
    }

    /// Adds a column of bars that only a page draws.
    pub fn page_bar(self, bar: impl Fn(T) -> Bar) -> Self {
        self.column("", Content::PageBars, bar)
    }

    fn column<C>(
        mut self,
        heading: &str,
        content: fn(Vec<C>) -> Content,
        cell: impl Fn(T) -> C,
    ) -> Self {
        let content = content(self.items.iter().copied().map(cell).collect());
        self.columns.push(Column { heading: heading.to_owned(), content });
        self
    }
}

/// A column whose cells are all blank is left out.
impl<T> From<TableOf<T>> for Table {
    fn from(TableOf { items, mut columns }: TableOf<T>) -> Self {
        columns.retain(|column| {
            column.cells().is_none_or(|cells| cells.iter().any(|cell| !cell.text.is_empty()))
        });
        Self { columns, rows: items.len() }
    }
}

impl Column {
    /// Its words or figures; none if it has bars.
    pub fn cells(&self) -> Option<&[Cell]> {
        match &self.content {
            Content::Text(cells) | Content::Figures(cells) => Some(cells),
            Content::Bars(_) | Content::PageBars(_) => None,
        }
    }
}

impl<T: Display> From<T> for Cell {
    fn from(value: T) -> Self {
        Self { text: value.to_string(), ..Self::default() }
    }
}

impl Cell {
    /// A blank cell if there is no value.
    pub fn optional(value: Option<impl Display>) -> Self {
        value.map(Self::from).unwrap_or_default()
    }

    /// With something to add when it is pointed at.
    pub fn hint(self, hint: Option<impl Display>) -> Self {
        Self { hint: hint.map(|hint| hint.to_string()), ..self }
    }

    /// Set off on a page.
    pub fn mark(self, mark: impl Into<Option<Mark>>) -> Self {
        Self { mark: mark.into(), ..self }
    }
}

impl Bar {
    /// A bar of one colour.
    pub fn of(colour: &'static str, share: f64) -> Self {
        Self(vec![(colour, share)])
    }

    /// A bar of named times, each in the colour of its name, where `whole` is the full length.
    pub fn split(
        parts: impl IntoIterator<Item = (&'static str, Duration)>,
        whole: Duration,
    ) -> Self {
        Self(parts.into_iter().map(|(name, time)| (name, time / whole)).collect())
    }

    /// Its share of the full length.
    pub fn length(&self) -> f64 {
        self.0.iter().map(|(_, share)| share).sum()
    }
}
