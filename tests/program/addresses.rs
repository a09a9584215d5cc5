//! The addresses that a realm gives to others, on a machine whose network and names the test sets.

use std::fs;

use crate::support::{isolation::in_own_network, *};

/// A network on which the machine is 10.7.0.2. Its cable leads nowhere.
const PLUG_IN: &str = "
    ip link add name lan type veth peer name socket
    ip link set dev socket up
    ip link set dev lan up
    ip address add 10.7.0.2/24 dev lan
    ip route add default via 10.7.0.1";

#[test]
fn a_scalers_nodes_are_told_an_address_that_leads_to_the_bus_or_it_is_refused() {
    in_own_network("", || {
        let file = scratch_path("join");
        let start = format!("echo $REALMCAST_JOIN > {file}");
        let scaler =
            args!["--scaler", "command", "--start-command", start, "--stop-command", "true"];
        let arguments =
            args!["orchestrator", "--listen", "127.0.0.1:0", "--bus", "0.0.0.0:7400", scaler];
        run(&arguments).assert_refused(2, "--advertise");

        output_of("sh", ["-ec", PLUG_IN]);
        let _orchestrator = Process::start(arguments);

        let address = until_some("a start", || {
            fs::read_to_string(&file).ok().filter(|text| text.ends_with('\n'))
        });
        assert_eq!(address.trim(), "10.7.0.2:7400");
    });
}

#[test]
fn announce_takes_a_name_and_follows_it_to_its_next_address() {
    in_own_network("", || {
        output_of("sh", ["-ec", PLUG_IN]);
        let realm = Realm::without_rendering(args![]);
        let hosts = scratch_file("hosts", "192.0.2.10 play.example.com\n");
        let with_hosts = args![
            "--mount",
            "sh",
            "-ec",
            format!("mount --bind {hosts} /etc/hosts; exec \"$@\""),
            "sh"
        ];
        let render = args!["render", "--join", realm.bus_address(), "--data", realm.data];
        let flags = ["--calibrate", "never", "--announce", "play.example.com"];
        let _node =
            Process::spawn(&mut command("unshare", args![with_hosts, BINARY, render, flags]))
                .ready();
        let guest = Visitor::guest(&realm);
        let announces = |ip: &str| {
            let connection = guest.connect(&guest.ticket(&guest.character)).assert_status(201);
            connection["answer"].text().contains(&format!(" {ip} "))
        };
        assert!(announces("192.0.2.10"));

        write_file(&hosts, "192.0.2.20 play.example.com\n");

        until("the new address", || announces("192.0.2.20"));
    });
}
