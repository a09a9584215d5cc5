//! What someone on the open internet cannot do with a realm's API.

use std::{
    io::{BufRead, BufReader, ErrorKind, Write},
    net::TcpStream,
};

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use tungstenite::{Message, WebSocket};

use crate::support::*;

const BODY_BYTES: usize = 128 << 10;
const OFFER_BYTES: usize = 64 << 10;
const OFFER_SECTIONS: usize = 8;

/// Each of these is open on purpose, or checks something that it is sent in place of a token.
const OPEN: [&str; 8] = [
    "get /events",
    "get /realm",
    "post /accounts",
    "post /connections",
    "post /guests",
    "post /logins",
    "post /recoveries",
    "post /watchers",
];

fn realm_behind_proxy() -> Realm {
    Realm::without_rendering(BEHIND_PROXY)
}

fn playable_realm() -> Realm {
    Realm::serve(args![BEHIND_PROXY, "--max-views", 64])
}

fn operations_of(realm: &Realm) -> Vec<Operation> {
    operations_in(&realm.api().get("openapi.json").body)
}

fn connect_to(realm: &Realm) -> TcpStream {
    let stream = TcpStream::connect(host_of(&realm.url)).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream
}

/// The status line for a path that is sent exactly as it is, which an HTTP library would tidy up.
fn raw_status_line(realm: &Realm, path: &str) -> String {
    let mut stream = connect_to(realm);
    let head = format!("GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n", host_of(&realm.url));
    stream.write_all(head.as_bytes()).unwrap();
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line
}

/// The events' WebSocket, after its first message.
struct Subscription {
    socket: WebSocket<TcpStream>,
}

impl Subscription {
    fn open(realm: &Realm, first_message: &str) -> Self {
        let url = format!("ws://{}/api/v1/events", host_of(&realm.url));
        let (mut socket, _) = tungstenite::client(url, connect_to(realm)).unwrap();
        socket.send(Message::text(first_message)).unwrap();
        socket.get_ref().set_nonblocking(true).unwrap();
        Self { socket }
    }

    fn is_closed(&mut self) -> bool {
        loop {
            match self.socket.read() {
                Err(tungstenite::Error::Io(error)) => return error.kind() != ErrorKind::WouldBlock,
                Err(_) | Ok(Message::Close(_)) => return true,
                Ok(_) => {}
            }
        }
    }
}

#[test]
fn no_route_lacks_a_guard_but_those_that_are_meant_to_be_open() {
    let realm = realm_behind_proxy();

    let mut open = Vec::new();
    for Operation { method, path, description } in operations_of(&realm) {
        if description["security"].as_array().is_none_or(|schemes| schemes.contains(&json!({}))) {
            open.push(format!("{method} {path}"));
        }
    }

    open.sort();
    assert_eq!(open, OPEN);
}

#[test]
fn no_admin_route_opens_to_an_account_a_ticket_a_tester_or_a_near_miss() {
    let realm = playable_realm();
    let visitor = Visitor::registered(&realm, "Admin", &["Root"]);
    let admin_token = realm.admin_token();
    let near_misses = args![admin_token[..admin_token.len() - 1], format!("{admin_token}0")];
    let tokens =
        args![visitor.token, visitor.ticket(&visitor.character), realm.tester_token(), near_misses];
    let mut guarded = operations_of(&realm);
    guarded.retain(|operation| operation.path.starts_with("/admin/"));

    assert!(guarded.len() > 20);
    for Operation { method, path, .. } in guarded {
        for token in &tokens {
            realm
                .api()
                .with_token(token)
                .call(&method, &path, Value::Null)
                .assert_problem(401, "unauthorized");
        }
    }
}

#[test]
fn no_admin_route_and_no_file_outside_the_page_is_served_by_another_spelling() {
    let realm = realm_behind_proxy();
    let routes = [
        "/admin/nodes/",
        "//admin/nodes",
        "/%61dmin/nodes",
        "/ADMIN/nodes",
        "/realm/../admin/nodes",
        "/admin%2fnodes",
    ];
    let files = ["/../Cargo.toml", "/%2e%2e/Cargo.toml", "/admin/../../Cargo.toml"];

    for path in args![
        routes.map(|route| format!("/api/v1{route}")),
        files,
        format!("/{}/admin-token", realm.data)
    ] {
        let status = raw_status_line(&realm, &path);
        assert!(status.contains(" 401 ") || status.contains(" 404 "), "{path}: {status}");
    }
}

#[test]
fn nobody_leaves_the_queue_listens_or_chooses_a_zone_for_anothers_character() {
    let realm = realm_behind_proxy();
    let owner = Visitor::guest(&realm);
    let stranger = Visitor::guest(&realm);
    let id = owner.character["id"].text();

    stranger
        .api()
        .delete(&format!("queue?character={id}"))
        .assert_problem(404, "no_such_character");
    stranger.api().post("sessions", json!({ "zone": 0 })).assert_problem(403, "forbidden");
    let mut listener = Subscription::open(
        &realm,
        &json!({ "token": stranger.token, "character": id }).to_string(),
    );
    until("the socket to close", || listener.is_closed());
}

#[test]
fn a_ticket_is_honoured_once_however_many_race_to_use_it() {
    let realm = playable_realm();
    let guest = Visitor::guest(&realm);
    let ticket = guest.ticket(&guest.character);

    let responses = race(8, |_| guest.connect(&ticket));

    assert_eq!(count_status(&responses, 201), 1);
    assert_ne!(guest.connect(&ticket).status, 201);
}

#[test]
fn no_ticket_from_another_realm_is_honoured_nor_one_rewritten_for_another_node() {
    let realm = playable_realm();
    let other_realm = Realm::serve(args![]);
    let foreigner = Visitor::guest(&other_realm);
    let guest = Visitor::guest(&realm);
    guest.connect(&foreigner.ticket(&foreigner.character)).assert_problem(403, "bad_ticket");

    let spare = realm.add("render", args![]);
    let ids = until_some("two nodes", || {
        Some(realm.admin("nodes").pluck("id")).filter(|ids| ids.list().len() == 2)
    });
    let seat = guest.api().post("sessions", json!({})).assert_status(201);
    let other_node = ids.list().iter().find(|id| **id != seat["node"]).unwrap();
    let own_id = hex::decode(seat["node"].text()).unwrap();
    let mut bytes = URL_SAFE_NO_PAD.decode(seat["ticket"].text()).unwrap();
    let at = bytes.windows(own_id.len()).position(|window| window == own_id.as_slice());
    let at = at.expect("the ticket names its node");
    bytes[at..at + own_id.len()].copy_from_slice(&hex::decode(other_node.text()).unwrap());

    guest.connect(&URL_SAFE_NO_PAD.encode(bytes)).assert_problem(403, "bad_ticket");
    guest.connect(seat["ticket"].text()).assert_status(201);
    realm.admin(args!["drain", spare.id(), "--no-wait"]);
    realm.crash(&spare);
}

#[test]
fn every_page_has_a_policy_that_allows_nothing_inline_foreign_or_framed() {
    let realm = realm_behind_proxy();

    for path in ["/", "/admin", "/watch"] {
        let page = fetch(&format!("{}{path}", realm.url));

        page.assert_status(200);
        assert_eq!(page.header("X-Content-Type-Options"), "nosniff");
        let policy = page.header("Content-Security-Policy");
        for rule in ["default-src '(self|none)'", "base-uri 'none'", "frame-ancestors 'none'"] {
            assert_match(policy, rule);
        }
        assert_no_match(policy, r"unsafe|\*|https?:");
    }
}

#[test]
fn another_sites_requests_and_sockets_are_refused_and_the_realms_own_are_taken() {
    let realm = realm_behind_proxy();
    let port: u16 = realm.url.rsplit(':').next().unwrap().parse().unwrap();
    let new_guest =
        |origin: &str| realm.api().with_header("Origin", origin).post("guests", json!({}));
    let open_events = |origin: &str| {
        realm
            .api()
            .with_header("Origin", origin)
            .with_header("Connection", "Upgrade")
            .with_header("Upgrade", "websocket")
            .with_header("Sec-WebSocket-Version", "13")
            .with_header("Sec-WebSocket-Key", "c2l4dGVlbiBieXRlcyEhIQ==")
            .get("events")
    };
    let near_misses =
        [format!("http://127.0.0.1:{}", port - 1), format!("{}.other.example", realm.url)];

    for origin in args!["http://other.example", "null", near_misses] {
        new_guest(&origin).assert_problem(403, "cross_origin");
        open_events(&origin).assert_problem(403, "cross_origin");
    }
    open_events(&realm.url).assert_status(101);
    new_guest(&realm.url).assert_status(201);
}

#[test]
fn a_malformed_deep_or_too_large_body_is_refused_on_every_route_that_a_stranger_can_reach() {
    let realm = realm_behind_proxy();
    let mut reachable = operations_of(&realm);
    reachable.retain(|operation| operation.description.get("requestBody").is_some());
    reachable.retain(|operation| {
        !operation.path.starts_with("/admin/") && !operation.path.starts_with("/testing/")
    });
    let bodies = [
        (400, b"{\"class\":".to_vec()),
        (400, b"{\"\xff\":1}".to_vec()),
        (400, vec![b'['; BODY_BYTES / 2]),
        (413, vec![b' '; BODY_BYTES + 1]),
    ];

    assert!(reachable.len() > 8);
    for Operation { method, path, .. } in reachable {
        let guest = Visitor::guest(&realm).api();
        for (status, body) in bodies.clone() {
            send(guest.request(&method, &path).body(body)).assert_problem(status, "bad_request");
        }
    }
}

#[test]
fn a_socket_that_sends_too_much_or_nonsense_is_closed() {
    let realm = realm_behind_proxy();
    let sound = json!({ "token": Visitor::guest(&realm).token }).to_string();
    let mut honest = Subscription::open(&realm, &sound);

    for text in [format!("{sound:5000}"), "[".repeat(4000), "hello".to_owned()] {
        let mut subscription = Subscription::open(&realm, &text);
        until("the socket to close", || subscription.is_closed());
    }

    assert!(!honest.is_closed());
}

#[test]
fn an_offer_that_is_malformed_too_large_or_of_too_many_parts_is_refused_and_a_sound_one_is_taken() {
    let realm = playable_realm();
    let guest = Visitor::guest(&realm);
    let connect = |offer: &str| {
        guest.api().post(
            "connections",
            json!({ "ticket": guest.ticket(&guest.character), "offer": offer }),
        )
    };
    let sound = offer_with(1);
    let padding = "a=x-padding:0123456789\r\n";
    let unsound = [
        String::new(),
        "\0\x1b[2J".to_owned(),
        sound[..200].to_owned(),
        sound.replace("a=mid:1", "a=mid:0"),
        regex(r"a=fingerprint.*\r\n").replace_all(&sound, "").into_owned(),
        format!("{sound}{}", padding.repeat(OFFER_BYTES / padding.len())),
        offer_with(OFFER_SECTIONS),
    ];

    for offer in unsound {
        connect(&offer).assert_problem(400, "bad_offer");
    }

    connect(&sound).assert_status(201);
    assert_no_match(&realm.server.log(), "panicked");
}

#[test]
fn quotes_in_a_name_or_a_password_are_text_and_not_sql() {
    let realm = realm_behind_proxy();
    let mut owner = Visitor::registered(&realm, "O'Brien", &["D'Arcy"]);
    let mut stranger = Visitor::new(&realm);

    for trick in ["O'Brien' OR 1=1 --", "' OR '1'='1", "%", "x'; DELETE FROM accounts; --"] {
        stranger.sign_in(trick, PASSWORD).assert_problem(403, "wrong_password");
        stranger.sign_in("O'Brien", trick).assert_problem(403, "wrong_password");
    }

    owner.sign_in("O'Brien", PASSWORD).assert_status(201);
    assert_eq!(owner.characters()[0]["name"], "D'Arcy");
}

#[test]
fn text_goes_into_a_load_tests_report_as_text() {
    let realm = realm_behind_proxy();
    let scenario = scratch_file("<img src=x>.toml", "bots = 1");
    let report = scratch_path("report.html");

    realm.result_of(args![
        "loadtest",
        "--scenario",
        scenario,
        "--duration",
        "1s",
        "--report",
        report
    ]);

    let html = read_text(&report);
    assert_match(&html, "&lt;img src=x");
    assert_no_match(&html, "<img");
}

#[test]
fn guests_from_one_address_cannot_take_every_seat_or_fill_the_queue() {
    let realm = Realm::serve(args![BEHIND_PROXY, "--max-views", 2, "--guests-per-address", 3]);
    let neighbour = Visitor::guest(&realm);
    let mut crowd = race(8, |_| Visitor::guest(&realm));
    let address = crowd[0].address.clone();
    for guest in &mut crowd {
        guest.address.clone_from(&address);
    }
    let ask = |guest: &Visitor| guest.api().post("sessions", json!({}));
    crowd[0].ticket(&crowd[0].character);

    let responses = race(crowd.len(), |index| ask(&crowd[index]));

    assert_eq!(count_status(&responses, 429), 5);
    for refused in responses.iter().filter(|response| response.status == 429) {
        refused.assert_problem(429, "too_many_guests");
    }
    assert_eq!(responses[0].status, 201, "one who holds a seat cannot ask again");
    assert_eq!(ask(&neighbour).body["position"], 2);
}
