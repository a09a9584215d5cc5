//! Players come and go, and the server does not grow.

use std::time::Instant;

use crate::support::*;

const SCENARIO: &str = r#"
viewers = 6
decode = 0
size = "320x180"
quality = "low"
stay = "700ms"
"#;

/// Less than a hundred joins would leak if each left one thread, descriptor or encoder behind.
const SLACK: Footprint = Footprint { threads: 4, descriptors: 8, memory_kib: 40 << 10 };

/// What a process holds. Its memory is that which no file backs.
#[derive(Debug)]
struct Footprint {
    threads: usize,
    descriptors: usize,
    memory_kib: usize,
}

impl Footprint {
    fn of(process: &Process) -> Self {
        let pid = process.pid();
        let status = read_text(&format!("/proc/{pid}/status"));
        let field = |name: &str| {
            capture(&status, &format!(r"(?m)^{name}:\s*([0-9]+)")).parse::<usize>().unwrap()
        };
        Self {
            threads: field("Threads"),
            descriptors: names_in(&format!("/proc/{pid}/fd")).len(),
            memory_kib: field("RssAnon"),
        }
    }
}

/// Has at least `wanted` viewers join and leave.
fn churn(realm: &Realm, wanted: i64) {
    let scenario = scratch_file("visits.toml", SCENARIO);
    let start = Instant::now();
    let mut joins = 0;
    while joins < wanted {
        assert!(start.elapsed() < DEADLINE * 5, "only {joins} viewers joined");
        let result = realm.result_of(args!["loadtest", "--scenario", scenario, "--duration", "7s"]);
        joins += result["viewers"]["joins"].integer();
    }
    until("the node to empty", || realm.admin("nodes")[0]["sessions"] == 0);
}

#[test]
fn threads_descriptors_and_memory_level_off_over_a_hundred_joins() {
    let realm = Realm::serve(["--max-views", "12", "--risk", "100%"]);
    churn(&realm, 30);
    let early = Footprint::of(&realm.server);

    churn(&realm, 100);

    until("the server to be no larger than it was early on", || {
        let late = Footprint::of(&realm.server);
        println!("early {early:?}, late {late:?}");
        late.threads <= early.threads + SLACK.threads
            && late.descriptors <= early.descriptors + SLACK.descriptors
            && late.memory_kib <= early.memory_kib + SLACK.memory_kib
    });
}
