//! Where a written trace goes: one file, compressed or not, or a folder with a file for each rank.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mpireplay::trace::WriteError;

use super::destination::Output;
use super::drafts::{Scratch, folder_of};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct TraceOutputArgs {
    /// The file to write, compressed if it ends in .gz or .zst [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Make --output a new folder, with a file for each rank and an index.txt
    #[arg(long, requires = "output")]
    split: bool,
}

impl TraceOutputArgs {
    /// Saves a trace of `ranks`, whose lines `write` gives, without replacing any of `inputs`.
    pub fn write(
        &self,
        ranks: u32,
        inputs: &[PathBuf],
        write: impl Fn(Range<u32>, &mut dyn Write) -> Result<(), WriteError>,
    ) -> Result<()> {
        match &self.output {
            Some(folder) if self.split => write_folder(folder, ranks, write),
            path => write_file(path.as_deref(), inputs, |out| write(0..ranks, out)),
        }
    }
}

/// Writes a trace to standard output or to a file.
fn write_file(
    path: Option<&Path>,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
) -> Result<()> {
    let mut out = Output::open(path, inputs)?;
    match write(&mut out) {
        Ok(()) => out.finish(Ok(())),
        Err(WriteError::Io(error)) => out.finish(Err(error)),
        Err(refusal) => Err(refusal.into()),
    }
}

/// Makes a new folder with a file for each rank and an index. It appears whole or not at all.
fn write_folder(
    folder: &Path,
    ranks: u32,
    write: impl Fn(Range<u32>, &mut dyn Write) -> Result<(), WriteError>,
) -> Result<()> {
    let failed = || format!("cannot write {}", folder.display());
    if folder.read_dir().map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        bail!("{} exists already; name a new folder", folder.display());
    }
    let scratch = Scratch::folder_in(folder_of(folder)).with_context(failed)?;
    let draft = scratch.draft();
    std::fs::create_dir(&draft).with_context(failed)?;
    let mut index = String::new();
    for rank in 0..ranks {
        let name = format!("rank-{rank}.txt");
        write(rank..rank + 1, &mut std::fs::File::create(draft.join(&name)).with_context(failed)?)?;
        index.push_str(&name);
        index.push('\n');
    }
    std::fs::write(draft.join("index.txt"), index)
        .and_then(|()| std::fs::rename(&draft, folder))
        .with_context(failed)
}
