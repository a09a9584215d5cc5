//! `realmcast doctor`'s checks of a machine's adapters and encoders.

mod exercise;
mod trial;

use codec::EncoderKind;
use renderer::{AdapterReport, Gpu, Renderer};
use serde::Serialize;

pub use self::exercise::{EncoderCheck, exercise};
use crate::{EncoderReport, probe};

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub adapters: Vec<AdapterReport>,
    /// The adapter that the encoders were tried with.
    pub chosen: AdapterReport,
    pub encoders: Vec<EncoderReport>,
}

/// Lists the adapters, and tries each encoder as a node does when it starts.
pub fn diagnose(renderer: &mut Renderer) -> Diagnosis {
    let encoders = EncoderKind::ALL.map(|kind| probe(renderer, kind)).into();
    Diagnosis { adapters: Gpu::adapters(), chosen: renderer.gpu().report().clone(), encoders }
}
