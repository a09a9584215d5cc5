//! The board, in memory and in Redis.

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
use realmcast_store::Board;
use realmcast_store::{Directory, Listing};
use tokio::time::timeout;

use crate::harness::HANG;

/// Makes each `async fn(Board)` into two tests, `NAME::memory` and `NAME::redis`.
macro_rules! on_both_boards {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn memory() {
                super::$test(realmcast_store::Board::in_memory()).await;
            }

            #[tokio::test]
            async fn redis() {
                if let Some(board) = super::new_redis_board().await {
                    super::$test(board).await;
                }
            }
        }
    )*};
}

on_both_boards!(
    a_lease_has_one_holder_until_it_is_released_or_lapses,
    the_queue_keeps_its_order_and_its_limit,
    the_absent_drop_out_and_come_back_at_the_end,
    a_reservation_needs_a_survey_that_nobody_has_used,
    a_reservation_is_replaced_withdrawn_or_lapses,
    things_lapse_when_their_time_has_passed_and_no_sooner,
    of_200_who_race_for_10_places_10_win_and_the_rest_queue,
    the_log_keeps_the_newest,
);

pub(crate) const LONG: Duration = Duration::MAX;

/// What lasts this long has lapsed by the next call.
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

/// In a numbered database of its own, which an earlier run may have used.
async fn new_redis_board() -> Option<Board> {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    let url = format!("{}/{}", redis_server()?, NEXT.fetch_add(1, Ordering::Relaxed));
    let mut outsider = redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    let keys: Vec<String> = redis::cmd("KEYS").arg("realmcast:*").query(&mut outsider).unwrap();
    for key in keys {
        redis::cmd("DEL").arg(key).query::<()>(&mut outsider).unwrap();
    }
    Some(Board::open(&url, REALM, &secret()).await.unwrap())
}

/// Reserves with a fresh survey.
async fn reserve(board: &Board, places: &[(CharacterId, Vec<u8>)], lasts: Duration) {
    let version = board.survey(0).await.unwrap().version;
    assert!(board.reserve(version, places, lasts).await.unwrap());
}

async fn a_lease_has_one_holder_until_it_is_released_or_lapses(board: Board) {
    assert!(board.lease("leader", FIRST, LONG).await.unwrap());
    assert!(!board.lease("leader", SECOND, LONG).await.unwrap());
    assert!(board.lease("another", SECOND, LONG).await.unwrap());

    board.release("leader", SECOND).await.unwrap();
    assert!(!board.lease("leader", SECOND, LONG).await.unwrap());
    board.release("leader", FIRST).await.unwrap();
    assert!(board.lease("leader", SECOND, LONG).await.unwrap());

    assert!(board.lease("leader", SECOND, NO_TIME).await.unwrap());
    assert!(board.lease("leader", FIRST, LONG).await.unwrap());
    assert!(!board.lease("leader", SECOND, LONG).await.unwrap());
}

async fn the_queue_keeps_its_order_and_its_limit(board: Board) {
    assert_eq!(board.enqueue(HERON, vec![1], LONG, 2).await.unwrap(), Some(1));
    assert_eq!(board.enqueue(OTTER, vec![], LONG, 2).await.unwrap(), Some(2));
    assert_eq!(board.enqueue(VOLE, vec![3], LONG, 2).await.unwrap(), None);
    assert_eq!(board.enqueue(HERON, vec![0, 255], LONG, 2).await.unwrap(), Some(1));
    assert_eq!(board.position(VOLE, LONG).await.unwrap(), None);

    let queue = [(HERON, vec![0, 255]), (OTTER, vec![])];
    for head in [0, 1, usize::MAX] {
        let ledger = board.survey(head).await.unwrap();
        assert_eq!((ledger.queued, ledger.head), (2, queue[..head.min(2)].to_vec()));
    }

    board.withdraw(HERON).await.unwrap();
    assert_eq!(board.position(OTTER, LONG).await.unwrap(), Some(1));
    assert_eq!(board.enqueue(VOLE, vec![3], LONG, 2).await.unwrap(), Some(2));
}

async fn the_absent_drop_out_and_come_back_at_the_end(board: Board) {
    board.enqueue(OTTER, vec![], LONG, 2).await.unwrap();
    board.enqueue(HERON, vec![], LONG, 2).await.unwrap();

    assert_eq!(board.position(OTTER, NO_TIME).await.unwrap(), Some(1));
    assert_eq!(board.enqueue(OTTER, vec![], NO_TIME, 2).await.unwrap(), Some(2));
    assert_eq!(board.position(OTTER, LONG).await.unwrap(), None);
    assert_eq!(board.enqueue(VOLE, vec![], NO_TIME, 2).await.unwrap(), Some(2));

    let ledger = board.survey(9).await.unwrap();
    assert_eq!((ledger.queued, ledger.head), (1, vec![(HERON, vec![])]));
}

async fn a_reservation_needs_a_survey_that_nobody_has_used(board: Board) {
    let seen = board.survey(0).await.unwrap().version;
    board.enqueue(OTTER, vec![1], LONG, 9).await.unwrap();
    board.enqueue(HERON, vec![2], LONG, 9).await.unwrap();
    board.withdraw(VOLE).await.unwrap();
    board.survey(9).await.unwrap();

    assert!(board.reserve(seen, &[(VOLE, vec![3]), (OTTER, vec![4])], LONG).await.unwrap());
    let after = board.survey(9).await.unwrap();
    assert!(!board.reserve(seen, &[(HERON, vec![5])], LONG).await.unwrap());

    assert_eq!(after.head, [(HERON, vec![2])]);
    assert_eq!(after.reservations, [(OTTER, vec![4]), (VOLE, vec![3])]);
    assert_eq!(board.survey(9).await.unwrap(), after);
}

async fn a_reservation_is_replaced_withdrawn_or_lapses(board: Board) {
    reserve(&board, &[(OTTER, vec![1]), (HERON, vec![2]), (VOLE, vec![3])], LONG).await;

    reserve(&board, &[(OTTER, vec![4])], LONG).await;
    board.withdraw(HERON).await.unwrap();
    reserve(&board, &[(VOLE, vec![5])], NO_TIME).await;

    assert_eq!(board.survey(0).await.unwrap().reservations, [(OTTER, vec![4])]);
}

async fn things_lapse_when_their_time_has_passed_and_no_sooner(board: Board) {
    let lasts = Duration::from_millis(100);
    let began = std::time::Instant::now();
    board.enqueue(OTTER, vec![], lasts, 9).await.unwrap();
    reserve(&board, &[(HERON, vec![])], lasts).await;
    board.lease("leader", FIRST, lasts).await.unwrap();

    let lapsing = async {
        let mut lapsed = [false; 3];
        while lapsed != [true; 3] {
            let ledger = board.survey(0).await.unwrap();
            let taken = board.lease("leader", SECOND, LONG).await.unwrap();
            lapsed = [ledger.queued == 0, ledger.reservations.is_empty(), taken];
            assert!(lapsed == [false; 3] || began.elapsed() > lasts / 2);
            tokio::task::yield_now().await;
        }
    };
    timeout(HANG, lapsing).await.unwrap();
}

async fn of_200_who_race_for_10_places_10_win_and_the_rest_queue(board: Board) {
    let joins = Vec::from_iter((0..200).map(CharacterId).map(|character| {
        let board = board.clone();
        tokio::spawn(async move {
            loop {
                let ledger = board.survey(0).await.unwrap();
                // So that everyone has seen the same free places before anyone takes one.
                tokio::task::yield_now().await;
                if ledger.reservations.len() >= 10 {
                    return board.enqueue(character, vec![], LONG, 200).await.unwrap();
                }
                if board.reserve(ledger.version, &[(character, vec![])], LONG).await.unwrap() {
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
    let ledger = board.survey(0).await.unwrap();
    assert_eq!((ledger.reservations.len(), ledger.queued), (10, 190));
}

async fn the_log_keeps_the_newest(board: Board) {
    board.note(&[vec![1], vec![2]], 3).await.unwrap();
    board.note(&[vec![], vec![4, 255]], 3).await.unwrap();
    board.note(&[], usize::MAX).await.unwrap();
    assert_eq!(board.notes().await.unwrap(), [vec![4_u8, 255], vec![], vec![2]]);

    board.note(&[vec![5]], 0).await.unwrap();
    assert!(board.notes().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_listing_is_seen_once_until_it_lapses_and_only_with_its_secret() {
    let Some(url) = redis_server() else { return };
    let open = async || Directory::open(&url, &protocol::Secret::generate()).await.unwrap();
    let directory = open().await;
    let strangers = open().await;
    let both = [(FIRST, "[::1]:7400"), (SECOND, "north:7400")].map(|(engine, address)| Listing {
        realm: REALM,
        engine,
        address: address.into(),
    });
    for _ in 0..2 {
        directory.announce(&both[0], LONG).await.unwrap();
    }

    let answer = directory.announce(&both[1], LONG).await.unwrap();

    for mut listed in [answer, directory.listings().await.unwrap()] {
        listed.sort_by_key(|listing| listing.engine);
        assert_eq!(listed, both);
    }
    assert_eq!(strangers.listings().await.unwrap(), []);
    directory.announce(&both[0], NO_TIME).await.unwrap();
    assert_eq!(directory.listings().await.unwrap(), [both[1].clone()]);
}
