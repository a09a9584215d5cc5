//! Planning capacity from files of frame times, and the benchmark of the rule behind it.

use crate::support::{figures::assert_positive, *};

const PACK: [&str; 5] = ["pack", "--budget-ms", "33.3", "--risk", "0.01"];

fn frame_times(frames: u32, cost_ms_of: impl Fn(u32) -> u32) -> String {
    let rows: Vec<String> = (0..frames).map(|frame| cost_ms_of(frame).to_string()).collect();
    format!("frame_ms\n{}\n", rows.join("\n"))
}

/// The file of a session of 600 frames.
fn session(cost_ms_of: impl Fn(u32) -> u32) -> String {
    scratch_file("session.csv", frame_times(600, cost_ms_of))
}

/// A player whose fight takes the 60 frames from `start`.
fn fighter(start: u32) -> String {
    session(|frame| if (start..start + 60).contains(&frame) { 20 } else { 5 })
}

#[test]
fn pack_puts_players_of_different_fights_together_and_parts_those_of_one() {
    let result = result_of(args![PACK, fighter(0), fighter(0), fighter(300), fighter(300)]);

    assert_eq!(result["devices"], json!([[0, 2], [1, 3]]));
    assert_eq!(result["late_share"], json!([0.0, 0.0]));
    assert_eq!(result["devices_by_peak"], 4);
}

#[test]
fn pack_takes_fewer_devices_at_a_greater_risk() {
    let result =
        result_of(args!["pack", "--budget-ms", "33.3", "--risk", "15%", fighter(0), fighter(0)]);

    assert_eq!(result["devices"], json!([[0, 1]]));
    assert_eq!(result["late_share"], json!([0.1]));
}

#[test]
fn pack_warns_of_a_session_that_is_late_alone_and_gives_it_a_device() {
    let late = session(|_| 50);

    let finished = run(args![PACK, session(|_| 2), late, session(|_| 2), "--json"]).assert_exit(0);

    let result = finished.json();
    assert_eq!(result["devices"], json!([[0, 2], [1]]));
    assert_eq!(result["oversized"], json!([1]));
    assert!(finished.log.contains(&format!("warning: {late}")), "{}", finished.log);
}

#[test]
fn a_short_file_does_not_hide_the_later_spikes_of_the_others() {
    let short = scratch_file("session.csv", frame_times(50, |_| 1));

    let finished = run(args![PACK, short, fighter(300), fighter(300), "--json"]).assert_exit(0);

    assert_eq!(finished.json()["devices"].list().len(), 2);
    assert_match(&finished.log, "has 50 frames.*repeated");
}

#[test]
fn pack_shows_a_person_each_devices_files() {
    let file = fighter(0);

    let output = run(args![PACK, file]).assert_exit(0).output;

    assert!(output.contains(&file) && output.contains("Devices: 1."), "{output}");
}

#[test]
fn pack_names_the_setting_or_the_file_that_it_cannot_use() {
    let file = fighter(0);

    run(args!["pack", "--budget-ms", "0", file]).assert_refused(2, ["--budget-ms", "above 0"]);
    run(args!["pack", "--risk", "1.5", file]).assert_refused(2, ["--risk", "0.01 or 1%"]);
    run(args!["pack", "--risk", "-0.1", file]).assert_refused(2, ["--risk", "0.01 or 1%"]);
    run(args![PACK, file, scratch_path("missing.csv")]).assert_refused(2, "missing.csv");
    run(PACK).assert_refused(2, "FILE");
}

#[test]
fn bench_pack_compares_the_rules_on_a_folder_of_captures_and_draws_them() {
    let folder = scratch_folder_with("game.csv", frame_times(1500, |frame| 8 + frame % 7));
    write_file(&format!("{folder}/notes.txt"), "Ultra");
    let plot = scratch_path("packing.svg");

    let result =
        result_of(args!["bench", "pack", folder, "--no-battle", "--sessions", 40, "--plot", plot]);

    let workloads = &result["results"];
    assert_eq!(workloads.pluck("workload"), json!(["steady", "fights"]));
    assert_eq!(workloads.pluck("sessions"), json!([40, 40]));
    assert_figures(&result, &["late_percent"]);
    assert_positive(
        &result,
        &["devices", "ratio", "placement.devices", "placement.new_session_us.p50"],
    );
    assert_eq!(
        result["rules"].pluck("rule"),
        json!(["ours", "ours_on_arrival", "fixed_slices", "peak", "summed_p90", "mean"])
    );
    for workload in workloads.list() {
        // The sessions cost more than one device can give, so every rule had to spread them.
        assert!(workload["devices_by_mean"].number() > 1.0, "{workload}");
        for rule in workload["rules"].list() {
            assert!(rule["devices"].integer() > 1, "{rule}");
        }
    }
    assert_match(&read_text(&plot), "(?s)^<svg.*summed p90.*</svg>");
}

#[test]
fn bench_pack_says_when_it_has_nothing_to_cut_sessions_from() {
    run(["bench", "pack", "--no-battle"]).assert_refused(2, "--no-battle");
    run(args!["bench", "pack", scratch_folder()]).assert_refused(2, "no capture");
    run(args!["bench", "pack", session(|_| 2)]).assert_refused(2, "600 frames");
}
