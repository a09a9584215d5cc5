//! What protects an account, and what deletes an abandoned one.

mod cleanup;
mod login_throttle;
mod passwords;
mod recovery_code;

pub(crate) use self::{
    cleanup::{announce_deletion, clean_up},
    login_throttle::{LoginTarget, LoginThrottle},
    passwords::{HashingPool, HashingSlot, Password, WeakPassword},
    recovery_code::RecoveryCode,
};
