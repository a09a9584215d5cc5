//! Which of a player's quests an NPC gives or takes back.

use content::{Pack, QuestTask};
use protocol::play::{QuestProgress, Sheet};

/// The quests that `npc` would give.
pub(crate) fn offers(pack: &Pack, sheet: &Sheet, npc: u16) -> impl Iterator<Item = u16> {
    let quests = pack.quests.items().iter().zip(0..=u16::MAX);
    let given = quests.filter(move |(quest, _)| quest.giver.index() == usize::from(npc));
    given.map(|(_, quest)| quest).filter(move |quest| pack.is_quest_available(*quest, sheet))
}

/// The quests under way that end at `npc`.
pub(crate) fn turn_ins<'a>(
    pack: &Pack,
    sheet: &'a Sheet,
    npc: u16,
) -> impl Iterator<Item = &'a QuestProgress> {
    let ends_here = move |quest: u16| pack.quests[quest].receiver.index() == usize::from(npc);
    sheet.quests.iter().filter(move |progress| ends_here(progress.quest))
}

/// What is still to be done for a quest.
pub(crate) fn tasks_left<'a>(
    pack: &'a Pack,
    progress: &QuestProgress,
) -> impl Iterator<Item = &'a QuestTask> {
    let objectives = pack.quests[progress.quest].objectives.iter().zip(&progress.counts);
    let unmet = objectives.filter(|(objective, have)| **have < objective.count);
    unmet.map(|(objective, _)| &objective.task)
}
