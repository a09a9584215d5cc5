//! Why a load test, or one of its players, cannot go on.

#[derive(Debug, thiserror::Error)]
pub enum LoadTestError {
    #[error(transparent)]
    Api(#[from] api_client::ApiError),
    #[error("the scenario names the {kind} \"{name}\", and the realm has only {}", .known.join(", "))]
    NotInPack { kind: &'static str, name: String, known: Vec<String> },
    #[error("the bus at {0} cannot be joined: {1}")]
    Bus(String, bus::JoinError),
    #[error(transparent)]
    World(#[from] replica::ConnectError),
    #[error("{0}")]
    Stream(String),
}

pub(crate) type Result<T, E = LoadTestError> = std::result::Result<T, E>;

impl LoadTestError {
    pub(crate) fn stream(cause: impl ToString) -> Self {
        Self::Stream(cause.to_string())
    }
}
