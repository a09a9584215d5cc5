//! The ARCODE benchmark on a tiny case. What it saves there is not judged, only that it measures truly.

use std::collections::BTreeSet;

use crate::support::{ffmpeg::luma_planes, figures::assert_positive, *};

const TINY: [&str; 7] = ["bench", "arcode", "--quick", "--size", "320x180", "--duration", "200ms"];
const FRAMES: usize = 12;
const MODES: usize = 5;
const BITRATES: usize = 4;

/// From the mean squared error of all the pixels.
fn psnr(one: &[u8], other: &[u8]) -> f64 {
    let errors = one.iter().zip(other).map(|(one, other)| f64::from(one.abs_diff(*other)));
    let squares: f64 = errors.map(|error| error * error).sum();
    10.0 * (255.0 * 255.0 * one.len() as f64 / squares).log10()
}

/// The points of one mode's rate-distortion curve.
#[track_caller]
fn curve(result: &Value, mode: &str) -> Vec<Value> {
    let mut points = result["points"].list().to_vec();
    points.retain(|point| point["mode"] == mode);
    assert_eq!(points.len(), BITRATES, "{mode}");
    points
}

fn assert_clips_have_the_reported_quality(codec: &str) {
    let folder = scratch_folder();
    let plot = scratch_path("curves.svg");

    let output = result_of(args![TINY, "--codec", codec, "--keep", folder, "--plot", plot]);

    let result = &output["results"][0];
    assert_eq!(result.pick(&["scenario", "codec", "frames"]), json!(["main", codec, FRAMES]));
    assert_eq!(result["points"].list().len(), MODES * BITRATES);
    // Holding an entity still causes an error only if entities move.
    assert_positive(
        result,
        &["error_px.fight_p99", "control_error_px.fight_p99", "control.interval_ms"],
    );
    for point in [curve(result, "baseline"), curve(result, "arcode")].concat() {
        let source = luma_planes(point["reference"].text());
        let decoded = luma_planes(point["encoded"].text());
        assert_eq!([source.len(), decoded.len()], [FRAMES * 320 * 180; 2]);
        assert!((psnr(&source, &decoded) - point["psnr_db"].number()).abs() < 0.01, "{point}");
    }
    let mut named = BTreeSet::new();
    for point in result["points"].list() {
        assert_positive(point, &["kbps", "psnr_db"]);
        for clip in ["reference", "encoded"] {
            named.insert(point[clip].text().rsplit('/').next().unwrap().to_owned());
        }
    }
    assert_eq!(names_in(&folder), Vec::from_iter(named));
    assert_match(&read_text(&plot), "(?s)<svg.*baseline");
}

#[test]
fn it_keeps_h264_clips_in_which_ffmpeg_finds_the_same_quality() {
    assert_clips_have_the_reported_quality("h264");
}

#[test]
fn it_keeps_h265_clips_in_which_ffmpeg_finds_the_same_quality() {
    assert_clips_have_the_reported_quality("h265");
}

#[test]
fn it_scores_regions_of_interest_apart() {
    let result = result_of(args![TINY, "--scenario", "skills", "--mode", "regions"]);

    let scores: Vec<String> = result["regions"].object().keys().cloned().collect();
    assert_eq!(scores, ["overall", "within_regions"]);
    assert_eq!(result["frames"], FRAMES);
    for point in [curve(&result, "arcode"), curve(&result, "regions")].concat() {
        assert_positive(&point, &["kbps", "psnr_db", "regions_psnr_db"]);
        assert_eq!(point.pick(&["encoded"]), json!([null]));
    }
}

#[test]
fn it_names_its_scenarios_to_someone_who_asks_for_another() {
    run(args![TINY, "--scenario", "raid"]).assert_refused(2, ["raid", "travelling"]);
}
