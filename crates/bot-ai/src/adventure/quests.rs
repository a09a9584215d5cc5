//! What a character must do next to get through a pack's quests, and where.

use content::{Pack, QuestTask, ZoneLayout, ZoneLocation};
use protocol::play::Sheet;

/// What a chat message that names a step begins with.
const CHAT_PREFIX: &str = "Next: ";

/// The order is that of play, so the least of a party's steps is that of whoever is furthest behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum QuestStep {
    /// Hunt for experience and gold where one objective of a quest would lead.
    Train(u16, usize),
    Quest(u16, QuestPhase),
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum QuestPhase {
    Accept,
    Objective(usize),
    Finish,
}

/// Where a step leads.
pub(super) struct Goal {
    pub(super) site: ZoneLocation,
    pub(super) kind: GoalKind,
}

pub(super) enum GoalKind {
    /// Deal with the NPC who stands there.
    Visit,
    Reach,
    /// Kill these kinds of monster.
    Hunt(Vec<u8>),
}

impl QuestStep {
    /// The first step of the first quest that can be got on with, once `level` is reached.
    pub(super) fn next(layout: &ZoneLayout, sheet: &Sheet, level: u8) -> Self {
        let count = layout.pack().quests.ids().len();
        if sheet.finished_quests.len() == count {
            return Self::Done;
        }
        let step = |quest| Some(Self::Quest(quest, phase(quest, layout, sheet)?));
        let next = (0..count as u16).find_map(step).filter(|_| sheet.level >= level);
        next.or_else(|| training(layout, sheet)).unwrap_or(Self::Done)
    }

    /// It depends on the zone alone, so companions agree on it.
    pub(super) fn goal(self, layout: &ZoneLayout) -> Option<Goal> {
        let pack = layout.pack();
        let visit =
            |npc: usize| Some(Goal { site: pack.npc_location(npc as u16)?, kind: GoalKind::Visit });
        match self {
            Self::Quest(quest, QuestPhase::Accept) => visit(pack.quests[quest].giver.index()),
            Self::Quest(quest, QuestPhase::Finish) => visit(pack.quests[quest].receiver.index()),
            Self::Quest(quest, QuestPhase::Objective(index)) | Self::Train(quest, index) => {
                goal_of(&pack.quests[quest].objectives.get(index)?.task, layout)
            }
            Self::Done => None,
        }
    }

    /// As a chat message.
    pub(super) fn write(self, pack: &Pack) -> String {
        let id = |quest: u16| &pack.quests.ids()[usize::from(quest)];
        let text = match self {
            Self::Train(quest, objective) => format!("train {} {objective}", id(quest)),
            Self::Quest(quest, QuestPhase::Accept) => format!("accept {}", id(quest)),
            Self::Quest(quest, QuestPhase::Objective(one)) => format!("do {} {one}", id(quest)),
            Self::Quest(quest, QuestPhase::Finish) => format!("finish {}", id(quest)),
            Self::Done => "nothing".to_owned(),
        };
        format!("{CHAT_PREFIX}{text}")
    }

    /// The opposite of [`QuestStep::write`].
    pub(super) fn read(text: &str, pack: &Pack) -> Option<Self> {
        let quest = |id: &str| pack.quests.position(id).map(|quest| quest as u16);
        Some(match text.strip_prefix(CHAT_PREFIX)?.split(' ').collect::<Vec<_>>()[..] {
            ["train", id, objective] => Self::Train(quest(id)?, objective.parse().ok()?),
            ["accept", id] => Self::Quest(quest(id)?, QuestPhase::Accept),
            ["do", id, one] => Self::Quest(quest(id)?, QuestPhase::Objective(one.parse().ok()?)),
            ["finish", id] => Self::Quest(quest(id)?, QuestPhase::Finish),
            ["nothing"] => Self::Done,
            _ => return None,
        })
    }
}

/// `None` for a quest that is finished, or that nothing can be done about yet.
fn phase(quest: u16, layout: &ZoneLayout, sheet: &Sheet) -> Option<QuestPhase> {
    let pack = layout.pack();
    let Some(progress) = sheet.progress(quest) else {
        let has_room = sheet.quests.len() < protocol::limits::QUEST_LOG;
        return (has_room && pack.is_quest_available(quest, sheet)).then_some(QuestPhase::Accept);
    };
    if pack.quests[quest].is_complete(progress) {
        return Some(QuestPhase::Finish);
    }
    let mut objectives = pack.quests[quest].objectives.iter().zip(&progress.counts);
    let next = objectives.position(|(objective, count)| {
        let missing = u64::from(objective.count.saturating_sub(*count));
        let is_possible = |goal: Goal| match (&objective.task, goal.kind) {
            (QuestTask::Collect(item), GoalKind::Visit) => {
                pack.items[item].price * missing <= sheet.gold
            }
            _ => true,
        };
        missing > 0 && goal_of(&objective.task, layout).is_some_and(is_possible)
    });
    next.map(QuestPhase::Objective)
}

/// The last hunt that is known to be within the character's strength, or else the pack's first.
fn training(layout: &ZoneLayout, sheet: &Sheet) -> Option<QuestStep> {
    let pack = layout.pack();
    let is_easy_hunt = |step: &QuestStep| {
        let Some(Goal { kind: GoalKind::Hunt(prey), .. }) = step.goal(layout) else { return false };
        prey.iter().all(|monster| !pack.monsters[*monster].boss)
    };
    let hunt_in = |quest: u16| {
        let objectives = 0..pack.quests[quest].objectives.len();
        objectives.map(|index| QuestStep::Train(quest, index)).find(is_easy_hunt)
    };
    let all = 0..pack.quests.ids().len() as u16;
    sheet.finished_quests.iter().rev().copied().chain(all).find_map(hunt_in)
}

fn goal_of(task: &QuestTask, layout: &ZoneLayout) -> Option<Goal> {
    let pack = layout.pack();
    let mut sites = pack.task_locations(task);
    let kind = match task {
        QuestTask::Step(_) => return None,
        QuestTask::Talk(_) => GoalKind::Visit,
        QuestTask::Reach { .. } => GoalKind::Reach,
        QuestTask::Kill(monster) => GoalKind::Hunt(vec![monster.index() as u8]),
        QuestTask::Collect(item) => {
            let npcs = 0..pack.npcs.ids().len() as u16;
            let npc_sites: Vec<_> = npcs.filter_map(|npc| pack.npc_location(npc)).collect();
            if sites.iter().all(|site| npc_sites.contains(site)) {
                GoalKind::Visit
            } else {
                sites.retain(|site| !npc_sites.contains(site));
                GoalKind::Hunt(droppers(item.index(), pack))
            }
        }
    };
    let remoteness = |site: &ZoneLocation| {
        if site.zone == layout.zone_index() { site.at.distance(layout.start()) } else { f32::MAX }
    };
    let site = sites.into_iter().min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)))?;
    Some(Goal { site, kind })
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
        let phases = [QuestPhase::Accept, QuestPhase::Objective(2), QuestPhase::Finish];
        let steps = phases.map(|phase| QuestStep::Quest(1, phase));

        for step in steps.into_iter().chain([QuestStep::Train(1, 0), QuestStep::Done]) {
            assert_eq!(QuestStep::read(&step.write(&pack), &pack), Some(step));
        }
        for text in ["hello", "Next: ", "Next: accept no_such_quest", "Next: do welcome -1"] {
            assert_eq!(QuestStep::read(text, &pack), None);
        }
    }
}
