use protocol::EngineId;
use realmcast_store::ZoneLease;

use crate::harness::*;

on_both_databases!(
    a_zone_is_taken_only_from_a_holder_that_has_stopped_renewing,
    only_its_holder_releases_a_zone,
    of_worlds_that_race_for_a_zone_one_wins,
);

const FIRST: EngineId = EngineId((1 << 62) + 1);
const SECOND: EngineId = EngineId((1 << 62) + 2);

fn lease(zone: &str, holder: Option<EngineId>, term: u64, beat: u64) -> ZoneLease {
    ZoneLease { zone: zone.into(), holder, term, heartbeat: beat }
}

async fn a_zone_is_taken_only_from_a_holder_that_has_stopped_renewing(realm: TestRealm) {
    let store = &realm.store;
    assert_eq!(store.acquire_lease("vale", None, FIRST).await.unwrap(), Some(1));
    assert_eq!(store.acquire_lease("vale", None, SECOND).await.unwrap(), None);
    let seen = store.renew_leases(SECOND).await.unwrap();
    assert_eq!(store.acquire_lease("cave", seen.first(), SECOND).await.unwrap(), None);

    store.renew_leases(FIRST).await.unwrap();
    assert_eq!(store.acquire_lease("vale", seen.first(), SECOND).await.unwrap(), None);
    let seen = store.renew_leases(SECOND).await.unwrap();
    assert_eq!(seen, [lease("vale", Some(FIRST), 1, 1)]);
    assert_eq!(store.acquire_lease("vale", seen.first(), SECOND).await.unwrap(), Some(2));

    assert_eq!(store.renew_leases(FIRST).await.unwrap(), [lease("vale", Some(SECOND), 2, 0)]);
}

async fn only_its_holder_releases_a_zone(realm: TestRealm) {
    let store = &realm.store;
    for zone in ["vale", "cave"] {
        store.acquire_lease(zone, None, FIRST).await.unwrap();
    }

    store.release_lease("cave", SECOND).await.unwrap();
    store.release_lease("vale", FIRST).await.unwrap();

    let seen = store.renew_leases(FIRST).await.unwrap();
    assert_eq!(seen, [lease("cave", Some(FIRST), 1, 1), lease("vale", None, 1, 0)]);
    assert_eq!(store.acquire_lease("vale", seen.last(), SECOND).await.unwrap(), Some(2));
}

async fn of_worlds_that_race_for_a_zone_one_wins(realm: TestRealm) {
    let first = &realm.store;
    let second = realm.reopened().await;
    for term in 1..=20 {
        let seen = first.renew_leases(FIRST).await.unwrap();

        let (one, other) = tokio::join!(
            first.acquire_lease("vale", seen.first(), FIRST),
            second.acquire_lease("vale", seen.first(), SECOND),
        );

        assert_eq!(one.unwrap().xor(other.unwrap()), Some(term));
    }
}

#[tokio::test]
async fn leases_wait_neither_for_other_changes_nor_for_a_frozen_world() {
    let Some(realm) = TestRealm::postgres().await else { return };
    let store = &realm.store;
    store.acquire_lease("vale", None, FIRST).await.unwrap();
    let mut frozen = realm.connect_directly().await;
    frozen.execute("BEGIN; LOCK TABLE settings; UPDATE zone_leases SET beat = 1").await;
    let change = || store.set_setting("nodes", Some("2"));
    let standby = async {
        let waiting = "SELECT mode FROM pg_locks
                       WHERE relation = CAST('settings' AS regclass) AND NOT granted";
        while frozen.texts(waiting).await.len() < 3 {}
        let seen = store.renew_leases(SECOND).await.unwrap();
        assert_eq!(store.acquire_lease("vale", seen.first(), SECOND).await.unwrap(), None);
        frozen.execute("ROLLBACK").await;
        Ok::<(), realmcast_store::StoreError>(())
    };

    // Enough to fill their lane. They would time out if the standby waited for them.
    tokio::try_join!(change(), change(), change(), standby).unwrap();
}
