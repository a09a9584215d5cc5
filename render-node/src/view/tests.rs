//! A view by itself. Those that need a world or a device are in `crates/simulation/tests`.

use std::time::Duration;

use codec::{EncodedFrame, EncoderKind, h264::H264Level};
use protocol::{
    EngineId, Size,
    channel::FromPage,
    cost::FrameCost,
    video::{FramePath, PIXELS_2160P, Quality, VideoCeiling, ViewSettings},
};
use renderer::scene::Scene;

use super::*;
use crate::{
    ComposedScene, FrameRequest,
    compose::Pickable,
    fixture::{ReplicaFixture, SEAT},
};

struct Harness {
    view: View,
    fixture: ReplicaFixture,
}

impl Harness {
    fn new(size: Size, fps: u32, level: H264Level) -> Self {
        let mut fixture = ReplicaFixture::in_village();
        let headless = ViewConfig::headless(SEAT, Quality::Low, size, fixture.now);
        let config = ViewConfig {
            settings: ViewSettings { fps, color_bars: true, ..headless.settings },
            ceiling: VideoCeiling { automatic: Quality::High, pixels: [PIXELS_2160P; 3] },
            has_exact_size: false,
            level,
            ..headless
        };
        let mut view =
            View::new(config, Arc::new(fixture.replica.snapshot()), fixture.now).unwrap();
        view.handle_connected();
        Self { view, fixture }
    }

    fn small(fps: u32) -> Self {
        Self::new(Size::new(640, 360), fps, H264Level::HIGHEST)
    }

    /// The frames that it asks for in some time. Each is answered at once if the device `keeps_up`.
    fn run(&mut self, time: Duration, keeps_up: bool) -> Vec<FrameRequest> {
        let end = self.fixture.now + time;
        let mut requests = Vec::new();
        while let Some(due) =
            self.view.poll_frame_timeout(self.fixture.now).filter(|due| *due < end)
        {
            self.fixture.now = due;
            let Some(request) = self.view.poll_frame(self.fixture.now) else { continue };
            if keeps_up {
                self.view.handle_frame(Some(&encoded(&request)), self.fixture.now);
            }
            requests.push(request);
        }
        self.fixture.now = end;
        requests
    }

    fn tick(&mut self) {
        self.fixture.now += protocol::TICK;
        self.fixture.replica.make_inputs(self.fixture.now);
        self.view.handle_snapshot(Arc::new(self.fixture.replica.snapshot()), self.fixture.now);
    }
}

fn encoded(request: &FrameRequest) -> VideoFrame {
    VideoFrame {
        encoded: EncodedFrame { bytes: Vec::new(), is_keyframe: false },
        due: request.params.due,
        timestamp: request.params.timestamp,
        encoder: EncoderKind::X264,
        path: FramePath::Cpu,
        is_first: false,
        filler_bytes: 0,
        encode_time: Duration::ZERO,
        cost: FrameCost { bytes: 100, ..request.params.cost },
    }
}

const SECOND: Duration = Duration::from_millis(999);

#[test]
fn at_any_rate_the_encoder_is_given_it_and_each_slot_is_reported_once() {
    for fps in [15, 24, 30, 50, 60, 90, 120] {
        let mut harness = Harness::small(fps);

        let requests = harness.run(SECOND, true);

        assert_eq!(requests.len() as u32, fps);
        assert!(requests.iter().all(|request| request.params.format.fps == fps));
        let report = harness.view.poll_report(EngineId(1), harness.fixture.now).unwrap();
        assert!(report.frames.is_sorted_by(|earlier, later| earlier.slot < later.slot));
        // The last slot of a fast view may yet have more to come.
        assert!((fps - 4..=fps).contains(&(report.record.frames as u32)), "{fps}: {report:?}");
        assert_eq!(report.record.bytes, report.record.frames * 100);
    }
}

#[test]
fn a_device_that_stalls_is_given_two_frames_and_the_rest_count_as_missed() {
    let mut harness = Harness::small(30);

    let requests = harness.run(SECOND, false);

    let report = harness.view.poll_report(EngineId(1), harness.fixture.now).unwrap();
    assert_eq!((requests.len(), report.missed_frames), (2, 28));
}

#[test]
fn frames_that_congestion_holds_back_are_not_the_devices_fault() {
    let mut harness = Harness::small(30);
    let congested =
        NetworkFeedback { estimate_bps: 5_000_000, is_congested: true, ..Default::default() };
    harness.view.handle_feedback(congested, harness.fixture.now);

    let requests = harness.run(SECOND, true);

    let report = harness.view.poll_report(EngineId(1), harness.fixture.now).unwrap();
    assert_eq!((requests.len(), report.missed_frames), (0, 0));
}

#[test]
fn whatever_is_asked_for_stays_within_the_level_that_was_agreed() {
    let format = |size, fps, idc| {
        let level = H264Level::within(idc).unwrap();
        let format = Harness::new(size, fps, level).run(SECOND / 10, true)[0].params.format;
        assert!(level.covers(format.size, format.fps), "{format:?} at level {idc}");
        (format.size, format.fps)
    };
    let ultra = Size::new(3840, 2160);

    assert_eq!(format(ultra, 60, 52), (ultra, 60));
    assert_eq!(format(Size::new(5120, 2160), 120, 52).1, 120);
    assert_eq!(format(Size::new(1280, 720), 60, 31), (Size::new(1280, 720), 30));
    assert_eq!(format(ultra, 120, 21).1, 30);
}

#[test]
fn a_press_is_one_action_however_late_the_snapshots_come() {
    let mut harness = Harness::small(30);
    harness.view.handle_message(FromPage::Skill { slot: 0 }, harness.fixture.now);
    let input = harness.view.poll_input().unwrap();

    let taken = [(); 3].map(|()| {
        harness.fixture.avatar().set_input(input);
        let action = harness.fixture.avatar().action;
        harness.tick();
        action.is_some()
    });

    assert_eq!(taken, [true, false, false]);
    assert_eq!(harness.view.poll_input(), Some(input));
}

#[test]
fn sound_keeps_its_own_time_in_a_hidden_tab_and_the_hud_needs_none() {
    struct Counter(usize);
    impl PageChannel for Counter {
        fn try_send(&mut self, _: impl FnOnce() -> protocol::channel::ToPage) -> bool {
            self.0 += 1;
            true
        }
    }
    let mut harness = Harness::small(30);
    let mut page = Counter(0);
    let start = harness.fixture.now;
    harness.view.handle_message(FromPage::Hidden { hidden: true }, start);

    harness.view.poll_page(&mut page, start);
    harness.view.handle_audio_wanted(start);
    let blocks = std::iter::from_fn(|| harness.view.poll_audio(start + SECOND));

    assert_eq!(blocks.map(|(_, samples)| samples).last(), Some(49 * 960));
    assert!(page.0 > 0 && harness.view.poll_frame(start + SECOND).is_none());
}

#[test]
fn a_view_keeps_to_the_size_that_its_present_encoder_takes() {
    let mut harness = Harness::new(Size::new(3840, 2160), 30, H264Level::HIGHEST);

    harness.view.handle_encoder_limit(protocol::video::PIXELS_1080P);

    assert_eq!(harness.run(SECOND / 10, true)[0].params.format.size, Size::new(1920, 1080));
}

#[test]
fn an_id_from_the_last_zone_targets_nobody_in_the_next() {
    let mut harness = Harness::small(30);
    let wolf = EntityId::first_in(1);
    harness.fixture.send_characters(&[(Vec2::X, crate::fixture::monster())]);
    let pickables = vec![Pickable { id: wolf, centre: Vec2::new(320.0, 180.0), radius: 20.0 }];
    let frame = ComposedScene { pickables, ..Scene::color_bars(Size::new(640, 360)).into() };
    harness.view.controller.remember_frame(&frame, 3000);
    harness.view.controller.click(Some(3000), Vec2::splat(0.5), harness.fixture.now);
    harness.tick();
    assert_eq!(harness.view.target(), Some(wolf));

    harness.fixture.travel("ring");
    harness.tick();
    harness.view.controller.click(Some(3000), Vec2::splat(0.5), harness.fixture.now);

    assert_eq!(harness.view.target(), None);
}
