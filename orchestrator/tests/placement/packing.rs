//! Which device takes a session, and what a session is expected to cost.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use protocol::video::Quality;
use realmcast_orchestrator::placement::{
    Candidate, Cost, CostPredictor, Demand, Load, PlacementStrategy, Resource, Risk, ViewFeatures,
    late_share, pack, place, shortage,
};

const FRAMES: usize = 600;
const BUDGET_MS: f32 = 33.3;

#[derive(Clone)]
struct Device {
    loads: [Load; 6],
    follows_player: bool,
}

impl Device {
    fn new() -> Self {
        let loads = Resource::ALL.map(|resource| match resource {
            Resource::Bandwidth => Load::new(f32::INFINITY, FRAMES),
            Resource::Memory => Load::new(1000.0, 1),
            Resource::EncoderSessions => Load::new(3.0, 1),
            _ => Load::new(BUDGET_MS, FRAMES),
        });
        Self { loads, follows_player: false }
    }

    fn drawing(costs: &[f32]) -> Self {
        Self::new().using(Resource::Gpu, Cost::Measured(costs))
    }

    fn using(mut self, resource: Resource, cost: Cost<'_>) -> Self {
        self.loads[resource as usize].add(cost);
        self
    }

    fn following(self) -> Self {
        Self { follows_player: true, ..self }
    }

    fn offered<'a>(&'a self, resource: Resource, cost: Cost<'a>) -> Candidate<'a> {
        let mut costs = [Cost::Nothing; 6];
        costs[resource as usize] = cost;
        let loads = self.loads.each_ref();
        let follows_player = self.follows_player;
        Candidate { loads, demand: Demand(costs), follows_player }
    }

    fn lacks(&self, resource: Resource, cost: Cost<'_>) -> Option<Resource> {
        shortage(&self.offered(resource, cost), Risk::default())
    }

    fn can_draw(&self, cost: Cost<'_>) -> bool {
        self.lacks(Resource::Gpu, cost).is_none()
    }

    fn late_share(&self) -> f32 {
        late_share(self.loads.each_ref())
    }
}

fn choose(devices: &[Device], cost: Cost<'_>, strategy: PlacementStrategy) -> Option<usize> {
    let candidates = devices.iter().map(|device| device.offered(Resource::Gpu, cost));
    place(candidates, Risk::default(), strategy)
}

fn steady(ms: f32) -> Vec<f32> {
    vec![ms; FRAMES]
}

/// Costs `usual_ms`, except for `frames` frames from `start`.
fn spiking(usual_ms: f32, spike_ms: f32, start: usize, frames: usize) -> Vec<f32> {
    let mut costs = steady(usual_ms);
    costs[start..start + frames].fill(spike_ms);
    costs
}

fn risk(text: &str) -> Risk {
    text.parse().unwrap()
}

#[test]
fn a_risk_is_a_share_or_a_percentage() {
    assert_eq!([risk("0.01"), risk("1%"), risk(" 1 % ")], [Risk::default(); 3]);
    assert_eq!(["0", "0.001", "90%"].map(|text| risk(text).to_string()), ["0%", "0.1%", "90%"]);
    for text in ["", "%", "1", "101%", "-0.01", "NaN", "inf", "low"] {
        assert!(text.parse::<Risk>().unwrap_err().contains("0.01 or 1%"), "{text}");
    }
}

#[test]
fn players_in_different_fights_share_a_device_and_players_in_one_do_not() {
    let device = Device::drawing(&spiking(5.0, 20.0, 0, 60));

    assert!(device.can_draw(Cost::Measured(&spiking(5.0, 20.0, 300, 60))));
    assert!(!device.can_draw(Cost::Measured(&spiking(5.0, 20.0, 0, 60))));
}

#[test]
fn steady_sessions_fill_a_device_to_the_brim_and_swinging_ones_leave_a_margin() {
    let added = steady(11.0);

    assert!(Device::drawing(&steady(22.0)).can_draw(Cost::Measured(&added)));
    assert!(!Device::drawing(&spiking(12.0, 22.0, 0, 120)).can_draw(Cost::Measured(&added)));
}

#[test]
fn hitches_are_put_up_with_as_far_as_the_risk() {
    let hitching = |frames| Device::drawing(&spiking(10.0, 50.0, 0, frames));

    assert!(hitching(6).can_draw(Cost::Fixed(10.0)));
    assert!(!hitching(7).can_draw(Cost::Fixed(10.0)));
}

#[test]
fn the_risk_is_of_a_frame_being_late_for_any_reason() {
    let encoding = |start, frames| {
        Device::drawing(&spiking(10.0, 50.0, 0, 4))
            .using(Resource::Encoder, Cost::Measured(&spiking(10.0, 50.0, start, frames)))
    };
    let together = encoding(0, 5);
    let apart = encoding(100, 5);

    assert_eq!((together.late_share(), apart.late_share()), (5.0 / 600.0, 9.0 / 600.0));
    assert_eq!(together.lacks(Resource::Gpu, Cost::Fixed(1.0)), None);
    assert_eq!(apart.lacks(Resource::Gpu, Cost::Fixed(1.0)), Some(Resource::Encoder));
}

#[test]
fn an_idle_device_refuses_when_its_memory_or_encoder_sessions_are_used_up() {
    let device = Device::new()
        .using(Resource::Memory, Cost::Fixed(900.0))
        .using(Resource::EncoderSessions, Cost::Fixed(2.0));

    assert_eq!(device.lacks(Resource::Memory, Cost::Fixed(101.0)), Some(Resource::Memory));
    assert_eq!(device.lacks(Resource::EncoderSessions, Cost::Fixed(1.0)), None);
    assert_eq!(device.lacks(Resource::Bandwidth, Cost::Predicted(1e9)), None);
    let full = device.using(Resource::EncoderSessions, Cost::Fixed(1.0));
    assert_eq!(
        full.lacks(Resource::EncoderSessions, Cost::Fixed(1.0)),
        Some(Resource::EncoderSessions)
    );
}

#[test]
fn a_new_player_is_expected_to_join_the_fights_of_those_already_there() {
    let fighting = Device::drawing(&spiking(10.0, 20.0, 0, 60));

    assert!(fighting.can_draw(Cost::Fixed(9.0)));
    assert!(!fighting.can_draw(Cost::Predicted(9.0)));
}

#[test]
fn a_rush_of_new_players_leaves_room_for_them_to_vary() {
    let mut device = Device::new();
    let mut admitted = 0;

    while device.can_draw(Cost::Predicted(2.0)) {
        device = device.using(Resource::Gpu, Cost::Predicted(2.0));
        admitted += 1;
    }

    assert_eq!((admitted, device.late_share()), (13, 0.0));
}

#[test]
fn the_hitch_of_a_tiny_session_is_not_expected_of_a_large_one() {
    assert!(Device::drawing(&spiking(0.1, 5.0, 0, 20)).can_draw(Cost::Predicted(15.0)));
}

#[test]
fn a_short_history_is_the_newest_frames_and_its_mean_before_them() {
    let young = Device::drawing(&[10.0, 30.0]);

    assert_eq!(young.loads[Resource::Gpu as usize].mean(), 20.0);
    let crowded = young.using(Resource::Gpu, Cost::Measured(&spiking(0.0, 5.0, FRAMES - 2, 2)));
    assert_eq!(crowded.late_share(), 1.0 / 600.0);
}

#[test]
fn filling_takes_the_fullest_device_that_fits_and_spreading_the_emptiest() {
    let devices = [10.0, 32.0, 25.0, 3.0].map(|ms| Device::drawing(&steady(ms)));

    assert_eq!(choose(&devices, Cost::Predicted(2.0), PlacementStrategy::Fill), Some(2));
    assert_eq!(choose(&devices, Cost::Predicted(2.0), PlacementStrategy::Spread), Some(3));
    assert_eq!(choose(&devices, Cost::Predicted(31.0), PlacementStrategy::Fill), None);
}

#[test]
fn a_node_that_follows_the_player_wins_only_among_near_equals() {
    let device = |ms| Device::drawing(&steady(ms));
    let beside = |follower_ms, strategy| {
        choose(&[device(20.0), device(follower_ms).following()], Cost::Predicted(2.0), strategy)
    };

    assert_eq!(
        [beside(19.0, PlacementStrategy::Fill), beside(21.0, PlacementStrategy::Spread)],
        [Some(1); 2]
    );
    assert_eq!(
        [beside(5.0, PlacementStrategy::Fill), beside(32.0, PlacementStrategy::Fill)],
        [Some(0); 2]
    );
}

#[test]
fn a_plan_parts_the_players_of_each_fight() {
    let sessions = [0, 0, 300, 300].map(|start| spiking(5.0, 20.0, start, 60));

    let plan = pack(&sessions, BUDGET_MS, Risk::default());

    assert_eq!(plan.devices, [[0, 2], [1, 3]]);
    assert_eq!(plan.devices_by_peak, 4);
}

#[test]
fn a_plan_takes_fewer_devices_at_a_greater_risk() {
    let sessions = [0, 100, 200, 300].map(|start| spiking(7.0, 30.0, start, 6));

    let devices =
        ["0", "2%", "5%"].map(|text| pack(&sessions, BUDGET_MS, risk(text)).devices.len());

    assert_eq!(devices, [4, 2, 1]);
}

#[test]
fn a_session_that_is_late_alone_has_a_device_to_itself() {
    let plan = pack(&[steady(1.0), steady(40.0), vec![1.0; 7]], BUDGET_MS, Risk::default());

    assert_eq!((plan.devices, plan.oversized), (vec![vec![0, 2], vec![1]], vec![1]));
}

fn view(height: u32, quality: Quality, crowd: f32) -> ViewFeatures {
    ViewFeatures { pixels: height * height * 16 / 9, fps: 30, quality, crowd }
}

/// What a view costs on an imagined device.
fn true_costs(features: ViewFeatures) -> [f32; 6] {
    let size = features.pixels as f32 / 230_400.0;
    let shading = [1.0, 2.0, 4.0][features.quality as usize];
    let gpu = (1.0 + size) * shading + features.crowd * 0.05;
    [gpu, size, 0.0, 5000.0 * size, 20.0 + 10.0 * size, 1.0]
}

fn calibrated() -> CostPredictor {
    let mut predictor = CostPredictor::default();
    for (height, quality) in
        [(360, Quality::Low), (720, Quality::Low), (360, Quality::Medium), (360, Quality::High)]
    {
        let features = view(height, quality, 0.0);
        predictor.observe(features, true_costs(features));
    }
    predictor
}

fn assert_predicts(predictor: &CostPredictor, features: ViewFeatures, costs: [f32; 6]) {
    let predicted = predictor.predict(features);
    for (predicted, cost) in predicted.into_iter().zip(costs) {
        assert!((predicted - cost).abs() <= cost * 0.1, "{features:?}: {predicted}, not {cost}");
    }
}

#[test]
fn calibration_predicts_sizes_that_it_did_not_try() {
    assert_eq!(CostPredictor::default().predict(view(360, Quality::Low, 0.0)), [0.0; 6]);
    for (height, quality) in [(540, Quality::Low), (1080, Quality::Low), (720, Quality::High)] {
        let features = view(height, quality, 0.0);
        assert_predicts(&calibrated(), features, true_costs(features));
    }
}

#[test]
fn half_the_frame_rate_halves_the_work_but_not_the_memory() {
    let slow = ViewFeatures { fps: 15, ..view(360, Quality::Low, 0.0) };

    assert_predicts(&calibrated(), slow, [1.0, 0.5, 0.0, 2500.0, 30.0, 1.0]);
}

#[test]
fn hours_of_play_in_one_mode_teach_the_cost_of_a_crowd_and_spoil_no_other_mode() {
    let mut predictor = calibrated();
    let usual = view(360, Quality::Low, 30.0);

    (0..20_000).for_each(|_| predictor.observe(usual, true_costs(usual)));

    for features in [
        view(360, Quality::Low, 60.0),
        view(1080, Quality::Low, 0.0),
        view(720, Quality::High, 0.0),
    ] {
        assert_predicts(&predictor, features, true_costs(features));
    }
}

#[test]
fn a_lasting_change_of_cost_is_learned_and_a_passing_one_is_not() {
    let mut predictor = CostPredictor::default();
    let usual = view(360, Quality::Low, 0.0);
    let mut after = |observations: usize, cost: f32| {
        (0..observations).for_each(|_| predictor.observe(usual, [cost; 6]));
        predictor.clone()
    };

    after(2000, 2.0);

    assert_predicts(&after(10, 4.0), usual, [2.0; 6]);
    assert_predicts(&after(5000, 4.0), usual, [4.0; 6]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_plan_places_everyone_once_and_within_the_risk(sessions in vec(vec(0.0..12.0f32, 1..100), 0..30), share in 0.0..0.2f32) {
        let plan = pack(&sessions, BUDGET_MS, Risk::new(share).unwrap());

        let mut placed = plan.devices.concat();
        placed.sort_unstable();
        prop_assert_eq!(placed, (0..sessions.len()).collect::<Vec<_>>());
        prop_assert!(plan.loads.iter().all(|load| load.late_share() <= share));
        prop_assert!(plan.devices.len() <= plan.devices_by_peak);
    }

    #[test]
    fn a_session_is_refused_only_if_no_device_fits_and_never_makes_one_too_late(
        present in vec(vec(0.0..25.0f32, FRAMES), 0..6),
        costs in vec(0.0..15.0f32, FRAMES),
        is_new in any::<bool>(),
    ) {
        let devices: Vec<Device> = present.iter().map(|costs| Device::drawing(costs)).collect();
        let cost = if is_new { Cost::Predicted(costs[0]) } else { Cost::Measured(&costs) };

        let chosen = choose(&devices, cost, PlacementStrategy::Fill);

        prop_assert_eq!(chosen.is_some(), devices.iter().any(|device| device.can_draw(cost)));
        if let Some(chosen) = chosen {
            prop_assert!(devices[chosen].clone().using(Resource::Gpu, cost).late_share() <= 0.01);
        }
    }

    #[test]
    fn whatever_nodes_report_a_finer_view_is_predicted_to_cost_no_less(
        reports in vec((any::<u32>(), 0..200u32, 0..3usize, any::<f32>(), any::<f32>()), 0..20),
    ) {
        let mut predictor = calibrated();
        for (pixels, fps, quality, crowd, cost) in reports {
            predictor.observe(ViewFeatures { pixels, fps, quality: Quality::ALL[quality], crowd }, [cost; 6]);
        }

        let coarse = predictor.predict(view(360, Quality::Low, 5.0));
        let fine = predictor.predict(view(720, Quality::High, 50.0));

        for (coarse, fine) in coarse.into_iter().zip(fine) {
            prop_assert!((0.0..=fine).contains(&coarse) && fine.is_finite());
        }
    }
}
