//! Keeping a page's HUD up to date.
//!
//! Nothing but chat is queued. Each part of the HUD is compared with what the page last took, so
//! one that finds the channel clogged goes out later, as it is by then.

mod cards;
mod fit;
mod map;
mod status;
#[cfg(test)]
mod tests;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use protocol::{
    EntityId,
    calls::world::Hud,
    cards::{Goal, TargetCard},
    channel::ToPage,
    play::{Company, Sheet, TradeView},
};
use replica::{Avatar, Mirror, Moment};

use self::cards::Cards;
pub(crate) use self::fit::encode;
use crate::compose::Stay;

/// The least time between two looks at the minimap.
const MAP_INTERVAL: Duration = Duration::from_millis(250);

/// The way to a player's page.
pub trait Page {
    /// Says whether the message was taken. It is only made if there is room for it.
    fn tell(&mut self, message: impl FnOnce() -> ToPage) -> bool;
}

/// The time by the node's clock and by the world's.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) now: Instant,
    pub(super) moment: Moment,
    pub(super) period: Duration,
}

/// What the page's copy of one message was made from.
struct Source<T>(Option<T>);

impl<T> Default for Source<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq + Clone> Source<T> {
    /// Tells the page if `source` has changed. `None` means that the page has no room.
    fn follow(
        &mut self,
        source: &T,
        page: &mut impl Page,
        message: impl FnOnce() -> ToPage,
    ) -> Option<()> {
        if self.0.as_ref() != Some(source) {
            page.tell(message).then_some(())?;
            self.0 = Some(source.clone());
        }
        Some(())
    }
}

/// What a page has been told since its last welcome.
#[derive(Default)]
struct Panels {
    /// Sheets go by their [`HudState::edition`].
    sheet: Source<u32>,
    trade: Source<Option<Arc<TradeView>>>,
    company: Source<Arc<Company>>,
    hud: Source<Hud>,
    arcade: Source<Option<protocol::arcade::ArcadeCard>>,
    target: Source<Option<TargetCard>>,
    villager: Source<Option<(u16, u32)>>,
    goals: Option<(u32, Vec<Goal>)>,
    map: Source<ToPage>,
    mapped: Option<Instant>,
}

/// What a page has been told. A new one has been told nothing.
#[derive(Default)]
pub(super) struct HudState {
    welcome: Option<Stay>,
    /// That of the last welcome, by its position in the pack.
    zone: Option<usize>,
    panels: Panels,
    sheet: Arc<Sheet>,
    /// Counts the changes of the sheet that a player would see.
    edition: u32,
    /// Counts the notices and the lines of chat, as the avatar does.
    notices_told: u64,
    lines_told: u64,
}

impl HudState {
    /// A new avatar counts from the start.
    pub(super) fn follow_new_avatar(&mut self) {
        self.notices_told = 0;
        self.lines_told = 0;
    }

    /// Sends what has changed, as far as the page has room.
    pub(super) fn update(
        &mut self,
        page: &mut impl Page,
        (avatar, mirror): (&Avatar, &Mirror),
        target: Option<EntityId>,
        time: Time,
    ) {
        self.observe(avatar);
        if self.tell_panels(page, (avatar, mirror), target, time).is_none() {
            return;
        }
        for (line, count) in avatar.lines_after(self.lines_told) {
            if !page.tell(|| ToPage::Chat(line.clone())) {
                return;
            }
            self.lines_told = count;
        }
    }

    fn observe(&mut self, avatar: &Avatar) {
        let sheet = avatar.sheet();
        if !Arc::ptr_eq(&self.sheet, sheet) {
            let earlier = Arc::unwrap_or_clone(std::mem::replace(&mut self.sheet, sheet.clone()));
            let has_changed = Sheet { revision: sheet.revision, ..earlier } != **sheet;
            self.edition = self.edition.wrapping_add(has_changed.into());
        }
    }

    /// Stops at the first message for which there is no room, so that none overtakes another.
    fn tell_panels(
        &mut self,
        page: &mut impl Page,
        (avatar, mirror): (&Avatar, &Mirror),
        target: Option<EntityId>,
        time: Time,
    ) -> Option<()> {
        if self.welcome != Some(Stay::of(avatar)) {
            let zone = avatar.layout.zone_index();
            let has_travelled = self.zone.is_some_and(|last| last != zone);
            page.tell(|| status::welcome(avatar, has_travelled)).then_some(())?;
            self.zone = Some(zone);
            let arcade = std::mem::take(&mut self.panels.arcade);
            self.welcome = Some(Stay::of(avatar));
            self.panels = Panels { arcade, ..Panels::default() };
        }
        let panels = &mut self.panels;
        let sheet = &*self.sheet;
        let edition = self.edition;
        let cards = Cards { pack: avatar.layout.pack(), class: avatar.attached.class };

        // What a command changed comes before the HUD that confirms it.
        panels.sheet.follow(&edition, page, || ToPage::Sheet(cards.sheet(sheet)))?;
        panels.trade.follow(&avatar.trade, page, || ToPage::Trade {
            trade: avatar.trade.as_deref().map(|trade| cards.trade(trade)),
        })?;
        panels
            .company
            .follow(&avatar.company, page, || ToPage::Company((*avatar.company).clone()))?;
        panels.hud.follow(avatar.hud(), page, || status::hud(avatar, time))?;
        if let Some((notice, count)) = avatar.notice.filter(|(_, count)| *count > self.notices_told)
        {
            page.tell(|| ToPage::Notice { text: notice.to_string() }).then_some(())?;
            self.notices_told = count;
        }
        let arcade = status::arcade(avatar);
        if arcade.is_some() || panels.arcade.0.is_some() {
            panels.arcade.follow(&arcade, page, || ToPage::Arcade { arcade: arcade.clone() })?;
        }
        if arcade.is_some() {
            return Some(());
        }
        let target = target.and_then(|target| status::target(avatar, mirror, target));
        panels.target.follow(&target, page, || ToPage::Target { target: target.clone() })?;
        let villager = status::villager_within_reach(avatar);
        panels.villager.follow(&villager.map(|villager| (villager, edition)), page, || {
            ToPage::Villager { villager: villager.map(|villager| cards.villager(villager, sheet)) }
        })?;

        if panels.mapped.is_some_and(|mapped| time.now < mapped + MAP_INTERVAL) {
            return Some(());
        }
        panels.mapped = Some(time.now);
        panels.goals.take_if(|(made_from, _)| *made_from != edition);
        let (_, goals) =
            panels.goals.get_or_insert_with(|| (edition, map::goals(&avatar.layout, sheet)));
        let map = map::map(avatar, mirror, goals.clone());
        panels.map.follow(&map, page, || map.clone())
    }
}
