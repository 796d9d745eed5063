//! The anchor: the small file that a user names, and that says how the others are stored.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use nom::Parser;
use nom::bytes::complete::{tag, take};
use nom::combinator::cond;
use nom::multi::length_count;
use nom::number::complete::{u8 as byte, u32 as plain_u32};

use super::encoding::{Order, Parsed, text};
use crate::import::error::{ImportProblem, cut_off, damaged};
use crate::input::InputError;
use crate::trace::TraceError;

/// The library allows no larger chunk, and no anchor comes near this either.
const LARGEST_CHUNK: u64 = 16 << 20;
const MAGIC_BYTES: usize = 7;
/// Where the sizes of chunks stand.
const CHUNK_SIZES_OFFSET: u64 = 12;

#[derive(Debug)]
pub(super) struct Anchor {
    pub path: PathBuf,
    pub event_chunk_bytes: u64,
    pub definition_chunk_bytes: u64,
    /// The tracer and its version, if it gives them.
    pub creator: String,
    substrate: u8,
    compression: u8,
    properties: Vec<(String, String)>,
}

/// Whether a file that starts with these bytes is an anchor.
pub(in crate::import) fn is_anchor(head: &[u8]) -> bool {
    magic(head).is_ok()
}

/// Whether a file that starts with these bytes may hold definitions or events.
pub(in crate::import) fn is_part(head: &[u8]) -> bool {
    Order::mark(head).is_ok()
}

fn magic(input: &[u8]) -> Parsed<'_, Order> {
    (Order::mark, tag(&b"OTF2\0"[..])).map(|(order, _)| order).parse(input)
}

impl Anchor {
    pub fn read(path: &Path) -> Result<Self, TraceError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LARGEST_CHUNK).read_to_end(&mut bytes))
            .map_err(InputError::of(path))?;
        if bytes.len() >= MAGIC_BYTES && !is_anchor(&bytes) {
            return Err(damaged(path, 0, "it does not start as an OTF2 anchor does"));
        }
        let (_, anchor) =
            Self::parse(path, &bytes).map_err(|_| cut_off(path, bytes.len() as u64))?;
        let unsupported =
            |what: &str| ImportProblem::Unsupported { file: path.to_owned(), what: what.into() };
        let chunks = [anchor.event_chunk_bytes, anchor.definition_chunk_bytes];
        match (anchor.substrate, anchor.compression) {
            (2, _) => Err(unsupported("an OTF2 trace in SIONlib containers")
                .help("trace the run again with SCOREP_TRACING_USE_SION=false")),
            (3, _) => Err(unsupported("an OTF2 trace that was written without files").into()),
            (_, 2) => Err(unsupported("an OTF2 trace compressed with zlib")
                .help("trace the run again with SCOREP_TRACING_COMPRESS=false")),
            (1, 1) if chunks.iter().all(|bytes| (1..=LARGEST_CHUNK).contains(bytes)) => Ok(anchor),
            _ => Err(damaged(path, CHUNK_SIZES_OFFSET, "no trace is stored as the anchor says")),
        }
    }

    fn parse<'a>(path: &Path, input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, (order, version, _other_versions)) = (magic, byte, take(4u8)).parse(input)?;
        let plain = |input| order.plain(input);
        let (input, (event_chunk_bytes, definition_chunk_bytes, substrate, compression)) =
            (plain, plain, byte, byte).parse(input)?;
        let (input, (_locations, _definitions, _machine, creator, _description)) =
            (plain, plain, text, text, text).parse(input)?;
        let (input, properties) =
            cond(version >= 2, length_count(plain_u32(order.0), (text, text))).parse(input)?;
        let anchor = Self {
            path: path.to_owned(),
            event_chunk_bytes,
            definition_chunk_bytes,
            creator,
            substrate,
            compression,
            properties: properties.unwrap_or_default(),
        };
        Ok((input, anchor))
    }

    /// Whether the tracer says that messages may be missing.
    pub fn doubts_messages(&self) -> bool {
        self.properties.iter().any(|(name, value)| {
            name == "OTF2::MPI_COMMUNICATION_COMPLETE" && value.eq_ignore_ascii_case("false")
        })
    }

    pub fn global_definitions(&self) -> PathBuf {
        self.path.with_extension("def")
    }

    pub fn local_definitions(&self, location: u64) -> PathBuf {
        self.path.with_extension("").join(format!("{location}.def"))
    }

    pub fn events(&self, location: u64) -> PathBuf {
        self.path.with_extension("").join(format!("{location}.evt"))
    }
}
