//! The coordinator, in memory and in Redis.

use std::{
    env,
    io::{Write as _, stderr},
    sync::{
        Once,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use protocol::{CharacterId, EngineId};
use realmcast_store::{Coordinator, OrchestratorDirectory, OrchestratorListing};
use tokio::time::timeout;

use crate::harness::HANG;

/// Makes each `async fn(Coordinator)` into two tests, `NAME::memory` and `NAME::redis`.
macro_rules! on_both_backends {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn memory() {
                super::$test(super::in_memory()).await;
            }

            #[tokio::test]
            async fn redis() {
                if let Some(coordinator) = super::in_new_redis().await {
                    super::$test(coordinator).await;
                }
            }
        }
    )*};
}

on_both_backends!(
    a_lease_has_one_holder_until_it_expires,
    the_queue_keeps_its_order_and_its_limit,
    idle_players_drop_out_and_come_back_at_the_end,
    a_reservation_needs_a_snapshot_that_nobody_has_used,
    a_reservation_is_replaced_withdrawn_or_expires,
    things_expire_when_their_time_has_passed_and_no_sooner,
    of_200_who_race_for_10_slots_10_win_and_the_rest_queue,
    the_log_keeps_the_newest,
);

pub(crate) const LONG: Duration = Duration::MAX;

/// A TTL that has expired by the next call.
const NO_TIME: Duration = Duration::ZERO;

// Neighbours that a double cannot tell apart.
pub(crate) const OTTER: CharacterId = CharacterId(u64::MAX - 2);
const HERON: CharacterId = CharacterId(u64::MAX - 1);
const VOLE: CharacterId = CharacterId(u64::MAX);
pub(crate) const FIRST: EngineId = EngineId((1 << 62) + 1);
pub(crate) const SECOND: EngineId = EngineId((1 << 62) + 2);

/// The server for tests. Without one they are skipped, except in CI.
pub(crate) fn redis_server() -> Option<String> {
    static WARNING: Once = Once::new();
    let url = env::var("TEST_REDIS_URL").ok();
    if url.is_none() {
        let advice = "TEST_REDIS_URL is not set; put ops/with-redis before the command";
        assert_ne!(env::var("CI").as_deref(), Ok("true"), "{advice}");
        // Written directly, since the test runner hides what a passing test prints.
        WARNING.call_once(|| _ = writeln!(stderr(), "SKIPPED on Redis: {advice}"));
    }
    url
}

pub(crate) fn secret() -> protocol::Secret {
    "the cluster's secret".parse().unwrap()
}

pub(crate) const REALM: protocol::RealmId = protocol::RealmId([1; 16]);

fn in_memory() -> Coordinator {
    Coordinator::in_memory()
}

/// In a numbered database of its own, which an earlier run may have used.
async fn in_new_redis() -> Option<Coordinator> {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    let url = format!("{}/{}", redis_server()?, NEXT.fetch_add(1, Ordering::Relaxed));
    let mut direct = redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    let keys: Vec<String> = redis::cmd("KEYS").arg("realmcast:*").query(&mut direct).unwrap();
    for key in keys {
        redis::cmd("DEL").arg(key).query::<()>(&mut direct).unwrap();
    }
    Some(Coordinator::open(&url, REALM, &secret()).await.unwrap())
}

/// Reserves with a fresh snapshot.
async fn reserve(coordinator: &Coordinator, slots: &[(CharacterId, Vec<u8>)], ttl: Duration) {
    let version = coordinator.snapshot(0).await.unwrap().version;
    assert!(coordinator.reserve(version, slots, ttl).await.unwrap());
}

async fn a_lease_has_one_holder_until_it_expires(coordinator: Coordinator) {
    assert!(coordinator.acquire_lease("leader", FIRST, LONG).await.unwrap());
    assert!(!coordinator.acquire_lease("leader", SECOND, LONG).await.unwrap());
    assert!(coordinator.acquire_lease("another", SECOND, LONG).await.unwrap());

    assert!(coordinator.acquire_lease("leader", FIRST, NO_TIME).await.unwrap());
    assert!(coordinator.acquire_lease("leader", SECOND, NO_TIME).await.unwrap());
    assert!(coordinator.acquire_lease("leader", FIRST, LONG).await.unwrap());
    assert!(!coordinator.acquire_lease("leader", SECOND, LONG).await.unwrap());
}

async fn the_queue_keeps_its_order_and_its_limit(coordinator: Coordinator) {
    assert_eq!(coordinator.enqueue(HERON, vec![1], LONG, 2).await.unwrap(), Some(1));
    assert_eq!(coordinator.enqueue(OTTER, vec![], LONG, 2).await.unwrap(), Some(2));
    assert_eq!(coordinator.enqueue(VOLE, vec![3], LONG, 2).await.unwrap(), None);
    assert_eq!(coordinator.enqueue(HERON, vec![0, 255], LONG, 2).await.unwrap(), Some(1));
    assert_eq!(coordinator.position(VOLE, LONG).await.unwrap(), None);

    let queue = [(HERON, vec![0, 255]), (OTTER, vec![])];
    for head in [0, 1, usize::MAX] {
        let snapshot = coordinator.snapshot(head).await.unwrap();
        assert_eq!((snapshot.queued, snapshot.head), (2, queue[..head.min(2)].to_vec()));
    }

    coordinator.withdraw(HERON).await.unwrap();
    assert_eq!(coordinator.position(OTTER, LONG).await.unwrap(), Some(1));
    assert_eq!(coordinator.enqueue(VOLE, vec![3], LONG, 2).await.unwrap(), Some(2));
}

async fn idle_players_drop_out_and_come_back_at_the_end(coordinator: Coordinator) {
    coordinator.enqueue(OTTER, vec![], LONG, 2).await.unwrap();
    coordinator.enqueue(HERON, vec![], LONG, 2).await.unwrap();

    assert_eq!(coordinator.position(OTTER, NO_TIME).await.unwrap(), Some(1));
    assert_eq!(coordinator.enqueue(OTTER, vec![], NO_TIME, 2).await.unwrap(), Some(2));
    assert_eq!(coordinator.position(OTTER, LONG).await.unwrap(), None);
    assert_eq!(coordinator.enqueue(VOLE, vec![], NO_TIME, 2).await.unwrap(), Some(2));

    let snapshot = coordinator.snapshot(9).await.unwrap();
    assert_eq!((snapshot.queued, snapshot.head), (1, vec![(HERON, vec![])]));
}

async fn a_reservation_needs_a_snapshot_that_nobody_has_used(coordinator: Coordinator) {
    let seen = coordinator.snapshot(0).await.unwrap().version;
    coordinator.enqueue(OTTER, vec![1], LONG, 9).await.unwrap();
    coordinator.enqueue(HERON, vec![2], LONG, 9).await.unwrap();
    coordinator.withdraw(VOLE).await.unwrap();
    coordinator.snapshot(9).await.unwrap();

    assert!(coordinator.reserve(seen, &[(VOLE, vec![3]), (OTTER, vec![4])], LONG).await.unwrap());
    let after = coordinator.snapshot(9).await.unwrap();
    assert!(!coordinator.reserve(seen, &[(HERON, vec![5])], LONG).await.unwrap());

    assert_eq!(after.head, [(HERON, vec![2])]);
    assert_eq!(after.reservations, [(OTTER, vec![4]), (VOLE, vec![3])]);
    assert_eq!(coordinator.snapshot(9).await.unwrap(), after);
}

async fn a_reservation_is_replaced_withdrawn_or_expires(coordinator: Coordinator) {
    reserve(&coordinator, &[(OTTER, vec![1]), (HERON, vec![2]), (VOLE, vec![3])], LONG).await;

    reserve(&coordinator, &[(OTTER, vec![4])], LONG).await;
    coordinator.withdraw(HERON).await.unwrap();
    reserve(&coordinator, &[(VOLE, vec![5])], NO_TIME).await;

    assert_eq!(coordinator.snapshot(0).await.unwrap().reservations, [(OTTER, vec![4])]);
}

async fn things_expire_when_their_time_has_passed_and_no_sooner(coordinator: Coordinator) {
    let ttl = Duration::from_millis(100);
    let began = std::time::Instant::now();
    coordinator.enqueue(OTTER, vec![], ttl, 9).await.unwrap();
    reserve(&coordinator, &[(HERON, vec![])], ttl).await;
    coordinator.acquire_lease("leader", FIRST, ttl).await.unwrap();

    let expiring = async {
        let mut expired = [false; 3];
        while expired != [true; 3] {
            let snapshot = coordinator.snapshot(0).await.unwrap();
            let taken = coordinator.acquire_lease("leader", SECOND, LONG).await.unwrap();
            expired = [snapshot.queued == 0, snapshot.reservations.is_empty(), taken];
            assert!(expired == [false; 3] || began.elapsed() > ttl / 2);
            tokio::task::yield_now().await;
        }
    };
    timeout(HANG, expiring).await.unwrap();
}

async fn of_200_who_race_for_10_slots_10_win_and_the_rest_queue(coordinator: Coordinator) {
    let joins = Vec::from_iter((0..200).map(CharacterId).map(|character| {
        let coordinator = coordinator.clone();
        tokio::spawn(async move {
            loop {
                let snapshot = coordinator.snapshot(0).await.unwrap();
                // So that everyone has seen the same free slots before anyone takes one.
                tokio::task::yield_now().await;
                if snapshot.reservations.len() >= 10 {
                    return coordinator.enqueue(character, vec![], LONG, 200).await.unwrap();
                }
                if coordinator
                    .reserve(snapshot.version, &[(character, vec![])], LONG)
                    .await
                    .unwrap()
                {
                    return Some(0);
                }
            }
        })
    }));

    let mut positions = Vec::new();
    for join in joins {
        positions.push(join.await.unwrap().unwrap());
    }

    positions.sort_unstable();
    assert_eq!(positions, Vec::from_iter([0; 10].into_iter().chain(1..=190)));
    let snapshot = coordinator.snapshot(0).await.unwrap();
    assert_eq!((snapshot.reservations.len(), snapshot.queued), (10, 190));
}

async fn the_log_keeps_the_newest(coordinator: Coordinator) {
    coordinator.append_log(&[vec![1], vec![2]], 3).await.unwrap();
    coordinator.append_log(&[vec![], vec![4, 255]], 3).await.unwrap();
    coordinator.append_log(&[], usize::MAX).await.unwrap();
    assert_eq!(coordinator.read_log().await.unwrap(), [vec![4_u8, 255], vec![], vec![2]]);

    coordinator.append_log(&[vec![5]], 0).await.unwrap();
    assert!(coordinator.read_log().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_listing_is_seen_once_until_it_expires_and_only_with_its_secret() {
    let Some(url) = redis_server() else { return };
    let open =
        async || OrchestratorDirectory::open(&url, &protocol::Secret::generate()).await.unwrap();
    let directory = open().await;
    let other_cluster = open().await;
    let both = [(FIRST, "[::1]:7400"), (SECOND, "north:7400")].map(|(engine, address)| {
        OrchestratorListing { realm: REALM, engine, address: address.into() }
    });
    for _ in 0..2 {
        directory.announce(&both[0], LONG).await.unwrap();
    }

    let answer = directory.announce(&both[1], LONG).await.unwrap();

    for mut listed in [answer, directory.listings().await.unwrap()] {
        listed.sort_by_key(|listing| listing.engine);
        assert_eq!(listed, both);
    }
    assert_eq!(other_cluster.listings().await.unwrap(), []);
    directory.announce(&both[0], NO_TIME).await.unwrap();
    assert_eq!(directory.listings().await.unwrap(), [both[1].clone()]);
}
