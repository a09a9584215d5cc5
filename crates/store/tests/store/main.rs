//! The store, through its public interface. Nearly every test runs on both databases.

mod accounts;
mod audit;
mod backups;
mod coordination;
mod fencing;
mod harness;
mod leases;
mod logins;
mod migrations;
mod model;
mod opening;
mod outages;
mod packs;
mod play_sessions;
mod redis_outages;
mod saving;
mod scores;
mod scripts;
mod servers;
mod social;
mod uptime;
