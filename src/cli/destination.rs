//! A file is replaced whole or not at all, never if it is an input or is protected, and compressed
//! if its name says so. A stream is written through.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flate2::write::GzEncoder;

use super::drafts::{Draft, folder_of};

/// The endings of formats that no command writes. Other programs would be misled by such a name.
const FOREIGN: [&str; 26] = [
    "7z", "arrow", "avro", "bz2", "db", "docx", "feather", "h5", "hdf5", "lz4", "nc", "npy", "npz",
    "ods", "parquet", "pdf", "pkl", "png", "sqlite", "svg", "tsv", "xls", "xlsx", "xz", "yaml",
    "zip",
];
/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

/// The ending that tells what a file holds, in lower case: `json` for `a.json` and `a.JSON.gz`.
pub fn ending(path: &Path) -> Option<String> {
    let is_packed = path.extension().is_some_and(|last| last == "gz" || last == "zst");
    let name = if is_packed { Path::new(path.file_stem()?) } else { path };
    Some(name.extension()?.to_str()?.to_ascii_lowercase())
}

/// `path`, and each path that it leads to through symbolic links.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// The open descriptor that `path` stands for, as /dev/stdout and /dev/fd/3 do, or the file that
/// the shell has sent standard output or error to. Others write there before and after us.
#[cfg(unix)]
fn inherited(path: &Path) -> Option<File> {
    use std::os::unix::fs::MetadataExt;

    let duplicate = |number: i32| filedescriptor::FileDescriptor::dup(&number).ok()?.as_file().ok();
    let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
    let wanted = identity(path.metadata().ok()?);
    let descriptors = Path::new("/dev/fd").canonicalize().ok();
    let named = links(path)
        .filter(|link| folder_of(link).canonicalize().ok() == descriptors)
        .find_map(|link| link.file_name()?.to_str()?.parse().ok());
    let mut open = named.into_iter().chain([1, 2]).filter_map(duplicate);
    open.find(|file| file.metadata().is_ok_and(|file| identity(file) == wanted))
}

#[cfg(not(unix))]
fn inherited(_: &Path) -> Option<File> {
    None
}

/// A writer that may have more to write at the end.
trait Stream: Write {
    fn close(&mut self) -> io::Result<()> {
        self.flush()
    }
}

impl Stream for io::Stderr {}
impl Stream for io::StdoutLock<'_> {}
impl Stream for File {}

impl Stream for GzEncoder<File> {
    fn close(&mut self) -> io::Result<()> {
        self.try_finish()
    }
}

impl Stream for zstd::Encoder<'_, File> {
    fn close(&mut self) -> io::Result<()> {
        self.do_finish()
    }
}

fn stream_into(file: File, name: &Path) -> io::Result<Box<dyn Stream>> {
    Ok(match name.extension().and_then(|ending| ending.to_str()) {
        Some("gz") => Box::new(GzEncoder::new(file, flate2::Compression::new(3))),
        Some("zst") => Box::new(zstd::Encoder::new(file, 0)?),
        _ => Box::new(file),
    })
}

/// Standard output, or a file that takes its place only when [`Output::finish`] is called.
pub struct Output {
    writer: BufWriter<Box<dyn Stream>>,
    path: Option<PathBuf>,
    draft: Option<Draft>,
}

impl Output {
    fn new(stream: Box<dyn Stream>, path: Option<PathBuf>, draft: Option<Draft>) -> Self {
        Self { writer: BufWriter::with_capacity(64 << 10, stream), path, draft }
    }

    pub fn stderr() -> Self {
        Self::new(Box::new(io::stderr()), None, None)
    }

    pub fn stdout() -> Self {
        Self::new(Box::new(io::stdout().lock()), None, None)
    }

    /// The file at `path`, or else standard output.
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        path.map_or_else(|| Ok(Self::stdout()), |path| Self::create(path, inputs))
    }

    /// Starts to write `path`, which must be none of `inputs`.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let failed = || format!("cannot write {}", path.display());
        if let Some(ending) = ending(path).filter(|ending| FOREIGN.contains(&ending.as_str())) {
            bail!("{}: mpireplay writes no .{ending} files; see --help for its formats", failed());
        }
        let (target, existing) = (Self::target(path), path.metadata().ok());
        let is_target = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == target);
        if path.is_file() && inputs.iter().any(is_target) {
            bail!("{} is an input, and will not be overwritten", path.display());
        }
        if Self::is_stream(path) {
            let file = inherited(path).map_or_else(|| File::create(path), Ok);
            let stream = file.and_then(|file| stream_into(file, path)).with_context(failed)?;
            return Ok(Self::new(stream, Some(path.to_owned()), None));
        }
        if let Some(existing) = &existing {
            // Replacing a file takes only the right to write its folder, and root may write anything.
            File::options().write(true).open(path).with_context(failed)?;
            if existing.permissions().readonly() {
                bail!("{}: it is read-only", failed());
            }
        }
        let (file, draft) = Draft::create(&target).with_context(failed)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions()).with_context(failed)?;
        }
        Ok(Self::new(stream_into(file, path).with_context(failed)?, Some(target), Some(draft)))
    }

    /// Whether `path` is a device, a pipe or an open descriptor, none of which may be replaced.
    pub fn is_stream(path: &Path) -> bool {
        path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
            || inherited(path).is_some()
    }

    /// The file that writing to `path` would replace or make.
    pub fn target(path: &Path) -> PathBuf {
        path.canonicalize().ok().or_else(|| links(path).last()).unwrap_or_default()
    }

    /// Makes sure, before the work, that `paths` differ and that [`Self::create`] will take each.
    pub fn check(paths: &[Option<&Path>], inputs: &[PathBuf]) -> Result<()> {
        let mut targets = Vec::new();
        // Opening a pipe twice would tell its reader that nothing comes.
        for path in paths.iter().flatten().filter(|path| !Self::is_stream(path)) {
            Self::create(path, inputs)?;
            let target = Self::target(path);
            let target =
                (folder_of(&target).canonicalize()?, target.file_name().map(OsStr::to_owned));
            if targets.contains(&target) {
                bail!("{} is named for two outputs", path.display());
            }
            targets.push(target);
        }
        Ok(())
    }

    /// Has `write` write all that there is, and finishes.
    pub fn fill(mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        let written = write(&mut self);
        self.finish(written)
    }

    /// Puts the file in place, if the writing that `written` reports went well.
    pub fn finish(mut self, written: io::Result<()>) -> Result<()> {
        let closed =
            written.and_then(|()| self.writer.flush()).and_then(|()| self.writer.get_mut().close());
        let done = closed.and_then(|()| match (self.draft, &self.path) {
            (Some(draft), Some(path)) => draft.replace(path),
            _ => Ok(()),
        });
        match (done, self.path) {
            // Whoever reads our output has seen enough, which does not change the exit status.
            (Err(error), _) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            (done, path) => done.with_context(|| {
                format!(
                    "cannot write {}",
                    path.as_deref().unwrap_or(Path::new("the result")).display()
                )
            }),
        }
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
