//! A machine with round figures, for the tests of `explain`, timelines and pages.

use serde_json::Value;

use crate::study_support::{Desk, Ran};

/// 1e6 flops take 1 ms. A message between nodes waits 2 ms, then 984 bytes take 1 ms.
pub const MACHINE: &str = r#"
[node]
speed = "1Gf"
[network]
bandwidth = "1MBps"
latency = "1ms"
[mpi]
library = "simgrid"
"#;

/// A desk with `trace.txt` and `machine.toml`.
pub struct Case {
    pub desk: Desk,
}

impl Case {
    pub fn new(trace: &str) -> Self {
        let desk = Desk::new();
        desk.write("trace.txt", format!("mpireplay-trace 1\n{}\n", trace.replace("; ", "\n")));
        desk.write("machine.toml", MACHINE);
        Self { desk }
    }

    /// A command on the trace and the machine.
    pub fn line(name: &str, options: &str) -> String {
        format!("{name} trace.txt -p machine.toml {options}")
    }

    #[track_caller]
    pub fn run(&self, name: &str, options: &str, status: i32) -> Ran {
        self.desk.run(&Self::line(name, options), status)
    }

    #[track_caller]
    pub fn stdout(&self, name: &str, options: &str) -> String {
        self.run(name, options, 0).out
    }

    #[track_caller]
    pub fn json(&self, name: &str, options: &str) -> Value {
        self.desk.json(&Self::line(name, options), 0)
    }
}

#[track_caller]
pub fn assert_ms(seconds: &Value, expected: f64) {
    let found = seconds.as_f64().unwrap() * 1e3;
    assert!((found - expected).abs() < 1e-6, "{found} ms, expected {expected}");
}

/// Causes that are not listed must be 0.
#[track_caller]
pub fn assert_path(result: &Value, expected: &[(&str, f64)]) {
    for (cause, time) in result["critical_path"]["breakdown"].as_object().unwrap() {
        match expected.iter().find(|(name, _)| name == cause) {
            Some((_, expected)) => assert_ms(time, *expected),
            None => assert_eq!(time, 0.0, "{cause}"),
        }
    }
}

pub fn column<'v>(rows: &'v Value, key: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[key]).collect()
}
