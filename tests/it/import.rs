//! OTF2 and DUMPI traces, against what their own libraries read in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mpireplay::trace::{Action, ReadOptions, Trace};
use serde_json::Value;

use crate::study_support::{Desk, Ran};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/imported").join(name)
}

#[track_caller]
fn mpireplay(command: &str, trace: &Path, more: &str, status: i32) -> Ran {
    let mut program = Command::new(env!("CARGO_BIN_EXE_mpireplay"));
    Ran::of(program.arg(command).arg(trace).args(more.split_whitespace()), status)
}

#[track_caller]
fn json(command: &str, trace: &Path, more: &str) -> Value {
    serde_json::from_str(&mpireplay(command, trace, &format!("{more} --format json"), 0).out)
        .unwrap()
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

/// The calls of one rank in the native format, without computation and declarations.
fn calls(name: &str, rank: u32, more: &str) -> Vec<String> {
    let text = mpireplay("convert", &sample(name), more, 0).out;
    let is_call = |line: &&str| {
        !["compute", "comm", "site", "measured", "approximation"]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let lines =
        text.lines().filter_map(|line| line.strip_prefix(&format!("{rank} "))).filter(is_call);
    lines.map(|line| line.split(" at=").next().unwrap().to_owned()).collect()
}

fn check_facts(folder: &Path) {
    let facts = fs::read_to_string(folder.join("facts.jsonl")).unwrap();
    assert!(facts.lines().count() > 10);
    for line in facts.lines() {
        let (facts, scratch): (Value, _) = (serde_json::from_str(line).unwrap(), Desk::new());
        let mut trace = folder.join(facts["trace"].as_str().unwrap());
        if let Some(archive) = facts["archive"].as_str() {
            let mut tar = Command::new("tar");
            Ran::of(tar.arg("xzf").arg(folder.join(archive)).current_dir(scratch.path("")), 0);
            trace = scratch.path(facts["trace"].as_str().unwrap());
        }
        if facts["replayable"] == false {
            mpireplay("check", &trace, "", 2);
            assert!(mpireplay("run", &trace, "", 2).err.contains("help: "), "{line}");
            continue;
        }
        let profile = &json("check", &trace, "")["profiles"][0];
        for (ours, theirs) in
            [("ranks", "ranks"), ("messages", "p2p_messages"), ("bytes", "p2p_bytes")]
        {
            assert_eq!(profile[ours], facts[theirs], "{ours} of {line}");
        }
        let run = json("run", trace.parent().unwrap(), "");
        let times = [
            (profile["flops"].as_f64().unwrap() / 1e10, "compute_seconds"),
            (run["measured"].as_f64().unwrap(), "measured_seconds"),
        ];
        for (ours, name) in times {
            let theirs = facts[name].as_f64().unwrap();
            assert!((ours / theirs - 1.0).abs() < 1e-3, "{name} is {ours} for {line}");
        }
    }
}

#[test]
fn each_sample_has_the_facts_that_its_own_library_reads() {
    check_facts(&sample(""));
}

#[test]
#[ignore = "needs other people's traces, in the folder that MPIREPLAY_CASES names"]
fn so_have_the_traces_that_others_have_published() {
    let cases = PathBuf::from(std::env::var_os("MPIREPLAY_CASES").unwrap());
    check_facts(&cases.join("public-otf2"));
    check_facts(&cases.join("public-dumpi"));
}

#[test]
fn two_tracers_give_the_same_collectives() {
    let without = |name, rank| {
        let mut calls = calls(name, rank, "");
        calls.retain(|call| !call.starts_with("alltoallv"));
        calls
    };
    for rank in 0..4 {
        assert_eq!(without("scorep4-coll", rank), without("dumpi13-coll", rank));
    }
    // In `calls.c`, member i has 10 (i + 1) doubles, and sends j 10 i + j + 1 of them.
    let exact = calls("dumpi13-coll", 1, "");
    assert!(exact.contains(&"allgatherv 160 80 160 240 320".to_owned()), "{exact:?}");
    assert!(exact.contains(&"alltoallv 400 88 96 104 112 544 16 96 176 256".to_owned()));
    let spread = &json("run", &sample("scorep4-coll"), "")["approximations"];
    assert!(spread.to_string().contains("alltoallv-matrix"), "{spread}");
}

#[test]
fn blocks_are_recovered_from_calls_in_place() {
    // An allgather or alltoall of 2,400 bytes in all may be four blocks of 600, and is taken so.
    let is_certain =
        |call: &String| !call.starts_with("allgather ") && !call.starts_with("alltoall ");
    for rank in 0..4 {
        let [plain, in_place] =
            ["scorep4-coll", "scorep4-inplace"].map(|name| calls(name, rank, ""));
        let is_listed = |call: &&String| is_certain(call) && !(rank == 1 && call.contains("erv "));
        assert!(
            plain.iter().filter(is_listed).eq(in_place.iter().filter(is_listed)),
            "{in_place:?}"
        );
    }
    let listed = json("run", &sample("scorep4-inplace"), "")["approximations"].to_string();
    assert!(listed.contains("in-place"), "{listed}");
}

#[test]
fn three_tracers_agree_on_who_talks_in_which_communicator() {
    let messages = |name: &str| {
        let options = ReadOptions { skip_unmodelled: true, ..ReadOptions::default() };
        let (trace, mut all) = (Trace::read(&[sample(name)], &options).unwrap(), Vec::new());
        trace.for_each_transfer(|action, transfer| {
            let members = trace.communicators()[transfer.communicator as usize].ranks().to_vec();
            all.push((action.rank, transfer.peer, transfer.bytes, members));
        });
        all
    };
    let expected = messages("scorep4-comm");
    // The first split keeps the even ranks, in reverse.
    assert_eq!(expected[0].3, [2, 0]);
    assert_eq!(messages("dumpi13-comm"), expected);
    assert_eq!(messages("eztrace21-comm"), expected);
}

#[test]
fn wildcards_take_what_they_matched_and_a_cancelled_receive_is_left_out() {
    for name in ["scorep4-p2p", "dumpi13-p2p"] {
        let calls = calls(name, 1, "");
        assert!(calls[1].starts_with("recv 0 1 ") && calls[2] == "ssend 2 1 88", "{calls:?}");
        assert!(
            calls.iter().all(|call| !call.contains("any") && !call.contains(" 99 ")),
            "{calls:?}"
        );
    }
}

#[test]
fn one_sided_calls_are_those_of_the_program() {
    let verbs = |name| -> Vec<String> {
        let calls = calls(name, 0, "").into_iter().skip_while(|call| call != "fence");
        calls.filter(|call| call != "barrier").collect()
    };
    let expected = "fence,put 1 320,get 3 328,fence,win_post 3,win_start 1,accumulate 1 336,win_complete,\
                    win_wait,lock 0 exclusive,put 0 344,unlock 0,fence,finalize";
    assert_eq!(verbs("dumpi13-rma").join(","), expected);
    assert_eq!(verbs("made-up").join(","), expected);
}

#[test]
fn a_converted_trace_gives_the_same_result() {
    for name in ["scorep4-comm", "dumpi13-p2p", "made-up"] {
        let desk = Desk::new();
        desk.write("native.txt", mpireplay("convert", &sample(name), "", 0).out);
        let [direct, converted] =
            [sample(name), desk.path("native.txt")].map(|trace| json("run", &trace, ""));
        for key in ["makespan", "ranks", "measured"] {
            assert_eq!(direct[key], converted[key], "{key} of {name}");
        }
    }
}

#[test]
fn the_traced_speed_turns_time_into_flops() {
    let flops = |more| {
        json("check", &sample("dumpi13-coll"), more)["profiles"][0]["flops"].as_f64().unwrap()
    };
    assert!((flops("--traced-speed 1Gf") / 0.106098288e9 - 1.0).abs() < 1e-6);
    assert!((flops("") / 0.106098288e10 - 1.0).abs() < 1e-6);
}

#[test]
fn functions_become_sites() {
    let trace = Trace::read(&[sample("functions")], &ReadOptions::default()).unwrap();
    let (mut cursor, mut flops) = (trace.cursor(0), std::collections::BTreeMap::new());
    while let Some(action) = cursor.next() {
        if let (Action::Compute(amount), Some(site)) = (action, cursor.site()) {
            let site = &trace.sites()[site];
            *flops.entry(format!("{} {site}", site.function.as_ref().unwrap())).or_insert(0.0) +=
                amount.0;
        }
    }
    assert_eq!(flops.keys().collect::<Vec<_>>(), ["main heat.c:60", "mpi_relax heat.c:70"]);
    // Each of the ten calls of `mpi_relax` takes from 20 to 21 microseconds, and gains what little is near.
    assert!((2.0e6..2.3e6).contains(&flops["mpi_relax heat.c:70"]), "{flops:?}");
}

#[test]
fn a_refusal_names_the_writer_and_what_is_missing() {
    let cases = [
        ("scorep4-rma", "Score-P 4.0-READEX did not record what MPI_Win_fence communicates"),
        ("eztrace21-p2p", "EZTrace did not record what MPI_Sendrecv communicates"),
        ("eztrace20-types", "the trace by EZTrace is incomplete"),
        ("tau-p2p", "TAU did not record what MPI_Startall communicates"),
        ("dumpi13-partial", "left out calls of MPI_Isend"),
        ("dumpi13-icoll", "waits for 4 requests that no recorded call began"),
    ];
    for (name, expected) in cases {
        let said = mpireplay("run", &sample(name), "", 2).err;
        assert!(said.contains(expected) && said.contains("mpireplay record"), "{name}: {said}");
    }
    let skipped = json("run", &sample("scorep4-rma"), "--skip-unmodelled");
    assert!(skipped["approximations"].to_string().contains("skipped"));
}

#[test]
fn a_file_that_is_cut_or_damaged_anywhere_never_panics() {
    let dumpi = "dumpi-2027.01.04.11.44.10-0001.bin";
    let files = [
        ("made-up", "traces/3000.evt"),
        ("made-up", "traces.def"),
        ("made-up", "traces.otf2"),
        ("dumpi13-comm", dumpi),
    ];
    let mut random = fastrand::Rng::with_seed(18);
    for (name, file) in files {
        let desk = Desk::new();
        copy(&sample(name), &desk.path("trace"));
        let (path, whole) =
            (desk.path("trace").join(file), fs::read(sample(name).join(file)).unwrap());
        let read = |bytes: &[u8]| {
            fs::write(&path, bytes).unwrap();
            Trace::read(&[desk.path("trace")], &ReadOptions::default())
                .map_err(|error| error.to_string())
        };
        for _ in 0..40 {
            // An anchor ends in fields that a replay does not need.
            let length = random.usize(0..if file.ends_with("otf2") { 45 } else { whole.len() - 2 });
            let said = read(&whole[..length]).unwrap_err();
            assert!(said.contains(file) && said.contains("at offset"), "cut at {length}: {said}");
            let mut damaged = whole.clone();
            damaged[random.usize(0..whole.len())] = random.u8(..);
            let _ = read(&damaged);
        }
    }
}

#[test]
fn a_dumpi_trace_may_be_renamed_but_needs_all_its_ranks() {
    let desk = Desk::new();
    let stem = sample("dumpi13-coll/dumpi-2027.01.04.11.44.02").display().to_string();
    let meta = fs::read_to_string(format!("{stem}.meta")).unwrap();
    desk.write("run.meta", format!("\u{feff}{}", meta.replace('\n', "\r\n")));
    for rank in 0..4 {
        let said = mpireplay("run", &desk.path("run.meta"), "", 2).err;
        assert!(said.contains(&format!("lacks the file of rank {rank}")), "{said}");
        desk.write(&format!("run-{rank}.bin"), fs::read(format!("{stem}-000{rank}.bin")).unwrap());
    }
    assert_eq!(json("check", &desk.path("run.meta"), "")["profiles"][0]["ranks"], 4);
    assert!(mpireplay("run", &desk.path("run-1.bin"), "", 2).err.contains("name the .meta file"));
}

#[test]
fn formats_that_are_not_read_are_named() {
    let desk = Desk::new();
    let files: [(&str, &[u8], &str); 5] = [
        ("run.prv", b"#Paraver (01/01/2020 at 10:00):100_ns:1(1):1:1(1:1)\n", "a Paraver trace"),
        ("run.goal", b"num_ranks 2\n\nrank 0 {\n}\n", "a GOAL schedule"),
        ("run.0.et", b"\x07\x0a\x050.0.4\x10\x08\x01\x12\x04node", "a Chakra trace"),
        ("run.json", b"{\"schema\": \"1.0.2-chakra.0.0.4\"}", "a Chakra trace"),
        ("run.otf", b"1:1\n2:2\n", "a trace in OTF 1"),
    ];
    for (name, content, expected) in files {
        desk.write(name, content);
        let said = mpireplay("run", &desk.path(name), "", 2).err;
        assert!(said.contains(&format!("{name} is {expected}")), "{said}");
    }
}

#[test]
fn mpich_s_null_source_is_told_from_any_source_by_counting() {
    // MPICH's `MPI_PROC_NULL` is -1, like any source, where Open MPI's is -2.
    let desk = Desk::new();
    copy(&sample("dumpi13-bare"), &desk.path("mpich"));
    let mut replaced = 0;
    for file in desk.path("mpich").read_dir().unwrap().map(|file| file.unwrap().path()) {
        let mut bytes = fs::read(&file).unwrap();
        while let Some(at) = bytes.windows(4).position(|number| number == (-2i32).to_be_bytes()) {
            bytes[at + 3] = 0xff;
            replaced += 1;
        }
        fs::write(file, bytes).unwrap();
    }
    assert_eq!(replaced, 4);
    let [mpich, open_mpi] =
        [desk.path("mpich"), sample("dumpi13-bare")].map(|trace| json("run", &trace, ""));
    assert_eq!(mpich["ranks"], open_mpi["ranks"]);
}

/// The file of a rank that makes one call a second, each in no time. Fields are in hexadecimal.
fn dumpi_file(records: &[(u16, &str)], untraced: usize) -> Vec<u8> {
    let bytes = |fields: &str| -> Vec<u8> {
        let digits = fields.replace(' ', "");
        (0..digits.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
            .collect()
    };
    let magic = "ffaadd44554d5049";
    let mut file = bytes(&format!("{magic} 00000000 00000000"));
    for (second, (id, fields)) in records.iter().enumerate() {
        file.extend(bytes(&format!(
            "{id:04x} 08 {second:04x} 00000000 {second:04x} 00000000 {fields}"
        )));
    }
    file.extend(bytes("0125"));
    let (header, mut counts) = (file.len(), vec![0; 8 + 8 * 291]);
    counts[8 + 4 * (291 + untraced) + 3] = 1;
    // The version, then the function `solve` at address 7, then the footer.
    file.extend(bytes("0d0000 00000001 0000000000000007 0005 736f6c7665"));
    let footer = file.len();
    file.extend(counts);
    let index = [0, header + 3, 0, header, 8, footer, 0].map(|offset| format!("{offset:016x}"));
    [file, bytes(magic), bytes(&index.concat())].concat()
}

#[test]
fn dumpi_has_files_functions_and_untraced_copies_of_the_world() {
    const COMM_DUP: usize = 84;
    let records = [
        (291, "0000000000000007"),
        (230, "0002 00000001 66 01 0001 0002"),
        (245, "0002 0000000000000000 00000064 000e"),
        (269, "0002 0000000a 0009"),
        (270, "0002"),
        (231, "0002"),
        (292, "0000000000000007"),
        (52, "0004"),
    ];
    let desk = Desk::new();
    desk.write("one.meta", "numprocs=1\nfileprefix=one\n");
    desk.write("one-0000.bin", dumpi_file(&records, COMM_DUP));
    let text = desk.run("convert one.meta --traced-speed 1Mf", 0).out;
    let parts = [
        "site 0 solve",
        "file_write_all 800 at=0",
        "ifile_read_all 40",
        "0 barrier\n",
        "copy-of-world",
        "measured 7",
    ];
    crate::study_support::assert_has(&text, &parts);

    desk.write("one-0000.bin", dumpi_file(&records, 0));
    desk.refuses("run one.meta", &["DUMPI 13.0.0 did not record the making of a communicator"]);
}
