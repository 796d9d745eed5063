//! Logs to traces, and the care of the folder. The logs are written here, so no MPI is needed.

use std::fs;
use std::process::Command;

use assert_cmd::cargo::cargo_bin_cmd;
use mpireplay::record::{RecordError, RecordProblem, Recorder, Recording};
use mpireplay::trace::{ReadOptions, Trace};
use mpireplay::units::Speed;
use tempfile::TempDir;

/// A log is named `RUN/RANK.ANYTHING`. In each, the job's communicator has the handle 100, and
/// `MPI_COMM_SELF` 101.
fn with_logs(logs: &[(&str, &str)]) -> (TempDir, Recorder) {
    let folder = tempfile::tempdir().unwrap();
    for (name, log) in logs {
        let path = folder.path().join(format!(".logs/run-{name}"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, log).unwrap();
    }
    let recorder = Recorder { speed: Speed(2e9), ..Recorder::new(folder.path()) };
    (folder, recorder)
}

fn finish(recorder: &Recorder) -> Result<Recording, RecordError> {
    recorder.resume()?.finish()
}

fn read(folder: &TempDir) -> Option<Trace> {
    Trace::read(&[folder.path().into()], &ReadOptions::default()).ok()
}

/// The lines of rank 0 between `init` and `finalize`, without the rank and the measured time.
fn lines(folder: &TempDir) -> Vec<String> {
    let text = fs::read_to_string(folder.path().join("rank-0.txt")).unwrap();
    let lines = text.lines().skip(2).take_while(|line| *line != "0 finalize");
    lines.filter(|line| !line.contains("measured")).map(|line| line[2..].to_owned()).collect()
}

/// What these events of rank 0 of 2 become.
fn translated(events: &[&str]) -> Vec<String> {
    let events: String = events.iter().map(|event| format!("0 0 0 {event}\n")).collect();
    let (folder, recorder) = with_logs(&[("1/0.a", &format!("init 2 100 101\n{events}{END}"))]);
    finish(&recorder).unwrap();
    lines(&folder)
}

const END: &str = "0 0 0 finalize 1000 0 0 1\n";
const WHOLE: &str = "init 2 100 101\n0 0 0 finalize 1000 0 0 1\n";

#[test]
fn cpu_time_becomes_flops_at_the_stated_speed_and_blocked_time_sleep() {
    // The cancelled receive leaves no line, so the three stretches around it are one.
    let log = "init 1 100 101\n100 0 0 begin 7 1 recv 100 0 0 8\n20 5000000 0 cancel 7 1\n\
               3 0 0 wait 7 1 0 0 1\n";
    let (folder, recorder) = with_logs(&[("1/0.a", &format!("{log}{END}"))]);
    assert_eq!(finish(&recorder).unwrap().actions, 4);
    assert_eq!(lines(&folder), ["compute 246", "sleep 0.005"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "only the trace is left");
}

#[test]
fn what_the_recorder_assumed_travels_with_the_trace() {
    let log = "init 1 100 101\n0 0 0 wait 7 1 0 0 0\n0 0 0 finalize 9000000 0 2000000 1\n";
    let (folder, recorder) = with_logs(&[("1/0.a", log)]);
    finish(&recorder).unwrap();
    let mut run = cargo_bin_cmd!("mpireplay");
    let result = run.args(["run", "--format", "json"]).arg(folder.path()).output().unwrap().stdout;
    let result: serde_json::Value = serde_json::from_slice(&result).unwrap();
    assert_eq!(super::bench::approximations(&result), ["polling", "untraced-request"]);
    assert!(result.to_string().contains("2.000 ms between polls"), "{result}");
}

#[test]
fn a_wildcard_is_written_as_the_rank_of_the_job_that_it_matched() {
    let events = ["comm 5 2 1 0 0", "begin 7 1 recv 5 -1 -1 8", "comm_free 5", "wait 7 1 0 42 0"];
    assert_eq!(translated(&events), ["comm 1 1,0", "irecv 1 42 8 comm=1 req=0", "wait req=0"]);
}

#[test]
fn a_request_that_ends_thousands_of_calls_later_is_amended_all_the_same() {
    let begun = ["begin 7 1 recv 100 -1 -1 8", "begin 8 2 recv 100 1 0 8"];
    let ended = ["cancel 8 2", "wait 7 1 1 42 0 8 2 0 0 1"];
    let lines = translated(&[&begun[..], &["send 100 1 0 8"; 5000], &ended].concat());
    assert_eq!(lines[..2], ["irecv 1 42 8 req=0", "send 1 0 8"]);
    assert_eq!(lines[5001..], ["wait req=0"]);
}

#[test]
fn requests_with_one_handle_are_told_apart_by_place_then_by_age() {
    let sends =
        ["begin 7 1 send 100 1 1 8", "begin 7 2 send 100 1 2 8", "begin 7 3 send 100 1 3 8"];
    let waits = ["wait 7 3 0 0 0", "wait 7 99 0 0 0", "wait 7 99 0 0 0"];
    assert_eq!(
        translated(&[sends, waits].concat())[3..],
        ["wait req=2", "wait req=0", "wait req=1"]
    );
}

#[test]
fn a_persistent_request_outlives_its_communicator() {
    let events =
        ["comm 5 2 0 1 0", "prepare 7 1 send 5 1 3 8", "comm_free 5", "comm 5 1 0 0", "start 7 1"];
    let lines = ["comm 1 0,1", "comm 2 0", "isend 1 3 8 comm=1 req=0", "free req=0"];
    assert_eq!(translated(&events), lines);
}

#[test]
fn a_communicator_that_reaches_another_job_is_marked() {
    let events = ["comm 5 2 0 -32766 0", "send 5 1 0 8"];
    assert_eq!(translated(&events), ["unmodelled foreign_communicator"]);
}

/// The log of a lone rank that sends twice, after so many nanoseconds each time.
fn timed(first: u32, second: u32, tag: u32) -> String {
    format!("init 1 100 101\n{first} 0 0 send 100 -2 0 8\n{second} 0 0 send 100 0 {tag} 8\n{END}")
}

#[test]
fn repeats_give_the_median_of_each_stretch() {
    let runs = [timed(10, 900, 0), timed(20, 100, 0), timed(700, 200, 0)];
    let cut_short = "init 1 100 101\n";
    let (folder, recorder) = with_logs(&[
        ("1/0.a", &runs[0]),
        ("2/0.a", &runs[1]),
        ("3/0.a", &runs[2]),
        ("4/0.a", cut_short),
    ]);
    let recording = finish(&recorder).unwrap();
    assert_eq!((recording.runs, recording.approximations), (3, vec![]));
    assert_eq!(lines(&folder), ["compute 40", "send null 0 8", "compute 400", "send 0 0 8"]);
}

#[test]
fn where_repeats_differ_the_median_run_is_kept_whole() {
    let runs = [timed(10, 900, 0), timed(20, 100, 0), timed(700, 200, 5)];
    let (folder, recorder) =
        with_logs(&[("1/0.a", &runs[0]), ("2/0.a", &runs[1]), ("3/0.a", &runs[2])]);
    assert_eq!(finish(&recorder).unwrap().approximations[0].kind, "runs-differ");
    let lines = lines(&folder);
    assert!(lines[0].contains("rank 0 did not make the same calls"), "{lines:?}");
    assert_eq!(lines[1..], ["compute 1400", "send null 0 8", "compute 400", "send 0 5 8"]);
}

#[test]
fn a_log_that_stops_in_the_middle_of_a_line_gives_a_trace_that_is_refused() {
    let (folder, recorder) = with_logs(&[("1/0.a", WHOLE), ("1/1.a", WHOLE.trim_end())]);
    assert!(finish(&recorder).unwrap().gaps.unwrap().starts_with("rank 1 did not reach"));
    assert!(read(&folder).is_none());
}

#[test]
fn a_rank_without_a_log_gives_a_trace_that_is_refused() {
    let (folder, recorder) = with_logs(&[("1/0.a", WHOLE)]);
    assert!(finish(&recorder).unwrap().gaps.unwrap().starts_with("rank 1 left no log"));
    assert!(read(&folder).is_none());
}

#[test]
fn a_damaged_log_is_shown_and_nothing_is_lost() {
    for damage in ["0 0 0 send 100 2 0 8", "0 0 0 send 100 1", "init 1 100 101", "what"] {
        let (folder, recorder) =
            with_logs(&[("1/0.a", &format!("init 1 100 101\n{damage}\n{END}"))]);
        fs::write(folder.path().join("rank-0.txt"), "older").unwrap();
        let error = finish(&recorder).unwrap_err();
        assert!(matches!(*error.problem, RecordProblem::DamagedLog), "{error}");
        assert_eq!((error.lines[0].number, &*error.lines[0].text), (2, damage));
        assert_eq!(fs::read_to_string(folder.path().join("rank-0.txt")).unwrap(), "older");
        assert!(folder.path().join(".logs/run-1/0.a").exists());
    }
}

#[test]
fn two_jobs_are_not_mixed_into_one_trace() {
    let (_folder, recorder) = with_logs(&[("1/0.a", WHOLE), ("1/0.b", WHOLE)]);
    assert!(matches!(*finish(&recorder).unwrap_err().problem, RecordProblem::SeveralJobs));
}

#[test]
fn a_smaller_job_replaces_every_file_of_a_larger_one() {
    let (folder, recorder) = with_logs(&[("1/0.a", WHOLE), ("1/1.a", WHOLE)]);
    fs::write(folder.path().join("rank-2.txt"), "2 barrier\n").unwrap();
    assert_eq!(finish(&recorder).unwrap().gaps, None);
    assert_eq!(read(&folder).unwrap().ranks(), 2);
}

#[test]
fn a_folder_that_holds_something_is_refused_before_anything_runs() {
    let refusal = |recorder: &Recorder| *recorder.run(Command::new("false")).err().unwrap().problem;
    let (folder, mut recorder) = with_logs(&[("1/0.a", WHOLE)]);
    assert!(matches!(refusal(&recorder), RecordProblem::AlreadyRecorded(_)));
    let logs = recorder.resume().unwrap();
    assert!(matches!(refusal(&recorder), RecordProblem::InUse(_)));
    logs.finish().unwrap();
    assert!(matches!(refusal(&recorder), RecordProblem::AlreadyRecorded(_)));

    fs::write(folder.path().join("thesis.tex"), "").unwrap();
    recorder.replace = true;
    assert!(matches!(refusal(&recorder), RecordProblem::ForeignFile(_)));
}

#[test]
fn finish_writes_the_trace_of_an_interrupted_recording_once() {
    let (folder, _) = with_logs(&[("1/0.a", WHOLE), ("1/1.a", WHOLE)]);
    let finish = || {
        cargo_bin_cmd!("mpireplay").args(["record", "--finish", "-o"]).arg(folder.path()).assert()
    };
    finish().success();
    finish().code(2);
    assert_eq!(read(&folder).unwrap().ranks(), 2);
}
