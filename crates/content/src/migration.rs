//! Reading a pack of an earlier format, by filling in what that format took for granted.

use navigation::Agent;

use crate::{Collider, GameRules, Zone, model_asset::ModelAssetFile};

/// What format 1 allowed a heightmap: its height, and the rise in a metre that it was cut down to.
const FORMAT_1_METRES: f32 = 20.0;
const FORMAT_1_SLOPE: f32 = 0.4;

#[derive(Clone, Copy)]
pub(crate) struct Migration {
    /// Format 1, whose rules ran on a plane.
    is_flat: bool,
}

impl Migration {
    pub(crate) fn from(format: u32) -> Self {
        Self { is_flat: format == 1 }
    }

    /// A prop without a collider was walked through.
    pub(crate) fn model(self, model: &mut ModelAssetFile) {
        if self.is_flat {
            model.collider.get_or_insert(Collider::None);
        }
    }

    /// No hill was too steep to walk up. A zone that format 1 would have refused has nothing to keep.
    pub(crate) fn zone(self, zone: &mut Zone) {
        let is_tall =
            zone.heightmap.as_ref().is_some_and(|heightmap| heightmap.metres > FORMAT_1_METRES);
        if self.is_flat && !is_tall && zone.level_file.is_none() && zone.water.is_none() {
            zone.terrain_slope = Some(89.0);
            if let Some(heightmap) = &mut zone.heightmap {
                heightmap.max_slope.get_or_insert(FORMAT_1_SLOPE);
            }
        }
    }

    /// Characters were slimmer, and a low fence held them in.
    pub(crate) fn rules(self, rules: &mut GameRules) {
        if self.is_flat {
            rules.walking.get_or_insert(Agent { radius: 0.4, jump: 0.0, ..Agent::default() });
        }
    }
}
