//! The Helm chart and the scaler, against a real API server.

use reqwest::Method;

use crate::support::{
    kubelet::{Kubelet, is_terminating},
    kubernetes::{Namespace, chart, container_of, name_of},
    lists::{filter_by, texts},
    ops_tools::assert_tool_refused,
    *,
};

/// For releases whose pods never run.
fn secrets() -> Value {
    json!({ "database": "postgres://realm:hunter2@127.0.0.1/realm", "redis": "redis://127.0.0.1" })
}

fn pod_of(namespace: &Namespace, deployment: &str) -> Value {
    namespace.get(&format!("deployments/realm-{deployment}"))["spec"]["template"].clone()
}

fn render_pod_of(namespace: &Namespace) -> Value {
    namespace.get("podtemplates/realm-render")["template"].clone()
}

/// The orchestrator's, the world's and the render node's.
fn pods_of(namespace: &Namespace) -> [Value; 3] {
    [pod_of(namespace, "orchestrator"), pod_of(namespace, "world-main"), render_pod_of(namespace)]
}

/// What the API server says to making `pod`, without making it.
fn try_pod(namespace: &Namespace, pod: &Value) -> Response {
    let mut body = json!({ "metadata": pod["metadata"], "spec": pod["spec"] });
    body["metadata"]["name"] = json!("trial");
    namespace.call(Method::POST, "pods?dryRun=All&fieldValidation=Strict", body)
}

/// A list of every value that a pod gives an environment variable.
fn values_of(pod: &Value, variable: &str) -> Value {
    filter_by(&container_of(pod)["env"], "name", variable).pluck("value")
}

#[track_caller]
fn assert_has_flag(pod: &Value, flag: &str) {
    let flags = texts(&container_of(pod)["args"]);
    assert!(flags.contains(&flag), "{flag} is not in {flags:?}");
}

/// Where a pod mounts a Secret, if it does.
fn mount_path_of(pod: &Value, secret: &str) -> Option<String> {
    let volumes = pod["spec"]["volumes"].list();
    let volume = volumes.iter().find(|volume| volume["secret"]["secretName"] == secret)?;
    let mount = container_of(pod)["volumeMounts"].find_by("name", volume["name"].text())?;
    Some(mount["mountPath"].text().to_owned())
}

#[test]
fn the_chart_installs_and_its_render_pods_get_a_gpu_a_port_on_the_host_and_time_to_drain() {
    let Some(namespace) = Namespace::create() else { return };
    namespace.install(json!({ "secrets": secrets(), "render": { "drainSeconds": 100 } }));

    let pod = render_pod_of(&namespace);

    let container = container_of(&pod);
    try_pod(&namespace, &pod).assert_status(201);
    assert_eq!(container["resources"]["limits"]["nvidia.com/gpu"], "1");
    assert_match(values_of(&pod, "NVIDIA_DRIVER_CAPABILITIES")[0].text(), "graphics.*video");
    let libraries = values_of(&pod, "LD_LIBRARY_PATH");
    assert_eq!(libraries, json!(["/usr/local/nvidia/lib64"]), "GKE's driver would not be found");
    assert_eq!(values_of(&pod, "REALMCAST_REQUIRE_HARDWARE"), json!(["true"]));
    let host_port = container["ports"].find_by("protocol", "UDP").unwrap()["hostPort"].integer();
    let tcp_ports = filter_by(&container["ports"], "protocol", "TCP");
    assert!(tcp_ports.list().iter().any(|port| port["hostPort"] == host_port));
    assert_has_flag(&pod, &format!("--media=0.0.0.0:{host_port}"));
    assert_has_flag(&pod, "--drain-timeout=100s");
    assert!(pod["spec"]["terminationGracePeriodSeconds"].integer() > 100);
    let values = "image.repository=realmcast,secrets.existing=mine";
    namespace.helm(args!["lint", "--strict", chart(), "--set", values]).assert_exit(0);
}

#[test]
fn with_one_switch_the_charts_render_pods_ask_for_no_gpu_and_overrule_the_images_need_of_one() {
    let Some(namespace) = Namespace::create() else { return };
    namespace.install(json!({ "secrets": secrets(), "render": { "requireHardware": false } }));

    let pod = render_pod_of(&namespace);

    assert_eq!(container_of(&pod)["resources"].object().get("limits"), None);
    assert_eq!(values_of(&pod, "REALMCAST_REQUIRE_HARDWARE"), json!(["false"]));
}

#[test]
fn the_chart_gives_roles_their_extra_variables_and_a_private_authority_to_the_databases_users() {
    let Some(namespace) = Namespace::create() else { return };
    let source = json!({ "secretKeyRef": { "name": "mine", "key": "token" } });
    let token = json!({ "name": "TOKEN", "valueFrom": source });
    namespace.install(json!({
        "secrets": secrets(),
        "caSecret": "authority",
        "orchestrator": { "extraEnv": [token], "tlsSecret": "certificate" },
        "world": { "extraEnv": [{ "name": "REALMCAST_PHYSICS", "value": "auto" }] },
        "render": { "extraEnv": [{ "name": "LD_LIBRARY_PATH", "value": "/driver" }] },
    }));

    let [orchestrator, world, render] = pods_of(&namespace);

    assert_eq!(container_of(&orchestrator)["env"].list().last(), Some(&token));
    assert_eq!(values_of(&world, "REALMCAST_PHYSICS"), json!(["auto"]));
    assert_eq!(values_of(&render, "LD_LIBRARY_PATH"), json!(["/driver"]));
    assert_eq!(mount_path_of(&orchestrator, "authority").unwrap(), "/etc/realmcast/ca");
    assert_eq!(mount_path_of(&world, "authority").unwrap(), "/etc/realmcast/ca");
    assert_eq!(mount_path_of(&render, "authority"), None);
}

#[test]
fn the_manuals_example_installs_trusts_its_ingress_and_is_scraped_at_a_port_no_service_exposes() {
    let Some(namespace) = Namespace::create() else { return };
    let manual = read_text(&in_repository("docs/reference/deploying.md"));
    let example = scratch_file("realm.yaml", capture(&manual, r"(?ms)^(# realm\.yaml\n.*?)^```"));

    namespace.helm(args!["install", "realm", chart(), "--values", example]).assert_exit(0);

    let pod = pod_of(&namespace, "orchestrator");
    let container = container_of(&pod);
    assert!(texts(&container["args"]).iter().any(|flag| flag.starts_with("--trusted-proxy=")));
    let scraped: i64 = pod["metadata"]["annotations"]["prometheus.io/port"].text().parse().unwrap();
    assert_has_flag(&pod, &format!("--metrics=0.0.0.0:{scraped}"));
    let port = container["ports"].list().iter().find(|port| port["containerPort"] == scraped);
    let port_name = port.unwrap()["name"].text();
    for service in namespace.get("services").list() {
        assert_eq!(service["spec"]["ports"].find_by("targetPort", port_name), None);
    }
}

#[test]
fn the_charts_pods_are_restricted_but_for_the_hosts_port_and_each_is_under_one_disruption_budget() {
    let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
    let Some(namespace) = Namespace::with_labels(labels) else { return };
    namespace.install(json!({ "secrets": secrets() }));
    let pods = pods_of(&namespace);

    let [orchestrator, world, render] = pods.each_ref().map(|pod| try_pod(&namespace, pod));

    orchestrator.assert_status(201);
    world.assert_status(201);
    assert_match(render.assert_status(403)["message"].text(), r": hostPort \([^)]*\)$");
    let budgets = namespace.get("poddisruptionbudgets");
    for pod in pods {
        let labels = pod["metadata"]["labels"].object();
        let covers = |budget: &&Value| {
            let selector = budget["spec"]["selector"]["matchLabels"].object();
            selector.iter().all(|(key, value)| labels.get(key) == Some(value))
        };
        assert_eq!(budgets.list().iter().filter(covers).count(), 1);
        assert_eq!(pod["spec"]["enableServiceLinks"], false);
    }
}

/// The keys of Secrets that a pod's variables come from.
fn secret_keys_of(pod: &Value) -> Vec<&str> {
    let variables = container_of(pod)["env"].list().iter();
    variables.filter_map(|variable| variable["valueFrom"]["secretKeyRef"]["key"].as_str()).collect()
}

#[test]
fn the_chart_gives_each_role_only_the_secrets_and_the_rights_that_it_needs() {
    let Some(namespace) = Namespace::create() else { return };
    namespace.install(json!({ "secrets": secrets() }));

    let [orchestrator, world, render] = pods_of(&namespace);

    assert_eq!(secret_keys_of(&orchestrator), ["secret", "admin-token", "database", "redis"]);
    assert_eq!(secret_keys_of(&world), ["secret", "database"]);
    assert_eq!(secret_keys_of(&render), ["secret"]);
    assert_no_match(&format!("{orchestrator}{world}{render}"), "hunter2");
    until("the Role to apply", || namespace.read_status(&orchestrator, "pods") == 200);
    for resource in ["secrets", "deployments", "podtemplates/another"] {
        assert_eq!(namespace.read_status(&orchestrator, resource), 403, "{resource}");
    }
    assert_eq!(namespace.read_status(&world, "pods"), 403);
    assert_eq!(namespace.read_status(&render, "pods"), 403);
}

#[test]
fn an_upgrade_of_the_chart_keeps_the_generated_secrets_and_leaves_the_render_pods_alone() {
    let Some(namespace) = Namespace::create() else { return };
    let mut values = json!({ "secrets": secrets() });
    namespace.install(values.clone());
    let secret = namespace.secret("realm", "secret");
    let admin_token = namespace.secret("realm", "admin-token");
    let [_, world, render] = pods_of(&namespace);

    values["secrets"]["database"] = json!("postgres://127.0.0.1/another");
    namespace.install(values);

    assert_eq!(namespace.secret("realm", "secret"), secret);
    assert_eq!(namespace.secret("realm", "admin-token"), admin_token);
    assert_eq!(render_pod_of(&namespace), render);
    assert_ne!(secret, admin_token);
    assert_ne!(pod_of(&namespace, "world-main"), world);
}

#[test]
fn the_chart_installs_with_no_scaler_an_ingress_two_groups_of_worlds_and_the_admins_secret() {
    let Some(namespace) = Namespace::create() else { return };

    namespace.install(json!({
        "image": { "repository": "realmcast", "tag": "2", "pullSecrets": ["registry"] },
        "secrets": { "existing": "mine" },
        "scaler": { "enabled": false },
        "service": { "type": "LoadBalancer" },
        "ingress": { "host": "play.example", "className": "proxy", "tlsSecret": "certificate" },
        "orchestrator": { "trustedProxies": ["127.0.0.1"], "nodeSelector": { "pool": "front" } },
        "world": { "groups": { "caves": { "replicas": 1, "zones": ["cave", "maze"] } } },
        "render": {
            "announceCommand": "echo '127.0.0.1'",
            "gpu": { "resource": "amd.com/gpu", "runtimeClassName": "gpu", "groups": [44] },
        },
    }));

    assert_eq!(
        texts(&namespace.get("deployments").pluck("metadata.name")),
        ["realm-orchestrator", "realm-render", "realm-world-caves", "realm-world-main"]
    );
    assert_eq!(namespace.get("podtemplates"), json!([]));
    assert_eq!(namespace.get("ingresses").list().len(), 1);
    assert!(namespace.get("secrets").list().iter().all(|secret| name_of(secret) != "realm"));
    let render = pod_of(&namespace, "render");
    assert_eq!(container_of(&render)["resources"]["limits"], json!({ "amd.com/gpu": "1" }));
    assert_has_flag(&pod_of(&namespace, "world-caves"), "--zone=maze");
    let account = namespace.get("serviceaccounts/realm-orchestrator");
    assert_eq!(account["automountServiceAccountToken"], false);
}

#[test]
fn the_chart_gives_the_orchestrator_a_relay_and_a_certificate_and_then_serves_no_plain_http() {
    let Some(namespace) = Namespace::create() else { return };
    let mut values = json!({
        "secrets": secrets(),
        "orchestrator": { "turn": ["turn:turn.example?transport=tcp"], "tlsSecret": "certificate" },
    });
    values["secrets"]["turn"] = json!("the-relays-secret");
    namespace.install(values);

    let pod = pod_of(&namespace, "orchestrator");

    let container = container_of(&pod);
    try_pod(&namespace, &pod).assert_status(201);
    let variable = container["env"].find_by("name", "REALMCAST_TURN_SECRET").unwrap();
    let source = &variable["valueFrom"]["secretKeyRef"];
    assert_eq!(namespace.secret(source["name"].text(), source["key"].text()), "the-relays-secret");
    let served = namespace.get("services/realm")["spec"]["ports"].clone();
    assert_eq!(served.pluck("port"), json!([443]));
    let target = container["ports"].find_by("name", served[0]["targetPort"].text()).unwrap();
    let folder = mount_path_of(&pod, "certificate").unwrap();
    assert_has_flag(&pod, "--turn=turn:turn.example?transport=tcp");
    assert_has_flag(&pod, &format!("--https=0.0.0.0:{}", target["containerPort"]));
    assert_has_flag(&pod, &format!("--tls-key={folder}/tls.key"));
}

#[test]
fn the_chart_refuses_values_that_are_missing_misspelt_or_at_odds_and_names_them() {
    let Some(namespace) = Namespace::create() else { return };
    let refuses =
        |values: Value, words: &str| assert_tool_refused(&namespace.try_install(values), words);
    let refuses_section = |section: &str, settings: Value, words: &str| {
        let mut values = json!({ "secrets": secrets() });
        values[section] = settings;
        refuses(values, words);
    };

    refuses(json!({}), "Set secrets.database");
    refuses_section("secrets", json!({ "database": secrets()["database"] }), "Set secrets.redis");
    refuses_section(
        "ingress",
        json!({ "host": "play.example" }),
        "Set orchestrator.trustedProxies",
    );
    refuses_section("image", json!({}), "Set image.repository");
    refuses_section("scaler", json!({ "maxNode": 3 }), "maxNode");
    refuses_section("scaler", json!({ "minNodes": 9, "maxNodes": 3 }), "minNodes is above");
    refuses_section("orchestrator", json!({ "turn": ["turn:turn.example"] }), "Set secrets.turn");
}

/// Values with which the chart's pods can run as processes here.
fn runnable_values(database: &Database, redis: &DatabaseServer) -> Value {
    json!({
        "secrets": { "database": database.url, "redis": redis.url },
        "scaler": { "minNodes": 1, "maxNodes": 3, "buffer": 0 },
        "render": { "requireHardware": false },
    })
}

#[test]
fn a_scaler_whose_template_is_missing_does_not_start_and_says_so() {
    let Some(namespace) = Namespace::create() else { return };
    let database = Database::postgres();
    let redis = DatabaseServer::redis();
    namespace.install(runnable_values(&database, &redis));
    namespace.must(Method::DELETE, "podtemplates/realm-render", Value::Null);

    let orchestrator = namespace.run_pod(&pod_of(&namespace, "orchestrator"), None).wait();

    assert!(!orchestrator.status.success());
    assert_eq!(orchestrator.output, "");
    assert_match(&orchestrator.log, "no PodTemplate realm-render.*--pod-template");
}

/// Its steps share one realm, since a node is slow to start.
#[test]
fn the_scaler_runs_render_pods_with_the_charts_service_account() {
    let Some(namespace) = Namespace::create() else { return };
    let database = Database::postgres();
    let redis = DatabaseServer::redis();
    let values = runnable_values(&database, &redis);
    namespace.install(values.clone());
    let orchestrator = namespace.run_pod(&pod_of(&namespace, "orchestrator"), None).ready();
    let url = orchestrator.url();
    let token = namespace.secret("realm", "admin-token");
    let admin = Api::new(&url).with_token(&token);
    let cluster = admin.get("admin/cluster").body;
    let bus = cluster["bus"].text();
    let _world = namespace.run_pod(&pod_of(&namespace, "world-main"), Some(bus)).ready();
    let mut kubelet = Kubelet::new(&namespace, bus);
    let scale = |nodes: u32| {
        let arguments = args!["admin", "scale", nodes, "--url", url, "--json"];
        run_with(arguments, &[("REALMCAST_ADMIN_TOKEN", token.as_str())]).assert_exit(0).json();
    };
    let foreign_pod = add_foreign_pod(&namespace);

    it_starts_the_minimum_from_the_template(&namespace, &mut kubelet, &admin);
    scaling_down_removes_the_pod_that_was_drained_and_no_other(&mut kubelet, &admin, scale);
    a_changed_template_replaces_the_pod_new_before_old(&namespace, &mut kubelet, &admin, values);
    a_pod_that_fails_is_deleted_and_replaced(&mut kubelet, &admin);

    assert!(!is_terminating(&namespace.get(&foreign_pod)), "it deleted a pod that it did not make");
}

/// It has the label that the scaler looks for, and even looks finished, but is someone else's.
fn add_foreign_pod(namespace: &Namespace) -> String {
    let name = "realm-render-00000000";
    let metadata = json!({ "name": name, "labels": { "realmcast/template": "realm-render" } });
    let template = render_pod_of(namespace);
    namespace.must(Method::POST, "pods", json!({ "metadata": metadata, "spec": template["spec"] }));
    let failed = json!({ "status": { "phase": "Failed" } });
    namespace.must(Method::PATCH, &format!("pods/{name}/status"), failed);
    format!("pods/{name}")
}

/// The nodes that take players.
fn serving_nodes(admin: &Api) -> Value {
    let nodes = admin.get("admin/nodes").body;
    let serves = |node: &&Value| node["state"] == "ready" || node["state"] == "full";
    nodes.list().iter().filter(serves).cloned().collect()
}

/// Waits until there are `count` pods, each a node that takes players and has a name that
/// `is_wanted`, and gives those nodes.
#[track_caller]
fn settle(
    kubelet: &mut Kubelet,
    admin: &Api,
    count: usize,
    is_wanted: impl Fn(&str) -> bool,
) -> Value {
    kubelet.work_until(&format!("{count} render pods"), |pods| {
        let nodes = serving_nodes(admin);
        let all_serve = pods.iter().all(|pod| {
            let name = name_of(pod);
            !is_terminating(pod) && nodes.find_by("name", name).is_some() && is_wanted(name)
        });
        (nodes.list().len() == count && pods.len() == count && all_serve).then_some(nodes)
    })
}

#[track_caller]
fn only_node(kubelet: &mut Kubelet, admin: &Api) -> Value {
    settle(kubelet, admin, 1, |_| true)[0].clone()
}

fn it_starts_the_minimum_from_the_template(
    namespace: &Namespace,
    kubelet: &mut Kubelet,
    admin: &Api,
) {
    let node = only_node(kubelet, admin);

    let name = node["name"].text();
    assert_match(name, "^realm-render-[0-9a-f]{8}$");
    let pod = namespace.get(&format!("pods/{name}"));
    let template = namespace.get("podtemplates/realm-render");
    assert_eq!(pod["metadata"]["ownerReferences"][0]["uid"], template["metadata"]["uid"].text());
}

fn scaling_down_removes_the_pod_that_was_drained_and_no_other(
    kubelet: &mut Kubelet,
    admin: &Api,
    scale: impl Fn(u32),
) {
    scale(2);
    let both = settle(kubelet, admin, 2, |_| true);

    scale(1);
    let kept = only_node(kubelet, admin);

    let gone: Vec<&Value> = both.list().iter().filter(|node| node["id"] != kept["id"]).collect();
    let [removed] = gone[..] else { panic!("{kept} is not one of {both}") };
    let drains = filter_by(&admin.get("admin/decisions").body, "action", "drain");
    let was_drained = |node: &Value| {
        drains.list().iter().any(|drain| {
            let subject = drain["subject"].text();
            subject.contains(node["name"].text()) || subject.contains(node["id"].text())
        })
    };
    assert!(was_drained(removed) && !was_drained(&kept), "{drains}");
    let process = &kubelet.processes[removed["name"].text()];
    assert!(!process.is_running());
    process.wait().assert_exit(0);
}

fn a_changed_template_replaces_the_pod_new_before_old(
    namespace: &Namespace,
    kubelet: &mut Kubelet,
    admin: &Api,
    mut values: Value,
) {
    let old = only_node(kubelet, admin);

    values["render"]["extraArgs"] = json!(["--max-views=7"]);
    namespace.install(values);
    let successors = kubelet.work_until("the old node to stop taking players", |_| {
        let nodes = serving_nodes(admin);
        nodes.find_by("id", old["id"].text()).is_none().then_some(nodes)
    });

    assert_eq!(successors.pluck("max_views"), json!([7]));
    settle(kubelet, admin, 1, |name| name == successors[0]["name"].text());
}

fn a_pod_that_fails_is_deleted_and_replaced(kubelet: &mut Kubelet, admin: &Api) {
    let node = only_node(kubelet, admin);
    let failed = node["name"].text();

    kubelet.processes[failed].kill();

    settle(kubelet, admin, 1, |name| name != failed);
}
