//! Players without a picture, many to a link.

mod band;
mod strays;
mod waits;

pub(crate) use self::waits::ANSWER_LIMIT;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use api_client::Client;
use bot_ai::{Errand, Mind};
use bus::Bus;
use content::Pack;
use protocol::{
    Signed, api,
    calls::world::{Refusal, Ticket},
    limits::BOTS_PER_REQUEST,
};
use replica::ConnectError;
use tokio::task::JoinSet;

use self::band::{Band, Bot};
use crate::{LoadTestError, results::Sample};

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
    /// How long a bot tries to come back after losing its world. With none, that is an error.
    pub patience: Option<Duration>,
}

/// Some bots in one realm.
pub struct Swarm {
    client: Client,
    bus: Bus,
    pack: Arc<Pack>,
    plan: SwarmPlan,
    bands: Vec<Band>,
    strays: Vec<strays::Stray>,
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
            strays: Vec::new(),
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
    pub async fn recruit(&mut self, mut count: usize) -> Result<(), LoadTestError> {
        while count > 0 {
            let batch = count.min(BOTS_PER_REQUEST);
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
            let world = world
                .parse()
                .map_err(|_| LoadTestError::Stream("the server named no world".into()))?;
            let band = self.band_in(world, batch - 1).await?;
            self.seat(band, tickets).await;
            count -= batch;
        }
        Ok(())
    }

    /// A band in `world` with room for a bot and `others` more, opened if need be.
    async fn band_in(
        &mut self,
        world: protocol::EngineId,
        others: usize,
    ) -> Result<usize, LoadTestError> {
        let suits = |band: &Band| {
            band.connection.world() == world
                && band.size() + others.min(BOTS_PER_REQUEST) < BOTS_PER_LINK
        };
        if let Some(band) = self.bands.iter().position(suits) {
            return Ok(band);
        }
        let open = |swarm: &Self| {
            let bus = swarm.bus.clone();
            let pack = swarm.pack.clone();
            let limit = swarm.answer_limit();
            async move { Band::open(&bus, world, pack, limit).await }
        };
        let band = match open(self).await {
            Err(ConnectError::Refused(Refusal::OtherPack)) => {
                self.take_up_pack().await?;
                open(self).await?
            }
            opened => opened?,
        };
        self.bands.push(band);
        Ok(self.bands.len() - 1)
    }

    /// The realm has been given another pack.
    async fn take_up_pack(&mut self) -> Result<(), ConnectError> {
        self.pack = Arc::new(replica::fetch_pack(&self.bus).await?);
        self.plan.classes.retain(|class| self.pack.classes.position(class).is_some());
        if self.plan.classes.is_empty() {
            self.plan.classes = self.pack.classes.ids().to_vec();
        }
        Ok(())
    }

    fn mind(&self, number: u64) -> Mind {
        let seed = self.plan.seed.wrapping_mul(1 << 32).wrapping_add(number);
        Mind::new(seed, self.plan.errand, number)
    }

    /// A test that bears the loss of its world for a while bears as long a wait for its database.
    fn answer_limit(&self) -> Duration {
        self.plan.patience.unwrap_or_default().max(ANSWER_LIMIT)
    }

    /// Ends the bots' play, and gives the world a last while to answer what they have asked.
    pub(crate) async fn await_answers(&mut self) {
        let deadline = Instant::now() + ANSWER_LIMIT;
        loop {
            self.gather_strays();
            if self.bands.iter().filter(|band| !band.wind_up()).count() == 0 {
                return;
            }
            if Instant::now() >= deadline {
                return self.bands.iter().for_each(Band::abandon_waits);
            }
            tokio::time::sleep(protocol::TICK).await;
        }
    }

    /// Logs out the bots that have played for `stay` or longer, and returns how many there were.
    pub(crate) async fn dismiss(&mut self, stay: Duration) -> usize {
        let mut leaving = JoinSet::new();
        self.gather_strays();
        self.give_up_on_strays(stay.is_zero());
        for band in &self.bands {
            for seat in band.release(stay) {
                let connection = band.connection.clone();
                leaving.spawn(async move { connection.detach(seat, true).await });
            }
        }
        leaving.join_all().await.len()
    }

    pub(crate) fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    /// Whether the bots are on an adventure, and each has come to its end.
    pub(crate) fn has_finished(&self) -> bool {
        let quests = self.pack.quests.ids().len();
        self.plan.errand == Some(Errand::Adventure)
            && self.playing() > 0
            && !self.has_strays()
            && self.bands.iter().all(|band| band.have_all_finished(quests))
    }

    /// What has been measured since the last call.
    pub(crate) fn take_sample(&mut self) -> Sample {
        self.gather_strays();
        self.give_up_on_strays(false);
        std::mem::take(&mut self.sample)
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
                    band.enlist(seat, Bot::new(self.mind(number), number));
                    self.sample.bot_joins += 1;
                }
                Err(error) => self.sample.fail(format!("a bot could not join: {error}"), 1),
            }
        }
    }
}
