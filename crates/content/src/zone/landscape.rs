//! The tables of a zone's file that describe its ground, sky and props.

use glam::{Quat, Vec2, Vec3};
use protocol::Point;
use serde::{Deserialize, Deserializer};
use serde_inline_default::serde_inline_default;

use crate::{Color, ModelAsset, Ref};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundColors {
    /// The ground varies between these.
    pub grass: [Color; 2],
    pub path: Color,
    pub shore: Color,
    /// What is too steep to walk on.
    pub rock: Color,
    /// Shallow, then deep.
    pub water: [Color; 2],
}

impl Default for GroundColors {
    fn default() -> Self {
        Self {
            grass: [Color([0x62, 0xa4, 0x48]), Color([0x92, 0xc4, 0x56])],
            path: Color([0xd9, 0xbd, 0x85]),
            shore: Color([0xe6, 0xd6, 0xa2]),
            rock: Color([0x8d, 0x86, 0x7c]),
            water: [Color([0x5c, 0xcb, 0xd8]), Color([0x35, 0x9d, 0xcb])],
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sky {
    pub zenith: Color,
    /// Also the colour of the fog.
    pub horizon: Color,
    /// Stops its clock, as for a cave.
    pub hour: Option<f32>,
    /// Metres at which haze hides all but a twentieth of what is there.
    pub visibility: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self {
            zenith: Color([0x58, 0xa6, 0xe8]),
            horizon: Color([0xcf, 0xe9, 0xf0]),
            hour: None,
            visibility: 6000.0,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PathFile {
    pub(crate) width: f32,
    pub(crate) points: Vec<Point>,
}

/// Level ground on which nothing is scattered.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clearing {
    #[serde(deserialize_with = "on_the_map")]
    pub(crate) at: Vec2,
    pub(crate) radius: f32,
    /// Metres from its centre that are bare earth.
    #[serde(default)]
    pub(crate) bare: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pond {
    #[serde(deserialize_with = "on_the_map")]
    pub(crate) at: Vec2,
    pub(crate) radius: f32,
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prop {
    pub(crate) model: Ref<ModelAsset>,
    pub(crate) at: Point,
    #[serde(default)]
    pub(crate) turn: Turn,
    #[serde_inline_default(1.0)]
    pub(crate) scale: f32,
}

/// In degrees.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(untagged, expecting = "`turn` is a number of degrees, or three of them as [x, y, z]")]
pub(crate) enum Turn {
    /// From facing south towards facing east.
    Upright(f32),
    /// About each axis, in the order z, x, y.
    Tilted([f32; 3]),
    #[default]
    #[serde(skip)]
    None,
}

impl Turn {
    pub(crate) fn degrees(self) -> Vec3 {
        match self {
            Self::Upright(degrees) => Vec3::Y * degrees,
            Self::Tilted(degrees) => degrees.into(),
            Self::None => Vec3::ZERO,
        }
    }

    pub(crate) fn rotation(self) -> Quat {
        crate::model::rotation(self.degrees())
    }
}

/// Water that fills everything below one height.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { level = 3 }")]
pub(crate) struct Water {
    pub(crate) level: f32,
}

/// A point of something that lies on the terrain, whatever height is written.
fn on_the_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec2, D::Error> {
    Ok(Point::deserialize(deserializer)?.xz)
}

/// Props that the zone's seed places.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scatter {
    pub(crate) model: Ref<ModelAsset>,
    /// Metres between neighbours where they grow.
    pub(crate) spacing: f32,
    /// The share of the land that is covered, in patches.
    pub(crate) cover: f32,
    #[serde(default)]
    pub(crate) on: Habitat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Habitat {
    #[default]
    Land,
    Shore,
    Water,
    /// Outside the zone, to show where it ends.
    Rim,
}
