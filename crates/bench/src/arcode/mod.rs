//! The bits that holding entities still saves, and the error on screen that it costs.
//!
//! Modes show the same fight differently, so they have no common source. Each clip is scored
//! against its own, which asks how well a bitrate carries what the player is meant to see.

mod case;
mod clip;
mod control;
mod fight;
mod result;
mod score;

use std::time::Duration;

use parking_lot::Mutex;
use protocol::TICK;
use render_node::{HoldPolicy, PipelineError, bitrate_deficit};
use renderer::Gpu;

use self::{
    case::FPS,
    clip::{Clip, ClipPlan, ClipRunner},
    result::PositionErrors,
};
use crate::RatePoint;

pub use self::{
    case::{ArcodeCase, ArcodeCodec, ArcodeEffort, ArcodeMode, ArcodeScenario},
    control::ControlTrial,
    result::{
        ArcodePoint, ArcodeResult, BdGain, ControlResult, ErrorPixels, ModeResult, RegionsResult,
        arcode_plot,
    },
};

/// Measures one case. `progress` is given a line for each clip that is done.
pub fn arcode(
    gpu: &Gpu,
    case: &ArcodeCase,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<ArcodeResult, PipelineError> {
    let runner = ClipRunner { gpu, pack: fight::pack_for(case.scenario), case, progress };
    let mut plans = vec![control_plan(case, control::FIRST_INTERVAL)];
    plans.extend(fixed_plans(case));
    let mut clips = runner.record_all(&plans)?;
    let first_control = clips.remove(0);

    let baseline = overall(&clips, ArcodeMode::Baseline);
    let smooth = overall(&clips, ArcodeMode::Smooth);
    let shipped = overall(&clips, ArcodeMode::Arcode);
    let gain = BdGain::of(&shipped, &baseline);
    let (control, control_clip) =
        runner.find_control(first_control, &baseline, gain.bd_rate_percent)?;
    clips.push(control_clip);

    let modes = case.measured_modes().map(|mode| ModeResult {
        mode,
        against_baseline: BdGain::of(&overall(&clips, mode), &baseline),
        against_smooth: BdGain::of(&overall(&clips, mode), &smooth),
        error_px: error_px(&clips, mode),
    });
    let within = |mode| -> Vec<RatePoint> {
        points_of(&clips, mode)
            .filter_map(|point| Some((point.kbps, point.regions_psnr_db?)))
            .collect()
    };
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
            overall: BdGain::of(&overall(&clips, ArcodeMode::Regions), &shipped),
            within_regions: BdGain::of(&within(ArcodeMode::Regions), &within(ArcodeMode::Arcode)),
        }),
        points: Vec::new(),
    };
    result.points.extend(clips.into_iter().flat_map(|clip| clip.points));
    result.points.sort_by_key(|point| (point.mode as u8, point.target_kbps));
    Ok(result)
}

/// A source that does not depend on the bitrate, and so feeds all four.
fn shared_plan(case: &ArcodeCase, mode: ArcodeMode, name: String, holding: HoldPolicy) -> ClipPlan {
    ClipPlan { name, holding, encodings: case.bitrates().map(|bitrate| (mode, bitrate)).to_vec() }
}

fn control_plan(case: &ArcodeCase, interval: Duration) -> ClipPlan {
    let name = format!("control-{}ms", interval.as_millis());
    shared_plan(case, ArcodeMode::Control, name, HoldPolicy::Every(interval))
}

/// All but the control's. The longest come first, so that the threads end together.
fn fixed_plans(case: &ArcodeCase) -> Vec<ClipPlan> {
    let mut plans = vec![
        shared_plan(case, ArcodeMode::Baseline, "baseline".into(), HoldPolicy::Every(TICK)),
        shared_plan(case, ArcodeMode::Smooth, "smooth".into(), HoldPolicy::Smooth),
    ];
    for mode in case.measured_modes() {
        for bitrate in case.bitrates() {
            let deficit = bitrate_deficit(bitrate, case.size, FPS);
            let Some(holding) = mode.model(deficit) else { continue };
            let mut encodings = vec![(mode, bitrate)];
            if mode == ArcodeMode::Arcode && case.measures(ArcodeMode::Regions) {
                encodings.push((ArcodeMode::Regions, bitrate));
            }
            let name = format!("{}-{}", mode.name(), bitrate / 1000);
            plans.push(ClipPlan { name, holding, encodings });
        }
    }
    plans
}

/// The points of all the encodings in one mode.
fn points_of(clips: &[Clip], mode: ArcodeMode) -> impl Iterator<Item = &ArcodePoint> {
    clips.iter().flat_map(|clip| &clip.points).filter(move |point| point.mode == mode)
}

fn overall(clips: &[Clip], mode: ArcodeMode) -> Vec<RatePoint> {
    points_of(clips, mode).map(ArcodePoint::overall).collect()
}

fn error_px(clips: &[Clip], mode: ArcodeMode) -> ErrorPixels {
    let mut errors = PositionErrors::default();
    for clip in clips.iter().filter(|clip| clip.points.iter().any(|point| point.mode == mode)) {
        errors.merge(&clip.errors);
    }
    errors.percentiles()
}

impl ClipRunner<'_> {
    /// On every core. The clips are in the order of `plans`.
    fn record_all(&self, plans: &[ClipPlan]) -> Result<Vec<Clip>, PipelineError> {
        let waiting = Mutex::new(plans.iter().enumerate());
        let done = Mutex::new(Vec::new());
        let next = || waiting.lock().next();
        let work = || {
            while let Some((number, plan)) = next() {
                let outcome = self.record(plan);
                if outcome.is_err() {
                    // The case has failed, and the rest would take minutes.
                    while next().is_some() {}
                }
                done.lock().push((number, outcome));
            }
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(plans.len());
        std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
        let mut done = done.into_inner();
        done.sort_by_key(|(number, _)| *number);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Records other intervals after `first` until one saves `target`, and keeps the nearest.
    fn find_control(
        &self,
        first: Clip,
        baseline: &[RatePoint],
        target: Option<f64>,
    ) -> Result<(ControlResult, Clip), PipelineError> {
        let trial_of = |interval: Duration, clip: &Clip| {
            let points: Vec<_> = clip.points.iter().map(ArcodePoint::overall).collect();
            let BdGain { bd_rate_percent, .. } = BdGain::of(&points, baseline);
            ControlTrial { interval_ms: interval.as_millis() as f64, bd_rate_percent }
        };
        let mut chosen = trial_of(control::FIRST_INTERVAL, &first);
        let mut best_clip = first;
        let mut trials = vec![chosen];
        while trials.len() < self.case.control_trials()
            && let Some(interval) =
                target.and_then(|target| control::next_interval(&trials, target))
        {
            let mut clip = self.record(&control_plan(self.case, interval))?;
            let trial = trial_of(interval, &clip);
            trials.push(trial);
            if trial.miss(target) < chosen.miss(target) {
                chosen = trial;
                std::mem::swap(&mut best_clip, &mut clip);
            }
            clip.discard();
        }
        Ok((ControlResult { chosen, is_matched: chosen.matches(target), trials }, best_clip))
    }
}
