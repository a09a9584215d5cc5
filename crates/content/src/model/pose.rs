//! A pose: moments of a model's clips, blended.

/// Each layer is blended over those before it, and the first over the model at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pose {
    pub layers: [PoseLayer; Self::LAYERS],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoseLayer {
    /// A position in a model's clips.
    pub clip: u16,
    /// How far into the clip it is, in 65,535ths.
    pub progress: u16,
    /// For the lower body and for the upper, in 255ths.
    pub weights: [u8; 2],
}

impl PoseLayer {
    /// With shares of the weight, for the lower body and for the upper.
    #[inline]
    pub fn weighted(self, shares: [f32; 2]) -> Self {
        Self { weights: shares.map(|share| (share * 255.0 + 0.5) as u8), ..self }
    }

    #[inline]
    pub fn is_used(self) -> bool {
        self.weights != [0; 2]
    }
}

impl Pose {
    /// Standing, running, an action that is ending, and the one that follows it.
    pub const LAYERS: usize = 4;

    pub const REST: Self =
        Self { layers: [PoseLayer { clip: 0, progress: 0, weights: [0; 2] }; Self::LAYERS] };

    /// Layers that do not show are left out, so that poses which look the same are equal.
    #[inline]
    pub fn blend(layers: impl IntoIterator<Item = PoseLayer>) -> Self {
        let mut pose = Self::REST;
        let mut count = 0;
        for layer in layers.into_iter().filter(|layer| layer.is_used()).take(Self::LAYERS) {
            if layer.weights == [u8::MAX; 2] {
                pose = Self::REST;
                count = 0;
            }
            pose.layers[count] = layer;
            count += 1;
        }
        pose
    }

    pub fn used_layers(self) -> impl Iterator<Item = PoseLayer> {
        self.layers.into_iter().take_while(|layer| layer.is_used())
    }
}

impl From<PoseLayer> for Pose {
    fn from(layer: PoseLayer) -> Self {
        Self::blend([layer])
    }
}
