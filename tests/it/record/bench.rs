//! A folder in which to compile, record and replay a program of `tests/programs`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

#[derive(Debug, Clone, PartialEq)]
pub struct Library {
    /// Its commands, with `{}` for `mpicc` or `mpirun`.
    commands: String,
    /// Shared memory and loopback alone, with more ranks than cores.
    pub options: &'static str,
    /// Where it is installed, unless that is with the system.
    prefix: Option<String>,
}

const OPEN_MPI: &str = "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader \
                        --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";
const MPICH: &str = "-genv UCX_TLS self,sm";

impl Library {
    pub fn command(&self, name: &str) -> String {
        self.commands.replace("{}", name)
    }
}

pub fn open_mpi() -> Library {
    Library { commands: "{}.openmpi".into(), options: OPEN_MPI, prefix: None }
}

pub fn mpich() -> Library {
    Library { commands: "{}.mpich".into(), options: MPICH, prefix: None }
}

/// The system's two libraries.
pub fn both() -> [Library; 2] {
    [open_mpi(), mpich()]
}

fn installed(variable: &str, options: &'static str) -> Option<Library> {
    let prefix = env::var(variable).ok()?;
    Some(Library { commands: format!("{prefix}/bin/{{}}"), options, prefix: Some(prefix) })
}

pub fn open_mpi_5() -> Option<Library> {
    installed("OPEN_MPI_5", "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm")
}

pub fn mpich_5() -> Option<Library> {
    installed("MPICH_5", MPICH)
}

/// The system's libraries, and those whose folders `OPEN_MPI_5` and `MPICH_5` name.
pub fn every_library() -> Vec<Library> {
    both().into_iter().chain(open_mpi_5()).chain(mpich_5()).collect()
}

/// Ranks spin while they wait, so two jobs at once take far longer than one after the other.
static ONE_JOB_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Bench {
    pub library: Library,
    pub folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

impl Bench {
    pub fn new(library: &Library) -> Self {
        let _turn = ONE_JOB_AT_A_TIME.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        Self { library: library.clone(), folder: tempfile::tempdir().unwrap(), _turn }
    }

    /// Copies `name` here, and compiles it as `./program` if it needs that.
    pub fn with(library: &Library, name: &str, flags: &[&str]) -> Self {
        let bench = Self::new(library);
        fs::copy(source(name), bench.path(name)).unwrap();
        let compiler = match name.rsplit('.').next() {
            Some("c") => "mpicc",
            Some("F90") => "mpifort",
            _ => return bench,
        };
        let mut compile = bench.command(&library.command(compiler));
        let output = compile.args(flags).args([name, "-o", "program"]).output().unwrap();
        assert!(output.status.success(), "{library:?}: {}", stderr(&output));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.envs(self.library.prefix.iter().map(|at| ("LD_LIBRARY_PATH", format!("{at}/lib"))));
        command.env("OMPI_CC", "gcc").env("MPICH_CC", "gcc").env_remove("OMP_WAIT_POLICY");
        command
    }

    pub fn mpireplay(&self, line: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_mpireplay"));
        command.args(line.split_whitespace());
        command
    }

    pub fn recorder(&self, flags: &str, ranks: u32, program: &str) -> Command {
        let (launcher, options) = (self.library.command("mpirun"), self.library.options);
        self.mpireplay(&format!(
            "record -o t {flags} -- {launcher} {options} -np {ranks} {program}"
        ))
    }

    pub fn record(&self, flags: &str, ranks: u32, program: &str) -> Output {
        let mut recorder = assert_cmd::Command::from(self.recorder(flags, ranks, program));
        recorder.timeout(Duration::from_secs(300)).output().unwrap()
    }

    pub fn record_whole(&self, ranks: u32, program: &str) -> Output {
        let output = self.record("--force", ranks, program);
        assert!(output.status.success(), "{:?}: {output:?}", self.library);
        output
    }

    pub fn json(&self, line: &str) -> Value {
        let output = self.mpireplay(&format!("{line} --format json")).output().unwrap();
        assert!(output.status.success(), "{:?}: {}", self.library, stderr(&output));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn replay(&self) -> Value {
        self.json("run t")
    }

    pub fn text(&self, rank: u32) -> String {
        fs::read_to_string(self.path(&format!("t/rank-{rank}.txt"))).unwrap()
    }

    /// The calls of a rank after `init`, without the rank, the sites and what measures time.
    pub fn lines(&self, rank: u32) -> Vec<String> {
        const LEFT_OUT: [&str; 6] =
            ["compute", "sleep", "site", "measured", "approximation", "init"];
        let call = |line: &str| {
            let words = line.split(' ').skip(1).filter(|word| !word.starts_with("at="));
            words.collect::<Vec<_>>().join(" ")
        };
        let is_kept = |call: &String| !LEFT_OUT.contains(&call.split(' ').next().unwrap());
        self.text(rank).lines().skip(1).map(call).filter(is_kept).collect()
    }

    pub fn assert_refused(&self, reason: &str) {
        let output = self.mpireplay("run t").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains(reason), "{}", stderr(&output));
    }

    /// The names in the recording's folder, hidden ones too.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("t")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// The kinds of a result's approximations.
pub fn approximations(result: &Value) -> Vec<&str> {
    let listed = result["approximations"].as_array().unwrap();
    listed.iter().map(|approximation| approximation["kind"].as_str().unwrap()).collect()
}

/// Whether a poll finds its message at once depends on the machine, and the replay has no algorithms
/// of their own for intercommunicators. Nothing else may be assumed.
pub fn assert_nothing_else_assumed(result: &Value) {
    assert!(
        approximations(result).iter().all(|kind| ["polling", "intercommunicator"].contains(kind)),
        "{}",
        result["approximations"]
    );
}
