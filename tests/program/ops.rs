//! The Compose file, the systemd units, the alerts and the dashboard, checked by the tools that read
//! them and against the program's own flags and metrics. The chart is in `kubernetes.rs`.

use std::collections::BTreeMap;

use reqwest::Url;

use crate::support::{
    lists::texts,
    ops_tools::{assert_tool_refused, lacks_tools, run_tool},
    *,
};

const COMPOSE_SETTINGS: [(&str, &str); 4] = [
    ("REALMCAST_SECRET", "the-cluster-secret"),
    ("REALMCAST_ADMIN_TOKEN", "the-token-of-the-admin"),
    ("POSTGRES_PASSWORD", "hunter2"),
    ("PUBLIC_IP", "127.0.0.1"),
];

const RENDER_UNIT: &str = "realmcast-render@.service";

fn in_ops(path: &str) -> String {
    in_repository(&format!("ops/{path}"))
}

fn unit_names() -> Vec<String> {
    names_in(&in_ops("systemd"))
}

fn read_unit(name: &str) -> String {
    read_text(&in_ops(&format!("systemd/{name}")))
}

/// The texts of the units that run the program.
fn role_units() -> Vec<String> {
    let units = unit_names().into_iter().map(|name| read_unit(&name));
    units.filter(|unit| unit.contains("/realmcast ")).collect()
}

/// The Dockerfile's last stage.
fn image() -> String {
    read_text(&in_ops("Dockerfile")).rsplit("\nFROM ").next().unwrap().to_owned()
}

fn default_command(image: &str) -> Vec<String> {
    serde_json::from_str(&values_of(image, "CMD")[0]).unwrap()
}

fn dashboard_queries() -> Vec<String> {
    let dashboard = read_json(&in_ops("monitoring/dashboard.json"));
    let targets = dashboard["panels"].list().iter().flat_map(|panel| panel["targets"].list());
    targets.map(|target| target["expr"].text().to_owned()).collect()
}

/// The values of a key in a unit, or of an instruction in the Dockerfile.
fn values_of(text: &str, key: &str) -> Vec<String> {
    captures(text, &format!("(?m)^{key}[= ](.*)"))
}

fn words_of(text: &str, key: &str) -> Vec<String> {
    values_of(text, key).iter().flat_map(|value| value.split(' ')).map(str::to_owned).collect()
}

fn variables_of(text: &str, key: &str) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for word in words_of(text, key) {
        let (name, value) = word.split_once('=').unwrap();
        variables.insert(name.to_owned(), value.to_owned());
    }
    variables
}

fn keys_of(object: &Value) -> Vec<String> {
    object.object().keys().cloned().collect()
}

/// Has Compose read its file, with further `files` and with `changes` to the settings. It needs no
/// engine for that, and is pointed at none.
fn compose(files: &[&str], changes: Variables) -> Finished {
    let mut arguments =
        args!["--env-file", scratch_file("env", ""), "--file", in_ops("compose.yaml")];
    for file in files {
        arguments.extend(args!["--file", in_ops(file)]);
    }
    let host = format!("unix://{}", scratch_path("absent.sock"));
    let mut variables = vec![("DOCKER_HOST", host.as_str())];
    variables.extend_from_slice(&COMPOSE_SETTINGS);
    variables.extend_from_slice(changes);
    run_tool("docker-compose", args![arguments, "config", "--format", "json"], &variables)
}

#[track_caller]
fn services(files: &[&str], changes: Variables) -> Value {
    compose(files, changes).assert_exit(0).json()["services"].clone()
}

/// The program ignores a variable that it does not know, so a stale one would go unnoticed.
#[track_caller]
fn assert_understood(command_line: impl Arguments, variables: Vec<String>) {
    let mut arguments = command_line.to_args();
    let role = arguments.remove(0);
    let help = run(args![role, "--help"]).assert_exit(0).output;
    let hidden = ["--secret", "--admin-token", "--turn-secret"];
    let known = args![captures(&help, r"(?m)^ +(--[\w-]+)"), hidden];
    let mut flags: Vec<String> = arguments.iter().map(|flag| capture(flag, "^[^=]*")).collect();
    for name in variables.iter().filter_map(|name| name.strip_prefix("REALMCAST_")) {
        flags.push(format!("--{}", name.replace('_', "-").to_lowercase()));
    }
    flags.retain(|flag| !known.contains(flag));
    assert!(flags.is_empty(), "{role} has no such settings: {flags:?}");
}

#[test]
fn compose_accepts_its_file_whose_render_node_has_the_gpu_and_no_way_to_the_database() {
    if lacks_tools() {
        return;
    }
    let services = services(&[], &[]);

    let render = &services["render"];
    let device = &render["deploy"]["resources"]["reservations"]["devices"][0];
    let capabilities = texts(&device["capabilities"]);
    assert!(capabilities.contains(&"graphics") && capabilities.contains(&"video"));
    assert_eq!(render["runtime"], "nvidia");
    assert_match(render["environment"]["NVIDIA_DRIVER_CAPABILITIES"].text(), "graphics.*video");
    assert_eq!(render["environment"]["REALMCAST_REQUIRE_HARDWARE"], "true");
    assert_eq!(render["ports"].pluck("published"), json!(["7500", "7500"]));
    assert_eq!(render["ports"].pluck("protocol"), json!(["udp", "tcp"]));
    assert_no_match(&render.to_string(), "hunter2|of-the-admin");
    for name in ["postgres", "redis"] {
        assert_eq!(services[name].get("ports"), None);
        for network in keys_of(&services[name]["networks"]) {
            assert!(!render["networks"].object().contains_key(&network), "{name} is on {network}");
        }
    }
}

#[test]
fn with_one_switch_compose_asks_for_nothing_of_nvidias_and_lets_its_node_draw_in_software() {
    if lacks_tools() {
        return;
    }
    let services = services(&[], &[("REALMCAST_REQUIRE_HARDWARE", "false")]);

    assert_no_match(&services.to_string(), "(?i)nvidia|--require-hardware");
    assert_eq!(services["render"]["environment"]["REALMCAST_REQUIRE_HARDWARE"], "false");
}

#[test]
fn composes_roles_meet_only_on_their_common_network_and_its_database_is_not_asked_for_tls() {
    if lacks_tools() {
        return;
    }
    let services = services(&[], &[]);
    let orchestrator = &services["orchestrator"];

    for (role, flag) in [("orchestrator", "--advertise"), ("world", "--join"), ("render", "--join")]
    {
        let command_line = texts(&services[role]["command"]).join("\n");
        let host = json!(capture(&command_line, &format!("(?m)^{flag}=([^:\n]*)")));
        let mut networks = keys_of(&orchestrator["networks"]);
        networks.retain(|name| {
            let aliases = orchestrator["networks"][name]["aliases"].as_array();
            aliases.is_some_and(|aliases| aliases.contains(&host))
        });
        assert_eq!(networks, keys_of(&services["render"]["networks"]), "{role}");
    }
    for role in ["orchestrator", "world"] {
        let url = Url::parse(services[role]["environment"]["REALMCAST_DATABASE"].text()).unwrap();
        assert_eq!(capture(url.query().unwrap(), "(?:^|&)sslmode=([^&]*)"), "disable");
    }
    assert_eq!(orchestrator["ports"].pluck("target"), json!([8080]));
}

#[test]
fn compose_has_no_default_for_a_secret_and_names_the_one_that_is_missing() {
    if lacks_tools() {
        return;
    }
    for (name, _) in COMPOSE_SETTINGS {
        assert_tool_refused(&compose(&[], &[(name, "")]), name);
    }
}

#[test]
fn compose_gives_a_relays_settings_to_the_orchestrator_alone_and_none_unless_there_are_some() {
    if lacks_tools() {
        return;
    }
    let relay =
        [("REALMCAST_TURN", "turn:turn.example"), ("REALMCAST_TURN_SECRET", "the-relays-secret")];

    let plain = services(&[], &[]);
    let mut others = services(&[], &relay);

    let orchestrator = others["orchestrator"].take();
    for (name, value) in relay {
        assert_eq!(orchestrator["environment"][name], value);
        assert_eq!(plain["orchestrator"]["environment"][name], Value::Null);
    }
    assert_no_match(&others.to_string(), "the-relays-secret");
}

#[test]
fn systemd_finds_nothing_to_say_about_the_units() {
    let folder = scratch_folder();
    let mut instances = Vec::new();
    for name in unit_names() {
        let unit = read_unit(&name).replace("/usr/local/bin/realmcast", BINARY);
        write_file(&format!("{folder}/{name}"), unit);
        instances.push(format!("{folder}/{}", name.replace('@', "@0")));
    }

    let verify = Process::spawn(&mut command("systemd-analyze", args!["verify", instances]));

    // A misspelt key is only a warning. The machine's own units may have some too.
    assert_no_match(&verify.wait().assert_exit(0).log, "realmcast");
}

#[test]
fn each_roles_unit_waits_to_hear_that_it_is_ready_for_longer_than_the_role_waits_for_its_realm() {
    let units = role_units();
    assert_eq!(units.len(), 3);
    for unit in units {
        let variables = variables_of(&unit, "Environment");
        let join_timeout = variables.get("REALMCAST_JOIN_PATIENCE").map_or("0m", String::as_str);
        let join_minutes: u32 = capture(join_timeout, r"^(\d+)m$").parse().unwrap();
        let start_minutes: u32 = capture(&unit, r"(?m)^TimeoutStartSec=(\d+)min$").parse().unwrap();

        assert_eq!(values_of(&unit, "Type"), ["notify"]);
        assert!(start_minutes > join_minutes, "{start_minutes}min is not above {join_timeout}");
    }
}

#[test]
fn before_a_render_nodes_unit_starts_its_groups_are_made_and_nvidias_modules_are_loaded() {
    let render = read_unit(RENDER_UNIT);
    let mut earlier = words_of(&render, "Wants");
    earlier.retain(|name| unit_names().contains(name) && words_of(&render, "After").contains(name));
    let commands: Vec<String> =
        earlier.iter().flat_map(|name| values_of(&read_unit(name), "ExecStart")).collect();
    let root = scratch_folder_with("etc/group", "video:x:44:\n");

    for line in commands.iter().filter(|line| line.starts_with("systemd-sysusers ")) {
        output_of("sh", args!["-c", format!("{line} --root \"$0\""), root]);
    }

    let groups = captures(&read_text(&format!("{root}/etc/group")), r"(?m)^\w+");
    assert_eq!(groups, words_of(&render, "SupplementaryGroups"));
    assert_match(&commands.join("\n"), "(?m)^-nvidia-modprobe --unified-memory ");
    for name in earlier {
        assert_no_match(&read_unit(&name), "(?m)^(DynamicUser|User)=");
    }
}

#[test]
fn a_render_nodes_unit_requires_hardware_by_a_variable_which_its_files_override() {
    let render = read_unit(RENDER_UNIT);

    assert_eq!(variables_of(&render, "Environment")["REALMCAST_REQUIRE_HARDWARE"], "true");
    assert!(words_of(&render, "ExecStart").iter().all(|word| word != "--require-hardware"));
}

#[test]
fn the_images_default_command_draws_in_software_after_one_switch_and_keeps_its_realm_in_a_volume() {
    let image = image();
    let mut arguments = default_command(&image);
    arguments.retain(|word| !word.contains("0.0.0.0"));
    let mut settings = variables_of(&image, "ENV");
    settings.retain(|name, _| name.starts_with("REALMCAST_"));
    let folder = scratch_folder();
    let mut server =
        command(BINARY, args![arguments, FREE_PORTS, "--adapter=llvmpipe", "--calibrate=never"]);
    server.current_dir(&folder).envs(settings);

    Process::spawn(&mut server).wait().assert_refused(1, "software");
    let _server = Process::spawn(server.env("REALMCAST_REQUIRE_HARDWARE", "false")).ready();

    for name in ["realm.db", "secret", "admin-token"] {
        assert!(exists(&format!("{folder}/realmcast-data/{name}")), "{name}");
    }
    assert_eq!(values_of(&image, "VOLUME"), values_of(&image, "WORKDIR"));
}

#[test]
fn the_program_has_every_setting_that_the_compose_file_the_image_and_the_units_use() {
    if lacks_tools() {
        return;
    }
    let services = services(&["compose.https.yaml"], &[("TLS_FOLDER", "/etc/play")]);
    let image = image();

    for role in ["orchestrator", "world", "render"] {
        assert_understood(
            texts(&services[role]["command"]),
            keys_of(&services[role]["environment"]),
        );
    }
    assert_understood(default_command(&image), variables_of(&image, "ENV").into_keys().collect());
    for unit in role_units() {
        let command_line = words_of(&unit, "ExecStart").split_off(1);
        assert_understood(command_line, captures(&unit, r"REALMCAST_\w+"));
    }
}

#[test]
fn each_alert_fires_in_its_story_and_none_in_a_healthy_realm() {
    if lacks_tools() {
        return;
    }
    let path = in_ops("monitoring/alerts.test.yaml");

    run_tool("promtool", args!["test", "rules", path], &[]).assert_exit(0);

    let stories = read_text(&path);
    let alerts = captures(&read_text(&in_ops("monitoring/alerts.yaml")), r"alert: (\w+)");
    assert!(!alerts.is_empty());
    for alert in alerts {
        assert!(stories.contains(&format!("\"{alert}\"")), "{alert} has no story");
    }
}

#[test]
fn prometheus_can_parse_the_dashboards_queries() {
    if lacks_tools() {
        return;
    }
    let mut rules = Vec::new();
    for (index, query) in dashboard_queries().iter().enumerate() {
        let expression = query.replace("$__rate_interval", "1m");
        rules.push(json!({ "record": format!("query_{index}"), "expr": expression }));
    }
    let groups = json!({ "groups": [{ "name": "dashboard", "rules": rules }] });
    let file = scratch_file("rules.json", groups.to_string());

    let check = run_tool("promtool", args!["check", "rules", file], &[]).assert_exit(0);

    assert_match(&check.output, &format!("SUCCESS: {} rules", rules.len()));
}

#[test]
fn a_realm_serves_every_metric_that_the_alerts_and_the_dashboard_name() {
    let address = format!("127.0.0.1:{}", free_port());
    let _realm = Realm::serve(args!["--metrics", address]);

    let served = captures(&fetch(&format!("http://{address}/metrics")).text, r"(?m)^realmcast_\w+");

    let alerts = read_text(&in_ops("monitoring/alerts.yaml"));
    let queries = dashboard_queries().join(" ");
    let mut named = captures(&format!("{alerts} {queries}"), r"realmcast_\w+");
    named.retain(|name| !served.contains(name));
    assert!(named.is_empty(), "these are not served: {named:?}");
}
