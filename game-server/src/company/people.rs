//! The characters that are playing, or were a few minutes ago.

use std::{
    collections::{HashMap, VecDeque},
    ops::{Index, IndexMut},
    sync::Arc,
    time::Duration,
};

use protocol::{
    CharacterId, EngineId, PartyId,
    play::{ContactRules, Line, Name, Request},
};
use rustc_hash::FxHashMap;
use store::{GuildId, Sanction};

use super::{allowance::Allowance, invitations::Invited, refusal::Refusal};

/// How long someone who has left is remembered. They keep their place in a party and their spent
/// allowances, and can be reported with what they said.
pub(super) const REMEMBERED: Duration = Duration::from_secs(300);

/// Departures that are remembered. Past this the oldest is forgotten early.
const MOST_DEPARTED: usize = 20_000;

#[derive(Default)]
pub(super) struct Person {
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
    pub(super) waiting: Vec<(Request, Vec<CharacterId>)>,

    pub(super) party: Option<PartyId>,
    pub(super) invitation: Option<Invited>,
    /// Their last few lines, the oldest first.
    pub(super) said: VecDeque<Arc<Line>>,

    pub(super) speech: Allowance,
    pub(super) invitations: Allowance,
    pub(super) reports: Allowance,
    pub(super) deeds: Allowance,
}

impl Person {
    pub(super) fn is_present(&self) -> bool {
        self.world.is_some()
    }

    /// Their guild, if it is known whether they have one.
    pub(super) fn known_guild(&self) -> Result<Option<GuildId>, Refusal> {
        if self.is_known { Ok(self.guild) } else { Err(Refusal::Unread) }
    }
}

/// Indexing is for a character that has just asked for something, or is in a party.
#[derive(Default)]
pub(super) struct People {
    by_character: FxHashMap<CharacterId, Person>,
    /// By [`Name::key_of`]. Players choose these keys, so the hash is the standard, keyed one.
    by_name: HashMap<String, CharacterId>,
    /// The oldest first. Some have come back since.
    departed: VecDeque<(Duration, CharacterId)>,
}

impl People {
    pub(super) fn arrive(&mut self, character: CharacterId, name: String, world: EngineId) {
        self.by_name.insert(Name::key_of(&name), character);
        let person = self.by_character.entry(character).or_default();
        person.name = name;
        person.world = Some(world);
        person.left = None;
    }

    pub(super) fn depart(&mut self, character: CharacterId, now: Duration) {
        let person = &mut self[character];
        person.world = None;
        person.left = Some(now);
        person.waits_until = None;
        person.waiting = Vec::new();
        self.departed.push_back((now, character));
    }

    /// Someone who has been away for long enough to be forgotten.
    pub(super) fn next_overdue(&mut self, now: Duration) -> Option<CharacterId> {
        while let Some(&(left, character)) = self.departed.front()
            && (left + REMEMBERED <= now || self.departed.len() > MOST_DEPARTED)
        {
            self.departed.pop_front();
            if self.get(character).is_some_and(|person| person.left == Some(left)) {
                return Some(character);
            }
        }
        None
    }

    pub(super) fn forget(&mut self, character: CharacterId) -> Option<Person> {
        let person = self.by_character.remove(&character)?;
        // A deleted character's name may have been taken since.
        let key = Name::key_of(&person.name);
        if self.by_name.get(&key) == Some(&character) {
            self.by_name.remove(&key);
        }
        Some(person)
    }

    pub(super) fn get(&self, character: CharacterId) -> Option<&Person> {
        self.by_character.get(&character)
    }

    pub(super) fn get_mut(&mut self, character: CharacterId) -> Option<&mut Person> {
        self.by_character.get_mut(&character)
    }

    pub(super) fn is_present(&self, character: CharacterId) -> bool {
        self.get(character).is_some_and(Person::is_present)
    }

    pub(super) fn those(&self, chosen: impl Fn(&Person) -> bool) -> Vec<CharacterId> {
        let people = self.by_character.iter();
        people.filter(|(_, person)| chosen(person)).map(|(character, _)| *character).collect()
    }

    pub(super) fn named(&self, name: &str) -> Option<CharacterId> {
        self.by_name.get(&Name::key_of(name)).copied()
    }
}

impl Index<CharacterId> for People {
    type Output = Person;

    fn index(&self, character: CharacterId) -> &Person {
        &self.by_character[&character]
    }
}

impl IndexMut<CharacterId> for People {
    fn index_mut(&mut self, character: CharacterId) -> &mut Person {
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
