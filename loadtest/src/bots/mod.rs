//! Players without a picture, many to a link.

mod bot;
mod group;
mod latency;
mod reconnect;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use api_client::Client;
use bot_ai::{Activity, BotAi};
use bus::Bus;
use content::Pack;
use protocol::{
    EngineId, Signed, api, calls::world::WorldError, limits::BOTS_PER_REQUEST, ticket::Ticket,
};
use replica::ConnectError;
use tokio::task::JoinSet;

use self::{
    bot::{Bot, DetachedBot},
    group::{BOTS_PER_LINK, BotGroup},
};
use crate::{LoadTestError, error::Result, results::PlayerStats};

pub(crate) use self::latency::ANSWER_TIMEOUT;

#[derive(Clone, Debug, Default)]
pub struct SwarmPlan {
    /// `None` is where players start.
    pub zone: Option<u16>,
    /// Bots take these in turn. None means all of the pack's.
    pub classes: Vec<String>,
    pub seed: u64,
    /// Without one, bots only fight.
    pub activity: Option<Activity>,
    pub keeps_receipts: bool,
    /// How long a bot tries to come back after losing its world. With none, that is an error.
    pub reconnect_timeout: Option<Duration>,
}

/// Some bots in one realm.
pub struct Swarm {
    client: Client,
    bus: Bus,
    pack: Arc<Pack>,
    pub(crate) plan: SwarmPlan,
    groups: Vec<BotGroup>,
    detached: Vec<DetachedBot>,
    /// Bots that have been asked for so far, which numbers the next.
    requested: u64,
    stats: PlayerStats,
    receipts: Vec<api::Receipt>,
}

impl Swarm {
    /// `client` holds the tester's token, and `bus` has joined the realm.
    pub fn new(client: Client, bus: &Bus, pack: Arc<Pack>, mut plan: SwarmPlan) -> Self {
        if plan.classes.is_empty() {
            plan.classes = pack.classes.ids().to_vec();
        }
        Self {
            client,
            bus: bus.clone(),
            pack,
            plan,
            groups: Vec::new(),
            detached: Vec::new(),
            requested: 0,
            stats: PlayerStats::default(),
            receipts: Vec::new(),
        }
    }

    pub fn first_problem(&self) -> Option<&str> {
        self.stats.errors.keys().next().map(String::as_str)
    }

    pub(crate) fn playing(&self) -> usize {
        self.groups.iter().map(BotGroup::size).sum()
    }

    /// Brings `count` more bots in, and returns when they are playing.
    pub async fn add_bots(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            let batch = count.min(BOTS_PER_REQUEST);
            let first = self.requested as usize % self.plan.classes.len();
            let classes = self.plan.classes.iter().cycle().skip(first).take(batch);
            let request = api::NewBots {
                classes: classes.cloned().collect(),
                engine: self.bus.id().to_string(),
                zone: self.plan.zone,
            };
            let api::Bots { world, tickets } = self.client.post("testing/bots", &request).await?;
            let no_world = |_| LoadTestError::stream("the server named no world");
            let group = self.group_in(world.parse().map_err(no_world)?, batch - 1).await?;
            self.seat(group, tickets).await;
            count -= batch;
        }
        Ok(())
    }

    /// A bot group in `world` with room for a bot and `others` more, opened if need be.
    async fn group_in(&mut self, world: EngineId, others: usize) -> Result<usize> {
        let suits = |group: &BotGroup| {
            group.connection.world() == world
                && group.size() + others.min(BOTS_PER_REQUEST) < BOTS_PER_LINK
        };
        if let Some(group) = self.groups.iter().position(suits) {
            return Ok(group);
        }
        let mut opened = BotGroup::open(&self.bus, world, self.pack.clone()).await;
        if matches!(opened, Err(ConnectError::Refused(WorldError::OtherPack))) {
            self.reload_pack().await?;
            opened = BotGroup::open(&self.bus, world, self.pack.clone()).await;
        }
        self.groups.push(opened?);
        Ok(self.groups.len() - 1)
    }

    /// The realm has been given another pack.
    async fn reload_pack(&mut self) -> Result<(), ConnectError> {
        self.pack = Arc::new(replica::fetch_pack(&self.bus).await?);
        self.plan.classes.retain(|class| self.pack.classes.position(class).is_some());
        if self.plan.classes.is_empty() {
            self.plan.classes = self.pack.classes.ids().to_vec();
        }
        Ok(())
    }

    fn new_ai(&self, number: u64) -> BotAi {
        let seed = self.plan.seed.wrapping_mul(1 << 32).wrapping_add(number);
        BotAi::new(seed, self.plan.activity, number)
    }

    /// Ends the bots' play, and gives the world a last while to answer what they have asked.
    pub(crate) async fn await_answers(&mut self) {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        loop {
            self.collect_detached();
            if self.groups.iter().filter(|group| !group.finish()).count() == 0 {
                return;
            }
            if Instant::now() >= deadline {
                return self.groups.iter().for_each(BotGroup::fail_unanswered);
            }
            tokio::time::sleep(protocol::TICK).await;
        }
    }

    /// Logs out the bots that have played for `play_time` or longer, and returns how many there were.
    pub(crate) async fn log_out(&mut self, play_time: Duration) -> usize {
        let mut leaving = JoinSet::new();
        self.collect_detached();
        self.expire_detached(play_time.is_zero());
        for group in &self.groups {
            for seat in group.release(play_time) {
                let connection = group.connection.clone();
                leaving.spawn(async move { connection.detach(seat, true).await });
            }
        }
        leaving.join_all().await.len()
    }

    pub(crate) fn has_detached(&self) -> bool {
        !self.detached.is_empty()
    }

    /// Whether the bots are on an adventure, and each has come to its end.
    pub(crate) fn has_finished(&self) -> bool {
        let quests = self.pack.quests.ids().len();
        self.plan.activity == Some(Activity::Adventure)
            && self.playing() > 0
            && !self.has_detached()
            && self.groups.iter().all(|group| group.have_all_finished(quests))
    }

    /// What has been measured since the last call.
    pub(crate) fn take_stats(&mut self) -> PlayerStats {
        self.collect_detached();
        self.expire_detached(false);
        std::mem::take(&mut self.stats)
    }

    /// Those of the bots that had left by the last [`Swarm::take_stats`].
    pub(crate) fn take_receipts(&mut self) -> Vec<api::Receipt> {
        std::mem::take(&mut self.receipts)
    }

    async fn seat(&mut self, group: usize, tickets: Vec<Signed<Ticket>>) {
        // A test that tolerates losing its world for a while waits as long for its database.
        let timeout = self.plan.reconnect_timeout.unwrap_or_default().max(ANSWER_TIMEOUT);
        let group = &self.groups[group];
        let attach = |(ticket, number): (_, u64)| {
            let connection = group.connection.clone();
            async move { (number, connection.attach(ticket).await) }
        };
        let attaching: JoinSet<_> = tickets.into_iter().zip(self.requested..).map(attach).collect();
        self.requested += attaching.len() as u64;
        for (number, outcome) in attaching.join_all().await {
            match outcome {
                Ok(seat) => {
                    group.add(seat, Bot::new(self.new_ai(number), number, timeout));
                    self.stats.counts.bot_joins += 1;
                }
                Err(error) => self.stats.fail(format!("a bot could not join: {error}"), 1),
            }
        }
    }
}
