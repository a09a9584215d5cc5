//! A realm whose PostgreSQL is behind PgBouncer.

use crate::support::{pgbouncer::PgBouncer, *};

fn assert_saves_and_starts_again(pool_mode: &str) {
    let database = Database::postgres();
    let pooler = PgBouncer::start(&database.url, pool_mode);
    let flags = args!["--no-render", "--database", pooler.url];
    let mut realm = Realm::serve(&flags);
    let receipts = scratch_path("receipts.json");

    let market = args!["--scenario", "market", "--bots", 6, "--ramp", "0s", "--duration", "3s"];
    let result = realm.result_of(args!["loadtest", market, "--receipts", receipts]);
    realm.stop();

    assert_eq!(result.pick(&["bots.joined", "errors"]), json!([6, 0]));
    assert_no_match(&realm.server.log(), "prepared statement| ERROR ");
    // The pooler's connections outlive the realm, with any lock or statement that it left on them.
    realm.restart(flags);
    let audit = realm.admin(args!["audit", "--receipts", receipts]);
    assert_eq!(audit["ok"], true);
    assert!(audit["items"].integer() > 0, "nothing was saved");
}

#[test]
fn in_session_mode_a_realm_starts_saves_what_bots_do_and_starts_again() {
    assert_saves_and_starts_again("session");
}

#[test]
fn in_transaction_mode_a_realm_starts_saves_what_bots_do_and_starts_again() {
    assert_saves_and_starts_again("transaction");
}
