//! The bundled pack is embedded, so a change to it must rebuild this crate. And what was baked by
//! other code than this must not be taken from a cache, so the code's hash goes into every key.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

fn main() {
    println!("cargo::rerun-if-changed=../../content");
    let mut hasher = DefaultHasher::new();
    for folder in ["../navigation/src", "src/layout", "src/zone"] {
        println!("cargo::rerun-if-changed={folder}");
        hash_files(Path::new(folder), &mut hasher);
    }
    println!("cargo::rustc-env=BAKER_HASH={:x}", hasher.finish());
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = fs::read_dir(path) else {
        return fs::read(path).expect("the source can be read").hash(hasher);
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().for_each(|path| hash_files(path, hasher));
}
