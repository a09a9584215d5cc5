//! H.264 out of RTP payloads, as RFC 6184 packs it.

use codec::EncodedFrame;

const KIND: u8 = 0x1f;
const IDR: u8 = 5;
const SEQUENCE_PARAMETERS: u8 = 7;
/// Several units in one payload, each after its length.
const AGGREGATE: u8 = 24;
/// A piece of one unit.
const FRAGMENT: u8 = 28;
const FIRST_FRAGMENT: u8 = 0x80;

const START_CODE: [u8; 4] = [0, 0, 0, 1];

/// Whether decoding can start here: a keyframe opens with its parameters.
pub(super) fn begins_keyframe(payload: &[u8]) -> bool {
    match payload {
        [header, _, _, first, ..] if header & KIND == AGGREGATE => {
            first & KIND == SEQUENCE_PARAMETERS
        }
        [header, ..] => header & KIND == SEQUENCE_PARAMETERS,
        [] => false,
    }
}

/// Joins all of one frame's payloads. What is malformed is left for the decoder to refuse.
pub(super) fn unpack<'a>(payloads: impl IntoIterator<Item = &'a [u8]>) -> EncodedFrame {
    let mut frame = EncodedFrame { bytes: Vec::new(), is_keyframe: false };
    for payload in payloads {
        match payload {
            [header, units @ ..] if header & KIND == AGGREGATE => {
                let mut units = units;
                while let Some((length, rest)) = units.split_first_chunk::<2>()
                    && let Some((unit, rest)) =
                        rest.split_at_checked(usize::from(u16::from_be_bytes(*length)))
                {
                    begin_unit(&mut frame, unit);
                    units = rest;
                }
            }
            [header, flags, piece @ ..] if header & KIND == FRAGMENT => {
                if flags & FIRST_FRAGMENT != 0 {
                    begin_unit(&mut frame, &[(header & !KIND) | (flags & KIND)]);
                }
                frame.bytes.extend_from_slice(piece);
            }
            unit => begin_unit(&mut frame, unit),
        }
    }
    frame
}

fn begin_unit(frame: &mut EncodedFrame, unit: &[u8]) {
    let Some(header) = unit.first() else { return };
    frame.is_keyframe |= header & KIND == IDR;
    frame.bytes.extend_from_slice(&START_CODE);
    frame.bytes.extend_from_slice(unit);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aggregates_and_fragments_become_units_again() {
        let payloads: [&[u8]; 4] =
            [&[0x78, 0, 2, 0x67, 11, 0, 2, 0x68, 12], &[], &[0x7c, 0x85, 13], &[0x7c, 0x45, 14]];

        let frame = unpack(payloads);

        assert_eq!(payloads.map(begins_keyframe), [true, false, false, false]);
        assert_eq!(
            frame.bytes,
            [0, 0, 0, 1, 0x67, 11, 0, 0, 0, 1, 0x68, 12, 0, 0, 0, 1, 0x65, 13, 14]
        );
        assert!(frame.is_keyframe);
    }
}
