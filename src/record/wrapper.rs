//! Compiles the C wrapper for the user's MPI library, once, into a private cache.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::error::{RecordError, RecordProblem, cannot_run, unwritable};

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("wrapper/", $name)))),*] };
}

const SOURCES: [(&str, &str); 16] = sources!(
    "wrapper.c",
    "library.h",
    "common.h",
    "clock.h",
    "threads.h",
    "log.h",
    "python.h",
    "sites.h",
    "gaps.h",
    "intercept.h",
    "requests.h",
    "groups.h",
    "others.h",
    "messages.h",
    "collectives.h",
    "files.h"
);
const BUILD: [&str; 8] =
    ["-O2", "-shared", "-fPIC", "wrapper.c", "-o", "wrapper.so", "-ldl", "-lpthread"];

/// The compiler of the library that `launcher` belongs to: `mpicc.mpich` for `mpirun.mpich`, and
/// `/opt/mpi/bin/mpicc` for `/opt/mpi/bin/mpiexec`. Otherwise plain `mpicc`.
pub(super) fn compiler_beside(launcher: &Path) -> PathBuf {
    let name = launcher.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    match name.strip_prefix("mpirun").or_else(|| name.strip_prefix("mpiexec")) {
        Some(".hydra") => launcher.with_file_name("mpicc"),
        Some(flavour) => launcher.with_file_name(format!("mpicc{flavour}")),
        None => PathBuf::from("mpicc"),
    }
}

/// The wrapper as a shared library, built with `compiler` unless the cache has it.
pub(super) fn library(compiler: &Path) -> Result<PathBuf, RecordError> {
    let cache = cache_folder()?;
    let mut private = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(true).create(&cache).map_err(unwritable(&cache))?;
    let scratch = tempfile::tempdir_in(&cache).map_err(unwritable(&cache))?;
    let write = |name: &str, text: &str| {
        let path = scratch.path().join(name);
        fs::write(&path, text).map_err(unwritable(&path))
    };

    // `mpicc` means another library after each `module load`. The header that it finds, with the
    // paths that the preprocessor notes, says which.
    SOURCES.iter().try_for_each(|(name, text)| write(name, text))?;
    write("which.c", "#include \"library.h\"\n")?;
    let header = compile(compiler, scratch.path(), &["-E", "which.c"])?;
    let scratch_name = scratch.path().file_name().unwrap_or_default().to_string_lossy();
    let mut key = DefaultHasher::new();
    (SOURCES, BUILD, env::consts::ARCH, header.replace(&*scratch_name, "")).hash(&mut key);

    let library = cache.join(format!("recorder-{:016x}.so", key.finish()));
    if !library.exists() {
        write("declared.h", &declared(&header))?;
        compile(compiler, scratch.path(), &BUILD)?;
        fs::rename(scratch.path().join("wrapper.so"), &library).map_err(unwritable(&library))?;
    }
    Ok(library)
}

/// A macro for each of MPI's names in the preprocessed `header`. The wrapper intercepts a call only
/// if the library has it.
fn declared(header: &str) -> String {
    let words = header.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let names: BTreeSet<&str> = words.filter(|word| word.starts_with("MPI")).collect();
    names.iter().map(|name| format!("#define DECLARED_{name} , LIST\n")).collect()
}

fn cache_folder() -> Result<PathBuf, RecordError> {
    env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .filter(|folder| !folder.to_string_lossy().contains([' ', ':']))
        .map(|folder| folder.join("mpireplay"))
        .ok_or_else(|| RecordError::from(RecordProblem::NoCache).help("set XDG_CACHE_HOME to one"))
}

/// Runs the compiler in `folder`, and returns its output.
fn compile(compiler: &Path, folder: &Path, arguments: &[&str]) -> Result<String, RecordError> {
    const HELP: &str = "name the C compiler of the program's MPI library with --mpicc";
    let program = match compiler.components().count() {
        1 => Ok(compiler.to_owned()),
        _ => std::path::absolute(compiler),
    };
    let output = program
        .and_then(|program| Command::new(program).args(arguments).current_dir(folder).output())
        .map_err(|cause| cannot_run(compiler)(cause).help(HELP))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let messages = messages.lines().take(20).collect::<Vec<_>>().join("\n");
    let problem = RecordProblem::Compilation { compiler: compiler.to_owned(), messages };
    Err(RecordError::from(problem).help(HELP))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compiler_follows_the_launcher() {
        for (launcher, compiler) in [
            ("mpirun", "mpicc"),
            ("mpirun.mpich", "mpicc.mpich"),
            ("/opt/mpi/bin/mpiexec", "/opt/mpi/bin/mpicc"),
            ("/opt/mpi/bin/mpiexec.hydra", "/opt/mpi/bin/mpicc"),
            ("/usr/bin/srun", "mpicc"),
        ] {
            assert_eq!(compiler_beside(Path::new(launcher)), Path::new(compiler));
        }
    }
}
