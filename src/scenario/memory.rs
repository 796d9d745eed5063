//! How many messages a replay has room for on this machine.

use std::sync::LazyLock;

use sysinfo::System;

/// A message that is under way takes about 400 bytes, with its flow.
const BYTES_PER_MESSAGE: u64 = 512;

/// The most messages that may be pending at once. It goes by all the memory that the process may
/// have, not by what is free, so that it is the same from run to run.
pub(super) fn room_for_messages() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory();
        let installed = Some(system.total_memory()).filter(|bytes| *bytes > 0);
        let contained = system.cgroup_limits().map(|limits| limits.total_memory);
        // A table that grows by doubling takes up to twice as much address space as it fills.
        let addressable = address_space().map(|bytes| bytes / 2);
        [installed, contained, addressable].into_iter().flatten().min().unwrap_or(u64::MAX)
    });
    *BYTES / BYTES_PER_MESSAGE
}

/// What `ulimit -v` allows.
#[cfg(unix)]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}
