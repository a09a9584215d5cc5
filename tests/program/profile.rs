//! Captured frame times, through `profile`.

use crate::support::*;

/// A file with one column of frame times.
fn frame_times(name: &str, times: &[&str]) -> String {
    scratch_file(name, format!("frame_ms\n{}\n", times.join("\n")))
}

fn steady_file() -> String {
    frame_times("steady.csv", &["18", "19", "20", "21", "22"])
}

fn spiky_file() -> String {
    frame_times("spiky.csv", &["40", "40", "40", "40", "400"])
}

/// A capture of a game and of the desktop behind it.
fn desktop_file() -> String {
    let mut rows = vec!["Application,FrameTime,CPUBusy,GPUBusy"];
    rows.extend(["dwm.exe,8,1,1"; 4]);
    rows.extend(["game.exe,10,1,2", "game.exe,11,2,4", "game.exe,12,3,6"]);
    scratch_file("desktop.csv", rows.join("\r\n"))
}

#[test]
fn each_file_gets_its_figures_and_verdicts_in_the_order_given() {
    let file = steady_file();

    let results = result_of(args!["profile", file, spiky_file()]);

    let steady = &results[0];
    let spiky = &results[1];
    assert_eq!(
        steady.pick(&["file", "frames", "p50_ms", "iqr_ms", "range_ms"]),
        json!([file, 5, 20.0, 2.0, 4.0])
    );
    assert!((steady["p90_ms"].number() - 21.6).abs() < 1e-9, "{steady}");
    let verdicts = ["playable_good", "playable_fast", "variability", "architecture"];
    assert_eq!(steady.pick(&verdicts), json!([true, false, "low", "client-server"]));
    assert_eq!(spiky.pick(&verdicts), json!([false, false, "high", "offload"]));
}

#[test]
fn the_architecture_is_for_the_quality_that_is_named() {
    let file = steady_file();

    let results = result_of(args!["profile", file, "--quality", "fast"]);

    assert_eq!(results[0]["architecture"], "cloud");
    run(args!["profile", file, "--quality", "ultra"]).assert_refused(2, "good or fast");
}

#[test]
fn the_game_is_told_from_the_desktop_unless_another_process_is_named() {
    let file = desktop_file();

    let game = result_of(args!["profile", file]);
    let desktop = result_of(args!["profile", file, "--process", "dwm"]);

    let fields = ["process", "frames", "cpu_gpu_correlation"];
    assert_eq!(game[0].pick(&fields), json!(["game.exe", 3, 1.0]));
    assert_match(game[0]["notes"][0].text(), "busiest");
    assert_eq!(desktop[0].pick(&fields), json!(["dwm.exe", 4, null]));
    run(args!["profile", file, "--process", "other"])
        .assert_refused(2, ["desktop.csv", "game.exe"]);
}

#[test]
fn a_person_sees_tables_box_plots_on_one_axis_and_what_was_chosen() {
    let output = run(args!["profile", steady_file(), desktop_file()]).assert_exit(0).output;

    assert_match(&output, r"(?m)^desktop\.csv +game\.exe +3 +11\.00 .* 1\.00$");
    assert_match(&output, r"(?m)^steady\.csv +yes +no +low +client-server$");
    assert_match(&output, r"(?m)^steady\.csv +\|.*\[.*#.*\].*\|$");
    assert_eq!(captures(&output, r"(?m)^ +0 .* ms$").len(), 1, "{output}");
    assert_match(&output, r#"(?m)^desktop\.csv: took "game\.exe""#);
}

#[test]
fn a_plot_draws_every_file_and_overwrites_no_capture() {
    let plot = scratch_path("boxes.svg");
    let escaped = frame_times("a&b.csv", &["5", "6", "7"]);

    result_of(args!["profile", escaped, spiky_file(), "--plot", plot]);

    assert_match(&read_text(&plot), r"(?s)^<svg.*a&amp;b\.csv.*spiky\.csv.*</svg>\s*$");
    run(args!["profile", "--plot", steady_file(), spiky_file()]).assert_refused(2, ".svg");
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let bad = frame_times("bad.csv", &["16", "slow"]);
    let absent = scratch_path("absent.csv");

    run(args!["profile", bad, "--json"]).assert_refused(2, ["bad.csv:3", "slow"]);
    run(args!["profile", absent]).assert_refused(2, ["absent.csv", "cannot be read"]);
    run(args!["profile", scratch_folder()]).assert_refused(2, "cannot be read");
}

#[test]
fn bad_files_do_not_cost_the_good_ones_their_results() {
    let good = steady_file();
    let files = args![scratch_file("empty.csv", ""), good, scratch_path("absent.csv")];

    let finished = run(args!["profile", files, "--json"]).assert_exit(2);

    assert_eq!(finished.json().pluck("file"), json!([good]));
    assert_match(&finished.log, r"(?m)^error: .*empty\.csv.*\nerror: .*absent\.csv");
}

#[test]
fn real_captures_give_their_known_figures() {
    let Some(folder) = sample("frametimes") else { return };
    // Its columns are a file, a process, and then figures by their names.
    let text = read_text(&format!("{folder}/expected.csv"));
    let mut rows: Vec<Vec<&str>> =
        text.trim().lines().map(|row| row.split(',').collect()).collect();
    let names = rows.remove(0);
    let files: Vec<String> = rows.iter().map(|row| format!("{folder}/{}", row[0])).collect();

    let results = result_of(args!["profile", files]);

    assert_eq!(results.list().len(), rows.len());
    for (row, result) in rows.iter().zip(results.list()) {
        assert_eq!(result["process"].as_str().unwrap_or_default(), row[1]);
        assert_eq!(row.len(), names.len(), "{}", row[0]);
        for (name, figure) in names.iter().zip(row).skip(2) {
            let expected: f64 = figure.parse().unwrap();
            assert!((result[*name].number() - expected).abs() < 0.001, "{}: {name}", row[0]);
        }
    }
}

#[test]
fn frames_that_were_presented_in_bursts_and_shown_evenly_have_both_times_and_a_note() {
    let rows = ["game.exe,0.3,10", "game.exe,0.3,10", "game.exe,29.4,10"].repeat(10).join("\n");
    let header = "Application,MsBetweenPresents,MsBetweenDisplayChange";
    let bursts = scratch_file("bursts.csv", format!("{header}\n{rows}"));
    let even = scratch_file("even.csv", format!("{header}\n{}", "game.exe,10,10\n".repeat(30)));

    let results = result_of(args!["profile", bursts, even, steady_file()]);

    assert_eq!([&results[0]["p90_ms"], &results[0]["shown"]["p90_ms"]], [29.4, 10.0]);
    assert_match(results[0]["notes"][0].text(), "shown with a p50 of 10.00 ms");
    assert_eq!(results[1]["notes"], json!([]));
    assert_eq!(results[2]["shown"], Value::Null);
}

#[test]
fn a_file_without_an_end_is_refused_by_each_command_that_reads_one() {
    for command in [&["profile"][..], &["serve", "--config"], &["loadtest", "--scenario"]] {
        run(args![command.to_vec(), "/dev/zero"]).assert_refused(2, ["/dev/zero", "over 1 MiB"]);
    }
}
