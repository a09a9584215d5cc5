//! What a character must do next to get through a pack's quests, and where.

use content::{Layout, Pack, Site, Task};
use protocol::play::Sheet;

/// What a line of chat that names a step begins with.
const OPENING: &str = "Next: ";

/// The order is that of play, so the least of a party's steps is that of whoever is furthest behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    /// Hunt for experience and gold where one objective of a quest would lead.
    Train(u16, usize),
    Quest(u16, Stage),
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Accept,
    Objective(usize),
    Finish,
}

/// Where a step leads.
pub(super) struct Goal {
    pub(super) site: Site,
    pub(super) deed: Deed,
}

pub(super) enum Deed {
    /// Deal with the villager who stands there.
    Visit,
    Reach,
    /// Kill these kinds of monster.
    Hunt(Vec<u8>),
}

impl Step {
    /// The first step of the first quest that can be got on with, once `level` is reached.
    pub(super) fn next(layout: &Layout, sheet: &Sheet, level: u8) -> Self {
        let count = layout.pack().quests.ids().len();
        if sheet.finished_quests.len() == count {
            return Self::Done;
        }
        let step = |quest| Some(Self::Quest(quest, stage(quest, layout, sheet)?));
        let next = (0..count as u16).find_map(step).filter(|_| sheet.level >= level);
        next.or_else(|| training(layout, sheet)).unwrap_or(Self::Done)
    }

    /// It depends on the zone alone, so companions agree on it.
    pub(super) fn goal(self, layout: &Layout) -> Option<Goal> {
        let pack = layout.pack();
        let visit = |villager: usize| {
            pack.site_of(villager as u16).map(|site| Goal { site, deed: Deed::Visit })
        };
        match self {
            Self::Quest(quest, Stage::Accept) => visit(pack.quests[quest].giver.index()),
            Self::Quest(quest, Stage::Finish) => visit(pack.quests[quest].receiver.index()),
            Self::Quest(quest, Stage::Objective(objective)) | Self::Train(quest, objective) => {
                goal_of(&pack.quests[quest].objectives.get(objective)?.task, layout)
            }
            Self::Done => None,
        }
    }

    /// As a line of chat.
    pub(super) fn write(self, pack: &Pack) -> String {
        let id = |quest: u16| &pack.quests.ids()[usize::from(quest)];
        let words = match self {
            Self::Train(quest, objective) => format!("train {} {objective}", id(quest)),
            Self::Quest(quest, Stage::Accept) => format!("accept {}", id(quest)),
            Self::Quest(quest, Stage::Objective(one)) => format!("do {} {one}", id(quest)),
            Self::Quest(quest, Stage::Finish) => format!("finish {}", id(quest)),
            Self::Done => "nothing".to_owned(),
        };
        format!("{OPENING}{words}")
    }

    /// The opposite of [`Step::write`].
    pub(super) fn read(line: &str, pack: &Pack) -> Option<Self> {
        let quest = |id: &str| pack.quests.position(id).map(|quest| quest as u16);
        Some(match line.strip_prefix(OPENING)?.split(' ').collect::<Vec<_>>()[..] {
            ["train", id, objective] => Self::Train(quest(id)?, objective.parse().ok()?),
            ["accept", id] => Self::Quest(quest(id)?, Stage::Accept),
            ["do", id, one] => Self::Quest(quest(id)?, Stage::Objective(one.parse().ok()?)),
            ["finish", id] => Self::Quest(quest(id)?, Stage::Finish),
            ["nothing"] => Self::Done,
            _ => return None,
        })
    }
}

/// `None` for a quest that is finished, or that nothing can be done about yet.
fn stage(quest: u16, layout: &Layout, sheet: &Sheet) -> Option<Stage> {
    let pack = layout.pack();
    let Some(progress) = sheet.progress(quest) else {
        let has_room = sheet.quests.len() < protocol::limits::QUEST_LOG;
        return (has_room && pack.is_open(quest, sheet)).then_some(Stage::Accept);
    };
    if pack.quests[quest].is_met(progress) {
        return Some(Stage::Finish);
    }
    let mut objectives = pack.quests[quest].objectives.iter().zip(&progress.counts);
    let next = objectives.position(|(objective, count)| {
        let missing = u64::from(objective.count.saturating_sub(*count));
        missing > 0
            && goal_of(&objective.task, layout).is_some_and(|goal| {
                match (&objective.task, goal.deed) {
                    (Task::Collect(item), Deed::Visit) => {
                        pack.items[item].price * missing <= sheet.gold
                    }
                    _ => true,
                }
            })
    });
    next.map(Stage::Objective)
}

/// The last hunt that is known to be within the character's strength, or else the pack's first.
fn training(layout: &Layout, sheet: &Sheet) -> Option<Step> {
    let pack = layout.pack();
    let hunt_in = |quest: u16| {
        let mut steps = (0..pack.quests[quest].objectives.len()).map(|one| Step::Train(quest, one));
        steps.find(|step| match step.goal(layout) {
            Some(Goal { deed: Deed::Hunt(quarry), .. }) => {
                quarry.iter().all(|monster| !pack.monsters[*monster].boss)
            }
            _ => false,
        })
    };
    let all = 0..pack.quests.ids().len() as u16;
    sheet.finished_quests.iter().rev().copied().chain(all).find_map(hunt_in)
}

fn goal_of(task: &Task, layout: &Layout) -> Option<Goal> {
    let pack = layout.pack();
    let mut sites = layout.pack().whither(task);
    let deed = match task {
        Task::Step(_) => return None,
        Task::Talk(_) => Deed::Visit,
        Task::Reach { .. } => Deed::Reach,
        Task::Kill(monster) => Deed::Hunt(vec![monster.index() as u8]),
        Task::Collect(item) => {
            let villagers = 0..pack.villagers.ids().len() as u16;
            let posts: Vec<_> = villagers.filter_map(|villager| pack.site_of(villager)).collect();
            if sites.iter().all(|site| posts.contains(site)) {
                Deed::Visit
            } else {
                sites.retain(|site| !posts.contains(site));
                Deed::Hunt(droppers(item.index(), pack))
            }
        }
    };
    let remoteness = |site: &Site| {
        if site.zone == layout.zone_index() { site.at.distance(layout.start()) } else { f32::MAX }
    };
    let site = sites.into_iter().min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)))?;
    Some(Goal { site, deed })
}

fn droppers(item: usize, pack: &Pack) -> Vec<u8> {
    let monsters = pack.monsters.items().iter().enumerate().filter(|(_, monster)| {
        let mut drops = monster.loot.iter().flat_map(|loot| &pack.loot[loot].drops);
        drops.any(|drop| drop.item.index() == item)
    });
    monsters.map(|(monster, _)| monster as u8).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_survives_chat_and_other_talk_is_no_step() {
        let pack = Pack::bundled();
        let stages = [Stage::Accept, Stage::Objective(2), Stage::Finish];
        let steps = stages.map(|stage| Step::Quest(1, stage));

        for step in steps.into_iter().chain([Step::Train(1, 0), Step::Done]) {
            assert_eq!(Step::read(&step.write(&pack), &pack), Some(step));
        }
        for line in ["hello", "Next: ", "Next: accept no_such_quest", "Next: do welcome -1"] {
            assert_eq!(Step::read(line, &pack), None);
        }
    }
}
