//! A realm with a vendor, quests and portals, whose journal goes to a real database.

use std::{collections::HashMap, sync::Arc};

use content::{Pack, PackFiles};
use glam::Vec2;
use protocol::{
    CharacterId, LinkId, PartyId, Seat, SessionId, Tick,
    calls::{
        social::SocialUpdate,
        world::{Attached, ModeratorAction, ServerMessage},
    },
    frame::EntityKind,
    input::{Action, Intent},
    play::{Command, Goods, Lot, Notice, Sheet, TradeView},
};
use realmcast_game_server::{Event, JournalEntry, PlayerInput, Realm, SeatKey, TickInput};
use store::{AuditReport, NewCharacter, Store};
use tokio::runtime::Runtime;

use crate::harness::bare_pack;

pub(crate) const SQUARE: Vec2 = Vec2::new(8.0, 8.0);
pub(crate) const SLIME: Vec2 = Vec2::new(40.0, 8.0);
pub(crate) const WELL: Vec2 = Vec2::new(8.0, 30.0);
pub(crate) const TO_MEADOW: Vec2 = Vec2::new(20.0, 40.0);
pub(crate) const TO_CAVE: Vec2 = Vec2::new(30.0, 40.0);

const VALE: &str = "name = 'Town'
metres = 128
start = { at = [8, 8], spread = 1, safe = 5 }
camps = [{ monster = 'slime', count = 1, at = [40, 8] }]
villagers = [{ villager = 'grocer', at = [10, 8] }]
places = [{ id = 'well', name = 'The Well', at = [8, 30], radius = 2 }]
portals = [{ to = 'meadow', at = [20, 40] }, { to = 'cave', at = [30, 40] }]";

const ELSEWHERE: &str = "name = 'Elsewhere'
metres = 64
start = { at = [8, 8], spread = 1, safe = 2 }
portals = [{ to = 'vale', at = [50, 50] }]";

const QUESTS: &str = "[errands]
name = 'Errands'
story = 'Go.'
thanks = 'Good.'
giver = 'grocer'
objectives = [{ kill = 'slime' , count = 1 }, { collect = 'jelly', count = 1 }, { reach = 'well' }]
reward = { experience = 100, gold = 7, items = [{ item = 'iron_axe', count = 2 }, { item = 'tusk_bow' }] }

[more]
name = 'More'
story = 'Go on.'
thanks = 'Fine.'
giver = 'grocer'
after = ['errands']
objectives = [{ talk = 'grocer' }]

[riddle]
name = 'Riddle'
giver = 'grocer'
objectives = [{ step = 'answer', text = 'Answer it' }]";

/// A slime always drops a jelly and 4 gold.
pub(crate) fn town_files() -> PackFiles {
    let mut files = bare_pack();
    let slime = "gold = [1, 3]\ndrops = [{ item = \"jelly\", chance = 0.6 }, { item = \"potion\", chance = 0.05 }]";
    let loot = text_of(&files, "loot.toml")
        .replace(slime, "gold = [4, 4]\ndrops = [{ item = 'jelly', chance = 1.0 }]");
    files.insert("loot.toml", loot);
    files.insert("zones/vale.toml", VALE);
    files.insert("zones/meadow.toml", format!("capacity = 1\nhostile_players = true\n{ELSEWHERE}"));
    files.insert("zones/cave.toml", format!("instanced = true\n{ELSEWHERE}"));
    files.insert("villagers.toml", "[grocer]\nname = 'Grocer'\nmodel = 'grocer'\ngreeting = 'Hello.'\nwares = ['potion', 'leather_cap']");
    files.insert("quests.toml", QUESTS);
    files
}

pub(crate) fn text_of(files: &PackFiles, path: &str) -> String {
    String::from_utf8(files.iter().find(|(name, _)| *name == path).unwrap().1.to_vec()).unwrap()
}

pub(crate) fn lot(item: &str, count: u32) -> Lot {
    Lot { item: item.into(), count }
}

pub(crate) fn goods(gold: u64, items: &[(&str, u32)]) -> Goods {
    Goods { gold, items: items.iter().map(|(item, count)| lot(item, *count)).collect() }
}

/// All that a player has been told.
pub(crate) struct PlayerView {
    pub(crate) attached: Attached,
    pub(crate) trade: Option<Arc<TradeView>>,
    pub(crate) lines: Vec<String>,
    seat: SeatKey,
    commands: u32,
    inputs: u16,
}

pub(crate) struct Town {
    pub(crate) realm: Realm,
    pub(crate) views: HashMap<CharacterId, PlayerView>,
    pub(crate) departures: Vec<realmcast_game_server::Departure>,
    /// Journal entries that the database takes before it falls silent.
    pub(crate) entries_left: usize,
    pub(crate) store: Store,
    pub(crate) runtime: Runtime,
    pack: Arc<Pack>,
    next: TickInput,
    seats: u32,
    _folder: tempfile::TempDir,
}

fn load(files: &PackFiles) -> Arc<Pack> {
    let mut pack = Pack::load(files).unwrap();
    pack.monsters
        .items_mut()
        .iter_mut()
        .for_each(|monster| (monster.wanders, monster.health) = (0.0, 1));
    Arc::new(pack)
}

impl Town {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let runtime = Runtime::new().unwrap();
        let pack = load(&town_files());
        let url = format!("sqlite:{}/realm.db", folder.path().display());
        Self {
            realm: Realm::new(pack.clone(), |_| None, 1, Tick::default()),
            views: HashMap::new(),
            departures: Vec::new(),
            entries_left: usize::MAX,
            store: runtime.block_on(Store::open(&url)).unwrap(),
            runtime,
            pack,
            next: TickInput::default(),
            seats: 0,
            _folder: folder,
        }
    }

    /// Loses all but the database, and starts again with this pack.
    pub(crate) fn restart(&mut self, files: &PackFiles) {
        self.pack = load(files);
        self.realm =
            Realm::new(self.pack.clone(), |_| None, u64::from(self.seats) << 32, Tick::default());
        self.next = TickInput::default();
        self.entries_left = usize::MAX;
    }

    /// A new warrior with 20 gold and 3 potions, beside the grocer.
    pub(crate) fn player(&mut self, name: &str) -> CharacterId {
        let new =
            NewCharacter { name: name.into(), class: "warrior".into(), token: None, tester: false };
        let character =
            self.runtime.block_on(self.store.create_characters(vec![new])).unwrap()[0].id;
        self.log_in(character);
        character
    }

    pub(crate) fn log_in(&mut self, character: CharacterId) {
        self.seats += 1;
        let seat = (LinkId(1), Seat(self.seats));
        let session = SessionId(self.seats.into());
        self.happen(Event::Attach { seat, character, session, zone: None });
    }

    pub(crate) fn log_out(&mut self, player: CharacterId) {
        self.happen(Event::Detach { seat: self.views[&player].seat, log_out: true });
    }

    /// Runs ticks until the event and all that follows from it have been stored and told.
    pub(crate) fn happen(&mut self, event: Event) {
        self.next.events.push(event);
        self.settle();
    }

    fn settle(&mut self) {
        self.tick();
        while !self.next.events.is_empty() {
            self.tick();
        }
    }

    fn tick(&mut self) {
        let output = self.realm.step(&std::mem::take(&mut self.next));
        output.journal.into_iter().for_each(|entry| self.commit(entry));
        self.departures.extend(output.departures);
        for (seat, attached) in output.attached {
            let views = attached
                .map(|attached| PlayerView {
                    commands: attached.hud.confirmed,
                    attached,
                    trade: None,
                    lines: Vec::new(),
                    seat,
                    inputs: 0,
                })
                .unwrap();
            self.views.insert(views.attached.character, views);
        }
        for views in self.views.values_mut() {
            for (_, message) in output.messages.iter().filter(|(seat, _)| *seat == views.seat) {
                match message.clone() {
                    ServerMessage::Moved(attached) => views.attached = *attached,
                    ServerMessage::Sheet(sheet) => views.attached.sheet = sheet,
                    ServerMessage::Chat(line) => views.lines.push(line.text.clone()),
                    ServerMessage::Trade(trade) => views.trade = trade,
                    _ => {}
                }
            }
            for (_, hud) in output.huds.iter().filter(|(seat, _)| *seat == views.seat) {
                let notice = hud.notice.or(views.attached.hud.notice);
                views.attached.hud = protocol::calls::world::Hud { notice, ..*hud };
            }
        }
    }

    fn commit(&mut self, entry: JournalEntry) {
        let Some(left) = self.entries_left.checked_sub(1) else { return };
        self.entries_left = left;
        match entry {
            JournalEntry::Claim(character) => {
                let claimed = self
                    .runtime
                    .block_on(self.store.commit(&[], &[character]))
                    .unwrap()
                    .claimed
                    .remove(0);
                self.next.events.push(Event::Claimed { character, claimed });
            }
            JournalEntry::Score { .. } => {}
            JournalEntry::Write(write) => {
                let fenced = self
                    .runtime
                    .block_on(self.store.commit(std::slice::from_ref(&write), &[]))
                    .unwrap()
                    .fenced;
                self.next.events.extend(write.saves().iter().map(|save| {
                    let character = save.character;
                    let epoch = save.epoch;
                    match fenced.contains(&(character, epoch)) {
                        true => Event::Fenced { character, epoch },
                        false => Event::Committed { character, revision: (epoch, save.sequence) },
                    }
                }));
            }
        }
    }

    pub(crate) fn command(&mut self, player: CharacterId, command: Command) -> Result<(), Notice> {
        let views = self.views.get_mut(&player).unwrap();
        views.commands += 1;
        views.attached.hud.notice = None;
        let seat = views.seat;
        let id = views.commands;
        self.happen(Event::Command { seat, id, command });
        self.views[&player].attached.hud.notice.map_or(Ok(()), Err)
    }

    pub(crate) fn buy(
        &mut self,
        player: CharacterId,
        item: &str,
        count: u32,
    ) -> Result<(), Notice> {
        self.command(player, Command::Buy { villager: "grocer".into(), lot: lot(item, count) })
    }

    pub(crate) fn sell(
        &mut self,
        player: CharacterId,
        item: &str,
        count: u32,
    ) -> Result<(), Notice> {
        self.command(player, Command::Sell { villager: "grocer".into(), lot: lot(item, count) })
    }

    /// Opens a trade and lays both offers on the table. Returns its revision.
    pub(crate) fn table(&mut self, pair: [CharacterId; 2], offers: [Goods; 2]) -> u32 {
        for (asker, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            let with = self.views[&other].attached.name.clone();
            self.command(asker, Command::Trade { with }).unwrap();
        }
        for (trader, offer) in pair.into_iter().zip(offers) {
            self.command(trader, Command::Offer(offer)).unwrap();
        }
        let Some(TradeView::Open { revision, .. }) = self.views[&pair[0]].trade.as_deref() else {
            panic!("no trade is open")
        };
        *revision
    }

    pub(crate) fn trade(
        &mut self,
        pair: [CharacterId; 2],
        offers: [Goods; 2],
    ) -> Result<(), Notice> {
        let revision = self.table(pair, offers);
        pair.into_iter()
            .try_for_each(|trader| self.command(trader, Command::ConfirmTrade { revision }))
    }

    pub(crate) fn grant(&mut self, character: CharacterId, goods: Goods) {
        self.happen(Event::Act {
            order: 0,
            character,
            act: ModeratorAction::Grant { goods, experience: 0 },
        });
    }

    pub(crate) fn put(&mut self, character: CharacterId, at: Vec2) {
        let zone = self.views[&character].attached.spec.name.clone();
        self.happen(Event::Act {
            order: 0,
            character,
            act: ModeratorAction::Teleport { zone, position: Some(at.into()) },
        });
    }

    pub(crate) fn party(&mut self, members: &[CharacterId]) {
        let party = PartyId(std::num::NonZeroU32::MIN);
        self.happen(Event::Social(SocialUpdate::Party { party, members: members.to_vec() }));
    }

    pub(crate) fn wait(&mut self, seconds: f32) {
        (0..(seconds / protocol::TICK_SECONDS) as u32).for_each(|_| self.settle());
    }

    /// Uses the warrior's skill that hits all around.
    pub(crate) fn whirl(&mut self, player: CharacterId) {
        let views = self.views.get_mut(&player).unwrap();
        views.inputs += 1;
        let action = Some(Action { slot: 1, aim: None, target: None, seen: self.realm.tick() });
        let intent = Intent { action, ..Intent::default() };
        self.next.inputs.push(PlayerInput { seat: views.seat, number: views.inputs, intent });
        self.settle();
    }

    pub(crate) fn kill_the_slime(&mut self, player: CharacterId) {
        self.put(player, SLIME + Vec2::X * 2.0);
        self.whirl(player);
        self.put(player, SQUARE);
    }

    pub(crate) fn sheet(&self, player: CharacterId) -> Arc<Sheet> {
        self.views[&player].attached.sheet.clone()
    }

    /// What a player has been told that they carry.
    pub(crate) fn bag(&self, player: CharacterId) -> Goods {
        let sheet = self.sheet(player);
        let items = sheet
            .bag
            .iter()
            .map(|stack| lot(&self.pack.items.ids()[usize::from(stack.item)], stack.count));
        let mut items: Vec<_> = items.collect();
        items.sort_by(|a, b| a.item.cmp(&b.item));
        Goods { gold: sheet.gold, items }
    }

    /// The players in the instance that this one is in.
    pub(crate) fn neighbours(&mut self, player: CharacterId) -> usize {
        let entities = self.realm.entities(self.views[&player].attached.zone);
        entities
            .iter()
            .filter(|one| matches!(one.appearance.kind, EntityKind::Player { .. }))
            .count()
    }

    pub(crate) fn audit(&self) -> AuditReport {
        self.runtime.block_on(self.store.audit()).unwrap()
    }
}
