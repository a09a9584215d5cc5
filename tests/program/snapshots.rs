//! Commands, flags, routes and fields may be added, but none may go.
//!
//! After adding one, write the snapshots anew. A line that this removes is a promise broken, so read
//! the diff: `RENEW_SNAPSHOTS=1 cargo test --test program snapshots::`

use std::{
    collections::BTreeSet,
    env,
    io::{Write, stderr},
};

use crate::support::*;

/// What people script against: a line for each name that must go on existing.
type Surface = BTreeSet<String>;

fn assert_nothing_is_gone(snapshot: &str, present: &Surface) {
    let path = in_repository(&format!("tests/compatibility/snapshots/{snapshot}.txt"));
    if env::var_os("RENEW_SNAPSHOTS").is_some() {
        let lines: Vec<&str> = present.iter().map(String::as_str).collect();
        write_file(&path, lines.join("\n") + "\n");
    }
    let promised: Surface = read_text(&path).lines().map(str::to_owned).collect();

    let gone: Vec<&String> = promised.difference(present).collect();

    assert!(gone.is_empty(), "these are gone: {gone:#?}");
    let added = present.len() - promised.len();
    if added > 0 {
        // Written directly, since the test runner hides what a passing test prints.
        _ = writeln!(stderr(), "{added} lines are not in {path} yet: run with RENEW_SNAPSHOTS=1");
    }
}

/// A command, its flags and the commands under it. Global flags are listed once, at the top.
fn add_command(surface: &mut Surface, words: &[String]) {
    let help = run(args![words, "--help"]).assert_exit(0).output;
    let name = args!["realmcast", words].join(" ");
    for flag in captures(&help, "(?m)^ {2,6}(?:-[a-zA-Z], )?(--[a-zA-Z0-9_-]+)") {
        if !surface.contains(&format!("realmcast {flag}")) {
            surface.insert(format!("{name} {flag}"));
        }
    }
    surface.insert(name);
    let list = captures(&help, r"(?m)^Commands:\n((?: .*\n)+)").concat();
    for subcommand in captures(&list, "(?m)^ {2}([a-zA-Z0-9_-]+)") {
        if subcommand != "help" {
            add_command(surface, &args![words, subcommand]);
        }
    }
}

/// Fields go by their path in a body, since no client sees the name of a schema.
struct ApiSurface<'a> {
    schemas: &'a Value,
    /// The schemas that are being listed, so that one which holds itself ends.
    enclosing: Vec<&'a str>,
    lines: Surface,
}

impl<'a> ApiSurface<'a> {
    fn add_operation(&mut self, operation: &'a Operation) {
        let route = format!("{} {}", operation.path, operation.method.to_uppercase());
        let description = &operation.description;
        for parameter in elements(&description["parameters"]) {
            self.lines.insert(format!(
                "{route} {} {}",
                parameter["in"].text(),
                parameter["name"].text()
            ));
        }
        self.add_bodies(&description["requestBody"], &format!("{route} request"));
        for (status, response) in description["responses"].object() {
            // Every error has the same fields, which are therefore listed once.
            let is_success = status.parse::<u16>().is_ok_and(|status| status < 400);
            let path = if is_success { format!("{route} {status}") } else { "problem".to_owned() };
            self.add_bodies(response, &path);
            self.lines.insert(path);
        }
        self.lines.insert(route);
    }

    fn add_bodies(&mut self, message: &'a Value, path: &str) {
        for (_, body) in message["content"].as_object().into_iter().flatten() {
            self.add_fields(&body["schema"], path);
        }
    }

    fn add_fields(&mut self, schema: &'a Value, path: &str) {
        if let Some(reference) = schema["$ref"].as_str() {
            let name = reference.rsplit('/').next().unwrap();
            if !self.enclosing.contains(&name) {
                let schemas = self.schemas;
                self.enclosing.push(name);
                self.add_fields(&schemas[name], path);
                self.enclosing.pop();
            }
            return;
        }
        self.lines.insert(path.to_owned());
        for value in elements(&schema["enum"]) {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            self.lines.insert(format!("{path} = {value}"));
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            self.add_fields(field, &format!("{path}.{name}"));
        }
        for element in [&schema["items"], &schema["additionalProperties"]] {
            if !matches!(element, Value::Null | Value::Bool(false)) {
                self.add_fields(element, &format!("{path}[]"));
            }
        }
        for combination in ["oneOf", "anyOf", "allOf"] {
            for part in elements(&schema[combination]) {
                self.add_fields(part, path);
            }
        }
    }
}

/// Those of a list that may be missing.
fn elements(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

#[test]
fn every_command_and_flag_is_still_there() {
    let mut surface = Surface::new();

    add_command(&mut surface, &[]);

    assert_nothing_is_gone("command-line", &surface);
}

#[test]
fn every_route_and_field_is_still_there() {
    let document = Realm::without_rendering(args![]).api().get("openapi.json").body;
    let operations = operations_in(&document);
    let mut surface = ApiSurface {
        schemas: &document["components"]["schemas"],
        enclosing: Vec::new(),
        lines: Surface::new(),
    };

    for operation in &operations {
        surface.add_operation(operation);
    }

    assert_nothing_is_gone("api", &surface.lines);
}
