//! Keeping a page's HUD up to date, by sending the differences.
//!
//! Nothing but chat is queued. Each part of the HUD is compared with what was last sent, so
//! one that finds the channel full goes out later, as it is by then.

mod cards;
mod map;
mod plan;
mod status;
#[cfg(test)]
mod tests;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use glam::IVec3;
use protocol::{
    EntityId, Seat,
    calls::world::Hud,
    cards::{FloorPlan, QuestMarker, TargetCard},
    channel::ToPage,
    play::{Sheet, SocialStatus, TradeView},
};
use replica::{Snapshot, ZoneVisit};

use self::cards::CardBuilder;
use super::PageChannel;
use crate::ModeView;

/// The least time between two updates of the minimap.
const MAP_INTERVAL: Duration = Duration::from_millis(250);

/// What a HUD is made from.
#[derive(Clone, Copy)]
pub(super) struct HudSource<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) seat: Seat,
    pub(super) mode: &'a dyn ModeView,
    pub(super) target: Option<EntityId>,
    pub(super) now: Instant,
}

/// Sends a message if its `source` differs from what was `sent`. `None` if the channel is full.
fn send_changed<T: PartialEq + Clone>(
    sent: &mut Option<T>,
    source: &T,
    page: &mut impl PageChannel,
    message: impl FnOnce() -> ToPage,
) -> Option<()> {
    if sent.as_ref() != Some(source) {
        page.try_send(message).then_some(())?;
        *sent = Some(source.clone());
    }
    Some(())
}

/// What each of the messages since the last welcome was made from.
#[derive(Default)]
struct SentPanels {
    /// Sheets go by their [`HudDiff::version`].
    sheet: Option<u32>,
    trade: Option<Option<Arc<TradeView>>>,
    social: Option<Arc<SocialStatus>>,
    hud: Option<Hud>,
    mode: Option<Option<serde_json::Value>>,
    target: Option<Option<TargetCard>>,
    npc: Option<Option<(u16, u32)>>,
    goals: Option<(u32, Vec<QuestMarker>)>,
    map: Option<ToPage>,
    /// Floor plans go by [`plan::plan_key`].
    plan_key: Option<IVec3>,
    plan: Option<FloorPlan>,
    map_checked: Option<Instant>,
}

/// What a page has been sent, which for a new one is nothing.
#[derive(Default)]
pub(super) struct HudDiff {
    welcome: Option<ZoneVisit>,
    /// That of the last welcome, by its position in the pack.
    zone: Option<usize>,
    panels: SentPanels,
    sheet: Arc<Sheet>,
    /// Counts the changes of the sheet that a player would see.
    version: u32,
    /// Counts the notices and the chat messages, as the avatar does.
    notices_sent: u64,
    chat_sent: u64,
}

impl HudDiff {
    /// A new avatar counts from the start.
    pub(super) fn follow_new_avatar(&mut self) {
        self.notices_sent = 0;
        self.chat_sent = 0;
    }

    /// Sends what has changed. It stops with `None` at the first message for which there is no
    /// room, so that none overtakes another.
    pub(super) fn update(&mut self, page: &mut impl PageChannel, source: HudSource) -> Option<()> {
        let (avatar, _) = source.snapshot.at_seat(source.seat)?;
        if !Arc::ptr_eq(&self.sheet, avatar.sheet()) {
            let sheet = avatar.sheet();
            let earlier = Arc::unwrap_or_clone(std::mem::replace(&mut self.sheet, sheet.clone()));
            let has_changed = Sheet { revision: sheet.revision, ..earlier } != **sheet;
            self.version = self.version.wrapping_add(has_changed.into());
        }
        self.send_panels(page, source)?;
        for (message, count) in avatar.chat_after(self.chat_sent) {
            page.try_send(|| ToPage::Chat(message.clone())).then_some(())?;
            self.chat_sent = count;
        }
        Some(())
    }

    fn send_panels(&mut self, page: &mut impl PageChannel, source: HudSource) -> Option<()> {
        let HudSource { snapshot, seat, mode, target, now } = source;
        let (avatar, zone) = snapshot.at_seat(seat)?;
        if self.welcome != Some(avatar.zone_visit()) {
            let zone = avatar.layout.zone_index();
            let has_travelled = self.zone.is_some_and(|last| last != zone);
            page.try_send(|| status::welcome(avatar, has_travelled)).then_some(())?;
            self.zone = Some(zone);
            self.welcome = Some(avatar.zone_visit());
            self.panels = SentPanels { mode: self.panels.mode.take(), ..SentPanels::default() };
        }
        let panels = &mut self.panels;
        let sheet = &*self.sheet;
        let version = self.version;
        let cards = CardBuilder { pack: avatar.layout.pack(), class: avatar.attached.class };

        // What a command changed comes before the HUD that confirms it.
        send_changed(&mut panels.sheet, &version, page, || ToPage::Sheet(cards.sheet(sheet)))?;
        let trade = || ToPage::Trade { trade: avatar.trade.as_deref().map(|it| cards.trade(it)) };
        send_changed(&mut panels.trade, &avatar.trade, page, trade)?;
        let social = &avatar.social;
        send_changed(&mut panels.social, social, page, || ToPage::Social((**social).clone()))?;
        send_changed(&mut panels.hud, avatar.hud(), page, || status::hud(avatar, snapshot, now))?;
        if let Some((notice, count)) = avatar.notice.filter(|(_, count)| *count > self.notices_sent)
        {
            page.try_send(|| ToPage::Notice { text: notice.to_string() }).then_some(())?;
            self.notices_sent = count;
        }
        let hud = mode.hud(avatar);
        if hud.is_some() || panels.mode.is_some() {
            send_changed(&mut panels.mode, &hud, page, || ToPage::Mode { hud: hud.clone() })?;
        }
        if hud.is_some() {
            return Some(());
        }
        let card = target.and_then(|target| status::target(avatar, zone, target));
        send_changed(&mut panels.target, &card, page, || ToPage::Target { target: card.clone() })?;
        let npc = status::npc_within_reach(avatar);
        let message = || ToPage::Npc { villager: npc.map(|npc| cards.npc(npc, sheet)) };
        send_changed(&mut panels.npc, &npc.map(|npc| (npc, version)), page, message)?;

        if panels.map_checked.is_some_and(|last| now < last + MAP_INTERVAL) {
            return Some(());
        }
        panels.map_checked = Some(now);
        panels.goals.take_if(|(made_from, _)| *made_from != version);
        let (_, goals) =
            panels.goals.get_or_insert_with(|| (version, map::goals(&avatar.layout, sheet)));
        let map = map::map(avatar, zone, goals.clone());
        send_changed(&mut panels.map, &map, page, || map.clone())?;

        // A jump does not change the storey.
        let feet = avatar.walker().footing().position();
        if panels.plan_key != Some(plan::plan_key(feet)) {
            let plan = plan::floor_plan(&avatar.layout, feet);
            // A welcome leaves the page with an empty one.
            panels.plan.get_or_insert_default();
            send_changed(&mut panels.plan, &plan, page, || ToPage::FloorPlan(plan.clone()))?;
            panels.plan_key = Some(plan::plan_key(feet));
        }
        Some(())
    }
}
