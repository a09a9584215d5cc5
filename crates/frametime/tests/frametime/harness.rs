use realmcast_frametime::{Capture, CaptureError, Statistics};

pub(crate) fn read_as(text: &str, process: Option<&str>) -> Result<Capture, CaptureError> {
    Capture::from_bytes("run.csv", text.as_bytes(), process)
}

#[track_caller]
pub(crate) fn read(text: &str) -> Capture {
    read_as(text, None).unwrap()
}

#[track_caller]
pub(crate) fn assert_noted(capture: &Capture, words: &str) {
    let notes = capture.notes.join("\n");
    assert!(notes.contains(words), "{words:?} is not in {notes:?}");
}

pub(crate) fn steady(ms: f64) -> Statistics {
    Statistics::of(&[ms; 100]).unwrap()
}

/// A hundred frames, of which one takes a tenth of a second longer.
pub(crate) fn with_hitch(ms: f64) -> Statistics {
    let mut frames = [ms; 100];
    frames[50] += 100.0;
    Statistics::of(&frames).unwrap()
}
