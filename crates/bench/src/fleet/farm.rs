//! A farm of simulated devices, stepped a second at a time. Each node is one device.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use orchestrator::{
    placement::{self, Cost, Load, Risk},
    scaling::{NodePhase, NodePool, PoolNode, ScalingAction, ScalingLimits, ScalingPolicy},
};

use super::demand::{FleetCase, Visit};
use crate::device::{BUDGET_MS, WINDOW_FRAMES, choose, fill, late_frames, loads, mean, peak};

const REPACKING_INTERVAL_S: u64 = 600;
const PROMPT_S: u64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum FleetStrategy {
    Moves,
    /// A node that drains waits for its players to leave.
    NoMoves,
    /// Neither moves nor measuring: each player has a slice that holds a usual session's worst frame.
    FixedSlices,
}

#[derive(Default)]
pub(super) struct FarmTotals {
    pub(super) joins: u64,
    pub(super) prompt_joins: u64,
    pub(super) longest_wait_s: u64,
    pub(super) device_seconds: u64,
    pub(super) peak_devices: usize,
    pub(super) starts: u64,
    pub(super) moves: u64,
    pub(super) frames: u64,
    pub(super) late_frames: u64,
}

struct Device {
    visits: Vec<usize>,
    load: Load,
    room: usize,
    phase: NodePhase,
}

pub(super) struct SimulatedFarm<'a> {
    strategy: FleetStrategy,
    /// Two windows of frames for each session: those that are measured, and those that follow.
    costs: &'a [Vec<f32>],
    usual_ms: f32,
    slices: usize,
    policy: ScalingPolicy,
    case: FleetCase,
    devices: Vec<Device>,
    /// When each node that is starting will serve.
    starting: VecDeque<u64>,
    queue: VecDeque<usize>,
    totals: FarmTotals,
}

fn measured(costs: &[Vec<f32>], visit: usize) -> &[f32] {
    &costs[visit % costs.len()][..WINDOW_FRAMES]
}

/// What the same placement needs if it may start afresh at any time, knowing each session's frames.
pub(super) fn ideal_device_hours(visits: &[Visit], costs: &[Vec<f32>], seconds: u64) -> f64 {
    let devices_at = |now: u64| {
        let is_present =
            |visit: &usize| (visits[*visit].arrives..visits[*visit].leaves).contains(&now);
        let present = (0..visits.len()).filter(is_present);
        fill(present.map(|visit| (visit, measured(costs, visit)))).len()
    };
    let counts: Vec<usize> =
        (0..seconds).step_by(REPACKING_INTERVAL_S as usize).map(devices_at).collect();
    counts.iter().sum::<usize>() as f64 / counts.len() as f64 * seconds as f64 / 3600.0
}

impl<'a> SimulatedFarm<'a> {
    pub(super) fn new(strategy: FleetStrategy, costs: &'a [Vec<f32>], case: &FleetCase) -> Self {
        let sessions = || (0..costs.len()).map(|session| measured(costs, session));
        let mut peaks: Vec<_> = sessions().map(peak).collect();
        peaks.sort_by(f32::total_cmp);
        let node_start = Duration::from_secs(case.node_start_s);
        let limits =
            ScalingLimits { min_nodes: 1, max_nodes: usize::MAX, buffer: case.buffer, node_start };
        Self {
            strategy,
            costs,
            usual_ms: mean(&sessions().map(mean).collect::<Vec<_>>()),
            slices: ((BUDGET_MS / peaks[peaks.len() / 2]) as usize).max(1),
            policy: ScalingPolicy::new(limits),
            case: *case,
            devices: Vec::new(),
            starting: VecDeque::new(),
            queue: VecDeque::new(),
            totals: FarmTotals::default(),
        }
    }

    /// Those who are there at the start find the farm running, and are not counted as joins.
    pub(super) fn run(mut self, visits: &[Visit], seconds: u64) -> FarmTotals {
        let mut next = visits.partition_point(|visit| visit.arrives == 0);
        for visit in 0..next {
            while !self.seat(visit, self.usual_ms) {
                self.add_device();
            }
        }
        while self.devices.iter().map(|device| device.room).sum::<usize>() < self.case.buffer {
            self.add_device();
        }
        let mut leavers: BTreeSet<_> =
            visits.iter().enumerate().map(|(index, visit)| (visit.leaves, index)).collect();
        for now in 1..=seconds {
            while let Some(&(_, visit)) = leavers.first().filter(|(leaves, _)| *leaves <= now) {
                leavers.pop_first();
                self.unseat(visit);
            }
            while self.starting.pop_front_if(|serves| *serves <= now).is_some() {
                self.add_device();
            }
            self.move_sessions();
            while visits.get(next).is_some_and(|visit| visit.arrives <= now) {
                self.queue.push_back(next);
                next += 1;
                self.totals.joins += 1;
            }
            while let Some(&visit) = self.queue.front()
                && self.seat(visit, self.usual_ms)
            {
                self.queue.pop_front();
                let waited = now - visits[visit].arrives;
                self.totals.prompt_joins += u64::from(waited < PROMPT_S);
                self.totals.longest_wait_s = self.totals.longest_wait_s.max(waited);
            }
            self.scale(now);
            self.count(now);
        }
        self.totals
    }

    fn add_device(&mut self) {
        let load = Load::new(BUDGET_MS, WINDOW_FRAMES);
        self.devices.push(Device { visits: Vec::new(), load, room: 0, phase: NodePhase::Serving });
        self.measure(self.devices.len() - 1);
    }

    fn measure(&mut self, index: usize) {
        let device = &mut self.devices[index];
        device.load = Load::new(BUDGET_MS, WINDOW_FRAMES);
        for visit in &device.visits {
            device.load.add(Cost::Measured(measured(self.costs, *visit)));
        }
        let usual = [self.usual_ms, 0.0, 0.0, 0.0, 0.0, 0.0];
        device.room = match self.strategy {
            FleetStrategy::FixedSlices => self.slices - device.visits.len(),
            _ => placement::room(loads(&device.load), usual, Risk::default()),
        };
    }

    /// Says whether a session that is expected to cost `mean_ms` found room.
    fn seat(&mut self, visit: usize, mean_ms: f32) -> bool {
        let devices = self.devices.iter().enumerate();
        let open = devices.filter(|(_, device)| device.phase == NodePhase::Serving);
        let chosen = if self.strategy == FleetStrategy::FixedSlices {
            open.filter(|(_, device)| device.room > 0).min_by_key(|(_, device)| device.room)
        } else {
            let gpus = open.clone().map(|(_, device)| &device.load);
            choose(gpus, Cost::Predicted(mean_ms)).and_then(|chosen| open.clone().nth(chosen))
        };
        let Some((index, _)) = chosen else { return false };
        self.devices[index].visits.push(visit);
        self.measure(index);
        true
    }

    fn unseat(&mut self, visit: usize) {
        self.queue.retain(|waiting| *waiting != visit);
        if let Some(index) = self.devices.iter().position(|device| device.visits.contains(&visit)) {
            self.devices[index].visits.retain(|other| *other != visit);
            self.measure(index);
        }
    }

    fn move_sessions(&mut self) {
        for index in 0..self.devices.len() {
            while self.strategy == FleetStrategy::Moves
                && self.devices[index].phase == NodePhase::Draining
                && let Some(&visit) = self.devices[index].visits.last()
                && self.seat(visit, mean(measured(self.costs, visit)))
            {
                self.devices[index].visits.pop();
                self.measure(index);
                self.totals.moves += 1;
            }
        }
    }

    fn scale(&mut self, now: u64) {
        let member = |device: &Device| PoolNode {
            sessions: device.visits.len(),
            room: if device.phase == NodePhase::Serving { device.room } else { 0 },
            phase: device.phase,
            is_outdated: false,
        };
        let draining = self.devices.iter().filter(|device| {
            device.phase == NodePhase::Draining && self.strategy == FleetStrategy::Moves
        });
        let pool = NodePool {
            members: self.devices.iter().map(member).collect(),
            starting: self.starting.len(),
            queued: self.queue.len(),
            moving: draining.map(|device| device.visits.len()).sum(),
            ..NodePool::default()
        };
        let mut stops = Vec::new();
        for (action, _) in self.policy.decide(&pool, Duration::from_secs(now)) {
            match action {
                ScalingAction::Start => {
                    self.starting.push_back(now + self.case.node_start_s);
                    self.totals.starts += 1;
                }
                ScalingAction::Drain(index) => self.devices[index].phase = NodePhase::Draining,
                ScalingAction::Undrain(index) => self.devices[index].phase = NodePhase::Serving,
                ScalingAction::Stop(index) => stops.push(index),
            }
        }
        // Stops go last, and backwards, so that the positions in the actions stay true.
        stops.into_iter().rev().for_each(|index| _ = self.devices.remove(index));
    }

    /// A node is paid for from when it is started.
    fn count(&mut self, now: u64) {
        let devices = self.devices.len() + self.starting.len();
        self.totals.device_seconds += devices as u64;
        self.totals.peak_devices = self.totals.peak_devices.max(devices);
        for Device { visits, .. } in self.devices.iter().filter(|_| now.is_multiple_of(3600)) {
            let late =
                late_frames(visits.iter().map(|visit| &self.costs[visit % self.costs.len()]));
            self.totals.frames += (WINDOW_FRAMES * visits.len()) as u64;
            self.totals.late_frames += (late * visits.len()) as u64;
        }
    }
}
