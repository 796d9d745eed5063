//! Damages a copy of one of the traces in `tests/imported`, and reads, checks and replays it.
//!
//! Such a trace is several files that refer to one another, which random bytes would never be.

use std::fs;
use std::path::{Path, PathBuf};

use mpireplay::scenario::Settings;
use mpireplay::study;
use mpireplay::trace::ReadOptions;

/// Which file, where in it, how many bytes to take out, and what to put there.
pub type Splice = (u8, u16, u8, Vec<u8>);

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("the samples").flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Returns the files of the copy.
fn copy(from: &Path, to: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in entries(from) {
        let copied = to.join(entry.file_name().expect("a name"));
        if entry.is_dir() {
            fs::create_dir(&copied).expect("a scratch folder");
            files.extend(copy(&entry, &copied));
        } else {
            fs::copy(&entry, &copied).expect("a scratch file");
            files.push(copied);
        }
    }
    files
}

/// `sample` picks among the traces that have a file with this extension.
pub fn check(extension: &str, sample: u8, splices: Vec<Splice>) {
    let mut samples = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/imported"));
    let fits = |file: &PathBuf| file.extension().is_some_and(|own| own == extension);
    samples.retain(|sample| sample.is_dir() && entries(sample).iter().any(fits));
    let folder = tempfile::tempdir().expect("a scratch folder");
    let files = copy(&samples[usize::from(sample / 2) % samples.len()], folder.path());
    for (file, offset, removed, inserted) in splices {
        let file = &files[usize::from(file) % files.len()];
        let mut bytes = fs::read(file).expect("a scratch file");
        let start = usize::from(offset) % (bytes.len() + 1);
        // Most splices keep the length, so that what follows them is still understood.
        let removed = if removed < 192 { inserted.len() } else { usize::from(removed - 192) };
        bytes.splice(start..bytes.len().min(start + removed), inserted);
        fs::write(file, bytes).expect("a scratch file");
    }
    let options = ReadOptions { skip_unmodelled: sample % 2 == 1, ..ReadOptions::default() };
    let _ = study::check(&[folder.path().into()], &options, &Settings::default());
}
