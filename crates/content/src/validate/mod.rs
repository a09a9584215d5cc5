//! The checks that span several of a pack's files. They run once all of them have been read.

mod landmarks;
mod quests;
mod reachability;

use protocol::play::Slot;

use crate::{
    Catalog, Class, Pack,
    check::Checker,
    combatant::MAX_HEALTH,
    reader::{CLASSES, CatalogFile, ITEMS, PackReader, QUESTS},
};

pub(crate) fn validate(pack: &mut Pack, reader: &mut PackReader) {
    check_levels(pack, reader);
    index_former_ids(&mut pack.classes, |class| &class.replaces, &CLASSES, reader);
    index_former_ids(&mut pack.items, |item| &item.replaces, &ITEMS, reader);
    index_former_ids(&mut pack.quests, |quest| &quest.replaces, &QUESTS, reader);
    landmarks::check_landmarks(pack, reader);
    reachability::check_reachability(pack, reader);
    quests::check_feasible(pack, reader);
}

fn check_levels(pack: &Pack, reader: &mut PackReader) {
    let top = pack.rules.top_level();
    for ((id, class), position) in pack.classes.entries().zip(0..=u8::MAX) {
        check_growth(pack, class, position, &mut reader.entry(&CLASSES, id));
    }
    for (id, item) in pack.items.entries() {
        reader.entry(&ITEMS, id).level(item.level, top);
    }
    for (id, quest) in pack.quests.entries() {
        reader.entry(&QUESTS, id).level(quest.level, top);
    }
}

/// Checks what the `class` at `position` becomes by the top level, in its best equipment.
fn check_growth(pack: &Pack, class: &Class, position: u8, check: &mut Checker) {
    let top = pack.rules.top_level();
    for (index, unlock) in class.unlocks.iter().enumerate() {
        check.within("unlocks").within(index).level(unlock.level, top);
    }
    let best = Slot::ALL.map(|slot| {
        let items = pack.items.items().iter();
        let worn = items.filter(|item| item.slot == Some(slot) && item.is_for_class(position));
        worn.map(|item| item.bonus.health).max().unwrap_or(0)
    });
    let health = best.into_iter().fold(class.attributes_at(top).health, u32::saturating_add);
    if class.health <= MAX_HEALTH && health > MAX_HEALTH {
        let message = format!("has {health} health at level {top} in its best equipment");
        check.fail("health", format!("{message}; it may have {MAX_HEALTH}"));
    }
}

/// Lets stored characters find entries by the ids that those replace. An id stands for one entry.
fn index_former_ids<T>(
    catalog: &mut Catalog<T>,
    replaces: impl Fn(&T) -> &Vec<String>,
    file: &CatalogFile,
    reader: &mut PackReader,
) {
    for position in 0..catalog.items().len() {
        for former in replaces(&catalog.items()[position]).clone() {
            if let Some(other) = catalog.position_of_stored(&former).filter(|at| *at != position) {
                let other = &catalog.ids()[other];
                let message = format!("replaces \"{former}\", which stands for \"{other}\"");
                reader.entry(file, &catalog.ids()[position]).fail("replaces", message);
            } else {
                catalog.former_ids.insert(former, position);
            }
        }
    }
}
