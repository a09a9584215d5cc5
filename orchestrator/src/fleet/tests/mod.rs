//! A fleet of simulated nodes, in virtual time.

mod joining;
mod overload;
mod packing;

use std::time::{Duration, Instant};

use glam::Vec3;
use protocol::{
    CharacterId, EngineId, PackHash, SessionId, ZoneId,
    calls::{
        orchestrator::{DrainState, HostReport, NodeReport, StreamRecord, ViewReport},
        world::Surroundings,
    },
    cost::{FRAME_INTERVAL, FrameCost},
    video::{
        PIXELS_360P, PIXELS_540P, PIXELS_1080P, Quality, VideoCeiling, VideoMode, ViewSettings,
    },
};

use super::{Fleet, JoinRequest, Reservation, state::NODE_TIMEOUT};
use crate::{
    admission::JoinStatus,
    placement::{PlacementStrategy, Risk},
};

const PACK: PackHash = [1; 32];
const CEILING: VideoCeiling = VideoCeiling { automatic: Quality::High, pixels: [PIXELS_1080P; 3] };

/// A frame takes 3 ms of the GPU at the smallest, twice that at 720p, and doubles with each quality.
fn frame(slot: u64, mode: VideoMode, cost_factor: f32) -> FrameCost {
    let gpu_ms = (2.0 + mode.pixels as f32 / PIXELS_360P as f32)
        * f32::from(1_u8 << mode.quality as u8)
        * cost_factor;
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
    players: Vec<JoinRequest>,
    /// What a coordinator would hold. Each reservation has the time when it expires.
    queue: Vec<JoinRequest>,
    reservations: Vec<(Reservation, Instant)>,
    /// What a frame's cost is multiplied by, for a player in a slot.
    cost_factor: fn(u64, u64) -> f32,
    /// All the memory that a view has.
    encoder_memory_bytes: u32,
    slot: u64,
    now: Instant,
    steps: usize,
}

impl TestFarm {
    fn new(seats: &[usize]) -> Self {
        let modes = Quality::ALL.into_iter().flat_map(|quality| {
            [PIXELS_360P, PIXELS_1080P].map(|pixels| VideoMode { quality, pixels, fps: 30 })
        });
        let node = |(index, max_views): (usize, &usize)| NodeReport {
            name: format!("node-{index}"),
            drain_state: DrainState::Serving,
            ended: Vec::new(),
            device: index.to_string(),
            adapter: "GPU".into(),
            is_software: false,
            memory_bytes: 1 << 30,
            encoder: "h264_nvenc".into(),
            encoder_device: None,
            read_back_reason: None,
            encoder_refusal: None,
            encoder_failure: None,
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
        let fleet = Fleet::new(PACK, Risk::default(), PlacementStrategy::Fill);
        let nodes = seats.iter().enumerate().map(node).collect();
        let mut farm = Self {
            fleet,
            nodes,
            players: Vec::new(),
            queue: Vec::new(),
            reservations: Vec::new(),
            cost_factor: |_, _| 1.0,
            encoder_memory_bytes: 0,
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
    ) -> JoinStatus {
        let settings = ViewSettings {
            width,
            height: width * 9 / 16,
            quality: quality.into(),
            ..ViewSettings::default()
        };
        let request = JoinRequest {
            character: CharacterId(self.players.len() as u64),
            settings,
            surroundings,
            since_unix_seconds: 0,
        };
        self.players.push(request);
        self.queue.push(request);
        self.lead();
        self.status(request.character.0).unwrap()
    }

    /// One round of a leading orchestrator.
    fn lead(&mut self) {
        self.reservations.retain(|(_, expires)| *expires > self.now);
        self.fleet.sync_reservations(
            self.reservations.iter().map(|(one, _)| one.clone()).collect(),
            self.queue.len(),
        );
        let mut reserved: Vec<_> = self.fleet.plan_moves().into_iter().map(|one| one.to).collect();
        let admitted = self.fleet.admit(&self.queue);
        self.queue.drain(..admitted.len());
        reserved.extend(admitted);
        self.reservations
            .retain(|(old, _)| reserved.iter().all(|new| new.character != old.character));
        self.reservations
            .extend(reserved.iter().map(|held| (held.clone(), self.now + Duration::from_secs(10))));
        self.fleet.confirm(reserved);
        self.fleet.queued = self.queue.len();
    }

    fn join(&mut self) -> JoinStatus {
        self.join_with(640, Quality::Low, None)
    }

    fn status(&mut self, player: u64) -> Option<JoinStatus> {
        let position = self.queue.iter().position(|waiting| waiting.character.0 == player);
        let placed = self.fleet.node_of(CharacterId(player)).map(JoinStatus::Placed);
        placed.or(position.map(|ahead| JoinStatus::Queued(ahead + 1)))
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
            self.slot += SLOTS;
            self.now += FRAME_INTERVAL * SLOTS as u32;
            for (node, id) in self.nodes.iter_mut().zip(0..) {
                for view in &mut node.views {
                    let frame = |slot| FrameCost {
                        memory_bytes: self.encoder_memory_bytes,
                        encoder_memory_bytes: self.encoder_memory_bytes,
                        ..frame(slot, view.mode, (self.cost_factor)(view.character.0, slot))
                    };
                    view.frames = (self.slot - SLOTS..self.slot).map(frame).collect();
                }
                for (session, limit) in
                    self.fleet.handle_report(EngineId(id), node.clone(), self.now).limits
                {
                    node.views
                        .iter_mut()
                        .filter(|view| view.session == session)
                        .for_each(|view| view.mode = view.wanted.within(limit));
                    self.steps += 1;
                }
            }
            self.fleet.remove_lost_nodes(self.now, |_| true);
            self.lead();
            self.fleet.adjust_quality(self.now);
        }
    }

    fn connect(&mut self, &JoinRequest { character, settings, surroundings, .. }: &JoinRequest) {
        let Some(JoinStatus::Placed(id)) = self.status(character.0) else { return };
        for (node, _) in self.nodes.iter_mut().zip(0..).filter(|(_, other)| *other != id.0) {
            node.views.retain(|view| view.character != character);
        }
        let views = &mut self.nodes[id.0 as usize].views;
        let wanted = CEILING.mode_for(&settings);
        if views.iter().all(|view| view.character != character) {
            views.push(ViewReport {
                session: SessionId(character.0),
                character,
                zone: ZoneId(0),
                position: surroundings.map_or(Vec3::ZERO, |around| around.position),
                wanted,
                mode: wanted.within(self.fleet.limit(id, character)),
                world: EngineId(99),
                watch_key: None,
                settings,
                record: StreamRecord::begin(SessionId(character.0), character, 0),
                codec: None,
                frame_path: None,
                frames: Vec::new(),
                missed_frames: 0,
            });
        }
    }

    fn sessions(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.views.len()).collect()
    }

    fn modes(&self) -> Vec<VideoMode> {
        self.nodes[0].views.iter().map(|view| view.mode).collect()
    }

    fn join_slowly(&mut self, players: usize) {
        for _ in 0..players {
            self.join();
            self.wait(21.0);
        }
    }
}
