//! A bot's commands, one at a time.

use protocol::{calls::world::Hud, play::Command};

/// Ticks between two decisions, which keeps a bot within the world's rate limit on commands.
const PAUSE_TICKS: u32 = 2;

/// Ticks after which a command counts as lost, or the database as away: three seconds.
const TIMEOUT_TICKS: u32 = 100;

#[derive(Default)]
pub(crate) struct CommandPacer {
    last_id: u32,
    decided_at: u32,
    /// Whether the sheet shows what the last command did, or at first the starting goods.
    is_free: bool,
}

impl CommandPacer {
    /// Numbers the command that `decide` gives. It is asked only once the last has had its effect.
    pub(crate) fn send(
        &mut self,
        hud: &Hud,
        age: u32,
        decide: impl FnOnce() -> Option<Command>,
    ) -> Option<(u32, Command)> {
        let waited = age - self.decided_at;
        self.is_free |= (hud.confirmed >= self.last_id && !hud.saving) || waited >= TIMEOUT_TICKS;
        if !self.is_free || waited < PAUSE_TICKS || hud.travelling {
            return None;
        }
        self.decided_at = age;
        let command = decide()?;
        self.last_id = self.last_id.max(hud.confirmed) + 1;
        self.is_free = false;
        Some((self.last_id, command))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id_sent(pacer: &mut CommandPacer, age: u32, confirmed: u32, saving: bool) -> Option<u32> {
        let hud = Hud { confirmed, saving, ..Hud::default() };
        pacer.send(&hud, age, || Some(Command::Recall)).map(|(id, _)| id)
    }

    #[test]
    fn a_command_waits_until_the_last_is_confirmed_and_stored() {
        let mut pacer = CommandPacer::default();

        assert_eq!(id_sent(&mut pacer, 10, 7, false), Some(8));
        assert_eq!(id_sent(&mut pacer, 20, 7, false), None);
        assert_eq!(id_sent(&mut pacer, 30, 8, true), None);
        assert_eq!(id_sent(&mut pacer, 40, 8, false), Some(9));
    }

    #[test]
    fn a_lost_command_holds_a_bot_up_only_for_a_while() {
        let mut pacer = CommandPacer::default();
        id_sent(&mut pacer, 10, 0, false);

        assert_eq!(id_sent(&mut pacer, 9 + TIMEOUT_TICKS, 0, false), None);
        assert_eq!(id_sent(&mut pacer, 10 + TIMEOUT_TICKS, 0, false), Some(2));
    }
}
