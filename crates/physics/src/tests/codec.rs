//! Poses and reports on the wire, for many seeds.

use fastrand::Rng;
use glam::{IVec3, Quat, Vec3};
use protocol::{
    TICK_SECONDS,
    calls::physics::{Compression, Packed},
    limits::{BODY_SPEED, ZONE_BODIES},
    physics::{BodyId, PackedRotation, Pose},
};

use crate::{
    compression::{pack, unpack},
    report::{BodyMove, StepReport},
};

/// Of bodies that have travelled up to `reach` steps along each axis.
fn report(random: &mut Rng, reach: i32) -> StepReport {
    let mut report = StepReport { is_quiet: random.bool(), ..StepReport::default() };
    let share = 0.01 + random.f32() / 4.0;
    for id in (0..ZONE_BODIES as u32).map(BodyId) {
        if random.f32() < share {
            let shift = IVec3::from_array([(); 3].map(|()| random.i32(-reach..=reach)));
            report.moves.push(BodyMove { id, shift, turn: PackedRotation(random.u32(..)) });
            report.slept.extend((random.u8(..20) == 0).then_some(id));
        }
    }
    report
}

#[test]
fn a_pose_is_within_four_millimetres_and_a_third_of_a_degree() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let position = Vec3::from_array([(); 3].map(|()| random.f32() * 2048.0));
        let rotation = Quat::from_array([(); 4].map(|()| random.f32() - 0.5)).normalize();

        let pose = Pose::of(position, rotation);

        assert!((pose.position() - position).abs().max_element() < 0.004);
        // For a small angle, the length of this part is half of it.
        let error = 2.0 * (pose.rotation() * rotation.conjugate()).xyz().length();
        assert!(error.to_degrees() < 0.33, "{rotation}");
    }
    assert_eq!(PackedRotation::of(Quat::IDENTITY), PackedRotation::UPRIGHT);
    assert_eq!(PackedRotation::UPRIGHT.rotation(), Quat::IDENTITY);
}

#[test]
fn any_report_comes_through_any_compression_unchanged() {
    for seed in 0..12 {
        let report = report(&mut Rng::with_seed(seed), [1, 80, i32::MAX][seed as usize % 3]);
        for compression in Compression::ALL {
            let packed = pack(report.encode(), compression);

            assert!(packed.bytes.len() <= packed.plain_bytes);
            assert_eq!(
                StepReport::decode(&unpack(packed).unwrap()).unwrap(),
                report,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn even_at_the_highest_speed_a_body_takes_at_most_twelve_bytes() {
    let reach = (BODY_SPEED * TICK_SECONDS * Pose::STEPS_PER_METRE) as i32;
    for seed in 0..20 {
        let report = report(&mut Rng::with_seed(seed), reach);

        assert!(report.encode().len() <= 12 * report.moves.len(), "seed {seed}");
    }
}

#[test]
fn damaged_bytes_are_refused_or_read_but_never_panic() {
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let plain = report(&mut random, 2).encode();
        assert!(StepReport::decode(&plain[..random.usize(..plain.len())]).is_err());

        let mut packed = pack(plain, Compression::ALL[seed as usize % 4]);
        let index = random.usize(..packed.bytes.len().min(400));
        packed.bytes[index] = random.u8(..);
        _ = unpack(packed).and_then(|plain| StepReport::decode(&plain));
    }
}

#[test]
fn bytes_that_swell_past_their_stated_size_are_refused() {
    for compression in Compression::ALL {
        let packed = pack(vec![0; 1 << 20], compression);

        assert!(unpack(Packed { plain_bytes: 1000, ..packed.clone() }).is_err());
        assert!(unpack(Packed { plain_bytes: usize::MAX, ..packed }).is_err());
    }
}
