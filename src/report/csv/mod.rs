//! Tidy CSV: a header, then one row an observation, with times in seconds.

mod algorithms;
mod check;
mod compare;
mod diff;
mod explain;
mod links;
mod platform;
mod run;
mod sweep;

use std::borrow::Cow;
use std::io::{self, Write};

use crate::study::Setup;

/// A result that can be written as CSV.
pub trait Csv {
    /// Writes the header and the rows. Text from the user goes through [`text`].
    fn write_rows<W: Write>(&self, rows: &mut csv::Writer<W>) -> csv::Result<()>;
}

/// Writes any result.
pub fn write(result: &impl Csv, out: impl Write) -> io::Result<()> {
    let mut rows = csv::Writer::from_writer(out);
    result.write_rows(&mut rows).map_err(io_error)?;
    rows.flush()
}

/// Keeps the kind of an I/O error, so that a closed pipe is still known as one.
pub(super) fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The user's text, with an apostrophe in front if a spreadsheet would take it for a formula.
pub fn text(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula && text.parse::<f64>().is_err() { format!("'{text}").into() } else { text.into() }
}

/// The last columns of every table of times, which say what made them.
const SETUP_COLUMNS: [&str; 3] = ["mpi_model", "nodes_used", "uses_network"];

fn setup_cells(setup: &Setup) -> impl serde::Serialize {
    (text(&setup.mpi), setup.nodes, setup.uses_network)
}
