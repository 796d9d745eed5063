//! Fits a platform to benchmarks of a real machine, and to its data sheet.
//!
//! The error that is reported comes from replaying the ping-pong on the platform as it is written,
//! so it covers the fit, the rounding of the file and the simulator alike.

mod benchmarks;
mod error;
mod figures;
mod file;
mod fit;
mod measurements;
mod ping_pong;

use std::path::PathBuf;

pub use error::{CalibrationError, CalibrationProblem};
pub use fit::Piece;
pub use measurements::MAX_SIZES;

use crate::platform::Description;
use crate::scenario::Settings;
use crate::units::{Bytes, Duration, Speed};
use figures::Fitted;
use file::PlatformFile;
use measurements::Pairs;

/// What is known of a machine. Any part may be empty.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// The logs of benchmarks that ran between two nodes.
    pub between: Vec<PathBuf>,
    /// Those of benchmarks that ran within one.
    pub within: Vec<PathBuf>,
    /// Keys of a platform, with their values as `--set` takes them.
    pub data_sheet: Vec<(String, String)>,
}

/// A fitted platform, and how well it gives back the measurements.
#[derive(Debug, Clone, PartialEq)]
pub struct Calibration {
    /// The text of the TOML file.
    pub platform: String,
    /// The ping-pong between nodes, if it was measured.
    pub between: Option<Fit>,
    /// That within a node, if it was.
    pub within: Option<Fit>,
    /// What was passed over or assumed.
    pub warnings: Vec<String>,
}

/// The fit of one ping-pong.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// Smallest sizes first.
    pub pieces: Vec<Piece>,
    /// One for each size measured, smallest first.
    pub points: Vec<Point>,
}

/// The one-way time of a message of one size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    /// The size of the message.
    pub size: Bytes,
    /// On the real machine.
    pub measured: Duration,
    /// On the fitted platform.
    pub replayed: Duration,
}

impl Point {
    /// How far off the replay is, either way: 0.05 is 5 %.
    pub fn error(&self) -> f64 {
        (self.replayed / self.measured - 1.0).abs()
    }
}

/// Makes a platform of `evidence`. Unless the data sheet says otherwise, its cores get `speed`.
pub fn calibrate(evidence: &Evidence, speed: Speed) -> Result<Calibration, CalibrationError> {
    let mut warnings = Vec::new();
    let mut fitted = |paths, pairs| -> Result<_, CalibrationError> {
        let Some(curves) = measurements::read(paths, pairs, &mut warnings)? else {
            return Ok(None);
        };
        Ok(Some(Fitted { pieces: fit::fit(&curves.ping_pong)?, curves }))
    };
    let between = fitted(&evidence.between, Pairs::Alike)?;
    let within = fitted(&evidence.within, Pairs::Various)?;

    let mut file = data_sheet(evidence)?;
    file.fill(
        "node.speed",
        format!("{}Gf", speed.0 / 1e9),
        "Keep this equal to the speed that traces were recorded with.",
    );
    if between.is_none() {
        warnings.push(
            "nothing was measured between nodes, so the network's latency is a typical one"
                .to_owned(),
        );
    }
    if within.is_some() && file.get("node.cores").is_none() {
        warnings.push("a node has one core, and so one rank; give --set node.cores=N".to_owned());
    }
    figures::fill(&mut file, between.as_ref(), within.as_ref(), &mut warnings)?;

    let tried = |fitted: Option<Fitted>, ranks_per_node| -> Result<_, CalibrationError> {
        let Some(Fitted { curves, pieces }) = fitted else { return Ok(None) };
        Ok(Some(Fit {
            pieces,
            points: ping_pong::replay(&file, ranks_per_node, &curves.ping_pong)?,
        }))
    };
    Ok(Calibration {
        between: tried(between, 1)?,
        within: tried(within, 2)?,
        platform: file.to_string(),
        warnings,
    })
}

/// A file with nothing in it yet but what the user has said.
fn data_sheet(evidence: &Evidence) -> Result<PlatformFile, CalibrationError> {
    let mut file = PlatformFile::default();
    let mut trial = Settings::new(Description::default_builtin());
    file.fill("version", 1, None);
    for (key, value) in &evidence.data_sheet {
        file.state(key, value)?;
        // A mistake then gets the message that it would get in a replay.
        trial.set(key, value)?;
        trial.adjusted_platform()?;
    }
    let logs = evidence.between.iter().chain(&evidence.within);
    let names: Vec<_> =
        logs.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
    let sources = if names.is_empty() { "a data sheet".to_owned() } else { names.join(", ") };
    file.fill("description", format!("Calibrated from {sources}"), None);
    Ok(file)
}
