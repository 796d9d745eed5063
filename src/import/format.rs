//! Tells from a file's first bytes, or a folder's files, which tool wrote a trace.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::ImportProblem;
use super::{dumpi, otf2};
use crate::input::{self, InputError};
use crate::trace::TraceError;

const HEAD_BYTES: u64 = 1024;
/// In a folder, only files with these extensions are looked into.
const WHOLE_TRACES: [&str; 2] = ["otf2", "meta"];
const OTHER_SIGNS: [&str; 6] = ["bin", "evt", "prv", "goal", "et", "otf"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Otf2,
    Dumpi,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The file that stands for a whole trace.
    Whole(Format),
    Part(Format),
    /// A format that is known and not read, and what to do.
    Foreign {
        name: &'static str,
        help: &'static str,
    },
    Unknown,
}

/// The format of what the user named, and its anchor or meta file. Nothing if it may be text.
pub(super) fn detect(paths: &[PathBuf]) -> Result<Option<(Format, PathBuf)>, TraceError> {
    let files = match paths {
        [folder] if folder.is_dir() => candidates(folder)?,
        // A shell's pattern may have named all the files of a trace.
        [first, ..] if kind(first) != Kind::Unknown => paths.to_vec(),
        _ => return Ok(None),
    };
    let kinds: Vec<(Kind, &PathBuf)> = files.iter().map(|file| (kind(file), file)).collect();
    let mut wholes = kinds.iter().filter_map(|(kind, file)| match kind {
        Kind::Whole(format) => Some((*format, (*file).clone())),
        _ => None,
    });
    let is_stray = |(kind, file): &(Kind, &PathBuf)| *kind == Kind::Unknown && file.is_file();
    match (wholes.next(), wholes.next()) {
        (Some((_, first)), Some((_, second))) => {
            Err(ImportProblem::Several { first, second }.help("name one of them"))
        }
        (Some((_, file)), None) if paths.len() > 1 && kinds.iter().any(is_stray) => {
            Err(ImportProblem::Joined(file).into())
        }
        (Some(whole), None) => Ok(Some(whole)),
        (None, _) => {
            kinds.iter().find_map(|(kind, file)| refusal(*kind, file)).map_or(Ok(None), Err)
        }
    }
}

fn refusal(kind: Kind, file: &Path) -> Option<TraceError> {
    let file = file.to_owned();
    Some(match kind {
        Kind::Part(Format::Otf2) => ImportProblem::Part { file, whole: "an OTF2 trace" }
            .help("name its anchor, the file that ends in .otf2"),
        Kind::Part(Format::Dumpi) => ImportProblem::Part { file, whole: "a DUMPI trace" }.help(
            "a replay needs the files of all ranks; name the .meta file that lies beside them",
        ),
        Kind::Foreign { name, help } => {
            ImportProblem::Unsupported { file, what: name.to_owned() }.help(help)
        }
        Kind::Whole(_) | Kind::Unknown => return None,
    })
}

/// The files of a folder that may stand for a whole trace, or else one that may tell what it is.
fn candidates(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    if folder.join("index.txt").is_file() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().map_err(InputError::of(folder))?;
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    // Archives made on a Mac have a hidden twin of each file.
    files.retain(|file| !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    let with = |extensions: &'static [&str]| {
        files.iter().filter(move |file| extensions.iter().any(|known| has_extension(file, known)))
    };
    let mut found: Vec<PathBuf> =
        with(&WHOLE_TRACES).chain(with(&OTHER_SIGNS).min()).cloned().collect();
    found.sort();
    Ok(found)
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// A pipe cannot be looked at twice, and the reader of text says why a file cannot be read.
fn kind(file: &Path) -> Kind {
    const RECORD: &str = "mpireplay reads OTF2, DUMPI and SimGrid's traces; record the program with `mpireplay record`";
    let mut head = Vec::new();
    let stream = file.is_file().then(|| input::open(file).ok()).flatten();
    if stream.is_none_or(|stream| stream.take(HEAD_BYTES).read_to_end(&mut head).is_err()) {
        return Kind::Unknown;
    }
    let text = String::from_utf8_lossy(&head);
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_json = first_word.starts_with('{');
    let foreign = |name| Kind::Foreign { name, help: RECORD };
    match () {
        _ if otf2::is_anchor(&head) || has_extension(file, "otf2") => Kind::Whole(Format::Otf2),
        _ if otf2::is_part(&head) => Kind::Part(Format::Otf2),
        _ if head.starts_with(dumpi::MAGIC) => Kind::Part(Format::Dumpi),
        _ if dumpi::is_meta(&text) => Kind::Whole(Format::Dumpi),
        _ if first_word == "#Paraver" => foreign("a Paraver trace"),
        _ if first_word == "num_ranks" => foreign("a GOAL schedule"),
        // These have no magic. Their names decide, unless they start as a trace of ours may.
        _ if is_json && text.contains("chakra") => foreign("a Chakra trace"),
        _ if has_extension(file, "et")
            && head.iter().any(|byte| *byte < b'\t' || *byte == 0x12) =>
        {
            foreign("a Chakra trace")
        }
        _ if has_extension(file, "otf") && first_word.contains(':') => Kind::Foreign {
            name: "a trace in OTF 1",
            help: "only its successor OTF2 is read; trace the program with Score-P, or record it with `mpireplay record`",
        },
        // The reader says best what is wrong with a file that has the right name.
        _ if has_extension(file, "meta") && text.contains('=') => Kind::Whole(Format::Dumpi),
        _ => Kind::Unknown,
    }
}
