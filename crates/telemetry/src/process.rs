//! What this process costs.

use std::{fs, path::PathBuf, time::Duration};

use rustix::time::{ClockId, clock_gettime};

/// Processor time that all threads have used.
pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Processor time that the calling thread has used.
pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Times stretches of one thread's work. It must not be held across an `await`.
pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Self {
        Self(thread_cpu_time())
    }

    /// The processor time since the start, or since the last lap.
    pub fn lap(&mut self) -> Duration {
        let now = thread_cpu_time();
        now.saturating_sub(std::mem::replace(&mut self.0, now))
    }
}

/// Some threads of this process that a library has started.
pub struct ThreadCpuMeter {
    folders: Vec<PathBuf>,
    counted: Duration,
}

impl ThreadCpuMeter {
    /// Those that are running now, and whose names start with one of `prefixes`.
    pub fn named(prefixes: &[&str]) -> Self {
        let is_wanted = |folder: &PathBuf| {
            let name = fs::read_to_string(folder.join("comm")).unwrap_or_default();
            prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        let all = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let folders = all.map(|entry| entry.path()).filter(is_wanted).collect();
        let mut threads = Self { folders, counted: Duration::ZERO };
        threads.lap();
        threads
    }

    /// Their processor time since the last lap.
    pub fn lap(&mut self) -> Duration {
        let total = self.folders.iter().filter_map(|folder| time_of(folder)).sum::<Duration>();
        total.saturating_sub(std::mem::replace(&mut self.counted, total))
    }
}

/// To the nanosecond where the kernel keeps that, and otherwise to its clock tick.
fn time_of(thread: &std::path::Path) -> Option<Duration> {
    if let Ok(exact) = fs::read_to_string(thread.join("schedstat")) {
        return Some(Duration::from_nanos(exact.split(' ').next()?.parse().ok()?));
    }
    let status = fs::read_to_string(thread.join("stat")).ok()?;
    let (_name, fields) = status.rsplit_once(") ")?;
    let user_and_system = fields.split(' ').skip(11).take(2);
    let ticks = user_and_system.flat_map(str::parse::<u64>).sum();
    Some(Duration::from_secs(ticks) / rustix::param::clock_ticks_per_second() as u32)
}

/// Memory in use, shared libraries included.
pub fn resident_memory_bytes() -> u64 {
    bytes_in("/proc/self/status", "VmRSS:")
}

/// A field that the kernel gives in kibibytes.
pub(crate) fn bytes_in(file: &str, field: &str) -> u64 {
    let text = fs::read_to_string(file).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    value.and_then(|kibibytes| kibibytes.parse().ok()).unwrap_or(0_u64) * 1024
}

/// The usual soft limit of 1,024 descriptors is far below a process's limit on connections, so idle
/// ones could starve its database and its bus.
pub fn raise_descriptor_limit() {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Nofile).maximum;
    _ = setrlimit(Nofile, Rlimit { current: maximum, maximum });
}
