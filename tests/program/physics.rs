//! Physics in a process of its own, and its benchmark.

use crate::support::{
    figures::{assert_positive, distinct},
    *,
};

/// One value in the text of `/metrics`, by its name without the prefix. A missing one is NaN,
/// which fails every comparison.
fn metric(metrics: &str, name: &str) -> f64 {
    let prefix = format!("realmcast_{name} ");
    let value = metrics.lines().find_map(|line| line.strip_prefix(prefix.as_str()));
    value.map_or(f64::NAN, |value| value.parse().unwrap())
}

fn bodies_in(service: &Process) -> f64 {
    metric(&fetch(&format!("{}/metrics", service.url())).text, "physics_service_bodies")
}

/// Waits until every zone with bodies is stepped in one `location`: `local` or `edge`.
#[track_caller]
fn wait_until_all_zones_are(realm: &Realm, location: &str) {
    let other = if location == "edge" { "local" } else { "edge" };
    until(&format!("every zone's physics to be {location}"), || {
        let metrics = realm.metrics();
        metric(&metrics, &format!("physics_{location}_zones")) > 0.0
            && metric(&metrics, &format!("physics_{other}_zones")) == 0.0
    });
}

#[test]
fn a_world_outlives_its_physics_service_goes_back_to_the_next_one_and_replays_exactly() {
    let recording = scratch_path("physics.rec");
    let realm =
        Realm::without_rendering(args!["--bots", 3, "--physics", "edge", "--record", recording]);
    wait_until_all_zones_are(&realm, "local");
    let service = realm.add("physics", args![]);
    wait_until_all_zones_are(&realm, "edge");
    until("the service to hold bodies", || bodies_in(&service) > 0.0);

    realm.crash(&service);

    wait_until_all_zones_are(&realm, "local");
    assert!(metric(&realm.metrics(), "physics_fallbacks_total") > 0.0);
    let next = realm.add("physics", args![]);
    until("the next service to hold every body", || {
        let bodies = metric(&realm.metrics(), "physics_bodies");
        bodies > 0.0 && bodies == bodies_in(&next)
    });
    assert_eq!(metric(&realm.metrics(), "physics_refusals_total"), 0.0);
    realm.stop();
    assert_eq!(result_of(args!["replay", recording])["matches"], true);
}

#[test]
fn a_frozen_service_is_given_up_while_the_tick_goes_on_and_is_used_again_when_it_thaws() {
    let realm =
        Realm::without_rendering(["--physics", "edge", "--physics-compression", "deflate3"]);
    let service = realm.add("physics", args![]);
    wait_until_all_zones_are(&realm, "edge");
    let ticks = metric(&realm.metrics(), "world_tick_seconds_count");

    service.signal(Signal::STOP);
    wait_until_all_zones_are(&realm, "local");
    service.signal(Signal::CONT);

    assert!(metric(&realm.metrics(), "world_tick_seconds_count") > ticks);
    wait_until_all_zones_are(&realm, "edge");
}

#[test]
fn bench_physics_compares_local_with_edge_for_each_shape_and_keeps_every_step() {
    let csv = scratch_path("steps.csv");
    let plot = scratch_path("physics.svg");
    let narrowed = ["--sweep", "--bodies", "125", "--ccd", "on", "--steps", "20"];

    let output = result_of(args!["bench", "physics", narrowed, "--csv", csv, "--plot", plot]);

    let results = &output["results"];
    assert_eq!(distinct(results, "shape"), ["ball", "capsule", "cuboid", "compound"]);
    assert_eq!(results.list().len(), 16);
    for result in results.list() {
        assert_eq!(result.pick(&["bodies", "steps", "same_trajectories"]), json!([125, 20, true]));
        assert_positive(&result["local"], &["step_ms", "host_cpu_ms"]);
        assert_positive(&result["edge"], &["step_ms", "host_cpu_ms", "bytes_per_body"]);
        assert!(result["edge"]["bytes_per_body"].number() <= 12.0, "{result}");
        // Bodies at rest cost nothing, and have the same trajectories anywhere.
        assert!(result["local"]["moving_bodies"].number() > 100.0, "{result}");
    }
    let text = read_text(&csv);
    let (header, rows) = text.trim().split_once('\n').unwrap();
    assert_match(header, ",frame_ms,physics_ms,network_ms,sent_bytes,");
    assert_eq!(rows.lines().count(), 4 * 5 * 21);
    for row in rows.lines() {
        assert_eq!(row.split(',').count(), header.split(',').count(), "{row}");
    }
    assert_match(&read_text(&plot), "Host CPU");
}

#[test]
fn bench_physics_holds_the_link_and_the_host_to_what_it_is_told() {
    let limits = ["--link-mbps", "1", "--host-share", "0.25", "--compression", "none"];

    let output = result_of(args!["bench", "physics", "--bodies", 125, "--steps", 10, limits]);

    let local = &output["results"][0]["local"];
    let edge = &output["results"][0]["edge"];
    assert_positive(local, &["moving_bodies", "host_cpu_ms"]);
    assert_positive(edge, &["bytes_per_body"]);
    // Only lower bounds, which a busy machine cannot break.
    let kilobits = edge["bytes_per_body"].number() * local["moving_bodies"].number() * 8.0 / 1000.0;
    assert!(edge["network_ms"].number() > 0.9 * kilobits, "{edge}");
    assert!(local["step_ms"].number() > 3.0 * local["host_cpu_ms"].number(), "{local}");
}

#[test]
fn a_setting_that_makes_no_sense_is_refused_with_what_would() {
    run(args!["serve", FREE_PORTS, "--physics", "cloud"]).assert_refused(2, "local, edge or auto");
    run(["bench", "physics", "--shape", "torus"]).assert_refused(2, "cuboid");
    run(["bench", "physics", "--bodies", "1000000"]).assert_refused(2, "16383");
    run(["bench", "physics", "--host-share", "NaN"]).assert_refused(2, "0.25");
}
