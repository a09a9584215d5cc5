//! The world, as its scripts reach it.

use std::sync::Arc;

use protocol::script::{Hooks, Order};

use super::inbox::Inbox;
use crate::Event;

pub(super) struct Stage(pub(super) Arc<Inbox>);

impl scripts::Stage for Stage {
    fn hook(&self, hooks: Hooks) {
        self.0.post(Event::Hooks(Arc::new(hooks)));
    }

    fn order(&self, orders: Vec<Order>) {
        self.0.take_orders(orders);
    }
}
