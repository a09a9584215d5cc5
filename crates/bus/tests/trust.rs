//! What the cluster secret alone can do, and what takes the realm's key.

use std::{
    net::SocketAddr,
    time::{Duration, SystemTime},
};

use protocol::{
    Secret, SigningKey,
    calls::{
        engine::{Describe, Manage, ModuleOrder},
        orchestrator::{self, DescribePack, PackSummary},
        script_store::Save,
    },
};
use realmcast_bus::{Access, Bus, CallError, JoinError, Route};

fn secret() -> Secret {
    "a secret that is long enough".parse().unwrap()
}

async fn listen(bus: &Bus) -> String {
    bus.listen(SocketAddr::from(([127, 0, 0, 1], 0))).await.unwrap().to_string()
}

/// An engine with the realm's key, and its address.
async fn authority(key: &SigningKey) -> (Bus, String) {
    let bus = Bus::new(&secret());
    bus.act_for(key);
    bus.open_to_admins("a test".into());
    let address = listen(&bus).await;
    (bus, address)
}

async fn holder_of_the_secret(seed: &str) -> Bus {
    let bus = Bus::new(&secret());
    bus.join(seed).await.unwrap();
    bus
}

fn offer_pack(bus: &Bus, bytes: usize) {
    bus.serve(move |_, DescribePack| async move { PackSummary { hash: [0; 32], bytes } });
}

#[tokio::test]
async fn a_peer_takes_its_seeds_realm_and_then_refuses_any_other_naming_both() {
    let [ours, theirs] = [0; 2].map(|_| SigningKey::generate());
    let (_ours, seed) = authority(&ours).await;
    let (_theirs, other) = authority(&theirs).await;
    let node = holder_of_the_secret(&seed).await;

    let refusal = node.meet(&other).await.unwrap_err();

    assert_eq!(node.realm(), Some(ours.public().realm()));
    assert!(matches!(refusal, JoinError::OtherRealm(_)), "{refusal}");
    for key in [ours, theirs] {
        assert!(refusal.to_string().contains(&key.public().realm().to_string()), "{refusal}");
    }
}

#[tokio::test]
async fn a_peer_with_only_the_secret_cannot_pose_as_an_orchestrator_or_own_a_zone() {
    let (real, seed) = authority(&SigningKey::generate()).await;
    offer_pack(&real, 1);
    let node = holder_of_the_secret(&seed).await;
    let impostor = holder_of_the_secret(&seed).await;
    offer_pack(&impostor, 666);
    impostor.hold("zone/vale".into(), u64::MAX);

    node.meet(&listen(&impostor).await).await.unwrap();

    assert!(node.has_authority(real.id()) && !node.has_authority(impostor.id()));
    assert_eq!(node.find(orchestrator::MODULE, Route::Any), [real.id()]);
    assert_eq!(node.find(orchestrator::MODULE, Route::Owner("zone/vale")), []);
    real.retire(orchestrator::MODULE);
    assert!(node.call(Route::Any, DescribePack).await.is_err());
}

#[tokio::test]
async fn the_secret_alone_writes_no_store_and_sees_no_engine() {
    let key = SigningKey::generate();
    let (keeper, seed) = authority(&key).await;
    keeper.serve(|_, _: Save| async { Ok(()) });
    let (world, _) = authority(&key).await;
    world.join(&seed).await.unwrap();
    let node = holder_of_the_secret(&seed).await;
    let save = || Save { script: "gifts".into(), entries: Default::default() };

    assert!(matches!(node.call(Route::Any, save()).await, Err(CallError::Forbidden(_))));
    assert!(matches!(node.call(Route::Any, Describe).await, Err(CallError::Forbidden(_))));
    assert_eq!(world.call(Route::Any, save()).await, Ok(Ok(())));
}

#[tokio::test]
async fn a_worlds_script_neither_hears_nor_believes_a_peer_with_only_the_secret() {
    let (world, seed) = authority(&SigningKey::generate()).await;
    let stranger = Bus::new(&secret());
    for (bus, module, access) in
        [(&world, "gifts", Access::Realm), (&stranger, "oracle", Access::Cluster)]
    {
        bus.as_module(module).serve_by_name(
            vec![("ask".into(), false)],
            access,
            |_, asked| async { Ok(asked) },
        );
    }
    stranger.join(&seed).await.unwrap();
    let ask = async |bus: &Bus, module, access| {
        bus.call_by_name(Duration::from_secs(20), module, "ask", access, 1.into()).await
    };

    assert!(matches!(ask(&stranger, "gifts", Access::Cluster).await, Err(CallError::Forbidden(_))));
    assert!(matches!(ask(&world, "oracle", Access::Realm).await, Err(CallError::Unreachable(_))));
    assert_eq!(ask(&world, "oracle", Access::Cluster).await, Ok(1.into()));
}

#[tokio::test]
async fn only_an_order_that_the_realm_signed_starts_a_module_and_only_once() {
    let [ours, strangers] = [0; 2].map(|_| SigningKey::generate());
    let (bus, _) = authority(&ours).await;
    let own = bus.clone();
    bus.provide(orchestrator::MODULE, move || offer_pack(&own, 1));
    let start = |key: &SigningKey| {
        let order = ModuleOrder::Start { module: orchestrator::MODULE.into(), parcel: None };
        key.sign(order, bus.id(), SystemTime::now())
    };

    assert!(bus.call(Route::Any, Manage(start(&strangers))).await.unwrap().is_err());
    assert!(bus.find(orchestrator::MODULE, Route::Any).is_empty());
    let order = start(&ours);
    assert_eq!(bus.call(Route::Any, Manage(order.clone())).await.unwrap(), Ok(()));
    assert!(bus.call(Route::Any, Manage(order)).await.unwrap().unwrap_err().contains("used"));
    assert_eq!(bus.find(orchestrator::MODULE, Route::Any), [bus.id()]);
}
