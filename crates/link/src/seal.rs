//! Sealing datagrams with AES-256-GCM.
//!
//! A datagram is the link's id (4 bytes), a counter (8), the ciphertext and a tag (16). The id and
//! the counter are the nonce, and each direction has a key of its own, so no nonce repeats.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use protocol::{LinkId, limits::DATAGRAM_BYTES};

/// How far behind the newest a datagram may arrive and still be accepted. A busy link sends a few
/// hundred in a tick.
const REPLAY_WINDOW: u64 = 4096;

/// The link that a datagram claims to belong to.
pub fn link_id_of(datagram: &[u8]) -> Option<LinkId> {
    Some(LinkId(u32::from_le_bytes(*datagram.first_chunk()?)))
}

/// Sealed datagrams for one peer, laid end to end.
#[derive(Debug, Default)]
pub struct DatagramBatch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl DatagramBatch {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn datagrams(&self) -> impl Iterator<Item = &[u8]> {
        self.gso_runs(1)
    }

    /// Runs of datagrams for UDP segmentation offload: all but the last of each have the full size.
    pub(crate) fn gso_runs(&self, max_segments: usize) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        let mut ends = self.ends.iter().copied();
        std::iter::from_fn(move || {
            let mut end = ends.next()?;
            let mut count = 1;
            while count < max_segments
                && end - start == count * DATAGRAM_BYTES
                && let Some(next) = ends.next()
            {
                end = next;
                count += 1;
            }
            Some(&self.bytes[std::mem::replace(&mut start, end)..end])
        })
    }
}

fn key(bytes: &[u8; 32]) -> LessSafeKey {
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, bytes).expect("the key has the right length"))
}

pub(crate) struct Sealer {
    link: LinkId,
    key: LessSafeKey,
    counter: u64,
}

impl Sealer {
    pub(crate) fn new(link: LinkId, bytes: &[u8; 32]) -> Self {
        Self { link, key: key(bytes), counter: 0 }
    }

    /// Seals a header and a payload as one datagram.
    pub(crate) fn seal(&mut self, plain: [&[u8]; 2], batch: &mut DatagramBatch) {
        self.counter += 1;
        let mut nonce = [0; NONCE_LEN];
        nonce[..4].copy_from_slice(&self.link.0.to_le_bytes());
        nonce[4..].copy_from_slice(&self.counter.to_le_bytes());
        batch.bytes.extend_from_slice(&nonce);
        let start = batch.bytes.len();
        plain.into_iter().for_each(|part| batch.bytes.extend_from_slice(part));
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag =
            self.key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut batch.bytes[start..]);
        batch.bytes.extend_from_slice(tag.expect("a datagram is short enough to seal").as_ref());
        batch.ends.push(batch.bytes.len());
    }
}

pub(crate) struct Opener {
    key: LessSafeKey,
    newest: u64,
    /// For each slot of the replay window, the last counter that was accepted there.
    accepted: Box<[u64]>,
}

impl Opener {
    pub(crate) fn new(bytes: &[u8; 32]) -> Self {
        Self { key: key(bytes), newest: 0, accepted: vec![0; REPLAY_WINDOW as usize].into() }
    }

    /// The plain text, unless the datagram is forged, damaged, replayed or very late.
    pub(crate) fn open<'a>(&mut self, datagram: &'a mut [u8]) -> Option<&'a [u8]> {
        let (nonce, sealed) = datagram.split_first_chunk_mut::<NONCE_LEN>()?;
        let counter = u64::from_le_bytes(*nonce.last_chunk()?);
        let slot = &mut self.accepted[(counter % REPLAY_WINDOW) as usize];
        if *slot >= counter || self.newest.saturating_sub(counter) >= REPLAY_WINDOW {
            return None;
        }
        let plain = self
            .key
            .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed)
            .ok()?;
        *slot = counter;
        self.newest = self.newest.max(counter);
        Some(plain)
    }
}
