//! The game's own chat messages, and the mutes and ignore lists that the tick itself applies.

use std::sync::Arc;

use protocol::{
    CharacterId,
    calls::world::ServerMessage,
    limits::CHAT_CHARACTERS,
    play::{ChatChannel, ChatMessage, Contact, ContactBlock, Notice, sanitize_line},
};

use super::state::RealmState;

/// Metres within which words on `nearby` are heard.
pub(super) const NEARBY_METRES: f32 = 30.0;

fn contact(realm: &RealmState, character: CharacterId) -> Option<Contact<'_>> {
    Some(Contact { character, rules: &realm.sessions.get(character)?.contact })
}

pub(super) fn check_contact(
    realm: &RealmState,
    from: CharacterId,
    to: CharacterId,
) -> Result<(), Notice> {
    let (from, to) = contact(realm, from).zip(contact(realm, to)).ok_or(Notice::NobodyNear)?;
    Ok(from.may_contact(to)?)
}

/// A line of the game's own, which `speaker` has had it say.
pub(super) fn announce_for(
    realm: &mut RealmState,
    speaker: Option<CharacterId>,
    mut listeners: Vec<CharacterId>,
    channel: ChatChannel,
    text: &str,
) {
    if let Some(character) = speaker {
        // Leaving at once must not get a line past the check.
        let Some(speaker) = contact(realm, character) else { return };
        if speaker.is_heard_by(speaker) == Err(ContactBlock::Muted) {
            return realm.refuse(character, Err(Notice::Muted));
        }
        listeners.retain(|listener| {
            contact(realm, *listener).is_some_and(|listener| speaker.is_heard_by(listener).is_ok())
        });
    }
    announce(realm, listeners, channel, text);
}

/// A line of the game's own.
pub(super) fn announce(
    realm: &mut RealmState,
    to: Vec<CharacterId>,
    channel: ChatChannel,
    text: &str,
) {
    let line =
        ChatMessage { channel, from: None, to: None, text: sanitize_line(text, CHAT_CHARACTERS) };
    realm.send(&to, &ServerMessage::Chat(Arc::new(line)));
}
