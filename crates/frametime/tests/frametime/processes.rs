use crate::harness::{assert_noted, read, read_as};

const DESKTOP: &str = "Application,ProcessID,MsBetweenPresents\n\
    chat.exe,30,500\n\
    dwm.exe,10,8\ndwm.exe,10,8\ndwm.exe,10,8\n\
    Game.exe,20,16\nGame.exe,21,17\n";

#[test]
fn the_busiest_process_but_for_the_compositor_is_taken() {
    let capture = read(DESKTOP);

    assert_eq!(capture.frame_ms, [16.0, 17.0]);
    assert_noted(&capture, "\"Game.exe\", the busiest but for the desktop compositor");
    assert_noted(&capture, "\"chat.exe\" (1 frame)");
    assert_noted(&capture, "2 processes of one name");
}

#[test]
fn another_is_chosen_by_name_or_id() {
    let frames = |process: &str| read_as(DESKTOP, Some(process)).unwrap().frame_ms;

    assert_eq!(frames("dwm.exe"), [8.0; 3]);
    assert_eq!(frames("CHAT"), [500.0]);
    assert_eq!(frames("21"), [17.0]);
}

#[test]
fn an_unknown_process_is_refused_with_those_there_are() {
    let error = read_as(DESKTOP, Some("gmae")).unwrap_err().to_string();

    assert!(error.contains("no process \"gmae\"") && error.contains("\"Game.exe\" (2 frames)"));
}

#[test]
fn a_capture_of_the_compositor_alone_says_so() {
    assert_noted(&read("Application,FrameTime\ndwm.exe,8\n"), "the desktop compositor");
}

#[test]
fn a_file_without_processes_is_taken_whole() {
    assert_noted(&read_as("16\n17\n", Some("game")).unwrap(), "names no processes");
}
