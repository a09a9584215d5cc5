//! The characters that are playing, or were a few minutes ago.

use std::{
    collections::{HashMap, VecDeque},
    ops::{Index, IndexMut},
    sync::Arc,
    time::Duration,
};

use protocol::{
    CharacterId, EngineId, PartyId, RateLimiter,
    play::{ChatMessage, ContactRules, Invitation, Name, SocialRequest},
};
use rustc_hash::FxHashMap;
use store::{GuildId, Sanction};

use super::error::{SocialError, SocialResult};

/// How long someone who has left is remembered. They stay in their party, keep their
/// rate limits, and can be reported with what they said.
pub(super) const REMEMBERED: Duration = Duration::from_secs(300);

/// Departures that are remembered. Past this the oldest is forgotten early.
const MOST_DEPARTED: usize = 20_000;

#[derive(Default)]
pub(super) struct SocialPlayer {
    pub(super) name: String,
    /// `None` while they are away.
    pub(super) world: Option<EngineId>,
    left: Option<Duration>,

    /// Whether the mute, the guild and whom they ignore have been read from the database.
    pub(super) is_known: bool,
    pub(super) mute: Option<Sanction>,
    pub(super) ignored: Vec<(CharacterId, String)>,
    /// What those two come to just now.
    pub(super) contact: ContactRules,
    pub(super) guild: Option<GuildId>,
    /// Until when their requests wait for those to be read afresh.
    pub(super) waits_until: Option<Duration>,
    /// Each with its audience, the oldest first.
    pub(super) waiting: Vec<(SocialRequest, Vec<CharacterId>)>,

    pub(super) party: Option<PartyId>,
    pub(super) invitation: Option<PendingInvitation>,
    /// Their last few messages, the oldest first.
    pub(super) said: VecDeque<Arc<ChatMessage>>,

    pub(super) speech: RateLimiter,
    pub(super) invitations: RateLimiter,
    pub(super) reports: RateLimiter,
    pub(super) writes: RateLimiter,
}

impl SocialPlayer {
    pub(super) fn is_present(&self) -> bool {
        self.world.is_some()
    }

    /// Their guild, if it is known whether they have one.
    pub(super) fn known_guild(&self) -> SocialResult<Option<GuildId>> {
        if self.is_known { Ok(self.guild) } else { Err(SocialError::Unread) }
    }
}

/// Indexing is for a character that has just asked for something, or is in a party.
#[derive(Default)]
pub(super) struct Players {
    by_character: FxHashMap<CharacterId, SocialPlayer>,
    /// By [`Name::key_of`]. Players choose these keys, so the hash is the standard, keyed one.
    by_name: HashMap<String, CharacterId>,
    /// The oldest first. Some have come back since.
    departed: VecDeque<(Duration, CharacterId)>,
}

impl Players {
    pub(super) fn arrive(&mut self, character: CharacterId, name: String, world: EngineId) {
        self.by_name.insert(Name::key_of(&name), character);
        let player = self.by_character.entry(character).or_default();
        player.name = name;
        player.world = Some(world);
        player.left = None;
    }

    pub(super) fn depart(&mut self, character: CharacterId, now: Duration) {
        let player = &mut self[character];
        player.world = None;
        player.left = Some(now);
        player.waits_until = None;
        player.waiting = Vec::new();
        self.departed.push_back((now, character));
    }

    /// Someone who has been away for long enough to be forgotten.
    pub(super) fn next_overdue(&mut self, now: Duration) -> Option<CharacterId> {
        while let Some(&(left, character)) = self.departed.front()
            && (left + REMEMBERED <= now || self.departed.len() > MOST_DEPARTED)
        {
            self.departed.pop_front();
            if self.get(character).is_some_and(|player| player.left == Some(left)) {
                return Some(character);
            }
        }
        None
    }

    pub(super) fn forget(&mut self, character: CharacterId) -> Option<SocialPlayer> {
        let player = self.by_character.remove(&character)?;
        // A deleted character's name may have been taken since.
        let key = Name::key_of(&player.name);
        if self.by_name.get(&key) == Some(&character) {
            self.by_name.remove(&key);
        }
        Some(player)
    }

    pub(super) fn get(&self, character: CharacterId) -> Option<&SocialPlayer> {
        self.by_character.get(&character)
    }

    pub(super) fn get_mut(&mut self, character: CharacterId) -> Option<&mut SocialPlayer> {
        self.by_character.get_mut(&character)
    }

    pub(super) fn is_present(&self, character: CharacterId) -> bool {
        self.get(character).is_some_and(SocialPlayer::is_present)
    }

    pub(super) fn matching(&self, chosen: impl Fn(&SocialPlayer) -> bool) -> Vec<CharacterId> {
        let players = self.by_character.iter();
        players.filter(|(_, player)| chosen(player)).map(|(character, _)| *character).collect()
    }

    pub(super) fn named(&self, name: &str) -> Option<CharacterId> {
        self.by_name.get(&Name::key_of(name)).copied()
    }
}

impl Index<CharacterId> for Players {
    type Output = SocialPlayer;

    fn index(&self, character: CharacterId) -> &SocialPlayer {
        &self.by_character[&character]
    }
}

impl IndexMut<CharacterId> for Players {
    fn index_mut(&mut self, character: CharacterId) -> &mut SocialPlayer {
        self.get_mut(character).expect("the character is remembered")
    }
}

/// The entry of `list` that a player means by `name`.
pub(super) fn find_named<'a>(
    list: &'a [(CharacterId, String)],
    name: &str,
) -> Option<&'a (CharacterId, String)> {
    let key = Name::key_of(name);
    list.iter().find(|(_, listed)| Name::key_of(listed) == key)
}

pub(super) struct PendingInvitation {
    pub(super) host: CharacterId,
    /// `None` is the host's party, which may begin with this.
    pub(super) guild: Option<GuildId>,
    pub(super) expires: Duration,
    pub(super) shown: Invitation,
}
