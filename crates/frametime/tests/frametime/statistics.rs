use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use realmcast_frametime::{
    Architecture, Classification, QualitySetting, Statistics, Variability, correlation,
    text_box_plots,
};

use crate::harness::{steady, with_hitch};

#[test]
fn percentiles_are_interpolated_between_frames() {
    let statistics = Statistics::of(&[40.0, 10.0, 20.0, 30.0]).unwrap();

    assert_eq!((statistics.frames, statistics.mean_ms, statistics.p50_ms), (4, 25.0, 25.0));
    assert_eq!((statistics.iqr_ms, statistics.range_ms), (15.0, 30.0));
    assert!((statistics.p90_ms - 37.0).abs() < 1e-9);
    assert_eq!((Statistics::of(&[]), Statistics::of(&[1.0, f64::NAN])), (None, None));
}

#[test]
fn reaching_a_limit_is_missing_it() {
    let variability = |frames: &[f64]| Statistics::of(frames).unwrap().variability();

    assert!(
        steady(32.9).is_playable(QualitySetting::Good)
            && !steady(33.0).is_playable(QualitySetting::Good)
    );
    assert!(
        steady(15.9).is_playable(QualitySetting::Fast)
            && !steady(16.0).is_playable(QualitySetting::Fast)
    );
    assert_eq!(variability(&[16.3, 16.3, 16.3, 16.3, 36.2]), Variability::Low);
    assert_eq!(variability(&[16.3, 16.3, 16.3, 16.3, 36.3]), Variability::High);
    assert_eq!(variability(&[5.0, 5.0, 14.9, 14.9]), Variability::Low);
    assert_eq!(variability(&[5.0, 5.0, 15.0, 15.0]), Variability::High);
}

#[test]
fn variability_decides_only_where_a_game_is_not_playable() {
    let advice = [with_hitch(10.0), steady(40.0), with_hitch(40.0)]
        .map(|statistics| Classification::of(&statistics, QualitySetting::Good).architecture());

    assert_eq!(advice, [Architecture::ClientServer, Architecture::Cloud, Architecture::Offload]);
    for architecture in advice {
        let json = serde_json::to_string(&architecture).unwrap();
        assert_eq!(json, format!("\"{architecture}\""));
    }
}

#[test]
fn over_both_settings_the_worse_verdict_of_each_kind_counts() {
    let both = Classification::of_both(&with_hitch(20.0), &steady(20.0));

    assert_eq!(both, Classification { playable: false, variability: Variability::High });
}

#[test]
fn a_constant_time_correlates_with_nothing() {
    assert_eq!(correlation(&[(0.1, 1.0), (0.1, 2.0), (0.1, 4.0)]), None);
    assert_eq!(correlation(&[(1.0, 1.0), (2.0, 3.0), (3.0, 2.0)]), Some(0.5));
}

#[test]
fn box_plots_share_an_axis_that_a_hitch_does_not_stretch() {
    let frames: Vec<f64> = (10..=30).map(f64::from).collect();
    let plots = [
        ("even".to_owned(), Statistics::of(&frames).unwrap()),
        ("hitch".to_owned(), with_hitch(5.0)),
    ];

    let text = text_box_plots(&plots);

    assert_eq!(
        text.lines().take(4).collect::<Vec<_>>(),
        [
            "even                       |---------[=========#=========]-----+---|",
            "hitch            #------------------------------------------------->",
            "       +---------+---------+---------+---------+---------+---------+",
            "       0         5         10        15        20        25        30 ms",
        ]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn percentiles_rise_and_ignore_the_order_of_frames(frames in vec(0.0..500.0f64, 1..200)) {
        let backwards: Vec<f64> = frames.iter().rev().copied().collect();

        let all = Statistics::of(&frames).unwrap();

        prop_assert_eq!(Statistics::of(&backwards), Some(all));
        let ladder = [all.min_ms, all.p10_ms, all.p25_ms, all.p50_ms, all.p75_ms, all.p90_ms, all.max_ms];
        prop_assert!(ladder.is_sorted());
        let plot = text_box_plots(&[(String::new(), all)]);
        prop_assert!(plot.lines().next().unwrap().contains('#'));
    }
}
