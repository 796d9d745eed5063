//! `mpireplay platform`, and platforms as `run` sees them.

use crate::study_support::Desk;

/// One message of a million bytes, with the envelope.
const PING: &str =
    "0 init\n1 init\n0 send 1 0 999984 2\n1 recv 0 0 999984 2\n0 finalize\n1 finalize\n";

fn desk_with_ping() -> Desk {
    let desk = Desk::new();
    desk.write("ping.txt", PING);
    desk
}

fn makespan(desk: &Desk, options: &str) -> f64 {
    desk.json(&format!("run ping.txt {options}"), 0)["makespan"].as_f64().unwrap()
}

#[test]
fn plain_model_is_latency_plus_size_over_bandwidth() {
    let desk = desk_with_ping();
    desk.write("far.txt", "node-0\nnode-999\n");
    for (options, expected) in [
        ("-p cluster", 1.5e-6 + 80e-6),
        ("-p cluster --set bandwidth=x2 --set latency=1us", 2e-6 + 40e-6),
        ("-p cluster --ranks-per-node 2", 0.3e-6 + 100e-6),
        ("-p cluster --set model.latency_factors=[{from=999984,factor=3}]", 4.5e-6 + 80e-6),
        ("-p cluster --set model.latency_factors=[{from=999985,factor=3}]", 1.5e-6 + 80e-6),
        ("-p dragonfly --hostfile far.txt", 2.5e-6 + 40e-6),
        ("-p ideal", 0.0),
        ("-p torus --set network=ideal", 0.0),
    ] {
        let actual = makespan(&desk, &format!("{options} --set mpi=simgrid"));
        assert!((actual - expected).abs() < 1e-15, "{options}: {actual}");
    }
}

#[test]
fn lists_describes_and_routes() {
    let desk = Desk::new();
    assert_eq!(desk.json("platform", 0)["platforms"][0]["name"], "cluster");
    assert_eq!(desk.json("platform --ranks-per-node 8", 0)["hosts"], 128);
    let overview = desk.json("platform torus -n 384 --set speed=x2", 0);
    assert_eq!((&overview["hosts"], &overview["topology"]), (&8.into(), &"2x2x2 torus".into()));
    assert_eq!(overview["speed"]["max"], 2e10);
    let command = "platform dragonfly --route node-0 node-999 --set mpi=simgrid";
    let transcript = format!("$ mpireplay {command}\n{}```", desk.run(command, 0).out);
    assert!(include_str!("../../docs/platforms.md").contains(&transcript), "{transcript}");
}

#[test]
fn export_carries_what_ifs_options_and_placement() {
    let desk = desk_with_ping();
    let machine = "-p torus --ranks-per-node 1 --set latency=x3 --cfg network/latency-factor:2";
    let export = format!("platform {machine} -n 2 --export -o m.xml --export-hostfile h.txt");
    assert!(desk.run(&export, 0).err.contains("gives the times of --set mpi=simgrid"));
    let machine = &format!("{machine} --set mpi=simgrid");
    let xml = desk.read("m.xml");
    assert!(xml.contains(r#"<prop id="smpi/lat-factor" value="0:2"/>"#), "{xml}");
    assert_eq!(makespan(&desk, "-p m.xml --hostfile h.txt"), makespan(&desk, machine));

    for (line, words) in [
        ("platform torus --export", "--ranks"),
        ("platform laptop --export --set contention=off", "cannot express"),
        ("platform laptop --set network.routing=ecmp", "the platform has no network"),
        ("platform m.xml --export -o m.xml", "will not be overwritten"),
        ("platform -n 2 --export -o new.xml --export-hostfile ./new.xml", "named for two outputs"),
    ] {
        desk.refuses(line, &[words]);
    }
}

#[test]
fn figures_whose_times_would_overflow_are_refused() {
    let desk = Desk::new();
    for (setting, words) in [
        ("latency=1e308", "latency is over the limit"),
        ("bandwidth=1e-305", "bandwidth is below the limit"),
        ("speed=x1e-315", "speed is below the limit"),
        ("network/bandwidth-factor=1e-320", "no value for network/bandwidth-factor"),
        ("network/TCP-gamma=1e-310", "no value for network/TCP-gamma"),
    ] {
        desk.refuses(&format!("run work.txt --set {setting}"), &[words]);
    }
    desk.run("run work.txt --set latency=1e30 --set bandwidth=1e-30 --set speed=1e-30", 0);
}
