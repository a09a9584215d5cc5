//! Render nodes that draw nothing and pages that want to play, around the real [`Fleet`].

use std::collections::BTreeSet;

use bot_ai::Activity;
use fastrand::Rng;
use game_server::{Event, SeatKey};
use glam::Vec3;
use orchestrator::{Fleet, JoinRequest, Reservation};
use protocol::{
    CharacterId, EngineId, LinkId, Seat, SessionId,
    calls::orchestrator::{DrainState, HostReport, NodeReport, StreamRecord, ViewReport},
    cost::{Calibration, CpuPart, FrameCost},
    limits::PEER_TIMEOUT,
    ticks_in,
    video::{PIXELS_360P, Quality, VideoCeiling, ViewSettings},
};
use replica::Replica;

use super::invariants::{Checked, ensure};
use crate::{
    Simulation,
    setup::{ZONE, class_in_turn, new_character},
};

/// One node may be lost, and a second leaves players waiting.
pub(super) const NODES: usize = 4;
const VIEWS: usize = 4;
const PLAYERS: u32 = 12;

const REPORT_TICKS: u32 = 8;
const RESERVATION_TICKS: u32 = 333;

const CEILING: VideoCeiling = VideoCeiling { automatic: Quality::Low, pixels: [PIXELS_360P; 3] };

struct FakeNode {
    id: EngineId,
    link: LinkId,
    /// The seats of its views. A seat's number is its character's.
    views: BTreeSet<u32>,
    /// The ticks until which it is cut off, and dead.
    reachable_at: u32,
    alive_at: u32,
    silent_ticks: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum PageState {
    /// It asks for a node from this tick on.
    Waiting(u32),
    /// Its offer reaches the node at this tick.
    Connecting(EngineId, u32),
    Playing(EngineId),
}

pub(super) struct FakeFarm {
    /// Whether an orchestrator is awake.
    pub(super) is_placing: bool,
    fleet: Fleet,
    nodes: Vec<FakeNode>,
    pages: Vec<PageState>,
    /// As in the coordinator, which outlasts an orchestrator, each with the tick at which it lapses.
    reservations: Vec<(Reservation, u32)>,
}

fn open_link(simulation: &mut Simulation) -> LinkId {
    simulation.replicas.push(Replica::default());
    LinkId(simulation.replicas.len() as u32 - 1)
}

fn empty_fleet(simulation: &Simulation) -> Fleet {
    Fleet::new(simulation.layout.pack().hash(), Default::default(), Default::default())
}

impl FakeFarm {
    pub(super) fn new(simulation: &mut Simulation) -> Self {
        for number in 0..PLAYERS {
            let pack = simulation.layout.pack();
            let claimed = new_character(pack, number, class_in_turn(pack, number));
            simulation.store.insert(CharacterId(number.into()), claimed);
        }
        let node = |id| FakeNode {
            id: EngineId(id as u64),
            link: open_link(simulation),
            views: BTreeSet::new(),
            reachable_at: 0,
            alive_at: 0,
            silent_ticks: 0,
        };
        let nodes = (0..NODES).map(node).collect();
        let pages = vec![PageState::Waiting(0); PLAYERS as usize];
        let fleet = empty_fleet(simulation);
        Self { is_placing: true, fleet, nodes, pages, reservations: Vec::new() }
    }

    pub(super) fn seats(&self) -> Vec<SeatKey> {
        let nodes = self.nodes.iter();
        nodes.flat_map(|node| node.views.iter().map(|seat| (node.link, Seat(*seat)))).collect()
    }

    pub(super) fn cut_off(&mut self, node: usize, until: u32) {
        self.nodes[node].reachable_at = until;
    }

    /// Another takes its place, with another id.
    pub(super) fn crash(&mut self, simulation: &mut Simulation, node: usize, until: u32) {
        let node = &mut self.nodes[node];
        node.relink(simulation);
        node.id.0 += NODES as u64;
        node.alive_at = until;
    }

    pub(super) fn lose_world(&mut self, simulation: &mut Simulation) {
        self.nodes.iter_mut().for_each(|node| node.relink(simulation));
    }

    pub(super) fn restart_orchestrator(&mut self, simulation: &Simulation) {
        self.fleet = empty_fleet(simulation);
    }

    /// The new one has a queue of its own, and honours no reservation that the last one gave.
    pub(super) fn replace_orchestrator(&mut self, simulation: &Simulation) {
        self.restart_orchestrator(simulation);
        self.reservations.clear();
    }

    pub(super) fn check_everyone_plays(&self) -> Checked {
        let playing =
            self.pages.iter().filter(|page| matches!(page, PageState::Playing(_))).count();
        let views = self.seats().len();
        ensure([playing, views] == [PLAYERS as usize; 2], || {
            format!("{playing} of {PLAYERS} are playing, in {views} views, though all is well")
        })
    }

    pub(super) fn step(
        &mut self,
        simulation: &mut Simulation,
        tick: u32,
        random: &mut Rng,
    ) -> Checked {
        self.nodes.iter_mut().for_each(|node| node.step(simulation, tick));
        if self.is_placing && tick.is_multiple_of(REPORT_TICKS) {
            self.handle_reports(simulation, tick);
            self.place_waiting(tick, random);
        }
        for (page, seat) in self.pages.iter_mut().zip(0..) {
            let (PageState::Connecting(id, _) | PageState::Playing(id)) = *page else { continue };
            let node = self.nodes.iter_mut().find(|node| node.id == id);
            let is_held = self.fleet.may_connect(id, CharacterId(seat.into()));
            *page = match (*page, node) {
                (PageState::Connecting(_, at), _) if tick < at || !self.is_placing => continue,
                (PageState::Connecting(..), Some(node)) if is_held && node.is_reachable(tick) => {
                    node.open_view(simulation, seat, random.u64(..))?;
                    PageState::Playing(id)
                }
                (PageState::Playing(_), Some(node)) if node.views.contains(&seat) => continue,
                _ => PageState::Waiting(tick + 2 * REPORT_TICKS),
            };
        }
        Ok(())
    }

    fn handle_reports(&mut self, simulation: &Simulation, tick: u32) {
        for node in self.nodes.iter().filter(|node| node.is_reachable(tick)) {
            self.fleet.handle_report(node.id, node.report(simulation), simulation.now);
        }
        let is_connected = |id| self.nodes.iter().any(|node| node.id == id);
        let losses = self.fleet.remove_lost_nodes(simulation.now, is_connected);
        for lost in losses.into_iter().flat_map(|loss| loss.characters) {
            self.pages[lost.0 as usize] = PageState::Waiting(tick);
        }
    }

    fn place_waiting(&mut self, tick: u32, random: &mut Rng) {
        let pages = self.pages.iter().zip(0..);
        let asking =
            pages.filter(|(page, _)| matches!(page, PageState::Waiting(from) if *from <= tick));
        let request = |(_, number)| JoinRequest {
            character: CharacterId(number),
            settings: ViewSettings::default(),
            surroundings: None,
            since_unix_seconds: 0,
        };
        let queue: Vec<_> = asking.map(request).collect();
        self.reservations.retain(|(_, lapses)| tick < *lapses);
        let held = self.reservations.iter().map(|(held, _)| held.clone());
        self.fleet.sync_reservations(held.collect(), queue.len());
        let granted = self.fleet.admit(&queue);
        for grant in &granted {
            self.pages[grant.character.0 as usize] =
                PageState::Connecting(grant.node, tick + random.u32(1..20));
            self.reservations.retain(|(held, _)| held.character != grant.character);
            self.reservations.push((grant.clone(), tick + RESERVATION_TICKS));
        }
        self.fleet.confirm(granted);
    }
}

impl FakeNode {
    fn is_reachable(&self, tick: u32) -> bool {
        tick >= self.reachable_at.max(self.alive_at)
    }

    /// Drops its link and all its views.
    fn relink(&mut self, simulation: &mut Simulation) {
        let old = std::mem::replace(&mut self.link, open_link(simulation));
        simulation.events.push(Event::LinkClosed(old));
        simulation.fanout.close(old);
        simulation.severed.insert(old);
        simulation.bots.retain(|(link, _), _| *link != old);
        simulation.replicas[old.0 as usize] = Replica::default();
        self.views.clear();
    }

    fn step(&mut self, simulation: &mut Simulation, tick: u32) {
        if tick < self.reachable_at {
            simulation.severed.insert(self.link);
            self.silent_ticks += 1;
            if self.silent_ticks == ticks_in(PEER_TIMEOUT) {
                self.relink(simulation);
            }
            return;
        }
        simulation.severed.remove(&self.link);
        self.silent_ticks = 0;
        let link = self.link;
        let replica = &simulation.replicas[self.link.0 as usize];
        let is_over = |seat: &u32| {
            simulation.refused.remove(&(link, Seat(*seat)))
                || replica.at_seat(Seat(*seat)).is_some_and(|(own, _)| own.unseated.is_some())
        };
        for seat in self.views.extract_if(.., is_over).collect::<Vec<_>>() {
            simulation.replicas[link.0 as usize].remove_seat(Seat(seat));
            simulation.bots.remove(&(link, Seat(seat)));
        }
    }

    fn open_view(&mut self, simulation: &mut Simulation, number: u32, session: u64) -> Checked {
        // A page that comes back to its node finds its stream still running.
        if !self.views.insert(number) {
            return Ok(());
        }
        let has_room = self.views.len() <= VIEWS;
        ensure(has_room, || format!("node {} was sent more players than it has views", self.id))?;
        let seat = (self.link, Seat(number));
        let character = CharacterId(number.into());
        let session = SessionId(session);
        simulation.events.push(Event::Attach { seat, character, session, zone: Some(ZONE) });
        simulation.assign_bot(seat, Some(Activity::Market));
        Ok(())
    }

    fn report(&self, simulation: &Simulation) -> NodeReport {
        let mut frame = FrameCost::new(0, [640, 360], Quality::Low);
        frame.charge(CpuPart::Drawing, std::time::Duration::from_millis(2));
        let name = self.id.to_string();
        NodeReport {
            name: name.clone(),
            device: name.clone(),
            adapter: "none".into(),
            is_software: false,
            memory_bytes: 1 << 30,
            encoder: "none".into(),
            encoder_device: None,
            read_back_reason: None,
            encoder_refusal: None,
            encoder_failure: None,
            host: HostReport { id: name, cores: 4, idle_cores: None, uplink_mbps: 1000 },
            ceiling: CEILING,
            calibration: Calibration { score: None, frames: vec![frame] },
            pack: simulation.layout.pack().hash(),
            max_views: VIEWS,
            drain_state: DrainState::Serving,
            views: self.views.iter().map(|seat| view_report((*seat).into())).collect(),
            ended: Vec::new(),
        }
    }
}

fn view_report(number: u64) -> ViewReport {
    let session = SessionId(number);
    let character = CharacterId(number);
    let settings = ViewSettings::default();
    ViewReport {
        session,
        character,
        world: EngineId(u64::MAX),
        zone: ZONE,
        position: Vec3::ZERO,
        wanted: CEILING.mode_for(&settings),
        mode: CEILING.mode_for(&settings),
        settings,
        watch_key: None,
        record: StreamRecord::begin(session, character, 0),
        codec: None,
        frame_path: None,
        frames: Vec::new(),
        missed_frames: 0,
    }
}
