//! The form of a result and where it goes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use mpireplay::report::csv::Csv;
use mpireplay::report::{Report, csv, json, markdown, terminal};
use mpireplay::study::Approximation;
use serde::Serialize;

use super::destination::{Output, ending};
use super::messages::warn;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// Everything, with times in seconds
    Json,
    /// One row an observation, with times in seconds
    Csv,
    /// For a pull-request comment or a job summary
    #[value(alias = "md")]
    Markdown,
}

impl Format {
    pub fn write(self, result: &(impl Report + Csv + Serialize), output: Output) -> Result<()> {
        output.fill(|out| match self {
            Self::Table => terminal::write(result, out),
            Self::Markdown => markdown::write(result, out),
            Self::Json => json::write(result, out),
            Self::Csv => csv::write(result, out),
        })
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The form of the result [default: by the ending of --output, or else table]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Write the result here instead of to standard output; compressed if it ends in .gz or .zst
    #[arg(short, long, value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(not_a_page))]
    output: Option<PathBuf>,
}

fn not_a_page(path: PathBuf) -> Result<PathBuf, &'static str> {
    match ending(&path).as_deref() {
        Some("html" | "htm") => {
            Err("a page is written by --html, of run, explain, compare, sweep, merge or diff")
        }
        _ => Ok(path),
    }
}

impl OutputArgs {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    pub fn format(&self) -> Format {
        self.chosen_format().unwrap_or(Format::Table)
    }

    /// The format of a result that does not go to `--output`, whose ending then says nothing.
    pub fn typed_format(&self) -> Format {
        self.format.unwrap_or(Format::Table)
    }

    /// Takes `format` unless the user has chosen one.
    pub fn default_to(&mut self, format: Format) {
        self.format = self.chosen_format().or(Some(format));
    }

    fn chosen_format(&self) -> Option<Format> {
        let by_ending = || clap::ValueEnum::from_str(&ending(self.path()?)?, false).ok();
        self.format.or_else(by_ending)
    }

    /// Writes a result in the chosen format, but over none of `inputs`.
    pub fn write(
        &self,
        result: &(impl Report + Csv + Serialize),
        inputs: &[PathBuf],
    ) -> Result<()> {
        self.format().write(result, Output::open(self.path(), inputs)?)
    }

    /// Warns of a result's approximations, unless its table is about to show them.
    pub fn warn_of(&self, approximations: &[Approximation]) {
        if self.format() != Format::Table || self.output.is_some() {
            approximations.iter().for_each(warn);
        }
    }
}
