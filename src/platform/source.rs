//! The text of a platform file or a hostfile.

use std::path::PathBuf;

use crate::diagnostic::SourceLine;

/// The text of a file, kept to show the line at fault when a replay meets it.
#[derive(Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn line(&self, offset: usize) -> SourceLine {
        SourceLine::at_offset(&self.path, &self.text, offset)
    }

    /// Each line with its end, and the offset at which it starts.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.split_inclusive(['\n', '\r']).scan(0, |end, line| {
            *end += line.len();
            Some((*end - line.len(), line))
        })
    }
}

/// A SimGrid option that a platform file sets.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfigEntry {
    /// As written: not yet checked, and perhaps in an old spelling.
    pub name: String,
    /// As written.
    pub value: String,
    /// The line that sets it, if one does.
    pub line: Option<SourceLine>,
}
