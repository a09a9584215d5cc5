//! What a node and the doctor do about each way in which a hardware encoder can behave. FFmpeg's
//! `h264_nvenc` is real here, and the driver beneath it is a stand-in.

use std::time::Duration;

use crate::support::{figures::assert_positive, nvidia::FakeNvidia, *};

/// Several seconds of 1080p60 take a while on a software device.
const EXERCISE_DEADLINE: Duration = Duration::from_secs(300);

/// An encoder and a frame path.
const NVENC_ON_GPU: &str = "h264_nvenc gpu";
const NVENC_READ_BACK: &str = "h264_nvenc cpu";
const X264: &str = "libx264 cpu";

fn serve_with(variables: Variables) -> Realm {
    Realm::start(args!["serve", FREE_PORTS], variables)
}

fn viewers(count: usize, duration: &str) -> Vec<String> {
    args!["loadtest", "--viewers", count, "--size", "400x240", "--duration", duration]
}

/// They stay until the process is dropped.
fn start_viewers(realm: &Realm, count: usize) -> Process {
    realm.tool(viewers(count, "5m"))
}

/// The realm's one node, once it is as `wanted`.
#[track_caller]
fn wait_for_node(realm: &Realm, wanted: impl Fn(&Value) -> bool) -> Value {
    until_some("the node's report", || {
        let nodes = realm.admin("nodes");
        nodes.list().iter().find(|node| wanted(node)).cloned()
    })
}

/// Waits until the running streams are encoded as `expected`, which is sorted. Gives their sessions.
#[track_caller]
fn wait_for_streams(realm: &Realm, expected: &[&str]) -> Vec<Value> {
    until_some(&format!("streams by {expected:?}"), || {
        let mut streams = realm.sessions().list().to_vec();
        streams.retain(|session| session["fps"].as_f64().is_some_and(|fps| fps > 0.0));
        let mut encodings: Vec<String> = streams.iter().map(encoding_of).collect();
        encodings.sort();
        (encodings == expected).then_some(streams)
    })
}

fn encoding_of(session: &Value) -> String {
    let encoder = session["encoder"].as_str().unwrap_or_default();
    let frame_path = session["frame_path"].as_str().unwrap_or_default();
    format!("{encoder} {frame_path}")
}

/// The frames that one process's closed sessions of this width took without a copy.
fn imported_frames(nvidia: &FakeNvidia, width: &Value) -> i64 {
    let mut opened = nvidia.events("open");
    opened.retain(|open| open["width"] == *width);
    let mut closed = nvidia.events("close");
    closed.retain(|close| opened.iter().any(|open| open["session"] == close["session"]));
    closed.iter().map(|close| close["imported_frames"].integer()).sum()
}

/// The checks of `doctor --exercise`, which must end with `code`.
#[track_caller]
fn exercise(nvidia: &FakeNvidia, code: i32) -> Value {
    let doctor = Process::start_with(["doctor", "--exercise", "--json"], &nvidia.variables());
    let checks = doctor.wait_within(EXERCISE_DEADLINE).assert_exit(code).json()["checks"].clone();
    for check in checks.list() {
        assert_eq!(check["encoder"], "h264_nvenc");
    }
    checks
}

#[track_caller]
fn assert_detail(checks: &Value, name: &str, pattern: &str) {
    let check = checks.find_by("name", name).unwrap();
    assert_match(check["detail"].text(), pattern);
}

#[test]
fn the_doctors_exercise_passes_a_sound_encoder_and_finds_its_limit_and_its_padding() {
    let nvidia = FakeNvidia::new(&[("SESSIONS", 3), ("PAD", 1)]);

    let checks = exercise(&nvidia, 0);

    let names = [
        "same_bytes",
        "sessions",
        "stream",
        "pixels",
        "frame_path",
        "bitrate",
        "keyframes",
        "resize",
        "padding",
        "colours",
    ];
    assert_eq!(checks.pluck("name"), json!(names));
    assert_detail(&checks, "sessions", "^the limit is 3:");
    assert_detail(&checks, "bitrate", "in place");
    assert_detail(&checks, "padding", "[0-9]+ bytes of filler were taken out");
    let opened = nvidia.events("open");
    let full_hd = json!([1920, 1080, 60]);
    assert!(opened.iter().any(|event| event.pick(&["width", "height", "fps"]) == full_hd));
}

#[test]
fn the_doctors_exercise_fails_an_encoder_that_keeps_its_bitrate_and_frames_that_are_read_back() {
    let nvidia = FakeNvidia::new(&[("FIXED_BITRATE", 1), ("NO_IMPORT", 1), ("SESSIONS", 2)]);

    let checks = exercise(&nvidia, 1);

    let failed = checks.list().iter().filter(|check| !check["passed"].as_bool().unwrap());
    let names: Vec<&str> = failed.map(|check| check["name"].text()).collect();
    assert_eq!(names, ["same_bytes", "frame_path", "bitrate"]);
    assert_detail(&checks, "frame_path", "cuImportExternalMemory failed");
}

#[test]
fn without_its_driver_each_hardware_encoder_names_the_package_to_install() {
    let doctor = run_with(["doctor", "--quick", "--json"], &[("LD_LIBRARY_PATH", "")]);

    let result = doctor.assert_exit(0).json();
    let mut missing = 0;
    for (name, package) in [
        ("h264_nvenc", "libnvidia-encode1"),
        ("h264_vaapi", "mesa-va-drivers"),
        ("h264_qsv", "libmfx-gen1.2"),
    ] {
        let Some(encoder) = result["encoders"].find_by("name", name) else { continue };
        if !encoder["usable"].as_bool().unwrap() {
            missing += 1;
            assert!(encoder["reason"].text().contains(package), "{encoder}");
        }
    }
    if missing == 0 {
        skip("this machine has every hardware encoder");
    }
}

#[test]
fn an_encoders_padding_never_reaches_the_wire() {
    let nvidia = FakeNvidia::new(&[("PAD", 1)]);
    let realm = serve_with(&nvidia.variables());
    let closed_before = nvidia.events("close").len();
    let folder = scratch_folder();

    let result = realm.result_of(args![viewers(1, "4s"), "--record", folder]);

    let closed =
        until_some("the session to close", || nvidia.events("close").get(closed_before).cloned());
    let received = read_bytes(&format!("{folder}/viewer-1.mp4"));
    assert_eq!(result["viewers"]["decode_errors"], 0);
    assert_positive(&closed, &["frames"]);
    let least_bytes = closed["frames"].integer() * 100;
    assert!(closed["filler_bytes"].integer() > least_bytes, "{closed}");
    assert!(received.len() as i64 > least_bytes, "{} bytes of {closed}", received.len());
    assert!(!received.windows(32).any(|bytes| bytes.iter().all(|byte| *byte == 0xff)));
}

#[test]
fn a_refusal_ends_calibrations_ramp_and_sets_the_limit_past_which_players_wait() {
    let nvidia = FakeNvidia::new(&[("SESSIONS", 1)]);
    let mut variables = nvidia.variables();
    variables.push(("REALMCAST_CALIBRATE", "always"));
    variables.push(("REALMCAST_RISK", "99%"));
    variables.push(("REALMCAST_ENCODER", "nvenc"));
    let realm = serve_with(&variables);

    let idle = wait_for_node(&realm, |_| true);
    assert_eq!(
        idle.pick(&["state", "encoder_session_limit", "encoder_problem"]),
        json!(["ready", 1, null])
    );
    assert_positive(&idle, &["score"]);

    let _viewers = start_viewers(&realm, 2);
    wait_for_streams(&realm, &[NVENC_ON_GPU]);
    let full = wait_for_node(&realm, |node| node["state"] == "full");
    assert_eq!(full["sessions"], 1);
    assert_eq!(full["load"]["encoder_sessions"].number(), 1.0);
    assert_match(full["encoder_problem"].text(), "refused a session with 1 open");
}

#[test]
fn a_view_that_is_refused_a_session_falls_back_to_x264_until_one_is_free() {
    let nvidia = FakeNvidia::new(&[("SESSIONS", 1)]);
    let realm = serve_with(&nvidia.variables());
    let first = start_viewers(&realm, 1);
    let before = wait_for_streams(&realm, &[NVENC_ON_GPU]);
    let character = before[0]["character"].text();

    let _second = start_viewers(&realm, 1);
    wait_for_streams(&realm, &[NVENC_ON_GPU, X264]);
    realm.admin(["kick", character]);
    first.kill();

    let after = wait_for_streams(&realm, &[NVENC_ON_GPU]);
    assert_ne!(after[0]["character"].text(), character);
}

fn assert_view_outlives_failures(failures: usize, encoding: &str) {
    let nvidia = FakeNvidia::new(&[("FAIL_AFTER", 20), ("FAILURES", failures)]);
    let realm = serve_with(&nvidia.variables());

    let tester = realm.tool(viewers(1, "8s"));
    until("the failures", || nvidia.events("fail").len() == failures);
    let node = wait_for_node(&realm, |node| node["encoder_problem"].is_string());
    wait_for_streams(&realm, &[encoding]);

    let result = tester.wait().assert_exit(0).json();
    assert_eq!(
        result.pick(&["viewers.joined", "viewers.decode_errors", "errors"]),
        json!([1, 0, 0])
    );
    assert_match(node["encoder_problem"].text(), "h264_nvenc failed in mid-stream");
    assert_eq!(node.pick(&["state", "encoder_session_limit"]), json!(["ready", null]));
}

#[test]
fn after_one_failure_in_mid_stream_a_view_goes_on_with_nvenc_and_the_node_stays_open() {
    assert_view_outlives_failures(1, NVENC_ON_GPU);
}

#[test]
fn after_two_failures_in_mid_stream_a_view_goes_on_with_x264_and_the_node_stays_open() {
    assert_view_outlives_failures(2, X264);
}

#[test]
fn where_cuda_cannot_import_a_frame_the_node_reads_back_and_says_why() {
    let nvidia = FakeNvidia::new(&[("NO_IMPORT", 1)]);
    let realm = serve_with(&nvidia.variables());
    let _viewer = start_viewers(&realm, 1);

    wait_for_streams(&realm, &[NVENC_READ_BACK]);

    let node = wait_for_node(&realm, |_| true);
    assert_match(node["read_back_reason"].text(), "cuImportExternalMemory failed");
    assert_match(&realm.server.log(), "frames are read back.*cuImportExternalMemory");
    assert_eq!(node.pick(&["encoder_device"]), json!([null]));
}

#[test]
fn an_encoder_on_another_gpu_is_named_and_its_memory_is_what_the_driver_says() {
    let nvidia = FakeNvidia::new(&[("OTHER_GPU", 1)]);
    let realm = serve_with(&nvidia.variables());
    let _viewer = realm.tool(args![viewers(1, "5m"), "--fps", 20]);

    let streams = wait_for_streams(&realm, &[NVENC_READ_BACK]);

    let node = wait_for_node(&realm, |_| true);
    assert_match(node["encoder_device"].text(), r"/0000:65:00\.0$");
    assert_match(node["read_back_reason"].text(), "not on the GPU that draws");
    let session_bytes = 24.0 * 1024.0 * 1024.0 + 12.0 * 400.0 * 240.0;
    let bytes = streams[0]["frames"]["memory_bytes"].number();
    assert!(bytes > session_bytes && bytes < session_bytes * 1.2, "{bytes} bytes");
}

#[test]
fn the_benchmark_takes_the_path_that_a_node_would_and_compares_it_with_a_read_back() {
    let bench = ["bench", "render", "--views", "2", "--frames", "2", "--no-baseline", "--json"];
    let nvidia = FakeNvidia::new(&[]);

    for encoder in ["nvenc", "none"] {
        let finished = run_with(args![bench, "--encoder", encoder], &nvidia.variables());

        let result = finished.assert_exit(0).json();
        assert_eq!(result.pick(&["frame_path", "read_back_bytes_per_frame"]), json!(["gpu", 0]));
        assert_eq!(result.pick(&["views", "frames"]), json!([2, 2]));
        assert_positive(&result, &["read_back_cpu_ms_per_frame", "characters_drawn"]);
        if encoder == "nvenc" {
            let encoded = imported_frames(&nvidia, &result["size"]["width"]);
            assert!(encoded >= 2 * 2, "the driver encoded only {encoded} frames from the GPU");
        }
    }
}
