//! Output that is not yet whole, and that an interrupted program does not leave behind.
//!
//! Where the file system allows it, a draft has no name until it takes its place, so that not even
//! SIGKILL leaves it. Folders, and files on NFS or Lustre, need a name. Those are made inside a
//! [`Scratch`] folder, which is removed on the signals that ask a program to end.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PREFIX: &str = ".mpireplay-";

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file that is to replace another in one step.
pub enum Draft {
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Named(Scratch),
}

impl Draft {
    /// Starts a draft on the file system of `target`.
    pub fn create(target: &Path) -> io::Result<(File, Self)> {
        #[cfg(target_os = "linux")]
        if let Ok(file) = unnamed::create_in(folder_of(target)) {
            return Ok((file.try_clone()?, Self::Unnamed(file)));
        }
        let scratch = Scratch::folder_in(folder_of(target))?;
        Ok((File::create_new(scratch.draft())?, Self::Named(scratch)))
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => match unnamed::link(&file, target) {
                // A link cannot replace a file, but a renaming can.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    let scratch = Scratch::folder_in(folder_of(target))?;
                    unnamed::link(&file, &scratch.draft())?;
                    Self::Named(scratch).replace(target)
                }
                linked => linked,
            },
            Self::Named(scratch) => fs::rename(scratch.draft(), target),
        }
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub fn create_in(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666))?);
        // Without /proc, the file could never be given a name.
        handle(&file).metadata()?;
        Ok(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

/// A hidden folder, removed with its content when it is dropped or the program is told to end.
pub struct Scratch(PathBuf);

/// Every scratch folder that exists.
fn scratches() -> MutexGuard<'static, Vec<PathBuf>> {
    static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scratch {
    pub fn folder_in(parent: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        signals::watch();
        let mut folders = scratches();
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?.keep();
        folders.push(folder.clone());
        Ok(Self(folder))
    }

    /// The place in it for a file or a folder that is then moved out.
    pub fn draft(&self) -> PathBuf {
        self.0.join("draft")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = scratches();
        folders.retain(|folder| *folder != self.0);
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[cfg(unix)]
pub mod signals {
    use std::sync::Once;
    use std::{fs, io, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// From now on, a signal that ends the program first removes the scratch folders.
    pub fn watch() {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            if let Ok(mut signals) = Signals::new(fatal()) {
                thread::spawn(move || signals.forever().for_each(clean_up_and_die));
            }
        });
    }

    /// The signals that ask this program to end.
    pub fn fatal() -> impl Iterator<Item = i32> {
        let ignored = ignored().unwrap_or(0);
        let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
        fatal.into_iter().filter(move |signal| ignored >> (signal - 1) & 1 == 0)
    }

    /// A bit for each signal that the program was started to ignore, as by `nohup`.
    fn ignored() -> Option<u64> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    }

    fn clean_up_and_die(signal: i32) {
        // The lock is held to the end, so that no other thread makes a new folder.
        let folders = super::scratches();
        for folder in folders.iter() {
            // Another thread may still be adding files.
            let is_refilled = |error: io::Error| error.kind() == io::ErrorKind::DirectoryNotEmpty;
            while fs::remove_dir_all(folder).is_err_and(is_refilled) {}
        }
        let _ = emulate_default_handler(signal);
    }
}
