//! `bevy_replicon`'s side, with per-client visibility.
//!
//! It is given every advantage: who sees what is worked out for it off the clock, its positions are
//! quantised too, and its datagrams are not sealed.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{SocketAddr, UdpSocket},
};

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::registry::ReplicationRegistry,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use game_server::EntityState;
use link::LinkSocket;
use protocol::{EntityId, limits::DATAGRAM_BYTES};
use serde::{Deserialize, Serialize};

use crate::{Cost, View, steps, timed};

#[derive(Component, Serialize, Deserialize)]
struct Tag(EntityId);

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct GridPose([i32; 3], u8);

struct RepliconClient {
    app: App,
    /// Its entity on the server.
    entity: Entity,
    visible: BTreeSet<EntityId>,
}

pub struct RepliconServer {
    server: App,
    clients: Vec<RepliconClient>,
    entities: BTreeMap<EntityId, Entity>,
    in_view: FilterBit,
    socket: UdpSocket,
    sink: LinkSocket,
}

fn app() -> App {
    let mut app = App::new();
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon));
    app.replicate_once::<Tag>().replicate::<GridPose>().finish();
    app
}

impl RepliconServer {
    pub fn new(links: usize) -> Self {
        let mut server = app();
        let in_view =
            server.world_mut().resource_scope(|world, mut filters: Mut<FilterRegistry>| {
                world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                    let lifetime = ScopeLifetime::WhileVisible;
                    filters.register_scope::<Entity>(world, &mut registry, lifetime)
                })
            });
        let client = |_| {
            let mut app = app();
            server.connect_client(&mut app);
            let entity = **app.world().resource::<TestClientEntity>();
            RepliconClient { app, entity, visible: BTreeSet::new() }
        };
        let clients = (0..links).map(client).collect();
        let loopback = SocketAddr::from(([127, 0, 0, 1], 0));
        let socket = UdpSocket::bind(loopback).expect("loopback has a free port");
        let sink = LinkSocket::bind(loopback).expect("and another");
        Self { server, clients, entities: BTreeMap::new(), in_view, socket, sink }
    }

    pub fn tick(&mut self, states: &[EntityState], views: &[View], cost: &mut Cost) {
        self.sync_world(states, views);
        let messages: Vec<_> = timed(&mut cost.replication, || {
            self.server.update();
            self.server.world_mut().resource_mut::<ServerMessages>().drain_sent().collect()
        });
        let address = self.sink.address().expect("it is bound");
        for burst in messages.chunks(64) {
            let datagrams = burst.iter().flat_map(|(.., message)| message.chunks(DATAGRAM_BYTES));
            timed(&mut cost.sockets, || {
                datagrams.for_each(|datagram| _ = self.socket.send_to(datagram, address))
            });
            self.sink.receive(|_, _| {});
        }

        let mut by_entity: BTreeMap<_, _> =
            self.clients.iter_mut().map(|client| (client.entity, &mut client.app)).collect();
        for (entity, channel, message) in messages {
            let app = by_entity.get_mut(&entity).expect("it is connected");
            app.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        for app in by_entity.into_values() {
            app.update();
            self.server.exchange_with_client(app);
        }
    }

    pub fn views(&mut self) -> Vec<View> {
        let view = |client: &mut RepliconClient| {
            let world = client.app.world_mut();
            let mut query = world.query::<(&Tag, &GridPose)>();
            query.iter(world).map(|(tag, pose)| (tag.0, (pose.0, pose.1))).collect()
        };
        self.clients.iter_mut().map(view).collect()
    }

    /// Makes the server's entities, and what each client may see, match the world.
    fn sync_world(&mut self, states: &[EntityState], views: &[View]) {
        let world = self.server.world_mut();
        let mut new = Vec::new();
        for one in states {
            let pose = GridPose(steps(one.position.into()), one.facing.0);
            match self.entities.get(&one.id) {
                Some(entity) => {
                    world.get_mut::<GridPose>(*entity).expect("it has a pose").set_if_neq(pose);
                }
                None => {
                    let entity = world.spawn((Replicated, Tag(one.id), pose)).id();
                    self.entities.insert(one.id, entity);
                    new.push(entity);
                }
            }
        }
        for (client, view) in self.clients.iter_mut().zip(views) {
            let mut visibility =
                world.get_mut::<ClientVisibility>(client.entity).expect("it is authorised");
            new.iter().for_each(|entity| visibility.set(*entity, self.in_view, false));
            let visible: BTreeSet<_> = view.keys().copied().collect();
            for id in visible.symmetric_difference(&client.visible) {
                visibility.set(self.entities[id], self.in_view, visible.contains(id));
            }
            client.visible = visible;
        }
    }
}
