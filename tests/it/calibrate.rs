//! `mpireplay calibrate`.

use std::fs;
use std::path::Path;

use mpireplay::calibrate::{Calibration, CalibrationError, Evidence, Fit, calibrate};
use mpireplay::record::DEFAULT_SPEED;

use crate::study_support::{Desk, Ran};

/// 2 us and 1 GB/s, and from 10,000 bytes on 10 us and 5 GB/s. The model adds 16 bytes.
fn microseconds(bytes: u64) -> f64 {
    let sent = bytes as f64 + 16.0;
    if bytes < 10_000 { 2.0 + sent / 1e3 } else { 10.0 + sent / 5e3 }
}

fn rows(row: impl Fn(u64, f64) -> String) -> String {
    (0..=22).map(|power| row(1 << power, microseconds(1 << power)) + "\n").collect()
}

fn osu() -> String {
    let heading = "# OSU MPI Latency Test v7.5\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)\n";
    heading.to_owned() + &rows(|bytes, time| format!("{bytes:<12}{time:12.2}"))
}

fn megabits(bytes: u64, microseconds: f64) -> f64 {
    bytes as f64 * 8.0 / microseconds / 1.048_576
}

fn calibrated(text: impl AsRef<[u8]>) -> Result<Calibration, CalibrationError> {
    let folder = tempfile::tempdir().unwrap();
    let between = vec![folder.path().join("figures")];
    fs::write(&between[0], text).unwrap();
    calibrate(&Evidence { between, ..Evidence::default() }, DEFAULT_SPEED)
}

fn fit(text: impl AsRef<[u8]>) -> Result<Fit, CalibrationError> {
    Ok(calibrated(text)?.between.unwrap())
}

/// A stream with 250 ns between small messages, and 6 GB/s for large ones.
fn osu_bw() -> String {
    let heading = "# OSU MPI Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)\n";
    heading.to_owned() + &rows(|bytes, _| format!("{bytes} {:.2}", (bytes as f64 * 4.0).min(6e3)))
}

fn makespan(desk: &Desk, lines: &str, options: &str) -> f64 {
    desk.write("t.txt", format!("mpireplay-trace 1\n{lines}"));
    desk.json(&format!("run t.txt {options}"), 0)["makespan"].as_f64().unwrap()
}

#[track_caller]
fn assert_near(got: f64, expected: f64) {
    assert!((got / expected - 1.0).abs() < 0.005, "{got} is not {expected}");
}

#[test]
fn every_format_gives_the_network_back() {
    let netpipe =
        rows(|bytes, time| format!("{bytes:8} {:.6} {:12.8}", megabits(bytes, time), time / 1e6));
    let screen = rows(|bytes, time| {
        format!(
            "  7: {bytes:7} bytes  1000 times --> {:8.2} Mbps in {time:10.2} usec",
            megabits(bytes, time)
        )
    });
    let netpipe5 = rows(|bytes, time| {
        let gigabits = bytes as f64 * 8.0 / time / 1e3;
        format!("{bytes:9} {gigabits:9.3} {gigabits:9.3} {gigabits:9.3} {time:7.2}")
    });
    let screen5 = rows(|bytes, time| {
        format!(" 3: {:.3} KB  1000 times -->  1.0 Gbps  in {time:9.3} usecs", bytes as f64 / 1e3)
    });
    let intel = |name| {
        format!("# Benchmarking {name}\n#bytes #repetitions t[usec] Mbytes/sec\n")
            + &rows(|bytes, time| format!("{bytes} 1000 {time:.2} {:.2}", bytes as f64 / time))
    };
    let sheet = "\"X.bytes\",\"X.repetitions\",\"t.usec.\",\"Mbytes.sec\"\n".to_owned()
        + &rows(|bytes, time| format!("{bytes},1000,{time:.2},1"));
    let labelled: String = osu().lines().map(|line| format!(" 0: {line}\n")).collect();
    for text in [
        osu(),
        osu_bw() + &osu(),
        labelled,
        netpipe,
        format!("0: host\nNow starting the main loop\n{screen}"),
        netpipe5,
        screen5,
        intel("PingPong") + &intel("Sendrecv").replace(" 1000 ", " 1000 99"),
        sheet,
    ] {
        let calibration = fit(text).unwrap();
        let [small, large] = calibration.pieces[..] else { panic!("{:?}", calibration.pieces) };
        assert!((8193..=16_384).contains(&large.from.0));
        let fitted = [small.latency.0, small.bandwidth.0, large.latency.0, large.bandwidth.0];
        for (fitted, truth) in fitted.into_iter().zip([2e-6, 1e9, 1e-5, 5e9]) {
            assert!((fitted / truth - 1.0).abs() < 0.003, "{fitted} for {truth}");
        }
        assert_eq!(calibration.points.len(), 23);
        assert!(calibration.points.iter().all(|point| point.error() < 0.003));
    }
}

#[test]
fn a_job_log_from_windows_reads_like_a_clean_file() {
    let log = format!("\u{feff}Loading module mpi\n2 nodes granted\n\n{}done", osu());
    assert_eq!(fit(log.replace('\n', "\r\n")).unwrap(), fit(osu()).unwrap());
}

#[test]
fn repeated_runs_outvote_a_disturbed_one() {
    let disturbed = rows(|bytes, time| format!("{bytes} {}", time * 3.0));
    let calibration = calibrated(osu() + &disturbed + &osu()).unwrap();
    assert_eq!(calibration.between, fit(osu()).ok());
    assert!(calibration.warnings[0].contains("figures:27: left out"), "{:?}", calibration.warnings);
}

#[test]
fn two_runs_that_disagree_are_not_blended() {
    let error = fit(osu() + &rows(|bytes, time| format!("{bytes} {}", time / 8.0))).unwrap_err();
    assert!(error.to_string().contains("8.0 times apart"), "{error}");
    assert_eq!(error.lines.iter().map(|line| line.number).collect::<Vec<_>>(), [27, 4]);
}

#[test]
fn runs_that_differ_in_bandwidth_alone_draw_a_warning() {
    let slow = rows(|bytes, time| format!("{bytes} {:.2}", time + bytes as f64 / 2000.0));
    let warnings = calibrated(osu() + &slow).unwrap().warnings;
    assert!(warnings[0].contains("disagree"), "{warnings:?}");
}

#[test]
fn other_figures_of_a_log_are_passed_over_and_a_cut_row_is_refused() {
    let numa = "node distances:\nnode   0   1\n  0:  10  21\n  1:  21  10\n";
    let log = format!("{numa}{}\n{numa}JobID Elapsed\n4812345 00:00:42\n", osu());
    assert_eq!(fit(log).unwrap(), fit(osu()).unwrap());
    let error = fit(&osu()[..osu().len() - 5]).unwrap_err();
    assert!(error.to_string().contains("cut off"), "{error}");
}

#[test]
fn one_pair_bounds_a_flow_and_the_data_sheet_bounds_the_link() {
    let desk = Desk::new();
    desk.write("log", osu() + &osu_bw());
    let sheet = "--set bandwidth=18GBps --set node.cores=8 --set mpi.busy_latency=1";
    Ran::of(&mut desk.command(&format!("calibrate log -o m.toml {sheet}")), 0);
    let pairs = |count: u32| {
        let pair = |rank| format!("{rank} send {0} 0 6e8\n{0} recv {rank} 0 6e8\n", rank + 8);
        makespan(&desk, &(0..count).map(pair).collect::<String>(), "-p m.toml")
    };
    // A lone message has the ping-pong's 5 GB/s. Of that time, 20 ms do not load the link.
    assert_near(pairs(1), 0.12);
    assert_near(pairs(3), 0.12);
    assert_near(pairs(6), 0.02 + 0.2);

    let stream = "0 send 8 0 8\n8 recv 0 0 8\n".repeat(1000);
    assert_near(makespan(&desk, &stream, "-p m.toml"), 2e-6 + 999.0 * 250e-9);
}

#[test]
fn a_node_has_a_fit_of_its_own_and_either_may_be_absent() {
    let desk = Desk::new();
    let heading = "# OSU MPI Latency Test v7.5\n".to_owned();
    desk.write("node", heading + &rows(|bytes, time| format!("{bytes} {}", time / 8.0)));
    desk.write("network", osu());
    let message = |to| format!("0 send {to} 0 984\n{to} recv 0 0 984\n");
    for (files, within, between) in [
        ("network --within node", 3e-6 / 8.0, 3e-6),
        ("network", 0.4e-6, 3e-6),
        ("--within node --set network.topology=torus", 3e-6 / 8.0, 1.58e-6),
    ] {
        Ran::of(&mut desk.command(&format!("calibrate {files} --set node.cores=2 -o m.toml")), 0);
        assert_near(makespan(&desk, &message(1), "-p m.toml"), within);
        assert_near(makespan(&desk, &message(2), "-p m.toml"), between);
    }
    let error = Ran::of(&mut desk.command("calibrate network --set node.core=2"), 2).err;
    assert!(error.contains("node.cores"), "{error}");
}

#[test]
fn a_platform_of_the_first_release_still_gives_its_ping_pong() {
    let desk = Desk::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1.0/platforms");
    desk.write("m.toml", fs::read(stored.join("calibrated.toml")).unwrap());
    for bytes in [1, 4096, 16_384, 65_536, 1 << 22] {
        let trip = format!(
            "0 send 1 0 {bytes}\n0 recv 1 0 {bytes}\n1 recv 0 0 {bytes}\n1 send 0 0 {bytes}\n"
        );
        for set in ["mpi=openmpi", "mpi.transport=tcp", "mpi=simgrid"] {
            // The last notice to a sender overlaps the next trip, so many are timed.
            let time = makespan(&desk, &trip.repeat(100), &format!("-p m.toml --set {set}"));
            assert_near(time / 200.0, microseconds(bytes) * 1e-6);
        }
    }
}

#[test]
fn real_measurements_are_fitted_closely() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/netpipe.out");
    let points = fit(fs::read(path).unwrap()).unwrap().points;
    // The third column says 0.10 us, rounded; the throughput says 8 bits / 77.638068 Mibit/s.
    assert!((points[0].measured.0 - 98.269e-9).abs() < 1e-12);
    assert!(points.iter().all(|point| point.error() < 0.06), "{points:?}");
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    let latency = "# OSU MPI Latency Test v5.8\n";
    let many: String = (0..5000).map(|bytes| format!("{bytes} 1.0\n")).collect();
    for (text, cause, line) in [
        ("", "holds no measurements", None),
        ("# OSU MPI Bandwidth Test v7.5\n1 2.0\n", "does not measure", Some(2)),
        ("# OSU MPI Allreduce Latency Test v7.5\n4 2.0\n", "does not measure", Some(1)),
        ("# OSU MPI_Put Latency Test v7.5\n4 2.0\n", "does not measure", Some(1)),
        ("1 2.0\n2 2.1\n", "without the heading", Some(1)),
        ("1 7.6 0.00000100\n2 900.0 0.00000100\n", "does not agree", Some(2)),
        (&format!("{latency}1 2,05\n"), "a time in microseconds", Some(2)),
        (&format!("{latency}1 2.0\n2 nan\n"), "a time in microseconds", Some(3)),
        (&format!("{latency}1 2.0\n2 -1\n"), "a time in microseconds", Some(3)),
        (&format!("{latency}1 2.0\n1024 2.1\n"), "bandwidth cannot be told", None),
        (&format!("{latency}65536 20\n1048576 200\n"), "latency cannot be told", None),
        (&format!("{latency}{many}"), "over the limit", None),
    ] {
        let error = fit(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(error.lines.first().map(|line| line.number), line, "{error}");
    }
}

#[test]
fn the_platform_predicts_a_size_that_was_not_measured() {
    let desk = Desk::new();
    desk.write("a \"b\".txt", osu());
    let report = Ran::of(desk.command("calibrate -o m.toml --speed 2Gf").arg("a \"b\".txt"), 0).err;
    assert!(report.contains("Replayed at 23 sizes"), "{report}");

    let trace = "mpireplay-trace 1\n0 compute 2e5\n0 send 7 0 499984\n7 recv 0 0 499984\n";
    desk.write("t.txt", trace);
    let result = desk.json("run t.txt -p m.toml", 0);
    let expected = 100e-6 + 10e-6 + 100e-6;
    assert_near(result["ranks"][7]["finish"].as_f64().unwrap(), expected);
}
