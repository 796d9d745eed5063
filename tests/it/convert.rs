//! A converted trace has the times of the original.

use std::sync::atomic::{AtomicUsize, Ordering};

use mpireplay::trace::{NativeWriter, ReadOptions, Trace, WriteError, write_tagged};

use crate::conformance::for_each_case;
use crate::replay_support::{BIG, ON_ROUND, desk_with, finishes, native};

const FOLDERS: [&str; 4] = ["p2p", "classic", "collectives-default", "recorded-calls"];

#[test]
fn the_native_format_keeps_the_times_of_every_case() {
    for_each_case(&FOLDERS, |folder, case| {
        let trace = Trace::read(&[folder.join(&case.trace)], &ReadOptions::default())?;
        let mut file = tempfile::NamedTempFile::new()?;
        NativeWriter::new(&trace).write(0..trace.ranks(), &mut file)?;
        case.verify(folder, file.path())
    });
}

#[test]
fn the_tagged_dialect_keeps_the_times_or_refuses() {
    let refused = AtomicUsize::new(0);
    for_each_case(&FOLDERS, |folder, case| {
        let trace = Trace::read(&[folder.join(&case.trace)], &ReadOptions::default())?;
        let mut file = tempfile::NamedTempFile::new()?;
        match write_tagged(&trace, 0..trace.ranks(), &mut file) {
            Err(WriteError::Inexpressible(_)) if !folder.ends_with("p2p") => {
                _ = refused.fetch_add(1, Ordering::Relaxed)
            }
            written => {
                written.map_err(Into::into).and_then(|()| case.verify(folder, file.path()))?
            }
        }
        Ok(())
    });
    // Non-blocking collectives, the four other send modes, isendrecv, waitany, and one classic wait.
    assert_eq!(refused.into_inner(), 23);
}

#[test]
fn every_output_reads_back() {
    let desk = desk_with("p0 send p1 99984; p1 recv p0");
    for (options, path) in [
        ("", "a.txt"),
        ("", "a.gz"),
        ("--to tagged", "a.zst"),
        ("--split", "ranks"),
        ("--split --to tagged", "old"),
    ] {
        desk.run(&format!("convert t.txt {options} -o {path}"), 0);
        assert_eq!(finishes(&desk.json(&format!("run {path} {ON_ROUND}"), 0)), [BIG, BIG]);
    }
    assert_eq!(desk.read("old/rank-0.txt"), "0 init\n0 send 1 0 99984 6\n0 finalize\n");
    desk.refuses("convert t.txt --split -o ranks", &["exists already"]);
    desk.refuses("convert t.txt -o t.txt", &["is an input"]);
}

#[test]
fn a_refusal_names_the_line_and_writes_nothing() {
    let desk = desk_with(&native("0 comm 1 0; 0 barrier comm=1"));
    desk.refuses(
        "convert t.txt --to tagged -o out.txt",
        &["cannot express a communicator", "t.txt:3"],
    );
    assert!(!desk.path("out.txt").exists());
}
