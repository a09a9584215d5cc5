//! Starting a test's viewers, and hearing how each one ended.

use std::{num::NonZeroU32, time::Duration};

use protocol::channel::ViewSettings;

use super::{LoadTest, STEP};
use crate::{
    LoadTestError,
    viewer::{self, ViewerPlan},
};

/// How long a viewer tries to come back, unless the test is more patient.
const VIEWERS_PATIENCE: Duration = Duration::from_secs(10);

impl LoadTest {
    pub(super) fn begin_viewer(&mut self) {
        let number = self.viewers_begun;
        let scenario = &self.scenario;
        self.viewers_begun += 1;
        let plan = ViewerPlan {
            class: self.plan.classes[number % self.plan.classes.len()].clone(),
            zone: self.plan.zone,
            settings: ViewSettings {
                width: scenario.size.width,
                height: scenario.size.height,
                quality: scenario.quality,
                fps: scenario.fps,
                max_kbps: scenario.max_kbps.map(NonZeroU32::get),
                holding: scenario.holding,
                ..ViewSettings::default()
            },
            link: self.link.clone(),
            seed: scenario.seed.wrapping_add(number as u64),
            patience: self.plan.patience.unwrap_or_default().max(VIEWERS_PATIENCE),
            stay: scenario.stay,
            decodes: scenario.decode.is_none_or(|decoders| number % scenario.viewers < decoders),
            record: self
                .record
                .as_ref()
                .map(|folder| folder.join(format!("viewer-{}.mp4", number + 1))),
        };
        let client = self.client.clone();
        let sample = self.viewer_sample.clone();
        let queue = self.queue.clone();
        let leave = self.viewers_leave.clone();
        self.viewers.spawn(async move {
            viewer::watch(&client, plan, sample, &queue, &leave).await?;
            // The node reports its free place within this time.
            leave.run_until_cancelled(tokio::time::sleep(STEP * 3)).await;
            Ok(())
        });
    }

    /// Says whether the viewer left of its own accord, and so is to be replaced.
    pub(super) fn note_viewer(
        &mut self,
        outcome: Result<Result<(), LoadTestError>, tokio::task::JoinError>,
    ) -> bool {
        let outcome = outcome.map_err(LoadTestError::stream).flatten();
        outcome
            .map_err(|error| self.viewer_sample.lock().fail(format!("a viewer failed: {error}"), 1))
            .is_ok()
    }
}
