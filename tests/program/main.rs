//! The built program, through its command line and its HTTP API. Each module is one behaviour.
//!
//! Many tests need a PostgreSQL server: `ops/with-postgres cargo test --test program`.
//! `SHOW_SERVER_LOGS=1` shows what every process logs.

mod accounts;
mod addresses;
mod adventure;
mod api;
mod authority;
mod churn;
mod durability;
mod fixtures;
mod guards;
mod identity;
mod market;
mod moderation;
mod page_types;
mod queue;
mod replay;
mod roles;
mod settings;
mod snapshots;
mod startup;
mod support;
mod untrusted_clients;
