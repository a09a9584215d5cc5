//! What each step cost: as means, and as CSV.

use std::{fmt::Write, sync::Arc, time::Duration};

use physics::StepCost;
use protocol::calls::physics::Compression;
use serde::Serialize;

use super::BodyShape;
use crate::figures::rounded;

const HEADER: &str = "bodies,shape,ccd,home,compression,time_s,frame,frame_ms,physics_ms,network_ms,\
    sent_bytes,sent_compressed_bytes,received_bytes,received_compressed_bytes,\
    client_compression_ms,client_decompression_ms,server_compression_ms,server_decompression_ms,\
    simulation_ms,host_cpu_ms,moving_bodies\n";

#[derive(Clone, Copy, Debug, Serialize)]
pub struct PhysicsCase {
    pub bodies: usize,
    pub shape: BodyShape,
    pub ccd: bool,
    pub steps: usize,
    /// The share of one core that the world's process gets.
    pub host_share: f64,
}

#[derive(Debug, Serialize)]
pub struct PhysicsResult {
    #[serde(flatten)]
    pub case: PhysicsCase,
    pub compression: Compression,
    pub link_mbps: Option<u32>,
    pub speed_cap: f32,
    pub local: LocalMeans,
    pub edge: EdgeMeans,
    /// The service's step over the local one.
    pub step_ratio: f64,
    pub host_cpu_freed_percent: f64,
    pub same_trajectories: bool,
    /// The local ones, and the service's.
    #[serde(skip)]
    pub(super) frames: [Arc<[StepRecord]>; 2],
}

#[derive(Debug)]
pub(super) struct StepRecord {
    /// The whole step, with the wait that a host with part of a core adds.
    pub(super) time: Duration,
    pub(super) host_cpu: Duration,
    pub(super) cost: StepCost,
    pub(super) moved: usize,
}

/// Means for a step.
#[derive(Debug, Serialize)]
pub struct LocalMeans {
    pub step_ms: f64,
    pub host_cpu_ms: f64,
    pub moving_bodies: f64,
}

/// Means for a step.
#[derive(Debug, Serialize)]
pub struct EdgeMeans {
    pub step_ms: f64,
    pub host_cpu_ms: f64,
    pub simulation_ms: f64,
    pub network_ms: f64,
    /// Both ways, at both ends.
    pub compression_ms: f64,
    /// What is sent and received for each body that moves, without the bus's envelope.
    pub bytes_per_body: f64,
    pub uncompressed_bytes_per_body: f64,
}

fn ms(time: Duration) -> f64 {
    rounded(time.as_secs_f64() * 1000.0)
}

fn cells(times: &[Duration]) -> String {
    times.iter().map(|time| ms(*time).to_string()).collect::<Vec<_>>().join(",")
}

fn mean_ms(frames: &[StepRecord], time: impl Fn(&StepRecord) -> Duration) -> f64 {
    ms(frames.iter().map(time).sum::<Duration>() / frames.len().max(1) as u32)
}

fn moves(frames: &[StepRecord]) -> f64 {
    frames.iter().map(|frame| frame.moved as f64).sum()
}

impl LocalMeans {
    pub(super) fn of(frames: &[StepRecord]) -> Self {
        Self {
            step_ms: mean_ms(frames, |frame| frame.time),
            host_cpu_ms: mean_ms(frames, |frame| frame.host_cpu),
            moving_bodies: (moves(frames) / frames.len().max(1) as f64).round(),
        }
    }
}

impl EdgeMeans {
    pub(super) fn of(frames: &[StepRecord]) -> Self {
        let per_body = |bytes: fn(&StepCost) -> usize| {
            let all: usize = frames.iter().map(|frame| bytes(&frame.cost)).sum();
            rounded(all as f64 / moves(frames).max(1.0))
        };
        Self {
            step_ms: mean_ms(frames, |frame| frame.time),
            host_cpu_ms: mean_ms(frames, |frame| frame.host_cpu),
            simulation_ms: mean_ms(frames, |frame| frame.cost.simulation),
            network_ms: mean_ms(frames, |frame| frame.cost.network),
            compression_ms: mean_ms(frames, |frame| coding_times(&frame.cost).iter().sum()),
            bytes_per_body: per_body(|cost| {
                cost.sent_compressed_bytes + cost.received_compressed_bytes
            }),
            uncompressed_bytes_per_body: per_body(|cost| cost.sent_bytes + cost.received_bytes),
        }
    }
}

fn coding_times(cost: &StepCost) -> [Duration; 4] {
    [
        cost.host_compression,
        cost.host_decompression,
        cost.service_compression,
        cost.service_decompression,
    ]
}

/// A row for each step of each run. A local run that several results share is given once.
pub fn physics_csv(results: &[PhysicsResult]) -> String {
    let mut csv = HEADER.to_owned();
    let mut last_local = None::<&Arc<[StepRecord]>>;
    for result in results {
        let PhysicsCase { bodies, shape, ccd, .. } = result.case;
        let [local, edge] = &result.frames;
        if !last_local.replace(local).is_some_and(|last| Arc::ptr_eq(last, local)) {
            write_rows(&mut csv, &format!("{bodies},{shape},{ccd},local,"), local);
        }
        write_rows(&mut csv, &format!("{bodies},{shape},{ccd},edge,{}", result.compression), edge);
    }
    csv
}

fn write_rows(csv: &mut String, run: &str, frames: &[StepRecord]) {
    let mut elapsed = Duration::ZERO;
    for (number, StepRecord { time, host_cpu, cost, moved }) in frames.iter().enumerate() {
        elapsed += *time;
        let seconds = rounded(elapsed.as_secs_f64());
        _ = write!(csv, "{run},{seconds},{number},{}", cells(&[*time, cost.total, cost.network]));
        _ = write!(csv, ",{},{}", cost.sent_bytes, cost.sent_compressed_bytes);
        _ = write!(csv, ",{},{}", cost.received_bytes, cost.received_compressed_bytes);
        _ = write!(csv, ",{}", cells(&coding_times(cost)));
        _ = writeln!(csv, ",{},{moved}", cells(&[cost.simulation, *host_cpu]));
    }
}
