//! The updates that wait for each world to fetch them.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use protocol::{
    CharacterId, EngineId, PartyId,
    calls::{social::SocialUpdate, world::ServerMessage},
    limits::NAME_BYTES,
    play::{ChatMessage, SocialStatus},
};
use rustc_hash::FxHashSet;

/// How long a world may go without fetching before it counts as gone. One that lives fetches
/// every second.
pub(super) const WORLD_TIMEOUT: Duration = Duration::from_secs(30);

/// Bytes of chat that may wait for a world. Past this the oldest message is dropped.
pub(super) const WAITING_BYTES: usize = 16 << 20;

/// Changes to parties, mutes and ignoring that may wait for a world. None can be dropped, so one with
/// more counts as gone.
const WAITING_RELIABLE: usize = 1 << 18;

/// Bytes after which an answer ends, which keeps it well within a bus message.
const ANSWER_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Mailbox {
    fetched: Duration,
    /// Updates that the rules of the game follow.
    reliable: VecDeque<SocialUpdate>,
    /// Those whose social status has changed. It is built when fetched, so changes coalesce.
    stale: FxHashSet<CharacterId>,
    chat: VecDeque<SocialUpdate>,
    chat_bytes: usize,
}

#[derive(Default)]
pub(super) struct Outbox(BTreeMap<EngineId, Mailbox>);

impl Outbox {
    /// Starts keeping updates for `world`, if that is not done yet.
    pub(super) fn open(&mut self, world: EngineId, now: Duration) {
        self.0.entry(world).or_insert_with(|| Mailbox { fetched: now, ..Mailbox::default() });
    }

    /// The same, beginning with a request to introduce itself and with `parties`.
    pub(super) fn register_world(
        &mut self,
        world: EngineId,
        now: Duration,
        parties: impl Iterator<Item = SocialUpdate>,
    ) {
        if !self.0.contains_key(&world) {
            self.open(world, now);
            let opening = [SocialUpdate::Introduce].into_iter().chain(parties);
            self.0.entry(world).and_modify(|mailbox| mailbox.reliable.extend(opening));
        }
    }

    pub(super) fn send_chat(
        &mut self,
        world: EngineId,
        to: Vec<CharacterId>,
        chat: Arc<ChatMessage>,
    ) {
        let Some(mailbox) = self.0.get_mut(&world) else { return };
        let update = SocialUpdate::Tell { to, message: ServerMessage::Chat(chat) };
        mailbox.chat_bytes += bytes(&update);
        mailbox.chat.push_back(update);
        while mailbox.chat_bytes > WAITING_BYTES && mailbox.next_chat().is_some() {}
    }

    pub(super) fn send_social(&mut self, world: EngineId, to: CharacterId) {
        self.0.entry(world).and_modify(|mailbox| _ = mailbox.stale.insert(to));
    }

    pub(super) fn send_reliably(&mut self, world: EngineId, update: SocialUpdate) {
        self.0.entry(world).and_modify(|mailbox| mailbox.reliable.push_back(update));
    }

    /// Every world is told, since one that a member has left must hear the party's end too.
    pub(super) fn send_party(&mut self, party: PartyId, members: &[CharacterId]) {
        for mailbox in self.0.values_mut() {
            mailbox.reliable.push_back(SocialUpdate::Party { party, members: members.to_vec() });
        }
    }

    /// What waits for `world`, as far as it fits one answer.
    pub(super) fn fetch(
        &mut self,
        world: EngineId,
        now: Duration,
        social_of: impl Fn(CharacterId) -> Option<SocialStatus>,
    ) -> Vec<SocialUpdate> {
        let Some(mailbox) = self.0.get_mut(&world) else { return Vec::new() };
        mailbox.fetched = now;
        let mut updates = Vec::new();
        // Each kind has a share of its own, so that a flood of one holds up no other.
        let mut take = |source: &mut dyn Iterator<Item = SocialUpdate>| {
            let mut taken = 0;
            while taken < ANSWER_BYTES / 3
                && let Some(update) = source.next()
            {
                taken += bytes(&update);
                updates.push(update);
            }
        };
        take(&mut std::iter::from_fn(|| mailbox.reliable.pop_front()));
        take(&mut mailbox.stale.extract_if(|_| true).filter_map(|to| {
            let message = ServerMessage::Social(social_of(to)?.into());
            Some(SocialUpdate::Tell { to: vec![to], message })
        }));
        take(&mut std::iter::from_fn(|| mailbox.next_chat()));
        updates
    }

    /// Counts no world as late, after a time in which none could have been heard.
    pub(super) fn reset_timeouts(&mut self, now: Duration) {
        self.0.values_mut().for_each(|mailbox| mailbox.fetched = now);
    }

    /// Drops all that waits for the worlds that are gone, and names them.
    pub(super) fn close_abandoned(&mut self, now: Duration) -> Vec<EngineId> {
        let abandoned = self.0.extract_if(.., |_, mailbox| {
            mailbox.fetched + WORLD_TIMEOUT <= now || mailbox.reliable.len() > WAITING_RELIABLE
        });
        abandoned.map(|(world, _)| world).collect()
    }
}

impl Mailbox {
    fn next_chat(&mut self) -> Option<SocialUpdate> {
        self.chat.pop_front().inspect(|chat| self.chat_bytes -= bytes(chat))
    }
}

/// No less than an update takes on the bus.
fn bytes(update: &SocialUpdate) -> usize {
    const ENVELOPE: usize = 256;
    const ID: usize = 9;
    const MEMBER: usize = NAME_BYTES + 32;
    let content = match update {
        SocialUpdate::Party { members, .. } => members.len() * ID,
        SocialUpdate::Contact { rules, .. } => rules.ignored.len() * ID,
        SocialUpdate::Tell { to, message: ServerMessage::Chat(chat) } => {
            to.len() * ID + chat.text.len()
        }
        SocialUpdate::Tell { message: ServerMessage::Social(status), .. } => {
            let guild = status.guild.as_ref().map_or(0, |guild| guild.members.len());
            (status.party.len() + status.ignored.len() + guild) * MEMBER
        }
        SocialUpdate::Tell { .. } | SocialUpdate::Introduce => 0,
    };
    ENVELOPE + content
}
