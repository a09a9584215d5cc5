//! The bits that holding entities still saves, and the error on screen that it costs.
//!
//! Modes show the same fight differently, so they have no common source. Each clip is scored
//! against its own, which asks how well a bitrate carries what the player is meant to see.

mod case;
mod control;
mod fight;
mod film;
mod result;
mod score;

use std::{sync::Arc, time::Duration};

use content::Pack;
use parking_lot::Mutex;
use protocol::TICK;
use render_node::{Holding, PipelineError, bitrate_deficit};
use renderer::Gpu;

pub use self::{
    case::{ArcodeCase, ArcodeCodec, ArcodeMode, ArcodeScenario, Effort},
    control::Trial,
    result::{
        ArcodePoint, ArcodeResult, ControlResult, ErrorPixels, Gain, ModeResult, RegionsResult,
        arcode_plot,
    },
};
use self::{
    film::{Clip, Shot},
    result::Errors,
};
use crate::RatePoint;

const FPS: u32 = 60;

/// Measures one case. `progress` is given a line for each clip that is done.
pub fn arcode(
    gpu: &Gpu,
    case: &ArcodeCase,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<ArcodeResult, PipelineError> {
    let studio = Studio { gpu, pack: fight::pack_for(case.scenario), case, progress };
    let mut shots = vec![control_shot(case, control::FIRST_INTERVAL)];
    shots.extend(fixed_shots(case));
    let mut clips = studio.film_all(&shots)?;
    let first_control = clips.remove(0);

    let overall = |clips: &[Clip], mode| curve(clips, mode, ArcodePoint::overall);
    let baseline = overall(&clips, ArcodeMode::Baseline);
    let smooth = overall(&clips, ArcodeMode::Smooth);
    let shipped = overall(&clips, ArcodeMode::Arcode);
    let gain = Gain::of(&shipped, &baseline);
    let (control, control_clip) =
        studio.find_control(first_control, &baseline, gain.bd_rate_percent)?;
    clips.push(control_clip);

    let measured = ArcodeMode::ALL.into_iter().filter(|mode| case.measures(*mode));
    let modes = measured.map(|mode| ModeResult {
        mode,
        against_baseline: Gain::of(&overall(&clips, mode), &baseline),
        against_smooth: Gain::of(&overall(&clips, mode), &smooth),
        error_px: error_px(&clips, mode),
    });
    let within = |mode| curve(&clips, mode, ArcodePoint::within_regions);
    let mut result = ArcodeResult {
        scenario: case.scenario,
        codec: case.codec,
        size: case.size,
        fps: FPS,
        frames: case.frames(),
        adapter: gpu.report().name.clone(),
        gain,
        error_px: error_px(&clips, ArcodeMode::Arcode),
        control_error_px: error_px(&clips, ArcodeMode::Control),
        control,
        modes: modes.collect(),
        regions: case.measures(ArcodeMode::Regions).then(|| RegionsResult {
            overall: Gain::of(&overall(&clips, ArcodeMode::Regions), &shipped),
            within_regions: Gain::of(&within(ArcodeMode::Regions), &within(ArcodeMode::Arcode)),
        }),
        points: Vec::new(),
    };
    result.points.extend(clips.into_iter().flat_map(|clip| clip.points));
    result.points.sort_by_key(|point| (point.mode as u8, point.target_kbps));
    Ok(result)
}

/// A source that does not depend on the bitrate, and so feeds all four.
fn shared_shot(case: &ArcodeCase, mode: ArcodeMode, name: String, holding: Holding) -> Shot {
    Shot { name, holding, takes: case.bitrates().map(|bitrate| (mode, bitrate)).to_vec() }
}

fn control_shot(case: &ArcodeCase, interval: Duration) -> Shot {
    let name = format!("control-{}ms", interval.as_millis());
    shared_shot(case, ArcodeMode::Control, name, Holding::Every(interval))
}

/// All but the control's. The longest come first, so that the threads end together.
fn fixed_shots(case: &ArcodeCase) -> Vec<Shot> {
    let mut shots = vec![
        shared_shot(case, ArcodeMode::Baseline, "baseline".into(), Holding::Every(TICK)),
        shared_shot(case, ArcodeMode::Smooth, "smooth".into(), Holding::Smooth),
    ];
    for mode in ArcodeMode::ALL.into_iter().filter(|mode| case.measures(*mode)) {
        for bitrate in case.bitrates() {
            let Some(holding) = mode.model(bitrate_deficit(bitrate, case.size, FPS)) else {
                continue;
            };
            let mut takes = vec![(mode, bitrate)];
            if mode == ArcodeMode::Arcode && case.measures(ArcodeMode::Regions) {
                takes.push((ArcodeMode::Regions, bitrate));
            }
            shots.push(Shot {
                name: format!("{}-{}", mode.name(), bitrate / 1000),
                holding,
                takes,
            });
        }
    }
    shots
}

fn curve(
    clips: &[Clip],
    mode: ArcodeMode,
    figures: fn(&ArcodePoint) -> Option<RatePoint>,
) -> Vec<RatePoint> {
    let points = clips.iter().flat_map(|clip| &clip.points);
    points.filter(|point| point.mode == mode).filter_map(figures).collect()
}

fn error_px(clips: &[Clip], mode: ArcodeMode) -> ErrorPixels {
    let mut errors = Errors::default();
    for clip in clips.iter().filter(|clip| clip.points.iter().any(|point| point.mode == mode)) {
        errors.merge(&clip.errors);
    }
    errors.percentiles()
}

struct Studio<'a> {
    gpu: &'a Gpu,
    pack: Arc<Pack>,
    case: &'a ArcodeCase,
    progress: &'a (dyn Fn(&str) + Sync),
}

impl Studio<'_> {
    fn film(&self, shot: &Shot) -> Result<Clip, PipelineError> {
        let clip = film::film(self.gpu, &self.pack, self.case, shot)?;
        let points = clip
            .points
            .iter()
            .map(|point| format!("{:.2} dB at {:.0} kbit/s", point.psnr_db, point.kbps));
        (self.progress)(&format!("{}: {}", shot.name, points.collect::<Vec<_>>().join(", ")));
        Ok(clip)
    }

    /// On every core. The clips are in the order of `shots`.
    fn film_all(&self, shots: &[Shot]) -> Result<Vec<Clip>, PipelineError> {
        let waiting = Mutex::new(shots.iter().enumerate());
        let done = Mutex::new(Vec::new());
        let next = || waiting.lock().next();
        let work = || {
            while let Some((number, shot)) = next() {
                let outcome = self.film(shot);
                if outcome.is_err() {
                    // The case has failed, and the rest would take minutes.
                    while next().is_some() {}
                }
                done.lock().push((number, outcome));
            }
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(shots.len());
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(work);
            }
        });
        let mut done = done.into_inner();
        done.sort_by_key(|(number, _)| *number);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Films other intervals after `first` until one saves `target`, and keeps the nearest.
    fn find_control(
        &self,
        first: Clip,
        baseline: &[RatePoint],
        target: Option<f64>,
    ) -> Result<(ControlResult, Clip), PipelineError> {
        let trial_of = |interval: Duration, clip: &Clip| {
            let points: Vec<_> = clip.points.iter().filter_map(ArcodePoint::overall).collect();
            let Gain { bd_rate_percent, .. } = Gain::of(&points, baseline);
            Trial { interval_ms: interval.as_millis() as f64, bd_rate_percent }
        };
        let mut best = (trial_of(control::FIRST_INTERVAL, &first), first);
        let mut trials = vec![best.0];
        while trials.len() < self.case.control_trials()
            && let Some(interval) =
                target.and_then(|target| control::next_interval(&trials, target))
        {
            let clip = self.film(&control_shot(self.case, interval))?;
            let mut other = (trial_of(interval, &clip), clip);
            trials.push(other.0);
            if other.0.miss(target) < best.0.miss(target) {
                std::mem::swap(&mut best, &mut other);
            }
            other.1.discard();
        }
        let (chosen, clip) = best;
        Ok((ControlResult { chosen, is_matched: chosen.matches(target), trials }, clip))
    }
}
