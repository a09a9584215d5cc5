//! Starting a test's viewers, and noting how each one ended.

use std::{num::NonZeroU32, time::Duration};

use protocol::video::ViewSettings;
use tokio::task::JoinError;

use super::{LoadTest, STEP};
use crate::{LoadTestError, error::Result, viewer::ViewerPlan};

/// How long a viewer tries to come back, unless the test allows longer.
const VIEWER_RECONNECT_TIMEOUT: Duration = Duration::from_secs(10);

impl LoadTest {
    pub(super) fn begin_viewer(&mut self) {
        let number = self.viewers_begun;
        let scenario = &self.scenario;
        self.viewers_begun += 1;
        let swarm = &self.swarm.plan;
        let reconnect_timeout = swarm.reconnect_timeout.unwrap_or_default();
        let file = format!("viewer-{}.mp4", number + 1);
        let plan = ViewerPlan {
            class: swarm.classes[number % swarm.classes.len()].clone(),
            zone: swarm.zone,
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
            reconnect_timeout: reconnect_timeout.max(VIEWER_RECONNECT_TIMEOUT),
            play_time: scenario.play_time,
            decodes: scenario.decode.is_none_or(|decoders| number % scenario.viewers < decoders),
            record: self.record.as_ref().map(|folder| folder.join(file)),
        };
        let client = self.client.clone();
        let group = self.viewer_group.clone();
        self.viewers.spawn(async move {
            group.play(&client, plan).await?;
            // The node reports its free slot within this time.
            group.leave.run_until_cancelled(tokio::time::sleep(STEP * 3)).await;
            Ok(())
        });
    }

    /// Says whether the viewer left of its own accord, and so is to be replaced.
    pub(super) fn note_viewer(&self, outcome: Result<Result<()>, JoinError>) -> bool {
        let Err(error) = outcome.map_err(LoadTestError::stream).flatten() else { return true };
        self.viewer_group.stats.lock().fail(format!("a viewer failed: {error}"), 1);
        false
    }
}
