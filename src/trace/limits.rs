//! Input past these is refused before anything is allocated for it.

/// Ranks in a trace, and in all the jobs of a workload.
pub const RANKS: u32 = 1 << 22;
/// Actions of one rank.
pub const ACTIONS: u32 = 4_000_000_000;
/// Bytes in a line.
pub const LINE_BYTES: usize = 64_000_000;
/// Bytes in a message.
pub const BYTES: u64 = 1_000_000_000_000_000;
/// Flops or seconds in one action.
pub const AMOUNT: f64 = 1e30;
/// Distinct sites in a trace. The same goes for phases, and for the names of unmodelled calls.
pub const NAMES: usize = 1 << 24;
/// Threads of one rank.
pub const THREADS: u32 = 1 << 16;
