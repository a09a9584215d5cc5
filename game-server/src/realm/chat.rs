//! The game's own chat messages, and the mutes and ignore lists that the tick itself applies.

use std::sync::Arc;

use protocol::{
    CharacterId,
    calls::world::ServerMessage,
    limits::CHAT_CHARACTERS,
    play::{ChatChannel, ChatMessage, Contact, ContactBlock, Notice, sanitize_line},
};

use super::state::RealmState;

/// The range of the `nearby` channel.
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

/// Sends a message of the game's own. If a player's command is behind it, that `speaker`'s mute and
/// the listeners' ignore lists apply.
pub(super) fn announce(
    realm: &mut RealmState,
    speaker: Option<CharacterId>,
    mut listeners: Vec<CharacterId>,
    channel: ChatChannel,
    text: &str,
) {
    if let Some(character) = speaker {
        // Leaving at once must not get a message past the check.
        let Some(speaker) = contact(realm, character) else { return };
        if speaker.is_heard_by(speaker) == Err(ContactBlock::Muted) {
            return realm.refuse(character, Err(Notice::Muted));
        }
        listeners.retain(|listener| {
            contact(realm, *listener).is_some_and(|listener| speaker.is_heard_by(listener).is_ok())
        });
    }
    let text = sanitize_line(text, CHAT_CHARACTERS);
    let message = ChatMessage { channel, from: None, to: None, text };
    realm.send(&listeners, &ServerMessage::Chat(Arc::new(message)));
}
