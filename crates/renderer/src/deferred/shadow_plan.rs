//! Which shadow maps a frame reads, and what must first be drawn into them.

use std::{ops::Range, sync::Arc};

use content::ZoneLayout;
use glam::{Mat4, Vec2, Vec3};
use wgpu::TextureView;

use super::{
    crowds::CrowdFrame,
    culling::{DrawList, Viewer},
    frustum::Frustum,
    lights::{FixedLight, face_viewport},
    scenery::{CellQuery, Scattered, Tier, ZoneScenery},
    shadow_maps::{Scale, Tile},
    state::{DeferredRenderer, ViewState},
    terrain::PatchQuery,
    uniforms::SHADOW_MAPS,
};
use crate::scene::Scene;

/// Their positions among a frame's maps.
const SUN_SCALES: [(usize, Scale); 3] = [(0, Scale::NEAR), (1, Scale::MIDDLE), (2, Scale::FAR)];
const SKY: usize = 3;
const CROWD: usize = 4;
const ACTORS: usize = 5;

/// Texels by which a caster's level of detail may stray.
const ERROR_TEXELS: f32 = 1.5;

/// Texels by which terrain is sunk in a map, since a view draws it at another level of detail.
const SUNK_TEXELS: f32 = 5.0;

/// A tile for a sun that has moved by more than a few steps is not worth keeping for another frame.
const STALE_COSINE: f32 = 0.9998;

/// What is drawn from one light's point of view.
pub(super) struct CasterPass {
    pub(super) uniform: u32,
    /// For a face of a light: its left, its top and its side in the atlas.
    pub(super) viewport: Option<[f32; 3]>,
    pub(super) lists: Vec<DrawList>,
    /// Its uniform, and its patches.
    pub(super) terrain: Option<(u32, Range<u32>)>,
}

#[derive(Default)]
pub(super) struct ShadowPlan {
    /// What the frame reads, with its projection.
    pub(super) maps: [Option<(TextureView, Mat4)>; SHADOW_MAPS],
    /// What is drawn before that.
    pub(super) updates: Vec<(TextureView, Vec<CasterPass>)>,
}

pub(super) struct ShadowPlanner<'a> {
    pub(super) shared: &'a mut DeferredRenderer,
    pub(super) view: &'a mut ViewState,
    pub(super) scene: &'a Scene,
    pub(super) to_light: Vec3,
    pub(super) plan: ShadowPlan,
}

impl ShadowPlanner<'_> {
    /// When the sun takes a step, tiles follow it one in a frame, so that no frame draws them all.
    pub(super) fn add_sun(&mut self, layout: &ZoneLayout, scenery: &mut ZoneScenery) {
        let mut may_wait = false;
        for (index, scale) in SUN_SCALES {
            let tile = self.scenery_tile(index, scale, scenery);
            let drawn_for = tile.to_light.lock().filter(|_| self.shared.techniques.sharing);
            let can_wait = |drawn: &Vec3| may_wait && drawn.dot(self.to_light) > STALE_COSINE;
            if drawn_for != Some(self.to_light) && drawn_for.filter(can_wait).is_none() {
                self.draw_scenery(&tile, self.to_light, layout, scenery);
                may_wait = true;
            }
            self.read(index, tile);
        }
    }

    pub(super) fn add_sky(&mut self, layout: &ZoneLayout, scenery: &mut ZoneScenery) {
        let tile = self.scenery_tile(SKY, Scale::SKY, scenery);
        if tile.to_light.lock().is_none() {
            self.draw_scenery(&tile, Vec3::Y, layout, scenery);
        }
        self.read(SKY, tile);
    }

    /// Everyone, as the crowd has them.
    pub(super) fn add_crowd(&mut self, crowd: &CrowdFrame) {
        let DeferredRenderer { gpu, shadows, .. } = &*self.shared;
        let tile = crowd.tiles.lock().around(
            gpu,
            &shadows.tiles,
            Scale::CROWD,
            self.scene.camera.middle(),
        );
        if tile.to_light.lock().is_none() {
            *tile.to_light.lock() = Some(self.to_light);
            let matrix = tile.scale.matrix(tile.centre(), self.to_light);
            let pass = self.casters(
                matrix,
                &viewer(tile.scale, matrix),
                [crowd.actors.instances.range.clone()],
                None,
            );
            self.plan.updates.push((tile.view.clone(), vec![pass]));
        }
        self.read(CROWD, tile);
    }

    /// Those near the player, as this view shows them: predicted, held, or of the crowd.
    pub(super) fn add_actors(&mut self, instances: [Range<u32>; 2]) {
        let camera = &self.scene.camera;
        let (scale, middle) = match self.scene.layout {
            Some(_) => (Scale::ACTORS, camera.subject.midpoint(camera.middle())),
            None => (
                Scale { radius: camera.eye.distance(camera.subject) / 2.0, ..Scale::ACTORS },
                camera.subject,
            ),
        };
        let matrix = scale.matrix(middle, self.to_light);
        let mut viewer = Viewer { crowd: self.scene.crowd.as_ref(), ..viewer(scale, matrix) };
        if self.scene.layout.is_none() {
            viewer = Viewer::default();
        }
        let pass = self.casters(matrix, &viewer, instances, None);
        let map = self.shared.shadows.actors.clone();
        self.plan.updates.push((map.clone(), vec![pass]));
        self.plan.maps[ACTORS] = Some((map, matrix));
    }

    /// Draws the level and the listed props into a light's slot of the atlas.
    pub(super) fn draw_light(&mut self, light: &FixedLight, slot: usize, scenery: &ZoneScenery) {
        let faces = (0..6).map(|face| {
            let matrix = light.face_matrix(face);
            let viewer = Viewer { frustum: Frustum::of(matrix), ..Viewer::default() };
            let pass = self.casters(matrix, &viewer, [scenery.listed.range.clone()], Some(scenery));
            CasterPass { viewport: Some(face_viewport(slot, face)), ..pass }
        });
        let faces = faces.collect();
        self.plan.updates.push((self.shared.shadows.atlas(&self.shared.gpu).clone(), faces));
    }

    fn scenery_tile(&mut self, index: usize, scale: Scale, scenery: &mut ZoneScenery) -> Arc<Tile> {
        let middle = self.scene.camera.middle();
        let kept = self.view.tiles[index].clone().filter(|tile| tile.serves(middle));
        kept.unwrap_or_else(|| {
            scenery.tiles.around(&self.shared.gpu, &self.shared.shadows.tiles, scale, middle)
        })
    }

    fn read(&mut self, index: usize, tile: Arc<Tile>) {
        let matrix =
            tile.to_light.lock().map(|to_light| tile.scale.matrix(tile.centre(), to_light));
        self.plan.maps[index] = matrix.map(|matrix| (tile.view.clone(), matrix));
        self.view.tiles[index] = Some(tile);
    }

    fn draw_scenery(
        &mut self,
        tile: &Tile,
        to_light: Vec3,
        layout: &ZoneLayout,
        scenery: &mut ZoneScenery,
    ) {
        *tile.to_light.lock() = Some(to_light);
        let scale = tile.scale;
        let centre = tile.centre();
        let matrix = scale.matrix(centre, to_light);
        let viewer = viewer(scale, matrix);
        let frustum = &viewer.frustum;
        let tiers: &[Tier] = match scale {
            _ if scale == Scale::NEAR => &[Tier::Small, Tier::Large],
            _ if scale == Scale::FAR => &[],
            _ => &[Tier::Large],
        };
        let mut scattered =
            Scattered { instances: vec![scenery.listed.range.clone()], lights: Vec::new() };
        for &tier in tiers {
            let query =
                CellQuery { tier, frustum, centre, metres: scale.radius * 2.0, budget: usize::MAX };
            scenery.add_scattered(&mut scattered, layout, &mut self.shared.prop_writer(), query);
        }
        let mut pass = self.casters(matrix, &viewer, scattered.instances, Some(scenery));
        if let Some(terrain) = scenery.terrain.as_mut().filter(|_| scale != Scale::SKY) {
            let sunk = scale.texel_metres() * SUNK_TEXELS;
            let error = Vec2::X * sunk / 2.0;
            let query = PatchQuery {
                frustum,
                eye: centre,
                metres: scale.radius * 2.0,
                error,
                budget: usize::MAX,
            };
            let matrix = matrix * Mat4::from_translation(Vec3::NEG_Y * sunk);
            let uniform = self.shared.uniforms.push(bytemuck::bytes_of(&matrix));
            let draws = terrain.select(layout, &mut self.shared.patches, query);
            pass.terrain = Some((uniform, self.shared.patch_draws.push(draws)));
        }
        self.plan.updates.push((tile.view.clone(), vec![pass]));
    }

    /// Instances of the pack's models, and the level of `scenery`.
    fn casters(
        &mut self,
        matrix: Mat4,
        viewer: &Viewer,
        instances: impl IntoIterator<Item = Range<u32>>,
        scenery: Option<&ZoneScenery>,
    ) -> CasterPass {
        let DeferredRenderer { culler, geometry, uniforms, .. } = &mut *self.shared;
        let models = culler.add(&geometry.models, viewer, instances);
        let level = scenery.and_then(|scenery| scenery.level.as_ref());
        let level = level
            .and_then(|(geometry, pieces)| culler.add(geometry, viewer, [pieces.range.clone()]));
        let lists = models.into_iter().chain(level).collect();
        CasterPass {
            uniform: uniforms.push(bytemuck::bytes_of(&matrix)),
            viewport: None,
            lists,
            terrain: None,
        }
    }
}

fn viewer<'a>(scale: Scale, matrix: Mat4) -> Viewer<'a> {
    let texel = Vec2::X * scale.texel_metres();
    Viewer {
        frustum: Frustum::of(matrix),
        error: texel * ERROR_TEXELS,
        smallest: texel * 2.0,
        ..Viewer::default()
    }
}
