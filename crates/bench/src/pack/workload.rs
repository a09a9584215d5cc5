//! Many sessions, made from a few traces.

use fastrand::Rng;

use super::FrameSources;
use crate::device::{WINDOW_FRAMES, late_frames, mean};

/// What traces are scaled to, so that a device holds about as many sessions as a GPU would.
const SESSION_MS: f32 = 2.0;

/// Groups of ten cost double for 8% of their frames: once in each period, at a random moment.
const FIGHTERS: usize = 10;
const FIGHT_FRAMES: usize = 24;
const FIGHT_PERIOD_FRAMES: usize = 300;

pub(crate) struct Workload {
    pub(super) name: &'static str,
    /// Two windows of frames each.
    pub(crate) sessions: Vec<Vec<f32>>,
}

impl Workload {
    pub(super) fn all(sources: &FrameSources, count: usize, seed: u64) -> Vec<Self> {
        let mut random = Rng::with_seed(seed);
        let mut workloads = Vec::new();
        if !sources.captures.is_empty() {
            let steady = from_captures(&sources.captures, count, &mut random);
            let fights = with_fights(steady.clone(), &mut random);
            workloads.push(Self { name: "steady", sessions: steady });
            workloads.push(Self { name: "fights", sessions: fights });
        }
        if !sources.battle.is_empty() {
            let sessions = from_battle(&sources.battle, count, &mut random);
            workloads.push(Self { name: "battle", sessions });
        }
        workloads
    }

    /// `None` without any source.
    pub(crate) fn first(sources: &FrameSources, count: usize, seed: u64) -> Option<Self> {
        Self::all(sources, count, seed).into_iter().next()
    }

    /// The frames that a rule may see.
    pub(super) fn histories(&self) -> Vec<&[f32]> {
        self.sessions.iter().map(|session| &session[..WINDOW_FRAMES]).collect()
    }

    /// The share of the sessions' other frames that are late on these devices.
    pub(super) fn replay(&self, devices: &[Vec<usize>]) -> f64 {
        let late_on = |device: &Vec<usize>| {
            late_frames(device.iter().map(|session| &self.sessions[*session])) * device.len()
        };
        let late: usize = devices.iter().map(late_on).sum();
        late as f64 / (self.sessions.len() * WINDOW_FRAMES) as f64
    }
}

fn from_captures(captures: &[Vec<f32>], count: usize, random: &mut Rng) -> Vec<Vec<f32>> {
    let scales: Vec<f32> = captures.iter().map(|capture| SESSION_MS / mean(capture)).collect();
    let session = |index: usize| {
        let capture = &captures[index % captures.len()];
        cut(capture, random.usize(..capture.len()), scales[index % captures.len()])
    };
    (0..count).map(session).collect()
}

fn with_fights(mut sessions: Vec<Vec<f32>>, random: &mut Rng) -> Vec<Vec<f32>> {
    for group in sessions.chunks_mut(FIGHTERS) {
        for period in (0..2 * WINDOW_FRAMES).step_by(FIGHT_PERIOD_FRAMES) {
            let start = period + random.usize(..=FIGHT_PERIOD_FRAMES - FIGHT_FRAMES);
            for session in group.iter_mut() {
                session[start..start + FIGHT_FRAMES].iter_mut().for_each(|cost| *cost *= 2.0);
            }
        }
    }
    sessions
}

/// Copies of the battle at different moments. The views of one copy stay in step.
fn from_battle(views: &[Vec<f32>], count: usize, random: &mut Rng) -> Vec<Vec<f32>> {
    let scale = SESSION_MS / mean(&views.concat());
    let mut sessions = Vec::new();
    while sessions.len() < count {
        let start = random.usize(..views[0].len());
        sessions.extend(views.iter().map(|view| cut(view, start, scale)));
    }
    sessions.truncate(count);
    sessions
}

fn cut(trace: &[f32], start: usize, scale: f32) -> Vec<f32> {
    trace.iter().cycle().skip(start).take(2 * WINDOW_FRAMES).map(|cost| cost * scale).collect()
}
