//! Recordings that version 0.1.0 made of the programs in `tests/programs` still replay whole.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

#[test]
fn recordings_of_the_first_release_replay_with_the_traffic_that_it_found() {
    for (name, messages, bytes) in [
        ("collectives", 79, 2554),
        ("communicators", 59, 208),
        ("requests", 13, 172),
        ("windows", 25, 440),
    ] {
        let folder = format!("{}/tests/stored/0.1.0/recordings/{name}", env!("CARGO_MANIFEST_DIR"));
        let mut run = cargo_bin_cmd!("mpireplay");
        run.args(["run", &folder, "--set", "mpi=simgrid", "--format", "json"]);
        let result: Value =
            serde_json::from_slice(&run.assert().success().get_output().stdout).unwrap();
        let totals = &result["totals"];
        assert_eq!(
            (&totals["messages"], &totals["bytes"]),
            (&json!(messages), &json!(bytes)),
            "{name}"
        );
        assert_eq!(result["approximations"], json!([]), "{name}");
    }
}
