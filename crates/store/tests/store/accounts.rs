use protocol::limits::NAME_BYTES;
use realmcast_store::{AccountId, LedgerReason, PlayerReport, Sanction, StoreError};

use crate::harness::*;

on_both_databases!(
    a_guest_keeps_its_character_by_registering,
    names_that_look_alike_are_refused,
    a_guest_with_a_taken_name_gets_digits,
    the_oldest_token_ends_when_there_are_too_many,
    a_new_password_ends_the_other_tokens,
    a_recovery_code_works_once,
    racing_requests_cannot_pass_the_most_characters,
    only_abandoned_guests_expire,
    purging_removes_only_testers,
    a_sanction_holds_until_it_ends_or_is_lifted,
    admin_actions_and_reports_are_listed_newest_first,
);

async fn signs_in(realm: &TestRealm, token: &str) -> Option<AccountId> {
    realm.store.account_of(token).await.unwrap().map(|account| account.id)
}

async fn register(realm: &TestRealm, username: &str) -> AccountId {
    realm.store.register(&credentials(username), None, "first").await.unwrap()
}

async fn a_guest_keeps_its_character_by_registering(realm: TestRealm) {
    let otter = realm.guest("Otter").await;
    let guest = Some(otter.account);

    realm.store.register(&credentials("Ada"), guest, "new").await.unwrap();
    let second = realm.store.register(&credentials("Bob"), guest, "late").await.unwrap();

    let account = realm.store.account_of("new").await.unwrap().unwrap();
    assert_eq!(account.username.as_deref(), Some("Ada"));
    assert_ne!(second, account.id);
    assert_eq!(account.characters, [otter]);
    assert_eq!(realm.store.account_named("ADA").await.unwrap(), Some(account));
    assert_eq!(signs_in(&realm, "Otter").await, None);
}

async fn names_that_look_alike_are_refused(realm: TestRealm) {
    let store = &realm.store;
    let account = register(&realm, "Coco").await;
    let guest = realm.guest("Otter").await;
    let coco = store.add_character(account, &name("Coco"), "mage", 9).await.unwrap().unwrap();
    store.create_guild(&name("Coco"), coco.id).await.unwrap();

    // The last is in Cyrillic.
    for text in ["Coco", "cOCO", "C0c0", "Co-co", "Сосо"] {
        let refusals = [
            store.register(&credentials(text), None, "x").await.err(),
            store.register(&credentials(text), Some(guest.account), "x").await.err(),
            store.add_character(account, &name(text), "mage", 9).await.err(),
            store.create_guild(&name(text), guest.id).await.err(),
        ];
        let taken = |error: &Option<_>| matches!(error, Some(StoreError::NameTaken));
        assert!(refusals.iter().all(taken), "{text}: {refusals:?}");
        assert_eq!(store.find_character(text).await.unwrap().as_ref(), Some(&coco));
    }

    assert_eq!(signs_in(&realm, "Otter").await, Some(guest.account));
    for text in ["Людмила", "さくら", "Zoë"] {
        store.add_character(account, &name(text), "mage", 9).await.unwrap();
    }
    let characters = store.account(account).await.unwrap().unwrap().characters;
    assert!(characters.iter().map(|owned| &owned.name).eq(["Coco", "Людмила", "さくら", "Zoë"]));
}

async fn a_guest_with_a_taken_name_gets_digits(realm: TestRealm) {
    let longest = "é".repeat(NAME_BYTES / 2);

    let twins = vec![new_character(&longest, true), new_character(&longest, true)];
    let twins = realm.store.create_characters(twins).await.unwrap();

    assert_ne!(twins[0].name, twins[1].name);
    for twin in twins {
        let found = realm.store.find_character(name(&twin.name).as_str()).await.unwrap();
        assert_eq!(found, Some(twin));
    }
}

async fn the_oldest_token_ends_when_there_are_too_many(realm: TestRealm) {
    let account = register(&realm, "Ada").await;

    for device in 0..20 {
        assert_eq!(signs_in(&realm, "first").await, Some(account));
        realm.store.add_token(account, &format!("device {device}")).await.unwrap();
    }
    realm.store.remove_token("device 1").await.unwrap();

    assert_eq!(signs_in(&realm, "first").await, None);
    assert_eq!(signs_in(&realm, "device 0").await, Some(account));
    assert_eq!(signs_in(&realm, "device 1").await, None);
}

async fn a_new_password_ends_the_other_tokens(realm: TestRealm) {
    let account = register(&realm, "Ada").await;
    let bystander = realm.guest("Otter").await;
    realm.store.add_token(account, "second").await.unwrap();

    realm.store.set_password(account, "better", Some("second")).await.unwrap();

    let stored = realm.store.account_of("second").await.unwrap().unwrap();
    assert_eq!(stored.password_hash.as_deref(), Some("better"));
    assert_eq!(signs_in(&realm, "first").await, None);
    assert_eq!(signs_in(&realm, "Otter").await, Some(bystander.account));
}

async fn a_recovery_code_works_once(realm: TestRealm) {
    let store = &realm.store;
    let account = register(&realm, "Ada").await;
    store.set_recovery(account, "issued").await.unwrap();
    assert!(!store.recover(account, "code", "stolen", "next").await.unwrap());
    assert_eq!(signs_in(&realm, "first").await, Some(account));

    let (one, two) = tokio::join!(
        store.recover(account, "issued", "one", "next"),
        store.recover(account, "issued", "two", "next"),
    );

    let one = one.unwrap();
    let two = two.unwrap();
    assert_ne!(one, two);
    let password = store.account(account).await.unwrap().unwrap().password_hash;
    assert_eq!(password.unwrap(), if one { "one" } else { "two" });
    assert_eq!(signs_in(&realm, "first").await, None);
}

async fn racing_requests_cannot_pass_the_most_characters(realm: TestRealm) {
    let account = register(&realm, "Ada").await;

    let requests = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"].map(|text| {
        let store = realm.store.clone();
        tokio::spawn(async move { store.add_character(account, &name(text), "mage", 2).await })
    });

    let mut added = 0;
    for request in requests {
        added += request.await.unwrap().unwrap().iter().count();
    }
    assert_eq!(added, 2);
    assert_eq!(realm.store.account(account).await.unwrap().unwrap().characters.len(), 2);
}

async fn only_abandoned_guests_expire(realm: TestRealm) {
    let mut abandoned = realm.player("Gone").await;
    let mut playing = realm.player("Busy").await;
    realm.commit(&[abandoned.loots(new_item(), 5)]).await;
    let entering = realm.guest("Back").await;
    let seen = realm.guest("Seen").await;
    let registered = register(&realm, "Ada").await;
    realm.execute("UPDATE accounts SET seen_at = 1; UPDATE characters SET played_at = 1").await;
    let since = now();
    realm.commit(&[playing.does(LedgerReason::Loot, &[])]).await;
    realm.claim(entering.id).await;
    signs_in(&realm, "Seen").await;

    assert_eq!(realm.store.expire_guests(since).await.unwrap(), [abandoned.id]);

    assert_eq!(signs_in(&realm, "Gone").await, None);
    for id in [playing.id, entering.id, seen.id] {
        assert!(realm.claim(id).await.is_some());
    }
    assert_eq!(signs_in(&realm, "first").await, Some(registered));
    realm.assert_clean().await;
}

async fn purging_removes_only_testers(realm: TestRealm) {
    let player = realm.guest("Otter").await;
    let tester =
        realm.store.create_characters(vec![new_character("Bot", true)]).await.unwrap().remove(0);

    assert_eq!(realm.store.purge_testers().await.unwrap(), [tester.id]);

    assert!(realm.claim(player.id).await.is_some());
    assert!(realm.claim(tester.id).await.is_none());
}

async fn a_sanction_holds_until_it_ends_or_is_lifted(realm: TestRealm) {
    let store = &realm.store;
    let otter = realm.guest("Otter").await;
    let until = |until| Some(Sanction { until, reason: "spam".into() });

    for (sanction, holds) in [
        (until(None), true),
        (until(Some(now() - 1)), false),
        (until(Some(now() + 3600)), true),
        (None, false),
    ] {
        store.set_ban(otter.account, sanction.as_ref()).await.unwrap();
        store.set_mute(otter.account, sanction.as_ref()).await.unwrap();

        let expected = sanction.filter(|_| holds);
        let account = store.account(otter.account).await.unwrap().unwrap();
        assert_eq!((&account.ban, &account.mute), (&expected, &expected));
        assert_eq!(store.social_profiles(&[otter.id]).await.unwrap()[&otter.id].mute, expected);
        assert_eq!(realm.claim(otter.id).await.unwrap().banned, holds);
    }
}

async fn admin_actions_and_reports_are_listed_newest_first(realm: TestRealm) {
    let reports = ["Otter", "Heron", "Stoat"].map(|subject| PlayerReport {
        time: 5,
        reporter: "Ada".into(),
        subject: subject.into(),
        reason: "'); DROP TABLE reports; --".into(),
        lines: vec!["one".into(), "\"two\"".into()],
    });

    for report in &reports {
        realm.store.file_report(report).await.unwrap();
        realm.store.log_admin_action("kick", &report.subject, "rude").await.unwrap();
    }

    assert!(realm.store.reports(2).await.unwrap().iter().eq([&reports[2], &reports[1]]));
    let acts = realm.store.admin_actions(2).await.unwrap();
    assert!(acts.iter().map(|act| &act.subject).eq(["Stoat", "Heron"]));
}
