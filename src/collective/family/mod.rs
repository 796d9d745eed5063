//! The algorithms, one family a file. Each is a [`Run`](super::script::Run), or becomes one in the
//! catalog once given its variant.

pub mod bruck;
pub mod burst;
pub mod by_leaders;
pub mod by_size;
pub mod completion;
pub mod composed;
pub mod flat;
pub mod grouped;
pub mod halving;
pub mod han;
pub mod pairwise;
pub mod ring;
pub mod scan;
pub mod scatter_allgather;
pub mod segmented;
pub mod two_level;
pub mod whole_tree;
