//! What is said on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use mpireplay::words::printable;

/// Says `heading: message`. Names in either cannot command the terminal.
pub fn say(heading: impl Display, message: impl Display) {
    let lines: Vec<String> = format!("{heading}: {message}").lines().map(printable).collect();
    // With standard error gone, the exit status is all that can be said.
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

pub fn warn(message: impl Display) {
    say("warning", message);
}

/// Tells an error with its causes.
pub fn complain(error: &anyhow::Error) {
    say("error", format_args!("{error:#}"));
}
