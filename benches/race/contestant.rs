//! Running one of the two programs on a course.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::support::{MPIREPLAY, Run};
use crate::workloads::{Course, HOSTFILE, INDEX, PLATFORM};

const INSTALL: &str = "cannot run SimGrid's smpirun. Install it with `apt install libsimgrid-dev` \
                       on Debian or Ubuntu, or from https://simgrid.org, or name it with --smpirun";

/// A program that takes smpirun's flags.
pub struct Contestant {
    program: PathBuf,
    subcommand: Option<OsString>,
    pub version: String,
}

impl Contestant {
    pub fn simgrid(smpirun: &Path) -> Result<Self> {
        // Replays run in other folders, where a relative path would lead nowhere.
        let is_bare = smpirun.components().count() == 1;
        let program = if is_bare { smpirun.to_owned() } else { std::path::absolute(smpirun)? };
        let version = version(&program).context(INSTALL)?;
        ensure!(version.starts_with("SimGrid"), "{} is not SimGrid: {version}", program.display());
        Ok(Self { program, subcommand: None, version })
    }

    pub fn mpireplay() -> Result<Self> {
        let version = version(Path::new(MPIREPLAY))?;
        Ok(Self { program: MPIREPLAY.into(), subcommand: Some("smpirun".into()), version })
    }

    pub fn replay(&self, course: &Course) -> Result<Run> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.subcommand)
            .args(["-np", &course.ranks.to_string()])
            .args(["-platform", PLATFORM, "-hostfile", HOSTFILE, "-replay", INDEX])
            .args(course.options)
            .args(["-no-privatize", "--log=root.fmt:%.15r%e%m%n"]);
        Run::of(command.current_dir(&course.folder))
    }
}

/// The makespan in the log of a replay.
pub fn makespan(replay: &Run) -> Result<f64> {
    // SimGrid's exit status is 0 after a deadlock too, but this line is missing.
    let end = replay.log.lines().find_map(|line| line.split_once(" Simulation time "));
    let (makespan, _) = end.with_context(|| format!("no end in this log:\n{}", replay.log))?;
    Ok(makespan.parse()?)
}

/// Has mpireplay sweep the course on one thread, with the latency 1 % higher at each point.
pub fn sweep(course: &Course, points: u32) -> Result<Run> {
    let factors: Vec<String> = (0..points).map(|point| format!("x1.{point:02}")).collect();
    let mut command = Command::new(MPIREPLAY);
    command
        .args(["sweep", INDEX, "--platform", PLATFORM, "--hostfile", HOSTFILE, "--jobs", "1"])
        .args(["--vary", &format!("latency={}", factors.join(","))])
        .args(course.options);
    Run::of(command.current_dir(&course.folder))
}

fn version(program: &Path) -> Result<String> {
    Ok(Run::of(Command::new(program).arg("--version"))?.log.trim().to_owned())
}
