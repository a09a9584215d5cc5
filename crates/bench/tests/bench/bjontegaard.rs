use realmcast_bench::{Fit, RatePoint, bd_psnr_db, bd_rate_percent};
use serde::Deserialize;

/// Three more decibels for each doubling of the bitrate.
const ANCHOR: [RatePoint; 4] = [(1000.0, 30.0), (2000.0, 33.0), (4000.0, 36.0), (8000.0, 39.0)];

#[derive(Deserialize)]
struct Published {
    name: String,
    method: String,
    anchor_rate_psnr: Vec<RatePoint>,
    test_rate_psnr: Vec<RatePoint>,
    published_bd_rate_percent: f64,
    published_bd_psnr_db: Option<f64>,
}

fn is_near(found: Option<f64>, expected: f64) -> bool {
    found.is_some_and(|found| (found - expected).abs() < 1e-6)
}

#[test]
fn the_same_quality_from_half_the_bits_saves_half() {
    let test = ANCHOR.map(|(rate, psnr)| (rate / 2.0, psnr));

    for fit in [Fit::Cubic, Fit::Pchip] {
        assert!(is_near(bd_rate_percent(&ANCHOR, &test, fit), -50.0));
        assert!(is_near(bd_psnr_db(&ANCHOR, &test, fit), 3.0));
    }
}

#[test]
fn curves_that_share_no_quality_or_are_flat_have_no_saving_to_state() {
    let apart = ANCHOR.map(|(rate, psnr)| (rate, psnr + 20.0));
    let flat = ANCHOR.map(|(rate, _)| (rate, 35.0));

    for test in [&apart[..], &flat[..], &ANCHOR[..2]] {
        assert_eq!(bd_rate_percent(&ANCHOR, test, Fit::Pchip), None);
    }
}

#[test]
fn every_published_result_is_matched() {
    let Some(path) = crate::samples::sample("bd-rate.json") else { return };
    let cases: Vec<Published> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();

    assert!(!cases.is_empty());
    for case in cases {
        let fit = if case.method == "cubic" { Fit::Cubic } else { Fit::Pchip };
        let rate = bd_rate_percent(&case.anchor_rate_psnr, &case.test_rate_psnr, fit);
        let psnr = bd_psnr_db(&case.anchor_rate_psnr, &case.test_rate_psnr, fit);
        assert!(is_near(rate, case.published_bd_rate_percent), "{}: {rate:?}", case.name);
        assert!(
            case.published_bd_psnr_db.is_none_or(|db| is_near(psnr, db)),
            "{}: {psnr:?}",
            case.name
        );
    }
}
