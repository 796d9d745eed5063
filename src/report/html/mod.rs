//! Pages that are one file each, and need no network.
//!
//! A page is a result's outline, escaped by `maud`, and some charts. Only the timeline and the matrix
//! are drawn by scripts, from JSON in an attribute, so the user's text is never inside a script.

mod curves;
mod drawing;
mod parts;
mod ranks;
mod run;
mod scaling;
mod sweep;
mod table;

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use run::RunPage;

use super::outline::{Medium, Report, Weight};
use crate::study::Comparison;
use crate::study::diff::Diff;

const STYLE: &str = include_str!("style.css");
const TIPS: &str = include_str!("scripts/tips.js");
/// Whatever a page holds, the browser will fetch nothing for it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A result that can be shown as a page.
pub trait Html: Report {
    /// The command that it is from.
    fn command(&self) -> &'static str;

    /// The panels that come between its outline's leading sections and its details.
    fn charts(&self) -> Markup {
        html! {}
    }

    /// The scripts that draw its charts.
    fn scripts(&self) -> &'static [&'static str] {
        &[]
    }
}

impl Html for Comparison {
    fn command(&self) -> &'static str {
        "compare"
    }
}

impl Html for Diff {
    fn command(&self) -> &'static str {
        "diff"
    }
}

/// Writes the page of a result. `subject` is the trace or study that it is about.
pub fn write(result: &impl Html, subject: &str, mut out: impl Write) -> io::Result<()> {
    let outline = result.outline(Medium::Page);
    let sections = |weight: Weight| {
        let chosen = outline.sections.iter().filter(|section| section.weight == weight);
        html! { @for section in chosen { (parts::section(section)) } }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (subject) " · mpireplay " (result.command()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (subject) } span { "A prediction by mpireplay " (result.command()) } }
                main {
                    (parts::facts(&outline.facts))
                    (sections(Weight::Failure))
                    (sections(Weight::Lead))
                    @if let Some(file) = &outline.attachment {
                        (parts::card(file.title, parts::Width::Whole, html! { pre { (file.text) } }))
                    }
                    (result.charts())
                    (sections(Weight::Detail))
                }
                div #tip role="tooltip" hidden {}
                script type="module" { (PreEscaped(TIPS)) (PreEscaped(result.scripts().concat())) }
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}
