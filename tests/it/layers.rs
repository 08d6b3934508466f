//! Holds the source to the map in docs/architecture.md.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repo;

struct Crate {
    /// Of its table in the map.
    heading: &'static str,
    root: &'static str,
}

const CORE: Crate = Crate { heading: "### The core\n", root: "crates/core/src" };
const PROGRAM: Crate = Crate { heading: "### The program\n", root: "src" };

/// One file, without its comments and tests.
struct Source {
    path: PathBuf,
    /// From the crate's root, such as `["store", "migrations"]`.
    module: Vec<String>,
    code: String,
}

impl Crate {
    /// The modules in its table, from the top.
    fn mapped(&self) -> Vec<String> {
        let map = fs::read_to_string(repo("docs/architecture.md")).unwrap();
        let (_, section) = map.split_once(self.heading).expect("the map has a table for each crate");
        let rows = section.lines().take_while(|line| !line.starts_with('#'));
        rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
    }

    fn sources(&self) -> Vec<Source> {
        let mut sources = Vec::new();
        read_module(&repo(self.root), "lib.rs", Vec::new(), &mut sources);
        sources
    }
}

/// Reads a file, and those of the modules that it declares outside tests.
fn read_module(root: &Path, file: &str, module: Vec<String>, sources: &mut Vec<Source>) {
    let path = root.join(file);
    let text = fs::read_to_string(&path).unwrap();
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines: Vec<&str> = before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut previous = "";
    for &line in &lines {
        if let Some(name) = declared_module(line).filter(|_| previous != "#[cfg(test)]") {
            let child = [module.as_slice(), &[name.to_owned()]].concat();
            let stem = child.join("/");
            let ending = if root.join(&stem).join("mod.rs").exists() { "/mod.rs" } else { ".rs" };
            read_module(root, &format!("{stem}{ending}"), child, sources);
        }
        previous = line;
    }
    sources.push(Source { path, module, code: lines.join("\n") });
}

fn declared_module(line: &str) -> Option<&str> {
    let (visibility, name) = line.strip_suffix(';')?.split_once("mod ")?;
    (visibility.is_empty() || visibility.starts_with("pub")).then_some(name)
}

/// The names that follow `prefix` in paths: `a` and `d` for `prefix{a::{b, c}, d}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        if !rest.starts_with('{') {
            names.insert(first_word(rest));
            continue;
        }
        let mut depth = 0;
        for (index, character) in rest.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 1 && matches!(character, '{' | ',') {
                names.insert(first_word(&rest[index + 1..]));
            }
        }
    }
    names
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

#[test]
fn the_map_lists_every_module_once() {
    for one in [CORE, PROGRAM] {
        let top_level = one.sources().into_iter().filter(|source| source.module.len() == 1);
        let mut declared: Vec<String> = top_level.flat_map(|source| source.module).collect();
        let mut mapped = one.mapped();
        declared.sort();
        mapped.sort();
        assert_eq!(declared, mapped, "the modules of {}", one.root);
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    for one in [CORE, PROGRAM] {
        let mapped = one.mapped();
        for Source { path, module, code } in one.sources() {
            let Some(own) = module.first() else { continue };
            let mut imported = names_after(&code, "crate::");
            imported.extend(names_after(&code, &"super::".repeat(module.len())));
            for below in mapped.iter().skip_while(|name| *name != own).skip(1) {
                assert!(!imported.contains(below.as_str()), "{} imports {below}", path.display());
            }
        }
    }
}

#[test]
fn only_the_store_holds_sql() {
    for Source { path, module, code } in [CORE, PROGRAM].iter().flat_map(Crate::sources) {
        let is_store = module.first().is_some_and(|name| name == "store");
        assert!(is_store || !code.contains("sqlx"), "{} uses sqlx", path.display());
    }
}

/// Its manifest keeps out the impure crates, but not these parts of std and jiff.
#[test]
fn the_core_uses_no_files_sockets_or_clock() {
    for Source { path, code, .. } in CORE.sources() {
        let of_std = names_after(&code, "std::");
        for module in ["fs", "net"] {
            assert!(!of_std.contains(module), "{} uses std::{module}", path.display());
        }
        for clock in ["::now(", "::now)", "SystemTime", "TimeZone::system"] {
            assert!(!code.contains(clock), "{} uses {clock}", path.display());
        }
    }
}
