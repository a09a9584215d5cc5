//! The tick's side of the social module: requests go out to it, and its updates come back.

use protocol::{
    CharacterId,
    calls::social::{SocialEvent, SocialUpdate},
    play::{ChatChannel, ContactRules, SocialRequest},
};

use super::{chat::NEARBY_METRES, state::RealmState, trade::Trades};
use crate::sim::{components::Transform, players::Player};

/// Passes a request on to the module for chat, with those who can hear it.
pub(super) fn forward_request(
    realm: &mut RealmState,
    character: CharacterId,
    request: &SocialRequest,
) {
    let Some(session) = realm.sessions.get(character) else { return };
    let zone = &mut realm.zones[session.zone];
    let speaker = session.position(zone);
    let mut players = zone.world.query::<(&Player, &Transform)>();
    let mut within = |metres: f32| {
        let near =
            players.iter(&zone.world).filter(|(_, body)| body.position.distance(speaker) <= metres);
        near.map(|(player, _)| player.0).collect()
    };
    let audience = match request {
        SocialRequest::Say { channel: ChatChannel::Nearby, .. } => within(NEARBY_METRES),
        SocialRequest::Say { channel: ChatChannel::Zone, .. } => within(f32::INFINITY),
        _ => Vec::new(),
    };
    realm.output.social_events.push(SocialEvent::Asked {
        character,
        request: request.clone(),
        audience,
    });
}

pub(super) fn apply_update(realm: &mut RealmState, trades: &mut Trades, ruling: &SocialUpdate) {
    match ruling {
        SocialUpdate::Introduce => {
            let present = realm.sessions.iter().map(|session| SocialEvent::Present {
                character: session.character,
                name: session.name.clone(),
            });
            let parties = realm.parties.iter().map(|(party, members)| SocialEvent::Remembered {
                party: *party,
                members: members.clone(),
            });
            realm.output.social_events.extend(present.chain(parties));
        }
        SocialUpdate::Tell { to, message: word } => realm.send(to, word),
        SocialUpdate::Party { party, members } => {
            let before = realm.parties.set(*party, members);
            if let ([last], []) = (&before[..], &members[..]) {
                realm.zones.transfer_dungeons(*party, *last);
            }
            for character in before.iter().chain(members) {
                realm.sessions.touch(*character);
            }
        }
        SocialUpdate::Contact { character, rules } => {
            set_contact_rules(realm, trades, *character, rules)
        }
    }
}

/// What the new rules would not have let begin, they end.
fn set_contact_rules(
    realm: &mut RealmState,
    trades: &mut Trades,
    character: CharacterId,
    rules: &ContactRules,
) {
    let Some(session) = realm.sessions.get_mut(character) else { return };
    if session.contact != *rules {
        session.contact = rules.clone();
        trades.cancel_barred(realm, character);
    }
}
