//! Taking quests, getting on with them, and being rewarded.

use content::{Pack, QuestTask};
use protocol::{
    limits::QUEST_LOG,
    play::{Notice, QuestProgress, Stack},
};
use store::{CharacterProgress, LedgerReason};

use super::{CharacterState, bag::ItemIds};

impl CharacterState {
    /// A quest whose objectives have changed in the pack keeps the counts that still fit.
    pub(super) fn load_quests(&mut self, stored: &CharacterProgress) {
        let pack = &self.pack;
        for id in &stored.finished {
            match pack.quests.position_of_stored(id) {
                Some(quest) => self.finished.insert(quest as u16),
                None => self.retired.finished.insert(id.clone()),
            };
        }
        for (id, counts) in &stored.quests {
            let Some(quest) = pack.quests.position_of_stored(id).map(|quest| quest as u16) else {
                self.retired.quests.insert(id.clone(), counts.clone());
                continue;
            };
            // One quest may have replaced several.
            if self.finished.contains(&quest) || self.quests.iter().any(|one| one.quest == quest) {
                continue;
            }
            let counts = counts.iter().copied().chain(std::iter::repeat(0));
            let counts = self.pack.quests[quest].objectives.iter().zip(counts);
            let counts = counts.map(|(objective, count)| count.min(objective.count)).collect();
            self.quests.push(QuestProgress { quest, counts });
        }
    }

    pub(super) fn with_collected(&self, progress: &QuestProgress) -> QuestProgress {
        let counts = self.pack.quests[progress.quest].objectives.iter().zip(&progress.counts);
        let counts = counts.map(|(objective, count)| {
            objective.collected(|item| self.count(item)).unwrap_or(*count)
        });
        QuestProgress { quest: progress.quest, counts: counts.collect() }
    }

    pub(crate) fn accept(&mut self, quest: u16) -> Result<(), Notice> {
        if !self.pack.is_quest_available(quest, &self.sheet((0, 0))) {
            return Err(Notice::QuestNotOpen);
        }
        if self.quests.len() >= QUEST_LOG {
            return Err(Notice::QuestLogFull);
        }
        let counts = vec![0; self.pack.quests[quest].objectives.len()];
        self.quests.push(QuestProgress { quest, counts });
        self.note_progress();
        Ok(())
    }

    pub(crate) fn abandon(&mut self, quest: u16) -> Result<(), Notice> {
        self.quests.remove(self.index_in_log(quest)?);
        self.note_progress();
        Ok(())
    }

    /// Counts one event towards each objective that it `serves`.
    pub(crate) fn advance(&mut self, serves: impl Fn(&QuestTask) -> bool) {
        let mut has_advanced = false;
        for QuestProgress { quest, counts } in &mut self.quests {
            for (objective, count) in self.pack.quests[*quest].objectives.iter().zip(counts) {
                if *count < objective.count && serves(&objective.task) {
                    *count += 1;
                    has_advanced = true;
                }
            }
        }
        if has_advanced {
            self.note_progress();
        }
    }

    /// Whether a quest under way asks for more of `item` than the bag holds.
    pub(crate) fn needs(&self, item: u16) -> bool {
        let asked = self.quests.iter().flat_map(|one| collected_by(one.quest, &self.pack));
        let asked: u32 = asked.filter(|stack| stack.item == item).map(|stack| stack.count).sum();
        asked > self.count(item)
    }

    /// Hands in what was collected. A reward that does not fit leaves the quest ready for later.
    pub(crate) fn finish(&mut self, quest: u16, item_ids: &mut ItemIds) -> Result<(), Notice> {
        let index = self.index_in_log(quest)?;
        let pack = self.pack.clone();
        let definition = &pack.quests[quest];
        if !definition.is_complete(&self.with_collected(&self.quests[index])) {
            return Err(Notice::QuestNotDone);
        }
        let collected: Vec<_> = collected_by(quest, &pack).collect();
        self.check_bag(&collected, &self.share_of(&definition.reward))?;
        self.check_gold(0, definition.reward.gold)?;
        collected.into_iter().for_each(|stack| _ = self.give_up(stack, LedgerReason::Quest));
        self.award(&definition.reward, LedgerReason::Quest, item_ids);
        self.quests.remove(index);
        self.finished.insert(quest);
        self.note_progress();
        Ok(())
    }

    fn index_in_log(&self, quest: u16) -> Result<usize, Notice> {
        self.quests.iter().position(|progress| progress.quest == quest).ok_or(Notice::QuestNotOpen)
    }
}

fn collected_by(quest: u16, pack: &Pack) -> impl Iterator<Item = Stack> {
    pack.quests[quest].objectives.iter().filter_map(|objective| match &objective.task {
        QuestTask::Collect(item) => {
            Some(Stack { item: item.index() as u16, count: objective.count.into() })
        }
        _ => None,
    })
}
