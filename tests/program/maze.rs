//! The maze as a benchmark, and as a device's calibration. How fast it runs is not judged here.

use crate::support::{
    figures::{assert_positive, distinct},
    *,
};

/// What a render node did as it started.
#[derive(Debug, PartialEq)]
struct NodeCalibration {
    score: Option<i64>,
    has_measured: bool,
}

/// `when` is the node's `--calibrate`.
fn add_node(realm: &Realm, name: &str, when: &str) -> NodeCalibration {
    let node = realm.add("render", ["--name", name, "--calibrate", when]);
    let listed =
        until_some(&format!("{name} to be listed"), || realm.admin("nodes").find_by("name", name));
    NodeCalibration {
        score: listed.pick(&["score"])[0].as_i64(),
        has_measured: node.log().contains("calibrating"),
    }
}

#[test]
fn bench_maze_accounts_for_a_frames_time_and_plays_the_same_each_time() {
    let bench = ["bench", "maze", "--frames", "40", "--size", "320x180"];
    let plot = scratch_path("maze.svg");

    let first = result_of(args![bench, "--mazes", "1,3", "--architecture", "--plot", plot]);
    let again = result_of(args![bench, "--mazes", 3]);

    let results = &first["results"];
    assert_eq!(results.pluck("mazes"), json!([1, 3]));
    assert_eq!(results.pluck("quality"), json!(["low", "low"]));
    assert_eq!(results.pluck("frames"), json!([40, 40]));
    for result in results.list() {
        assert_positive(result, &["frame_ms.mean", "frame_ms.p50", "frame_ms.p90"]);
        assert_positive(result, &["points", "score", "architectures.streamed_cpu_ms.mean"]);
        let components = &result["components"];
        assert_positive(components, &["scripts", "physics", "render_world", "audio", "encoding"]);
        // These two may round to zero.
        assert_figures(components, &["ai", "animation"]);
        let sum: f64 = components.object().values().map(|ms| ms.number()).sum();
        let mean = result["frame_ms"]["mean"].number();
        assert!((sum / mean - 1.0).abs() < 0.1, "{sum} of {mean}");
    }
    assert_positive(&first, &["score"]);
    let repeated = &again["results"][0];
    assert_positive(repeated, &["points"]);
    assert_eq!(repeated["state_hash"].text(), results[1]["state_hash"].text());
    assert_ne!(results[0]["state_hash"].text(), results[1]["state_hash"].text());
    assert_match(&read_text(&plot), "render_world");
    run(["bench", "maze", "--mazes", "8"]).assert_refused(2, "--mazes");
}

#[test]
fn the_farm_calibrates_a_device_once_and_again_when_it_is_told_to() {
    let realm = Realm::orchestrator(args![]);

    let first = add_node(&realm, "first", "once");

    assert!(first.has_measured && first.score.is_some_and(|score| score > 0), "{first:?}");
    assert_eq!(
        add_node(&realm, "second", "once"),
        NodeCalibration { score: first.score, has_measured: false }
    );
    assert_eq!(
        add_node(&realm, "unrated", "never"),
        NodeCalibration { score: None, has_measured: false }
    );
    assert!(add_node(&realm, "again", "always").has_measured);
}

#[test]
fn the_doctor_counts_the_players_at_each_preset() {
    let result = result_of("doctor");

    assert_positive(&result, &["score"]);
    assert_eq!(distinct(&result["capacity"], "quality"), ["low", "medium", "high"]);
    for capacity in result["capacity"].list() {
        assert!(capacity["players"].is_u64(), "{capacity}");
        assert_positive(capacity, &["cpu_ms_per_frame"]);
    }
}
