//! Zones that other worlds run, and the sessions that go there.
//!
//! A crossing takes the same path as any portal: a save that names the zone, its commit, and a
//! claim. The claim is the other world's.

use protocol::{
    CharacterId, SessionId,
    calls::world::{Hud, Refusal},
};

use super::{Realm, SeatKey, session::Session};

/// A session that has ended here, to go on wherever its zone is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    pub seat: SeatKey,
    pub character: CharacterId,
    pub session: SessionId,
    pub last_command: u32,
    pub zone: String,
}

impl Realm {
    /// Takes a zone on, or gives it up with all who are in it. A load test's fields stay.
    pub(super) fn host(&mut self, name: &str, is_here: bool) {
        let Some(zone) = self.pack.zones.position(name) else { return };
        self.zones.set_foreign(zone, !is_here);
        let is_in_it = |session: &Session| self.zones.is_public_copy(session.zone, zone);
        self.characters(|session| !is_here && is_in_it(session))
            .into_iter()
            .for_each(|character| self.send_across(character));
    }

    pub(super) fn evacuate(&mut self) {
        (0..self.pack.zones.ids().len()).for_each(|zone| self.zones.set_foreign(zone, true));
        self.characters(|_| true).into_iter().for_each(|character| self.send_across(character));
        self.is_evacuated = true;
    }

    /// Ends a session here, and has its seat sent to the zone that its last save names.
    pub(super) fn send_across(&mut self, character: CharacterId) {
        let Some(session) = self.sessions.get_mut(character) else { return };
        let hud = Hud { travelling: true, ..session.hud(&self.zones[session.zone], self.tick) };
        let Some((session, Some(seat))) = self.release(character) else { return };
        let zone = self.saved_zone(session.last_saved.as_ref().map(|saved| &*saved.zone));
        self.output.huds.push((seat, hud));
        self.output.departures.push(Departure {
            seat,
            character,
            session: session.id,
            last_command: session.last_command,
            zone: self.pack.zones.ids()[zone].clone(),
        });
    }

    /// Refuses a character who belongs in another world.
    pub(super) fn check_home(&self, saved: Option<&str>) -> Result<(), Refusal> {
        match self.zones.is_foreign(self.saved_zone(saved)) {
            true => {
                Err(Refusal::Unavailable("the character's zone has moved to another world".into()))
            }
            false => Ok(()),
        }
    }
}
