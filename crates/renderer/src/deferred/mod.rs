//! The back end for `medium` and `high`: deferred, and driven by the GPU.
//!
//! The node keeps one scene on the device: meshes, props, terrain, crowds with their poses, and
//! shadow maps. A frame names the parts of it that may be in view. Compute passes then cull them,
//! pick levels of detail, pose those who show, and write the draws. Rasterising only fills a
//! G-buffer, and all lighting is in compute passes, which on some cards have far more units.

mod actors;
mod attachments;
mod crowds;
mod culling;
mod frustum;
mod geometry;
mod lights;
mod materials;
mod passes;
mod pipelines;
mod plan;
mod pool;
mod poses;
mod scenery;
mod shadow_maps;
mod shadow_plan;
mod state;
mod terrain;
mod uniforms;

pub(crate) use self::{
    attachments::Attachments,
    plan::DeferredPlan,
    state::{DeferredRenderer, ViewState},
};
