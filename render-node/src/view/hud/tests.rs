use std::{num::NonZeroU32, sync::Arc};

use glam::Vec2;
use protocol::{
    PartyId, TICK,
    calls::world::{Hud, News},
    cards::{Blip, GoalKind},
    channel::ToPage,
    frame::Appearance,
    play::{Channel, Line, Notice, QuestProgress, Stack, Word},
};

use super::{HudState, MAP_INTERVAL, Page, Time, encode};
use crate::staging::{SEAT, Staging, monster, player};

struct Browser {
    room: usize,
    messages: Vec<ToPage>,
}

impl Page for Browser {
    fn tell(&mut self, message: impl FnOnce() -> ToPage) -> bool {
        (self.messages.len() < self.room).then(|| self.messages.push(message())).is_some()
    }
}

/// What is sent a moment later to a page with room for so many messages.
fn update_within(room: usize, told: &mut HudState, staging: &mut Staging) -> Vec<ToPage> {
    staging.now += MAP_INTERVAL;
    let time = Time { now: staging.now, moment: staging.replica.moment(staging.now), period: TICK };
    let mut browser = Browser { room, messages: Vec::new() };
    told.update(&mut browser, staging.replica.view(SEAT).unwrap(), None, time);
    browser.messages
}

fn update(told: &mut HudState, staging: &mut Staging) -> Vec<ToPage> {
    update_within(usize::MAX, told, staging)
}

fn kinds(messages: &[ToPage]) -> String {
    let kind =
        |message| serde_json::to_value(message).unwrap()["type"].as_str().unwrap().to_owned();
    messages.iter().map(kind).collect::<Vec<_>>().join(" ")
}

/// The message of one kind that a new page is sent.
fn first(kind: &str, staging: &mut Staging) -> ToPage {
    let mut messages = update(&mut HudState::default(), staging).into_iter();
    messages.find(|message| kinds(std::slice::from_ref(message)) == kind).unwrap()
}

const EVERYTHING: &str = "welcome sheet trade company hud target villager map";

#[test]
fn a_page_is_told_everything_once_and_again_after_a_portal() {
    let mut told = HudState::default();
    let mut staging = Staging::in_village();
    assert_eq!(kinds(&update(&mut told, &mut staging)), EVERYTHING);

    staging.change_sheet(|_| {});
    assert_eq!(kinds(&update(&mut told, &mut staging)), "");

    staging.travel("ring");
    let messages = update(&mut told, &mut staging);
    assert_eq!(kinds(&messages), EVERYTHING);
    assert!(matches!(&messages[0], ToPage::Welcome { chart, .. } if chart.hostile_players));
}

#[test]
fn nothing_is_lost_while_the_channel_is_clogged() {
    let mut told = HudState::default();
    let mut staging = Staging::in_village();
    update(&mut told, &mut staging);
    let line = Line { channel: Channel::System, from: None, to: None, text: "Hello".into() };
    let words = vec![(SEAT, Word::Line(Arc::new(line)))];
    staging.replica.handle_news(News { words, ..News::default() });
    staging.change_sheet(|sheet| sheet.gold = 7);
    let hud = *staging.avatar().hud();
    for hud in [Hud { notice: Some(Notice::TooPoor), ..hud }, Hud { confirmed: 1, ..hud }] {
        staging.replica.handle_news(News { huds: vec![(SEAT, hud)], ..News::default() });
    }
    update_within(0, &mut told, &mut staging);

    let messages: Vec<_> = (0..8).flat_map(|_| update_within(1, &mut told, &mut staging)).collect();

    assert_eq!(kinds(&messages), "sheet hud notice villager chat");
}

#[test]
fn locked_skills_have_cards_and_no_cooldowns() {
    let mut staging = Staging::in_village();

    let ToPage::Welcome { skills, .. } = first("welcome", &mut staging) else { panic!() };
    let ToPage::Hud { cooldowns_ms, .. } = first("hud", &mut staging) else { panic!() };

    assert!(skills[0].level == 1 && skills.last().unwrap().level > 1);
    assert_eq!(cooldowns_ms.len(), 1);
}

#[test]
fn a_sheet_has_a_card_for_each_slot_and_the_bounds_of_its_level() {
    let mut staging = Staging::in_village();
    let item = staging.item("potion");
    let stack = staging.pack.items[item].stack;
    let levels = staging.pack.rules.levels.clone();
    staging.change_sheet(|sheet| {
        sheet.level = 2;
        sheet.bag = vec![Stack { item, count: 2 * stack + 1 }];
    });

    let ToPage::Sheet(sheet) = first("sheet", &mut staging) else { panic!() };

    assert_eq!(sheet.bag.iter().map(|slot| slot.count).collect::<Vec<_>>(), [stack, stack, 1]);
    assert_eq!((sheet.level_start, sheet.next_level), (levels[0], Some(levels[1])));
}

#[test]
fn the_map_shows_a_far_companion_but_no_far_monster_and_no_hostile_player() {
    let mut staging = Staging::in_village();
    let party = Some(PartyId(NonZeroU32::MIN));
    staging.travel("ring");
    staging.avatar().attached.hud.party = party;
    staging.surround(&[
        (Vec2::NEG_Y * 30.0, Appearance { party, ..player("Bea") }),
        (Vec2::NEG_Y * 30.0, monster()),
        (Vec2::NEG_Y * 10.0, monster()),
        (Vec2::NEG_Y * 5.0, player("Cid")),
    ]);
    let north =
        |metres: f32| (staging.replica.view(SEAT).unwrap().0.position() - Vec2::Y * metres).into();
    let expected = [
        Blip::Party { at: north(30.0), name: "Bea".into(), health: 1.0 },
        Blip::Foe { at: north(10.0) },
    ];

    let ToPage::Map { blips, .. } = first("map", &mut staging) else { panic!() };

    assert_eq!(blips, expected);
}

#[test]
fn a_goal_in_another_zone_marks_the_portal_on_the_way() {
    let mut staging = Staging::in_village();
    staging.travel("ring");
    let quest = staging.quest("welcome");
    staging.change_sheet(|sheet| sheet.quests.push(QuestProgress { quest, counts: vec![1] }));

    let ToPage::Map { goals, .. } = first("map", &mut staging) else { panic!() };

    assert_eq!((goals[0].kind, goals[0].quest.as_str()), (GoalKind::Reward, "welcome"));
    assert!(staging.avatar().layout.portals[0].at.distance(goals[0].at.into()) < 0.25);
}

#[test]
fn a_sheet_that_is_too_large_loses_its_prose_before_its_items() {
    let mut staging = Staging::in_village();
    let item = staging.item("leather_cap");
    staging.change_sheet(|sheet| sheet.bag = vec![Stack { item, count: 128 }]);
    let ToPage::Sheet(mut sheet) = first("sheet", &mut staging) else { panic!() };
    sheet.bag.iter_mut().for_each(|slot| slot.item.description = "Long ago ".repeat(500));
    let slots_within = |bytes| {
        let json = encode(&ToPage::Sheet(sheet.clone()), bytes);
        assert!(json.len() <= bytes);
        let Ok(ToPage::Sheet(sheet)) = serde_json::from_slice(&json) else { panic!() };
        sheet.bag.len()
    };

    assert_eq!(slots_within(64 << 10), 128);
    assert!((1..128).contains(&slots_within(16 << 10)));
}
