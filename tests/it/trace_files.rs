//! Layouts, encodings and dialects of trace files, and what is said of bad ones.

use std::io::Write;

use crate::replay_support::{
    BIG, ON_ROUND, approximations, assert_finishes, desk_with, finishes, replayed,
};
use crate::study_support::Desk;

const RANK_0: &str = "0 init\n0 compute 1e6\n0 send 1 7 12498 0\n0 finalize\n";
const RANK_1: &str = "1 init\n1 irecv 0 7 99984 6\n1 wait 0 1 7\n1 finalize\n";

#[track_caller]
fn assert_reads(desk: &Desk, paths: &str) {
    let found = finishes(&desk.json(&format!("run {paths} {ON_ROUND}"), 0));
    assert!(
        found.len() == 2 && found.iter().all(|finish| (finish - 0.001 - BIG).abs() < 1e-9),
        "{paths}: {found:?}"
    );
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[test]
fn every_layout_gives_the_same_trace() {
    let desk = desk_with("");
    desk.write("bare/b.txt", RANK_0);
    desk.write("bare/a.txt.gz", gzip(RANK_1));
    desk.write("bare/.hidden", "not a trace");
    desk.write("list.txt", "# ranks\nbare/a.txt.gz\n\nbare/b.txt\nbare/b.txt\n");
    desk.write("moved/t", "old/place/t_files/1_rank-1.txt\nold/place/t_files/1_rank-2.txt\n");
    desk.write("moved/t_files/1_rank-1.txt", RANK_0);
    desk.write("moved/t_files/1_rank-2.txt", RANK_1);
    desk.write("moved/README", "Two ranks.");
    for paths in ["bare", "bare/b.txt bare/a.txt.gz", "list.txt", "moved/t", "moved"] {
        assert_reads(&desk, paths);
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = format!("{RANK_0}{RANK_1}");
    let utf16 = |text: &str| {
        [0xfeff]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let desk = desk_with("");
    for content in [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace(' ', " \t").into_bytes(),
        clean.to_uppercase().into_bytes(),
        clean.trim_end().into(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', " # коммент, 注释\n\n").into_bytes(),
        [b"# caf\xe9\n", clean.as_bytes()].concat(),
        utf16(&clean),
        [gzip(RANK_0), gzip(RANK_1)].concat(),
        zstd::encode_all(clean.as_bytes(), 0).unwrap(),
    ] {
        desk.write("saved", content);
        assert_reads(&desk, "saved");
    }
}

#[test]
fn a_long_interleaved_file_keeps_its_order_and_line_numbers() {
    let step = |size: u32| {
        format!("0 send 1 {size} {size} 6\r\n1 compute 1000\r\n1 recv 0 {size} {size} 6\r\n")
    };
    let text: String = (0..40_000).map(step).collect();
    let desk = desk_with("");
    desk.write("long.txt", &text);
    assert_eq!(desk.json("run long.txt", 0)["totals"]["bytes"], 39_999 * 20_000);
    for bad in ["1 compute x", "-1 compute 1"] {
        desk.write("long.txt", format!("{text}{bad}\n{text}"));
        desk.refuses("run long.txt", &["long.txt:120001"]);
    }
}

#[cfg(unix)]
#[test]
fn more_rank_files_than_may_be_open() {
    let desk = desk_with("");
    (0..300).for_each(|rank| desk.write(&format!("many/{rank}"), format!("{rank} barrier\n")));
    let script = format!(
        "ulimit -n 64 && RAYON_NUM_THREADS=4 '{}' run many",
        env!("CARGO_BIN_EXE_mpireplay")
    );
    let output = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("300 ranks"));
}

#[test]
fn a_long_index_names_its_missing_entry() {
    let desk = desk_with("");
    (0..100).for_each(|rank| desk.write(&format!("d/{rank}"), format!("{rank} barrier\n")));
    let index: String = (0..100).map(|rank| format!("d/{rank}\n")).collect();
    desk.write("index", &index);
    assert_eq!(finishes(&desk.json("run index", 0)).len(), 100);
    desk.write("index", format!("{index}d/100\n"));
    desk.refuses("run index", &["index:101"]);
}

#[test]
fn damaged_files_are_named_as_such() {
    let desk = desk_with("");
    let packed = gzip(&RANK_0.repeat(50));
    for (content, cause) in [
        (&b""[..], "it is empty"),
        (b"# only a comment\n", "it is empty"),
        (b"\x7fELF\x02\x01\x00\x00", "binary"),
        (&packed[..packed.len() - 12], "cut off"),
        (b"0 init\n0 send 0", "cut off"),
        (b"0 init\n0 compute 1,5e6\n", "decimal point"),
        (b"rank-0.txt\n", "nor the name of a file"),
    ] {
        desk.write("bad", content);
        desk.refuses("run bad", &[cause, "bad"]);
    }
    desk.refuses("run absent.txt", &["cannot read absent.txt"]);
}

#[test]
fn a_bad_line_is_shown_with_what_was_expected() {
    for (line, message) in [
        ("0 sned 1 0 8", "did you mean `send`?"),
        ("0 compute -5", "expected a number of flops from 0, found `-5`"),
        ("0 compute nan", "found `nan`"),
        ("0 sleep 3ms", "found `3ms`"),
        ("0 send 9 0 8 6", "there is no rank 9"),
        ("0 send 1 0 8 60", "a datatype id from 0 to 59"),
        ("0 send 1 0 8 -1", "--derived-bytes"),
        ("0 send 1 0 1e300 6", "over the limit"),
        ("0 bcast 8 2", "there is no rank 2"),
        ("0 gatherv 1 1", "too few fields"),
        ("0 m_usage 0.5 1e9", "Batsim"),
        ("0 init", "a second time"),
        ("p1 compute 5", "others with a name"),
        ("99999999999 init", "limit of 4194304 ranks"),
    ] {
        desk_with(&format!("0 init; 1 init; {line}"))
            .refuses("run t.txt", &[message, "t.txt:3", &format!("3 | {line}")]);
    }
    desk_with("0 init; 5 init")
        .refuses("run t.txt --ranks 2", &["given as 2", "the trace has 6", "t.txt:2"]);
}

#[test]
fn a_dialect_that_cannot_be_told_is_asked_for() {
    let lines = "0 send 1 12498 0; 1 recv 0 12498 0";
    desk_with(lines).refuses(
        "run t.txt",
        &["12498 elements of datatype 0", "0 elements with tag 12498", "--dialect"],
    );
    assert_finishes(lines, "--dialect classic", &[BIG, BIG]);
    assert_finishes(lines, "--dialect tagged", &[0.0, 0.001_016]);
    desk_with("0 Isend 1 1e6; 0 wait; 1 recv 0 0 1e6 6")
        .refuses("run t.txt", &["mixes", "t.txt:1", "t.txt:3"]);
}

#[test]
fn sizes_have_64_bits() {
    assert_finishes("0 send 1 0 9999999984 6; 1 recv 0 0 1e10 6", "", &[10_000.001; 2]);
}

#[test]
fn what_is_assumed_on_request_is_listed() {
    let result = replayed(
        "0 send 1 0 2 -1; 1 recv 0 0 2 -1; 1 IO - write 8; 1 compute 0 0.5",
        "--derived-bytes 49992 --skip-unmodelled",
    );
    assert_eq!(approximations(&result), ["skipped", "derived-datatype", "extra-fields"]);
    assert_eq!(result["approximations"][0]["at"], "t.txt:3");
    assert_eq!(finishes(&result), [BIG, BIG]);
}
