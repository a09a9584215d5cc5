use std::{num::NonZeroU32, sync::Arc};

use glam::{Vec2, Vec3Swizzles};
use protocol::{
    PartyId,
    calls::world::{Hud, SeatUpdates, ServerMessage},
    cards::{Blip, QuestMarkerKind},
    channel::ToPage,
    frame::Appearance,
    play::{ChatChannel, ChatMessage, Notice, QuestProgress, Stack},
};

use super::{HudDiff, HudSource, MAP_INTERVAL, PageChannel};
use crate::{
    fixture::{ReplicaFixture, SEAT, monster, player},
    mode::RolePlayingView,
    view::encode_for_page,
};

struct BoundedChannel {
    room: usize,
    messages: Vec<ToPage>,
}

impl PageChannel for BoundedChannel {
    fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool {
        (self.messages.len() < self.room).then(|| self.messages.push(message())).is_some()
    }
}

/// What is sent a moment later to a page with room for so many messages.
fn update_within(room: usize, diff: &mut HudDiff, fixture: &mut ReplicaFixture) -> Vec<ToPage> {
    fixture.now += MAP_INTERVAL;
    let snapshot = &fixture.replica.snapshot();
    let mode = &RolePlayingView::default();
    let mut channel = BoundedChannel { room, messages: Vec::new() };
    diff.update(
        &mut channel,
        HudSource { snapshot, seat: SEAT, mode, target: None, now: fixture.now },
    );
    channel.messages
}

fn update(diff: &mut HudDiff, fixture: &mut ReplicaFixture) -> Vec<ToPage> {
    update_within(usize::MAX, diff, fixture)
}

fn kinds(messages: &[ToPage]) -> String {
    let kind =
        |message| serde_json::to_value(message).unwrap()["type"].as_str().unwrap().to_owned();
    messages.iter().map(kind).collect::<Vec<_>>().join(" ")
}

/// The message of one kind that a new page is sent.
fn first(kind: &str, fixture: &mut ReplicaFixture) -> ToPage {
    let mut messages = update(&mut HudDiff::default(), fixture).into_iter();
    messages.find(|message| kinds(std::slice::from_ref(message)) == kind).unwrap()
}

const EVERYTHING: &str = "welcome sheet trade company hud target villager map";

#[test]
fn a_page_is_sent_everything_once_and_again_after_a_portal() {
    let mut diff = HudDiff::default();
    let mut fixture = ReplicaFixture::in_village();
    assert_eq!(kinds(&update(&mut diff, &mut fixture)), EVERYTHING);

    fixture.change_sheet(|_| {});
    assert_eq!(kinds(&update(&mut diff, &mut fixture)), "");

    fixture.travel("ring");
    let messages = update(&mut diff, &mut fixture);
    assert_eq!(kinds(&messages), EVERYTHING);
    assert!(matches!(&messages[0], ToPage::Welcome { chart, .. } if chart.hostile_players));
}

#[test]
fn nothing_is_lost_while_the_channel_is_full() {
    let mut diff = HudDiff::default();
    let mut fixture = ReplicaFixture::in_village();
    update(&mut diff, &mut fixture);
    let chat =
        ChatMessage { channel: ChatChannel::System, from: None, to: None, text: "Hello".into() };
    let messages = vec![(SEAT, ServerMessage::Chat(Arc::new(chat)))];
    fixture.replica.handle_news(SeatUpdates { messages, ..SeatUpdates::default() });
    fixture.change_sheet(|sheet| sheet.gold = 7);
    let hud = *fixture.avatar().hud();
    for hud in [Hud { notice: Some(Notice::TooPoor), ..hud }, Hud { confirmed: 1, ..hud }] {
        fixture
            .replica
            .handle_news(SeatUpdates { huds: vec![(SEAT, hud)], ..SeatUpdates::default() });
    }
    update_within(0, &mut diff, &mut fixture);

    let messages: Vec<_> = (0..8).flat_map(|_| update_within(1, &mut diff, &mut fixture)).collect();

    assert_eq!(kinds(&messages), "sheet hud notice villager chat");
}

#[test]
fn locked_skills_have_cards_and_no_cooldowns() {
    let mut fixture = ReplicaFixture::in_village();

    let ToPage::Welcome { skills, .. } = first("welcome", &mut fixture) else { panic!() };
    let ToPage::Hud { cooldowns_ms, .. } = first("hud", &mut fixture) else { panic!() };

    assert!(skills[0].level == 1 && skills.last().unwrap().level > 1);
    assert_eq!(cooldowns_ms.len(), 1);
}

#[test]
fn a_sheet_has_a_card_for_each_slot_and_the_bounds_of_its_level() {
    let mut fixture = ReplicaFixture::in_village();
    let item = fixture.item("potion");
    let stack = fixture.pack.items[item].stack;
    let levels = fixture.pack.rules.levels.clone();
    fixture.change_sheet(|sheet| {
        sheet.level = 2;
        sheet.bag = vec![Stack { item, count: 2 * stack + 1 }];
    });

    let ToPage::Sheet(sheet) = first("sheet", &mut fixture) else { panic!() };

    assert_eq!(sheet.bag.iter().map(|slot| slot.count).collect::<Vec<_>>(), [stack, stack, 1]);
    assert_eq!((sheet.level_start, sheet.next_level), (levels[0], Some(levels[1])));
}

#[test]
fn the_map_shows_a_far_party_member_but_no_far_monster_and_no_hostile_player() {
    let mut fixture = ReplicaFixture::in_village();
    let party = Some(PartyId(NonZeroU32::MIN));
    fixture.travel("ring");
    fixture.avatar().attached.hud.party = party;
    fixture.send_characters(&[
        (Vec2::NEG_Y * 30.0, Appearance { party, ..player("Bea") }),
        (Vec2::NEG_Y * 30.0, monster()),
        (Vec2::NEG_Y * 10.0, monster()),
        (Vec2::NEG_Y * 5.0, player("Cid")),
    ]);
    let north = |metres: f32| {
        (fixture.replica.at_seat(SEAT).unwrap().0.position().xz() - Vec2::Y * metres).into()
    };
    let expected = [
        Blip::Party { at: north(30.0), storey: 0, name: "Bea".into(), health: 1.0 },
        Blip::Foe { at: north(10.0), storey: 0 },
    ];

    let ToPage::Map { blips, .. } = first("map", &mut fixture) else { panic!() };

    assert_eq!(blips, expected);
}

#[test]
fn a_goal_in_another_zone_marks_the_portal_on_the_way() {
    let mut fixture = ReplicaFixture::in_village();
    fixture.travel("ring");
    let quest = fixture.quest("welcome");
    fixture.change_sheet(|sheet| sheet.quests.push(QuestProgress { quest, counts: vec![1] }));

    let ToPage::Map { goals, .. } = first("map", &mut fixture) else { panic!() };

    assert_eq!((goals[0].kind, goals[0].quest.as_str()), (QuestMarkerKind::Reward, "welcome"));
    assert!(fixture.avatar().layout.portals[0].at.xz().distance(goals[0].at.into()) < 0.25);
}

#[test]
fn a_sheet_that_is_too_large_loses_its_prose_before_its_items() {
    let mut fixture = ReplicaFixture::in_village();
    let item = fixture.item("leather_cap");
    fixture.change_sheet(|sheet| sheet.bag = vec![Stack { item, count: 128 }]);
    let ToPage::Sheet(mut sheet) = first("sheet", &mut fixture) else { panic!() };
    sheet.bag.iter_mut().for_each(|slot| slot.item.description = "Long ago ".repeat(500));
    let slots_within = |bytes| {
        let json = encode_for_page(&ToPage::Sheet(sheet.clone()), bytes);
        assert!(json.len() <= bytes);
        let Ok(ToPage::Sheet(sheet)) = serde_json::from_slice(&json) else { panic!() };
        sheet.bag.len()
    };

    assert_eq!(slots_within(64 << 10), 128);
    assert!((1..128).contains(&slots_within(16 << 10)));
}
