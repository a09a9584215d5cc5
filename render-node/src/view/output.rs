//! The work that a view gives its owner.

use std::time::{Duration, Instant};

use protocol::{
    EngineId,
    calls::orchestrator::{StreamRecord, ViewReport},
    channel::{CloseReason, ToPage},
};
use renderer::{FRAMES_IN_FLIGHT, Passes, scene::Scene};
use replica::AvatarInput;

use super::{CONNECT_TIMEOUT, PageChannel, View, ViewEvent, hud::HudSource};
use crate::{
    ArcodeExtras, AudioMixer, FrameRequest, HoldPolicy, Viewpoint,
    audio::{AudioBlock, BLOCK_SAMPLES},
    bitrate_deficit,
    frame::TIMESTAMPS_PER_SECOND,
};

/// How often a view that has no sound to make looks at its deadlines.
const REVIEW_INTERVAL: Duration = Duration::from_millis(250);

impl View {
    /// When to poll for all but a frame again, if nothing happens before.
    pub fn poll_timeout(&self, now: Instant) -> Instant {
        let review = now + REVIEW_INTERVAL;
        self.next_audio.map_or(review, |(due, _)| due.min(review))
    }

    /// When the next frame is due, unless none is being drawn. It can be polled for any time after.
    pub fn poll_frame_timeout(&self, now: Instant) -> Option<Instant> {
        let is_drawing = self.is_connected && !self.config.is_migrating && !self.is_hidden;
        is_drawing.then(|| self.config.clock.next.unwrap_or(now))
    }

    /// The frame that is due, if it is worth drawing. Each must be answered by [`View::handle_frame`].
    ///
    /// One in which nothing changed is not skipped: there is hardly any, as water and idle poses
    /// always move.
    pub fn poll_frame(&mut self, now: Instant) -> Option<FrameRequest> {
        if self.poll_frame_timeout(now)? > now {
            return None;
        }
        let format = self.limits.format(&self.config);
        let due = self.config.clock.poll(now, format.fps)?;
        self.meter.missed_frames += due.missed;
        // Leaving a frame out for the network's sake says nothing about the device.
        if self.is_congested {
            return None;
        }
        if self.frames_in_flight == FRAMES_IN_FLIGHT {
            self.meter.missed_frames += 1;
            return None;
        }

        let mode = self.limits.mode(&self.config);
        let passes = Passes::of(mode.quality, self.config.settings.motion_blur);
        self.controller.set_sees_far(passes.pbr);
        let viewpoint = Viewpoint {
            sees_far: passes.pbr,
            seat: self.config.seat,
            size: format.size,
            yaw: self.controller.yaw(now),
            zoom: self.controller.controls.zoom,
            pitch: self.controller.controls.pitch,
            target: self.controller.target,
        };
        let deficit = bitrate_deficit(format.bits_per_second, format.size, format.fps);
        let policy = match self.config.settings.holding {
            true => HoldPolicy::Arcode { deficit, extras: ArcodeExtras::SHIPPED },
            false => HoldPolicy::Smooth,
        };
        let composed = match self.config.settings.color_bars {
            true => Scene::color_bars(format.size).into(),
            false => self.mode.compose(&self.snapshot, &viewpoint, now, policy)?,
        };
        let timestamp = ((now - self.opened) * TIMESTAMPS_PER_SECOND).as_secs();
        self.controller.remember_frame(&composed, timestamp as u32);
        self.frames_in_flight += 1;

        let mut request = FrameRequest::new(composed, mode.quality, format, due.at);
        request.passes = passes;
        request.params.keyframe = std::mem::take(&mut self.wants_keyframe);
        request.params.timestamp = timestamp;
        request.params.cost.slot = due.slot;
        request.params.cost.fps = mode.fps;
        Some(request)
    }

    /// The block of sound that is due, with the count of samples before it.
    pub fn poll_audio(&mut self, now: Instant) -> Option<(AudioBlock, u64)> {
        let (due, blocks) = self.next_audio.filter(|(due, _)| *due <= now)?;
        self.next_audio = Some((due + AudioMixer::BLOCK, blocks + 1));
        let (avatar, zone) = self.snapshot.at_seat(self.config.seat)?;
        let tick = self.snapshot.render_time(now).tick;
        self.mixer.play_mode(&mut *self.mode, avatar);
        self.mixer.play_events(avatar, zone, tick, self.controller.yaw(now));
        Some((self.mixer.mix(avatar.layout.pack()), blocks * BLOCK_SAMPLES as u64))
    }

    /// The avatar's next input, if it may have changed.
    pub fn poll_input(&mut self) -> Option<AvatarInput> {
        std::mem::take(&mut self.controller.has_new_input).then_some(self.controller.input)
    }

    /// Sends the page what has changed, as far as it has room. The rest waits for the next snapshot.
    pub fn poll_page(&mut self, page: &mut impl PageChannel, now: Instant) {
        if std::mem::take(&mut self.is_hud_stale) {
            let seat = self.config.seat;
            let target = self.controller.target;
            let source =
                HudSource { snapshot: &self.snapshot, seat, mode: &*self.mode, target, now };
            self.hud.update(page, source);
        }
        self.migration.send_ticket(page, now);
        self.idle.warn(page, now);
        let count = self.spectators;
        if count != self.spectators_sent && page.try_send(|| ToPage::Watchers { count }) {
            self.spectators_sent = count;
        }
        if let Some(statistics) = self.statistics.take() {
            page.try_send(|| ToPage::Stats(statistics));
        }
    }

    /// After a [`ViewEvent::Close`] the view is of no more use.
    pub fn poll_event(&mut self, now: Instant) -> Option<ViewEvent> {
        self.events.pop_front().or_else(|| self.close_reason(now).map(ViewEvent::Close))
    }

    /// Its frames since the last report. `None` once the session is no longer this node's.
    pub fn poll_report(&mut self, world: EngineId, now: Instant) -> Option<ViewReport> {
        let (frames, missed_frames) = self.meter.take(&mut self.record);
        self.record.seconds = (now - self.opened).as_secs_f32();
        let (avatar, _) = self.snapshot.at_seat(self.config.seat)?;
        avatar.unseated.is_none().then(|| ViewReport {
            session: self.record.session,
            character: self.record.character,
            world,
            zone: avatar.attached.zone,
            position: avatar.position(),
            wanted: self.limits.wanted(&self.config),
            mode: self.limits.mode(&self.config),
            settings: self.config.settings,
            watch_key: None,
            record: self.record.clone(),
            codec: self.meter.encoding.map(|(encoder, _)| encoder.codec().name().to_owned()),
            frame_path: self.meter.encoding.map(|(_, path)| path),
            frames,
            missed_frames,
        })
    }

    /// All of its stream, which is over.
    pub fn finish(mut self, now: Instant) -> StreamRecord {
        self.meter.take(&mut self.record);
        StreamRecord { seconds: (now - self.opened).as_secs_f32(), ..self.record }
    }

    fn close_reason(&mut self, now: Instant) -> Option<CloseReason> {
        if (!self.is_connected || self.config.is_migrating) && now - self.opened > CONNECT_TIMEOUT {
            return Some(CloseReason::Failed);
        }
        let (avatar, _) = self.snapshot.at_seat(self.config.seat)?;
        let unseated = self.migration.close_reason(avatar, now);
        unseated.or(self.idle.has_expired(now).then_some(CloseReason::Idle))
    }
}
