//! Players without a picture, many to a link.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{EngineId, Seat, Signed, api, calls::world::Ticket, limits::BOTS_PER_REQUEST};
use replica::{Connection, Replica};
use tokio::task::JoinSet;

use crate::{Client, TestError, results::Sample, tactics::Tactics};

/// Bots that share a link. Each link is sent the regions of all its bots, so in a spread-out field
/// fewer links are cheaper for both ends.
const BOTS_PER_LINK: usize = 1000;

/// Ticks between two beats of a link's thread beyond which the tester was late.
const LATE_BEAT_TICKS: f32 = 1.7;

#[derive(Clone, Debug, Default)]
pub struct SwarmPlan {
    /// `None` is where players start.
    pub zone: Option<u16>,
    /// Bots take these in turn. None means all of the pack's.
    pub classes: Vec<String>,
    pub seed: u64,
}

struct Bot {
    tactics: Tactics,
    joined: Instant,
    kills: u64,
}

/// The bots on one link.
#[derive(Default)]
struct Crew {
    bots: BTreeMap<Seat, Bot>,
    last_beat: Option<Instant>,
    sample: Sample,
}

impl Crew {
    fn play(&mut self, replica: &mut Replica, now: Instant) {
        let (moment, sample) = (replica.moment(now), &mut self.sample);
        let gap = self.last_beat.replace(now).map(|last| now.duration_since(last));
        sample.beats += 1;
        sample.late_beats += u64::from(gap > Some(replica.period().mul_f32(LATE_BEAT_TICKS)));
        self.bots.retain(|seat, bot| {
            let Some((avatar, mirror)) = replica.view_mut(*seat) else { return false };
            if avatar.unseated.is_some() {
                sample.fail("the world ended a bot's session", 1);
                replica.unseat(*seat);
                return false;
            }
            bot.tactics.play(avatar, mirror, moment);
            sample.kills +=
                avatar.hud().kills - std::mem::replace(&mut bot.kills, avatar.hud().kills);
            avatar
                .take_action_delay()
                .into_iter()
                .for_each(|delay| sample.action_ms.record(delay.as_secs_f64() * 1000.0));
            true
        });
    }
}

struct Band {
    connection: Arc<Connection>,
    crew: Arc<Mutex<Crew>>,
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
        }
    }

    pub fn first_problem(&self) -> Option<&str> {
        self.sample.errors.keys().next().map(String::as_str)
    }

    pub(crate) fn playing(&self) -> usize {
        self.bands.iter().map(|band| band.crew.lock().bots.len()).sum()
    }

    /// Brings `count` more bots in, and returns when they are playing.
    pub async fn recruit(&mut self, mut count: usize) -> Result<(), TestError> {
        while count > 0 {
            let band =
                self.bands.iter().position(|band| band.crew.lock().bots.len() < BOTS_PER_LINK);
            let room =
                BOTS_PER_LINK - band.map_or(0, |band| self.bands[band].crew.lock().bots.len());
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
                    self.open_band(
                        world
                            .parse()
                            .map_err(|_| TestError::Stream("the server named no world".into()))?,
                    )
                    .await?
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
        for Band { connection, crew } in &self.bands {
            for (seat, _) in crew.lock().bots.extract_if(.., |_, bot| bot.joined.elapsed() >= stay)
            {
                let connection = connection.clone();
                leaving.spawn(async move { connection.detach(seat, true).await });
            }
        }
        leaving.join_all().await.len()
    }

    /// What has been measured since the last call.
    pub(crate) fn take_sample(&mut self) -> Sample {
        let mut sample = std::mem::take(&mut self.sample);
        self.bands.retain(|Band { connection, crew }| {
            let mut crew = crew.lock();
            sample.merge(&std::mem::take(&mut crew.sample));
            if connection.is_closed() {
                sample.fail("a bot lost its link to the world", crew.bots.len() as u64);
            }
            !connection.is_closed()
        });
        sample
    }

    async fn open_band(&mut self, world: EngineId) -> Result<usize, TestError> {
        let crew = Arc::<Mutex<Crew>>::default();
        let piloted = crew.clone();
        let connection =
            Connection::open(&self.bus, world, self.pack.clone(), move |replica, now| {
                piloted.lock().play(replica, now)
            });
        self.bands.push(Band { connection: Arc::new(connection.await?), crew });
        Ok(self.bands.len() - 1)
    }

    async fn seat(&mut self, band: usize, tickets: Vec<Signed<Ticket>>) {
        let Band { connection, crew } = &self.bands[band];
        let attach = |(ticket, number): (_, u64)| {
            let connection = connection.clone();
            async move { (number, connection.attach(ticket).await) }
        };
        let attaching: JoinSet<_> = tickets.into_iter().zip(self.recruited..).map(attach).collect();
        self.recruited += attaching.len() as u64;
        for (number, outcome) in attaching.join_all().await {
            match outcome {
                Ok(seat) => {
                    let tactics =
                        Tactics::new(self.plan.seed.wrapping_mul(1 << 32).wrapping_add(number));
                    crew.lock()
                        .bots
                        .insert(seat, Bot { tactics, joined: Instant::now(), kills: 0 });
                    self.sample.bot_joins += 1;
                }
                Err(error) => self.sample.fail(format!("a bot could not join: {error}"), 1),
            }
        }
    }
}
