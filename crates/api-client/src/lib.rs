//! The orchestrator's HTTP API from outside, for `admin` and load tests.
//!
//! It never sends a token to another machine unencrypted unless it is told to, and follows no redirect.
//!
//! ```
//! use realmcast_api_client::{ApiError, Endpoint};
//!
//! assert!(Endpoint::new("127.0.0.1:8080", None, false).is_ok());
//! let remote = Endpoint::new("http://play.example.com", None, false);
//! assert!(matches!(remote, Err(ApiError::Unencrypted(_))));
//! ```

mod client;
mod table;

pub use client::{ApiError, Client, Endpoint};
pub use table::table_rows;
