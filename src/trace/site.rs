//! Where in the traced program an action comes from.

use std::fmt;

use serde::{Deserialize, Serialize};

index_vec::define_index_type! {
    /// The number of a [`Site`] in its trace. Ranks share the numbers of equal sites.
    pub struct SiteId = u32;
}

index_vec::define_index_type! {
    /// The number of a phase, a named stretch of the program, in its trace.
    pub struct PhaseId = u32;
}

/// A place in the traced program.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The function or symbol that holds it.
    pub function: Option<String>,
    /// Where it is.
    pub position: Position,
}

/// As much as is known of where a site is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Position {
    /// In the source code.
    Source {
        /// The source file.
        file: String,
        /// Counted from 1.
        line: u32,
    },
    /// In a binary that has no debug information.
    Binary {
        /// The executable or shared library.
        library: String,
        /// Bytes from its start.
        offset: u64,
    },
    /// Only the function is known.
    #[default]
    Unknown,
}

/// `FILE:LINE`, or else `LIBRARY+0xOFFSET`, or else the function.
impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.position {
            Position::Source { file, line } => write!(out, "{file}:{line}"),
            Position::Binary { library, offset } => write!(out, "{library}+{offset:#x}"),
            Position::Unknown => out.write_str(self.function.as_deref().unwrap_or("unknown")),
        }
    }
}
