//! The little of H.264 that must be known outside an encoder: its padding and its levels.

use protocol::Size;

const START_CODE: [u8; 3] = [0, 0, 1];
const NAL_SEI: u8 = 6;
const NAL_FILLER: u8 = 12;
const SEI_FILLER: u8 = 3;

/// An access unit in Annex B form, without the filler NAL units and the trailing zeros with which an
/// encoder pads it to a bitrate. A decoder ignores them, so they would only fill the player's link.
pub fn without_filler(access_unit: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(access_unit.len());
    let mut rest = access_unit;
    let mut has_zero_byte = false;
    let mut is_unit = false;
    loop {
        let end = rest.windows(START_CODE.len()).position(|bytes| bytes == START_CODE);
        let padded = &rest[..end.unwrap_or(rest.len())];
        let unit = &padded[..padded.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)];
        if is_unit && !unit.is_empty() && !is_filler(unit) {
            kept.extend(has_zero_byte.then_some(0));
            kept.extend(START_CODE);
            kept.extend(unit);
        }
        let Some(end) = end else { return kept };
        has_zero_byte = unit.len() < padded.len();
        is_unit = true;
        rest = &rest[end + START_CODE.len()..];
    }
}

fn is_filler(unit: &[u8]) -> bool {
    match unit {
        [header, ..] if header & 0x1f == NAL_FILLER => true,
        [header, SEI_FILLER, message @ .., 0x80] if header & 0x1f == NAL_SEI => {
            // The size is written as so many 255s and a remainder. Another message may follow.
            let full = message.iter().take_while(|byte| **byte == 0xff).count();
            let size = message.get(full).map(|remainder| full * 255 + usize::from(*remainder));
            size.is_some_and(|size| full + 1 + size == message.len())
        }
        _ => false,
    }
}

/// The most that a stream may ask of a decoder, from table A-1 of the standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct H264Level {
    /// Ten times its number, as in an SDP's `profile-level-id`.
    pub idc: u8,
    macroblocks_per_second: u32,
    macroblocks: u32,
}

impl H264Level {
    const ALL: [Self; 9] = [
        Self::new(21, 19_800, 792),
        Self::new(30, 40_500, 1620),
        Self::new(31, 108_000, 3600),
        Self::new(32, 216_000, 5120),
        Self::new(40, 245_760, 8192),
        Self::new(42, 522_240, 8704),
        Self::new(50, 589_824, 22_080),
        Self::new(51, 983_040, 36_864),
        Self::HIGHEST,
    ];

    /// The highest that browsers negotiate: 4K at 60 frames a second.
    pub const HIGHEST: Self = Self::new(52, 2_073_600, 36_864);

    const fn new(idc: u8, macroblocks_per_second: u32, macroblocks: u32) -> Self {
        Self { idc, macroblocks_per_second, macroblocks }
    }

    /// The highest that is no higher than `idc`. `None` if that is too low for any stream.
    pub fn within(idc: u8) -> Option<Self> {
        Self::ALL.into_iter().rfind(|level| level.idc <= idc)
    }

    pub fn covers(self, size: Size, fps: u32) -> bool {
        let macroblocks = size.width.div_ceil(16) * size.height.div_ceil(16);
        macroblocks <= self.macroblocks && macroblocks * fps <= self.macroblocks_per_second
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn annex_b<'a>(units: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<u8> {
        units.into_iter().flat_map(|unit| [0, 0, 0, 1].iter().chain(unit)).copied().collect()
    }

    fn filler_sei(size: usize) -> Vec<u8> {
        let length = [vec![0xff; size / 255], vec![(size % 255) as u8]].concat();
        [vec![NAL_SEI, SEI_FILLER], length, vec![0xff; size], vec![0x80]].concat()
    }

    #[test]
    fn a_filler_message_that_shares_its_unit_with_another_stays() {
        let shared = annex_b([&vec![NAL_SEI, SEI_FILLER, 1, 0xff, 1, 1, 0x10, 0x80]]);

        assert_eq!(without_filler(&shared), shared);
    }

    #[test]
    fn level_3_1_ends_at_720p30_and_the_highest_at_4k60() {
        let usual = H264Level::within(31).unwrap();

        assert_eq!([30, 31].map(|fps| usual.covers(Size::new(1280, 720), fps)), [true, false]);
        assert_eq!(
            [60, 70].map(|fps| H264Level::HIGHEST.covers(Size::new(3840, 2160), fps)),
            [true, false]
        );
        assert_eq!((H264Level::within(41).unwrap().idc, H264Level::within(13)), (40, None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn exactly_the_padding_is_taken_out(parts in vec((vec(1..=255u8, 1..40), 0..3, 0..700usize), 1..6), zeros in 0..50usize) {
            let slices: Vec<_> = parts.iter().map(|(payload, ..)| [&[0x41][..], payload].concat()).collect();
            let padding = parts.iter().map(|(_, kind, size)| match kind {
                0 => None,
                1 => Some([vec![NAL_FILLER], vec![0xff; *size], vec![0x80]].concat()),
                _ => Some(filler_sei(*size)),
            });
            let units = slices.iter().zip(padding).flat_map(|(slice, padding)| [Some(slice.clone()), padding]);
            let padded = [annex_b(&units.flatten().collect::<Vec<_>>()), vec![0; zeros]].concat();

            prop_assert_eq!(without_filler(&padded), annex_b(&slices));
        }

        #[test]
        fn any_bytes_only_ever_shrink_and_a_second_pass_changes_nothing(bytes in vec(prop_oneof![Just(0u8), Just(1), Just(3), Just(6), Just(12), Just(0x80), any::<u8>()], 0..200)) {
            let once = without_filler(&bytes);

            prop_assert!(once.len() <= bytes.len());
            prop_assert_eq!(&without_filler(&once), &once);
        }
    }
}
