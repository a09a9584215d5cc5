use protocol::{CharacterId, LoginId};
use realmcast_store::AccountId;

use crate::harness::*;

on_both_databases!(
    whatever_ends_a_token_marks_its_stream,
    a_stream_that_another_has_replaced_is_left_alone,
    only_registered_accounts_tokens_expire_and_only_unused,
);

/// An account whose character is played with the token `played`.
async fn playing(realm: &TestRealm, username: &str, played: &str) -> (AccountId, CharacterId) {
    let guest = realm.guest(username).await;
    let account =
        realm.store.register(&credentials(username), Some(guest.account), played).await.unwrap();
    assert!(realm.store.begin_stream(guest.id, LoginId::of(played)).await.unwrap());
    (account, guest.id)
}

async fn whatever_ends_a_token_marks_its_stream(realm: TestRealm) {
    let store = &realm.store;
    for way in ["Signout", "Password", "Recovery", "Surplus", "Expiry"] {
        let token = format!("{way}'s token");
        let (account, character) = playing(&realm, way, &token).await;
        assert_eq!(store.revoked_streams(9).await.unwrap(), []);

        match way {
            "Signout" => store.remove_token(&token).await.unwrap(),
            "Password" => store.set_password(account, "new", Some("another")).await.unwrap(),
            "Recovery" => {
                let code = credentials(way).recovery_hash;
                assert!(store.recover(account, &code, "new", "code").await.unwrap());
            }
            "Surplus" => {
                for number in 0..20 {
                    store.add_token(account, &number.to_string()).await.unwrap();
                }
            }
            _ => store.expire_tokens(now() + 1).await.unwrap(),
        }

        assert_eq!(store.revoked_streams(9).await.unwrap(), [(character, false)], "{way}");
        assert!(!store.begin_stream(character, LoginId::of(&token)).await.unwrap());
        store.forget_revoked_streams(&[character]).await.unwrap();
    }
}

async fn a_stream_that_another_has_replaced_is_left_alone(realm: TestRealm) {
    let store = &realm.store;
    let (account, character) = playing(&realm, "Ada", "phone").await;
    store.add_token(account, "laptop").await.unwrap();
    assert!(store.confirm_stream(character, LoginId::of("laptop")).await.unwrap());

    store.remove_token("phone").await.unwrap();

    assert_eq!(store.revoked_streams(9).await.unwrap(), []);
    // The phone's offer was still on its way, and has now taken the character back.
    assert!(!store.confirm_stream(character, LoginId::of("phone")).await.unwrap());
    assert_eq!(store.revoked_streams(9).await.unwrap(), [(character, false)]);
}

async fn only_registered_accounts_tokens_expire_and_only_unused(realm: TestRealm) {
    let store = &realm.store;
    realm.guest("Guest").await;
    let (account, _) = playing(&realm, "Ada", "unused").await;
    store.add_token(account, "used").await.unwrap();
    realm.execute("UPDATE tokens SET created_at = 1, used_at = 1").await;
    store.account_of("used").await.unwrap();

    store.expire_tokens(2).await.unwrap();

    for (token, works) in [("Guest", true), ("used", true), ("unused", false)] {
        assert_eq!(store.account_of(token).await.unwrap().is_some(), works, "{token}");
    }
}
