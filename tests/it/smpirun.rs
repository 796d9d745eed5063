//! `mpireplay smpirun`. The expected lines are those of SimGrid 3.32 on the same files.

use std::process::Command;

use crate::platform_support::{cluster, document};
use crate::study_support::{Desk, Ran, assert_has};

const TRACE: &str = "\
0 init
1 init
0 compute   1e6
0\tsend 1 0 1e6
1 irecv 0 0 1e6
1 compute 5e5
1 wait 0 1 0
1 sleep 0.25
0 finalize
1 finalize
";

const RESULT: &str = "[n1:1:(2) 0.261863] [smpi_replay/INFO] Simulation time 0.261863\n";

const USUAL: &str = "-np 2 -platform platform.xml -hostfile hosts -replay index.txt";

struct Folder(Desk);

impl Folder {
    fn with(trace: &str) -> Self {
        let desk = Desk::new();
        desk.write("platform.xml", document(&cluster(4, "")));
        desk.write("hosts", "n3\nn1\n");
        desk.write("trace.txt", trace);
        desk.write("index.txt", "trace.txt\n");
        Self(desk)
    }

    #[track_caller]
    fn smpirun(&self, flags: &[&str], status: i32) -> Ran {
        Ran::of(self.0.command(&format!("smpirun {USUAL}")).args(flags), status)
    }

    /// Standard error of a run that succeeds, and leaves standard output empty.
    #[track_caller]
    fn log(&self, flags: &[&str]) -> String {
        let Ran { out, err } = self.smpirun(flags, 0);
        assert_eq!(out, "", "{err}");
        err
    }
}

#[test]
fn prints_the_simulation_time_on_standard_error() {
    let folder = Folder::with(TRACE);
    assert_eq!(folder.log(&[]), RESULT);
    let idle = ["-no-privatize", "-quiet", "-foreground", "-keep-temps", "-n", "2"];
    assert_eq!(folder.log(&idle), RESULT);
    assert_eq!(folder.log(&["-machinefile", "hosts", "replay/smpi_replay"]), RESULT);
}

#[cfg(unix)]
#[test]
fn a_link_named_smpirun_is_that_command() {
    let folder = Folder::with(TRACE);
    let link = folder.0.path("smpirun");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mpireplay"), &link).unwrap();
    let mut command = Command::new(link);
    command.current_dir(folder.0.path(".")).args(USUAL.split(' '));
    assert_eq!(Ran::of(&mut command, 0).err, RESULT);
}

#[test]
fn prints_the_map_and_each_action() {
    let folder = Folder::with(TRACE);
    let log = folder.log(&["-map", "--log=smpi_replay.thresh:verbose", "--log=no_loc"]);
    let lines = "\
[0.000000] [smpi/INFO] [rank 0] -> n3
[0.000000] [smpi/INFO] [rank 1] -> n1
[n1:1:(2) 0.000000] [smpi_replay/VERBOSE] 1 irecv 0 0 1e6 0.000000
[n1:1:(2) 0.000500] [smpi_replay/VERBOSE] 1 compute 5e5 0.000500
[n3:0:(1) 0.001000] [smpi_replay/VERBOSE] 0 compute 1e6 0.001000
[n1:1:(2) 0.011863] [smpi_replay/VERBOSE] 1 wait 0 1 0 0.011363
[n3:0:(1) 0.011863] [smpi_replay/VERBOSE] 0 send 1 0 1e6 0.010863
[n1:1:(2) 0.261863] [smpi_replay/VERBOSE] 1 sleep 0.25 0.250000
";
    // The order of lines that have one time is not SimGrid's.
    let sorted = |text: &str| {
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        lines[5..7].sort();
        lines
    };
    assert_eq!(sorted(&log), sorted(&format!("{lines}{RESULT}")));
    assert!(folder.log(&["--log=smpi_replay.t:verbose"]).starts_with(
        "[n1:1:(2) 0.000000] ./src/smpi/internals/smpi_replay.cpp:71: [smpi_replay/VERBOSE] 1 irecv"
    ));
}

#[test]
fn time_counts_from_the_init_of_the_rank_that_ends_last() {
    let late = "0 compute 2e6\n0 init\n0 compute 1e6\n1 compute 1e6\n1 init\n1 compute 5e6\n\
                0 finalize\n1 finalize\n";
    let result = "[n1:1:(2) 0.006000] [smpi_replay/INFO] Simulation time 0.005000\n";
    assert_eq!(Folder::with(late).log(&[]), result);
    assert!(Folder::with(late).log(&["--log=smpi_replay.thres:verbose"]).ends_with(result));
    assert_eq!(
        Folder::with(TRACE).log(&["--cfg=smpi/init:0.5"]),
        "[n1:1:(2) 0.761863] [smpi_replay/INFO] Simulation time 0.261863\n"
    );
}

#[test]
fn honours_layouts_thresholds_and_appenders() {
    let folder = Folder::with(TRACE);
    assert_eq!(
        folder.log(&["--log=root.fmt:[%10.3r]%e(%P@%5h)%e%.3i|%.4c|%p|%%|%m%n"]),
        "[     0.262] (1@   n1) 002|smpi|INFO|%|Simulation time 0.261863\n"
    );
    assert_eq!(folder.log(&["-map", "--log=smpi.thres:critical"]), "");
    assert_eq!(folder.log(&["--log=smpi_replay.thres:info root.thres:critical", "-map"]), RESULT);

    let run = folder.smpirun(&["--log=root.fmt:%a%n", "--log=smpi_replay.app:stdout", "-map"], 0);
    assert_eq!((run.out.as_str(), run.err.as_str()), (RESULT, "maestro\nmaestro\n"));
    assert_eq!(folder.log(&["--log=root.app:file:out.log"]), "");
    assert_eq!(folder.0.read("out.log"), RESULT);
}

#[test]
fn takes_several_options_in_one_flag() {
    let log = Folder::with(TRACE).log(&["--cfg=network/model:CM02,smpi/display-timing:yes"]);
    let lines = "\
[n1:1:(2) 0.261020] [smpi_replay/INFO] Simulation time 0.261020
[0.261020] [smpi_utils/INFO] Simulated time: 0.26102 seconds. \n\nThe simulation took ";
    assert!(log.starts_with(lines), "{log}");
}

#[test]
fn a_deadlock_keeps_the_lines_before_it_and_fails() {
    let folder = Folder::with("0 init\n1 init\n0 compute 1e6\n0 recv 1 0 10\n1 recv 0 0 10\n");
    let run = folder.smpirun(&["--log=smpi_replay.thresh:verbose", "--log=root.fmt:%m%n"], 3);
    assert!(run.err.starts_with("0 compute 1e6 0.001000\nerror: deadlock"), "{}", run.err);
}

#[test]
fn what_cannot_be_honoured_is_never_passed_over() {
    let folder = Folder::with(TRACE);
    for (flag, words) in [
        ("-trace", "--timeline"),
        ("-trace-ti", "mpireplay convert"),
        ("-gdb", "-gdb is not supported"),
        ("-hostfil", "did you mean `-hostfile`?"),
        ("./my_app", "mpireplay record"),
        ("--cfg=tracing:yes", "--timeline"),
        ("--cfg=plugin:host_dvfs", "no plugins"),
        ("--cfg=network/modle:CM02", "did you mean `network/model`?"),
        ("--cfg=network/model", "expected NAME:VALUE"),
        ("--log=verbose", "expected CATEGORY.SETTING:VALUE"),
        ("--log=root.thresh:loud", "`loud` is no threshold"),
        ("--log=root.fmt:%m%-5q%n", "`%-5q` in a layout"),
        ("--log=root.fmt:%.99999r", "below 256"),
        ("--log=root.app:rollfile:9:x", "not supported"),
        ("--log=smpi.add:yes", "not supported"),
        ("--log=root.app:file:trace.txt", "is an input"),
    ] {
        assert_has(&folder.smpirun(&[flag], 2).err, &[words]);
    }
    assert_eq!(folder.0.read("trace.txt"), TRACE);
    let log = folder.log(&["--log=ker_lmm.thres:debug"]);
    assert!(log.starts_with("warning: --log=ker_lmm") && log.ends_with(RESULT), "{log}");
}

#[test]
fn what_changes_no_time_is_accepted() {
    let folder = Folder::with(TRACE);
    assert_eq!(folder.log(&["--log=smpi_coll.:critical"]), RESULT);
    assert_eq!(folder.log(&["--log=smpi_replay.:critical"]), "");
    let log = folder.log(&["--cfg=plugin:host_energy"]);
    assert!(log.contains("no energy is reported") && log.ends_with(RESULT), "{log}");
    assert_has(&folder.0.run("smpirun -v", 0).out, &[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn a_wrong_number_of_ranks_is_blamed_on_np() {
    let folder = Folder::with("0 init\n1 init\n0 barrier\n1 barrier\n0 finalize\n1 finalize\n");
    for np in ["1", "4"] {
        let told = format!("-np is {np}, but index.txt has 2 ranks");
        assert_has(&folder.smpirun(&["-np", np], 2).err, &[&told]);
    }
}
