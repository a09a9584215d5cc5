//! Players without a picture, many to a link.

mod band;

use std::{sync::Arc, time::Duration};

use bus::Bus;
use content::Pack;
use protocol::{Signed, api, calls::world::Ticket, limits::BOTS_PER_REQUEST};
use tokio::task::JoinSet;

use self::band::{Band, Bot};
use crate::{Client, Errand, TestError, mind::Mind, results::Sample};

/// Bots that share a link. Each link is sent the regions of all its bots, so in a spread-out field
/// fewer links are cheaper for both ends.
const BOTS_PER_LINK: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct SwarmPlan {
    /// `None` is where players start.
    pub zone: Option<u16>,
    /// Bots take these in turn. None means all of the pack's.
    pub classes: Vec<String>,
    pub seed: u64,
    /// Without one, bots only fight.
    pub errand: Option<Errand>,
    pub keeps_receipts: bool,
}

/// Some bots in one realm.
pub struct Swarm {
    client: Client,
    bus: Bus,
    pack: Arc<Pack>,
    plan: SwarmPlan,
    bands: Vec<Band>,
    /// Bots that have been asked for so far, which numbers the next.
    recruited: u64,
    sample: Sample,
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
            bands: Vec::new(),
            recruited: 0,
            sample: Sample::default(),
            receipts: Vec::new(),
        }
    }

    pub fn first_problem(&self) -> Option<&str> {
        self.sample.errors.keys().next().map(String::as_str)
    }

    pub(crate) fn playing(&self) -> usize {
        self.bands.iter().map(Band::size).sum()
    }

    /// Brings `count` more bots in, and returns when they are playing.
    pub async fn recruit(&mut self, mut count: usize) -> Result<(), TestError> {
        while count > 0 {
            let band = self.bands.iter().position(|band| band.size() < BOTS_PER_LINK);
            let room = BOTS_PER_LINK - band.map_or(0, |band| self.bands[band].size());
            let batch = count.min(room).min(BOTS_PER_REQUEST);
            let classes = self
                .plan
                .classes
                .iter()
                .cycle()
                .skip(self.recruited as usize % self.plan.classes.len())
                .take(batch);
            let request = api::NewBots {
                classes: classes.cloned().collect(),
                engine: self.bus.id().to_string(),
                zone: self.plan.zone,
            };
            let api::Bots { world, tickets } = self.client.post("testing/bots", &request).await?;
            let band = match band {
                Some(band) => band,
                None => {
                    let world = world
                        .parse()
                        .map_err(|_| TestError::Stream("the server named no world".into()))?;
                    self.bands.push(Band::open(&self.bus, world, self.pack.clone()).await?);
                    self.bands.len() - 1
                }
            };
            self.seat(band, tickets).await;
            count -= batch;
        }
        Ok(())
    }

    /// Logs out the bots that have played for `stay` or longer, and returns how many there were.
    pub(crate) async fn dismiss(&mut self, stay: Duration) -> usize {
        let mut leaving = JoinSet::new();
        for band in &self.bands {
            for seat in band.release(stay) {
                let connection = band.connection.clone();
                leaving.spawn(async move { connection.detach(seat, true).await });
            }
        }
        leaving.join_all().await.len()
    }

    pub(crate) fn has_lost_a_link(&self) -> bool {
        self.bands.iter().any(|band| band.connection.is_closed())
    }

    /// Whether the bots are on an adventure, and each has come to its end.
    pub(crate) fn has_finished(&self) -> bool {
        let quests = self.pack.quests.ids().len();
        self.plan.errand == Some(Errand::Adventure)
            && self.playing() > 0
            && self.bands.iter().all(|band| band.have_all_finished(quests))
    }

    /// What has been measured since the last call.
    pub(crate) fn take_sample(&mut self) -> Sample {
        let mut sample = std::mem::take(&mut self.sample);
        self.bands.retain(|band| {
            let is_lost = band.connection.is_closed();
            if is_lost {
                let bots = band.release(Duration::ZERO).len();
                sample.fail("a bot lost its link to the world", bots as u64);
            }
            let (measured, receipts) = band.take_records();
            sample.merge(&measured);
            self.receipts.extend(receipts.into_iter().filter(|_| self.plan.keeps_receipts));
            !is_lost
        });
        sample
    }

    /// Those of the bots that had left by the last [`Swarm::take_sample`].
    pub(crate) fn take_receipts(&mut self) -> Vec<api::Receipt> {
        std::mem::take(&mut self.receipts)
    }

    async fn seat(&mut self, band: usize, tickets: Vec<Signed<Ticket>>) {
        let band = &self.bands[band];
        let attach = |(ticket, number): (_, u64)| {
            let connection = band.connection.clone();
            async move { (number, connection.attach(ticket).await) }
        };
        let attaching: JoinSet<_> = tickets.into_iter().zip(self.recruited..).map(attach).collect();
        self.recruited += attaching.len() as u64;
        for (number, outcome) in attaching.join_all().await {
            match outcome {
                Ok(seat) => {
                    let seed = self.plan.seed.wrapping_mul(1 << 32).wrapping_add(number);
                    band.enlist(seat, Bot::new(Mind::new(seed, self.plan.errand, number)));
                    self.sample.bot_joins += 1;
                }
                Err(error) => self.sample.fail(format!("a bot could not join: {error}"), 1),
            }
        }
    }
}
