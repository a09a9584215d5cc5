//! All that one link knows, and snapshots of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use content::ZoneLayout;
use glam::{Vec2, Vec3Swizzles};
use protocol::{
    Cell, Malformed, RegionId, Seat, TICK, Tick, ZoneId,
    calls::world::{Attached, Hud, SeatUpdates},
    frame::{Datagram, DatagramItem, RegionChanges},
    input::LinkRequest,
    limits::FAR_LEASE_TICKS,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Avatar, Interest, TickTime, ZoneReplica,
    clock::{INPUT_PHASE_TICKS, WorldClock},
};

/// Others are drawn this far in the past, so that the next position has nearly always arrived.
const INTERPOLATION_TICKS: f32 = 1.6;

#[derive(Debug)]
struct TrackedZone {
    interest: Interest,
    replica: ZoneReplica,
    /// The last snapshot's copy of the replica, until a datagram makes it stale.
    copy: Option<Arc<ZoneReplica>>,
}

impl TrackedZone {
    fn new(metres: f32) -> Self {
        Self { interest: Interest::new(metres), replica: ZoneReplica::new(metres), copy: None }
    }

    /// Subscribes to the regions around an avatar's `position`. `None` gives them all up.
    fn move_avatar(&mut self, avatar: &mut Avatar, position: Option<Vec2>) {
        let changed = |cell, wanted| self.replica.set_wanted(cell, wanted);
        self.interest.move_view(&mut avatar.area, position, changed);
    }
}

#[derive(Debug, Default)]
pub struct Replica {
    clock: Option<WorldClock>,
    last_input: Option<Tick>,
    zones: BTreeMap<ZoneId, TrackedZone>,
    avatars: FxHashMap<Seat, Avatar>,
    /// News that overtook the answer to its seat's attachment.
    early_news: FxHashMap<Seat, SeatUpdates>,
    /// Regions that the world sends and nobody wants.
    unwanted: FxHashSet<RegionId>,
    scratch: RegionChanges,
}

impl Replica {
    /// Keeps any news for `seat` until [`Replica::add_seat`] or [`Replica::remove_seat`] is called.
    pub(crate) fn await_seat(&mut self, seat: Seat) {
        self.early_news.insert(seat, SeatUpdates::default());
    }

    /// Starts following a session that the world has attached to `seat`.
    pub fn add_seat(&mut self, seat: Seat, reply: Attached, layout: Arc<ZoneLayout>, now: Instant) {
        self.clock.get_or_insert(WorldClock::new(reply.hud.tick, now));
        self.enter(seat, Avatar::new(reply, layout));
        if let Some(news) = self.early_news.remove(&seat) {
            self.handle_news(news);
        }
    }

    /// Whether the answer to `seat`'s attachment is still awaited.
    pub(crate) fn awaits_seat(&self, seat: Seat) -> bool {
        self.early_news.contains_key(&seat)
    }

    /// Follows a session into another zone, as [`protocol::calls::world::ServerMessage::Moved`] says.
    pub fn change_zone(&mut self, seat: Seat, attached: Attached, layout: Arc<ZoneLayout>) {
        if let Some(avatar) = self.leave(seat) {
            self.enter(seat, avatar.in_new_zone(attached, layout));
        }
    }

    pub fn remove_seat(&mut self, seat: Seat) {
        self.early_news.remove(&seat);
        self.leave(seat);
    }

    fn enter(&mut self, seat: Seat, avatar: Avatar) {
        let metres = avatar.layout.space.metres();
        self.zones.entry(avatar.attached.zone).or_insert_with(|| TrackedZone::new(metres));
        self.avatars.insert(seat, avatar);
    }

    fn leave(&mut self, seat: Seat) -> Option<Avatar> {
        let mut avatar = self.avatars.remove(&seat)?;
        let id = avatar.attached.zone;
        if let Some(zone) = self.zones.get_mut(&id) {
            zone.move_avatar(&mut avatar, None);
            let is_elsewhere = |other: &Avatar| other.attached.zone != id;
            if zone.replica.is_empty() && self.avatars.values().all(is_elsewhere) {
                self.zones.remove(&id);
            }
        }
        Some(avatar)
    }

    /// A session's character, and what is around it.
    pub fn at_seat(&self, seat: Seat) -> Option<(&Avatar, &ZoneReplica)> {
        let avatar = self.avatars.get(&seat)?;
        Some((avatar, &self.zones.get(&avatar.attached.zone)?.replica))
    }

    pub fn at_seat_mut(&mut self, seat: Seat) -> Option<(&mut Avatar, &ZoneReplica)> {
        let avatar = self.avatars.get_mut(&seat)?;
        self.zones.get(&avatar.attached.zone).map(|zone| (avatar, &zone.replica))
    }

    /// The tick that is arriving at `now`.
    pub fn tick_time(&self, now: Instant) -> TickTime {
        self.clock.map(|clock| clock.tick_time(now)).unwrap_or_default()
    }

    /// All that is known now. A zone's entities are copied only if they have been updated since
    /// the last snapshot.
    pub fn snapshot(&mut self) -> Snapshot {
        let zones = self.zones.iter_mut().map(|(id, TrackedZone { replica, copy, .. })| {
            (*id, copy.get_or_insert_with(|| Arc::new(replica.clone())).clone())
        });
        Snapshot {
            clock: self.clock,
            last_input: self.last_input,
            zones: zones.collect(),
            avatars: self.avatars.clone(),
        }
    }

    /// Real time between ticks.
    pub fn period(&self) -> Duration {
        self.clock.map_or(TICK, |clock| clock.period)
    }

    pub fn handle_datagram(&mut self, payload: &[u8], now: Instant) -> Result<(), Malformed> {
        let mut datagram = Datagram::open(payload)?;
        let tick = datagram.tick;
        self.clock.get_or_insert(WorldClock::new(tick, now)).observe(tick, datagram.period, now);
        while let Some(item) = datagram.next_item(&mut self.scratch)? {
            match item {
                DatagramItem::Chunk(zone, header) => {
                    let is_wanted = self.zones.get_mut(&zone).is_some_and(|known| {
                        known.copy = None;
                        known.replica.apply(header, &self.scratch, tick)
                    });
                    if !is_wanted {
                        self.unwanted.insert(RegionId { zone, cell: header.cell });
                    }
                }
                DatagramItem::FarChunk(zone, cell) => {
                    if let Some(known) = self.zones.get_mut(&zone) {
                        known.copy = None;
                        known.replica.apply_far(cell, &self.scratch, tick);
                    }
                }
                DatagramItem::ModeState(seat, state) => {
                    // One may overtake the message of a zone change, or be overtaken by it.
                    let avatar = self.avatars.get_mut(&seat);
                    if let Some(avatar) = avatar.filter(|one| one.layout.zone().is_solo()) {
                        avatar.mode_states.push(state, tick);
                    }
                }
                DatagramItem::Own(state) => {
                    if let Some(avatar) = self.avatars.get_mut(&state.seat) {
                        avatar.reconcile(&state, tick, now);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn handle_news(&mut self, news: SeatUpdates) {
        for (seat, message) in news.messages {
            if let Some(avatar) = self.avatars.get_mut(&seat) {
                avatar.handle_message(message);
            } else if let Some(early) = self.early_news.get_mut(&seat) {
                early.messages.push((seat, message));
            }
        }
        for (seat, hud) in news.huds {
            if let Some(avatar) = self.avatars.get_mut(&seat) {
                avatar.handle_hud(hud);
            } else if let Some(early) = self.early_news.get_mut(&seat) {
                let notice = hud.notice.or(early.huds.first().and_then(|(_, hud)| hud.notice));
                early.huds = vec![(seat, Hud { notice, ..hud })];
            }
        }
        for (seat, why) in news.unseated {
            if let Some(avatar) = self.avatars.get_mut(&seat) {
                avatar.unseated = Some(why);
            } else if let Some(early) = self.early_news.get_mut(&seat) {
                early.unseated.push((seat, why));
            }
        }
    }

    /// How long until [`Replica::make_inputs`] should be called. Zero means now.
    pub(crate) fn until_inputs(&self, now: Instant) -> Duration {
        match (self.clock, self.last_input) {
            (None, _) => TICK,
            (Some(_), None) => Duration::ZERO,
            (Some(clock), Some(last)) => {
                let ticks = 1.0 + INPUT_PHASE_TICKS - clock.tick_time(now).since(last);
                // A far-off deadline means that the clock was set back, and so starts the count anew.
                if ticks > 2.0 { Duration::ZERO } else { clock.period.mul_f32(ticks.max(0.0)) }
            }
        }
    }

    /// Makes each session's input for the coming tick, and returns the payloads to send.
    pub fn make_inputs(&mut self, now: Instant) -> Vec<Vec<u8>> {
        let due = self.tick_time(now).plus(-INPUT_PHASE_TICKS + 0.01).tick;
        // A tick that was only just missed is made up, so that a busy thread costs no step.
        let next = self.last_input.map(|last| last.plus(1));
        let tick = next.filter(|next| due.since(*next) == 1).unwrap_or(due);
        self.last_input = Some(tick);
        let mut payloads = Vec::new();
        self.unwanted
            .drain()
            .for_each(|region| LinkRequest::Unsubscribe(region).pack(&mut payloads));
        for (seat, avatar) in &mut self.avatars {
            let zone = self.zones.get_mut(&avatar.attached.zone);
            if let Some(zone) = zone.as_ref().filter(|_| avatar.unseated.is_some()) {
                avatar.follow_world(&zone.replica);
            }
            avatar.make_input(tick, now);
            avatar.pending_inputs(*seat).for_each(|input| input.pack(&mut payloads));
            if let Some(zone) = zone {
                let position = avatar.position().xz();
                zone.move_avatar(avatar, Some(position));
            }
        }
        self.renew_far_rings(tick, &mut payloads);
        for (id, zone) in &mut self.zones {
            zone.replica.maintain(tick, |cell| {
                LinkRequest::Subscribe(RegionId { zone: *id, cell }).pack(&mut payloads)
            });
        }
        payloads
    }

    fn renew_far_rings(&mut self, tick: Tick, payloads: &mut Vec<Vec<u8>>) {
        const RENEWAL_TICKS: u32 = FAR_LEASE_TICKS as u32 / 4;
        let watchers = self.avatars.values().filter(|avatar| avatar.sees_far);
        let centre = |avatar: &Avatar| RegionId {
            zone: avatar.attached.zone,
            cell: Cell::of(avatar.position().xz()),
        };
        let centres: BTreeSet<_> = watchers.map(centre).collect();
        for (id, zone) in &mut self.zones {
            let is_watched = centres.iter().any(|centre| centre.zone == *id);
            let is_new = !std::mem::replace(&mut zone.replica.far.is_watched, is_watched);
            if is_new || tick.is_turn_of::<RENEWAL_TICKS>(0) {
                let own = centres.iter().filter(|centre| centre.zone == *id);
                own.for_each(|centre| LinkRequest::WatchAfar(*centre).pack(payloads));
            }
        }
    }
}

/// A copy of a [`Replica`] that never changes, so any number of views read it with no lock.
#[derive(Debug, Default)]
pub struct Snapshot {
    clock: Option<WorldClock>,
    last_input: Option<Tick>,
    zones: BTreeMap<ZoneId, Arc<ZoneReplica>>,
    avatars: FxHashMap<Seat, Avatar>,
}

impl Snapshot {
    /// A session's character, and what is around it.
    pub fn at_seat(&self, seat: Seat) -> Option<(&Avatar, &Arc<ZoneReplica>)> {
        let avatar = self.avatars.get(&seat)?;
        Some((avatar, self.zones.get(&avatar.attached.zone)?))
    }

    /// The tick that is arriving at `now`.
    pub fn tick_time(&self, now: Instant) -> TickTime {
        self.clock.map(|clock| clock.tick_time(now)).unwrap_or_default()
    }

    /// The time at which to draw other entities.
    pub fn render_time(&self, now: Instant) -> TickTime {
        self.tick_time(now).plus(-INTERPOLATION_TICKS)
    }

    /// How far `now` is from the last input towards the next, for [`Avatar::render_position`].
    pub fn input_fraction(&self, now: Instant) -> f32 {
        let Some(last) = self.last_input else { return 1.0 };
        (self.tick_time(now).since(last) - INPUT_PHASE_TICKS).clamp(0.0, 1.0)
    }

    /// Real time between ticks.
    pub fn period(&self) -> Duration {
        self.clock.map_or(TICK, |clock| clock.period)
    }
}
