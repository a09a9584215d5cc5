//! What a node or a bot sends up a state link: inputs, and which regions it wants.
//!
//! Nothing here is sent reliably. Each request is repeated until its effect is seen.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    Cell, EntityId, Malformed, RegionId, Seat, Tick, ZoneId,
    limits::{PAYLOAD_BYTES, PENDING_INPUTS},
    wire::ByteReader,
};

/// A movement input. Being whole numbers, it cannot be NaN or infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading(pub [i8; 2]);

impl Heading {
    /// The heading for `direction`, whose length up to 1 is the share of full speed.
    pub fn new(direction: Vec2) -> Self {
        let scaled = (direction.clamp_length_max(1.0) * 127.0).round();
        // A cast turns NaN into 0.
        Self([scaled.x as i8, scaled.y as i8])
    }

    /// The direction, never longer than 1.
    #[inline]
    pub fn direction(self) -> Vec2 {
        (Vec2::new(self.0[0].into(), self.0[1].into()) / 127.0).clamp_length_max(1.0)
    }
}

/// A point, in quarters of a metre from a character's feet. Recordings of format 1 may lack `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aim {
    x: i8,
    z: i8,
    #[serde(default)]
    y: i8,
}

impl Aim {
    pub fn new(offset: Vec3) -> Self {
        let steps = (offset * 4.0).clamp_length_max(127.0).round();
        Self { x: steps.x as i8, z: steps.z as i8, y: steps.y as i8 }
    }

    pub fn offset(self) -> Vec3 {
        Vec3::new(self.x.into(), self.y.into(), self.z.into()) / 4.0
    }
}

/// A request to use a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Action {
    pub slot: u8,
    /// Without a target the skill goes towards `aim`, and without that straight ahead.
    pub target: Option<EntityId>,
    /// The tick that the player was looking at, for lag compensation.
    pub seen: Tick,
    pub aim: Option<Aim>,
}

/// A player's input for one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub heading: Heading,
    pub action: Option<Action>,
    #[serde(default)]
    pub jumps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkRequest {
    /// Subscribes to a region, and asks for its snapshot.
    Subscribe(RegionId),
    /// Stops a region's chunks.
    Unsubscribe(RegionId),
    /// Asks for the far ring around a region, for [`crate::limits::FAR_LEASE_TICKS`].
    WatchAfar(RegionId),
    /// One tick's input, which [`crate::frame::OwnState::applied`] acknowledges by its `number`.
    Input { seat: Seat, number: u16, intent: Intent },
}

const SUBSCRIBE: u8 = 1;
const UNSUBSCRIBE: u8 = 2;
const WALK: u8 = 3;
const WALK_AND_ACT: u8 = 4;
const WALK_AND_AIM: u8 = 5;
const WATCH_AFAR: u8 = 6;
/// Added to the tag of any input.
const JUMPS: u8 = 0x80;
const LARGEST_REQUEST_BYTES: usize = 20;

const _: () = assert!(PENDING_INPUTS * LARGEST_REQUEST_BYTES < PAYLOAD_BYTES);

impl LinkRequest {
    /// Appends this to the last of `datagrams`, or to a new one when that is full.
    pub fn pack(self, datagrams: &mut Vec<Vec<u8>>) {
        let out = match datagrams.last_mut() {
            Some(last) if last.len() + LARGEST_REQUEST_BYTES <= PAYLOAD_BYTES => last,
            _ => datagrams.push_mut(Vec::with_capacity(PAYLOAD_BYTES)),
        };
        match self {
            Self::Subscribe(region) | Self::Unsubscribe(region) | Self::WatchAfar(region) => {
                let tag = match self {
                    Self::Subscribe(_) => SUBSCRIBE,
                    Self::Unsubscribe(_) => UNSUBSCRIBE,
                    _ => WATCH_AFAR,
                };
                let [low, high] = region.zone.0.to_le_bytes();
                out.extend([tag, low, high, region.cell.x, region.cell.z]);
            }
            Self::Input { seat, number, intent } => {
                let tag = match intent.action {
                    None => WALK,
                    Some(Action { aim: None, .. }) => WALK_AND_ACT,
                    Some(_) => WALK_AND_AIM,
                };
                out.push(if intent.jumps { tag | JUMPS } else { tag });
                out.extend(seat.0.to_le_bytes());
                out.extend(number.to_le_bytes());
                out.extend(intent.heading.0.map(i8::cast_unsigned));
                if let Some(Action { slot, target, seen, aim }) = intent.action {
                    out.push(slot);
                    out.extend(target.unwrap_or(EntityId::NONE).to_bytes());
                    out.extend(seen.0.to_le_bytes());
                    out.extend(
                        aim.into_iter()
                            .flat_map(|aim| [aim.x, aim.y, aim.z].map(i8::cast_unsigned)),
                    );
                }
            }
        }
    }

    /// The requests in a datagram. An error is the last item.
    pub fn unpack(payload: &[u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        let mut bytes = ByteReader(payload);
        std::iter::from_fn(move || {
            let tag = bytes.u8().ok()?;
            Some(Self::read(tag, &mut bytes).inspect_err(|_| bytes.0 = &[]))
        })
    }

    fn read(tag: u8, bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let jumps = tag & JUMPS != 0;
        let tag = tag & !JUMPS;
        match tag {
            SUBSCRIBE | UNSUBSCRIBE | WATCH_AFAR if !jumps => {
                let zone = ZoneId(bytes.u16()?);
                let [x, z] = bytes.array()?;
                let request = match tag {
                    SUBSCRIBE => Self::Subscribe,
                    UNSUBSCRIBE => Self::Unsubscribe,
                    _ => Self::WatchAfar,
                };
                Ok(request(RegionId { zone, cell: Cell { x, z } }))
            }
            WALK | WALK_AND_ACT | WALK_AND_AIM => {
                let seat = Seat(bytes.u32()?);
                let number = bytes.u16()?;
                let heading = Heading(bytes.array()?.map(u8::cast_signed));
                let mut intent = Intent { heading, action: None, jumps };
                if tag != WALK {
                    let slot = bytes.u8()?;
                    let target = bytes.optional_entity()?;
                    let seen = Tick(bytes.u32()?);
                    let aim = (tag == WALK_AND_AIM).then(|| bytes.array()).transpose()?;
                    let aim =
                        aim.map(|aim| aim.map(u8::cast_signed)).map(|[x, y, z]| Aim { x, y, z });
                    intent.action = Some(Action { slot, target, seen, aim });
                }
                Ok(Self::Input { seat, number, intent })
            }
            _ => Err(Malformed),
        }
    }
}
