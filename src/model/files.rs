//! The shared file system that MPI-IO is replayed against.

use super::{Figure, Model};
use crate::units::{Bandwidth, Duration};

/// Round figures for a parallel file system of a mid-sized cluster.
const LATENCY: Duration = Duration(2e-4);
const NODE_BANDWIDTH: Bandwidth = Bandwidth(2e9);
const BANDWIDTH: Bandwidth = Bandwidth(5e10);

/// Reads and writes cost the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FileSystem {
    /// What each call takes before its data moves.
    pub latency: Duration,
    /// What the ranks of one node can move together.
    pub node_bandwidth: Bandwidth,
    /// What all nodes can move together.
    pub bandwidth: Bandwidth,
}

impl Model {
    /// The file system.
    pub fn file_system(&self) -> FileSystem {
        let figures = &self.figures;
        FileSystem {
            latency: Duration(figures.get(Figure::FileLatency, LATENCY.0)),
            node_bandwidth: Bandwidth(figures.get(Figure::FileNodeBandwidth, NODE_BANDWIDTH.0)),
            bandwidth: Bandwidth(figures.get(Figure::FileBandwidth, BANDWIDTH.0)),
        }
    }
}
