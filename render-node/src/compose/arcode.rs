//! How often a view must show each entity anew, after "An Action-Aware Combat Model for Efficient
//! Video Compression of Massively Multiplayer Online Role-playing Games on Cloud Gaming Platforms"
//! by Basiri, Zhang and Coulombe.

use protocol::Size;

/// The shortest interval, which is one tick.
pub(super) const SHORTEST_MS: f32 = 30.0;

/// The interval of a character within the range of one of the player's skills.
pub(super) const SKILL_RANGE_MS: f32 = 60.0;

/// The weight of distance against size.
const DISTANCE_WEIGHT: f32 = 0.6;

/// The unit of the distance impact. It is a character's width, so that the impact is on the pixel
/// impact's scale of 1 to 3 for whatever is a step or two from the edge of an area of effect.
const DISTANCE_UNIT_METRES: f32 = 1.0;

/// What is at least this wide is large: a boss or a skill's circle, and no player or missile.
const LARGE_METRES: f32 = 2.0;

/// Bits a second at which a picture has its best quality.
///
/// That is 10 Mbit/s at 720p60 and 20 at 1080p60. Other sizes follow the power law through those two,
/// and other rates are in proportion.
pub fn standard_bitrate(size: Size, fps: u32) -> u32 {
    let growth = (size.pixels() as f32 / (1280.0 * 720.0)).powf(2.0_f32.ln() / 2.25_f32.ln());
    (10e6 * growth * fps as f32 / 60.0).round() as u32
}

/// The share of the standard bitrate that a budget lacks: the paper's relative bitrate difference.
pub fn bitrate_deficit(bits_per_second: u32, size: Size, fps: u32) -> f32 {
    (1.0 - bits_per_second as f32 / standard_bitrate(size, fps) as f32).clamp(0.0, 1.0)
}

/// A character's area of effect: how far its weapon and its furthest skill reach, or 0 on cooldown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct AttackReach {
    pub(super) weapon: f32,
    pub(super) skill: f32,
}

impl AttackReach {
    /// `ranges` has the weapon's first, and `ready` a bit for each that is off cooldown.
    pub(super) fn of(ranges: impl IntoIterator<Item = f32>, ready: u8) -> Self {
        let mut available = ranges
            .into_iter()
            .zip(0..)
            .map(|(range, slot)| if ready >> slot & 1 == 1 { range } else { 0.0 });
        Self { weapon: available.next().unwrap_or(0.0), skill: available.fold(0.0, f32::max) }
    }

    pub(super) fn largest(self) -> f32 {
        self.weapon.max(self.skill)
    }
}

/// An entity other than the player, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct ArcodeSubject {
    pub(super) is_character: bool,
    /// From the player.
    pub(super) distance: f32,
    /// Of its area of effect.
    pub(super) radius: f32,
    pub(super) width: f32,
}

/// Milliseconds between two updates of `subject`, for a player with this reach.
pub(super) fn interval_ms(subject: ArcodeSubject, player: AttackReach, deficit: f32) -> f32 {
    let is_within = |range: f32| subject.is_character && range > 0.0 && subject.distance <= range;
    if is_within(player.weapon) {
        return SHORTEST_MS;
    }
    if is_within(player.skill) {
        return SKILL_RANGE_MS;
    }
    let distance_impact = (subject.distance - subject.radius).abs() / DISTANCE_UNIT_METRES;
    let pixel_impact = if subject.width >= LARGE_METRES { 3.0 } else { 1.0 };
    (1.0 + (DISTANCE_WEIGHT * distance_impact + (1.0 - DISTANCE_WEIGHT) * pixel_impact) * deficit)
        * SHORTEST_MS
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// An axe of 3 m, and a skill of 8 m.
    const WARRIOR: [f32; 2] = [3.0, 8.0];
    const ALL_READY: u8 = u8::MAX;

    fn character(distance: f32, ranges: &[f32], ready: u8) -> ArcodeSubject {
        ArcodeSubject {
            is_character: true,
            distance,
            radius: AttackReach::of(ranges.iter().copied(), ready).largest(),
            width: 1.0,
        }
    }

    /// For a warrior with 1 Mbit/s at 720p60, to a tenth of a millisecond.
    fn interval(subject: ArcodeSubject, ready: u8) -> f32 {
        let deficit = bitrate_deficit(1_000_000, Size::new(1280, 720), 60);
        (interval_ms(subject, AttackReach::of(WARRIOR, ready), deficit) * 10.0).round() / 10.0
    }

    #[test]
    fn the_shortest_of_the_players_ranges_that_holds_a_character_wins() {
        let wolf_at = |distance| character(distance, &[2.0], ALL_READY);

        assert_eq!(interval(wolf_at(2.0), ALL_READY), 30.0);
        assert_eq!(interval(wolf_at(6.0), ALL_READY), 60.0);
        // (1 + (0.6 × |12 − 2| + 0.4 × 1) × 0.9) × 30
        assert_eq!(interval(wolf_at(12.0), ALL_READY), 202.8);
    }

    #[test]
    fn an_action_on_cooldown_has_no_circle() {
        let wolf = character(2.0, &[2.0], ALL_READY);

        assert_eq!(interval(wolf, 0b10), 60.0);
        assert_eq!(interval(wolf, 0b00), 40.8);
    }

    #[test]
    fn an_archer_who_can_reach_the_player_from_outside_their_range_is_updated_often() {
        let archer = |ready| character(18.0, &[18.0, 10.0], ready);

        assert_eq!(interval(archer(0b11), ALL_READY), 40.8);
        assert_eq!(interval(archer(0b10), ALL_READY), 170.4);
        assert_eq!(interval(archer(0b00), ALL_READY), 332.4);
    }

    #[test]
    fn a_skill_entity_follows_the_formula_even_within_the_players_range() {
        let firestorm =
            ArcodeSubject { is_character: false, distance: 2.0, radius: 4.0, width: 8.0 };

        // (1 + (0.6 × |2 − 4| + 0.4 × 3) × 0.9) × 30
        assert_eq!(interval(firestorm, ALL_READY), 94.8);
    }

    #[test]
    fn the_deficit_is_the_missing_share_of_the_standard_bitrate() {
        let deficit = |mbps: u32, width, height, fps| {
            (bitrate_deficit(mbps * 1_000_000, Size::new(width, height), fps) * 1000.0).round()
                / 1000.0
        };

        assert_eq!(
            [deficit(4, 1280, 720, 60), deficit(4, 1920, 1080, 60), deficit(4, 1280, 720, 30)],
            [0.6, 0.8, 0.2]
        );
        assert_eq!([deficit(0, 1280, 720, 60), deficit(50, 1280, 720, 60)], [1.0, 0.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn more_budget_never_makes_an_entity_wait_longer(distance in 0.0..50f32, range in 0.0..30f32, ready: u8, deficit in 0.0..1f32) {
            let at = |deficit| interval_ms(character(distance, &[range], ready), AttackReach::of(WARRIOR, ready >> 4), deficit);

            prop_assert!((SHORTEST_MS..=at(deficit)).contains(&at(deficit / 2.0)));
        }
    }
}
