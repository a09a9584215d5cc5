use realmcast_bench::{FrameSources, PackingRule, pack, pack_chart};
use strum::VariantArray;

#[test]
fn sessions_from_real_games_stay_in_time_on_little_more_than_their_means_need() {
    let Some(folder) = crate::samples::sample("frametimes") else { return };
    let sources = FrameSources::read(&[folder]).unwrap();
    assert_eq!(sources.files.len(), 6);

    for seed in 1..=3 {
        let results = pack(&sources, 400, seed);

        let [steady, fights] = &results[..] else { panic!("{results:?}") };
        for (result, most) in [(steady, 1.2), (fights, 1.35)] {
            assert!(result.ours.late_percent <= 1.0 && result.ours.ratio <= most, "{result:?}");
            assert!(result.saving_over_peak_percent > 25.0, "{result:?}");
            let on_arrival = result.rules[PackingRule::OursOnArrival as usize].score;
            assert!(on_arrival.late_percent <= 1.0, "{result:?}");
        }
        assert!(
            fights.rules[PackingRule::SummedP90 as usize].score.late_percent > 5.0,
            "{fights:?}"
        );
    }
}

#[test]
fn the_chart_names_every_rule() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("frames.txt");
    std::fs::write(&file, "9.5\n10.5\n".repeat(600)).unwrap();

    let svg = pack_chart(&pack(&FrameSources::read(&[file]).unwrap(), 30, 1)).unwrap();

    assert!(PackingRule::VARIANTS.iter().all(|rule| svg.contains(&rule.to_string())), "{svg}");
}
