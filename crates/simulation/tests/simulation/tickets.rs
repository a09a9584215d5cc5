//! A real world's judgement of tickets, over the bus.

use std::{sync::Arc, time::SystemTime};

use bus::{Bus, Route};
use content::Pack;
use game_server::{World, WorldSettings};
use protocol::{
    CharacterId, EngineId, Secret, SignatureError, SigningKey,
    calls::world::{AdminOrder, Administer, ModeratorAction, WorldError},
    ticket::{Ticket, TicketKind},
};
use replica::{ConnectError, ReplicaConnection};
use store::{NewCharacter, Store};

struct Fixture {
    world: World,
    link: ReplicaConnection,
    bus: Bus,
    key: SigningKey,
    character: CharacterId,
    _folder: tempfile::TempDir,
}

async fn fixture() -> Fixture {
    let folder = tempfile::tempdir().unwrap();
    let pack = Arc::new(Pack::bundled());
    let store = Store::open(&format!("sqlite:{}/realm.db", folder.path().display())).await.unwrap();
    let bus = Bus::new(&Secret::generate());
    let key = store.ensure_realm_key().await.unwrap();
    bus.act_for(&key);
    let otter =
        NewCharacter { name: "Otter".into(), class: "mage".into(), token: None, tester: false };
    let character = store.create_characters(vec![otter]).await.unwrap()[0].id;
    let settings = WorldSettings {
        modes: maze::rules,
        realm_key: key.clone(),
        link: ([127, 0, 0, 1], 0).into(),
        zones: Vec::new(),
        is_whole_realm: true,
        scripts: Default::default(),
        physics: Default::default(),
        record: None,
    };
    let world =
        World::start(settings, &bus, pack.clone(), store, &Default::default()).await.unwrap();
    let link = ReplicaConnection::open(&bus, bus.id(), pack, |_, _| {}).await.unwrap();
    Fixture { world, link, bus, key, character, _folder: folder }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_or_a_handoff_that_is_under_way_brings_back_no_stream_that_was_signed_out() {
    let Fixture { world, link, bus, key, character, _folder } = fixture().await;
    let attach = |entry| {
        let ticket = Ticket { character, node: bus.id(), zone: None, kind: entry, login: None };
        link.attach(key.sign(ticket, bus.id(), SystemTime::now()))
    };
    let seat = attach(TicketKind::Join).await.unwrap();
    let session = link.replica().at_seat(seat).unwrap().0.attached.session;

    for keeps_session in [true, false] {
        let order = AdminOrder::Act(character, ModeratorAction::SignOut { keeps_session });
        let order = Administer(key.sign(order, bus.id(), SystemTime::now()));
        bus.call(Route::Engine(bus.id()), order).await.unwrap().unwrap();

        assert!(attach(TicketKind::Move(session)).await.is_err());
        assert!(attach(TicketKind::Handoff { session, last_command: 0 }).await.is_err());
    }
    assert!(attach(TicketKind::Join).await.is_ok());
    assert!(world.stop().await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_ticket_works_once_on_its_own_node_and_only_if_the_realm_signed_it() {
    let Fixture { world, link, bus, key, character, _folder } = fixture().await;
    let ticket = |key: &SigningKey, node| {
        key.sign(
            Ticket { character, node, zone: None, kind: TicketKind::Join, login: None },
            bus.id(),
            SystemTime::now(),
        )
    };
    let fault = async |ticket| match link.attach(ticket).await {
        Err(ConnectError::Refused(WorldError::Signature(fault))) => Some(fault),
        outcome => outcome.map(|_| None).unwrap(),
    };
    let own = ticket(&key, bus.id());

    assert_eq!(fault(ticket(&key, EngineId(7))).await, Some(SignatureError::Misdirected));
    assert_eq!(
        fault(ticket(&SigningKey::generate(), bus.id())).await,
        Some(SignatureError::Forged)
    );
    assert_eq!(fault(own.clone()).await, None);
    assert_eq!(fault(own).await, Some(SignatureError::Spent));
    assert!(world.stop().await);
}
