//! Who gets a place, and who waits for one.

use std::sync::Arc;

use parking_lot::Mutex;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use protocol::calls::orchestrator::{EncoderDeviceReport, EncoderRefusal};

use super::*;
use crate::admission::Admission;

#[tokio::test(flavor = "multi_thread")]
async fn of_200_joins_that_race_through_two_orchestrators_for_10_places_exactly_10_win() {
    let coordinator = store::Coordinator::in_memory();
    let admissions = [0; 2].map(|_| {
        let fleet = Arc::new(Mutex::new(TestFarm::new(&[4, 6]).fleet));
        Arc::new(Admission::new(fleet, coordinator.clone()))
    });
    let join = |number: u64| {
        let admission = admissions[number as usize % 2].clone();
        let settings = ViewSettings {
            width: 640,
            height: 360,
            quality: Quality::Low.into(),
            ..ViewSettings::default()
        };
        async move {
            admission
                .join(JoinRequest {
                    character: CharacterId(number),
                    settings,
                    surroundings: None,
                    since_unix_seconds: 0,
                })
                .await
                .unwrap()
        }
    };
    (0..200).map(join).collect::<tokio::task::JoinSet<_>>().join_all().await;

    let mut positions = Vec::new();
    for number in 0..200 {
        if let JoinStatus::Queued(position) =
            admissions[0].status(CharacterId(number)).await.unwrap().unwrap()
        {
            positions.push(position);
        }
    }
    positions.sort_unstable();
    assert_eq!(positions, Vec::from_iter(1..=190));
}

#[test]
fn a_freed_place_goes_to_the_first_in_the_queue_who_is_still_there() {
    let mut farm = TestFarm::new(&[1]);
    (0..4).for_each(|_| _ = farm.join());
    farm.leave(1);
    farm.wait(10.0);

    farm.leave(0);
    farm.wait(0.3);

    assert_eq!(farm.join(), JoinStatus::Queued(2));
    assert_eq!(
        [1, 2, 3].map(|player| farm.status(player)),
        [None, Some(JoinStatus::Placed(EngineId(0))), Some(JoinStatus::Queued(1))]
    );
}

#[test]
fn a_new_orchestrator_does_not_give_back_a_place_that_was_left_and_taken() {
    let mut farm = TestFarm::new(&[1]);
    (0..2).for_each(|_| _ = farm.join());
    farm.wait(0.3);
    farm.leave(0);
    farm.wait(0.6);

    farm.fleet = TestFarm::new(&[]).fleet;
    farm.wait(0.3);

    assert_eq!(farm.reservations.len(), 2);
    assert!(!farm.fleet.may_connect(EngineId(0), CharacterId(0)));
    assert_eq!([0, 1].map(|one| farm.status(one)), [None, Some(JoinStatus::Placed(EngineId(0)))]);
}

#[test]
fn an_encoder_that_refuses_a_session_shrinks_its_device_and_the_admin_sees_why() {
    let mut farm = TestFarm::new(&[32]);
    farm.join_slowly(3);

    farm.nodes[0].encoder_refusal =
        Some(EncoderRefusal { reason: "out of sessions".into(), sessions: 3 });
    farm.wait(0.3);

    assert_eq!(farm.join(), JoinStatus::Queued(1));
    let node = farm.fleet.nodes().remove(0);
    assert_eq!(
        (node.encoder_problem.as_deref(), node.shortage.as_deref()),
        (Some("out of sessions"), Some("encoder sessions"))
    );
    farm.leave(0);
    farm.wait(0.3);
    assert_eq!(farm.status(3), Some(JoinStatus::Placed(EngineId(0))));
}

#[test]
fn a_reservation_that_is_not_used_expires() {
    let mut farm = TestFarm::new(&[1]);
    farm.join();
    farm.join();

    farm.leave(0);
    farm.wait(11.0);

    assert_eq!([farm.status(0), farm.status(1)], [None, Some(JoinStatus::Placed(EngineId(0)))]);
}

#[test]
fn a_silent_node_or_one_with_another_pack_takes_nobody() {
    let mut farm = TestFarm::new(&[4]);
    farm.join();
    farm.now += NODE_TIMEOUT * 2;
    farm.fleet.handle_report(
        EngineId(9),
        NodeReport { pack: [2; 32], ..farm.nodes[0].clone() },
        farm.now,
    );

    assert_eq!(farm.fleet.remove_lost_nodes(farm.now, |_| true)[0].characters, [CharacterId(0)]);
    assert_eq!(farm.join(), JoinStatus::Queued(1));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn players_queue_only_when_all_is_full_and_fill_one_node_at_a_time(seats in vec(1..6usize, 0..6), players in 0..40usize) {
        let mut farm = TestFarm::new(&seats);

        (0..players).for_each(|_| _ = farm.join());
        farm.wait(0.3);

        prop_assert_eq!(farm.sessions().iter().sum::<usize>(), seats.iter().sum::<usize>().min(players));
        prop_assert!(farm.sessions().iter().zip(&seats).filter(|(taken, seats)| (1..**seats).contains(taken)).count() <= 1);
    }
}

#[test]
fn nodes_that_encode_on_one_other_gpu_share_its_memory_and_leave_their_own_free() {
    const SESSION_BYTES: u32 = 100 << 20;
    let mut farm = TestFarm::new(&[1, 1, 1]);
    farm.encoder_memory_bytes = SESSION_BYTES;
    for node in &mut farm.nodes {
        node.host.id = "one".into();
        let memory_bytes = u64::from(SESSION_BYTES) * 5 / 2;
        node.encoder_device = Some(EncoderDeviceReport { label: "other".into(), memory_bytes });
    }

    farm.join_slowly(2);

    assert_eq!(farm.join(), JoinStatus::Queued(1));
    let nodes = farm.fleet.nodes();
    assert!(nodes.iter().any(|node| node.shortage.as_deref() == Some("encoder sessions")));
    assert!(nodes.iter().all(|node| node.load["memory"] == 0.0 && node.load["encoder"] > 0.0));
    assert_eq!(farm.fleet.devices().len(), 3);
}
