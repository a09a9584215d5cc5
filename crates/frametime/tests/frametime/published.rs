//! Other people's captures and verdicts, which are kept beside the repository and not in it.

use std::io::{Write, stderr};
use std::path::{Path, PathBuf};

use realmcast_frametime::{Capture, Classification, Statistics};

use crate::harness::{steady, with_hitch};

/// A file or folder from outside the project. Without `REALMCAST_TEST_DATA`, its test is skipped.
fn sample(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("REALMCAST_TEST_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        // Written directly, since the test runner hides what a passing test prints.
        _ = writeln!(stderr(), "SKIPPED on {name}: REALMCAST_TEST_DATA is not set");
    }
    Some(PathBuf::from(folder?).join(name))
}

fn rows(path: &Path) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(path).unwrap().into_records().map(Result::unwrap).collect()
}

#[test]
fn real_captures_give_their_known_statistics() {
    let Some(path) = sample("frametimes/expected.csv") else { return };
    let expected = rows(&path);

    assert!(expected.len() >= 8);
    for row in expected {
        let file = &row[0];
        let capture = Capture::read(&path.with_file_name(file), None).unwrap();
        let found = Statistics::of(&capture.frame_ms).unwrap();

        assert_eq!(capture.process.as_deref().unwrap_or_default(), &row[1], "{file}");
        let figures =
            [found.frames as f64, found.p50_ms, found.p90_ms, found.iqr_ms, found.range_ms];
        for (figure, known) in figures.into_iter().zip(row.iter().skip(2)) {
            let error = (figure - known.parse::<f64>().unwrap()).abs();
            assert!(error < 0.000_51, "{file}: {figure} is not {known}");
        }
    }
}

/// The paper gives verdicts and no frames, so each row is tried on frames that earn its verdicts.
#[test]
fn every_verdict_of_the_paper_comes_out() {
    let Some(path) = sample("classification.csv") else { return };
    let verdicts = rows(&path);

    assert_eq!(verdicts.len(), 45);
    for row in verdicts {
        let playable = &row[2];
        let variability = &row[3];
        let architecture = &row[4];
        let ms = if playable == "true" { 10.0 } else { 40.0 };
        let deciding = if variability == "low" { steady(ms) } else { with_hitch(ms) };

        for (good, fast) in [(deciding, steady(10.0)), (steady(10.0), deciding)] {
            let found = Classification::of_both(&good, &fast);
            assert_eq!(found.playable.to_string(), playable, "{row:?}");
            assert_eq!(found.variability.to_string(), variability, "{row:?}");
            assert_eq!(found.architecture().to_string(), architecture, "{row:?}");
        }
    }
}
