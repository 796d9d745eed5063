//! The causes that a real library adds, each named on the path and priced as a what-if.

use serde_json::Value;

use crate::explain_support::{Case, assert_ms};

/// Explains under Open MPI, checks that `cause` is the largest, and gives the what-if with `key`.
#[track_caller]
fn remedy(trace: &str, options: &str, cause: &str, key: &str) -> (Value, f64) {
    let (case, options) = (Case::new(trace), format!("--set mpi=openmpi {options}"));
    let result = case.json("explain", &format!("{options} --no-tolerance"));
    let parts = result["critical_path"]["breakdown"].as_object().unwrap();
    let time = |part: &(&String, &Value)| part.1.as_f64().unwrap();
    let largest = parts.iter().max_by(|a, b| time(a).total_cmp(&time(b))).unwrap();
    assert_eq!(largest.0, cause, "{parts:?}");

    let what_ifs = result["what_if"].as_array().unwrap();
    let what_if = what_ifs.iter().find(|it| it["settings"].get(key).is_some()).expect(key);
    let settings = what_if["settings"].as_object().unwrap().iter();
    let flags: String =
        settings.map(|(key, value)| format!(" --set {key}={}", value.as_str().unwrap())).collect();
    assert_eq!(case.json("run", &(options + &flags))["makespan"], what_if["makespan"]);
    let saving = what_if["saving"].as_f64().unwrap();
    (result, saving)
}

/// Each of `pairs` low ranks sends `count` messages of `bytes` to its own high rank.
fn streams(pairs: u32, count: usize, bytes: u32) -> String {
    let pair = |low| {
        let high = low + pairs;
        let posts = format!("{low} isend {high} 0 {bytes}; {high} irecv {low} 0 {bytes}; ");
        format!("{}{low} waitall; {high} waitall", posts.repeat(count))
    };
    (0..pairs).map(pair).collect::<Vec<_>>().join("; ")
}

#[test]
fn node_memory() {
    let options = "--ranks-per-node 8 --set node.cores=8 --set node.bandwidth=1GBps \
                   --set mpi.memory_bandwidth=1GBps";
    let (_, saving) = remedy(&streams(4, 1, 1_000_000), options, "memory", "mpi.memory_bandwidth");
    assert!((saving - 0.5).abs() < 0.01, "{saving}");
}

#[test]
fn processor_time_for_messages() {
    let options = "--set mpi.overhead=0.5ms";
    let (_, saving) = remedy(&streams(1, 200, 8), options, "overhead", "mpi.overhead");
    assert!(saving > 0.45, "{saving}");
}

#[test]
fn the_adapters_message_rate() {
    let options = "--set mpi.message_rate=1000";
    let (_, saving) = remedy(&streams(1, 200, 8), options, "adapter", "mpi.message_rate");
    assert!(saving > 0.45, "{saving}");
}

#[test]
fn reductions() {
    let (trace, options) =
        ("0 allreduce 1000 0; 1 allreduce 1000 0", "--set mpi.reduce_bandwidth=1kBps");
    let (result, saving) = remedy(trace, options, "reduction", "mpi.reduce_bandwidth");
    assert!(saving > 0.45, "{saving}");
    assert!(result["findings"].to_string().contains("compare --collective allreduce"));
}

#[test]
fn waiting_for_progress() {
    // The request comes after the receiver has left MPI. 80 ms later, 100 ms of transfer begin.
    let trace = "0 send 1 0 1e5; 1 irecv 0 0 1e5 req=0; 1 compute 80e6; 1 wait req=0";
    let (result, saving) = remedy(trace, "", "compute", "mpi.progress");
    assert_ms(&result["critical_path"]["breakdown"]["progress"], 80.0 - 2.0);
    assert_ms(&result["waits"]["for_progress"], 80.0 / 2.0);
    assert!(saving > 0.4, "{saving}");
}

#[test]
fn system_noise() {
    let options = "--set noise.period=1ms --set noise.duration=0.75ms";
    let (_, saving) = remedy("0 compute 1e8", options, "noise", "noise.duration");
    assert!((saving - 0.75).abs() < 0.01, "{saving}");
}

#[test]
fn adapters() {
    let options = "--ranks-per-node 4 --set node.cores=4";
    let (_, saving) = remedy(&streams(4, 1, 1_000_000), options, "contention", "node.nics");
    assert!((saving - 0.5).abs() < 0.01, "{saving}");
}

#[test]
fn routing_is_priced_only_where_there_is_a_choice_of_paths() {
    let case = Case::new("");
    case.desk.run("generate irregular -n 256 --steps 1 --bytes 1MB -o t.txt", 0);
    let prices_routing = |platform| {
        let line = format!("explain t.txt -p {platform} --ranks-per-node 1 --no-tolerance");
        let result = case.desk.json(&format!("{line} --set network.routing=static"), 0);
        result["what_if"].to_string().contains("network.routing")
    };
    assert!(prices_routing("infiniband"));
    assert!(!prices_routing("cluster"));
}

#[test]
fn file_access() {
    let (trace, options) = ("0 file_write 1e9", "--set files.bandwidth=100MBps");
    let (result, saving) = remedy(trace, options, "files", "files.bandwidth");
    assert!((saving - 0.5).abs() < 1e-6, "{saving}");
    let run = Case::new(trace).json("run", options);
    assert_eq!(run["totals"]["mean_time"]["files"], result["makespan"]);
}
