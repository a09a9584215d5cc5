use realmcast_frametime::Capture;

use crate::harness::read_as;

#[track_caller]
fn assert_refused(text: &str, line: Option<usize>, words: &str) {
    let error = read_as(text, None).unwrap_err();
    assert_eq!(error.line, line, "{error}");
    assert!(error.message.contains(words), "{error}");
}

#[test]
fn an_error_names_the_file_the_line_and_the_cell() {
    let error = read_as("Title\nrow,frame_ms\n1,16\n\n\n2,slow\n", None).unwrap_err();

    assert!(error.to_string().starts_with("run.csv:6: \"slow\" is not a frame time;"), "{error}");
}

#[test]
fn what_is_not_a_time_is_never_skipped() {
    for cell in ["-3", "inf", "1e300", "about 16", "#DIV/0!", "####", "16.5.1", "1 16"] {
        assert_refused(&format!("16\n{cell}\n17\n"), Some(2), "not a frame time");
        assert_refused(&format!("frame_ms,row\n{cell},1\n17,2\n"), Some(2), "not a frame time");
    }
}

#[test]
fn a_comma_that_could_mean_two_things_is_not_guessed_at() {
    assert_refused("16.5\n1,200\n", Some(2), "decimal mark");
    assert_refused("16\n17\n1,200\n", Some(3), "thousands");
    assert_refused("1,16\n2,17\n3,16\n", Some(1), "numbered rows");
    assert_refused("frame,ms\n7,16\n8,17\n", Some(1), "no column");
    assert_refused("Application,FrameTime\ngame.exe,16,5\n", Some(2), "decimal comma");
    assert_refused("Seconds,FrameTime,Board,OS\n0,012,16,5\n", Some(2), "decimal comma");
}

#[test]
fn rates_and_seconds_are_not_taken_for_milliseconds() {
    assert_refused("FPS\n60\n59\n", Some(1), "milliseconds");
    assert_refused("Frame time (s)\n0.016\n", Some(1), "milliseconds");
}

#[test]
fn a_stray_quote_cannot_swallow_rows() {
    assert_refused("frame_ms,remark\n16,\"oops\n17,\n18,\n", Some(2), "quote");
}

#[test]
fn a_file_without_frames_says_what_it_lacks() {
    assert_refused("\n", None, "empty");
    assert_refused("Application,FrameTime\n", None, "no frame times");
    assert_refused("frame_ms\nNA\n", None, "no frame times");
    assert_refused("name,score\nAda,3\n", None, "no column");
    assert_refused("PK\u{3}\u{4}\0\0sheet", None, "not text");
}

#[test]
fn json_is_refused_with_the_place() {
    assert_refused("{\n\"Runs\": [", Some(2), "not valid JSON");
    assert_refused("{}", None, "Runs[]");
    assert_refused(r#"{"Runs": [{}]}"#, None, "Runs[0]");
    assert_refused(r#"{"Runs": [{"CaptureData": {"MsBetweenPresents": [1, -1]}}]}"#, None, "[1]");
}

#[test]
fn a_missing_file_is_named() {
    let error = Capture::read(std::path::Path::new("nowhere.csv"), None).unwrap_err();

    assert!(error.to_string().starts_with("nowhere.csv: it cannot be read"));
}
