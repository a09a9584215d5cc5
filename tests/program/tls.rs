//! TLS to real PostgreSQL and Redis servers, and from the tools to a realm. What is off loopback is in
//! a network namespace of the test's own.

use reqwest::Url;

use crate::support::{certificates::CertificateAuthority, isolation::in_own_network, tap::Tap, *};

const LOOPBACK: &str = "127.0.0.1";
/// No certificate names it.
const ELSEWHERE: &str = "192.168.1.20";

const ADMIN: [&str; 2] = ["admin", "nodes"];
const LOADTEST: [&str; 7] = ["loadtest", "--bots", "2", "--ramp", "0s", "--duration", "1s"];

/// Calls `test` on a machine that also has the address `ELSEWHERE`.
fn with_second_address(test: impl FnOnce()) {
    in_own_network(&format!("ip address add {ELSEWHERE}/32 dev lo"), test);
}

fn our_authority() -> CertificateAuthority {
    CertificateAuthority::new("Our authority")
}

/// The certificate of an authority that has signed nothing.
fn other_root() -> String {
    CertificateAuthority::new("Another authority").certificate().to_owned()
}

/// A `postgres` or a `redis` that takes only TLS.
fn tls_only(script: &str, authority: &CertificateAuthority) -> DatabaseServer {
    let tls = authority.issue(LOOPBACK);
    DatabaseServer::create(script, [tls.certificate, tls.key])
}

/// An orchestrator with this database serves, and stores a guest.
#[track_caller]
fn assert_serves(database_url: &str) {
    let realm = Realm::orchestrator(["--database", database_url]);
    realm.api().post("guests", json!({})).assert_status(201);
}

/// It failed, with any status, and with one error that holds `words`.
#[track_caller]
fn assert_failed(finished: &Finished, words: &str) {
    finished.assert_refused(finished.status.code().unwrap_or(1).max(1), words);
}

/// The command ends by itself with one error that holds `words`, and never shows the password in `url`.
#[track_caller]
fn assert_refuses(arguments: impl Arguments, url: &str, words: &str) {
    let process = Process::start_with(arguments, &[("REALMCAST_SECRET", "the cluster's secret")]);
    until("it to end or to serve", || !process.is_running() || !process.output().is_empty());
    assert_eq!(process.output(), "", "it was not refused");
    let finished = process.wait();
    assert_failed(&finished, words);
    let url = Url::parse(url).unwrap();
    assert!(!finished.log.contains(url.password().unwrap()), "{}", finished.log);
}

#[track_caller]
fn assert_database_refused(url: &str, words: &str) {
    assert_refuses(args!["orchestrator", FREE_PORTS, "--database", url], url, words);
}

#[test]
fn postgres_is_reached_with_sslmode_require() {
    let server = tls_only("postgres", &our_authority());

    assert_serves(&format!("{}?sslmode=require", server.url));
}

#[test]
fn postgres_is_verified_with_its_authority() {
    let authority = our_authority();
    let server = tls_only("postgres", &authority);
    let root = authority.certificate();

    assert_serves(&format!("{}?sslmode=verify-full&sslrootcert={root}", server.url));
}

#[test]
fn postgres_is_refused_with_another_authority_or_with_the_public_ones() {
    let server = tls_only("postgres", &our_authority());
    let url = &server.url;
    let root = other_root();

    for mode in ["verify-ca", "verify-full"] {
        assert_database_refused(&format!("{url}?sslmode={mode}&sslrootcert={root}"), "certificate");
    }
    assert_database_refused(&format!("{url}?sslmode=verify-full"), "certificate");
}

#[test]
fn off_loopback_postgres_is_reached_over_tls_by_a_url_that_says_nothing_of_it() {
    with_second_address(|| {
        let server = tls_only("postgres", &our_authority());
        let tap = Tap::start(&server.url, ELSEWHERE);

        assert_serves(&tap.url);

        assert_no_match(&tap.received(), "realmcast|INSERT");
    });
}

#[test]
fn postgres_passes_verify_ca_at_an_address_that_its_certificate_lacks_and_fails_verify_full() {
    with_second_address(|| {
        let authority = our_authority();
        let server = tls_only("postgres", &authority);
        let tap = Tap::start(&server.url, ELSEWHERE);
        let url = format!("{}?sslrootcert={}", tap.url, authority.certificate());

        assert_serves(&format!("{url}&sslmode=verify-ca"));
        assert_database_refused(&format!("{url}&sslmode=verify-full"), "certificate");
        assert_database_refused(&url, "certificate");
    });
}

#[test]
fn off_loopback_postgres_without_tls_is_sent_nothing_unless_the_url_says_sslmode_disable() {
    with_second_address(|| {
        let server = DatabaseServer::postgres();
        let tap = Tap::start(&server.url, ELSEWHERE);

        assert_database_refused(&tap.url, "sslmode=disable");
        assert_no_match(&tap.received(), "realmcast");

        assert_serves(&format!("{}?sslmode=disable", tap.url));
    });
}

#[test]
fn redis_serves_an_orchestrator_and_a_node_that_joins_by_it() {
    let authority = our_authority();
    let server = tls_only("redis", &authority);
    let trusted = format!("{}?sslrootcert={}", server.url, authority.certificate());
    let realm = Realm::orchestrator(args!["--redis", trusted]);
    let flags = ["--join-patience=1m", "--calibrate=never", "--name=far"];

    let _node =
        Process::start(args!["render", "--join", trusted, flags, "--data", realm.data]).ready();

    until("the node to be listed", || realm.admin("nodes").find_by("name", "far").is_some());
}

#[test]
fn redis_is_refused_by_both_with_another_authority_or_with_the_public_ones() {
    let server = tls_only("redis", &our_authority());

    for url in [format!("{}?sslrootcert={}", server.url, other_root()), server.url.clone()] {
        assert_refuses(args!["orchestrator", FREE_PORTS, "--redis", url], &url, "certificate");
        assert_refuses(args!["render", "--join", url, "--join-patience=1s"], &url, "certificate");
    }
}

fn serve_with_https(authority: &CertificateAuthority) -> Realm {
    let tls = authority.issue(LOOPBACK);
    let files = args!["--tls-cert", tls.certificate, "--tls-key", tls.key];
    Realm::serve(args!["--https", format!("{LOOPBACK}:0"), files])
}

fn https_url(realm: &Realm) -> String {
    format!("https://{}", realm.server.wait_for_log(r"HTTPS is listening.*address=(\S+)"))
}

/// The flags that point a tool at the realm by way of `url`.
fn by_way_of(realm: &Realm, url: &str) -> Vec<String> {
    args!["--url", url, "--data", realm.data, "--json"]
}

#[test]
fn admin_and_loadtest_work_through_https_with_the_realms_authority() {
    let authority = our_authority();
    let realm = serve_with_https(&authority);
    let flags = args!["--ca-cert", authority.certificate(), by_way_of(&realm, &https_url(&realm))];

    let nodes = run(args![ADMIN, flags]).assert_exit(0).json();
    let load =
        run(args![LOADTEST, "--viewers", 1, "--size", "320x180", flags]).assert_exit(0).json();

    assert_eq!(nodes.list().len(), 1);
    assert_eq!(load.pick(&["bots.joined", "viewers.joined"]), json!([2, 1]));
}

#[test]
fn admin_and_loadtest_refuse_https_with_another_authority_or_with_the_public_ones() {
    let realm = serve_with_https(&our_authority());
    let flags = by_way_of(&realm, &https_url(&realm));

    for tool in [args![ADMIN], args![LOADTEST]] {
        assert_failed(&run(args![tool, "--ca-cert", other_root(), flags]), "certificate");
        assert_failed(&run(args![tool, flags]), "certificate");
    }
}

#[test]
fn admin_and_loadtest_send_nothing_in_the_clear_off_loopback_until_they_are_allowed_to() {
    with_second_address(|| {
        let realm = serve_with_https(&our_authority());
        let tap = Tap::start(&realm.url, ELSEWHERE);
        let flags = by_way_of(&realm, &tap.url);

        for tool in [args![ADMIN], args![LOADTEST]] {
            let finished = run(args![tool, flags]);

            assert_eq!(tap.received(), "");
            assert_failed(&finished, "--allow-http");
        }

        run(args![ADMIN, "--allow-http", flags]).assert_exit(0);
        run_with(args![LOADTEST, flags], &[("REALMCAST_ALLOW_HTTP", "true")]).assert_exit(0);
        assert!(tap.received().contains(&realm.admin_token()));
    });
}
