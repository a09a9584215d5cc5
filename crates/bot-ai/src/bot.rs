//! What a bot does besides fighting, knowing only what its replica knows.

use protocol::play::Command;
use replica::{Avatar, Mirror, Moment};
use serde::Deserialize;

use crate::{
    adventure::{Adventure, Course},
    courier::Courier,
    market::Market,
    senses::Senses,
    tactics::Tactics,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errand {
    /// Loot, buy, sell, and trade with other players.
    Market,
    /// Join a party, and play all of the pack's quests.
    Adventure,
}

pub struct Mind {
    tactics: Tactics,
    /// Boxed, so that thousands of bots that only fight stay small.
    busy: Option<Box<Busy>>,
}

struct Busy {
    pursuit: Pursuit,
    courier: Courier,
    age: u32,
}

enum Pursuit {
    Market(Box<Market>),
    Adventure(Box<Adventure>),
}

impl Mind {
    /// `number` counts a test's bots from 0, and decides which of them gather parties.
    pub fn new(seed: u64, errand: Option<Errand>, number: u64) -> Self {
        let random = fastrand::Rng::with_seed(!seed);
        let pursuit = errand.map(|errand| match errand {
            Errand::Market => Pursuit::Market(Box::new(Market::new(random))),
            Errand::Adventure => Pursuit::Adventure(Box::new(Adventure::new(random, number))),
        });
        let busy = |pursuit| Box::new(Busy { pursuit, courier: Courier::default(), age: 0 });
        Self { tactics: Tactics::new(seed), busy: pursuit.map(busy) }
    }

    /// Sets the avatar's heading and action for the coming tick, and may give a command with its id.
    #[inline]
    pub fn play(
        &mut self,
        avatar: &mut Avatar,
        mirror: &Mirror,
        moment: Moment,
    ) -> Option<(u32, Command)> {
        match &mut self.busy {
            Some(busy) => busy.play(&mut self.tactics, avatar, mirror, moment),
            None => {
                self.tactics.play(avatar, mirror, moment);
                None
            }
        }
    }
}

impl Busy {
    fn play(
        &mut self,
        tactics: &mut Tactics,
        avatar: &mut Avatar,
        mirror: &Mirror,
        moment: Moment,
    ) -> Option<(u32, Command)> {
        self.age += 1;
        let age = self.age;
        let lines = std::mem::take(&mut avatar.lines);
        let senses = Senses { avatar, mirror, moment, age };
        match &mut self.pursuit {
            Pursuit::Market(market) => {
                let direction = market.direction(senses);
                tactics.play(avatar, mirror, moment);
                tactics.divert(avatar, direction);
            }
            Pursuit::Adventure(adventure) => {
                lines.iter().for_each(|line| adventure.hear(line, senses));
                let Course { direction, foe } = adventure.course(senses);
                tactics.follow(avatar, mirror, moment, direction, foe);
            }
        }
        let senses = Senses { avatar, mirror, moment, age };
        self.courier.send(avatar.hud(), age, || match &mut self.pursuit {
            Pursuit::Market(market) => market.command(senses),
            Pursuit::Adventure(adventure) => adventure.command(senses),
        })
    }
}
