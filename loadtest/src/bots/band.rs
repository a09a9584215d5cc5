//! The bots on one link: playing them, and noting what they are told is stored.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use bot_ai::Mind;
use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{
    EngineId, Seat,
    api::Receipt,
    play::{Command, Sheet},
};
use replica::{Avatar, ConnectError, Connection, Replica};
use tokio::sync::mpsc;

use super::{
    BOTS_PER_LINK,
    strays::Stray,
    waits::{UNCONFIRMED, Waits},
};
use crate::results::Sample;

/// Ticks between two beats of a link's thread beyond which the tester was late.
const LATE_BEAT_TICKS: f32 = 1.7;

/// A command with its sender and its id.
type Letter = (Seat, u32, Command);

pub(super) struct Bot {
    pub(super) mind: Mind,
    /// Counts a test's bots from 0.
    pub(super) number: u64,
    pub(super) waits: Waits,
    joined: Instant,
    /// The last sheet that was counted.
    sheet: Arc<Sheet>,
    has_had_party: bool,
    pub(super) is_returning: bool,
}

impl Bot {
    pub(super) fn new(mind: Mind, number: u64) -> Self {
        Self {
            mind,
            number,
            waits: Waits::new(Instant::now()),
            joined: Instant::now(),
            sheet: Arc::default(),
            has_had_party: false,
            is_returning: false,
        }
    }

    fn stray(mut self, avatar: &Avatar, trouble: &'static str, sample: &mut Sample) -> Stray {
        // A sheet that came after the last beat is the one that a crash is likeliest to lose.
        self.tally(avatar, sample);
        match avatar.crossing {
            Some(_) => self.waits.cross(),
            None => self.waits.lose_world(avatar.unanswered_actions(), Instant::now(), sample),
        }
        let character = avatar.attached.character;
        let crossing = avatar.crossing.clone();
        Stray {
            bot: self,
            character,
            receipt: receipt(avatar),
            pack: avatar.layout.pack().hash(),
            crossing,
            since: Instant::now(),
            was_kicked: avatar.unseated == Some(protocol::calls::world::Unseated::Kicked),
            trouble,
        }
    }

    /// Counts what has been confirmed as stored since the last call.
    #[inline]
    fn tally(&mut self, avatar: &Avatar, sample: &mut Sample) {
        let now = avatar.sheet();
        if !Arc::ptr_eq(&self.sheet, now) {
            let before = std::mem::replace(&mut self.sheet, now.clone());
            sample.kills += now.kills.saturating_sub(before.kills);
            sample.trade_sides += now.trades.saturating_sub(before.trades);
            sample.quests +=
                now.finished_quests.len().saturating_sub(before.finished_quests.len()) as u64;
            if avatar.hud().party.is_some() && !std::mem::replace(&mut self.has_had_party, true) {
                sample.party_joins += 1;
            }
        }
    }
}

#[derive(Default)]
struct Crew {
    bots: BTreeMap<Seat, Bot>,
    /// How long a command may take.
    answer_limit: Duration,
    /// The test is over, and they only wait for their last answers.
    is_winding_up: bool,
    last_beat: Option<Instant>,
    sample: Sample,
    /// Those of bots that have left.
    receipts: Vec<Receipt>,
}

impl Crew {
    fn play(&mut self, replica: &mut Replica, now: Instant, outbox: &mpsc::Sender<Letter>) {
        let moment = replica.moment(now);
        let sample = &mut self.sample;
        let gap = self.last_beat.replace(now).map(|last| now.duration_since(last));
        sample.beats += 1;
        sample.late_beats += u64::from(gap > Some(replica.period().mul_f32(LATE_BEAT_TICKS)));
        for (seat, bot) in &mut self.bots {
            let Some((avatar, mirror)) = replica.view_mut(*seat) else { continue };
            bot.tally(avatar, sample);
            bot.waits.note_actions(avatar.action_delays(), avatar.is_held_up(), now, sample);
            bot.waits.note_hud(avatar.hud(), self.answer_limit, now, sample);
            let revision = avatar.sheet().revision;
            bot.waits.note_saving(avatar.hud().saving, revision, self.answer_limit, now, sample);
            if self.is_winding_up {
                (avatar.heading, avatar.action) = Default::default();
            } else if let Some((id, command)) = bot.mind.play(avatar, mirror, moment) {
                bot.waits.send_command(id, now);
                // A command that finds no room is lost, which its bot finds out by waiting.
                _ = outbox.try_send((*seat, id, command));
            }
        }
    }
}

pub(super) struct Band {
    pub(super) connection: Arc<Connection>,
    /// The link's thread locks the replica first, so all who need both must.
    crew: Arc<Mutex<Crew>>,
}

impl Band {
    pub(super) async fn open(
        bus: &Bus,
        world: EngineId,
        pack: Arc<Pack>,
        answer_limit: Duration,
    ) -> Result<Self, ConnectError> {
        let crew = Arc::new(Mutex::new(Crew { answer_limit, ..Crew::default() }));
        let (outbox, letters) = mpsc::channel(BOTS_PER_LINK);
        let piloted = crew.clone();
        let connection = Connection::open(bus, world, pack, move |replica, now| {
            piloted.lock().play(replica, now, &outbox)
        });
        let connection = Arc::new(connection.await?);
        tokio::spawn(deliver(letters, Arc::downgrade(&connection)));
        Ok(Self { connection, crew })
    }

    pub(super) fn size(&self) -> usize {
        self.crew.lock().bots.len()
    }

    pub(super) fn enlist(&self, seat: Seat, bot: Bot) {
        let mut crew = self.crew.lock();
        crew.sample.returns += u64::from(bot.is_returning);
        crew.bots.insert(seat, Bot { is_returning: false, ..bot });
    }

    /// Has the bots ask for nothing more, and says whether all that they have asked is answered.
    pub(super) fn wind_up(&self) -> bool {
        let replica = self.connection.replica();
        let mut crew = self.crew.lock();
        crew.is_winding_up = true;
        crew.bots.iter().all(|(seat, bot)| {
            replica.view(*seat).is_none_or(|(avatar, _)| {
                avatar.unanswered_actions().next().is_none()
                    && avatar.action_delays().is_empty()
                    && !bot.waits.has_commands()
                    && !avatar.hud().saving
            })
        })
    }

    /// Counts all that the bots still wait for as never answered, which is an error.
    pub(super) fn abandon_waits(&self) {
        let replica = self.connection.replica();
        let mut crew = self.crew.lock();
        let Crew { bots, sample, .. } = &mut *crew;
        let now = Instant::now();
        for (seat, bot) in bots {
            let Some((avatar, _)) = replica.view(*seat) else { continue };
            let actions = avatar.unanswered_actions().count() as u64;
            sample.fail("the world never answered a bot's action", actions);
            sample.fail(UNCONFIRMED, u64::from(bot.waits.has_commands() || avatar.hud().saving));
            bot.waits.lose_world(avatar.unanswered_actions(), now, sample);
            bot.waits.count_missed_actions(now, sample);
        }
    }

    /// Stops playing the bots whose seats are of no more use, which is all once the link `is_lost`.
    pub(super) fn take_strays(&self, is_lost: bool) -> Vec<Stray> {
        let mut replica = self.connection.replica();
        let mut crew = self.crew.lock();
        let Crew { bots, sample, .. } = &mut *crew;
        let has_left =
            |avatar: &Avatar| is_lost || avatar.unseated.is_some() || avatar.crossing.is_some();
        let gone: Vec<_> = bots
            .extract_if(.., |seat, _| {
                replica.view(*seat).is_some_and(|(avatar, _)| has_left(avatar))
            })
            .collect();
        let trouble = if is_lost {
            "a bot lost its link to the world"
        } else {
            "the world ended a bot's session"
        };
        let stray = |(seat, bot): (Seat, Bot)| {
            let stray = bot.stray(replica.view(seat)?.0, trouble, sample);
            replica.unseat(seat);
            Some(stray)
        };
        gone.into_iter().filter_map(stray).collect()
    }

    pub(super) fn have_all_finished(&self, quests: usize) -> bool {
        self.crew.lock().bots.values().all(|bot| bot.sheet.finished_quests.len() == quests)
    }

    /// Stops playing the bots that have played for `stay` or longer, and gives their seats.
    pub(super) fn release(&self, stay: Duration) -> Vec<Seat> {
        let replica = self.connection.replica();
        let mut crew = self.crew.lock();
        let Crew { bots, sample, receipts, is_winding_up, .. } = &mut *crew;
        let mut seats = Vec::new();
        for (seat, mut bot) in bots.extract_if(.., |_, bot| bot.joined.elapsed() >= stay) {
            if let Some((avatar, _)) = replica.view(seat) {
                bot.tally(avatar, sample);
                // One whose stay ends in the middle of a stall has waited for this long at least.
                if avatar.is_held_up() && !*is_winding_up {
                    bot.waits.lose_world(avatar.unanswered_actions(), Instant::now(), sample);
                    bot.waits.count_missed_actions(Instant::now(), sample);
                }
                receipts.push(receipt(avatar));
            }
            seats.push(seat);
        }
        seats
    }

    /// What has been measured since the last call, and the receipts of those who have left since.
    pub(super) fn take_records(&self) -> (Sample, Vec<Receipt>) {
        let mut crew = self.crew.lock();
        (std::mem::take(&mut crew.sample), std::mem::take(&mut crew.receipts))
    }
}

/// Takes commands to the world until the link closes. No bot's waits for another's.
async fn deliver(mut letters: mpsc::Receiver<Letter>, connection: Weak<Connection>) {
    while let Some((seat, id, command)) = letters.recv().await
        && let Some(connection) = connection.upgrade()
    {
        tokio::spawn(async move { connection.submit(seat, id, command).await });
    }
}

fn receipt(avatar: &Avatar) -> Receipt {
    let sheet = avatar.sheet();
    let kinds = avatar.layout.pack().items.ids();
    let worn = sheet.gear.into_iter().flatten().map(|item| (item, 1));
    let mut items = BTreeMap::new();
    for (item, count) in sheet.bag.iter().map(|stack| (stack.item, stack.count)).chain(worn) {
        *items.entry(kinds[usize::from(item)].clone()).or_default() += count;
    }
    Receipt {
        character: avatar.attached.character.to_string(),
        revision: sheet.revision,
        gold: sheet.gold,
        experience: sheet.experience,
        trades: sheet.trades,
        items,
    }
}
