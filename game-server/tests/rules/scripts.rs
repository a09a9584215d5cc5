use std::sync::Arc;

use glam::Vec2;
use protocol::{
    CharacterId, EntityId, ZoneId,
    frame::EntityKind,
    play::{Command, Notice},
    script::{Hooks, ScriptEffects, ScriptEvent, ScriptOrder},
};
use realmcast_game_server::Event;

use crate::{
    harness::{CENTRE, TestRealm, ZONE, east},
    town::{TO_CAVE, Town, goods, town_files},
};

fn position(ids: &[String], id: &str) -> u8 {
    ids.iter().position(|other| other == id).unwrap() as u8
}

fn is_area(kind: EntityKind) -> bool {
    matches!(kind, EntityKind::Area { .. })
}

#[test]
fn a_scripted_monster_shows_its_fight_and_uses_its_skills_only_when_told() {
    let mut realm = TestRealm::with_monster("golem", "");
    let golem = position(realm.pack.monsters.ids(), "golem");
    let skill = position(realm.pack.skills.ids(), "eruption");
    realm.happen(Event::Hooks(Arc::new(Hooks { monsters: [golem].into(), ..Hooks::default() })));
    let mage = realm.player("mage", east(12.0));

    let cues: Vec<_> = (0..30).flat_map(|_| realm.tick().script_events).collect();
    assert!(
        matches!(&cues[0], ScriptEvent::Fight { foes, ready, .. } if foes[0].id == mage.entity && ready.contains(&skill))
    );
    assert_eq!(realm.find(is_area), None);

    let monster = realm.monster().id;
    realm.happen(Event::Order(ScriptOrder::Cast { zone: ZONE, monster, skill, target: None }));
    assert_eq!(realm.find(is_area).unwrap().position, east(12.0));
}

#[test]
fn a_script_sees_a_hit_and_its_own_strike_earns_the_kill() {
    let mut realm = TestRealm::with_monster("slime", "");
    let skill = position(realm.pack.skills.ids(), "axe");
    realm.happen(Event::Hooks(Arc::new(Hooks { skills: [skill].into(), ..Hooks::default() })));
    let warrior = realm.player("warrior", east(2.0));
    let slime = realm.monster().id;

    let cues = realm.use_on(warrior, "axe", slime).script_events;
    assert!(
        matches!(&cues[..], [ScriptEvent::Hit { caster, victim, .. }] if caster.name == "Otter" && victim.health == 29)
    );

    let strike = || {
        Event::Order(ScriptOrder::Strike {
            zone: ZONE,
            source: warrior.entity,
            skill,
            victim: slime,
        })
    };
    realm.happen(strike());
    assert_eq!(realm.happen(strike()).kills, 1);
}

#[test]
fn a_spawned_monster_goes_after_its_time() {
    let mut realm = TestRealm::with("");

    realm.happen(Event::Order(ScriptOrder::Spawn {
        zone: ZONE,
        kind: 0,
        at: CENTRE.into(),
        ticks: 30,
    }));
    assert_eq!(realm.monster().position, CENTRE);
    realm.wait(1.0);

    assert_eq!(realm.realm.entities(ZONE), []);
}

#[test]
fn orders_that_name_nothing_real_change_nothing() {
    let mut realm = TestRealm::with("");
    let mage = realm.player("mage", CENTRE).entity;
    let nobody = EntityId::first_in(99);
    let circle = position(realm.pack.skills.ids(), "firestorm");
    let before = realm.realm.entities(ZONE);

    realm.next.events.extend(
        [
            ScriptOrder::Spawn { zone: ZoneId(9), kind: 0, at: CENTRE.into(), ticks: 30 },
            ScriptOrder::Spawn { zone: ZONE, kind: 255, at: CENTRE.into(), ticks: 30 },
            ScriptOrder::Spawn { zone: ZONE, kind: 0, at: Vec2::NAN.into(), ticks: 30 },
            ScriptOrder::Blast {
                zone: ZONE,
                source: mage,
                skill: circle,
                at: Vec2::splat(1e9).into(),
            },
            ScriptOrder::Blast { zone: ZONE, source: nobody, skill: circle, at: CENTRE.into() },
            ScriptOrder::Strike { zone: ZONE, source: mage, skill: 255, victim: mage },
            ScriptOrder::Walk { zone: ZONE, monster: mage, to: east(5.0).into() },
        ]
        .map(Event::Order),
    );
    realm.wait(1.0);

    assert_eq!(realm.realm.entities(ZONE), before);
}

#[test]
fn a_script_finishes_a_quests_step_and_its_gift_is_in_the_ledger() {
    let mut town = Town::new();
    let character = town.player("Ada");
    let finish = || Command::FinishQuest { quest: "riddle".into() };
    town.command(character, Command::AcceptQuest { quest: "riddle".into() }).unwrap();
    assert_eq!(town.command(character, finish()), Err(Notice::QuestNotDone));
    assert_eq!(
        town.command(character, Command::Script { name: "answer".into(), text: String::new() }),
        Err(Notice::NoSuchCommand)
    );

    town.happen(Event::Order(ScriptOrder::Advance { character, step: "answer".into() }));
    town.happen(Event::Order(ScriptOrder::Grant {
        character,
        goods: goods(5, &[("potion", 1)]),
        experience: 0,
    }));

    assert_eq!(town.command(character, finish()), Ok(()));
    assert_eq!((town.bag(character), town.audit().ok), (goods(25, &[("potion", 4)]), true));
}

#[test]
fn killing_oneself_is_no_kill() {
    let mut realm = TestRealm::duelling();
    let skill = position(realm.pack.skills.ids(), "axe");
    let mage = realm.player("mage", CENTRE).entity;
    let mut kills = 0;

    while realm.see(mage).health > 0 {
        kills += realm
            .happen(Event::Order(ScriptOrder::Strike {
                zone: ZONE,
                source: mage,
                skill,
                victim: mage,
            }))
            .kills;
    }

    assert_eq!(kills, 0);
}

/// A call that gives each of these players gold, and notes that it has.
fn gift(gifts: &[(CharacterId, u64)]) -> Event {
    let grant = |&(character, gold): &(_, _)| ScriptOrder::Grant {
        character,
        goods: goods(gold, &[]),
        experience: 0,
    };
    let writes = [("given".to_owned(), Some("true".to_owned()))].into();
    Event::Script(ScriptEffects {
        script: "gifts".into(),
        speaker: None,
        orders: gifts.iter().map(grant).collect(),
        writes,
    })
}

fn is_noted(town: &Town) -> bool {
    !town.runtime.block_on(town.store.script_entries("gifts")).unwrap().is_empty()
}

#[test]
fn wherever_a_crash_falls_a_gift_is_given_exactly_if_it_is_noted() {
    let noted = [0, 1, 2].map(|entries| {
        let mut town = Town::new();
        let players = ["Ada", "Bea"].map(|name| town.player(name));
        town.entries_left = entries;
        town.happen(gift(&players.map(|player| (player, 5))));

        town.restart(&town_files());
        players.into_iter().for_each(|player| town.log_in(player));

        let gold = if is_noted(&town) { 25 } else { 20 };
        assert_eq!(players.map(|player| town.bag(player).gold), [gold; 2]);
        is_noted(&town)
    });
    assert_eq!(noted, [false, true, true]);
}

#[test]
fn a_gift_that_one_player_cannot_take_is_given_to_none_and_not_noted() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));

    town.happen(gift(&[(ada, 5), (bea, protocol::limits::GOLD)]));

    assert_eq!((town.bag(ada).gold, is_noted(&town)), (20, false));
    assert_eq!(town.views[&bea].attached.hud.notice, Some(Notice::PurseFull));
}

#[test]
fn a_gift_that_is_noted_waits_whole_for_a_player_who_is_in_a_portal() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    town.entries_left = 2;
    town.put(ada, TO_CAVE);

    town.happen(gift(&[(ada, 5), (bea, 5)]));
    assert!(town.realm.holds_writes());
    town.entries_left = usize::MAX;
    let claimed = town.runtime.block_on(town.store.commit(&[], &[ada])).unwrap().claimed.remove(0);
    town.happen(Event::Claimed { character: ada, claimed });

    assert_eq!(([ada, bea].map(|player| town.bag(player).gold), is_noted(&town)), ([25; 2], true));
}

#[test]
fn a_reward_waits_for_a_player_who_is_in_a_portal() {
    let mut town = Town::new();
    let character = town.player("Ada");
    let orders = vec![ScriptOrder::Grant { character, goods: goods(5, &[]), experience: 0 }];
    town.entries_left = 2;
    town.put(character, TO_CAVE);
    assert!(town.views[&character].attached.hud.travelling);

    town.happen(Event::Script(ScriptEffects { orders, ..ScriptEffects::default() }));
    town.entries_left = usize::MAX;
    let claimed =
        town.runtime.block_on(town.store.commit(&[], &[character])).unwrap().claimed.remove(0);
    town.happen(Event::Claimed { character, claimed });

    assert_eq!(town.bag(character).gold, 25);
}
