//! More players than seats, all at once.

use crate::support::*;

const RACERS: usize = 200;

/// So few that `--max-views` is the limit, and not the processor.
const SEATS: usize = 3;

#[test]
fn of_200_joins_that_race_for_3_seats_exactly_3_win_and_the_rest_each_get_a_queue_position() {
    let realm = Realm::serve(args!["--max-views", SEATS]);
    let tester = realm.api().with_token(&realm.tester_token());
    let guests = race(RACERS, |_| tester.post("testing/guests", json!({})).body);

    let responses = race(RACERS, |index| {
        let guest = realm.api().with_token(guests[index]["token"].text());
        guest.post("sessions", json!({ "settings": small_stream() }))
    });

    assert_eq!(count_status(&responses, 201), SEATS);
    let mut positions = Vec::new();
    for queued in responses.iter().filter(|response| response.status != 201) {
        queued.assert_problem(503, "full");
        positions.push(queued.body["position"].integer() as usize);
    }
    positions.sort_unstable();
    assert_eq!(positions, (1..=RACERS - SEATS).collect::<Vec<usize>>());
}
