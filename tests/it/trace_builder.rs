//! Traces that are made from calls, and the lines that only the native format has.

use mpireplay::replay::Watchers;
use mpireplay::scenario::Settings;
use mpireplay::study;
use mpireplay::trace::{
    Action, ActionId, Buffer, Call, CallSink, CollectiveCall, CollectiveKind, Declaration, Mode,
    NativeLines, NativeWriter, Operation, Peer, Position, Quorum, ReadOptions, Request, Requests,
    Site, Trace, TraceBuilder, Transfer, Workload,
};
use mpireplay::units::{Bytes, Duration, Flops};

use crate::replay_support::{BIG, approximations, assert_finishes, desk_with, native, replayed};

fn message(mode: Mode, peer: Peer, request: Request) -> Call {
    Call::Message(Transfer { mode, peer, tag: 7, communicator: 0, bytes: Bytes(99_984) }, request)
}

fn builder_of(ranks: &[Vec<Call>]) -> TraceBuilder {
    let builder = TraceBuilder::new(ranks.len() as u32, &ReadOptions::default());
    for (rank, calls) in ranks.iter().enumerate().rev() {
        let mut sink = builder.rank(rank as u32);
        calls.iter().for_each(|call| sink.push(call).unwrap());
        sink.finish().unwrap();
    }
    builder
}

fn text_of(trace: &Trace) -> String {
    let mut text = Vec::new();
    NativeWriter::new(trace).write(0..trace.ranks(), &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn read(text: &str) -> Trace {
    let desk = desk_with("");
    desk.write("t.txt", text);
    Trace::read(&[desk.path("t.txt")], &ReadOptions::default()).unwrap()
}

#[test]
fn a_trace_is_built_and_replayed_with_no_file() {
    let sender = vec![Call::Compute(Flops(4e6)), message(Mode::Send, Peer(1), Request::Blocking)];
    let receiver = vec![
        message(Mode::Receive, Peer::UNDECIDED, Request::Named(40)),
        Call::Wait(Requests::Ids(vec![40], Quorum::All)),
        Call::Sleep(Duration(0.5)),
    ];
    let workload = Workload::single("built", builder_of(&[sender, receiver]).build().unwrap());
    let mut settings = Settings::default();
    settings.set("platform", "ideal").unwrap();
    settings.set("speed", "2Gf").unwrap();
    let scenario = settings.scenario(&workload).unwrap();
    let result = study::run(&workload, &scenario, Watchers::default()).unwrap();
    assert_eq!(result.makespan.to_string(), "502.0 ms");
    assert_eq!(result.approximations[0].kind, "any-source");
}

#[test]
fn a_rank_that_is_dropped_leaves_nothing() {
    let builder = TraceBuilder::new(1, &ReadOptions::default());
    let mut abandoned = builder.rank(0);
    (0..10_000).for_each(|_| abandoned.push(&Call::Finalize).unwrap());
    drop(abandoned);
    let mut sink = builder.rank(0);
    sink.push(&Call::Compute(Flops(0.5))).unwrap();
    sink.finish().unwrap();
    let trace = builder.build().unwrap();
    assert_eq!(Vec::from_iter(trace.cursor(0)), [Action::Compute(Flops(0.5))]);
}

#[test]
fn a_bad_call_is_refused_with_its_place() {
    let short_list = CollectiveCall {
        sent: Buffer::list(vec![1], 8),
        ..CollectiveCall::new(CollectiveKind::ReduceScatter, 0)
    };
    for (call, cause) in [
        (Call::Compute(Flops(f64::NAN)), "from 0 to 1e30"),
        (message(Mode::Send, Peer(2), Request::Blocking), "there is no rank 2"),
        (message(Mode::Send, Peer::ANY, Request::Blocking), "there is no rank"),
        (Call::Free(vec![3]), "no request with id 3"),
        (Call::Collective(Box::new(short_list), Request::Blocking), "a list of 2 counts"),
        (Declaration::Threads(0).into(), "threads from 1"),
        (Call::Unmodelled("MPI_Comm_spawn".into()), "not modelled: MPI_Comm_spawn"),
    ] {
        let faults = builder_of(&[vec![], vec![Call::Init, call]]).finish().unwrap_err();
        assert!(faults[0].error.to_string().contains(cause), "{}", faults[0].error);
        assert_eq!(faults[0].actions, [ActionId { rank: 1, index: 1 }]);
    }
}

#[test]
fn every_addition_to_the_format_reads_back_as_it_was_written() {
    let text = r#"mpireplay-trace 1 ranks=2 speed=2.5e9 recorded
0 approximation polling 3 "time between polls # was left out"
0 measured 1.5
0 threads 4
0 init
0 phase "time loop"
0 site 0 "f(int, \"x\")" "my dir/a.c" 12
0 compute 1000 at=0
0 compute 0.25 at=0
0 allreduce 10 0 unit=8 inplace at=0
0 site 1 "" libm.so 0x4f20
0 reduce_scatter_block 3 0 unit=4 at=1
0 phase
0 ifile_write_all 4096 req=0
0 wait req=0
0 file_read 10
0 finalize
1 init
1 site 1 "" libm.so 0x4f20
1 allreduce 10 0 unit=8 inplace at=1
1 reduce_scatter_block 3 0 unit=4
1 location b.c 3
1 ifile_write_all 0 req=0
1 wait req=0
1 finalize
"#;
    let trace = read(text);
    assert_eq!(text_of(&trace), text);
    assert_eq!((trace.threads(0), trace.threads(1), trace.measured()), (4, 1, Some(Duration(1.5))));
    let position = Position::Source { file: "my dir/a.c".into(), line: 12 };
    assert_eq!(trace.sites().raw[0], Site { function: Some("f(int, \"x\")".into()), position });

    let mut cursor = trace.cursor(1);
    let mut sites = Vec::new();
    while cursor.next().is_some() {
        sites.push(cursor.site().map(|site| trace.sites()[site].to_string()).unwrap_or_default());
    }
    assert_eq!(sites, ["", "", "libm.so+0x4f20", "", "b.c:3", "b.c:3", "", ""]);
}

#[test]
fn calls_that_are_written_mean_what_they_mean_when_built() {
    let scatter = |sent| {
        let call = CollectiveCall {
            root: Some(Peer(1)),
            sent,
            received: Buffer::block(3, 4),
            ..CollectiveCall::new(CollectiveKind::Scatterv, 0)
        };
        Call::Collective(Box::new(call), Request::Blocking)
    };
    let in_place = CollectiveCall {
        received: Buffer::list(vec![5, 5], 8),
        in_place: true,
        ..CollectiveCall::new(CollectiveKind::Alltoallv, 0)
    };
    let in_place = Call::Collective(Box::new(in_place), Request::Blocking);
    let ranks = [
        vec![scatter(Buffer::default()), in_place.clone()],
        vec![scatter(Buffer::list(vec![2, 2], 6)), in_place],
    ];
    let mut text = b"mpireplay-trace 1\n".to_vec();
    for (rank, calls) in (0..).zip(&ranks) {
        let mut lines = NativeLines::new(&mut text, rank, 2);
        calls.iter().for_each(|call| lines.push(call).unwrap());
    }
    let (built, written) =
        (builder_of(&ranks).build().unwrap(), read(str::from_utf8(&text).unwrap()));
    assert!((0..2).all(|rank| built.cursor(rank).eq(written.cursor(rank))));
    let last = built.cursor(0).last().unwrap();
    assert!(
        matches!(last.operation(), Some(Operation::Collective(call)) if *call.counts == [5, 5])
    );
}

/// Ranks 0 and 1 are one group, and rank 2 the other.
fn between_groups(calls: [&str; 3]) -> String {
    let groups = ["0,1 2", "0,1 2", "2 0,1"];
    let rank =
        |rank: usize| format!("{rank} intercomm 1 {}; {rank} {} comm=1", groups[rank], calls[rank]);
    native(&[rank(0), rank(1), rank(2)].join(";"))
}

#[test]
fn a_collective_on_an_intercommunicator_moves_data_only_between_the_groups() {
    let bcast = between_groups(["bcast 99984 null", "bcast 99984 1", "bcast 99984 1"]);
    assert_finishes(&bcast, "", &[0.0, BIG, BIG]);
    assert_eq!(approximations(&replayed(&bcast, "")), ["intercommunicator"]);

    for (calls, bytes) in [
        (["gather 100 0 2", "gather 100 0 2", "gather -1 100 2"], [100, 100, 0]),
        (["scatterv 0 10 2", "scatterv 0 20 2", "scatterv 10 20 0 2"], [0, 0, 30]),
        (["allgather 10 30", "allgather 10 30", "allgather 30 10"], [10, 10, 60]),
        (["ialltoallv 1 1 3 3", "ialltoallv 2 2 4 4", "ialltoallv 7 3 4 3 1 2"], [1, 2, 7]),
    ] {
        let result = replayed(&between_groups(calls), "");
        let sent = [0, 1, 2].map(|rank| result["ranks"][rank]["bytes"].as_u64().unwrap());
        assert_eq!(sent, bytes, "{calls:?}");
    }
    desk_with(&between_groups(["send 1 0 8", "recv 0 0 8", "barrier"]))
        .refuses("run t.txt", &["rank 1 is not a member", "t.txt:3"]);
}
