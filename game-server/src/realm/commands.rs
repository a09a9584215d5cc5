//! Carrying out what players ask for.

use content::{Catalog, Task};
use protocol::{
    CharacterId, Tick,
    limits::TALK_METRES,
    play::{Command, Notice, Stack},
    ticks_in,
};
use store::Reason;

use super::{Realm, SeatKey, session::Session};
use crate::{characters::Health, estate::stack_of, players, zone::Zone};

/// A page offers a villager by where its player is predicted to be, which may be a step ahead.
const TALK_MARGIN_METRES: f32 = 1.0;

/// How many commands a player may still give. Each can cost a save, so they are rationed.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    commands: f32,
    at: Tick,
}

impl Allowance {
    const BURST: f32 = 40.0;
    const PER_SECOND: f32 = 20.0;

    pub(super) fn full(at: Tick) -> Self {
        Self { commands: Self::BURST, at }
    }

    fn spend(&mut self, now: Tick) -> Result<(), Notice> {
        let seconds = now.since(self.at) as f32 * protocol::TICK_SECONDS;
        let commands = (self.commands + seconds * Self::PER_SECOND).min(Self::BURST);
        if commands < 1.0 {
            return Err(Notice::TooFast);
        }
        *self = Self { commands: commands - 1.0, at: now };
        Ok(())
    }
}

fn find<T>(catalog: &Catalog<T>, id: &str) -> Result<u16, Notice> {
    catalog.position(id).map(|index| index as u16).ok_or(Notice::Unknown)
}

impl Realm {
    pub(super) fn obey(&mut self, seat: SeatKey, id: u32, command: &Command) {
        let session =
            self.sessions.at(seat).and_then(|(character, ..)| self.sessions.touch(character));
        let Some(session) = session.filter(|session| id > session.last_command) else { return };
        session.last_command = id;
        let character = session.character;
        let allowed = session.allowance.spend(self.tick);
        let outcome = allowed.and_then(|()| self.carry_out(character, command));
        self.refuse(character, outcome);
    }

    /// Tells a player why, if `outcome` is a refusal.
    pub(super) fn refuse(&mut self, character: CharacterId, outcome: Result<(), Notice>) {
        if let (Err(notice), Some(session)) = (outcome, self.sessions.touch(character)) {
            session.notice = Some(notice);
        }
    }

    fn carry_out(&mut self, character: CharacterId, command: &Command) -> Result<(), Notice> {
        let session = self.sessions.get_mut(character).ok_or(Notice::Unknown)?;
        let pack = &*self.pack;
        let zone = &mut self.zones[session.zone];
        let health = *session.part::<Health>(zone);
        match command {
            Command::Company(request) => self.ask(character, request),
            Command::Script { name, text } => self.pass_command(character, name, text)?,
            Command::CancelTrade => self.cancel_trade(character),
            _ if session.is_travelling => return Err(Notice::Travelling),
            Command::Arcade(request) => self.ask_arcade(character, *request)?,
            Command::Equip { item } => session.estate.equip(find(&pack.items, item)?, pack)?,
            Command::Unequip { slot } => session.estate.unequip(*slot, pack)?,
            Command::AbandonQuest { quest } => {
                session.estate.abandon(find(&pack.quests, quest)?)?
            }
            Command::Discard(lot) => {
                self.saving.check_transfer()?;
                session.estate.use_up(stack_of(lot, pack)?, Reason::Discard, pack)?;
            }
            _ if !health.is_alive() => return Err(Notice::Dead),
            Command::Recall if health.in_combat() => return Err(Notice::InCombat),
            Command::Recall => {
                let safety = zone.arrival();
                session.put_at(zone, safety);
            }
            Command::Use { item } => session.drink(find(&pack.items, item)?, zone, self.tick)?,
            Command::Talk { villager } => {
                let villager = find(&pack.villagers, villager)?;
                session.talk(villager, zone)?;
                if self.hooks.villagers.contains(&villager) {
                    self.cue(character, |player| protocol::script::Cue::Talk { villager, player });
                }
            }
            Command::Buy { villager, lot }
            | Command::Sell { villager, lot }
            | Command::BuyBack { villager, lot } => {
                let vendor = find(&pack.villagers, villager)?;
                let stack = stack_of(lot, pack)?;
                session.talk(vendor, zone)?;
                self.saving.check_transfer()?;
                let vendor = &pack.villagers[vendor];
                match command {
                    Command::Buy { .. } => {
                        session.estate.buy(vendor, stack, pack, &mut self.mint)?
                    }
                    Command::BuyBack { .. } => {
                        session.estate.buy_back(vendor, stack, pack, &mut self.mint)?
                    }
                    _ => session.estate.sell(vendor, stack, pack)?,
                }
            }
            Command::AcceptQuest { quest } => {
                let quest = find(&pack.quests, quest)?;
                session.talk(pack.quests[quest].giver.index() as u16, zone)?;
                session.estate.accept(quest, pack)?;
            }
            Command::FinishQuest { quest } => {
                let quest = find(&pack.quests, quest)?;
                session.talk(pack.quests[quest].receiver.index() as u16, zone)?;
                self.saving.check_transfer()?;
                session.estate.finish(quest, pack, &mut self.mint)?;
            }
            Command::Trade { with } => self.ask_to_trade(character, with)?,
            Command::Offer(goods) => self.offer(character, goods)?,
            Command::ConfirmTrade { revision } => self.confirm_trade(character, *revision)?,
        }
        Ok(())
    }
}

impl Session {
    /// Any dealing with a villager counts as talking to them.
    fn talk(&mut self, villager: u16, zone: &Zone) -> Result<(), Notice> {
        let layout = zone.layout();
        let position = self.position(zone);
        let is_in_reach = layout.villagers.iter().any(|post| {
            post.villager == villager
                && post.at.distance(position) <= TALK_METRES + TALK_MARGIN_METRES
        });
        if !is_in_reach {
            return Err(Notice::OutOfRange);
        }
        let is_them =
            |task: &Task| matches!(task, Task::Talk(who) if who.index() == usize::from(villager));
        self.estate.advance(layout.pack(), is_them);
        Ok(())
    }

    fn drink(&mut self, item: u16, zone: &mut Zone, tick: Tick) -> Result<(), Notice> {
        let pack = zone.layout().pack().clone();
        let health = self.part::<Health>(zone);
        match pack.items[item].heals {
            0 => Err(Notice::Unsuitable),
            _ if self.potion_ticks(tick) > 0 => Err(Notice::PotionNotReady),
            _ if health.current == health.max => Err(Notice::NotHurt),
            heals => {
                self.estate.use_up(Stack { item, count: 1 }, Reason::Use, &pack)?;
                self.potion_ready = tick.plus(ticks_in(pack.rules.potion_cooldown).into());
                players::mend(&mut zone.world, self.entity, heals);
                Ok(())
            }
        }
    }
}
