//! What a step cost.

use std::time::Duration;

/// Where a step's time and bytes went. A local step has only `total` and `simulation`.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepCost {
    pub is_at_edge: bool,
    pub total: Duration,
    pub simulation: Duration,
    /// The call, less the service's own work.
    pub network: Duration,
    pub host_compression: Duration,
    pub host_decompression: Duration,
    pub service_compression: Duration,
    pub service_decompression: Duration,
    pub sent_bytes: usize,
    pub sent_compressed_bytes: usize,
    pub received_bytes: usize,
    pub received_compressed_bytes: usize,
}
