//! What this process costs.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// Processor time that all threads have used.
pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Processor time that the calling thread has used.
pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Memory in use, shared libraries included.
pub fn resident_memory_bytes() -> u64 {
    status_bytes("VmRSS:")
}

/// Memory in use that is not backed by a file, and so is shared with no other process.
pub fn private_memory_bytes() -> u64 {
    status_bytes("RssAnon:") + status_bytes("RssShmem:")
}

fn status_bytes(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok());
    kibibytes.unwrap_or(0_u64) * 1024
}
