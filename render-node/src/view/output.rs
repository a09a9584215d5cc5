//! The work that a view gives its owner.

use std::time::{Duration, Instant};

use protocol::{
    EngineId,
    calls::orchestrator::{StreamRecord, ViewReport},
    channel::{CloseReason, ToPage},
};
use renderer::{FRAMES_IN_FLIGHT, Passes, scene::Scene};
use replica::Steering;

use super::{CONNECT_TIMEOUT, Page, View, ViewEvent, hud::Time};
use crate::{
    Extras, FrameRequest, Holding, Viewpoint,
    audio::{BLOCK, BLOCK_SAMPLES, Block},
    bitrate_deficit, compose,
    pipeline::TIMESTAMPS_PER_SECOND,
};

/// How often a view that has no sound to make looks at its deadlines.
const REVIEW_INTERVAL: Duration = Duration::from_millis(250);

impl View {
    /// When to poll for all but a frame again, if nothing happens before.
    pub fn poll_timeout(&self, now: Instant) -> Instant {
        let review = now + REVIEW_INTERVAL;
        self.next_sound.map_or(review, |(due, _)| due.min(review))
    }

    /// When the next frame is due, unless none is being drawn. It can be polled for any time after.
    pub fn poll_frame_timeout(&self, now: Instant) -> Option<Instant> {
        self.is_drawing().then(|| self.clock.next().unwrap_or(now))
    }

    /// The frame that is due, if it is worth drawing. Each must be answered by [`View::handle_frame`].
    pub fn poll_frame(&mut self, now: Instant) -> Option<FrameRequest> {
        if self.poll_frame_timeout(now)? > now {
            return None;
        }
        let format = self.limits.format(&self.settings);
        let due = self.clock.poll(now, format.fps)?;
        self.meter.missed_frames += due.missed;
        // Leaving a frame out for the network's sake says nothing about the device.
        if self.network.is_congested {
            return None;
        }
        if self.frames_in_flight == FRAMES_IN_FLIGHT {
            self.meter.missed_frames += 1;
            return None;
        }

        let (yaw, zoom) = self.input.camera(now);
        let viewpoint =
            Viewpoint { seat: self.seat, size: format.size, yaw, zoom, target: self.input.target };
        let deficit = bitrate_deficit(format.bits_per_second, format.size, format.fps);
        let holding = match self.settings.holding {
            true => Holding::Arcode { deficit, extras: Extras::SHIPPED },
            false => Holding::Smooth,
        };
        let composition = match self.settings.color_bars {
            true => Scene::color_bars(format.size).into(),
            false => compose(&self.snapshot, &viewpoint, now, holding, &mut self.holds)?,
        };
        let timestamp = ((now - self.opened) * TIMESTAMPS_PER_SECOND).as_secs();
        self.input.remember(&composition, timestamp as u32);
        self.frames_in_flight += 1;

        let mode = self.limits.mode(&self.settings);
        let mut request = FrameRequest::new(composition, mode.quality, format, due.at);
        request.passes = Passes::of(mode.quality, self.settings.motion_blur);
        request.order.keyframe = std::mem::take(&mut self.wants_keyframe);
        request.order.timestamp = timestamp;
        request.order.cost.slot = due.slot;
        request.order.cost.fps = mode.fps;
        Some(request)
    }

    /// The block of sound that is due, with the count of samples before it.
    pub fn poll_sound(&mut self, now: Instant) -> Option<(Block, u64)> {
        let (due, blocks) = self.next_sound.filter(|(due, _)| *due <= now)?;
        self.next_sound = Some((due + BLOCK, blocks + 1));
        let (avatar, mirror) = self.snapshot.view(self.seat)?;
        let heard_until = self.snapshot.shown_moment(now).tick;
        self.mixer.listen(avatar, mirror, heard_until, self.input.camera(now).0);
        Some((self.mixer.mix(avatar.layout.pack()), blocks * BLOCK_SAMPLES as u64))
    }

    /// What the character's next inputs are to be made of.
    pub fn poll_steering(&mut self) -> Option<Steering> {
        std::mem::take(&mut self.has_new_steering).then_some(self.input.steering)
    }

    /// Tells the page what has changed, as far as it has room. The rest waits for the next snapshot.
    pub fn poll_page(&mut self, page: &mut impl Page, now: Instant) {
        if std::mem::take(&mut self.is_hud_stale)
            && let Some(seen) = self.snapshot.view(self.seat)
        {
            let time =
                Time { now, moment: self.snapshot.moment(now), period: self.snapshot.period() };
            self.hud.update(page, seen, self.input.target, time);
        }
        self.migration.tell(page, now);
        self.idle.warn(page, now);
        let count = self.spectators;
        if count != self.told_spectators && page.tell(|| ToPage::Watchers { count }) {
            self.told_spectators = count;
        }
        if let Some(statistics) = self.statistics.take() {
            page.tell(|| ToPage::Stats(statistics));
        }
    }

    /// After a [`ViewEvent::Close`] the view is of no more use.
    pub fn poll_event(&mut self, now: Instant) -> Option<ViewEvent> {
        self.events.pop_front().or_else(|| self.end(now).map(ViewEvent::Close))
    }

    /// Its frames since the last report. `None` once the session is no longer this node's.
    pub fn poll_report(&mut self, world: EngineId, now: Instant) -> Option<ViewReport> {
        let (frames, missed_frames) = self.meter.take();
        let record = self.record(now);
        let (avatar, _) = self.snapshot.view(self.seat)?;
        avatar.unseated.is_none().then(|| ViewReport {
            session: record.session,
            character: record.character,
            world,
            zone: avatar.attached.zone,
            position: avatar.position(),
            wish: self.limits.wish(&self.settings),
            mode: self.limits.mode(&self.settings),
            settings: self.settings,
            watch_key: None,
            record,
            codec: self.meter.encoding.map(|(encoder, _)| encoder.codec().name().to_owned()),
            frame_path: self.meter.encoding.map(|(_, path)| path),
            frames,
            missed_frames,
        })
    }

    /// All of its stream, which is over.
    pub fn finish(mut self, now: Instant) -> StreamRecord {
        self.meter.take();
        self.record(now)
    }

    fn record(&self, now: Instant) -> StreamRecord {
        StreamRecord { seconds: (now - self.opened).as_secs_f32(), ..self.meter.record.clone() }
    }

    fn is_drawing(&self) -> bool {
        self.is_connected && !self.is_warming && !self.is_hidden
    }

    fn end(&mut self, now: Instant) -> Option<CloseReason> {
        if (!self.is_connected || self.is_warming) && now - self.opened > CONNECT_TIMEOUT {
            return Some(CloseReason::Failed);
        }
        let unseated = self.migration.end(self.snapshot.view(self.seat)?.0, now);
        unseated.or(self.idle.has_expired(now).then_some(CloseReason::Idle))
    }
}
