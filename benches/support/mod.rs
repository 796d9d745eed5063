//! Measuring whole processes, for the benchmarks that do.
//!
//! A child's peak memory starts from that of this process, so no trace is ever held here.

use std::fmt;
use std::io::{Seek, read_to_string};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub const MPIREPLAY: &str = env!("CARGO_BIN_EXE_mpireplay");

/// One run of a program that succeeded.
pub struct Run {
    /// User and system time, of the process and its children.
    pub cpu: Duration,
    /// That of the largest of those processes.
    pub peak: Memory,
    /// Its standard output and its standard error.
    pub log: String,
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub bytes: u64,
}

impl fmt::Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.0} MB", self.bytes as f64 / 1e6)
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Result<Self> {
        // A file, unlike a pipe, never fills up while nobody reads it.
        let mut file = tempfile::tempfile()?;
        command.stdout(file.try_clone()?).stderr(file.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        file.rewind()?;
        let log = read_to_string(file)?;
        ensure!(status.success(), "{command:?} failed:\n{log}");
        let peak = Memory { bytes: rusage.maxrss };
        Ok(Self { cpu: rusage.utime + rusage.stime, peak, log })
    }

    /// The one of middling CPU time. There must be at least one.
    pub fn median(mut runs: Vec<Self>) -> Self {
        runs.sort_by_key(|run| run.cpu);
        runs.swap_remove(runs.len() / 2)
    }
}

/// Runs `mpireplay generate` with these arguments, which are separated by spaces.
pub fn generate(arguments: &str, output: &Path) -> Result<()> {
    let mut command = Command::new(MPIREPLAY);
    Run::of(command.arg("generate").args(arguments.split(' ')).arg("-o").arg(output)).map(drop)
}

/// Whether a name is among those that the filters on the command line ask for.
pub fn is_chosen(name: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}
