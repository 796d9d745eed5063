//! From fitted curves and a data sheet to the figures of a platform.
//!
//! A link's capacity comes from the data sheet. What one pair of ranks gets of it bounds each flow,
//! and the rest of the ping-pong's shape becomes delay, which a stream of messages hides.

use toml::Value;

use super::benchmarks::Measurement;
use super::error::CalibrationError;
use super::file::PlatformFile;
use super::fit::Piece;
use super::measurements::{Curves, median};
use super::ping_pong;
use crate::platform::Description;
use crate::scenario::Settings;
use crate::units::{Bandwidth, Bytes, Duration};

/// A network with at least this latency and less than this bandwidth is taken to run TCP.
const TCP_LATENCY: Duration = Duration(8e-6);
const TCP_BANDWIDTH: Bandwidth = Bandwidth(50e9 / 8.0);
/// A stream of messages up to this size is limited by processor time alone.
const SMALL: Bytes = Bytes(256);
/// A pair that gets this share of a link or more is held back by nothing but headers.
const FRAMING: f64 = 0.9;
/// A stream that is this much faster than a ping-pong of large messages took another way.
const STREAM_GAIN: f64 = 3.0;
/// Measurements within this factor of each other are taken to agree.
const SLACK: f64 = 1.05;

/// The measurements of one kind of pair, and their fit.
#[derive(Debug, Clone)]
pub(super) struct Fitted {
    pub curves: Curves,
    pub pieces: Vec<Piece>,
}

impl Fitted {
    fn latency(&self) -> Duration {
        self.pieces[0].latency
    }

    /// What one pair moves in the long run.
    fn steady_rate(&self) -> Bandwidth {
        let ping_pong = self.pieces[self.pieces.len() - 1].bandwidth;
        self.curves.stream.last().map_or(ping_pong, |largest| throughput(largest).max(ping_pong))
    }

    /// The most that a ping-pong of any size gets.
    fn peak_rate(&self) -> Bandwidth {
        self.curves.ping_pong.iter().map(throughput).fold(self.steady_rate(), Bandwidth::max)
    }

    /// The time between two small messages of a stream. A lone one cannot take less.
    fn overhead(&self) -> Option<Duration> {
        let small = self.curves.stream.iter().filter(|row| row.size <= SMALL);
        let gaps: Vec<f64> = small.map(|row| row.time.0).collect();
        (!gaps.is_empty()).then(|| Duration(median(gaps)).min(self.latency()))
    }

    fn fill_shape(
        &self,
        file: &mut PlatformFile,
        prefix: &str,
        latency: Duration,
        bandwidth: Bandwidth,
    ) {
        let pieces = || self.pieces.iter();
        let latencies = pieces().map(|piece| (piece.from, piece.latency / latency));
        let bandwidths = pieces().map(|piece| (piece.from, piece.bandwidth / bandwidth));
        file.fill(&format!("model.{prefix}latency_factors"), factors(latencies), None);
        file.fill(&format!("model.{prefix}bandwidth_factors"), factors(bandwidths), None);
        if let Some(overhead) = self.overhead() {
            file.fill(
                &format!("mpi.{prefix}overhead"),
                microseconds(overhead),
                "Between two small messages of a stream.",
            );
        }
    }
}

fn throughput(row: &Measurement) -> Bandwidth {
    Bandwidth(row.size.0 as f64 / row.time.0)
}

/// Fills in what the data sheet in `file` leaves open. Where nothing was measured either, the
/// figures are those of the default platform.
pub(super) fn fill(
    file: &mut PlatformFile,
    between: Option<&Fitted>,
    within: Option<&Fitted>,
    warnings: &mut Vec<String>,
) -> Result<(), CalibrationError> {
    let usual = Settings::new(Description::default_builtin());
    let (network, node) = ping_pong::routes(&usual)?;
    let has_link_rate = file.get("network.bandwidth").is_some();
    file.fill("network.topology", "switch", None);
    match between {
        Some(fitted) => file.fill(
            "network.bandwidth",
            gigabytes(fitted.steady_rate()),
            "What one pair gets. The link itself may carry more.",
        ),
        None => file.fill("network.bandwidth", gigabytes(network.bandwidth), "Not measured."),
    }
    let (remark, latency, bandwidth) = match within {
        Some(fitted) => (None, fitted.latency(), fitted.peak_rate()),
        None => (Some("Not measured."), node.latency, node.bandwidth),
    };
    file.fill("node.latency", microseconds(latency), remark);
    file.fill("node.bandwidth", gigabytes(bandwidth), remark);

    // How many links lie between two neighbours depends on the topology.
    let mut trial = file.clone();
    trial.fill("network.latency", 1.0, None);
    let links = ping_pong::routes(&ping_pong::settings(&trial)?)?.0.latency.0;
    let (remark, latency) = match between {
        Some(fitted) => ("Of each link.", fitted.latency()),
        None => ("Of each link. Not measured.", network.latency),
    };
    file.fill("network.latency", microseconds(latency / links), remark);

    let (network, node) = ping_pong::routes(&ping_pong::settings(file)?)?;
    if let Some(fitted) = between {
        fitted.fill_shape(file, "", network.latency, network.bandwidth);
        let share = fitted.steady_rate() / network.bandwidth;
        if share > SLACK * SLACK {
            let (measured, link) = (fitted.steady_rate(), network.bandwidth);
            warnings.push(format!("the benchmark moved {measured}, more than the link's {link}"));
        }
        let (stream, alone) =
            (fitted.steady_rate(), fitted.pieces[fitted.pieces.len() - 1].bandwidth);
        if stream > alone * STREAM_GAIN {
            warnings.push(format!("the stream's {stream} and the ping-pong's {alone} disagree; were both run between nodes?"));
        }
        // Without the link's rate, sizes that outrun the largest are better reproduced than capped.
        if has_link_rate || fitted.peak_rate() <= fitted.steady_rate() * SLACK {
            let is_framing = (FRAMING..1.0).contains(&share);
            if is_framing {
                file.fill(
                    "mpi.payload_share",
                    rounded(share),
                    "One pair fills a link, but for the headers of its frames.",
                );
            }
            let share = if is_framing { 1.0 } else { share.min(1.0) };
            file.fill("mpi.pair_share", rounded(share), "Of a link, for one pair of ranks.");
        }
        if fitted.latency() >= TCP_LATENCY && network.bandwidth < TCP_BANDWIDTH {
            file.fill("mpi.transport", "tcp", "Judged by the latency and the bandwidth.");
        }
    }
    match within {
        Some(fitted) => fitted.fill_shape(file, "node_", node.latency, node.bandwidth),
        // The shape between nodes must not stand for this one. Above 4 KiB there is a handshake.
        None => {
            file.fill(
                "model.node_latency_factors",
                factors([(Bytes(0), 1.0), (Bytes(4096), 3.0)]),
                "Not measured.",
            );
            file.fill("model.node_bandwidth_factors", factors([(Bytes(0), 1.0)]), None);
        }
    }
    Ok(())
}

fn factors(pieces: impl IntoIterator<Item = (Bytes, f64)>) -> Vec<Value> {
    let piece = |(Bytes(from), factor): (Bytes, f64)| {
        let fields = [("from", Value::from(from as i64)), ("factor", rounded(factor).into())];
        Value::Table(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    };
    pieces.into_iter().map(piece).collect()
}

fn microseconds(time: Duration) -> String {
    format!("{}us", rounded(time.0 * 1e6))
}

fn gigabytes(rate: Bandwidth) -> String {
    format!("{}GBps", rounded(rate.0 / 1e9))
}

/// To five significant digits, which is more than any measurement has.
fn rounded(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}
