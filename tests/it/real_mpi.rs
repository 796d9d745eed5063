//! The transport of a real library, system noise and the file system, with times worked by hand.

use serde_json::Value;

use crate::replay_support::{desk_with, finishes, native};
use crate::study_support::{Desk, assert_has};

/// A million flops take 1 ms. Between nodes the latency is 1 ms, and 984 bytes with their envelope
/// take another. Within a node both are a tenth of that. Each test turns on the cost that it is about.
const MACHINE: &str = "[node]\nspeed = '1Gf'\ncores = 4\nranks = 1\nbandwidth = '10MBps'\nlatency = '100us'\n\
    [network]\nbandwidth = '1MBps'\nlatency = '500us'\n\
    [mpi]\neager_limit = 1000\nnode_eager_limit = 1000\noverhead = 0\nnode_overhead = 0\n\
    message_rate = 1e30\nreduce_bandwidth = 1e30\nbusy_latency = 1\n";

fn desk(lines: &str) -> Desk {
    let desk = desk_with(&native(lines));
    desk.write("m.toml", MACHINE);
    desk
}

fn replayed(lines: &str, options: &str) -> Value {
    desk(lines).json(&format!("run t.txt -p m.toml {options}"), 0)
}

/// The ranks finish after so many milliseconds, whether or not they run ahead of the clock.
#[track_caller]
fn assert_ms(lines: &str, options: &str, expected: &[f64]) {
    for pace in ["", "--cfg precision/timing:2e-9"] {
        let found = finishes(&replayed(lines, &format!("{options} {pace}")));
        let is_near = found.iter().zip(expected).all(|(a, b)| (a * 1e3 - b).abs() < 1e-5);
        assert!(is_near && found.len() == expected.len(), "{pace}: {found:?} is not {expected:?}");
    }
}

#[test]
fn an_eager_message_leaves_before_its_receive_is_posted() {
    let late = "0 send 1 0 984; 1 compute 5e6; 1 recv 0 0 984";
    assert_ms(late, "", &[0.0, 5.0]);
    assert_ms(late, "--set mpi=simgrid", &[0.0, 7.0]);
}

#[test]
fn the_messages_of_a_pair_leave_one_after_another() {
    let (sends, receives) = ("0 send 1 0 984;".repeat(10), "; 1 recv 0 0 984".repeat(9));
    let lines = format!("{sends} 1 recv 0 0 984; 1 compute 2e7 {receives}");
    assert_ms(&lines, "", &[0.0, 22.0]);
}

#[test]
fn a_read_needs_the_receiver_inside_mpi_and_not_the_sender() {
    let (send, receive) = ("0 send 1 0 9984", "1 recv 0 0 9984");
    assert_ms(&format!("{send}; {receive}"), "", &[14.0, 13.0]);
    assert_ms(&format!("0 isend 1 0 9984; 0 compute 5e7; 0 waitall; {receive}"), "", &[50.0, 13.0]);

    let away = format!("{send}; 1 irecv 0 0 9984; 1 compute 5e7; 1 waitall");
    assert_ms(&away, "", &[63.0, 62.0]);
    assert_ms(&away, "--set mpi.progress=thread", &[14.0, 50.0]);
    // A receive that finds the request waiting starts the read, and so does a test.
    let late = format!("{send}; 1 compute 5e6; 1 irecv 0 0 9984; 1 compute 5e7; 1 waitall");
    assert_ms(&late, "", &[18.0, 55.0]);
    let tests = "1 irecv 0 0 9984 req=0; 1 compute 5e6; 1 test req=0; 1 compute 5e7; 1 wait req=0";
    assert_ms(&format!("{send}; {tests}"), "--cfg smpi/test:0", &[18.0, 55.0]);
}

#[test]
fn over_tcp_nothing_moves_while_the_sender_computes_and_directions_take_turns() {
    let (tcp, receive) = ("--set mpi.transport=tcp", "1 recv 0 0 9984");
    assert_ms(&format!("0 send 1 0 9984; {receive}"), tcp, &[13.0, 13.0]);
    let away = format!("0 isend 1 0 9984; 0 compute 5e7; 0 waitall; {receive}");
    assert_ms(&away, tcp, &[61.0, 61.0]);
    let exchange = "0 sendrecv 9984 1 9984 1; 1 sendrecv 9984 0 9984 0";
    assert_ms(exchange, tcp, &[23.0, 23.0]);
    assert_ms(exchange, "", &[14.0, 14.0]);
}

#[test]
fn a_deadlock_of_sends_above_the_eager_limit_names_the_limit() {
    let desk = desk("0 send 1 0 1001; 1 send 0 0 1001; 0 recv 1 0 1001; 1 recv 0 0 1001");
    assert_has(&desk.run("run t.txt -p m.toml", 3).err, &["raise mpi.eager_limit"]);
    desk.run("run t.txt -p m.toml --set mpi.eager_limit=1001", 0);
}

#[test]
fn a_small_synchronous_send_ends_a_latency_after_its_match() {
    assert_ms("0 ssend 1 0 984; 1 recv 0 0 984", "", &[3.0, 2.0]);
    assert_ms("0 ssend 1 0 984; 1 compute 5e6; 1 recv 0 0 984", "", &[6.0, 5.0]);
}

#[test]
fn within_a_node_the_receiver_copies_and_all_share_the_memory() {
    let late = "0 send 1 0 99984; 1 compute 5e6; 1 irecv 0 0 99984; 1 compute 5e7; 1 waitall";
    assert_ms(late, "--ranks-per-node 2", &[65.3, 65.2]);

    let pairs = "0 send 1 0 99984; 1 recv 0 0 99984; 2 send 3 0 99984; 3 recv 2 0 99984";
    assert_ms(pairs, "--ranks-per-node 4", &[10.4, 10.3, 10.4, 10.3]);
    let narrow = "--ranks-per-node 4 --set mpi.memory_bandwidth=10MBps";
    assert_ms(pairs, narrow, &[20.4, 20.3, 20.4, 20.3]);
    assert_ms(pairs, &format!("{narrow} --set contention=off"), &[10.4, 10.3, 10.4, 10.3]);
}

#[test]
fn processor_time_spaces_a_stream_and_does_not_delay_a_lone_message() {
    let (message, costly) = ("0 send 1 0 0; 1 recv 0 0 0;", "--set mpi.overhead=300us");
    assert_ms(message, costly, &[0.3, 1.016]);
    assert_ms(&message.repeat(100), costly, &[30.0, 1.016 + 29.7]);
    // Both ends of an exchange handle their message while the notice is on its way.
    assert_ms("0 sendrecv 9984 1 9984 1; 1 sendrecv 9984 0 9984 0", costly, &[14.0, 14.0]);
    let late = format!("1 compute 1e8; {}", message.repeat(100));
    assert_ms(&late, costly, &[30.0, 130.0]);
    assert_ms("0 window 0; 1 window 0; 0 put 1 0; 0 put 1 0", costly, &[0.6, 0.0]);
}

#[test]
fn the_ranks_of_a_node_take_turns_at_its_adapter() {
    let lines = "0 send 2 0 0; 2 recv 0 0 0; 1 compute 1e3; 1 send 3 0 0; 3 recv 1 0 0;";
    let options = "--ranks-per-node 2 --set mpi.message_rate=1000";
    assert_ms(lines, options, &[0.0, 0.001, 1.016, 2.016]);
    assert_ms(lines, &format!("{options} --set node.nics=2"), &[0.0, 0.001, 1.016, 1.017]);
}

#[test]
fn a_full_node_has_the_busy_latency() {
    let lines = "0 send 1 0 984; 1 recv 0 0 984; 3 sleep 0";
    assert_ms(lines, "--ranks-per-node 2 --set mpi.busy_latency=3", &[0.0, 0.2, 0.0, 0.0]);
    assert_ms(lines, "--ranks-per-node 4 --set mpi.busy_latency=3", &[0.0, 0.4, 0.0, 0.0]);
}

#[test]
fn a_reduction_costs_its_arithmetic_unless_the_trace_gives_flops() {
    let reduce = |flops| format!("0 reduce 984 {flops} 0; 1 reduce 984 {flops} 0");
    let options = "--set mpi.reduce_bandwidth=492kBps --set mpi=mpich";
    assert_ms(&reduce("0"), options, &[4.0, 0.0]);
    assert_ms(&reduce("5e6"), options, &[7.0, 5.0]);
}

#[test]
fn a_background_collective_starts_a_round_only_inside_mpi() {
    let rank = |rank| format!("{rank} ibarrier req=0; {rank} compute 1e7; {rank} wait req=0;");
    let lines: String = (0..4).map(rank).collect();
    assert_ms(&lines, "", &[11.016; 4]);
    assert_ms(&lines, "--set mpi.progress=thread", &[10.0; 4]);
}

#[test]
fn the_platform_says_which_model_is_the_default() {
    let desk = desk("0 send 1 0 8; 1 recv 0 0 8");
    for (options, model) in [
        ("", "openmpi"),
        ("-p m.toml", "openmpi"),
        ("-p m.toml --set model.base=smpi", "simgrid"),
        ("-p round.xml", "simgrid"),
        ("-p round.xml --set mpi=mpich", "mpich"),
    ] {
        assert_eq!(desk.json(&format!("run t.txt {options}"), 0)["setup"]["mpi"], model);
    }
    let warning = desk.run("run t.txt -p round.xml --set mpi.transport=tcp", 0).err;
    assert_has(&warning, &["mpi.transport changes nothing under SimGrid's model"]);
    desk.refuses("run t.txt --set mpi=lam", &["simgrid, openmpi, openmpi4, mpich"]);
    desk.refuses("run t.txt --set mpi.overhed=1us", &["did you mean `mpi.overhead`?"]);
}

#[test]
fn noise_slows_a_loop_of_barriers_the_more_the_more_ranks_it_has() {
    let slowdown = |ranks: u32| {
        let rank = |rank| format!("{rank} compute 1e5; {rank} barrier;").repeat(400);
        let desk = desk(&(0..ranks).map(rank).collect::<String>());
        let run = |options| desk.json(&format!("run t.txt -p ideal --set speed=1Gf {options}"), 0);
        let noise = "--set noise.period=10ms --set noise.duration=100us";
        let (quiet, noisy) = (run(""), run(noise));
        assert_eq!(noisy["makespan"], run(noise)["makespan"]);
        noisy["makespan"].as_f64().unwrap() / quiet["makespan"].as_f64().unwrap()
    };
    // One rank loses 1 % of its time. Of 128, nearly always some rank is away, which can at worst
    // add one detour to each step of the same length.
    let [one, few, many] = [1, 8, 128].map(slowdown);
    assert!((one - 1.01).abs() < 0.003 && few > 1.04 && few < 1.1, "{one} {few}");
    assert!(many > 1.5 && many < 2.5, "{many}");

    let desk = desk("0 compute 5e6");
    let with_seed = |seed| {
        let noise =
            format!("--set noise.period=10ms --set noise.duration=4ms --set noise.seed={seed}");
        desk.json(&format!("run t.txt -p m.toml {noise}"), 0)["makespan"].to_string()
    };
    assert!((2..6).any(|seed| with_seed(seed) != with_seed(1)));
    let shown = desk.run("platform m.toml --set noise.period=1ms --set noise.duration=9us", 0).out;
    assert_has(&shown, &["openmpi", "noise.duration", "9.000 us"]);
    desk.refuses("run t.txt --set noise.period=1ms", &["needs both"]);
    desk.refuses("run t.txt --set noise.period=1ms --set noise.duration=1ms", &["shorter"]);
}

#[test]
fn files_share_the_bandwidth_of_a_node_and_of_the_whole_system() {
    let system =
        "--set files.latency=1ms --set files.node_bandwidth=1MBps --set files.bandwidth=1.5MBps";
    let writes = "0 file_write 3000; 1 file_write 3000";
    assert_ms("0 file_read 3000", system, &[4.0]);
    assert_ms(writes, system, &[5.0, 5.0]);
    assert_ms(writes, &format!("{system} --ranks-per-node 2"), &[7.0, 7.0]);
    assert_ms("0 ifile_write 3000 req=0; 0 compute 3e6; 0 wait req=0", system, &[4.0]);
    // The members of a collective write meet first.
    let together = "0 compute 1e7; 0 file_write_all 3000; 1 file_write_all 3000";
    assert_ms(together, &format!("{system} --set network=ideal"), &[15.0, 15.0]);
}

#[test]
fn running_ahead_changes_no_time_of_a_real_program() {
    let trace = concat!(env!("CARGO_MANIFEST_DIR"), "/traces/comd-32.txt.gz");
    for transport in ["rdma", "tcp"] {
        let run = |precision| {
            let options =
                format!("--set mpi.transport={transport} --cfg precision/timing:{precision}");
            finishes(&Desk::new().json(&format!("run {trace} --ranks-per-node 4 {options}"), 0))
        };
        let (ahead, stepwise) = (run("1e-9"), run("1.001e-9"));
        assert!(ahead.iter().zip(stepwise).all(|(a, b)| (a / b - 1.0).abs() < 1e-4));
    }
}
