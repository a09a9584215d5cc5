//! Region frames: what the world sends down a state link.
//!
//! A datagram decodes alone. It opens with the tick (4 bytes) and the tick's period (2), and goes
//! on with items, each led by one byte:
//!
//! | first byte  | item |
//! |-------------|------|
//! | `0`         | padding to the datagram's end |
//! | `1`         | the zone that the following chunks belong to |
//! | `2`         | one session's [`OwnState`] |
//! | `3`         | one session's seat (4), a length (2), and that many bytes of its game mode's state |
//! | `4`         | the same as `1`, for chunks of the far ring |
//! | `1svvvvvv`  | a chunk of one region; `s` marks a snapshot, `v` the sections present |
//!
//! A chunk names its region (2 bytes) and its number in that region's sequence (2). A snapshot adds
//! its part and the number of parts (2 each). Each section is a count and that many records. The
//! movements of a chunk are all in one 16 m layer of height, which a byte after their count gives.
//!
//! A far region has no sequence. Every few ticks it sends all its characters and areas as arrivals
//! without names, and the skills that they have used since.

mod chunk;
mod datagram;
mod encoding;
mod records;

pub use chunk::{ChunkBuffer, ChunkHeader, ChunkKind, RegionChanges};
pub use datagram::{Datagram, DatagramItem, Packer, Ring};
pub use records::{
    Appearance, BodyChange, Conditions, Effect, EffectKind, EntityKind, EntitySpawn, Motion,
    OwnState, RegionPose, Side, Status, StatusChange,
};
