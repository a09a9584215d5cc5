//! Bots between two worlds: in a zone hand-off, or reconnecting after theirs was lost.

use std::time::Instant;

use protocol::{api, limits::BOTS_PER_REQUEST, ticket::Handoff};

use super::{Swarm, bot::DetachedBot};
use crate::error::Result;

impl Swarm {
    /// Takes bots on to the worlds that they are sent to, and brings back those that lost theirs.
    pub async fn reconnect_bots(&mut self) {
        self.collect_detached();
        self.expire_detached(false);
        if self.plan.reconnect_timeout.is_some() {
            // Whatever fails here is tried again next time.
            _ = self.fetch_tickets().await;
        }
        let mut arrivals = Vec::new();
        for mut detached in std::mem::take(&mut self.detached) {
            let Some(Handoff { world, ticket }) = detached.handoff.take() else {
                self.detached.push(detached);
                continue;
            };
            match self.group_in(world, arrivals.len()).await {
                Ok(group) => {
                    let connection = self.groups[group].connection.clone();
                    let attaching = tokio::spawn(async move { connection.attach(ticket).await });
                    arrivals.push((detached, group, attaching));
                }
                Err(_) => self.detached.push(detached),
            }
        }
        for (mut detached, group, attaching) in arrivals {
            // It knew the old pack's quests and wares by their positions.
            if std::mem::replace(&mut detached.pack, self.pack.hash()) != self.pack.hash() {
                detached.bot.ai = self.new_ai(detached.bot.number);
            }
            match attaching.await {
                Ok(Ok(seat)) => self.groups[group].add(seat, detached.bot),
                _ => self.detached.push(detached),
            }
        }
    }

    pub(super) fn collect_detached(&mut self) {
        self.groups.retain(|group| {
            let is_lost = group.connection.is_closed();
            self.detached.extend(group.take_detached(is_lost));
            let (measured, receipts) = group.take_records();
            self.stats.merge(&measured);
            self.receipts.extend(receipts.into_iter().filter(|_| self.plan.keeps_receipts));
            !is_lost
        });
    }

    /// Counts the detached bots that have no way back as errors.
    pub(super) fn expire_detached(&mut self, all: bool) {
        let timeout = self.plan.reconnect_timeout;
        let is_hopeless = |detached: &mut DetachedBot| {
            let is_late = timeout.is_none_or(|timeout| detached.since.elapsed() > timeout);
            all || detached.was_kicked || (detached.handoff.is_none() && is_late)
        };
        for mut detached in self.detached.extract_if(.., is_hopeless) {
            detached.bot.latency.count_missed_actions(Instant::now(), &mut self.stats);
            let has_failed = detached.handoff.is_none() || detached.bot.is_returning;
            self.stats.fail(detached.error, has_failed.into());
            self.receipts.extend(self.plan.keeps_receipts.then_some(detached.receipt));
        }
    }

    async fn fetch_tickets(&mut self) -> Result<()> {
        let lost = self.detached.iter_mut().filter(|detached| detached.handoff.is_none());
        let lost: Vec<_> = lost.take(BOTS_PER_REQUEST).collect();
        if !lost.is_empty() {
            let characters = lost.iter().map(|detached| detached.character.to_string()).collect();
            let request = api::ReturningBots { characters, engine: self.bus.id().to_string() };
            let returns: Vec<api::Bots> = self.client.post("testing/returns", &request).await?;
            for (detached, mut bots) in lost.into_iter().zip(returns) {
                let route = bots.world.parse().ok().zip(bots.tickets.pop());
                detached.handoff = route.map(|(world, ticket)| Handoff { world, ticket });
                detached.bot.is_returning = true;
            }
        }
        Ok(())
    }
}
