//! The built program, through its command line and its HTTP API. Each module is one behaviour.
//!
//! Many tests need a PostgreSQL server: `ops/with-postgres cargo test --test program`.
//! `SHOW_SERVER_LOGS=1` shows what every process logs.

mod accounts;
mod adapters;
mod addresses;
mod adventure;
mod api;
mod arcode;
mod authority;
mod benchmarks;
mod broken_models;
mod churn;
mod content_packs;
mod docs;
mod durability;
mod fixtures;
mod guards;
mod identity;
mod load_tests;
mod market;
mod maze;
mod measuring;
mod models;
mod moderation;
mod nvenc;
mod packing;
mod page_types;
mod physics;
mod profile;
mod queue;
mod replay;
mod roles;
mod second_pack;
mod settings;
mod snapshots;
mod startup;
mod support;
mod untrusted_clients;
mod verdicts;
