//! A bot's whole AI: its combat tactics, and what it does besides fighting.

use protocol::play::Command;
use replica::{Avatar, TickTime, ZoneReplica};
use serde::Deserialize;

use crate::{
    adventure::{Adventure, Decision},
    market::Market,
    pacer::CommandPacer,
    senses::Senses,
    tactics::{Tactics, alive},
};

/// What a bot does besides fighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Loot, buy, sell, and trade with other players.
    Market,
    /// Join a party, and play all of the pack's quests.
    Adventure,
}

pub struct BotAi {
    tactics: Tactics,
    activity: Option<ActivityAi>,
    pacer: CommandPacer,
    /// Ticks for which it has had its activity.
    age: u32,
}

/// Boxed, so that thousands of bots that only fight stay small.
enum ActivityAi {
    Market(Box<Market>),
    Adventure(Box<Adventure>),
}

impl BotAi {
    /// `number` counts a test's bots from 0, and decides which of them gather parties.
    pub fn new(seed: u64, activity: Option<Activity>, number: u64) -> Self {
        let random = fastrand::Rng::with_seed(!seed);
        let activity = activity.map(|activity| match activity {
            Activity::Market => ActivityAi::Market(Box::new(Market::new(random))),
            Activity::Adventure => ActivityAi::Adventure(Box::new(Adventure::new(random, number))),
        });
        Self { tactics: Tactics::new(seed), activity, pacer: CommandPacer::default(), age: 0 }
    }

    /// Sets the avatar's heading and action for the coming tick, and may give a command with its id.
    #[inline]
    pub fn play(
        &mut self,
        avatar: &mut Avatar,
        zone: &ZoneReplica,
        time: TickTime,
    ) -> Option<(u32, Command)> {
        let Some(activity) = &mut self.activity else {
            self.tactics.play(avatar, zone, time);
            return None;
        };
        self.age += 1;
        let messages = Vec::from(std::mem::take(&mut avatar.chat));
        let senses = Senses { avatar, zone, time, age: self.age };
        match activity {
            ActivityAi::Market(market) => {
                let direction = market.direction(senses);
                self.tactics.play(avatar, zone, time);
                self.tactics.divert(avatar, direction);
            }
            ActivityAi::Adventure(adventure) => {
                let Decision { direction, foe } = adventure.decide(&messages, senses);
                // Of their own accord, an adventurer's tactics only heal and step out of fire.
                self.tactics.scan_nearby(avatar, zone);
                self.tactics.divert(avatar, Some(direction));
                self.tactics.act(avatar, zone, time, alive(zone, foe));
            }
        }
        let senses = Senses { avatar, zone, time, age: self.age };
        self.pacer.send(avatar.hud(), self.age, || match activity {
            ActivityAi::Market(market) => market.command(senses),
            ActivityAi::Adventure(adventure) => adventure.command(senses),
        })
    }
}
