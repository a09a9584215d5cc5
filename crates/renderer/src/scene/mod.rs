//! What one picture shows, as plain data.

mod camera;
mod crowd;
mod shapes;

use std::sync::Arc;

use content::{Color, ZoneLayout, model::Pose};
use glam::{Quat, Vec2, Vec3};
use protocol::Size;

pub use self::{
    camera::{Camera, DRAW_DISTANCE_METRES, FIELD_OF_VIEW_DEGREES},
    crowd::{Crowd, CrowdMember, CrowdSource},
    shapes::{Shapes, TintedVertex, on_floor, tint},
};

/// A model that moves.
#[derive(Clone, Copy, Debug)]
pub struct Actor {
    pub model: usize,
    pub pose: Pose,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    /// Its hit flash: how far it is whitened, from 0 to 1.
    pub flash: f32,
    /// For what is held, a position in [`content::Pack::sockets`]. All of the above but `model` is
    /// then its holder's.
    pub socket: Option<u32>,
}

impl Actor {
    pub fn at_rest(model: usize, position: Vec3, rotation: Quat, scale: f32) -> Self {
        Self { model, pose: Pose::REST, position, rotation, scale, flash: 0.0, socket: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PointLight {
    pub position: Vec3,
    pub radius: f32,
    /// Gamma-encoded.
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
    /// The time of day, from 0 to 24.
    pub hour: f32,
    pub actors: Vec<Actor>,
    /// Everyone else. `low` leaves them out.
    pub crowd: Option<Crowd>,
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
    /// When the sun is in the south-west, so that whoever looks north sees lit faces.
    pub const AFTERNOON: f32 = 14.0;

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
            hour: Self::AFTERNOON,
            actors: Vec::new(),
            crowd: None,
            translucent_actors: Vec::new(),
            blob_shadows: Shapes::default(),
            decals: Shapes::default(),
            particles: Shapes::default(),
            lights: Vec::new(),
            labels: Vec::new(),
        }
    }
}
