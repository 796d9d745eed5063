//! Opens any input file as UTF-8: gzip and zstd are unpacked, and a byte-order mark is honoured.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most that [`read_text`] takes, once unpacked. Traces are streamed and have no such limit.
pub const MAX_TEXT_BYTES: u64 = 1 << 30;

/// A file that cannot be read as text.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// The system or the decompressor failed.
    #[error("cannot read {}: {}", path.display(), describe(cause))]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// It holds NUL bytes.
    #[error("{} is a binary file, or UTF-16 without a byte-order mark; expected text", .0.display())]
    Binary(PathBuf),
    /// It is over [`MAX_TEXT_BYTES`].
    #[error("{} is over the limit of 1 GiB for this kind of file", .0.display())]
    TooLarge(PathBuf),
}

impl InputError {
    /// For `map_err`: blames `path` for an I/O error.
    pub fn of(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |cause| Self::Unreadable { path: path.to_owned(), cause }
    }
}

fn describe(cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => "the compressed file is cut off".to_owned(),
        _ => cause.to_string(),
    }
}

/// A stream of the file's text.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>, InputError> {
    let unpack = || -> io::Result<Box<dyn Read + Send>> {
        let mut file = BufReader::new(File::open(path)?);
        Ok(match file.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(file)?)
            }
            _ => Box::new(file),
        })
    };
    let bytes = unpack().map_err(InputError::of(path))?;
    // Only UTF-16 goes through the decoder's buffer, but every file pays for clearing it.
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build_with_buffer(bytes, [0; 512]);
    Ok(Box::new(text.map_err(InputError::of(path))?))
}

/// The whole text of a file. Bytes that are not UTF-8, as in old comments, become U+FFFD.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut stream = open(path)?.take(MAX_TEXT_BYTES + 1);
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        let block = stream.by_ref().take(1 << 20).read_to_end(&mut bytes);
        match block.map_err(InputError::of(path))? {
            0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ if bytes[start..].contains(&0) => return Err(InputError::Binary(path.to_owned())),
            _ if stream.limit() == 0 => return Err(InputError::TooLarge(path.to_owned())),
            _ => {}
        }
    }
}

/// What some editors put at the start of a file.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The lines of `text`, whichever of LF, CRLF and CR ends them, and without the byte-order marks of
/// files that were joined.
pub fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(|line| line.trim_start_matches(BYTE_ORDER_MARK))
}
