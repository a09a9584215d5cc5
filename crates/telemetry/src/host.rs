//! What the machine has, and how busy it is.

use std::{fs, time::Instant};

/// The same for every process and container under one kernel.
pub fn host_id() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").map(|id| id.trim().to_owned());
    boot.unwrap_or_else(|_| host_name())
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn available_memory_bytes() -> u64 {
    crate::process::bytes_in("/proc/meminfo", "MemAvailable:")
}

/// How many of the machine's cores have been idle lately.
#[derive(Default)]
pub struct IdleCores {
    last: Option<(Instant, f64)>,
    smoothed: Option<f32>,
}

impl IdleCores {
    const SMOOTHING_SECONDS: f32 = 2.0;

    /// `None` until the second reading, and where the kernel does not say.
    pub fn read(&mut self) -> Option<f32> {
        let now = Instant::now();
        let idle = idle_seconds()?;
        let (then, idle_then) = self.last.replace((now, idle))?;
        let seconds = now.duration_since(then).as_secs_f32().max(1e-3);
        let cores = (idle - idle_then) as f32 / seconds;
        let smoothed = self.smoothed.get_or_insert(cores);
        *smoothed += (cores - *smoothed) * (seconds / Self::SMOOTHING_SECONDS).min(1.0);
        self.smoothed
    }
}

fn idle_seconds() -> Option<f64> {
    let statistics = fs::read_to_string("/proc/stat").ok()?;
    let idle_and_waiting = statistics.split_whitespace().skip(4).take(2);
    let ticks: f64 = idle_and_waiting.flat_map(str::parse::<f64>).sum();
    (ticks > 0.0).then(|| ticks / rustix::param::clock_ticks_per_second() as f64)
}
