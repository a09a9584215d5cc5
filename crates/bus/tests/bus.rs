use std::{net::SocketAddr, time::Duration};

use protocol::{PROTOCOL, Secret, SigningKey, calls::Call};
use realmcast_bus::{Access, Bus, CallError, JoinError, Route};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

#[derive(Serialize, Deserialize)]
struct Shout(String);

impl Call for Shout {
    const MODULE: &str = "crier";
    const FUNCTION: &str = "shout";
    const PUBLIC: bool = true;
    type Reply = String;
}

/// The same function, with arguments that it does not take.
#[derive(Serialize, Deserialize)]
struct Miscalled(u32);

impl Call for Miscalled {
    const MODULE: &str = "crier";
    const FUNCTION: &str = "shout";
    const PUBLIC: bool = true;
    type Reply = String;
}

fn secret() -> Secret {
    "a secret that is long enough".parse().unwrap()
}

async fn listening() -> (Bus, String) {
    let bus = Bus::new(&secret());
    bus.act_for(&SigningKey::from_seed(&[7; 32]));
    let address = bus.listen(SocketAddr::from(([127, 0, 0, 1], 0))).await.unwrap();
    (bus, address.to_string())
}

async fn crier() -> (Bus, String) {
    let (bus, address) = listening().await;
    bus.serve(|_, Shout(text)| async move { text.to_uppercase() });
    (bus, address)
}

async fn joined(seed: &str) -> Bus {
    let bus = Bus::new(&secret());
    bus.join(seed).await.unwrap();
    bus
}

async fn until(condition: impl Fn() -> bool) {
    let mut poll = tokio::time::interval(Duration::from_millis(10));
    let waiting = async {
        while !condition() {
            poll.tick().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), waiting).await.unwrap();
}

#[tokio::test]
async fn a_call_works_alike_within_a_process_and_between_two() {
    let (crier, address) = crier().await;
    let long = "ab".repeat(200_000);

    for caller in [crier.clone(), joined(&address).await] {
        assert_eq!(caller.call(Route::Any, Shout(long.clone())).await, Ok(long.to_uppercase()));
        assert!(matches!(
            caller.call(Route::Any, Miscalled(1)).await,
            Err(CallError::Malformed(_))
        ));
    }
}

#[tokio::test]
async fn a_peer_without_the_secret_is_refused() {
    let (_crier, address) = crier().await;

    let outcome = Bus::new(&"another secret, just as long".parse().unwrap()).join(&address).await;

    assert!(matches!(outcome, Err(JoinError::WrongSecret)), "{outcome:?}");
}

#[tokio::test]
async fn peers_that_met_through_a_seed_go_on_without_it() {
    let (seed, address) = listening().await;
    let (crier, _) = crier().await;
    crier.hold("zone/vale".into(), 1);
    crier.join(&address).await.unwrap();
    let caller = joined(&address).await;
    until(|| !caller.find("crier", Route::Any).is_empty()).await;
    caller.call(Route::Any, Shout("hello".into())).await.unwrap();

    seed.stop();
    until(|| caller.ip_of(seed.id()).is_none()).await;

    assert_eq!(caller.call(Route::Owner("zone/vale"), Shout("hi".into())).await, Ok("HI".into()));
    assert!(matches!(
        caller.call(Route::Owner("zone/moon"), Shout("hi".into())).await,
        Err(CallError::NoTarget(_))
    ));
}

#[tokio::test]
async fn a_call_that_is_never_answered_meets_its_deadline() {
    let (silent, address) = listening().await;
    silent.serve(|_, Shout(_)| std::future::pending());
    let deadline = Duration::from_millis(50);

    let outcome =
        joined(&address).await.call_within(deadline, Route::Any, Shout("hello".into())).await;

    assert_eq!(outcome, Err(CallError::Deadline(deadline)));
}

#[tokio::test]
async fn a_key_belongs_to_whoever_took_it_last() {
    let (old, address) = crier().await;
    let (new, _) = crier().await;
    old.hold("zone/vale".into(), 1);
    new.hold("zone/vale".into(), 2);

    new.join(&address).await.unwrap();
    until(|| old.find("crier", Route::Owner("zone/vale")) == [new.id(), old.id()]).await;

    new.release("zone/vale");
    until(|| old.find("crier", Route::Owner("zone/vale")) == [old.id()]).await;
}

#[tokio::test]
async fn one_seed_of_several_is_enough_and_the_rest_are_joined_when_they_come() {
    let (_first, address) = listening().await;
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let caller = joined(&format!("{free},{address}")).await;

    let late = Bus::new(&secret());
    late.listen(free).await.unwrap();

    until(|| caller.ip_of(late.id()).is_some()).await;
}

#[tokio::test]
async fn a_call_whose_engine_dies_is_repeated_only_if_its_function_allows() {
    for is_repeatable in [true, false] {
        let first_call = std::sync::Arc::new(std::sync::Once::new());
        let mut addresses = Vec::new();
        for _ in 0..2 {
            let (bus, address) = listening().await;
            let own = bus.clone();
            let first_call = first_call.clone();
            bus.as_module("oracle").serve_by_name(
                vec![("ask".into(), is_repeatable)],
                Access::Cluster,
                move |_, question| {
                    let mut dies = false;
                    first_call.call_once(|| dies = true);
                    let own = own.clone();
                    async move {
                        if dies {
                            own.stop();
                            std::future::pending::<()>().await;
                        }
                        Ok(question)
                    }
                },
            );
            addresses.push(address);
        }
        let caller = joined(&addresses.join(",")).await;

        let answer = caller
            .call_by_name(Duration::from_secs(20), "oracle", "ask", Access::Cluster, 42.into())
            .await;

        assert_eq!(
            answer,
            if is_repeatable { Ok(42.into()) } else { Err(CallError::Disconnected) }
        );
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Roll;

impl Call for Roll {
    const MODULE: &str = "crier";
    const FUNCTION: &str = "roll";
    const PUBLIC: bool = true;
    type Reply = protocol::EngineId;
}

#[tokio::test]
async fn a_notice_reaches_every_instance() {
    let (one, first) = listening().await;
    let (other, second) = listening().await;
    for bus in [&one, &other] {
        bus.serve_with(bus, |bus, _, Roll| async move { bus.id() });
    }

    let answers = joined(&format!("{first},{second}")).await.call_all(Roll).await;

    assert!(answers.len() == 2 && answers.iter().all(|(engine, answer)| *answer == Ok(*engine)));
}

#[tokio::test]
async fn a_routine_that_overruns_is_counted_and_holds_up_no_other() {
    let bus = Bus::new(&secret());
    bus.open_to_admins("a test".into());
    let turns = std::sync::Arc::new(tokio::sync::Semaphore::new(0));
    let given = turns.clone();
    let taken = turns;
    bus.as_module("quick").every("give", Duration::from_millis(2), move || {
        given.add_permits(1);
        std::future::ready(())
    });
    bus.as_module("slow").every("take", Duration::from_millis(2), move || {
        let taken = taken.clone();
        async move { taken.acquire_many(10).await.unwrap().forget() }
    });

    let slow = async || {
        let engine = bus.call(Route::Any, protocol::calls::engine::Describe).await.unwrap();
        engine
            .modules
            .into_iter()
            .find(|module| module.name == "slow")
            .map(|module| module.routines[0].overruns)
    };
    let mut poll = tokio::time::interval(Duration::from_millis(5));
    let waiting = async {
        while slow().await < Some(3) {
            poll.tick().await;
        }
        bus.retire("slow");
        while slow().await.is_some() {
            poll.tick().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), waiting).await.unwrap();
}

#[tokio::test]
async fn peers_of_different_protocols_refuse_each_other_and_name_both() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let first_release = tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        stream.write_all(b"realmcast\n\0\x01\0\x01").await.unwrap();
        let mut heard = Vec::new();
        stream.read_to_end(&mut heard).await.unwrap();
        heard
    });

    let refusal = Bus::new(&secret()).join(&address).await.unwrap_err().to_string();

    assert!(
        refusal.contains(&format!("protocol 1, and this program speaks {PROTOCOL}")),
        "{refusal}"
    );
    let ours = PROTOCOL.to_be_bytes();
    assert_eq!(first_release.await.unwrap(), [&b"realmcast\n"[..], &ours, &ours].concat());
}

#[tokio::test]
async fn calls_follow_a_module_and_a_key_to_another_engine_and_back() {
    let (far, address) = crier().await;
    let near = joined(&address).await;
    near.serve(|_, Shout(_)| async { "here".to_owned() });
    let shout = async |route| near.call(route, Shout("there".into())).await.unwrap();
    let owner = Route::Owner("square");

    near.hold("square".into(), 1);
    assert_eq!([shout(Route::Any).await, shout(owner).await], ["here", "here"]);

    far.hold("square".into(), 2);
    until(|| near.find("crier", owner)[0] == far.id()).await;
    assert_eq!([shout(Route::Any).await, shout(owner).await], ["here", "THERE"]);

    near.hold("square".into(), 3);
    assert_eq!(shout(owner).await, "here");
    near.retire("crier");
    assert_eq!(shout(Route::Any).await, "THERE");
}

#[tokio::test]
async fn a_local_call_that_waits_is_woken_and_still_has_its_deadline() {
    let bus = Bus::new(&secret());
    bus.serve(|_, Shout(text)| async move {
        tokio::time::sleep(Duration::from_millis(text.parse().unwrap())).await;
        text
    });
    let call = async |deadline, text: &str| {
        bus.call_within(deadline, Route::Any, Shout(text.into())).await
    };
    let short = Duration::from_millis(10);

    assert_eq!(call(Duration::from_secs(60), "5").await, Ok("5".into()));
    assert_eq!(call(short, "60000").await, Err(CallError::Deadline(short)));
}
