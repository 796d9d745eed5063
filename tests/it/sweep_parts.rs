//! Sweeps that run in parts: shards, and resuming after a kill.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::study_support::{Desk, Ran, WORK, assert_has};

/// Points that pass, fail a gate, deadlock and lose a message.
const MIXED: &str = "sweep --vary trace=work.txt,crossed.txt,loose.txt --vary speed=x1,x2 \
                     --vary smpi/send-is-detached-thresh=0,64KiB --max-makespan 70ms";

fn write_shards(desk: &Desk, sweep: &str, count: u32) -> String {
    let write = |index| {
        let line = format!("{sweep} --shard {index}/{count} -o {index}.json");
        desk.command(&line).output().unwrap();
        format!("{index}.json ")
    };
    (1..=count).rev().map(write).collect()
}

#[test]
fn merged_shards_equal_the_whole_in_every_format() {
    let desk = Desk::new();
    for count in [1, 2, 5, 13] {
        let parts = write_shards(&desk, MIXED, count);
        for format in ["json", "csv", "table", "markdown"] {
            let whole = desk.run(&format!("{MIXED} --format {format} --junit whole.xml"), 3);
            let merged =
                desk.run(&format!("merge {parts} --format {format} --junit merged.xml"), 3);
            assert_eq!((merged.out, merged.err), (whole.out, whole.err));
            assert_eq!(desk.read("merged.xml"), desk.read("whole.xml"));
        }
    }
}

#[test]
fn merge_refuses_missing_repeated_foreign_and_damaged_shards() {
    let (desk, sweep) = (Desk::new(), "sweep work.txt --vary speed=x1..x6");
    write_shards(&desk, sweep, 3);
    desk.refuses("merge 2.json", &["of 3 shards, these are missing: 1, 3"]);
    desk.refuses("merge 1.json 2.json 3.json 2.json", &["both shard 2/3"]);
    desk.refuses("merge 1.json 2.json 3.json -o 3.json", &["is an input"]);
    desk.run("merge 1.json 2.json 3.json --max-makespan 60ms", 1);

    desk.write("other.txt", WORK.replace("1e9", "2e9"));
    for (other, why) in [
        ("sweep other.txt --vary speed=x1..x6 --shard 3/3", "an input"),
        ("sweep work.txt --vary speed=x1..x6 --set latency=x2 --shard 3/3", "a setting"),
        ("sweep work.txt --vary speed=x2..x7 --shard 3/3", "axes"),
        ("sweep work.txt --vary speed=x1..x6 --shard 3/4", "number of shards"),
        ("sweep work.txt --vary speed=x1..x6 --shard 3/3 --max-makespan 1s", "gates"),
    ] {
        desk.run(&format!("{other} -o x.json"), 0);
        desk.refuses("merge 1.json 2.json x.json", &["x.json is not from the same sweep", why]);
    }
    desk.write("x.json", desk.read("3.json").replace("\"index\": 2", "\"index\": 0"));
    desk.refuses("merge 1.json 2.json x.json", &["x.json does not hold the points"]);
    desk.write("x.json", &desk.read("3.json")[..200]);
    desk.refuses("merge 1.json 2.json x.json", &["EOF", "x.json:"]);
    desk.run("run work.txt -o x.json", 0);
    desk.refuses("merge x.json", &["not a result of `sweep`"]);
    for shard in ["0/3", "4/3", "1/0", "2"] {
        desk.refuses(&format!("{sweep} --shard {shard}"), &["I from 1 to N"]);
    }
}

#[test]
fn shards_may_find_the_trace_at_different_paths() {
    let desk = Desk::new();
    desk.write("elsewhere/copy.txt", WORK);
    desk.write("1.json", desk.run("sweep work.txt --vary speed=x1,x2 --shard 1/2", 0).out);
    desk.run("sweep elsewhere/copy.txt --vary speed=x1,x2 --shard 2/2 -o 2.json", 0);
    assert_eq!(
        desk.json("merge 2.json 1.json", 0),
        desk.json("sweep work.txt --vary speed=x1,x2", 0)
    );
}

const LONG: &str = "sweep long.toml --format json";

/// Starts [`LONG`], and waits until it has saved some points. Nobody reads its result, which is
/// more than a pipe holds, so it cannot end first.
fn running_sweep(desk: &Desk, options: &str) -> Child {
    desk.write("long.toml", "trace = 'work.txt'\n[vary]\nspeed = 'x1..x600'");
    let sweep = desk.command(&format!("{LONG} {options}")).stdout(Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    let has_points = |name: &String| desk.read(name).matches("{\"point\"").count() > 5;
    while !desk.leftovers().iter().any(has_points) && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
    sweep
}

/// Gives the name of the file of saved points.
fn killed_sweep(desk: &Desk) -> String {
    let mut sweep = running_sweep(desk, "");
    sweep.kill().unwrap();
    assert!(!sweep.wait().unwrap().success());
    desk.leftovers().remove(0)
}

#[test]
fn a_killed_and_resumed_sweep_equals_an_unbroken_one() {
    let desk = Desk::new();
    let journal = killed_sweep(&desk);
    let saved = desk.read(&journal);
    let resumed = desk.run(LONG, 0);
    assert_has(&resumed.err, &["resuming", "of 600 points"]);
    assert_eq!(desk.leftovers(), [""; 0]);
    let unbroken = desk.run(LONG, 0);
    assert_eq!((&unbroken.out, unbroken.err.as_str()), (&resumed.out, ""));

    // A kill in the middle of the fourth point's line, of a sweep that writes to a file.
    let (fourth, _) = saved.match_indices("{\"point\"").nth(3).unwrap();
    desk.write("out.json.partial", &saved[..fourth + 40]);
    assert_has(&desk.run(&format!("{LONG} -o out.json"), 0).err, &["3 of 600 points"]);
    assert_eq!(desk.read("out.json"), unbroken.out);

    // Saved points are not replayed again.
    desk.write(&journal, saved.replacen("\"messages\":1", "\"messages\":777", 1));
    assert_has(&desk.run(LONG, 0).out, &["\"messages\": 777"]);
}

#[test]
fn resuming_is_refused_if_an_input_has_changed() {
    let desk = Desk::new();
    let journal = killed_sweep(&desk);
    let (saved, study) = (desk.read(&journal), desk.read("long.toml"));
    desk.write("long.toml", study.replace("x600", "x601"));
    desk.refuses(LONG, &["cannot resume", "a setting has changed"]);
    desk.write("long.toml", study);
    desk.write("work.txt", WORK.replace("1e9", "2e9"));
    desk.refuses(LONG, &["work.txt has changed", "--restart"]);
    assert_eq!(desk.read(&journal), saved);
    assert_eq!(desk.run(&format!("{LONG} --restart"), 0).out, desk.run(LONG, 0).out);
}

#[test]
fn another_file_in_the_place_of_saved_points_is_left_alone() {
    let desk = Desk::new();
    desk.write("out.csv.partial", "notes");
    desk.refuses("sweep work.txt --vary speed=x1 -o out.csv --restart", &["is in the way"]);
    assert_eq!(desk.read("out.csv.partial"), "notes");
}

#[cfg(unix)]
#[test]
fn two_sweeps_cannot_share_an_output() {
    let desk = Desk::new();
    // Nobody opens the other end of this pipe, so the first sweep cannot end.
    Ran::of(Command::new("mkfifo").arg(desk.path("pipe")), 0);
    let mut first = running_sweep(&desk, "-o out.json --junit pipe");
    for options in ["", "--restart", "--restart --set latency=x2"] {
        desk.refuses(&format!("{LONG} -o out.json {options}"), &["another sweep is running"]);
    }
    first.kill().unwrap();
    first.wait().unwrap();
    assert_has(&desk.run(&format!("{LONG} -o out.json"), 0).err, &["resuming"]);
}

#[test]
fn equal_sweeps_to_two_streams_both_run() {
    let desk = Desk::new();
    let first = running_sweep(&desk, "");
    let second = desk.run(LONG, 0);
    assert_has(&second.err, &["another sweep is running"]);
    assert_eq!(first.wait_with_output().unwrap().stdout, second.out.as_bytes());
}

#[cfg(target_os = "linux")]
#[test]
fn no_more_threads_are_started_than_there_are_cores() {
    let desk = Desk::new();
    let mut sweep = running_sweep(&desk, "-j 4096");
    let threads = std::fs::read_dir(format!("/proc/{}/task", sweep.id())).unwrap().count();
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    assert!(threads <= std::thread::available_parallelism().unwrap().get() + 1, "{threads}");
}
