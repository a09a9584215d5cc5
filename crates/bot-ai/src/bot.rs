//! A bot's whole AI: its combat tactics, and what it does besides fighting.

use protocol::play::Command;
use replica::{Avatar, TickTime, ZoneReplica};
use serde::Deserialize;

use crate::{
    adventure::{Adventure, Decision},
    market::Market,
    pacer::CommandPacer,
    senses::Senses,
    tactics::Tactics,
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
    /// Boxed, so that thousands of bots that only fight stay small.
    activity_ai: Option<Box<ActivityAi>>,
}

struct ActivityAi {
    state: ActivityState,
    pacer: CommandPacer,
    age: u32,
}

enum ActivityState {
    Market(Box<Market>),
    Adventure(Box<Adventure>),
}

impl BotAi {
    /// `number` counts a test's bots from 0, and decides which of them gather parties.
    pub fn new(seed: u64, activity: Option<Activity>, number: u64) -> Self {
        let random = fastrand::Rng::with_seed(!seed);
        let state = activity.map(|activity| match activity {
            Activity::Market => ActivityState::Market(Box::new(Market::new(random))),
            Activity::Adventure => {
                ActivityState::Adventure(Box::new(Adventure::new(random, number)))
            }
        });
        let activity_ai =
            |state| Box::new(ActivityAi { state, pacer: CommandPacer::default(), age: 0 });
        Self { tactics: Tactics::new(seed), activity_ai: state.map(activity_ai) }
    }

    /// Sets the avatar's heading and action for the coming tick, and may give a command with its id.
    #[inline]
    pub fn play(
        &mut self,
        avatar: &mut Avatar,
        mirror: &ZoneReplica,
        moment: TickTime,
    ) -> Option<(u32, Command)> {
        match &mut self.activity_ai {
            Some(activity_ai) => activity_ai.play(&mut self.tactics, avatar, mirror, moment),
            None => {
                self.tactics.play(avatar, mirror, moment);
                None
            }
        }
    }
}

impl ActivityAi {
    fn play(
        &mut self,
        tactics: &mut Tactics,
        avatar: &mut Avatar,
        mirror: &ZoneReplica,
        moment: TickTime,
    ) -> Option<(u32, Command)> {
        self.age += 1;
        let age = self.age;
        let messages = std::mem::take(&mut avatar.chat);
        let senses = Senses { avatar, mirror, moment, age };
        match &mut self.state {
            ActivityState::Market(market) => {
                let direction = market.direction(senses);
                tactics.play(avatar, mirror, moment);
                tactics.divert(avatar, direction);
            }
            ActivityState::Adventure(adventure) => {
                messages.iter().for_each(|message| adventure.handle_chat(message, senses));
                let Decision { direction, foe } = adventure.decide(senses);
                tactics.follow(avatar, mirror, moment, direction, foe);
            }
        }
        let senses = Senses { avatar, mirror, moment, age };
        self.pacer.send(avatar.hud(), age, || match &mut self.state {
            ActivityState::Market(market) => market.command(senses),
            ActivityState::Adventure(adventure) => adventure.command(senses),
        })
    }
}
