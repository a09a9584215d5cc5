//! The benchmarks do their work, and give the fields that scripts read. Their speed is not judged here.

use crate::support::{figures::assert_positive, *};

const WALLED_MAP: &str = "type octile\nheight 3\nwidth 5\nmap\n...@.\n...@.\n...@.\n";

/// The command that finds each of `trips`, written `startX startY goalX goalY length`.
fn bench_paths(map: &str, trips: &[&str]) -> Vec<String> {
    let mut scenario = "version 1\n".to_owned();
    for trip in trips {
        scenario.push_str(&format!("0 walled.map 5 3 {trip}\n").replace(' ', "\t"));
    }
    args!["bench", "paths", scratch_file("walled.map", map), scratch_file("walled.scen", scenario)]
}

fn assert_world_is_measured(layout: &str) {
    let small = ["--players", "40", "--monsters", "40", "--ticks", "30"];

    let output = result_of(args!["bench", "world", "--layout", layout, small]);

    for result in [&output, &output["results"][0]] {
        assert_eq!(
            result.pick(&["layout", "players", "monsters", "ticks"]),
            json!([layout, 40, 40, 30])
        );
        assert_positive(result, &["tick_ms.p50", "tick_ms.p99"]);
        assert_positive(
            result,
            &["kills", "updates_per_tick", "bytes_per_update", "send.datagrams_per_tick"],
        );
        assert_positive(result, &["missiles", "saves", "huds_per_tick", "script_events"]);
    }
}

#[test]
fn bench_world_measures_a_small_spread() {
    assert_world_is_measured("spread");
}

#[test]
fn bench_world_measures_a_small_crowd() {
    assert_world_is_measured("crowd");
}

#[test]
fn bench_render_measures_our_way_and_the_plain_way_unless_told_not_to() {
    let bench = ["bench", "render", "--views", "2", "--size", "320x180", "--frames", "3"];

    let compared = result_of(bench);
    let alone = result_of(args![bench, "--no-baseline"]);

    // There is a PSNR only if both ways drew pictures to compare.
    assert_positive(&compared, &["baseline_cpu_ms_per_frame", "psnr_db"]);
    assert_eq!(alone.pick(&["baseline_cpu_ms_per_frame"]), json!([null]));
    for result in [&compared, &alone] {
        assert_eq!(result.pick(&["views", "frames"]), json!([2, 3]));
        assert_positive(
            result,
            &["cpu_ms_per_frame", "characters_drawn", "encode_cpu_ms_per_frame"],
        );
    }
}

#[test]
fn bench_render_on_the_null_adapter_measures_the_renderer_alone_with_the_given_characters() {
    let flags = ["--adapter", "null", "--encoder", "none", "--views", "3", "--frames", "3"];

    let few = result_of(args!["bench", "render", flags, "--characters", 3]);
    let many = result_of(args!["bench", "render", flags, "--characters", 300]);

    assert_eq!(many.pick(&["api", "encoder", "frame_path"]), json!(["null", "none", "cpu"]));
    assert_eq!(many["encode_cpu_ms_per_frame"].number(), 0.0);
    assert_eq!(many.pick(&["gpu_ms_per_frame", "psnr_db"]), json!([null, null]));
    assert_eq!(
        many["read_back_bytes_per_frame"],
        768 * 360 * 3 / 2,
        "it is not converted as on a GPU"
    );
    assert_positive(&many, &["cpu_ms_per_frame"]);
    assert_positive(&few, &["characters_drawn"]);
    assert!(few["characters_drawn"].number() <= 3.0, "{few}");
    assert!(many["characters_drawn"].number() > 10.0, "{many}");
}

#[test]
fn bench_paths_gives_lengths_in_the_files_order_and_null_behind_a_wall() {
    let trips = ["0 0 2 0 2", "0 0 4 0 0", "0 0 2 2 2.828", "1 1 1 1 0"];

    let result = result_of(bench_paths(WALLED_MAP, &trips));

    let rounded = |length: &Value| match length.as_f64() {
        Some(length) => format!("{length:.3}"),
        None => length.to_string(),
    };
    let lengths: Vec<String> = result["lengths"].list().iter().map(rounded).collect();
    assert_eq!(lengths, ["2.000", "null", "2.828", "0.000"]);
}

#[test]
fn bench_paths_names_the_line_that_it_cannot_use() {
    let bad_map = bench_paths(&WALLED_MAP.replacen('@', "?", 1), &["0 0 2 0 2"]);
    let bad_trip = bench_paths(WALLED_MAP, &["0 0 2 0 2", "0 0 9 0 9"]);

    run(bad_map).assert_refused(2, "walled.map:5");
    run(bad_trip).assert_refused(2, "walled.scen:3");
}

#[test]
fn bench_paths_matches_the_moving_ai_labs_lengths() {
    let Some(folder) = sample("maps") else { return };
    for name in ["arena.map", "den312d.map"] {
        let map = format!("{folder}/{name}");
        let scenario = format!("{map}.scen");
        let text = read_text(&scenario);
        let rows: Vec<&str> = text.trim().lines().skip(1).collect();

        let result = result_of(args!["bench", "paths", map, scenario]);

        let lengths = result["lengths"].list();
        assert!(!lengths.is_empty(), "no path was found on {name}");
        assert_eq!(lengths.len(), rows.len());
        for (row, length) in rows.iter().zip(lengths) {
            let expected: f64 = row.split_whitespace().next_back().unwrap().parse().unwrap();
            assert!((length.number() - expected).abs() < 0.01, "{length} for {row}");
        }
    }
}
