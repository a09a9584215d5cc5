//! Logs, health routes and metrics, the same for every role.
//!
//! This crate only reports. Nothing in the game may depend on it for a decision.
//!
//! ```
//! let telemetry = realmcast_telemetry::Telemetry::default();
//! telemetry.counter("logins", "Players who logged in").inc();
//!
//! // A service that restarts within the process gets the same counter back.
//! assert_eq!(telemetry.counter("logins", "Players who logged in").get(), 1);
//! ```

mod health;
mod host;
mod process;

use std::io::IsTerminal;

pub use health::{Counter, Gauge, Histogram, Telemetry, TimeCounters};
pub use host::{IdleCores, available_memory_bytes, host_id, host_name};
pub use process::{
    Stopwatch, ThreadCpuMeter, cpu_time, raise_descriptor_limit, resident_memory_bytes,
    thread_cpu_time,
};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

/// The graphics and WebRTC libraries warn about much that is routine for a headless server.
const QUIET_LIBRARIES: &str =
    "wgpu_hal=off,wgpu_core=error,str0m=error,is=error,dimpl=error,sctp_proto=off,sqlx=error";

/// Sends logs to standard error. `filter` is a level, or directives such as `info,realmcast_bus=debug`.
///
/// As JSON, each event is one object on one line.
pub fn init_logs(filter: &str, as_json: bool) -> Result<(), &'static str> {
    const USAGE: &str = "use error, warn, info or debug";
    // Any other bare word would be taken for a module's name, and silence the rest.
    let is_valid = |part: &str| part.contains('=') || part.parse::<LevelFilter>().is_ok();
    if !filter.split(',').all(is_valid) {
        return Err(USAGE);
    }
    let filter = EnvFilter::try_new(format!("{QUIET_LIBRARIES},{filter}")).map_err(|_| USAGE)?;
    let stderr = std::io::stderr;
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    match as_json {
        true => logs.json().flatten_event(true).with_span_list(false).init(),
        false => logs.with_ansi(stderr().is_terminal()).init(),
    }
    Ok(())
}
