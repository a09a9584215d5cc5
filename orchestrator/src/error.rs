//! Why an orchestrator cannot start.

use store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the database cannot be used: {0}")]
    Store(#[from] StoreError),
    #[error("the scaler cannot start: {0}")]
    Scaler(String),
    #[error("the content pack cannot be used: {0}")]
    Pack(String),
}
