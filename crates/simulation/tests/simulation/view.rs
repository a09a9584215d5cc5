//! From a key to a decoded frame: the real world, view, renderer and encoder, in virtual time.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use codec::{Codec, EncoderKind, VideoDecoder, YuvFrame};
use content::Pack;
use game_server::{Event, SeatKey};
use glam::Vec3;
use protocol::{
    CharacterId, EngineId, LinkId, Seat, SessionId, SigningKey, Size, Tick,
    calls::world::ZoneSpec,
    channel::{CloseReason, Controls, FromPage, ToPage},
    ticket::{Ticket, TicketKind},
    video::{Quality, ViewSettings},
};
use realmcast_simulation::{NetworkFaults, Simulation};
use render_node::{
    EncoderPool, HeadlessStream, HeadlessView, NetworkFeedback, PageChannel, VideoFrame,
    ViewConfig, ViewEvent,
};
use renderer::{Gpu, Renderer, Techniques};

const SIZE: Size = Size::new(480, 270);
const STEP: Duration = Duration::from_millis(1);

/// The mean squared error past which two pictures show different places, and not just idle poses.
const MOVED: f64 = 60.0;

/// A page, its decoder, and the node's view for it.
struct Browser {
    seat: SeatKey,
    headless: HeadlessView,
    inbox: Inbox,
    decoder: VideoDecoder,
    picture: Option<YuvFrame>,
    /// Those that have arrived.
    frames: Vec<VideoFrame>,
    /// Frames that the network is yet to lose.
    to_lose: usize,
    /// Whether it can decode nothing until a keyframe.
    is_broken: bool,
    closed: Option<CloseReason>,
}

#[derive(Default)]
struct Inbox(Vec<ToPage>);

impl PageChannel for Inbox {
    fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool {
        self.0.push(message());
        true
    }
}

impl Browser {
    fn receive(&mut self, frame: VideoFrame) {
        if self.to_lose > 0 {
            self.to_lose -= 1;
            self.is_broken = true;
            return;
        }
        self.is_broken &= !frame.encoded.is_keyframe;
        match self.is_broken {
            true => self.headless.view.handle_keyframe_request(),
            false => self.picture = Some(self.decoder.decode(&frame.encoded.bytes).unwrap()),
        }
        self.frames.push(frame);
    }

    fn keyframes(&self) -> Vec<bool> {
        self.frames.iter().map(|frame| frame.encoded.is_keyframe).collect()
    }
}

/// A world, and two nodes with a link to it each.
struct Farm {
    simulation: Simulation,
    renderer: Renderer,
    browsers: Vec<Browser>,
    now: Instant,
}

impl Farm {
    /// With one player, whose picture has settled, on a state link that loses a tenth of all.
    fn new() -> Self {
        let pack = Arc::new(Pack::bundled());
        let gpu = Gpu::open(None).unwrap();
        let mut simulation = Simulation::new(&pack, &ZoneSpec::named("vale"), 2, Tick(7)).unwrap();
        simulation.faults = NetworkFaults { loss: 0.1, delay: 0.05 };
        let seat = simulation.enter(0, false);
        let renderer = Renderer::new(&gpu, &pack, Techniques::best_for(&gpu));
        let mut farm = Self { now: simulation.now(), simulation, renderer, browsers: Vec::new() };
        farm.connect(seat, false);
        farm.run_ms(700);
        farm.browsers[0].frames.clear();
        farm
    }

    fn connect(&mut self, seat: SeatKey, is_migrating: bool) {
        let link = seat.0.0 as usize;
        while self.simulation.replicas[link].at_seat(seat.1).is_none() {
            self.run_ms(1);
        }
        let config = ViewConfig {
            is_migrating,
            ..ViewConfig::headless(seat.1, Quality::Low, SIZE, self.now)
        };
        let stream = HeadlessStream::new(&EncoderPool::software(EncoderKind::X264), Codec::H264);
        let snapshot = Arc::new(self.simulation.replicas[link].snapshot());
        self.browsers.push(Browser {
            seat,
            headless: HeadlessView::new(config, snapshot, stream, self.now),
            inbox: Inbox::default(),
            decoder: VideoDecoder::open(Codec::H264).unwrap(),
            picture: None,
            frames: Vec::new(),
            to_lose: 0,
            is_broken: false,
            closed: None,
        });
    }

    fn run_ms(&mut self, ms: u32) {
        for _ in 0..ms {
            self.now += STEP;
            let has_stepped = self.simulation.is_step_due(self.now);
            if has_stepped {
                self.simulation.step();
            }
            for browser in self.browsers.iter_mut().filter(|browser| browser.closed.is_none()) {
                let replica = &mut self.simulation.replicas[browser.seat.0.0 as usize];
                let view = &mut browser.headless.view;
                if has_stepped {
                    view.handle_snapshot(Arc::new(replica.snapshot()), self.now);
                }
                if let Some(steering) = view.poll_input() {
                    replica.at_seat_mut(browser.seat.1).unwrap().0.set_input(steering);
                }
                if let Some(ViewEvent::Close(reason)) = view.poll_event(self.now) {
                    browser.closed = Some(reason);
                }
                let frame = browser.headless.poll(&mut self.renderer, &mut browser.inbox, self.now);
                if let Some(frame) = frame.unwrap() {
                    browser.receive(frame.video.unwrap());
                }
            }
        }
    }

    fn send(&mut self, browser: usize, message: FromPage) {
        self.browsers[browser].headless.view.handle_message(message, self.now);
    }

    fn walk(&mut self, browser: usize, forward: f32) {
        self.send(
            browser,
            FromPage::Controls(Controls { walk: [0.0, forward], ..Controls::default() }),
        );
    }

    /// Where the world has the character, as the link of this browser has heard.
    fn position(&self, browser: usize) -> Vec3 {
        let (link, seat) = self.browsers[browser].seat;
        let (avatar, zone) = self.simulation.replicas[link.0 as usize].at_seat(seat).unwrap();
        zone.get(avatar.attached.entity).unwrap().position()
    }

    /// Milliseconds until the picture shows another place than now, if that is within `most`.
    fn ms_until_moved(&mut self, browser: usize, most: u32) -> Option<u32> {
        let before = self.browsers[browser].picture.take().unwrap();
        let has_moved = |picture: &YuvFrame| picture.mean_squared_error(&before) > MOVED;
        (1..=most).find(|_| {
            self.run_ms(1);
            self.browsers[browser].picture.as_ref().is_some_and(has_moved)
        })
    }
}

#[test]
fn a_key_shows_in_the_picture_before_the_world_has_answered_and_the_world_then_agrees() {
    let mut farm = Farm::new();
    let start = farm.position(0);
    assert_eq!(farm.ms_until_moved(0, 200), None);

    farm.send(0, FromPage::Controls(Controls { turn: 2.5, ..Controls::default() }));
    let turned = farm.ms_until_moved(0, 200).unwrap();
    farm.walk(0, 0.0);
    farm.run_ms(200);
    farm.walk(0, 1.0);
    let stepped = farm.ms_until_moved(0, 200).unwrap();
    farm.run_ms(400);

    assert!(turned <= 34 && stepped <= 100, "{turned} ms and {stepped} ms");
    assert!(farm.position(0).z < start.z - 1.0, "from {start} to {}", farm.position(0));
}

#[test]
fn a_lost_frame_is_mended_by_one_keyframe_and_lasting_congestion_by_a_lower_rate() {
    let mut farm = Farm::new();
    farm.browsers[0].to_lose = 1;
    farm.run_ms(167);
    assert_eq!(farm.browsers[0].keyframes(), [false, true, false, false]);

    let starved = NetworkFeedback { estimate_bps: 130_000, ..NetworkFeedback::default() };
    for _ in 0..12 {
        farm.browsers[0].headless.view.handle_feedback(starved, farm.now);
        farm.run_ms(100);
    }
    farm.browsers[0].frames.clear();
    farm.run_ms(1000);

    let frames = &farm.browsers[0].frames;
    assert_eq!(frames.len(), 15);
    assert!(frames.iter().map(|frame| frame.encoded.bytes.len() * 8).sum::<usize>() < 75_000);
}

#[test]
fn the_frame_after_a_resize_is_a_keyframe_of_the_new_size() {
    let mut farm = Farm::new();

    farm.send(
        0,
        FromPage::Settings(ViewSettings { width: 360, height: 640, ..Default::default() }),
    );
    farm.run_ms(100);

    let browser = &farm.browsers[0];
    assert_eq!(browser.keyframes(), [true, false, false]);
    assert_eq!(browser.picture.as_ref().unwrap().size(), Size::new(360, 640));
}

#[test]
fn a_hidden_tab_is_sent_nothing_misses_nothing_and_returns_to_a_keyframe() {
    let mut farm = Farm::new();

    farm.send(0, FromPage::Hidden { hidden: true });
    farm.run_ms(3000);
    assert!(farm.browsers[0].frames.is_empty());
    farm.send(0, FromPage::Hidden { hidden: false });
    farm.run_ms(1);

    assert_eq!(farm.browsers[0].keyframes(), [true]);
    let report = farm.browsers[0].headless.view.poll_report(EngineId(1), farm.now).unwrap();
    assert_eq!(report.missed_frames, 0);
}

#[test]
fn in_a_migration_the_old_picture_goes_on_until_the_new_one_shows_the_same_place() {
    let mut farm = Farm::new();
    let character = CharacterId(0);
    let session = SessionId(0);
    let ticket = Ticket {
        character,
        node: EngineId(2),
        zone: None,
        kind: TicketKind::Move(session),
        login: None,
    };
    let ticket = SigningKey::generate().sign(ticket, EngineId(1), SystemTime::now());

    farm.browsers[0].headless.view.handle_migration(ticket.clone());
    farm.run_ms(1);
    assert!(farm.browsers[0].inbox.0.contains(&ToPage::Move { ticket }));
    let seat = (LinkId(1), Seat(1));
    farm.simulation.events.push(Event::Attach { seat, character, session, zone: None });
    farm.connect(seat, true);
    farm.run_ms(600);

    let [old, new] = &farm.browsers[..] else { unreachable!() };
    let difference =
        old.picture.as_ref().unwrap().mean_squared_error(new.picture.as_ref().unwrap());
    assert!(old.headless.view.has_migrated() && old.frames.len() >= 18);
    assert!(new.keyframes()[0] && difference < MOVED, "{difference}");
    assert!(matches!(new.inbox.0[0], ToPage::Welcome { .. }));

    farm.walk(1, 1.0);
    assert!(farm.ms_until_moved(1, 100).is_some());
    farm.send(0, FromPage::Hidden { hidden: true });
    farm.send(1, FromPage::Hidden { hidden: true });
    farm.run_ms(5000);
    assert_eq!([0, 1].map(|one| farm.browsers[one].closed), [Some(CloseReason::Replaced), None]);
}
