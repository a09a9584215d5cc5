use bus::{Bus, CallError, Route};
use protocol::{
    Secret,
    calls::social::{AwaitUpdates, SubmitEvents},
};
use store::{NewCharacter, OwnedCharacter, Store};

use super::*;
use crate::social::start;

/// Has `asker` arrive and ask for something, and returns the next line that anyone hears.
async fn answer(bus: &Bus, asker: &OwnedCharacter, request: SocialRequest) -> String {
    let character = asker.id;
    let name = asker.name.clone();
    let asked = SocialEvent::Asked { character, request, audience: Vec::new() };
    bus.call(Route::Any, SubmitEvents(vec![SocialEvent::Present { character, name }, asked]))
        .await
        .unwrap();
    let line = async {
        loop {
            for update in bus.call(Route::Any, AwaitUpdates).await.unwrap() {
                if let SocialUpdate::Tell { message: ServerMessage::Chat(line), .. } = update {
                    return line.text.clone();
                }
            }
        }
    };
    tokio::time::timeout(SECOND * 60, line).await.unwrap()
}

#[tokio::test]
async fn what_the_module_confirms_is_in_the_database_for_the_next_one() {
    let bus = Bus::new(&Secret::generate());
    let store = Store::open("sqlite::memory:").await.unwrap();
    let new = |name: &str| NewCharacter {
        name: name.into(),
        class: "warrior".into(),
        token: None,
        tester: false,
    };
    let created = store.create_characters(vec![new("Ada"), new("Bea")]).await.unwrap();
    let ada = &created[0];
    let bea = &created[1];
    let found = |name: &str| SocialRequest::FoundGuild { name: name.into() };
    let ignore = |name: &str| SocialRequest::Ignore { name: name.into() };

    let module = start(&bus, store.clone());
    assert_eq!(answer(&bus, ada, found("Night Owls")).await, "You have founded Night Owls.");
    assert_eq!(answer(&bus, ada, ignore("bea")).await, "You are ignoring Bea.");
    assert_eq!(answer(&bus, ada, ignore("Cid")).await, "There is no character called \"Cid\".");
    let report = SocialRequest::Report { name: "BEA".into(), reason: "Rude".into() };
    assert_eq!(answer(&bus, ada, report).await, "The game masters have your report on Bea.");
    assert_eq!(store.reports(9).await.unwrap()[0].subject, "Bea");
    drop(module);
    assert!(matches!(bus.call(Route::Any, AwaitUpdates).await, Err(CallError::NoTarget(_))));

    let _module = start(&bus, store);
    assert_eq!(answer(&bus, ada, found("Larks")).await, SocialError::InGuild.to_string());
    assert_eq!(answer(&bus, ada, ignore("Bea")).await, "You are ignoring Bea already.");
    assert_eq!(answer(&bus, bea, found("nightowls")).await, SocialError::NameTaken.to_string());
}
