//! Bots between two worlds: on their way to another, or coming back after theirs was lost.

use std::time::Instant;

use protocol::{
    CharacterId, api,
    calls::{orchestrator::PackHash, world::Crossing},
    limits::BOTS_PER_REQUEST,
};

use super::{Swarm, band::Bot};
use crate::LoadTestError;

pub(super) struct Stray {
    pub(super) bot: Bot,
    pub(super) character: CharacterId,
    pub(super) receipt: api::Receipt,
    /// The pack that it played.
    pub(super) pack: PackHash,
    pub(super) crossing: Option<Crossing>,
    pub(super) since: Instant,
    pub(super) was_kicked: bool,
    /// What counts as its error if it does not get back.
    pub(super) trouble: &'static str,
}

impl Swarm {
    /// Takes bots on to the worlds that they are sent to, and brings back those that lost theirs.
    pub async fn tend(&mut self) {
        self.gather_strays();
        self.give_up_on_strays(false);
        if self.plan.patience.is_some() {
            // Whatever fails here is tried again next time.
            _ = self.fetch_tickets().await;
        }
        let mut arrivals = Vec::new();
        for mut stray in std::mem::take(&mut self.strays) {
            let Some(Crossing { world, ticket }) = stray.crossing.take() else {
                self.strays.push(stray);
                continue;
            };
            match self.band_in(world, arrivals.len()).await {
                Ok(band) => {
                    let connection = self.bands[band].connection.clone();
                    arrivals.push((
                        stray,
                        band,
                        tokio::spawn(async move { connection.attach(ticket).await }),
                    ));
                }
                Err(_) => self.strays.push(stray),
            }
        }
        for (mut stray, band, attaching) in arrivals {
            // It knew the old pack's quests and wares by their positions.
            if std::mem::replace(&mut stray.pack, self.pack.hash()) != self.pack.hash() {
                stray.bot.mind = self.mind(stray.bot.number);
            }
            match attaching.await {
                Ok(Ok(seat)) => self.bands[band].enlist(seat, stray.bot),
                _ => self.strays.push(stray),
            }
        }
    }

    pub(super) fn gather_strays(&mut self) {
        self.bands.retain(|band| {
            let is_lost = band.connection.is_closed();
            self.strays.extend(band.take_strays(is_lost));
            let (measured, receipts) = band.take_records();
            self.sample.merge(&measured);
            self.receipts.extend(receipts.into_iter().filter(|_| self.plan.keeps_receipts));
            !is_lost
        });
    }

    /// Counts the strays that have no way back as errors.
    pub(super) fn give_up_on_strays(&mut self, all: bool) {
        let is_hopeless = |stray: &mut Stray| {
            all || stray.was_kicked
                || stray.crossing.is_none()
                    && self.plan.patience.is_none_or(|patience| stray.since.elapsed() > patience)
        };
        for mut stray in self.strays.extract_if(.., is_hopeless) {
            stray.bot.waits.count_missed_actions(Instant::now(), &mut self.sample);
            self.sample
                .fail(stray.trouble, (stray.crossing.is_none() || stray.bot.is_returning).into());
            self.receipts.extend(self.plan.keeps_receipts.then_some(stray.receipt));
        }
    }

    async fn fetch_tickets(&mut self) -> Result<(), LoadTestError> {
        let lost = self.strays.iter_mut().filter(|stray| stray.crossing.is_none());
        let lost: Vec<_> = lost.take(BOTS_PER_REQUEST).collect();
        if !lost.is_empty() {
            let characters = lost.iter().map(|stray| stray.character.to_string()).collect();
            let request = api::ReturningBots { characters, engine: self.bus.id().to_string() };
            let returns: Vec<api::Bots> = self.client.post("testing/returns", &request).await?;
            for (stray, mut bots) in lost.into_iter().zip(returns) {
                let way = bots.world.parse().ok().zip(bots.tickets.pop());
                stray.crossing = way.map(|(world, ticket)| Crossing { world, ticket });
                stray.bot.is_returning = true;
            }
        }
        Ok(())
    }
}
