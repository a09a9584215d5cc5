use std::time::Duration;

use crate::harness::*;

on_both_databases!(
    time_for_which_the_realm_was_down_does_not_count,
    any_periods_count_each_second_once
);

async fn since(realm: &TestRealm, seconds: u64, now: u64) -> Option<u64> {
    realm.store.up_since(Duration::from_secs(seconds), now).await.unwrap()
}

async fn time_for_which_the_realm_was_down_does_not_count(realm: TestRealm) {
    assert_eq!(since(&realm, 1, 9000).await, None);
    for (began, ended) in [(100, 150), (100, 200), (9000, 9010)] {
        realm.store.record_uptime(began, ended).await.unwrap();
    }

    assert_eq!(since(&realm, 5, 9010).await, Some(9005));
    assert_eq!(since(&realm, 30, 9010).await, Some(180));
    assert_eq!(since(&realm, 111, 9010).await, None);
}

async fn any_periods_count_each_second_once(realm: TestRealm) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut was_up = [false; 500];
    for _ in 0..25 {
        let began = random.usize(..460);
        let ended = began + random.usize(..40);
        was_up[began..ended].fill(true);
        realm.store.record_uptime(began as u64, ended as u64).await.unwrap();

        let span = random.usize(1..200);
        let now = random.usize(200..500);
        let expected = (0..now).rev().filter(|second| was_up[*second]).nth(span - 1);
        assert_eq!(since(&realm, span as u64, now as u64).await, expected.map(|at| at as u64));
    }
}
