//! The store, through its public interface. Nearly every test runs on both databases.

mod accounts;
mod audit;
mod backups;
mod company;
mod fencing;
mod harness;
mod model;
mod opening;
mod outages;
mod saving;
