//! The source keeps its shape: imports point one way, and only `platform` knows the system.

use std::path::{Path, PathBuf};

use crate::common::repository;

fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(std::fs::read_to_string(path).map(|text| (path.to_owned(), text))),
    }
}

/// The modules that `crate::a::…` and `crate::{a, b}` name.
fn used_in(text: &str) -> Vec<&str> {
    let word = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let named = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => {
            list.split_once('}').unwrap().0.split(',').map(|it| word(it.trim())).collect()
        }
        None => vec![word(rest)],
    });
    named.collect()
}

#[test]
fn each_module_uses_only_those_above_it_and_only_platform_knows_the_system() {
    let source = repository().join("src");
    let library = std::fs::read_to_string(source.join("lib.rs")).unwrap();
    let order: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(order.len() > 20);
    for (index, module) in order.iter().enumerate() {
        let files =
            [sources(&source.join(module)), sources(&source.join(format!("{module}.rs")))].concat();
        assert!(!files.is_empty(), "{module}");
        for (path, text) in files {
            let product = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            let is_below = |used: &&str| *used != "testing" && order[index + 1..].contains(used);
            assert_eq!(used_in(product).into_iter().find(is_below), None, "{}", path.display());
            let knows_system = ["target_os", "cfg(unix)", "cfg(windows)", "unsafe "]
                .iter()
                .any(|it| product.contains(it));
            assert!(*module == "platform" || !knows_system, "{}", path.display());
        }
    }
}

#[test]
fn platform_does_not_know_the_keymap() {
    for (path, text) in sources(&repository().join("src/platform")) {
        assert!(!used_in(&text).contains(&"keymap"), "{}", path.display());
    }
}

/// The siblings that a file names through `super::`.
fn siblings_used_by(path: &Path) -> Vec<PathBuf> {
    let file = if path.is_dir() { path.join("mod.rs") } else { path.with_extension("rs") };
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let product = text.split("#[cfg(test)]\nmod tests").next().unwrap().replace("crate::", "");
    let product = product.replace("super::", "crate::");
    let names = used_in(&product).into_iter().filter(|it| it.starts_with(char::is_lowercase));
    names.map(|name| path.with_file_name(name)).collect()
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    fn visit(chain: &mut Vec<PathBuf>) -> usize {
        let mut longest = chain.len();
        for next in siblings_used_by(chain.last().unwrap()) {
            assert!(!chain.contains(&next), "{chain:?} leads back to {next:?}");
            chain.push(next);
            longest = longest.max(visit(chain));
            chain.pop();
        }
        longest
    }
    let files = sources(&repository().join("src"));
    let longest = files.iter().map(|(path, _)| visit(&mut vec![path.with_extension("")])).max();
    assert!(longest > Some(3), "the imports were not found");
}
