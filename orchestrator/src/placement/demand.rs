//! What a session asks of a device and its host.

/// `resource as usize` is its index in every array of six.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    #[strum(to_string = "GPU time")]
    Gpu,
    #[strum(to_string = "encoder time")]
    Encoder,
    #[strum(to_string = "processor time")]
    Cpu,
    Bandwidth,
    Memory,
    #[strum(to_string = "encoder sessions")]
    EncoderSessions,
}

impl Resource {
    pub const ALL: [Self; 6] =
        [Self::Gpu, Self::Encoder, Self::Cpu, Self::Bandwidth, Self::Memory, Self::EncoderSessions];
}

/// What one session takes of one resource in each frame interval.
#[derive(Clone, Copy, Debug)]
pub enum Cost<'a> {
    Nothing,
    /// Aligned with the load's frames, the newest last. Of a longer history the newest count, and
    /// a shorter one is taken to have cost its mean before it began.
    Measured(&'a [f32]),
    /// A mean, which is taken to rise and fall with the sessions that are there already.
    Predicted(f32),
    /// The same in every frame, with no allowance for variation: memory, or an encoder session.
    Fixed(f32),
}

/// By [`Resource`].
#[derive(Clone, Copy, Debug)]
pub struct Demand<'a>(pub [Cost<'a>; 6]);

impl<'a> Demand<'a> {
    pub(crate) fn of(&self, resource: Resource) -> Cost<'a> {
        self.0[resource as usize]
    }

    /// The demand of a view that is expected to use these means.
    pub fn predicted(means: [f32; 6]) -> Self {
        Self(Resource::ALL.map(|resource| match (resource, means[resource as usize]) {
            (Resource::Memory, bytes) => Cost::Fixed(bytes),
            (Resource::EncoderSessions, sessions) => Cost::Fixed(sessions.round()),
            (_, mean) => Cost::Predicted(mean),
        }))
    }
}

/// Costs come from other processes and from files. One that is absurd must not make a sum NaN,
/// which would be under every budget.
pub(super) fn clamp_cost(cost: f32) -> f32 {
    if cost.is_nan() { 0.0 } else { cost.clamp(0.0, 1e15) }
}
