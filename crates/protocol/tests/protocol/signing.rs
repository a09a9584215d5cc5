use std::time::{Duration, SystemTime};

use realmcast_protocol::{
    CharacterId, EngineId, Secret, SignatureError, Signed, SigningKey, calls::world::AdminOrder,
    limits::SIGNATURE_LIFETIME, ticket::Ticket,
};

fn ticket(key: &SigningKey, now: SystemTime) -> Signed<Ticket> {
    key.sign(
        Ticket {
            character: CharacterId(7),
            node: EngineId(1),
            zone: None,
            kind: realmcast_protocol::ticket::TicketKind::Join,
            login: None,
        },
        EngineId(2),
        now,
    )
}

fn text_of(ticket: &Signed<Ticket>) -> String {
    serde_json::to_string(ticket).unwrap()
}

#[test]
fn a_ticket_opens_until_it_expires() {
    let key = SigningKey::generate();
    let now = SystemTime::now();
    let ticket = ticket(&key, now);

    let claims = ticket.open(key.public().realm(), now).unwrap();

    assert_eq!(claims.body.character, CharacterId(7));
    let other_realm = SigningKey::generate().public().realm();
    assert_eq!(ticket.open(other_realm, now).unwrap_err(), SignatureError::Forged);
    let late = now + SIGNATURE_LIFETIME + Duration::from_secs(1);
    assert_eq!(ticket.open(key.public().realm(), late).unwrap_err(), SignatureError::Expired);
}

#[test]
fn changing_any_character_of_a_ticket_spoils_it() {
    let key = SigningKey::generate();
    let now = SystemTime::now();
    let text = text_of(&ticket(&key, now));

    for index in 1..text.len() - 1 {
        let mut changed = text.clone();
        changed.replace_range(index..=index, if &text[index..=index] == "A" { "B" } else { "A" });
        let forged: Signed<Ticket> = serde_json::from_str(&changed).unwrap();
        assert_eq!(
            forged.open(key.public().realm(), now).unwrap_err(),
            SignatureError::Forged,
            "at {index}"
        );
    }
}

#[test]
fn a_ticket_is_not_an_admin_order() {
    let key = SigningKey::generate();
    let now = SystemTime::now();
    let text = text_of(&ticket(&key, now));

    let order: Signed<AdminOrder> = serde_json::from_str(&text).unwrap();

    assert_eq!(order.open(key.public().realm(), now).unwrap_err(), SignatureError::Forged);
}

#[test]
fn a_secret_is_long_enough_and_never_prints() {
    assert!("hunter2".parse::<Secret>().is_err());
    let secret: Secret = "correct horse battery staple\r\n".parse().unwrap();
    assert!(secret.matches("correct horse battery staple"));
    assert!(!format!("{secret:?}").contains("horse"));
}
