//! Encoding one view's audio.

use std::time::{Duration, Instant};

use codec::{CodecError, OpusEncoder};
use protocol::cost::CpuPart;
use telemetry::Stopwatch;

use crate::View;

pub struct AudioEncoder(OpusEncoder);

/// 20 ms of Opus.
pub struct AudioPacket {
    pub bytes: Vec<u8>,
    /// By RTP's clock: the count of samples before it.
    pub timestamp: u64,
    /// What mixing and encoding it took.
    pub cpu_time: Duration,
}

impl AudioEncoder {
    pub fn open() -> Result<Self, CodecError> {
        OpusEncoder::open(content::SAMPLE_RATE).map(Self)
    }

    pub fn encode(&mut self, block: &[[f32; 2]]) -> Result<Vec<u8>, CodecError> {
        self.0.encode(block)
    }

    /// A view's next packet, if one is due.
    pub fn poll(&mut self, view: &mut View, now: Instant) -> Option<AudioPacket> {
        // Most polls give nothing, and reading a thread's time is a system call.
        let mut stopwatch = (view.poll_timeout(now) <= now).then(Stopwatch::start)?;
        let (block, timestamp) = view.poll_audio(now)?;
        let bytes = self.encode(&block).ok()?;
        let cpu_time = stopwatch.lap();
        view.charge(CpuPart::Audio, cpu_time);
        Some(AudioPacket { bytes, timestamp, cpu_time })
    }
}
