//! The tick's side of the social module: requests go out to it, and its updates come back.

use protocol::{
    CharacterId,
    calls::social::{SocialEvent, SocialUpdate},
    play::{ChatChannel, SocialRequest},
};

use super::{chat::NEARBY_METRES, session::Session, state::RealmState, trade::Trades};
use crate::sim::{components::Transform, players::Player};

/// Passes a request on to the social module, with those who can hear it.
pub(super) fn forward(realm: &mut RealmState, character: CharacterId, request: &SocialRequest) {
    let Some(session) = realm.sessions.get(character) else { return };
    let zone = &mut realm.zones[session.zone];
    let speaker = session.position(zone);
    let mut players = zone.world.query::<(&Player, &Transform)>();
    let mut within = |metres: f32| {
        let all = players.iter(&zone.world);
        let near = all.filter(|(_, transform)| transform.position.distance(speaker) <= metres);
        near.map(|(player, _)| player.0).collect()
    };
    let audience = match request {
        SocialRequest::Say { channel: ChatChannel::Nearby, .. } => within(NEARBY_METRES),
        SocialRequest::Say { channel: ChatChannel::Zone, .. } => within(f32::INFINITY),
        _ => Vec::new(),
    };
    let request = request.clone();
    realm.output.social_events.push(SocialEvent::Asked { character, request, audience });
}

pub(super) fn apply_update(realm: &mut RealmState, trades: &mut Trades, update: &SocialUpdate) {
    match update {
        SocialUpdate::Introduce => {
            let present = realm.sessions.iter().map(Session::presence);
            let parties = realm.parties.iter().map(|(party, members)| SocialEvent::Remembered {
                party: *party,
                members: members.clone(),
            });
            realm.output.social_events.extend(present.chain(parties));
        }
        SocialUpdate::Tell { to, message } => realm.send(to, message),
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
            let Some(session) = realm.sessions.get_mut(*character) else { return };
            if session.contact != *rules {
                session.contact = rules.clone();
                trades.cancel_barred(realm, *character);
            }
        }
    }
}
