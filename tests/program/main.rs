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
mod debian_package;
mod docs;
mod durability;
mod example_config;
mod farm;
mod farm_admin;
mod fixtures;
mod guards;
mod identity;
mod installation;
mod kubernetes;
mod levels;
mod load_tests;
mod market;
mod maze;
mod measuring;
mod models;
mod moderation;
mod modules_admin;
mod nvenc;
mod ops;
mod packing;
mod page_types;
mod pgbouncer;
mod physics;
mod profile;
mod queue;
mod replay;
mod roles;
mod scaling;
mod scripts;
mod second_pack;
mod settings;
mod snapshots;
mod startup;
mod support;
mod tls;
mod untrusted_clients;
mod verdicts;
