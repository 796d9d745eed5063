//! Traces that repeat themselves, never do, or are too long for memory.

use std::collections::HashMap;
use std::fmt::Write;
use std::process::{Command, Stdio};

use mpireplay::trace::{Action, Mode, Operation, Peer, ReadOptions, Request, Trace, Transfer};
use mpireplay::units::{Bytes, Flops};

use crate::study_support::{Desk, Ran, assert_has};

fn read(text: &str) -> Trace {
    let desk = Desk::new();
    desk.write("t.txt", text);
    Trace::read(&[desk.path("t.txt")], &ReadOptions::default()).unwrap()
}

/// Lines of two ranks from a small stock, among them all that change what a later line means.
fn changing_lines(seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let stock = [
        "comm 1 0,1",
        "comm 1 1,0",
        "comm 1 0-1",
        "window 0",
        "window 0 comm=1",
        "site 0 f",
        "site 0 g a.c 1",
        "phase a",
        "phase",
        "location b.c 2",
        "send 0 1 8",
        "send 0 1 8 0 comm=1 at=0",
        "recv any 1 8 comm=1",
        "irecv 1 2 8 req=0",
        "isend 1 2 8",
        "wait req=0",
        "test req=0",
        "wait req=0",
        "irecv 1 2 8 req=0",
        "free req=0",
        "waitall 1",
        "put 1 8",
        "compute 5 at=0",
        "sleep 1",
    ];
    let first = ["comm 1 0,1", "window 0", "site 0 e", "irecv 1 2 8 req=0"];
    let mut lines: Vec<String> =
        first.iter().flat_map(|line| [format!("0 {line}"), format!("1 {line}")]).collect();
    for _ in 0..300 {
        lines.push(format!("{} {}", random.u8(..2), random.choice(stock).unwrap()));
    }
    lines.insert(random.usize(100..200), "0 init doubles".to_owned());
    lines
}

/// Tagged lines of one rank, whose requests are mostly waited for one by one.
fn keyed_lines(seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lines = Vec::new();
    for _ in 0..200 {
        let (tag, size) = (random.u8(..3), random.u8(..2));
        lines.push(format!("0 irecv 0 {tag} {size} 6"));
        match random.u8(..20) {
            0 => lines.push("0 waitall".to_owned()),
            1 => lines.push("0 waitall 99".to_owned()),
            2 => {}
            3 => lines.push(format!("0 irecv 0 9 8 6\n0 wait 0 0 {tag}")),
            _ => lines.push(format!("0 wait 0 0 {tag}")),
        }
    }
    lines.iter().flat_map(|line| line.lines()).map(str::to_owned).collect()
}

/// The actions of a rank, with the number of the action that made a request in place of its slot.
fn meaning(trace: &Trace, rank: u32) -> Vec<String> {
    let (mut cursor, mut makers, mut actions) = (trace.cursor(rank), HashMap::new(), Vec::new());
    while let Some(action) = cursor.next() {
        let request = match action.request() {
            Request::Named(slot) => {
                makers.insert(slot, cursor.index());
                Request::Named(0)
            }
            other => other,
        };
        let what = match (&action, action.operation()) {
            (Action::Wait(slot), _) => format!("wait {}", makers[slot]),
            (_, Some(Operation::Wait(set) | Operation::Test { requests: set, .. })) => {
                let named = Vec::from_iter(set.named.iter().map(|slot| makers[slot]));
                format!("{} {named:?} {}", action.name(), set.anonymous)
            }
            (Action::Transfer(transfer, _), _) => format!("{transfer:?}"),
            (_, Some(operation)) => format!("{operation:?}"),
            _ => format!("{action:?}"),
        };
        actions.push(format!("{what} {request:?} {:?} {:?}", cursor.site(), cursor.phase()));
    }
    actions
}

#[test]
fn a_line_that_is_remembered_means_what_it_would_mean_if_it_were_new() {
    for seed in 0..50 {
        for (header, lines) in
            [("mpireplay-trace 1", changing_lines(seed)), ("", keyed_lines(seed))]
        {
            // A comment of its own makes each line one that the dictionary has never seen.
            let unique = (0..).zip(&lines).map(|(number, line)| format!("{line} # {number}\n"));
            let fresh = read(&format!("{header}\n{}", String::from_iter(unique)));
            let cached = read(&format!("{header}\n{}", lines.join("\n")));
            assert_eq!(cached.caveats(), fresh.caveats(), "seed {seed}");
            for rank in 0..cached.ranks() {
                assert_eq!(meaning(&cached, rank), meaning(&fresh, rank), "seed {seed}");
            }
        }
    }
}

/// Enough lines that never repeat to fill every dictionary, and to move both tapes to disk.
const STEPS: u32 = 130_000;

fn never_repeating() -> String {
    let mut text = String::from("mpireplay-trace 1\n");
    for step in 0..STEPS {
        for rank in 0..3 {
            writeln!(text, "{rank} isend 0 {step} {} req={step}", 1000 + rank).unwrap();
            writeln!(text, "{rank} compute {step}.5\n{rank} wait req={step}").unwrap();
        }
    }
    text
}

#[test]
fn a_trace_that_outgrows_memory_comes_back_whole() {
    let trace = read(&never_repeating());
    for rank in 0..3 {
        let mut cursor = trace.cursor(rank);
        for step in 0..STEPS {
            let (tag, bytes) = (step as i32, Bytes(1000 + u64::from(rank)));
            let send = Transfer { mode: Mode::Send, peer: Peer(0), tag, communicator: 0, bytes };
            assert_eq!(cursor.next(), Some(Action::Transfer(send, Request::Named(0))));
            assert_eq!(cursor.next(), Some(Action::Compute(Flops(f64::from(step) + 0.5))));
            assert_eq!(cursor.next(), Some(Action::Wait(0)));
        }
        assert_eq!((cursor.next(), cursor.next()), (None, None));
    }
}

#[test]
fn a_temporary_folder_that_cannot_be_written_is_a_clear_error() {
    let desk = Desk::new();
    desk.write("long.txt", "0 compute 0.5\n".repeat(600_000));
    let ran = Ran::of(desk.command("run long.txt").env("TMPDIR", desk.path("absent")), 2);
    assert_has(&ran.err, &["cannot keep this long trace", "absent", "TMPDIR"]);
    Ran::of(desk.command("run work.txt").env("TMPDIR", desk.path("absent")), 0);
}

#[cfg(unix)]
#[test]
fn an_error_on_the_first_line_of_an_endless_trace_is_reported() {
    let desk = Desk::new();
    let mut command: Command = desk.command("run /dev/stdin");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let mut write = |text: &str| std::io::Write::write_all(&mut pipe, text.as_bytes()).is_ok();
    let block = format!("0 barrier # {}\n", "-".repeat(1000)).repeat(1000);
    let megabytes =
        (0..1000).take_while(|done| write(if *done == 0 { "0 send 0 0 x 6\n" } else { &block }));
    assert!(megabytes.count() < 100);
    drop(pipe);
    let error = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert_has(&error, &["expected a count from 0, found `x`", "/dev/stdin:1"]);
}
