//! Items, quests and NPCs as text, for a page that has no content pack.

use content::Pack;
use protocol::{
    cards::{
        ItemCard, NpcCard, ObjectiveCard, OfferCard, QuestCard, SheetCard, StackCard, TradeCard,
    },
    play::{Offer, QuestProgress, Sheet, Stack, TradeView},
};

use crate::quests;

/// Twice what loot can fill of the largest bag. Only a moderator's gift goes beyond it, and the
/// rest shows as the bag empties.
const SHOWN_SLOTS: usize = 256;

/// Makes the cards for a player of one class.
pub(super) struct CardBuilder<'a> {
    pub(super) pack: &'a Pack,
    pub(super) class: u8,
}

impl CardBuilder<'_> {
    pub(super) fn sheet(&self, sheet: &Sheet) -> SheetCard {
        let rules = &self.pack.rules;
        // The list begins with level 2.
        let start_of = |level: usize| rules.levels.get(level.checked_sub(2)?).copied();
        let slots = sheet.bag.iter().flat_map(|&Stack { item, count }| {
            let stack = self.pack.items[item].stack;
            (0..count.div_ceil(stack))
                .map(move |slot| Stack { item, count: stack.min(count - slot * stack) })
        });
        let finished = sheet.finished_quests.iter().map(|quest| &self.pack.quests[*quest].name);
        SheetCard {
            level: sheet.level,
            experience: sheet.experience,
            level_start: start_of(sheet.level.into()).unwrap_or(0),
            next_level: start_of(usize::from(sheet.level) + 1),
            attributes: sheet.attributes,
            gold: sheet.gold,
            kills: sheet.kills,
            bag_slots: rules.bag_slots,
            bag: slots.take(SHOWN_SLOTS).map(|stack| self.stack(stack)).collect(),
            worn: sheet.gear.iter().flatten().map(|item| self.item(*item)).collect(),
            sold: sheet.sold.iter().map(|stack| self.stack(*stack)).collect(),
            quests: sheet.quests.iter().map(|progress| self.quest_under_way(progress)).collect(),
            finished_quests: finished.cloned().collect(),
        }
    }

    pub(super) fn npc(&self, index: u16, sheet: &Sheet) -> NpcCard {
        let pack = self.pack;
        let npc = &pack.npcs[index];
        let offers = quests::offers(pack, sheet, index);
        let turn_ins = quests::turn_ins(pack, sheet, index);
        NpcCard {
            id: pack.npcs.ids()[usize::from(index)].clone(),
            name: npc.name.clone(),
            greeting: npc.greeting.clone(),
            wares: npc.wares.iter().map(|item| self.item(item.index() as u16)).collect(),
            offers: offers.map(|quest| self.offer(quest, sheet)).collect(),
            awaits: turn_ins.map(|progress| self.quest_under_way(progress)).collect(),
        }
    }

    pub(super) fn trade(&self, trade: &TradeView) -> TradeCard {
        let offer = |offer: &Offer| OfferCard {
            gold: offer.gold,
            items: offer.items.iter().map(|stack| self.stack(*stack)).collect(),
            confirmed: offer.confirmed,
        };
        match trade {
            TradeView::Asking { with } => TradeCard::Asking { with: with.clone() },
            TradeView::Asked { with } => TradeCard::Asked { with: with.clone() },
            TradeView::Open { with, revision, mine, theirs } => TradeCard::Open {
                with: with.clone(),
                revision: *revision,
                mine: offer(mine),
                theirs: offer(theirs),
            },
        }
    }

    /// What the bag holds already counts as soon as the quest is taken.
    fn offer(&self, quest: u16, sheet: &Sheet) -> QuestCard {
        let objectives = self.pack.quests[quest].objectives.iter();
        let counts =
            objectives.map(|objective| objective.collected(|item| sheet.in_bag(item)).unwrap_or(0));
        self.quest(quest, &counts.collect::<Vec<_>>())
    }

    fn quest_under_way(&self, progress: &QuestProgress) -> QuestCard {
        let ready = self.pack.quests[progress.quest].is_complete(progress);
        QuestCard { ready, ..self.quest(progress.quest, &progress.counts) }
    }

    fn quest(&self, index: u16, counts: &[u16]) -> QuestCard {
        let pack = self.pack;
        let quest = &pack.quests[index];
        let objectives =
            quest.objectives.iter().enumerate().map(|(index, objective)| ObjectiveCard {
                text: objective.text.clone(),
                have: counts.get(index).copied().unwrap_or(0),
                need: objective.count,
            });
        let grants = quest.reward.items.iter();
        let items = grants
            .filter(|grant| pack.items[&grant.item].is_for_class(self.class))
            .map(|grant| self.stack(Stack { item: grant.item.index() as u16, count: grant.count }));
        QuestCard {
            id: pack.quests.ids()[usize::from(index)].clone(),
            name: quest.name.clone(),
            story: quest.story.clone(),
            thanks: quest.thanks.clone(),
            objectives: objectives.collect(),
            ready: false,
            receiver: pack.npcs[&quest.receiver].name.clone(),
            experience: quest.reward.experience,
            gold: quest.reward.gold,
            items: items.collect(),
        }
    }

    fn stack(&self, Stack { item, count }: Stack) -> StackCard {
        StackCard { item: self.item(item), count }
    }

    fn item(&self, index: u16) -> ItemCard {
        let item = &self.pack.items[index];
        ItemCard {
            id: self.pack.items.ids()[usize::from(index)].clone(),
            name: item.name.clone(),
            description: item.description.clone(),
            icon: item.icon.clone(),
            color: item.color.to_string(),
            price: item.price,
            sells_for: self.pack.sell_price(index),
            bound: item.bound,
            slot: item.slot,
            bonus: item.bonus,
            level: item.level,
            suits_class: item.is_for_class(self.class),
            heals: item.heals,
        }
    }
}
