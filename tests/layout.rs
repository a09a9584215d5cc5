//! The shape of the source: which crate may import which, and that imports run one way within each.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use syn::{
    Item, UseTree,
    visit::{self, Visit},
};

/// Each crate's folder, and the crates that it may import. A new edge is a decision, and is made here.
const CRATES: [(&str, &str); 24] = [
    ("crates/protocol", ""),
    ("crates/telemetry", ""),
    ("crates/api-client", "protocol"),
    ("crates/bus", "protocol"),
    ("crates/codec", "protocol"),
    ("crates/frametime", "protocol"),
    ("crates/link", "protocol"),
    ("crates/navigation", "protocol"),
    ("crates/store", "protocol"),
    ("crates/content", "protocol codec navigation"),
    ("crates/physics", "protocol bus telemetry"),
    ("crates/scripts", "protocol bus content telemetry"),
    ("crates/renderer", "protocol codec content navigation telemetry"),
    ("crates/replica", "protocol bus content link navigation telemetry"),
    ("crates/bot-ai", "protocol content navigation replica"),
    // The services meet in `protocol`. A render node has neither rules nor a database.
    ("game-server", "protocol bus content link navigation physics scripts store telemetry"),
    ("render-node", "protocol bus codec content navigation renderer replica telemetry"),
    ("orchestrator", "protocol bus content frametime store telemetry"),
    ("crates/maze", "protocol content game-server navigation render-node renderer replica"),
    ("loadtest", "protocol api-client bot-ai bus codec content frametime replica telemetry"),
    ("crates/simulation", "* -loadtest -bench -calibration"),
    ("crates/calibration", "* -loadtest -bench"),
    ("crates/bench", "*"),
    ("", "*"),
];

/// These may touch no socket, so they may not even have the means.
const WITHOUT_IO: [&str; 4] = ["protocol", "navigation", "content", "frametime"];

/// Metaphors, and words that have meant too many things. The field has a name for each.
const UNSEARCHABLE: &str = "easel painter sieve underlay gallery passage ferry crossing tie steward \
    tenure usher door company envoy hall clerk estate word told villager switchboard shelf troupe \
    household ordeal fray mind band masters board place line stage";

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn packages() -> Vec<Value> {
    let metadata = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(metadata).current_dir(ROOT).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
}

fn short_name(package: &Value) -> &str {
    package["name"].as_str().unwrap().trim_start_matches("realmcast-")
}

fn dependencies(package: &Value) -> impl Iterator<Item = &Value> {
    package["dependencies"].as_array().unwrap().iter()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    paths.flat_map(within).filter(|path| path.extension().is_some_and(|end| end == "rs")).collect()
}

#[test]
fn each_crate_is_in_its_folder_and_imports_only_those_that_it_may() {
    let packages = packages();

    assert_eq!(packages.len(), CRATES.len());
    for (folder, allowed) in CRATES {
        let manifest = Path::new(ROOT).join(folder).join("Cargo.toml");
        let package =
            packages.iter().find(|one| one["manifest_path"] == manifest.to_str().unwrap());
        let allowed: Vec<_> = allowed.split(' ').collect();
        for other in dependencies(package.expect(folder)).filter(|one| one["path"].is_string()) {
            let name = short_name(other);
            let is_barred = allowed.contains(&&*format!("-{name}"));
            assert!(
                allowed.contains(&name) || (allowed[0] == "*" && !is_barred),
                "{folder} imports {name}"
            );
        }
    }
}

#[test]
fn the_crates_of_plain_data_have_no_runtime() {
    for package in packages().iter().filter(|one| WITHOUT_IO.contains(&short_name(one))) {
        for name in dependencies(package).map(short_name) {
            assert!(
                !["tokio", "axum", "sqlx", "reqwest"].contains(&name),
                "{}: {name}",
                short_name(package)
            );
        }
    }
}

#[test]
fn only_their_own_commands_use_the_load_tester_and_the_benchmarks() {
    let users = |name: &str| -> BTreeSet<String> {
        let modules = modules_of("").into_iter();
        let using = modules.filter(|(_, module)| module.paths.iter().any(|path| path[0] == name));
        using.map(|(path, _)| path.join("/")).collect()
    };

    // The second is `serve --bots`.
    assert_eq!(users("loadtest"), ["load_test".into(), "roles/bots".into()].into());
    assert!(users("bench").iter().all(|user| user.starts_with("benchmarks")));
}

#[test]
fn no_type_or_file_has_a_name_that_cannot_be_looked_up() {
    let declaration = regex::Regex::new(r"\b(?:struct|enum|trait|type) ([A-Z]\w*)").unwrap();
    let part = regex::Regex::new("[A-Z]?[a-z]+").unwrap();
    let folders = CRATES.iter().flat_map(|(folder, _)| {
        ["src", "tests"].map(|kind| Path::new(ROOT).join(folder).join(kind))
    });
    for file in folders.flat_map(|folder| rust_files(&folder)) {
        let text = fs::read_to_string(&file).unwrap();
        let types = declaration.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
        for name in types.chain(file.strip_prefix(ROOT).unwrap().to_str()) {
            let mut parts = part.find_iter(name).map(|part| part.as_str().to_lowercase());
            assert!(
                !parts.any(|part| UNSEARCHABLE.split(' ').any(|word| word == part)),
                "{name} in {}",
                file.display()
            );
        }
    }
}

/// A path from a crate's root, such as `["realm", "trade"]`.
type ModulePath = Vec<String>;

/// What one file refers to, outside its tests.
#[derive(Default)]
struct Module {
    paths: Vec<ModulePath>,
    /// Each name that it imports, with where from.
    imports: BTreeMap<String, ModulePath>,
}

impl Module {
    fn add_use(&mut self, mut path: ModulePath, tree: &UseTree, is_export: bool) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(path.clone(), tree, is_export));
            }
            UseTree::Name(name) => (name.ident.to_string(), name.ident.to_string()),
            UseTree::Rename(name) => (name.ident.to_string(), name.rename.to_string()),
            UseTree::Glob(_) => ("*".into(), "*".into()),
        };
        path.push(last);
        self.paths.extend((!is_export).then(|| path.clone()));
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.ident == "tests" => {}
            Item::Use(import) => {
                self.add_use(Vec::new(), &import.tree, import.vis != syn::Visibility::Inherited)
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let steps = path.segments.iter().map(|step| step.ident.to_string());
        self.paths.extend((path.segments.len() > 1).then(|| steps.collect()));
        visit::visit_path(self, path);
    }
}

fn modules_of(folder: &str) -> BTreeMap<ModulePath, Module> {
    let source = Path::new(ROOT).join(folder).join("src");
    let modules = rust_files(&source).into_iter().map(|file| {
        let steps = file.strip_prefix(&source).unwrap().with_extension("");
        let steps = steps.iter().map(|step| step.to_str().unwrap().to_owned());
        let path: ModulePath =
            steps.filter(|step| !["mod", "lib", "main"].contains(&&**step)).collect();
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        (path, module)
    });
    modules.filter(|(path, _)| !path.contains(&"tests".into())).collect()
}

/// The module that defines what `path` means in `from`, through any re-exports.
fn resolve(modules: &BTreeMap<ModulePath, Module>, from: &[String], path: &[String]) -> ModulePath {
    let mut at = from.to_vec();
    for step in path {
        let child = [&at[..], std::slice::from_ref(step)].concat();
        match step.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ => {
                let import = modules.get(&at).and_then(|module| module.imports.get(step));
                let import = import.filter(|import| import[0] != *step);
                return import.map_or(at.clone(), |import| resolve(modules, &at, import));
            }
        }
    }
    at
}

/// The parts that are in a circle, or lead to one. The parts are modules with one parent, each with
/// all that is inside it, and the crate's root.
fn tangled(modules: &BTreeMap<ModulePath, Module>) -> Vec<String> {
    let mut edges = BTreeSet::new();
    for (from, module) in modules {
        for to in module.paths.iter().map(|path| resolve(modules, from, path)) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let part = |path: &[String]| path[..path.len().min(shared + 1)].join("::");
            let is_within_one = shared > 0 && shared == from.len().min(to.len());
            edges.extend((!is_within_one && *from != to).then(|| (part(from), part(&to))));
        }
    }
    loop {
        let importers: BTreeSet<_> = edges.iter().map(|(from, _)| from.clone()).collect();
        if edges.extract_if(.., |(_, to)| !importers.contains(to)).count() == 0 {
            return importers.into_iter().collect();
        }
    }
}

#[test]
fn no_circle_of_imports_crosses_a_modules_border() {
    for (folder, _) in CRATES {
        assert_eq!(tangled(&modules_of(folder)), [""; 0], "in {folder}");
    }
}

#[test]
fn a_circle_through_a_re_export_would_be_found() {
    let mut modules = modules_of("game-server");
    let up = vec!["crate".into(), "World".into()];

    modules.get_mut(&vec!["sim".into(), "zone".into()]).unwrap().paths.push(up);

    assert_eq!(tangled(&modules), ["realm", "service", "sim"]);
}
