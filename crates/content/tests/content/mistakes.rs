//! Mistakes in files: each is reported once, and hides no other.

use crate::test_pack::TestPack;

#[test]
fn a_pack_needs_no_items_quests_or_npcs() {
    let files = ["items.toml", "loot.toml", "quests.toml", "villagers.toml", "zones/island.toml"];
    let test_pack = files.into_iter().fold(TestPack::new(), TestPack::without);

    let pack =
        test_pack.with_zone("town", "").editing("monsters.toml", "loot = 'vermin', ", "").load();

    assert!(pack.items.ids().is_empty() && pack.quests.ids().is_empty());
}

#[test]
fn a_misspelt_reference_is_one_problem_that_names_the_likely_id() {
    let typos = [
        ("loot.toml", "'tail'", "'taill'", "tail"),
        ("monsters.toml", "'vermin'", "'vermine'", "vermin"),
        ("items.toml", "'knight'", "'knigt'", "knight"),
        ("villagers.toml", "'potion'", "'potoin'", "potion"),
        ("quests.toml", "'elder'", "'eldar'", "elder"),
        ("quests.toml", "'rats'", "'ratz'", "rats"),
        ("quests.toml", "'tail'", "'tails'", "tail"),
        ("quests.toml", "'spring'", "'sprung'", "spring"),
        ("zones/town.toml", "'grocer'", "'groser'", "grocer"),
        ("zones/town.toml", "'woods'", "'wood'", "woods"),
        ("zones/woods.toml", "'rat'", "'ratt'", "rat"),
        ("pack.toml", "'town'", "'towne'", "town"),
    ];
    for (file, right, wrong, likely) in typos {
        let hint = format!("did you mean \"{likely}\"?");
        TestPack::new().editing(file, right, wrong).assert_problems(&[(file, wrong, &hint)]);
    }
}

#[test]
fn a_reference_in_a_list_is_reported_on_its_own_line() {
    TestPack::new()
        .editing("quests.toml", "after = ['rats']", "after = [\n'rats',\n'dragons',\n]")
        .assert_problems(&[("quests.toml", "'dragons'", "does not exist")]);
}

#[test]
fn misspelt_keys_hide_nothing_else_in_their_file() {
    TestPack::new()
        .editing("zones/town.toml", "turn = 90", "trun = 90")
        .editing("zones/town.toml", "[40, 50]", "[40, 99]")
        .editing("zones/town.toml", "portals", "portal")
        .adding("zones/town.toml", "xyz = 1")
        .assert_problems(&[
            ("zones/town.toml", "trun", "did you mean \"turn\""),
            ("zones/town.toml", "[40, 99]", "outside"),
            ("zones/town.toml", "portal", "did you mean \"portals\""),
            ("zones/town.toml", "xyz", "unknown"),
        ]);
}

#[test]
fn every_value_of_the_wrong_type_is_reported_and_nothing_that_follows_from_it() {
    TestPack::new()
        .editing("zones/town.toml", "metres = 64", "metres = 'wide'")
        .editing("zones/town.toml", "turn = 90", "turn = 'east'")
        .editing("zones/town.toml", ", at = [40, 50]", "")
        .editing("pack.toml", "respawn = '1s'", "respawn = 1")
        .assert_problems(&[
            ("pack.toml", "respawn", "must be"),
            ("zones/town.toml", "'wide'", "must be"),
            ("zones/town.toml", "'east'", "must be"),
            ("zones/town.toml", "'grocer'", "missing field `at`"),
        ]);
}

#[test]
fn a_file_that_is_not_toml_is_one_problem() {
    for file in ["items.toml", "loot.toml", "monsters.toml", "villagers.toml", "zones/woods.toml"] {
        TestPack::new().adding(file, "oops =").assert_problems(&[(file, "oops", "")]);
    }
}

#[test]
fn a_pack_of_another_format_is_not_judged_by_this_one() {
    TestPack::new()
        .editing("pack.toml", "format = 2", "format = 3\nweather = true")
        .assert_problems(&[("pack.toml", "format = 3", "reads 1 to 2")]);
}

#[test]
fn nothing_may_ask_for_a_level_above_the_top_one() {
    TestPack::new()
        .editing("pack.toml", "[100, 250]", "[]")
        .editing("classes.toml", "{ level = 2, skill = 'poke' }, ", "")
        .editing("items.toml", "slot = 'head'", "slot = 'head', level = 9")
        .assert_problems(&[
            ("classes.toml", "unlocks", "level 3"),
            ("items.toml", "helm", "level 9"),
            ("quests.toml", "level = 2", "level 2"),
            ("zones/town.toml", "portals", "level 2"),
        ]);
}

#[test]
fn numbers_that_make_no_sense_together_are_refused() {
    let cases = [
        ("pack.toml", "[100, 250]", "[100, 100]", "above 100"),
        ("loot.toml", "[1, 2]", "[2, 1]", "lesser first"),
        ("items.toml", "stack = 5", "stack = 0", "from 1 to 99"),
        ("items.toml", "heals = 20", "bonus = { might = 1 }", "give it a slot"),
        ("villagers.toml", "['potion']", "['helm']", "no price"),
        ("classes.toml", "level = 3", "level = 1", "lowest level up"),
        ("classes.toml", "health = 100", "health = 9999951", "10000001 health at level 3"),
        ("quests.toml", "talk = 'grocer'", "talk = 'grocer', count = 2", "done once"),
        ("quests.toml", "kill = 'rat'", "kill = 'rat', collect = 'potion'", "exactly one"),
    ];
    for (file, right, wrong, words) in cases {
        TestPack::new().editing(file, right, wrong).assert_problems(&[(file, wrong, words)]);
    }
}

#[test]
fn unlocked_skills_take_slots_too() {
    TestPack::new()
        .editing("classes.toml", "['poke']", "['poke', 'poke', 'poke', 'poke', 'poke']")
        .assert_problems(&[("classes.toml", "unlocks", "7 skills")]);
}

#[test]
fn a_word_that_spoils_guests_names_is_reported_once() {
    for (right, wrong, words) in [
        ("Wren", "Wren!", "cannot hold “!”"),
        ("Bold", "7th", "begin with a letter"),
        ("Fox", "Лиса", "one script"),
    ] {
        TestPack::new().editing("pack.toml", right, wrong).assert_problems(&[(
            "pack.toml",
            wrong,
            words,
        )]);
    }
    let russian = TestPack::new().editing("pack.toml", "'Bold', 'Swift'", "'Рыжая '").editing(
        "pack.toml",
        "'Fox', 'Wren'",
        "'Лиса'",
    );
    assert_eq!(russian.load().rules.guest_names, [["Рыжая "], ["Лиса"]]);
}

#[test]
fn a_legacy_code_page_is_named_in_a_folder_and_migrated_in_a_stored_pack() {
    let mut files = realmcast_content::PackFiles::bundled();
    let npcs = files.iter().find(|(path, _)| *path == "villagers.toml").unwrap().1;
    let text = str::from_utf8(npcs).unwrap().replace("Elder Rowan", "Renée");
    files.insert("villagers.toml", encoding_rs::WINDOWS_1252.encode(&text).0.into_owned());

    let refusal = realmcast_content::Pack::load(&files).unwrap_err().to_string();
    let stored = realmcast_content::PackFiles::from_archive(&files.to_archive()).unwrap();

    assert!(refusal.contains("villagers.toml: is not UTF-8 text from line"), "{refusal}");
    assert_eq!(
        realmcast_content::Pack::load(&stored).unwrap().npcs.find("elder").unwrap().name,
        "Renée"
    );
}
