//! The files that commands write, and what they say on standard error.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::study_support::{Desk, Ran, assert_has};

#[test]
fn a_name_that_promises_compression_gets_it() {
    let desk = Desk::new();
    desk.run("run work.txt -o r.json --timeline t.json --actions a.csv", 0);
    desk.run("run work.txt -o r.json.gz --timeline t.json.gz --actions a.csv.zst", 0);
    for name in ["r.json", "t.json"] {
        let (packed, mut text) =
            (File::open(desk.path(&format!("{name}.gz"))).unwrap(), String::new());
        flate2::read::GzDecoder::new(packed).read_to_string(&mut text).unwrap();
        assert_eq!(text, desk.read(name));
    }
    let actions = zstd::decode_all(File::open(desk.path("a.csv.zst")).unwrap()).unwrap();
    assert_eq!(actions, desk.read("a.csv").as_bytes());
    assert_has(&desk.run("diff r.json r.json.gz", 0).out, &["unchanged"]);
}

#[test]
fn a_table_is_not_passed_off_as_a_page() {
    Desk::new().refuses("explain work.txt -o report.html", &["--html"]);
}

#[test]
fn bad_paths_are_refused_before_the_replay() {
    // The replay would end with status 3.
    let run = "crossed.txt --cfg smpi/send-is-detached-thresh:0";
    let desk = Desk::new();
    for option in ["-o", "--html", "--junit", "--actions", "--timeline"] {
        let path = if option == "--actions" { "absent/a.csv" } else { "absent/a.json" };
        desk.refuses(&format!("run {run} {option} {path}"), &[&format!("cannot write {path}")]);
    }
    desk.write("folder/file", "");
    desk.refuses(&format!("run {run} -o a.json --timeline folder/../a.json"), &["two outputs"]);
    assert_eq!(desk.leftovers(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_kill_during_the_replay_leaves_no_draft() {
    let desk = Desk::new();
    desk.run("generate ring -n 2 --steps 10000 -o long.txt", 0);
    // Its actions are more than a pipe holds, so the replay cannot end while they are not read.
    for line in [
        "run long.txt -o r.json --html p.html --junit j.xml --timeline t.json --actions /dev/stdout",
        "smpirun -platform ideal -replay long.txt --log=smpi_replay.thresh:verbose \
         --log=smpi_replay.app:stdout -analyze --log=smpi_utils.app:file:log.txt",
    ] {
        let mut run = desk.command(line).stdout(Stdio::piped()).spawn().unwrap();
        run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        run.kill().unwrap();
        assert!(!run.wait().unwrap().success());
        assert_eq!(desk.leftovers(), [""; 0]);
    }
}

/// Runs `script` in the desk's folder, with the program as `$0`.
#[cfg(unix)]
fn shell(desk: &Desk, script: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script, env!("CARGO_BIN_EXE_mpireplay")]).current_dir(desk.path(""));
    Ran::of(&mut shell, 0)
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_interrupted_is_removed() {
    use std::os::unix::process::ExitStatusExt;

    let desk = Desk::new();
    let line = "generate ring -n 5000 --steps 5000 --split -o folder";
    let mut generate = desk.command(line).spawn().unwrap();
    let start = Instant::now();
    while desk.leftovers().is_empty() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
    shell(&desk, &format!("kill -TERM {}", generate.id()));
    assert_eq!(generate.wait().unwrap().signal(), Some(15));
    assert_eq!(desk.leftovers(), [""; 0]);
    assert!(!desk.path("folder").exists());
}

#[cfg(unix)]
#[test]
fn a_log_that_a_path_stands_for_is_written_through() {
    let desk = Desk::new();
    for (command, number, redirection, result) in [
        ("run work.txt -o /dev/stdout", 1, ">>", "Makespan"),
        ("run work.txt -o /dev/stdout", 1, ">", "Makespan"),
        ("run work.txt -o log", 1, ">>", "Makespan"),
        ("run work.txt --junit /dev/stderr", 2, ">>", "<testsuite"),
        ("run work.txt --actions /dev/fd/7", 7, ">", "job,rank"),
        ("sweep work.txt --vary speed=x1 -o /dev/stdout", 1, ">>", "1 point"),
        ("convert work.txt -o /dev/stdout", 1, ">>", "mpireplay-trace"),
    ] {
        let lines = format!("echo before >&{number}; \"$0\" {command}; echo after >&{number}");
        shell(&desk, &format!("rm -f log; {{ {lines}; }} {number}{redirection}log"));
        let log = desk.read("log");
        assert!(log.starts_with("before\n") && log.ends_with("after\n"), "{command}: {log}");
        assert_has(&log, &[result]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_kept() {
    let desk = Desk::new();
    std::os::unix::fs::symlink("real.json", desk.path("link.json")).unwrap();
    for _ in ["made", "replaced"] {
        desk.run("run work.txt -o link.json", 0);
        assert!(desk.path("link.json").is_symlink());
        assert_has(&desk.read("real.json"), &["makespan"]);
    }
    assert_eq!(desk.leftovers(), [""; 0]);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let desk = Desk::new();
    desk.write("kept.txt", "precious");
    let mut permissions = desk.path("kept.txt").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(desk.path("kept.txt"), permissions).unwrap();
    for command in ["run work.txt -o", "run work.txt --html", "convert work.txt -o"] {
        desk.refuses(&format!("{command} kept.txt"), &["cannot write kept.txt"]);
    }
    assert_eq!(desk.read("kept.txt"), "precious");
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let desk = Desk::new();
    for command in ["run work.txt -o", "sweep work.txt --vary speed=x1 -o", "convert work.txt -o"] {
        desk.refuses(&format!("{command} a.parquet"), &["no .parquet files"]);
    }
    desk.refuses("run work.txt --actions a.json", &["written as CSV"]);
}

#[test]
fn names_in_errors_cannot_command_the_terminal() {
    Desk::new().refuses("run \x1b[2Jabsent.txt", &["\u{fffd}[2Jabsent.txt"]);
}
