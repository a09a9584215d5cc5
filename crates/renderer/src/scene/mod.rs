//! What one picture shows, as plain data.

mod camera;
mod shapes;

use std::sync::Arc;

use content::{Color, ZoneLayout};
use glam::{Quat, Vec2, Vec3};
use protocol::Size;

pub use self::{
    camera::{Camera, DRAW_DISTANCE_METRES, FIELD_OF_VIEW_DEGREES},
    shapes::{Shapes, TintedVertex, on_floor, tint},
};

/// Frames of animation in a second. Poses are cached by frame, and so are shared between views.
pub const POSES_PER_SECOND: f32 = 30.0;

/// A frame of one of a model's clips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pose {
    pub clip: u16,
    pub frame: u16,
}

/// A model that moves.
#[derive(Clone, Copy, Debug)]
pub struct Actor {
    pub model: usize,
    pub pose: Option<Pose>,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    /// Its hit flash: how far it is whitened, from 0 to 1.
    pub flash: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct PointLight {
    pub position: Vec3,
    pub radius: f32,
    pub color: Vec3,
}

/// Something drawn over the picture, in its pixels.
#[derive(Clone, Debug)]
pub enum Label {
    /// A filled rectangle.
    Box { min: Vec2, max: Vec2, color: Color },
    /// Centred above `foot`.
    Text { foot: Vec2, text: String, pixels: u8, color: Color },
}

#[derive(Clone)]
pub struct Scene {
    pub camera: Camera,
    /// `None` shows the actors against a plain backdrop.
    pub layout: Option<Arc<ZoneLayout>>,
    /// Drives what moves by itself, such as water. It starts again from 0 now and then.
    pub seconds: f32,
    pub actors: Vec<Actor>,
    /// Drawn after all that is opaque. They cast no shadow.
    pub translucent_actors: Vec<Actor>,
    /// Drawn under the actors where there are no shadow maps.
    pub blob_shadows: Shapes,
    /// Marks on the ground.
    pub decals: Shapes,
    pub particles: Shapes,
    /// The nearest first.
    pub lights: Vec<PointLight>,
    pub labels: Vec<Label>,
}

impl Scene {
    /// The colours of [`Scene::color_bars`], from left to right.
    pub const BARS: [[u8; 3]; 8] = [
        [235, 235, 235],
        [191, 191, 0],
        [0, 191, 191],
        [0, 191, 0],
        [191, 0, 191],
        [191, 0, 0],
        [0, 0, 191],
        [16, 16, 16],
    ];

    /// A test pattern.
    pub fn color_bars(size: Size) -> Self {
        let bar = size.to_vec2() / Vec2::new(Self::BARS.len() as f32, 1.0);
        let labels = Self::BARS.iter().zip(0..).map(|(color, index)| {
            let min = Vec2::X * bar.x * index as f32;
            Label::Box { min, max: min + bar, color: Color(*color) }
        });
        let camera = Camera::looking(Vec3::Z, Vec3::ZERO, FIELD_OF_VIEW_DEGREES, size);
        Self { labels: labels.collect(), ..Self::empty(camera) }
    }

    pub fn empty(camera: Camera) -> Self {
        Self {
            camera,
            layout: None,
            seconds: 0.0,
            actors: Vec::new(),
            translucent_actors: Vec::new(),
            blob_shadows: Shapes::default(),
            decals: Shapes::default(),
            particles: Shapes::default(),
            lights: Vec::new(),
            labels: Vec::new(),
        }
    }
}
