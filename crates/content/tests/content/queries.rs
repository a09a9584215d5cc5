//! What the rules, the page and bots ask of a pack.

use glam::Vec2;
use protocol::play::{Attributes, QuestProgress, Sheet, Stack};
use realmcast_content::{QuestTask, ZoneLocation};

use crate::test_pack::TestPack;

const POTION: u16 = 0;
const TAIL: u16 = 1;
const SEAL: u16 = 2;
const HELM: u16 = 3;
const RATS: u16 = 0;
const ERRAND: u16 = 1;

#[test]
fn a_level_begins_at_exactly_its_experience() {
    let pack = TestPack::new().load();

    assert_eq!(
        [0, 99, 100, 249, 250, u64::MAX].map(|experience| pack.rules.level_at(experience)),
        [1, 1, 2, 2, 3, 3]
    );
}

#[test]
fn a_class_grows_and_unlocks_skills_with_its_level() {
    let pack = TestPack::new().load();
    let knight = pack.classes.find("knight").unwrap();

    assert_eq!(knight.skills.len(), 3);
    assert_eq!([1, 2, 3].map(|level| knight.skills_at(level)), [1, 2, 3]);
    assert_eq!([0, 1, 2].map(|slot| knight.unlock_level(slot)), [1, 2, 3]);
    assert_eq!(knight.attributes_at(1), Attributes { health: 100, might: 0, armor: 0 });
    assert_eq!(knight.attributes_at(3), Attributes { health: 140, might: 8, armor: 4 });
    assert_eq!([0, 1].map(|class| pack.items[HELM].is_for_class(class)), [true, false]);
    assert!(pack.items[POTION].is_for_class(1));
}

#[test]
fn a_vendor_pays_a_share_rounded_down_but_never_nothing_for_what_has_a_price() {
    let paid = |test_pack: TestPack| {
        let pack = test_pack.load();
        [POTION, TAIL, SEAL, HELM].map(|item| pack.sell_price(item))
    };

    assert_eq!(paid(TestPack::new()), [2, 1, 0, 0]);
    assert_eq!(paid(TestPack::new().adding("pack.toml", "sell_share = 0.7")), [7, 1, 0, 0]);
}

#[test]
fn each_kind_fills_whole_slots() {
    let pack = TestPack::new().load();
    let slots = |bag: &[(u16, u32)]| {
        pack.slots_used(bag.iter().map(|&(item, count)| Stack { item, count }))
    };

    assert_eq!(slots(&[(POTION, 5), (TAIL, 11), (HELM, 2), (SEAL, 0)]), 5);
    assert_eq!(slots(&[(POTION, 2), (TAIL, 1), (POTION, 3)]), 2);
}

#[test]
fn a_quest_opens_at_its_level_after_its_chain_and_only_once() {
    let pack = TestPack::new().load();
    let ready = Sheet { level: 2, finished_quests: vec![RATS], ..Sheet::default() };
    let under_way = vec![QuestProgress { quest: ERRAND, counts: vec![0; 3] }];

    assert!(pack.is_quest_available(ERRAND, &ready));
    assert!(!pack.is_quest_available(RATS, &ready) && !pack.is_quest_available(9, &ready));
    assert!(!pack.is_quest_available(ERRAND, &Sheet { level: 1, ..ready.clone() }));
    assert!(
        !pack.is_quest_available(ERRAND, &Sheet { finished_quests: Vec::new(), ..ready.clone() })
    );
    assert!(!pack.is_quest_available(ERRAND, &Sheet { quests: under_way, ..ready }));
}

#[test]
fn a_quest_is_met_when_every_objective_has_its_count() {
    let pack = TestPack::new().load();
    let is_met = |counts| pack.quests[RATS].is_complete(&QuestProgress { quest: RATS, counts });

    assert_eq!(
        [vec![3, 2], vec![3, 1], vec![2, 2], vec![3]].map(is_met),
        [true, false, false, false]
    );
}

#[test]
fn a_quest_is_worded_from_names_and_ends_at_its_giver_unless_it_says_otherwise() {
    let pack = TestPack::new().load();

    let objectives = pack.quests.items().iter().flat_map(|quest| &quest.objectives);
    let texts: Vec<_> = objectives.map(|objective| objective.text.as_str()).collect();

    assert_eq!(
        texts,
        ["Defeat Rat", "Collect Tail", "Talk to Grocer", "Reach the Spring", "Drink"]
    );
    assert_eq!(
        [RATS, ERRAND].map(|quest| pack.npcs[&pack.quests[quest].receiver].name.as_str()),
        ["Elder", "Grocer"]
    );
}

#[test]
fn tasks_lead_to_locations_in_linked_zones_only() {
    let pack = TestPack::new().load();
    let location = |zone, at: [f32; 2], radius| ZoneLocation {
        zone: pack.zones.position(zone).unwrap(),
        at: Vec2::from(at).into(),
        radius,
    };
    let locations = |quest: u16, objective: usize| {
        pack.task_locations(&pack.quests[quest].objectives[objective].task)
    };
    let camp = location("woods", [40.0, 40.0], 4.0);
    let stall = location("town", [40.0, 50.0], 0.0);
    let potion = pack.npcs.find("grocer").unwrap().wares[0].clone();

    assert_eq!([locations(RATS, 0), locations(RATS, 1)], [[camp], [camp]]);
    assert_eq!(
        [locations(ERRAND, 0), pack.task_locations(&QuestTask::Collect(potion))],
        [[stall], [stall]]
    );
    assert_eq!(locations(ERRAND, 1), [location("cave", [20.0, 40.0], 3.0)]);
    assert_eq!(pack.npc_location(2), Some(location("island", [20.0, 20.0], 0.0)));
}

#[test]
fn monsters_that_roam_are_anywhere_in_their_zone() {
    let pack =
        TestPack::new().editing("zones/woods.toml", ", at = [40, 40], radius = 4", "").load();

    let locations = pack.task_locations(&pack.quests[RATS].objectives[0].task);

    assert_eq!(
        (locations.len(), locations[0].at, locations[0].radius),
        (1, Vec2::splat(32.0).into(), 32.0)
    );
}

#[test]
fn the_route_to_a_zone_goes_through_the_fewest_others() {
    let towards = |test_pack: &TestPack, from, to| {
        let pack = test_pack.load();
        pack.portal_towards(pack.zones.position(from).unwrap(), pack.zones.position(to).unwrap())
    };
    let plain = TestPack::new();
    let shortcut = TestPack::new().editing(
        "zones/town.toml",
        "level = 2 }",
        "level = 2 }, { to = 'cave', at = [5, 5] }",
    );

    assert_eq!(
        (towards(&plain, "town", "cave"), towards(&shortcut, "town", "cave")),
        (Some(0), Some(1))
    );
    assert_eq!(towards(&plain, "woods", "cave"), Some(1));
    for (from, to) in [("town", "town"), ("town", "island"), ("cave", "town")] {
        assert_eq!(towards(&plain, from, to), None);
    }
    let pack = plain.load();
    let linked =
        ["town", "cave", "island"].map(|id| pack.is_linked(pack.zones.position(id).unwrap()));
    assert_eq!(linked, [true, true, false]);
}
