//! A realm on a bare test ground, with the bundled classes, skills and monsters.

use std::sync::Arc;

use content::{Pack, PackFiles};
use glam::{Vec2, Vec3};
use protocol::{
    CharacterId, EntityId, LinkId, Point, Seat, SessionId, Tick, ZoneId,
    calls::world::{Hud, ZoneSpec},
    frame::EntityKind,
    input::{Action, Heading, Intent},
};
use realmcast_game_server::{
    EntityState, Event, PlayerInput, Realm, SeatKey, TickInput, TickOutput,
};
use store::{AvatarState, CharacterProgress, CharacterTotals, ClaimedCharacter};

pub(crate) const ZONE: ZoneId = ZoneId(0);

/// The middle of the ground. Players arrive in its north-west corner.
pub(crate) const CENTRE: Vec3 = Vec3::new(64.0, 0.0, 64.0);

pub(crate) fn east(metres: f32) -> Vec3 {
    CENTRE + Vec3::X * metres
}

#[derive(Clone, Copy)]
pub(crate) struct Player {
    pub(crate) seat: SeatKey,
    pub(crate) character: CharacterId,
    pub(crate) entity: EntityId,
}

pub(crate) struct TestRealm {
    pub(crate) realm: Realm,
    pub(crate) pack: Arc<Pack>,
    pub(crate) next: TickInput,
    /// Each player's last HUD, and the number of their last input.
    players: Vec<(Hud, u16)>,
}

pub(crate) fn claimed(class: &str, position: impl Into<Point>) -> ClaimedCharacter {
    let zone = "vale".into();
    let position = position.into();
    let cooldowns = Vec::new();
    ClaimedCharacter {
        name: "Otter".into(),
        class: class.into(),
        tester: false,
        banned: false,
        contact: Default::default(),
        avatar: Some(AvatarState { zone, position, health: u32::MAX, cooldowns }),
        totals: CharacterTotals::default(),
        progress: CharacterProgress { started: true, ..CharacterProgress::default() },
        items: Vec::new(),
        epoch: 1,
    }
}

/// The bundled pack without its zones, villagers and quests.
pub(crate) fn bare_pack() -> PackFiles {
    let mut files = PackFiles::bundled();
    let paths: Vec<_> = files.iter().map(|(path, _)| path.to_owned()).collect();
    for path in paths.iter().filter(|path| {
        ["zones/", "quests", "villagers"].iter().any(|start| path.starts_with(start))
    }) {
        files.remove(path);
    }
    files
}

impl TestRealm {
    /// `zone` is added to the ground's file.
    pub(crate) fn with(zone: &str) -> Self {
        Self::starting_at(Tick::default(), zone)
    }

    pub(crate) fn duelling() -> Self {
        Self::with("hostile_players = true")
    }

    pub(crate) fn with_monster(kind: &str, more: &str) -> Self {
        Self::with(&format!("camps = [{{ monster = '{kind}', count = 1, at = [64, 64] }}]\n{more}"))
    }

    pub(crate) fn starting_at(tick: Tick, zone: &str) -> Self {
        let mut files = bare_pack();
        files.insert("zones/vale.toml", format!("name = 'Ground'\nmetres = 128\nstart = {{ at = [8, 8], spread = 1, safe = 5 }}\n{zone}"));
        Self::of(tick, &files)
    }

    /// In the level of two storeys that tests/levels/house.py makes.
    pub(crate) fn in_house(zone: &str) -> Self {
        let mut files = bare_pack();
        files.insert("house.glb", include_bytes!("../../../tests/levels/house.glb").as_slice());
        files.insert("zones/vale.toml", format!("name = 'House'\nmetres = 64\nterrain = false\nlevel = {{ file = 'house.glb' }}\n{zone}"));
        Self::of(Tick::default(), &files)
    }

    fn of(tick: Tick, files: &PackFiles) -> Self {
        let mut pack = Pack::load(files).unwrap();
        pack.monsters.items_mut().iter_mut().for_each(|monster| monster.wanders = 0.0);
        let pack = Arc::new(pack);
        let mut test = Self {
            realm: Realm::new(pack.clone(), |_| None, 1, tick),
            pack,
            next: TickInput::default(),
            players: Vec::new(),
        };
        test.happen(Event::OpenZone {
            id: ZONE,
            spec: ZoneSpec::named("vale"),
            temporary: false,
            layout: None,
        });
        test
    }

    pub(crate) fn player(&mut self, class: &str, position: impl Into<Point>) -> Player {
        self.players(class, position, 1)[0]
    }

    pub(crate) fn players(
        &mut self,
        class: &str,
        position: impl Into<Point>,
        count: usize,
    ) -> Vec<Player> {
        let position = position.into();
        for number in self.players.len() as u32..(self.players.len() + count) as u32 {
            let seat = (LinkId(1), Seat(number));
            let character = CharacterId(number.into());
            self.next.events.push(Event::Attach {
                seat,
                character,
                session: SessionId(number.into()),
                zone: None,
            });
            self.next
                .events
                .push(Event::Claimed { character, claimed: Some(claimed(class, position)) });
            self.players.push(Default::default());
        }
        let attached =
            self.tick().attached.into_iter().map(|(seat, attached)| (seat, attached.unwrap()));
        attached
            .map(|(seat, attached)| Player {
                seat,
                character: attached.character,
                entity: attached.entity,
            })
            .collect()
    }

    pub(crate) fn happen(&mut self, event: Event) -> TickOutput {
        self.next.events.push(event);
        self.tick()
    }

    pub(crate) fn tick(&mut self) -> TickOutput {
        let output = self.realm.step(&std::mem::take(&mut self.next));
        for ((_, seat), hud) in &output.huds {
            self.players.get_mut(seat.0 as usize).into_iter().for_each(|(shown, _)| {
                *shown = Hud { notice: hud.notice.or(shown.notice), ..*hud }
            });
        }
        output
    }

    pub(crate) fn wait(&mut self, seconds: f32) {
        (0..(seconds / protocol::TICK_SECONDS) as u32).for_each(|_| _ = self.tick());
    }

    /// Queues a player's next input.
    pub(crate) fn send(&mut self, player: Player, intent: Intent) {
        let number = &mut self.players[player.seat.1.0 as usize].1;
        *number = number.wrapping_add(1);
        self.next.inputs.push(PlayerInput { seat: player.seat, number: *number, intent });
    }

    pub(crate) fn walk(&mut self, player: Player, direction: Vec2, ticks: u32) {
        for _ in 0..ticks {
            self.send(player, Intent { heading: Heading::new(direction), ..Intent::default() });
            self.tick();
        }
    }

    /// Uses a skill as a player would whose picture is `ticks_behind`.
    pub(crate) fn use_late(
        &mut self,
        player: Player,
        skill: &str,
        target: Option<EntityId>,
        ticks_behind: i32,
    ) -> TickOutput {
        let EntityKind::Player { class } = self.see(player.entity).appearance.kind else {
            unreachable!()
        };
        let slot =
            self.pack.classes[class].skills.iter().position(|known| known.id() == skill).unwrap()
                as u8;
        let action =
            Action { slot, aim: None, target, seen: self.realm.tick().plus(1 - ticks_behind) };
        self.send(player, Intent { action: Some(action), ..Intent::default() });
        self.tick()
    }

    pub(crate) fn use_on(&mut self, player: Player, skill: &str, target: EntityId) -> TickOutput {
        self.use_late(player, skill, Some(target), 0)
    }

    pub(crate) fn hud(&self, player: Player) -> Hud {
        self.players[player.seat.1.0 as usize].0
    }

    pub(crate) fn see(&mut self, id: EntityId) -> EntityState {
        self.realm.entities(ZONE).into_iter().find(|one| one.id == id).unwrap()
    }

    /// The health that a character lacks.
    pub(crate) fn damage(&mut self, id: EntityId) -> u32 {
        let seen = self.see(id);
        match seen.appearance.kind {
            EntityKind::Player { class } => self.pack.classes[class].health - seen.health,
            EntityKind::Monster { monster } => self.pack.monsters[monster].health - seen.health,
            _ => unreachable!(),
        }
    }

    pub(crate) fn find(&mut self, wanted: fn(EntityKind) -> bool) -> Option<EntityState> {
        self.realm.entities(ZONE).into_iter().find(|one| wanted(one.appearance.kind))
    }

    pub(crate) fn monster(&mut self) -> EntityState {
        self.find(|kind| matches!(kind, EntityKind::Monster { .. })).unwrap()
    }
}
