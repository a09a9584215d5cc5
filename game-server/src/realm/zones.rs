//! The zone instances that are open, and which of them a player belongs in.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Index, IndexMut},
    sync::Arc,
};

use content::{Pack, ZoneLayout};
use protocol::{
    CharacterId, PartyId, Tick, ZoneId,
    calls::world::ZoneSpec,
    limits::{FIELDS, ZONES},
    physics::PhysicsChanges,
};

use crate::sim::{mode::ModeFactory, zone::Zone};

/// Ticks for which an instance that is not permanent may stand empty: a minute.
const EMPTY_TICKS: u32 = 2000;

/// What all dungeons and solo zones together may cost, by [`Zone::cost`]: about half of a tick.
const PRIVATE_BUDGET: usize = 32_000;

/// Ticks after which a player who still finds no room counts again: half a minute.
const REFUSAL_TICKS: u32 = 1024;

/// The ids from this one up are for instances that the realm opens by itself.
pub(crate) const FIRST_COPY: u16 = 1 << 15;

/// Whom an instance is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstanceOwner {
    Permanent,
    /// Opened because the zone had no copy with room.
    Copy,
    /// A load test's.
    Field,
    Party(PartyId),
    Alone(CharacterId),
}

struct Instance {
    zone: Zone,
    owner: InstanceOwner,
    /// Its part of [`PRIVATE_BUDGET`].
    cost: usize,
    players: usize,
    empty_ticks: u32,
}

impl Instance {
    fn zone_index(&self) -> usize {
        self.zone.layout().zone_index()
    }
}

/// Someone who wants to enter a zone.
pub(super) struct Traveller {
    pub(super) character: CharacterId,
    pub(super) party: Option<PartyId>,
    /// The members of their party, with the instance that each is in.
    pub(super) companions: Vec<(CharacterId, Option<ZoneId>)>,
}

pub(super) struct Zones {
    pack: Arc<Pack>,
    modes: ModeFactory,
    seed: u64,
    open: BTreeMap<ZoneId, Instance>,
    /// For each of the pack's zones, the layout that its copies share.
    layouts: Vec<Option<Arc<ZoneLayout>>>,
    /// Those of the pack's zones that another world runs, or none does.
    foreign: BTreeSet<usize>,
    /// Ids are not reused soon, since a replica may remember the instance that had one.
    last_copy: u16,
    /// Those who have lately found no room.
    refused: BTreeSet<CharacterId>,
    new_refusals: u64,
}

impl Zones {
    pub(super) fn new(pack: Arc<Pack>, modes: ModeFactory, seed: u64) -> Self {
        let layouts = vec![None; pack.zones.ids().len()];
        Self {
            pack,
            modes,
            seed,
            open: BTreeMap::new(),
            layouts,
            foreign: Default::default(),
            last_copy: u16::MAX,
            refused: Default::default(),
            new_refusals: 0,
        }
    }

    pub(super) fn is_foreign(&self, zone: usize) -> bool {
        self.foreign.contains(&zone)
    }

    pub(super) fn set_foreign(&mut self, zone: usize, is_foreign: bool) {
        _ = if is_foreign { self.foreign.insert(zone) } else { self.foreign.remove(&zone) };
    }

    /// Whether an instance is of `zone`, and no load test's.
    pub(super) fn is_public_copy(&self, id: ZoneId, zone: usize) -> bool {
        let instance = self.open.get(&id);
        instance.is_some_and(|one| one.owner != InstanceOwner::Field && one.zone_index() == zone)
    }

    /// Each that this world runs for players, with its zone's name and how many are in it.
    pub(super) fn public_copies(&self) -> impl Iterator<Item = (ZoneId, &str, usize)> {
        let public = self.open.iter().filter(|(_, one)| {
            one.owner != InstanceOwner::Field && !self.is_foreign(one.zone_index())
        });
        public.map(|(id, one)| (*id, one.zone.layout().spec().name.as_str(), one.players))
    }

    /// The instances that players can be in.
    pub(super) fn running(&mut self) -> impl Iterator<Item = (ZoneId, &mut Zone)> {
        let running = self.open.iter_mut().filter(|(_, one)| {
            one.owner == InstanceOwner::Field || !self.foreign.contains(&one.zone_index())
        });
        running.map(|(id, one)| (*id, &mut one.zone))
    }

    pub(super) fn contains(&self, id: ZoneId) -> bool {
        self.open.contains_key(&id)
    }

    pub(super) fn get_mut(&mut self, id: ZoneId) -> Option<&mut Zone> {
        Some(&mut self.open.get_mut(&id)?.zone)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (ZoneId, &mut Zone)> {
        self.open.iter_mut().map(|(id, instance)| (*id, &mut instance.zone))
    }

    /// The layout of one of the pack's zones, just as its file has it.
    pub(super) fn layout(&mut self, zone: usize) -> Arc<ZoneLayout> {
        let build = || {
            let spec = ZoneSpec::named(&self.pack.zones.ids()[zone]);
            let layout = ZoneLayout::new(&self.pack, &spec);
            Arc::new(layout.expect("a pack that loaded has only zones that can be laid out"))
        };
        self.layouts[zone].get_or_insert_with(build).clone()
    }

    pub(super) fn open(
        &mut self,
        id: ZoneId,
        spec: &ZoneSpec,
        temporary: bool,
        layout: Option<Arc<ZoneLayout>>,
        tick: Tick,
    ) {
        if let Some(layout) = layout.or_else(|| ZoneLayout::new(&self.pack, spec).map(Arc::new)) {
            let owner = if temporary { InstanceOwner::Field } else { InstanceOwner::Permanent };
            self.insert(id, layout, owner, tick);
        }
    }

    /// The zone of this name, if players can be in it without a load test's ticket.
    pub(super) fn public(&self, name: &str) -> Option<usize> {
        let is_kept_open =
            |zone| self.of(zone).any(|(_, one)| one.owner == InstanceOwner::Permanent);
        let zone = self.pack.zones.position(name);
        zone.filter(|zone| self.pack.is_linked(*zone) || is_kept_open(*zone))
    }

    /// The open instance of `zone` in which a traveller belongs.
    ///
    /// Joining a companion comes before a zone's capacity, so that no party is split.
    pub(super) fn choose(&self, zone: usize, traveller: &Traveller) -> Option<ZoneId> {
        let definition = &self.pack.zones.items()[zone];
        let Traveller { character, party, companions } = traveller;
        let held_by = |owner| self.of(zone).find(|(_, one)| one.owner == owner);
        let is_shared = |owner| matches!(owner, InstanceOwner::Permanent | InstanceOwner::Copy);
        let shared = || self.of(zone).filter(|(_, one)| is_shared(one.owner));
        let chosen = if definition.is_solo() {
            // Any that stands empty will do, so that going in and out uses up no instances.
            shared().find(|(_, one)| one.players == 0)
        } else if definition.instanced {
            // A party that forms after one of them went in takes that one's instance.
            let mut members = companions.iter().map(|(member, _)| member).chain([character]);
            let own = party.and_then(|party| held_by(InstanceOwner::Party(party)));
            own.or_else(|| members.find_map(|member| held_by(InstanceOwner::Alone(*member))))
        } else {
            let capacity = definition.capacity.map_or(usize::MAX, |players| players as usize);
            let joined = shared().find(|(id, _)| companions.iter().any(|(_, at)| *at == Some(*id)));
            joined.or_else(|| shared().find(|(_, one)| one.players < capacity))
        };
        chosen.map(|(id, _)| id)
    }

    /// The same, opening one if need be. `None` only for a dungeon or a solo zone that finds no room.
    pub(super) fn provide(&mut self, zone: usize, who: &Traveller, tick: Tick) -> Option<ZoneId> {
        let owner = match who.party {
            _ if !self.pack.zones.items()[zone].instanced => InstanceOwner::Copy,
            Some(party) => InstanceOwner::Party(party),
            None => InstanceOwner::Alone(who.character),
        };
        if let Some(id) = self.choose(zone, who) {
            let instance = self.open.get_mut(&id)?;
            if matches!(instance.owner, InstanceOwner::Alone(_)) {
                instance.owner = owner;
            }
            return Some(id);
        }
        let is_full = self.open.len() >= ZONES;
        if !self.is_private(zone) {
            // A crowded copy is better than none.
            let copies = self.of(zone).filter(|(_, one)| one.owner != InstanceOwner::Field);
            if let Some((id, _)) = copies.min_by_key(|(_, one)| one.players).filter(|_| is_full) {
                return Some(id);
            }
        } else if is_full || !self.make_room() {
            self.new_refusals += u64::from(self.refused.insert(who.character));
            return None;
        }
        let ids = (1..).map(|ahead| self.last_copy.wrapping_add(ahead) | FIRST_COPY);
        self.last_copy = ids.into_iter().find(|id| !self.contains(ZoneId(*id)))?;
        let layout = self.layout(zone);
        self.insert(ZoneId(self.last_copy), layout, owner, tick)
    }

    /// The dungeons that have players in them, each with whom it is for.
    pub(super) fn occupied_dungeons(&mut self) -> impl Iterator<Item = (InstanceOwner, &mut Zone)> {
        let is_dungeon = |owner| matches!(owner, InstanceOwner::Party(_) | InstanceOwner::Alone(_));
        let occupied = self.open.values_mut().filter(|one| one.players > 0);
        occupied.filter(move |one| is_dungeon(one.owner)).map(|one| (one.owner, &mut one.zone))
    }

    /// Leaves the dungeons of a party that is over to its last member.
    pub(super) fn transfer_dungeons(&mut self, party: PartyId, last: CharacterId) {
        let held = self.open.values_mut().filter(|one| one.owner == InstanceOwner::Party(party));
        held.for_each(|one| one.owner = InstanceOwner::Alone(last));
    }

    /// How many players have newly found no room since the last call.
    pub(super) fn take_refusals(&mut self, tick: Tick) -> u64 {
        if tick.is_turn_of::<REFUSAL_TICKS>(0) {
            self.refused.clear();
        }
        std::mem::take(&mut self.new_refusals)
    }

    fn is_private(&self, zone: usize) -> bool {
        let definition = &self.pack.zones.items()[zone];
        definition.instanced || definition.is_solo()
    }

    /// Says whether the budget has room for another. If not, the instance that has stood empty
    /// for longest is closed, which may make some by the next tick.
    fn make_room(&mut self) -> bool {
        if self.open.values().map(|one| one.cost).sum::<usize>() < PRIVATE_BUDGET {
            return true;
        }
        // Its player may be on the way in.
        let is_idle = |one: &&mut Instance| one.cost > 0 && one.empty_ticks > EMPTY_TICKS / 4;
        if let Some(idle) = self.open.values_mut().filter(is_idle).max_by_key(|one| one.empty_ticks)
        {
            idle.empty_ticks = EMPTY_TICKS;
        }
        false
    }

    /// Counts a player into or out of an instance.
    pub(super) fn count(&mut self, id: ZoneId, change: isize) {
        self.open.entry(id).and_modify(|one| one.players = one.players.strict_add_signed(change));
    }

    /// Adds to `physics` the end of each one's bodies.
    pub(super) fn close_unused(&mut self, physics: &mut Vec<(ZoneId, PhysicsChanges)>) {
        self.open.retain(|id, one| {
            let is_used = one.players > 0 || one.owner == InstanceOwner::Permanent;
            one.empty_ticks = if is_used { 0 } else { one.empty_ticks + 1 };
            let stays = one.empty_ticks < EMPTY_TICKS;
            if !stays && one.zone.mode.has_physics() {
                physics.push((*id, PhysicsChanges { close: true, ..PhysicsChanges::default() }));
            }
            stays
        });
    }

    fn of(&self, zone: usize) -> impl Iterator<Item = (ZoneId, &Instance)> {
        let all = self.open.iter().map(|(id, instance)| (*id, instance));
        all.filter(move |(_, instance)| instance.zone_index() == zone)
    }

    fn insert(
        &mut self,
        id: ZoneId,
        layout: Arc<ZoneLayout>,
        owner: InstanceOwner,
        tick: Tick,
    ) -> Option<ZoneId> {
        let fields = || self.open.values().filter(|one| one.owner == InstanceOwner::Field).count();
        if self.contains(id) || (owner == InstanceOwner::Field && fields() >= FIELDS) {
            return None;
        }
        // A load test's field depends on its own seed alone, so that the test can be repeated.
        let seed = match owner {
            InstanceOwner::Field => layout.spec().seed,
            _ => self.seed.wrapping_add(id.0.into()),
        };
        let is_budgeted = !matches!(owner, InstanceOwner::Field | InstanceOwner::Permanent)
            && self.is_private(layout.zone_index());
        let mut zone = Zone::new(layout, self.modes, seed, tick);
        let cost = if is_budgeted { zone.cost() } else { 0 };
        self.open.insert(id, Instance { zone, owner, cost, players: 0, empty_ticks: 0 });
        Some(id)
    }
}

impl Index<ZoneId> for Zones {
    type Output = Zone;

    fn index(&self, id: ZoneId) -> &Zone {
        &self.open[&id].zone
    }
}

impl IndexMut<ZoneId> for Zones {
    fn index_mut(&mut self, id: ZoneId) -> &mut Zone {
        self.get_mut(id).expect("a zone stays open while it has sessions")
    }
}
