//! A jitter buffer: frames out of packets that come late, or never.
//!
//! str0m sends NACKs for lost packets, but its own frame buffer then waits eight round trips for one
//! that does not come, even with a whole keyframe behind it. A browser goes on at that keyframe, and
//! so does this. It never gives out a frame that follows a gap.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::EncodedFrame;
use str0m::{
    format::{CodecExtra, detect_h264_nalu},
    unversioned::{Depacketizer, H264Depacketizer},
};

/// The NAL unit that a keyframe opens with, and at which decoding can start.
const SEQUENCE_PARAMETER_SET: u8 = 7;

/// Packets that may wait, which is more than the largest keyframe has. Past it the oldest goes.
const MOST_PACKETS: usize = 2048;

/// Assumed until one is measured.
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(100);

/// Beyond two round trips, what two retransmissions take: str0m sends a NACK every 33 ms.
const RESEND_SLACK: Duration = Duration::from_millis(100);

/// A picture that has stood this long has lost more than resends would bring back soon.
const LONG_FREEZE: Duration = Duration::from_millis(500);

/// The least time between two requests for a keyframe.
const REQUEST_INTERVAL: Duration = Duration::from_millis(200);

struct Packet {
    payload: Arc<[u8]>,
    begins_keyframe: bool,
    ends_frame: bool,
}

#[derive(Default)]
pub(super) struct JitterBuffer {
    packets: BTreeMap<u64, Packet>,
    /// The packet that follows the last frame. `None` while only a keyframe will do.
    next: Option<u64>,
    last_frame: Option<Instant>,
    gap_since: Option<Instant>,
    /// When a keyframe was last asked for, or began to arrive.
    requested: Option<Instant>,
    /// Asking again while nothing arrives would only pile keyframes up behind an outage.
    has_new_packets: bool,
    round_trip: Option<Duration>,
}

impl JitterBuffer {
    pub(super) fn handle_packet(
        &mut self,
        number: u64,
        payload: Arc<[u8]>,
        ends_frame: bool,
        now: Instant,
    ) {
        if self.next.is_some_and(|next| number < next) {
            return;
        }
        let begins_keyframe = detect_h264_nalu(&payload, SEQUENCE_PARAMETER_SET);
        if begins_keyframe {
            self.requested = Some(now);
        }
        self.has_new_packets = true;
        self.packets.insert(number, Packet { payload, begins_keyframe, ends_frame });
        if self.packets.len() > MOST_PACKETS {
            self.packets.pop_first();
        }
    }

    /// Keeps the shortest, since a longer one says how full a queue was a second ago.
    pub(super) fn handle_round_trip(&mut self, measured: Duration) {
        self.round_trip = Some(self.round_trip.map_or(measured, |known| known.min(measured)));
    }

    /// The decoder refused a frame, so those that build on it are of no use.
    pub(super) fn handle_decode_error(&mut self) {
        self.next = None;
    }

    /// The frame after the last one or, failing that, a whole keyframe.
    pub(super) fn poll_frame(&mut self, now: Instant) -> Option<EncodedFrame> {
        let whole = |first: u64| Some((first, self.frame_end(first)?));
        let (first, last) = self.next.into_iter().chain(self.keyframe_starts()).find_map(whole)?;
        let frame = depacketize(self.packets.range(first..=last).map(|(_, packet)| packet));
        self.packets = self.packets.split_off(&(last + 1));
        self.next = Some(last + 1);
        self.last_frame = Some(now);
        self.gap_since = None;
        Some(frame)
    }

    /// Whether to ask for a keyframe now. Every frame must have been taken first.
    pub(super) fn poll_keyframe_request(&mut self, now: Instant) -> bool {
        if !self.has_gap() {
            self.gap_since = None;
            return false;
        }
        let nack_timeout = self.round_trip.unwrap_or(FIRST_ROUND_TRIP) * 2 + RESEND_SLACK;
        let is_past = |since: Instant, wait: Duration| now.saturating_duration_since(since) >= wait;
        let gap_since = *self.gap_since.get_or_insert(now);
        let is_hopeless = self.next.is_none()
            || is_past(gap_since, nack_timeout)
            || self.last_frame.is_some_and(|shown| is_past(shown, LONG_FREEZE));
        let is_due = is_hopeless
            && self.has_new_packets
            && self.requested.is_none_or(|at| is_past(at, nack_timeout.max(REQUEST_INTERVAL)));
        if is_due {
            self.requested = Some(now);
            self.has_new_packets = false;
        }
        is_due
    }

    fn keyframe_starts(&self) -> impl Iterator<Item = u64> {
        let starts = self.packets.iter().filter(|(_, packet)| packet.begins_keyframe);
        starts.map(|(number, _)| *number)
    }

    /// The last packet of the frame that begins at `first`, if all of it is here.
    fn frame_end(&self, first: u64) -> Option<u64> {
        (first..)
            .map_while(|number| Some((number, self.packets.get(&number)?)))
            .find(|(_, packet)| packet.ends_frame)
            .map(|(number, _)| number)
    }

    /// Whether something is missing between where decoding would go on and the newest packet.
    fn has_gap(&self) -> bool {
        let Some((&newest, _)) = self.packets.last_key_value() else { return false };
        let start = self.keyframe_starts().max().or(self.next);
        start.is_none_or(|start| (start..newest).any(|number| !self.packets.contains_key(&number)))
    }
}

fn depacketize<'a>(packets: impl Iterator<Item = &'a Packet>) -> EncodedFrame {
    let mut depacketizer = H264Depacketizer::default();
    let mut bytes = Vec::new();
    let mut extra = CodecExtra::None;
    for packet in packets {
        // Padding is skipped, and a frame with a malformed packet is left for the decoder to refuse.
        _ = depacketizer.depacketize(&packet.payload, &mut bytes, &mut extra);
    }
    let is_keyframe = matches!(extra, CodecExtra::H264(h264) if h264.is_keyframe);
    EncodedFrame { bytes, is_keyframe }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: (u8, bool) = (0x67, false);
    const KEYFRAME: (u8, bool) = (0x65, true);
    const FRAME: (u8, bool) = (0x41, true);

    struct Stream {
        jitter_buffer: JitterBuffer,
        began: Instant,
        /// The last packet of each frame that was given out.
        shown: Vec<u8>,
        requests_ms: Vec<u64>,
    }

    impl Stream {
        /// With a round trip of 40 ms, and a keyframe in packets 0 and 1.
        fn begun() -> Self {
            let mut stream = Self {
                jitter_buffer: JitterBuffer::default(),
                began: Instant::now(),
                shown: Vec::new(),
                requests_ms: Vec::new(),
            };
            stream.jitter_buffer.handle_round_trip(Duration::from_millis(40));
            stream.receive(0, PARAMETERS, 0);
            stream.receive(1, KEYFRAME, 0);
            stream
        }

        fn receive(&mut self, number: u8, (header, ends_frame): (u8, bool), ms: u64) {
            let now = self.began + Duration::from_millis(ms);
            self.jitter_buffer.handle_packet(
                number.into(),
                vec![header, number].into(),
                ends_frame,
                now,
            );
            self.wait_until(ms);
        }

        fn wait_until(&mut self, ms: u64) {
            let now = self.began + Duration::from_millis(ms);
            while let Some(frame) = self.jitter_buffer.poll_frame(now) {
                self.shown.extend(frame.bytes.last());
            }
            if self.jitter_buffer.poll_keyframe_request(now) {
                self.requests_ms.push(ms);
            }
        }
    }

    #[test]
    fn aggregates_and_fragments_become_nal_units_again() {
        let payloads: [&[u8]; 4] =
            [&[0x78, 0, 2, 0x67, 11, 0, 2, 0x68, 12], &[], &[0x7c, 0x85, 13], &[0x7c, 0x45, 14]];
        let mut jitter_buffer = JitterBuffer::default();
        let now = Instant::now();

        for (payload, number) in payloads.into_iter().zip(0..) {
            jitter_buffer.handle_packet(number, payload.into(), number == 3, now);
        }

        let frame = jitter_buffer.poll_frame(now).unwrap();
        assert_eq!(
            frame.bytes,
            [0, 0, 0, 1, 0x67, 11, 0, 0, 0, 1, 0x68, 12, 0, 0, 0, 1, 0x65, 13, 14]
        );
        assert!(frame.is_keyframe);
    }

    #[test]
    fn a_resent_packet_frees_the_frames_behind_it_without_a_keyframe() {
        let mut stream = Stream::begun();

        stream.receive(3, FRAME, 260);
        stream.receive(4, FRAME, 300);
        assert_eq!(stream.shown, [1]);
        stream.receive(2, FRAME, 330);
        stream.wait_until(2000);

        assert_eq!(stream.shown, [1, 2, 3, 4]);
        assert!(stream.requests_ms.is_empty());
    }

    #[test]
    fn a_gap_that_stays_is_asked_about_until_a_keyframe_jumps_it() {
        let mut stream = Stream::begun();

        for number in 3..15_u8 {
            stream.receive(number, FRAME, u64::from(number) * 40);
        }
        stream.receive(15, PARAMETERS, 600);
        stream.receive(16, KEYFRAME, 600);
        stream.receive(2, FRAME, 610);
        stream.receive(17, FRAME, 640);

        assert_eq!(stream.requests_ms, [320, 520]);
        assert_eq!(stream.shown, [1, 16, 17]);
    }

    #[test]
    fn after_an_outage_a_keyframe_is_asked_for_at_once_and_not_during_one() {
        let mut stream = Stream::begun();

        stream.wait_until(4000);
        stream.receive(150, FRAME, 5000);
        stream.wait_until(9000);

        assert_eq!(stream.requests_ms, [5000]);
    }
}
