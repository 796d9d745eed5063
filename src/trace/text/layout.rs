//! From what the user named to the files that hold actions: merged files, indexes and folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{Field, Fields};
use super::header::{TITLE_LINES, words_of_header};
use super::verb::Verb;
use crate::diagnostic::SourceLine;
use crate::input::{self, InputError};
use crate::trace::error::{TraceError, TraceProblem};
use crate::trace::source::lines::{for_each_line, split_owner};

/// For more files than this, one listing of their folder is cheaper than asking after each.
const ENTRIES_WORTH_LISTING: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// The files that hold actions, each once.
    pub files: Vec<PathBuf>,
    /// The indexes that list them.
    pub indexes: Vec<PathBuf>,
    /// Whether they are all the files of a folder, where no order is known, and copies may lie about.
    pub is_folder: bool,
}

pub(super) fn find_files(paths: &[PathBuf]) -> Result<Layout, TraceError> {
    let (mut files, mut indexes) = (Vec::new(), Vec::new());
    for path in paths {
        if path.is_dir() {
            files.extend(folder(path, &mut indexes)?);
        } else if is_trace(path)? {
            files.push(path.clone());
        } else {
            files.extend(index(path)?);
            indexes.push(path.clone());
        }
    }
    let mut seen = FxHashSet::default();
    // One index spells a file one way, and has too many entries to ask the system about each.
    let identity = |file: &PathBuf| {
        let canonical = (paths.len() > 1).then(|| file.canonicalize().ok()).flatten();
        canonical.unwrap_or_else(|| file.clone())
    };
    files.retain(|file| seen.insert(identity(file).into_os_string()));
    let is_folder = indexes.is_empty() && paths.iter().any(|path| path.is_dir());
    Ok(Layout { files, indexes, is_folder })
}

/// The first two words of a line, if it has any.
fn first_words(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (first, rest) = split_owner(line)?;
    Some((first, Fields::split_name(&line[rest]).0))
}

/// Whether a line is a rank's number and more, as no title is.
pub(super) fn is_action(line: &[u8]) -> bool {
    first_words(line).is_some_and(|(first, second)| {
        first.iter().all(u8::is_ascii_digit) && Verb::from_name(second).is_some()
    })
}

/// Whether a file holds actions, as opposed to names of files. A pipe cannot be looked at twice,
/// so it is taken for a trace.
pub(in crate::trace) fn is_trace(path: &Path) -> Result<bool, TraceError> {
    let (mut verdict, mut lines) = (true, 0);
    if path.metadata().map_err(InputError::of(path))?.is_file() {
        for_each_line(path, |_, line| {
            let Some((first, second)) = first_words(line) else { return true };
            let names_file = || resolve(path, &String::from_utf8_lossy(second)).is_some();
            // After a rank's number, an unknown word is a bad action, and is reported as one.
            let numbered = matches!(Field::new(first), Field::Integer(_)) && !second.is_empty();
            let starts_trace = || Verb::from_name(second).is_some() || (numbered && !names_file());
            verdict = words_of_header(line).is_some() || (lines == 0 && starts_trace());
            lines += 1;
            !verdict && lines <= TITLE_LINES
        })?;
    }
    Ok(verdict)
}

/// Every file of a folder or, if it has other files too, those that its one index lists.
fn folder(path: &Path, used_indexes: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>, TraceError> {
    let mut files = Vec::new();
    for entry in path.read_dir().map_err(InputError::of(path))? {
        let entry = entry.map_err(InputError::of(path))?;
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file()) || !entry.path().is_dir();
        if is_file && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(entry.path());
        }
    }
    // Shorter names first, so that `rank-2` comes before `rank-10`.
    files.sort_by(|a, b| {
        (a.as_os_str().len(), a.as_os_str()).cmp(&(b.as_os_str().len(), b.as_os_str()))
    });
    let others: Vec<&PathBuf> =
        files.iter().filter(|file| matches!(is_trace(file), Ok(false))).collect();
    let mut indexes = others.iter().filter_map(|other| Some((*other, index(other).ok()?)));
    match (others.first(), indexes.next(), indexes.next()) {
        (None, ..) => Ok(files),
        (_, Some((index, listed)), None) => {
            used_indexes.push(index.clone());
            Ok(listed)
        }
        (Some(stray), ..) => Err(TraceProblem::Stray((*stray).clone())
            .help("name the index, or the rank files themselves")),
    }
}

/// The files that an index lists. They must all be found in one way, the first that finds any:
/// where one is missing, a file of that name elsewhere is of another recording.
fn index(path: &Path) -> Result<Vec<PathBuf>, TraceError> {
    let text = input::read_text(path)?;
    let entries: Vec<(u64, &str)> = (1..)
        .zip(input::lines(&text).map(str::trim))
        .filter(|(_, entry)| !entry.is_empty() && !entry.starts_with('#'))
        .collect();
    let paths = || entries.iter().map(|(_, entry)| Path::new(entry));
    let has_relative = paths().any(Path::is_relative);
    let is_left_as_it_is = |entry: &Path| has_relative && entry.is_absolute();

    let mut disk = Disk { lists: entries.len() > ENTRIES_WORTH_LISTING, ..Disk::default() };
    let finds_any = |way: &Way| {
        paths().any(|entry| !is_left_as_it_is(entry) && disk.has_listed(&way.apply(path, entry)))
    };
    let way = Way::all(paths().next()).find(finds_any).unwrap_or(Way::BesideList);
    let find = |&(number, entry): &(u64, &str)| {
        let way = if is_left_as_it_is(Path::new(entry)) { Way::AsWritten } else { way };
        let file = way.apply(path, Path::new(entry));
        if disk.has_listed(&file) || file.is_file() {
            return Ok(file);
        }
        let error =
            TraceError::from(TraceProblem::MissingEntry).at(SourceLine::new(path, number, entry));
        Err(match resolve(path, entry) {
            Some(other) => error.help(format!(
                "{} is missing; {} is not with the other files, and may be of another recording",
                file.display(),
                other.display()
            )),
            None => error,
        })
    };
    entries.iter().map(find).collect()
}

/// Where an entry of a list is looked for. Batsim's entries are relative to the list and SimGrid's to
/// the working directory, while SimGrid's recorder repeats the folder that it wrote to.
#[derive(Debug, Clone, Copy)]
enum Way {
    BesideList,
    AsWritten,
    /// Beside the list, without so many leading folders.
    Shortened(usize),
}

impl Way {
    /// Those to try for entries like this one, in order.
    fn all(entry: Option<&Path>) -> impl Iterator<Item = Self> + use<> {
        let depth = entry.map_or(0, |entry| entry.components().count());
        [Self::BesideList, Self::AsWritten].into_iter().chain((1..depth).map(Self::Shortened))
    }

    fn apply(self, list: &Path, entry: &Path) -> PathBuf {
        let folder = list.parent().unwrap_or(Path::new(""));
        match self {
            Self::BesideList => folder.join(entry),
            Self::AsWritten => entry.to_owned(),
            Self::Shortened(dropped) => {
                folder.join(entry.components().skip(dropped).collect::<PathBuf>())
            }
        }
    }
}

/// The file that a lone `entry` names in `list`.
pub(in crate::trace) fn resolve(list: &Path, entry: &str) -> Option<PathBuf> {
    let entry = Path::new(entry);
    Way::all(Some(entry)).map(|way| way.apply(list, entry)).find(|path| path.is_file())
}

/// Tells which files exist.
#[derive(Default)]
struct Disk {
    /// Whether it goes by listings of folders.
    lists: bool,
    listings: FxHashMap<OsString, FxHashSet<OsString>>,
}

impl Disk {
    fn has_listed(&mut self, file: &Path) -> bool {
        let (true, Some(folder), Some(name)) = (self.lists, file.parent(), file.file_name()) else {
            return file.is_file();
        };
        let list = || {
            let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
            let is_file = |entry: &std::fs::DirEntry| {
                entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file()
            };
            entries.filter(is_file).map(|entry| entry.file_name()).collect()
        };
        self.listings.entry(folder.into()).or_insert_with(list).contains(name)
    }
}
