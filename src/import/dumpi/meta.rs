//! The meta file: lines of `key=value` that say how many ranks there are, and name their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::SourceLine;
use crate::import::error::ImportProblem;
use crate::input::{self, InputError};
use crate::trace::{TraceError, TraceProblem, limits};

const KEYS: [&str; 3] = ["hostname=", "numprocs=", "fileprefix="];

/// Whether a file that starts with this text is a meta file.
pub(in crate::import) fn is_meta(head: &str) -> bool {
    let is_setting = |line: &str| KEYS.iter().any(|key| line.starts_with(key));
    head.lines().filter(|line| is_setting(line.trim_start())).count() >= 2
}

/// The file of each rank; at least one.
pub(super) fn rank_files(meta: &Path) -> Result<Vec<PathBuf>, TraceError> {
    let text = input::read_text(meta)?;
    let setting = |key: &str| {
        let mut lines = (1..).zip(text.lines());
        lines.find_map(|(number, line)| Some((number, line, line.trim().strip_prefix(key)?.trim())))
    };
    let count = setting("numprocs=");
    let ranks = count.and_then(|(.., value)| value.parse().ok());
    let ranks = ranks.filter(|ranks| (1..=limits::RANKS).contains(ranks)).ok_or_else(|| {
        let found = count.map(|(.., value)| crate::diagnostic::excerpt(value));
        TraceError::from(TraceProblem::Expected {
            expected: "`numprocs=` and the number of ranks",
            found,
        })
        .at(count.map(|(number, line, _)| SourceLine::new(meta, number, line)))
    })?;

    // People move and rename traces, so the meta file's own name may be the better guide.
    let stated = setting("fileprefix=").and_then(|(.., path)| path.rsplit('/').next());
    let stem = meta.file_stem().unwrap_or_default().to_string_lossy();
    let (mut prefix, mut files) = (&*stem, files_beside(meta, &stem)?);
    if let Some(stated) = stated.filter(|_| files.is_empty()) {
        (prefix, files) = (stated, files_beside(meta, stated)?);
    }
    let file_of = |rank: u32| {
        files.remove(&rank).ok_or_else(|| {
            let file = meta.with_file_name(format!("{prefix}-{rank:04}.bin"));
            ImportProblem::MissingRank { writer: "DUMPI".into(), rank, file }
                .help("a replay needs the files of all ranks, beside the meta file")
        })
    };
    (0..ranks).map(file_of).collect()
}

/// The files named `PREFIX-RANK.bin`, with any number of digits.
fn files_beside(meta: &Path, prefix: &str) -> Result<BTreeMap<u32, PathBuf>, InputError> {
    let folder = Path::new(".").join(meta).with_file_name("");
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().map_err(InputError::of(&folder))? {
        let name = entry.map_err(InputError::of(&folder))?.file_name();
        let digits = name
            .to_str()
            .and_then(|name| name.strip_prefix(prefix)?.strip_prefix('-')?.strip_suffix(".bin"));
        files.extend(
            digits.and_then(|digits| Some((digits.parse().ok()?, meta.with_file_name(&name)))),
        );
    }
    Ok(files)
}
