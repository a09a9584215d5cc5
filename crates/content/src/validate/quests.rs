//! Finding the quests that no player could finish.
//!
//! What a broken file might have held is given the benefit of the doubt, so that one mistake is
//! not reported again as all that follows from it.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use protocol::{frame::Side, play::Stack};

use crate::{
    Item, Npc, Objective, Pack, Quest, QuestTask, Ref,
    check::Checker,
    reader::{PackReader, QUESTS},
};

pub(super) fn check_feasible(pack: &Pack, reader: &mut PackReader) {
    let finishable = finishable(pack);
    let mut in_cycle = vec![false; finishable.len()];
    for (position, (id, quest)) in pack.quests.entries().enumerate() {
        let check = &mut reader.entry(&QUESTS, id);
        if !finishable[position]
            && !in_cycle[position]
            && let Some(cycle) = cycle_through(pack, position)
        {
            cycle.iter().for_each(|member| in_cycle[*member] = true);
            let chain = cycle.iter().map(|member| &pack.quests.ids()[*member]).join(" after ");
            let message = format!("comes after itself ({id} after {chain}); break the cycle");
            check.fail("after", message);
        }
        check_npc(pack, "giver", &quest.giver, check);
        if quest.receiver.index() != quest.giver.index() {
            check_npc(pack, "receiver", &quest.receiver, check);
        }
        for (index, objective) in quest.objectives.iter().enumerate() {
            let check = &mut check.within("objectives").into_child(index);
            check_objective(pack, objective, &finishable, check);
        }
        check_bag(pack, quest, check);
    }
}

fn check_objective(pack: &Pack, objective: &Objective, finishable: &[bool], check: &mut Checker) {
    match &objective.task {
        QuestTask::Kill(monster) => {
            let has_no_camp =
                pack.zones.is_complete() && pack.task_locations(&objective.task).is_empty();
            let reason = match pack.monsters.get(monster) {
                Some(definition) if definition.side == Side::Players => "is on the players' side",
                Some(_) if has_no_camp => "has no camp in a zone that players can get to",
                _ => return,
            };
            check.fail("kill", format!("asks to kill \"{}\", which {reason}", monster.id()));
        }
        QuestTask::Collect(item) if !is_renewable(pack, item) => {
            let id = item.id();
            let count = objective.count;
            let in_time = granted(pack, item, |quest| finishable[quest]);
            let ever = granted(pack, item, |_| true);
            if ever == 0 {
                let reason = "which nothing that players can get to drops, sells or rewards";
                check.fail("collect", format!("asks to collect \"{id}\", {reason}"));
            } else if in_time < u64::from(count) {
                let reason =
                    format!("which nothing drops or sells, and only {in_time} can be earned first");
                check.fail("collect", format!("asks to collect {count} of \"{id}\", {reason}"));
            }
        }
        QuestTask::Collect(_) | QuestTask::Step(_) => {}
        QuestTask::Talk(npc) => check_npc(pack, "talk", npc, check),
        QuestTask::Reach { zone, .. } => check_linked(pack, "reach", "a place", *zone, check),
    }
}

/// An NPC that stands nowhere is reported in its own file.
fn check_npc(pack: &Pack, key: &str, npc: &Ref<Npc>, check: &mut Checker) {
    if let Some(location) = pack.npcs.get(npc).and_then(|_| pack.npc_location(npc.index() as u16)) {
        check_linked(pack, key, &format!("\"{}\"", npc.id()), location.zone, check);
    }
}

fn check_linked(pack: &Pack, key: &str, what: &str, zone: usize, check: &mut Checker) {
    if let Some(id) = pack.zones.ids().get(zone).filter(|_| !pack.is_linked(zone)) {
        let reason = "which no portals lead to from the start zone";
        check.fail(key, format!("needs {what} in the zone \"{id}\", {reason}"));
    }
}

fn check_bag(pack: &Pack, quest: &Quest, check: &mut Checker) {
    let stack = |item: &Ref<Item>, count: u32| {
        pack.items.get(item).map(|_| Stack { item: item.index() as u16, count })
    };
    let mut wanted: Vec<Stack> = Vec::new();
    for (position, objective) in quest.objectives.iter().enumerate() {
        if let QuestTask::Collect(item) = &objective.task
            && let Some(stack) = stack(item, objective.count.into())
        {
            // Both would count the same items in the bag.
            if wanted.iter().any(|earlier| earlier.item == stack.item) {
                let message = format!("collects \"{}\" twice; make that one objective", item.id());
                check.fail_item("objectives", position, message);
            }
            wanted.push(stack);
        }
    }
    let slots = pack.rules.bag_slots.max(1);
    let needed = pack.slots_used(wanted);
    if needed > slots.saturating_mul(2) {
        let limit = format!("a bag has {slots}, and overflows to twice that");
        check.fail("objectives", format!("collects items that fill {needed} slots; {limit}"));
    }
    let rewarded = (0..=u8::MAX).take(pack.classes.ids().len()).map(|class| {
        let suits =
            |item: &Ref<Item>| pack.items.get(item).is_some_and(|it| it.is_for_class(class));
        let suited = quest.reward.items.iter().filter(|grant| suits(&grant.item));
        pack.slots_used(suited.filter_map(|grant| stack(&grant.item, grant.count)))
    });
    if let Some(needed) = rewarded.max().filter(|needed| *needed > slots) {
        check.fail("reward", format!("rewards items that fill {needed} slots; a bag has {slots}"));
    }
}

/// Whether monsters drop `item` or vendors sell it, or that cannot be ruled out.
fn is_renewable(pack: &Pack, item: &Ref<Item>) -> bool {
    let is_known = pack.items.get(item).is_some()
        && pack.zones.is_complete()
        && pack.monsters.is_complete()
        && pack.loot.is_complete()
        && pack.npcs.is_complete()
        && pack.quests.is_complete();
    !is_known || !pack.task_locations(&QuestTask::Collect(item.clone())).is_empty()
}

/// How many of `item` a character gets at its start, and from the quests that `counts` picks.
fn granted(pack: &Pack, item: &Ref<Item>, counts: impl Fn(usize) -> bool) -> u64 {
    let quests = pack.quests.items().iter().enumerate().filter(|(position, _)| counts(*position));
    let rewards = quests.map(|(_, quest)| &quest.reward).chain([&pack.rules.start]);
    let grants = rewards.flat_map(|reward| &reward.items);
    let of_item = grants.filter(|grant| grant.item.index() == item.index());
    of_item.map(|grant| u64::from(grant.count)).sum()
}

/// For each quest, whether some order of play gives it the quests and the rewards that it needs.
fn finishable(pack: &Pack) -> Vec<bool> {
    let quests = pack.quests.items();
    let mut finishable = vec![false; quests.len()];
    loop {
        let mut found_more = false;
        for (position, quest) in quests.iter().enumerate() {
            let is_supplied = |objective: &Objective| match &objective.task {
                // What there is never enough of is this quest's own problem, and holds up no other.
                QuestTask::Collect(item) if !is_renewable(pack, item) => {
                    let count = u64::from(objective.count);
                    granted(pack, item, |other| finishable[other]) >= count
                        || granted(pack, item, |_| true) < count
                }
                _ => true,
            };
            if !finishable[position]
                && earlier(quest).all(|other| finishable[other])
                && quest.objectives.iter().all(is_supplied)
            {
                finishable[position] = true;
                found_more = true;
            }
        }
        if !found_more {
            return finishable;
        }
    }
}

fn earlier(quest: &Quest) -> impl Iterator<Item = usize> {
    quest.after.iter().filter(|other| !other.is_dangling).map(Ref::index)
}

/// The shortest chain of `after` that leads from the quest `start` back to it, ending with it.
fn cycle_through(pack: &Pack, start: usize) -> Option<Vec<usize>> {
    let mut came_from = BTreeMap::new();
    let mut pending = VecDeque::from([start]);
    while let Some(quest) = pending.pop_front() {
        for other in earlier(&pack.quests[quest]) {
            came_from.entry(other).or_insert_with(|| {
                pending.push_back(other);
                quest
            });
        }
    }
    came_from.get(&start)?;
    let back = |quest: &usize| came_from.get(quest).copied().filter(|before| *before != start);
    let mut cycle: Vec<_> = std::iter::successors(Some(start), back).collect();
    cycle.reverse();
    Some(cycle)
}
