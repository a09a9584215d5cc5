//! `quests.toml`.

use protocol::play::QuestProgress;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{Catalog, Item, Monster, Npc, Ref, Reward, Zone, check::Checker};

/// A player's tracker shows them all, and each is sent whenever one changes.
const MAX_OBJECTIVES: usize = 16;

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quest {
    pub name: String,
    /// The ids of former quests, whose progress counts for this one.
    #[serde(default)]
    pub replaces: Vec<String>,
    /// What its giver says.
    #[serde(default)]
    pub story: String,
    /// What its receiver says when it is done.
    #[serde(default)]
    pub thanks: String,
    pub giver: Ref<Npc>,
    #[serde(rename = "receiver")]
    listed_receiver: Option<Ref<Npc>>,
    /// Those that must all be finished first.
    #[serde(default)]
    pub after: Vec<Ref<Quest>>,
    #[serde_inline_default(1)]
    pub level: u8,
    #[serde(rename = "objectives")]
    listed_objectives: Vec<ObjectiveFile>,
    #[serde(default)]
    pub reward: Reward,
    /// The giver, unless the file names another.
    #[serde_inline_default(Ref::from(String::new()))]
    #[serde(skip)]
    pub receiver: Ref<Npc>,
    #[serde(skip)]
    pub objectives: Vec<Objective>,
}

#[derive(Clone, Debug)]
pub struct Objective {
    pub task: QuestTask,
    pub count: u16,
    pub text: String,
}

impl Objective {
    /// How far an objective to collect has come, with as many of each item as `held` says.
    pub fn collected(&self, held: impl FnOnce(u16) -> u32) -> Option<u16> {
        let QuestTask::Collect(item) = &self.task else { return None };
        Some(held(item.index() as u16).min(self.count.into()) as u16)
    }
}

#[derive(Clone, Debug)]
pub enum QuestTask {
    Kill(Ref<Monster>),
    /// What is in the bag counts, and is taken at the end.
    Collect(Ref<Item>),
    Talk(Ref<Npc>),
    /// A script says when it is done.
    Step(String),
    /// Positions in [`crate::Pack::zones`], and in that zone's places.
    Reach {
        zone: usize,
        place: usize,
    },
}

impl Quest {
    pub fn is_complete(&self, progress: &QuestProgress) -> bool {
        let mut counts = self.objectives.iter().zip(&progress.counts);
        progress.counts.len() >= self.objectives.len()
            && counts.all(|(objective, have)| *have >= objective.count)
    }

    /// `after` is left to resolve once every quest has been read.
    pub(crate) fn check(&mut self, targets: QuestTargets, check: &mut Checker) {
        check.resolve("giver", [&mut self.giver], targets.npcs);
        check.resolve("receiver", &mut self.listed_receiver, targets.npcs);
        self.receiver = self.listed_receiver.take().unwrap_or_else(|| self.giver.clone());
        check.range("objectives", self.listed_objectives.len(), 0..=MAX_OBJECTIVES, "");
        self.reward.check(targets.items, &mut check.within("reward"));
        let mut list = check.within("objectives");
        for (position, objective) in self.listed_objectives.drain(..).enumerate() {
            self.objectives.push(objective.load(targets, &mut list.within(position)));
        }
    }
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectiveFile {
    kill: Option<Ref<Monster>>,
    collect: Option<Ref<Item>>,
    talk: Option<Ref<Npc>>,
    reach: Option<String>,
    step: Option<String>,
    #[serde_inline_default(1)]
    count: u16,
    text: Option<String>,
}

/// Stands in for a task that was refused, so that those after it keep their lines.
const REFUSED: QuestTask = QuestTask::Reach { zone: usize::MAX, place: usize::MAX };

/// The catalogs that a quest can refer to.
#[derive(Clone, Copy)]
pub(crate) struct QuestTargets<'a> {
    pub(crate) monsters: &'a Catalog<Monster>,
    pub(crate) items: &'a Catalog<Item>,
    pub(crate) npcs: &'a Catalog<Npc>,
    pub(crate) zones: &'a Catalog<Zone>,
}

impl ObjectiveFile {
    fn load(mut self, targets: QuestTargets, check: &mut Checker) -> Objective {
        check.resolve("kill", &mut self.kill, targets.monsters);
        check.resolve("collect", &mut self.collect, targets.items);
        check.resolve("talk", &mut self.talk, targets.npcs);
        let is_done_once = self.talk.is_some() || self.reach.is_some();
        if is_done_once && self.count != 1 {
            let message = "has a count for talking or reaching, which is done once; leave it out";
            check.fail("count", message);
        } else {
            check.range("count", self.count, 1..=u16::MAX, "");
        }
        let task = match (self.kill, self.collect, self.talk, self.reach, self.step) {
            (Some(monster), None, None, None, None) => QuestTask::Kill(monster),
            (None, Some(item), None, None, None) => QuestTask::Collect(item),
            (None, None, Some(npc), None, None) => QuestTask::Talk(npc),
            (None, None, None, Some(id), None) => reach_task(&id, targets.zones, check),
            (None, None, None, None, Some(step)) => {
                if self.text.is_none() {
                    let message = "has a step without a text, which tells the player what to do";
                    check.fail("step", message);
                }
                QuestTask::Step(step)
            }
            (.., Some(_)) => {
                let message = "has a step beside kill, collect, talk or reach";
                check.fail("step", format!("{message}; give each its own objective"));
                REFUSED
            }
            _ => {
                let keys = "kill, collect, talk, reach and step";
                check.fail("", format!("has an objective that needs exactly one of {keys}"));
                REFUSED
            }
        };
        let text = self.text.or_else(|| default_text(&task, targets)).unwrap_or_default();
        Objective { task, count: self.count, text }
    }
}

fn default_text(task: &QuestTask, targets: QuestTargets) -> Option<String> {
    Some(match task {
        QuestTask::Kill(monster) => format!("Defeat {}", targets.monsters.get(monster)?.name),
        QuestTask::Collect(item) => format!("Collect {}", targets.items.get(item)?.name),
        QuestTask::Talk(npc) => format!("Talk to {}", targets.npcs.get(npc)?.name),
        QuestTask::Reach { zone, place } => {
            format!("Reach {}", targets.zones.items().get(*zone)?.places[*place].name)
        }
        QuestTask::Step(_) => return None,
    })
}

/// The task of reaching the place with this id, in whichever zone it is.
fn reach_task(id: &str, zones: &Catalog<Zone>, check: &mut Checker) -> QuestTask {
    let found = zones.items().iter().enumerate().find_map(|(zone, definition)| {
        let place = definition.places.iter().position(|place| place.id == id)?;
        Some(QuestTask::Reach { zone, place })
    });
    if found.is_none() && zones.is_complete() {
        let places = zones.items().iter().flat_map(|zone| &zone.places);
        check.unknown("reach", "place", id, places.map(|place| place.id.as_str()));
    }
    found.unwrap_or(REFUSED)
}
