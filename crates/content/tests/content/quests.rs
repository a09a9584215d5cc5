//! Quests that cannot be done.

use crate::test_pack::TestPack;

fn quest(id: &str, more: &str) -> String {
    format!("[{id}]\nname = 'Quest'\ngiver = 'elder'\n{more}")
}

fn asking(objective: &str) -> TestPack {
    TestPack::new().adding("quests.toml", &quest("new", &format!("objectives = [{objective}]")))
}

#[test]
fn a_cycle_is_reported_once_with_its_members() {
    TestPack::new()
        .editing("quests.toml", "name = 'Rats'", "name = 'Rats'\nafter = ['third']")
        .adding("quests.toml", &quest("third", "objectives = []\nafter = ['errand']"))
        .adding("quests.toml", &quest("beyond", "objectives = []\nafter = ['rats']"))
        .adding("quests.toml", &quest("vain", "objectives = []\nafter = ['vain']"))
        .assert_problems(&[
            ("quests.toml", "['third']", "(rats after third after errand after rats)"),
            ("quests.toml", "['vain']", "(vain after vain)"),
        ]);
}

#[test]
fn what_is_only_in_a_zone_that_no_portal_reaches_cannot_be_asked_for() {
    for (objective, words) in [
        ("{ kill = 'crab' }", "has no camp"),
        ("{ collect = 'seal' }", "drops, sells or rewards"),
        ("{ talk = 'hermit' }", "\"hermit\" in the zone \"island\""),
        ("{ reach = 'beach' }", "a place in the zone \"island\""),
    ] {
        asking(objective).assert_problems(&[("quests.toml", objective, words)]);
        asking(objective)
            .adding("zones/cave.toml", "portals = [{ to = 'island', at = [50, 50] }]")
            .load();
    }
}

#[test]
fn a_giver_and_a_receiver_must_be_in_linked_zones() {
    for written in ["giver = 'elder'", "receiver = 'grocer'"] {
        let moved = written.replace("elder", "hermit").replace("grocer", "hermit");
        TestPack::new().editing("quests.toml", written, &moved).assert_problems(&[(
            "quests.toml",
            &moved,
            "island",
        )]);
    }
}

#[test]
fn a_guard_can_be_neither_killed_nor_looted() {
    TestPack::new()
        .editing("monsters.toml", "name = 'Rat'", "name = 'Rat', side = 'players'")
        .assert_problems(&[
            ("quests.toml", "'rat'", "players' side"),
            ("quests.toml", "'tail'", "drops, sells or rewards"),
        ]);
}

#[test]
fn a_drop_without_a_chance_is_no_source() {
    TestPack::new().editing("loot.toml", "chance = 0.5", "chance = 0").assert_problems(&[(
        "quests.toml",
        "'tail'",
        "drops, sells or rewards",
    )]);
}

#[test]
fn a_reward_is_a_source_if_it_comes_first_and_is_enough() {
    let rewarding = |objective: &str, more: &str| {
        let more = format!("objectives = []\nreward.items = [{{ item = 'helm' }}]\n{more}");
        asking(objective).adding("quests.toml", &quest("gift", &more))
    };

    rewarding("{ collect = 'helm' }", "").load();
    rewarding("{ collect = 'helm' }", "after = ['new']").assert_problems(&[(
        "quests.toml",
        "collect = 'helm'",
        "only 0 can be earned",
    )]);
    let greedy = || rewarding("{ collect = 'helm', count = 2 }", "");
    greedy().assert_problems(&[("quests.toml", "collect = 'helm'", "only 1 can be earned")]);
    greedy().adding("pack.toml", "start.items = [{ item = 'helm' }]").load();
}

#[test]
fn what_a_quest_takes_and_gives_must_fit_a_bag() {
    asking("{ collect = 'tail', count = 80 }").load();
    asking("{ collect = 'tail', count = 81 }").assert_problems(&[("quests.toml", "81", "9 slots")]);
    asking("{ collect = 'potion' }, { collect = 'potion' }").assert_problems(&[(
        "quests.toml",
        "'potion'",
        "twice",
    )]);
    TestPack::new()
        .adding("quests.toml", "reward.items = [{ item = 'helm', count = 5 }]")
        .assert_problems(&[("quests.toml", "reward", "5 slots")]);
}
