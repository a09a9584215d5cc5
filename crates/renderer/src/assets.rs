//! The models that actors and props name.

use std::sync::Arc;

use content::{Socket, ZoneLayout, model::Model};

pub(crate) struct Assets {
    pub(crate) models: Vec<Arc<Model>>,
    pub(crate) sockets: Vec<Socket>,
}

/// Names a layout for as long as a [`std::sync::Weak`] to it is held, which keeps its address from being reused.
pub(crate) fn layout_key(layout: &Arc<ZoneLayout>) -> usize {
    Arc::as_ptr(layout).addr()
}
