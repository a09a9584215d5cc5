//! `pack.toml`: the game's name and general rules.

use std::{collections::BTreeMap, time::Duration};

use itertools::iproduct;
use navigation::Agent;
use protocol::{
    limits::{KINDS, NAME_BYTES},
    play::Name,
};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{
    AnimationName, Catalog, Item, Models, Problem, Ref, Reward, Sound, TomlDocument, Zone,
    check::Checker,
};

/// The newest layout of a pack's files that this program reads.
const FORMAT: u32 = 2;

const MAX_LEVEL: usize = 100;

/// Words in one list of guests' names. Every pair of them is checked at each start.
const MAX_WORDS: usize = 200;

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameRules {
    #[serde(rename = "format")]
    _format: u32,
    pub name: String,
    pub start_zone: Ref<Zone>,
    /// How long a player stays dead.
    #[serde(with = "humantime_serde")]
    pub respawn: Duration,
    /// How long after the last hit a character counts as fighting.
    #[serde(with = "humantime_serde")]
    pub combat_timeout: Duration,
    /// The share of its health that a character regains in a second when not fighting.
    pub regeneration: f32,
    /// A guest's name is one word from each list.
    pub guest_names: [Vec<String>; 2],
    pub hurt_sound: Option<Ref<Sound>>,
    pub death_sound: Option<Ref<Sound>>,
    /// The total experience at which level 2 begins, then level 3, and so on.
    #[serde(default)]
    pub levels: Vec<u64>,
    #[serde_inline_default(20)]
    pub bag_slots: usize,
    #[serde_inline_default(Duration::from_secs(15))]
    #[serde(with = "humantime_serde")]
    pub potion_cooldown: Duration,
    /// The share of an item's price that a vendor pays for it.
    #[serde_inline_default(0.25)]
    pub sell_share: f32,
    /// What a new character is given.
    #[serde(default)]
    pub start: Reward,
    pub(crate) walking: Option<Agent>,
    /// From one sunrise to the next.
    #[serde_inline_default(Duration::from_secs(2 * 3600))]
    #[serde(with = "humantime_serde")]
    pub day: Duration,
    /// By the word that a player types after a slash.
    #[serde(default)]
    pub emotes: BTreeMap<String, AnimationName>,
}

/// A pack's format. One that is unknown is refused before its files are misread.
pub(crate) fn read_format(document: &TomlDocument) -> Result<u32, Problem> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    match document.parse() {
        Ok(Header { format }) if !(1..=FORMAT).contains(&format) => {
            let message =
                format!("the pack has format {format}, and this Realmcast reads 1 to {FORMAT}");
            Err(document.problem_at(&["format"], message))
        }
        header => Ok(header.map_or(FORMAT, |header| header.format)),
    }
}

impl GameRules {
    /// What characters can walk through, over and up.
    pub fn agent(&self) -> Agent {
        self.walking.unwrap_or_default()
    }

    /// The level, from 1, of a character with this much experience in all.
    pub fn level_at(&self, experience: u64) -> u8 {
        1 + self.levels.partition_point(|start| *start <= experience) as u8
    }

    pub(crate) fn top_level(&self) -> u8 {
        (self.levels.len() + 1).min(MAX_LEVEL) as u8
    }

    pub(crate) fn check(
        &mut self,
        zones: &Catalog<Zone>,
        items: &Catalog<Item>,
        models: &Models,
        sounds: &Catalog<Sound>,
        check: &mut Checker,
    ) {
        check.resolve("start_zone", [&mut self.start_zone], zones);
        if zones.get(&self.start_zone).is_some_and(|zone| zone.instanced || zone.maze.is_some()) {
            let message =
                format!("starts in the zone \"{}\", which is instanced", self.start_zone.id());
            check.fail("start_zone", format!("{message}; start in one that players share"));
        }
        check.resolve("hurt_sound", &mut self.hurt_sound, sounds);
        check.resolve("death_sound", &mut self.death_sound, sounds);
        check.interval("respawn", self.respawn);
        check.interval("combat_timeout", self.combat_timeout);
        check.duration("potion_cooldown", self.potion_cooldown);
        check.range("regeneration", self.regeneration, 0.0..=1.0, "");
        check.range("bag_slots", self.bag_slots, 1..=64, "");
        check.range("sell_share", self.sell_share, 0.0..=1.0, "");
        self.start.check(items, &mut check.within("start"));
        self.check_walking(&mut check.within("walking"));
        check.range("day", self.day.as_secs() / 60, 1..=7 * 24 * 60, "minutes");
        self.check_emotes(models, check);
        self.check_levels(check);
        self.check_guest_names(check);
    }

    fn check_emotes(&self, models: &Models, check: &mut Checker) {
        check.range("emotes", self.emotes.len(), 0..=KINDS, "emotes");
        let check = &mut check.within("emotes");
        for (word, animation) in &self.emotes {
            animation.check(word, models, check);
            let is_letter = |it: char| it.is_alphabetic() && !it.is_uppercase();
            if !(1..=24).contains(&word.len()) || !word.chars().all(is_letter) {
                check.fail(
                    word,
                    format!("has the emote \"{word}\"; name it by one short word in lower case"),
                );
            }
        }
    }

    fn check_walking(&mut self, check: &mut Checker) {
        let before = check.found();
        let Agent { radius, height, step, slope, jump, wade } = self.agent();
        check.range("radius", radius, 0.2..=1.5, "metres");
        check.range("height", height, 1.6..=5.0, "metres");
        check.range("step", step, 0.2..=0.7, "metres");
        check.range("slope", slope, 10.0..=60.0, "degrees");
        check.range("jump", jump, 0.0..=5.0, "metres");
        check.range("wade", wade, 0.0..=5.0, "metres");
        // The zones can then still be checked.
        self.walking.take_if(|_| check.found() > before);
    }

    fn check_levels(&self, check: &mut Checker) {
        if self.levels.len() >= MAX_LEVEL {
            let top = self.levels.len() + 1;
            check.fail("levels", format!("has levels up to {top}; they may go up to {MAX_LEVEL}"));
        }
        let earlier = [&0].into_iter().chain(&self.levels);
        for (position, (start, earlier)) in self.levels.iter().zip(earlier).enumerate() {
            if start <= earlier {
                let message = format!("begins level {} at {start} experience", position + 2);
                let reason = format!("these are totals, so it must be above {earlier}");
                check.fail_item("levels", position, format!("{message}; {reason}"));
            }
        }
    }

    fn check_guest_names(&self, check: &mut Checker) {
        // This leaves room for the digits that set a taken name apart.
        let longest = NAME_BYTES / 2 - 1;
        let fits = |words: &Vec<String>| {
            (1..=MAX_WORDS).contains(&words.len())
                && words.iter().all(|word| (1..=longest).contains(&word.len()))
        };
        if !self.guest_names.iter().all(fits) {
            let lists = format!("each of 1 to {MAX_WORDS} words of 1 to {longest} bytes");
            return check.fail("guest_names", format!("needs two lists of guest_names, {lists}"));
        }
        let [firsts, lasts] = &self.guest_names;
        let mut refused = Vec::new();
        let mut refusals = [vec![0_usize; firsts.len()], vec![0; lasts.len()]];
        for (first, last) in iproduct!(0..firsts.len(), 0..lasts.len()) {
            let name = format!("{}{}", firsts[first], lasts[last]);
            if let Err(reason) = Name::parse(&name) {
                refusals[0][first] += 1;
                refusals[1][last] += 1;
                refused.push(([first, last], name, reason));
            }
        }
        // One bad word spoils many names. Of a pair, the word that spoils the larger share of its
        // names is reported, once.
        let mut reported = Vec::new();
        for (pair, name, reason) in refused {
            let spoiled = |list: usize| refusals[list][pair[list]];
            let blame = |list: usize| (spoiled(list) * refusals[list].len(), spoiled(list));
            let list = usize::from(blame(1) > blame(0));
            if !reported.contains(&(0, pair[0])) && !reported.contains(&(1, pair[1])) {
                reported.push((list, pair[list]));
                let message = format!("would call a guest {name:?}, which is refused. {reason}");
                check.within("guest_names").fail_item(&list.to_string(), pair[list], message);
            }
        }
    }
}
