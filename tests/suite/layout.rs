//! Imports in `src` run one way, and name their module.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

/// Each module may use only those before it.
const LAYERS: &str = "shared_list grid graph search error schedule map sources path order flow planner query crowd movement \
    templates plugin debug";
/// These know nothing of the ECS.
const PLAIN: [&str; 3] = ["grid", "graph", "search"];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Each file but `lib.rs`, as its module path and its code without comments.
fn modules() -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod");
        let text = fs::read_to_string(&file).unwrap();
        (names.collect::<Vec<_>>(), text.lines().map(|line| line.split("//").next().unwrap()).collect())
    };
    files_in(&root).into_iter().map(read).filter(|(path, _)| path != &["lib"]).collect()
}

/// The first name of each path that follows `prefix`: `a` and `c` for `crate::{a::b, c::{d, e}}`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let name =
        |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let mut depth = 0;
        names.push(name(rest));
        for (at, symbol) in rest.char_indices() {
            depth += i32::from(symbol == '{') - i32::from(symbol == '}');
            match (depth, symbol) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn the_reader_of_imports_finds_each_first_name() {
    assert_eq!(
        names_after("crate::", "use crate::{a::b, c::{d, e},\n F}; crate::g::h()"),
        ["a", "c", "F", "g"]
    );
}

#[test]
fn imports_name_a_module_of_a_lower_layer() {
    let layer = |name: &str| LAYERS.split_whitespace().position(|layer| layer == name);
    for (path, code) in modules() {
        let own = layer(&path[0]).unwrap_or_else(|| panic!("{path:?} is in no layer"));
        let to_root = "super::".repeat(path.len());
        let code = code.split("#[cfg(test)]").next().unwrap();
        for name in [names_after("crate::", code), names_after(&to_root, code)].concat() {
            assert!(layer(name).is_some_and(|other| other <= own), "{path:?} imports crate::{name}");
        }
        let engine = names_after("bevy::", code);
        let uses_ecs = engine.contains(&"ecs") || engine.contains(&"prelude");
        assert!(!(uses_ecs && PLAIN.contains(&&*path[0])), "{path:?} uses the ECS");
    }
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let mut uses = BTreeMap::<Vec<String>, BTreeSet<Vec<String>>>::new();
    for (path, code) in modules() {
        let sibling = |name: &str| [&path[..path.len() - 1], &[name.to_owned()]].concat();
        uses.insert(path.clone(), names_after("super::", &code).into_iter().map(sibling).collect());
    }
    // What is left after taking away every file that uses none, or that none uses, is a circle.
    while let Some(leaf) = uses.iter().find(|(path, used)| {
        !used.iter().any(|other| uses.contains_key(other)) || !uses.values().any(|used| used.contains(*path))
    }) {
        uses.remove(&leaf.0.clone());
    }
    assert!(uses.is_empty(), "{:?}", uses.keys());
}
