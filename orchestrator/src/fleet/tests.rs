//! A fleet of pretended nodes, in virtual time.

use glam::Vec2;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use protocol::{
    ZoneId,
    calls::{
        orchestrator::{EncoderRefusal, HostReport, ViewReport},
        world::Surroundings,
    },
    channel::{Quality, ViewSettings},
    cost::{FRAME_INTERVAL, FrameCost},
    mode::Mode,
    mode::{Ceiling, SIZES},
};

use super::*;
use crate::placement::Strategy;
use crate::usher::{Standing, Usher};
use protocol::calls::orchestrator::StreamRecord;

const PACK: PackHash = [1; 32];
const SMALLEST: Mode = Mode { quality: Quality::Low, pixels: SIZES[3], fps: 30 };
const CEILING: Ceiling = Ceiling { automatic: Quality::High, pixels: [SIZES[0]; 3] };

/// A frame takes 3 ms of the GPU at the smallest, twice that at 720p, and doubles with each quality.
fn frame(slot: u64, mode: Mode, swell: f32) -> FrameCost {
    let gpu_ms = (2.0 + mode.pixels as f32 / SIZES[3] as f32)
        * f32::from(1_u8 << mode.quality as u8)
        * swell;
    let frame = FrameCost::new(slot, [mode.pixels, 1], mode.quality);
    FrameCost {
        frame_ms: gpu_ms,
        gpu_ms: Some([gpu_ms, 0.0, 0.0, 0.0]),
        hardware_encoder_ms: Some(0.1),
        ..frame
    }
}

struct TestFarm {
    fleet: Fleet,
    /// Each has a GPU and a host of its own.
    nodes: Vec<NodeReport>,
    players: Vec<Applicant>,
    /// What a board would hold. Each reservation has the time when it lapses.
    queue: Vec<Applicant>,
    reservations: Vec<(Reservation, Instant)>,
    /// What a frame's cost is multiplied by, for a player in a slot.
    swell: fn(u64, u64) -> f32,
    slot: u64,
    now: Instant,
    steps: usize,
}

impl TestFarm {
    fn new(seats: &[usize]) -> Self {
        let modes = Quality::ALL.into_iter().flat_map(|quality| {
            [SIZES[3], SIZES[0]].map(|pixels| Mode { quality, pixels, fps: 30 })
        });
        let node = |(index, max_views): (usize, &usize)| NodeReport {
            name: format!("node-{index}"),
            duty: Duty::Serving,
            ended: Vec::new(),
            device: index.to_string(),
            adapter: "GPU".into(),
            is_software: false,
            memory_bytes: 1 << 30,
            encoder: "h264_nvenc".into(),
            encoder_refusal: None,
            host: HostReport {
                id: index.to_string(),
                cores: 16,
                idle_cores: None,
                uplink_mbps: 1000,
            },
            ceiling: CEILING,
            calibration: protocol::cost::Calibration {
                score: None,
                frames: modes.clone().map(|mode| frame(0, mode, 1.0)).collect(),
            },
            pack: PACK,
            max_views: *max_views,
            views: Vec::new(),
        };
        let (fleet, nodes) = (
            Fleet::new(PACK, Risk::default(), Strategy::Fill),
            seats.iter().enumerate().map(node).collect(),
        );
        let mut farm = Self {
            fleet,
            nodes,
            players: Vec::new(),
            queue: Vec::new(),
            reservations: Vec::new(),
            swell: |_, _| 1.0,
            slot: 10_000,
            now: Instant::now(),
            steps: 0,
        };
        farm.wait(0.3);
        farm
    }

    fn join_with(
        &mut self,
        width: u32,
        quality: Quality,
        surroundings: Option<Surroundings>,
    ) -> Standing {
        let settings = ViewSettings {
            width,
            height: width * 9 / 16,
            quality: quality.into(),
            ..ViewSettings::default()
        };
        let applicant = Applicant {
            character: CharacterId(self.players.len() as u64),
            settings,
            surroundings,
            since_unix_seconds: 0,
        };
        self.players.push(applicant);
        self.queue.push(applicant);
        self.tend();
        self.standing(applicant.character.0).unwrap()
    }

    /// One round of a leading orchestrator.
    fn tend(&mut self) {
        self.reservations.retain(|(_, lapses)| *lapses > self.now);
        self.fleet.follow(
            self.reservations.iter().map(|(one, _)| one.clone()).collect(),
            self.queue.len(),
        );
        let mut places: Vec<_> = self.fleet.plan_moves().into_iter().map(|one| one.to).collect();
        let admitted = self.fleet.admit(&self.queue);
        self.queue.drain(..admitted.len());
        places.extend(admitted);
        self.reservations
            .retain(|(old, _)| places.iter().all(|new| new.character != old.character));
        self.reservations
            .extend(places.iter().map(|place| (place.clone(), self.now + Duration::from_secs(10))));
        self.fleet.confirm(places);
        self.fleet.queued = self.queue.len();
    }

    fn join(&mut self) -> Standing {
        self.join_with(640, Quality::Low, None)
    }

    fn standing(&mut self, player: u64) -> Option<Standing> {
        let position = self.queue.iter().position(|waiting| waiting.character.0 == player);
        let placed = self.fleet.place_of(CharacterId(player)).map(Standing::Placed);
        placed.or(position.map(|ahead| Standing::Queued(ahead + 1)))
    }

    fn leave(&mut self, player: u64) {
        self.players[player as usize].settings.width = 0;
        self.queue.retain(|waiting| waiting.character.0 != player);
        self.nodes.iter_mut().for_each(|node| node.views.retain(|view| view.character.0 != player));
    }

    /// Those who are placed connect, those who wait ask again, and every node reports.
    fn wait(&mut self, seconds: f32) {
        const SLOTS: u64 = 8;
        for _ in 0..(seconds * 30.0) as u64 / SLOTS {
            self.players
                .clone()
                .iter()
                .filter(|player| player.settings.width > 0)
                .for_each(|player| self.connect(player));
            (self.slot, self.now) = (self.slot + SLOTS, self.now + FRAME_INTERVAL * SLOTS as u32);
            for (node, id) in self.nodes.iter_mut().zip(0..) {
                for view in &mut node.views {
                    let frame = |slot| frame(slot, view.mode, (self.swell)(view.character.0, slot));
                    view.frames = (self.slot - SLOTS..self.slot).map(frame).collect();
                }
                for (session, limit) in
                    self.fleet.report(EngineId(id), node.clone(), self.now).limits
                {
                    node.views
                        .iter_mut()
                        .filter(|view| view.session == session)
                        .for_each(|view| view.mode = view.wish.within(limit));
                    self.steps += 1;
                }
            }
            self.fleet.sweep(self.now, |_| true);
            self.tend();
            self.fleet.govern(self.now);
        }
    }

    fn connect(&mut self, &Applicant { character, settings, surroundings, .. }: &Applicant) {
        let Some(Standing::Placed(id)) = self.standing(character.0) else { return };
        for (node, _) in self.nodes.iter_mut().zip(0..).filter(|(_, other)| *other != id.0) {
            node.views.retain(|view| view.character != character);
        }
        let (views, wish) = (&mut self.nodes[id.0 as usize].views, CEILING.wish(&settings));
        if views.iter().all(|view| view.character != character) {
            views.push(ViewReport {
                session: SessionId(character.0),
                character,
                zone: ZoneId(0),
                position: surroundings.map_or(Vec2::ZERO, |around| around.position),
                wish,
                mode: wish.within(self.fleet.limit(id, character)),
                world: EngineId(99),
                watch_key: None,
                settings,
                record: StreamRecord::begin(SessionId(character.0), character, 0),
                frames: Vec::new(),
                missed_frames: 0,
            });
        }
    }

    fn sessions(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.views.len()).collect()
    }

    fn modes(&self) -> Vec<Mode> {
        self.nodes[0].views.iter().map(|view| view.mode).collect()
    }

    fn join_slowly(&mut self, players: usize) {
        for _ in 0..players {
            self.join();
            self.wait(21.0);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn of_200_joins_that_race_through_two_orchestrators_for_10_places_exactly_10_win() {
    let board = store::Board::in_memory();
    let ushers = [0; 2]
        .map(|_| std::sync::Arc::new(Usher::new(TestFarm::new(&[4, 6]).fleet, board.clone())));
    let join = |number: u64| {
        let (usher, settings) = (
            ushers[number as usize % 2].clone(),
            ViewSettings {
                width: 640,
                height: 360,
                quality: Quality::Low.into(),
                ..ViewSettings::default()
            },
        );
        async move {
            usher
                .apply(Applicant {
                    character: CharacterId(number),
                    settings,
                    surroundings: None,
                    since_unix_seconds: 0,
                })
                .await
                .unwrap()
        }
    };
    (0..200).map(join).collect::<tokio::task::JoinSet<_>>().join_all().await;

    let mut positions = Vec::new();
    for number in 0..200 {
        if let Standing::Queued(position) =
            ushers[0].standing(CharacterId(number)).await.unwrap().unwrap()
        {
            positions.push(position);
        }
    }
    positions.sort_unstable();
    assert_eq!(positions, Vec::from_iter(1..=190));
}

#[test]
fn a_drain_waits_while_there_is_nowhere_to_go_and_then_moves_everyone() {
    let mut farm = TestFarm::new(&[3, 3]);
    farm.join_slowly(5);
    farm.nodes[0].duty = Duty::DrainedByAdmin;

    farm.wait(2.0);
    assert_eq!(farm.sessions(), [2, 3]);
    assert!(
        farm.fleet
            .drain_of(EngineId(0))
            .unwrap()
            .1
            .blocked
            .unwrap()
            .contains("no other node has room")
    );

    farm.nodes[1].max_views = 5;
    farm.wait(2.0);
    assert_eq!(farm.sessions(), [0, 5]);
}

#[test]
fn a_join_that_races_a_drain_keeps_the_node_from_counting_as_empty_and_is_moved() {
    let mut farm = TestFarm::new(&[3, 3]);
    assert_eq!(farm.join(), Standing::Placed(EngineId(0)));
    let drained = NodeReport { duty: Duty::DrainedByScaler, ..farm.nodes[0].clone() };
    farm.connect(&farm.players[0].clone());

    farm.fleet.report(EngineId(0), drained, farm.now);
    assert_eq!(farm.fleet.drain_of(EngineId(0)).unwrap().1.sessions, 1);

    farm.nodes[0].duty = Duty::DrainedByScaler;
    farm.wait(2.0);
    assert_eq!(farm.sessions(), [0, 1]);
}

#[test]
fn a_hot_device_is_relieved_by_a_move_before_anyone_loses_quality() {
    let mut farm = TestFarm::new(&[32, 32]);
    farm.join_slowly(6);

    farm.swell = |_, _| 2.5;
    farm.wait(60.0);

    assert!(farm.sessions()[1] >= 2, "{:?}", farm.sessions());
    assert_eq!(farm.steps, 0);
}

#[test]
fn a_freed_place_goes_to_the_first_in_the_queue_who_is_still_there() {
    let mut farm = TestFarm::new(&[1]);
    (0..4).for_each(|_| _ = farm.join());
    farm.leave(1);
    farm.wait(10.0);

    farm.leave(0);
    farm.wait(0.3);

    assert_eq!(farm.join(), Standing::Queued(2));
    assert_eq!(
        [1, 2, 3].map(|player| farm.standing(player)),
        [None, Some(Standing::Placed(EngineId(0))), Some(Standing::Queued(1))]
    );
}

#[test]
fn a_burst_is_packed_as_tightly_as_players_who_come_slowly() {
    let farm = || TestFarm {
        swell: |_, slot| if slot % 300 < 24 { 1.3 } else { 1.0 },
        ..TestFarm::new(&[32; 5])
    };
    let (mut burst, mut slow) = (farm(), farm());

    (0..25).for_each(|_| _ = burst.join());
    burst.wait(25.0);
    slow.join_slowly(25);

    assert_eq!(slow.sessions(), [7, 7, 7, 4, 0]);
    assert_eq!(burst.sessions(), [8, 8, 8, 1, 0]);
    assert_eq!(burst.fleet.frames.predicted_late, 0.0);
}

#[test]
fn players_who_spike_together_take_more_room_than_those_who_spike_apart() {
    let admitted = |swell| {
        let mut farm = TestFarm { swell, ..TestFarm::new(&[32]) };
        farm.join_slowly(11);
        farm.sessions()[0]
    };

    let together = admitted(|_, slot| if slot % 300 < 24 { 2.0 } else { 1.0 });
    let apart = admitted(|player, slot| if (slot + player * 27) % 300 < 24 { 2.0 } else { 1.0 });

    assert_eq!((together, apart), (5, 9));
}

#[test]
fn spreading_uses_every_device() {
    let mut farm = TestFarm::new(&[32; 3]);
    farm.fleet.strategy = Strategy::Spread;

    farm.join_slowly(6);

    assert_eq!(farm.sessions(), [2, 2, 2]);
}

#[test]
fn at_equal_risk_a_player_goes_to_the_node_that_follows_their_regions() {
    let mut farm = TestFarm::new(&[32; 2]);
    farm.fleet.strategy = Strategy::Spread;
    let mut join_at = |x| {
        let standing = farm.join_with(
            640,
            Quality::Low,
            Some(Surroundings { zone: ZoneId(0), position: Vec2::splat(x), crowd: 0 }),
        );
        farm.wait(5.0);
        standing
    };

    let (west, east) = (join_at(0.0), join_at(500.0));

    assert_ne!(west, east);
    assert_eq!(join_at(505.0), east);
}

#[test]
fn a_player_who_does_not_fit_at_their_quality_is_placed_at_a_lower_one() {
    let mut farm = TestFarm::new(&[32]);

    farm.join_with(1920, Quality::High, None);
    farm.wait(1.0);

    assert_eq!(farm.modes(), [Mode { quality: Quality::Medium, pixels: SIZES[0], fps: 30 }]);
}

#[test]
fn a_hot_device_steps_its_costliest_view_down_and_later_back_up() {
    let mut farm = TestFarm::new(&[32]);
    farm.join();
    farm.join_with(1280, Quality::Medium, None);
    farm.wait(10.0);
    let wishes = farm.modes();

    farm.swell = |_, _| 4.0;
    farm.wait(30.0);
    assert_eq!(farm.modes(), [SMALLEST, Mode { quality: Quality::Low, pixels: SIZES[2], fps: 30 }]);

    farm.swell = |_, _| 1.0;
    farm.wait(120.0);
    assert_eq!((farm.modes(), farm.steps), (wishes, 4));
}

#[test]
fn a_load_that_comes_and_goes_does_not_make_a_view_flap() {
    let mut farm = TestFarm {
        swell: |_, slot| if slot % 1800 < 150 { 3.5 } else { 1.0 },
        ..TestFarm::new(&[32])
    };
    farm.join_with(1280, Quality::Medium, None);

    farm.wait(1200.0);

    assert!((1..=10).contains(&farm.steps), "{} steps in twenty fights", farm.steps);
}

#[test]
fn an_encoder_that_refuses_a_session_shrinks_its_device_and_the_admin_sees_why() {
    let mut farm = TestFarm::new(&[32]);
    farm.join_slowly(3);

    farm.nodes[0].encoder_refusal =
        Some(EncoderRefusal { reason: "out of sessions".into(), sessions: 3 });
    farm.wait(0.3);

    assert_eq!(farm.join(), Standing::Queued(1));
    let node = farm.fleet.nodes().remove(0);
    assert_eq!(
        (node.encoder_problem.as_deref(), node.shortage.as_deref()),
        (Some("out of sessions"), Some("encoder sessions"))
    );
    farm.leave(0);
    farm.wait(0.3);
    assert_eq!(farm.standing(3), Some(Standing::Placed(EngineId(0))));
}

#[test]
fn a_place_that_is_not_taken_up_lapses() {
    let mut farm = TestFarm::new(&[1]);
    farm.join();
    farm.join();

    farm.leave(0);
    farm.wait(11.0);

    assert_eq!([farm.standing(0), farm.standing(1)], [None, Some(Standing::Placed(EngineId(0)))]);
}

#[test]
fn a_silent_node_or_one_with_another_pack_takes_nobody() {
    let mut farm = TestFarm::new(&[4]);
    farm.join();
    farm.now += NODE_TIMEOUT * 2;
    farm.fleet.report(EngineId(9), NodeReport { pack: [2; 32], ..farm.nodes[0].clone() }, farm.now);

    assert_eq!(farm.fleet.sweep(farm.now, |_| true)[0].characters, [CharacterId(0)]);
    assert_eq!(farm.join(), Standing::Queued(1));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn players_queue_only_when_all_is_full_and_fill_one_node_at_a_time(seats in vec(1..6usize, 0..6), players in 0..40usize) {
        let mut farm = TestFarm::new(&seats);

        (0..players).for_each(|_| _ = farm.join());
        farm.wait(0.3);

        prop_assert_eq!(farm.sessions().iter().sum::<usize>(), seats.iter().sum::<usize>().min(players));
        prop_assert!(farm.sessions().iter().zip(&seats).filter(|(taken, seats)| (1..**seats).contains(taken)).count() <= 1);
    }
}
