//! What every format's reader gives.

/// One frame of any process. Text that the file does not give is empty.
#[derive(Default)]
pub(super) struct FrameRow {
    pub(super) process: String,
    pub(super) process_id: String,
    pub(super) frame_ms: Option<f64>,
    pub(super) cpu_ms: Option<f64>,
    pub(super) gpu_ms: Option<f64>,
}
