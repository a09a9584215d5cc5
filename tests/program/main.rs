//! The built program, through its command line and its HTTP API. Each module is one behaviour.
//!
//! Many tests need a PostgreSQL server: `ops/with-postgres cargo test --test program`.
//! `SHOW_SERVER_LOGS=1` shows what every process logs.

mod support;
