//! The bots on one link: playing them, and noting what the world confirms as stored.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{EngineId, Seat, api::Receipt, play::Command};
use replica::{Avatar, ConnectError, Replica, ReplicaConnection, ZoneReplica};
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::{
    bot::{Bot, DetachedBot, receipt},
    latency::UNCONFIRMED,
};
use crate::results::PlayerStats;

/// Bots that share a link. Each link is sent the regions of all its bots, so in a spread-out field
/// fewer links are cheaper for both ends.
pub(super) const BOTS_PER_LINK: usize = 1000;

/// Ticks between two rounds of inputs beyond which the tester was late.
const LATE_ROUND_TICKS: f32 = 1.7;

struct OutgoingCommand {
    seat: Seat,
    id: u32,
    command: Command,
}

#[derive(Default)]
struct GroupState {
    bots: BTreeMap<Seat, Bot>,
    /// The test is over, and they only wait for their last answers.
    is_finishing: bool,
    last_round: Option<Instant>,
    stats: PlayerStats,
    /// Those of bots that have left.
    receipts: Vec<Receipt>,
}

impl GroupState {
    fn play(&mut self, replica: &mut Replica, now: Instant, outbox: &Sender<OutgoingCommand>) {
        let time = replica.tick_time(now);
        let stats = &mut self.stats;
        let gap = self.last_round.replace(now).map(|last| now.duration_since(last));
        stats.beats += 1;
        stats.late_beats += u64::from(gap > Some(replica.period().mul_f32(LATE_ROUND_TICKS)));
        for (seat, bot) in &mut self.bots {
            let Some((avatar, zone)) = replica.at_seat_mut(*seat) else { continue };
            bot.count_progress(avatar, stats);
            bot.latency.note_actions(avatar.action_delays(), avatar.is_input_stalled(), now, stats);
            bot.latency.note_hud(avatar.hud(), now, stats);
            bot.latency.note_saving(avatar, now, stats);
            if self.is_finishing {
                avatar.heading = Default::default();
                avatar.action = None;
            } else if let Some((id, command)) = bot.ai.play(avatar, zone, time) {
                bot.latency.send_command(id, now);
                // A command that finds no room is lost, which its bot finds out by waiting.
                _ = outbox.try_send(OutgoingCommand { seat: *seat, id, command });
            }
        }
    }
}

pub(super) struct BotGroup {
    pub(super) connection: Arc<ReplicaConnection>,
    /// The link's thread locks the replica first, so all who need both must.
    state: Arc<Mutex<GroupState>>,
}

impl BotGroup {
    pub(super) async fn open(
        bus: &Bus,
        world: EngineId,
        pack: Arc<Pack>,
    ) -> Result<Self, ConnectError> {
        let state = Arc::new(Mutex::new(GroupState::default()));
        let (outbox, commands) = mpsc::channel(BOTS_PER_LINK);
        let shared = state.clone();
        let connection = ReplicaConnection::open(bus, world, pack, move |replica, now| {
            shared.lock().play(replica, now, &outbox)
        });
        let connection = Arc::new(connection.await?);
        tokio::spawn(deliver(commands, Arc::downgrade(&connection)));
        Ok(Self { connection, state })
    }

    pub(super) fn size(&self) -> usize {
        self.state.lock().bots.len()
    }

    pub(super) fn add(&self, seat: Seat, bot: Bot) {
        let mut state = self.state.lock();
        state.stats.counts.returns += u64::from(bot.is_returning);
        state.bots.insert(seat, Bot { is_returning: false, ..bot });
    }

    /// Has the bots ask for nothing more, and says whether all that they have asked is answered.
    pub(super) fn finish(&self) -> bool {
        let replica = self.connection.replica();
        let mut state = self.state.lock();
        state.is_finishing = true;
        state.bots.iter().all(|(seat, bot)| {
            replica.at_seat(*seat).is_none_or(|(avatar, _)| {
                avatar.unanswered_actions().next().is_none()
                    && avatar.action_delays().is_empty()
                    && !bot.latency.has_commands()
                    && !avatar.hud().saving
            })
        })
    }

    /// Counts all that the bots still wait for as never answered, which is an error.
    pub(super) fn fail_unanswered(&self) {
        let replica = self.connection.replica();
        let mut state = self.state.lock();
        let GroupState { bots, stats, .. } = &mut *state;
        let now = Instant::now();
        for (seat, bot) in bots {
            let Some((avatar, _)) = replica.at_seat(*seat) else { continue };
            let actions = avatar.unanswered_actions().count() as u64;
            stats.fail("the world never answered a bot's action", actions);
            stats.fail(UNCONFIRMED, u64::from(bot.latency.has_commands() || avatar.hud().saving));
            bot.latency.lose_world(avatar, now, stats);
            bot.latency.count_missed_actions(now, stats);
        }
    }

    /// Stops playing the bots whose seats are of no more use, which is all once the link `is_lost`.
    pub(super) fn take_detached(&self, is_lost: bool) -> Vec<DetachedBot> {
        let mut replica = self.connection.replica();
        let mut state = self.state.lock();
        let GroupState { bots, stats, .. } = &mut *state;
        let error = if is_lost {
            "a bot lost its link to the world"
        } else {
            "the world ended a bot's session"
        };
        let mut detached = Vec::new();
        let has_left = |(avatar, _): (&Avatar, &ZoneReplica)| {
            is_lost || avatar.unseated.is_some() || avatar.handoff.is_some()
        };
        let gone = bots.extract_if(.., |seat, _| replica.at_seat(*seat).is_some_and(has_left));
        for (seat, bot) in gone.collect::<Vec<_>>() {
            let Some((avatar, _)) = replica.at_seat(seat) else { continue };
            detached.push(bot.detach(avatar, error, stats));
            replica.remove_seat(seat);
        }
        detached
    }

    pub(super) fn have_all_finished(&self, quests: usize) -> bool {
        self.state.lock().bots.values().all(|bot| bot.sheet.finished_quests.len() == quests)
    }

    /// Stops playing the bots that have played for `play_time` or longer, and gives their seats.
    pub(super) fn release(&self, play_time: Duration) -> Vec<Seat> {
        let replica = self.connection.replica();
        let mut state = self.state.lock();
        let GroupState { bots, stats, receipts, is_finishing, .. } = &mut *state;
        let mut seats = Vec::new();
        for (seat, mut bot) in bots.extract_if(.., |_, bot| bot.joined.elapsed() >= play_time) {
            if let Some((avatar, _)) = replica.at_seat(seat) {
                bot.count_progress(avatar, stats);
                // One whose session ends in the middle of a stall has waited for this long at least.
                if avatar.is_input_stalled() && !*is_finishing {
                    bot.latency.lose_world(avatar, Instant::now(), stats);
                    bot.latency.count_missed_actions(Instant::now(), stats);
                }
                receipts.push(receipt(avatar));
            }
            seats.push(seat);
        }
        seats
    }

    /// What has been measured since the last call, and the receipts of those who have left since.
    pub(super) fn take_records(&self) -> (PlayerStats, Vec<Receipt>) {
        let mut state = self.state.lock();
        (std::mem::take(&mut state.stats), std::mem::take(&mut state.receipts))
    }
}

/// Takes commands to the world until the link closes. No bot's waits for another's.
async fn deliver(mut commands: Receiver<OutgoingCommand>, connection: Weak<ReplicaConnection>) {
    while let Some(OutgoingCommand { seat, id, command }) = commands.recv().await
        && let Some(connection) = connection.upgrade()
    {
        tokio::spawn(async move { connection.submit(seat, id, command).await });
    }
}
