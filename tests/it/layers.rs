//! Holds the source to the map in docs/architecture.md.

use std::path::{Path, PathBuf};

use crate::support::repo;

fn files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(
            Some(path.to_owned())
                .filter(|path| path.exists() && path.extension().is_some_and(|end| end == "rs")),
        ),
    }
}

#[test]
fn imports_run_one_way_and_the_core_is_pure() {
    let map = std::fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let listed = |text: &str| -> Vec<String> {
        let first_cells = text.lines().filter_map(|line| line.strip_prefix("| `")?.split(" |").next());
        first_cells.flat_map(|cell| cell.split(", ")).map(|name| name.trim_matches('`').to_owned()).collect()
    };
    let (modules, pure) = (listed(&map), listed(map.split("**The rest**").next().unwrap()).len());
    assert_eq!(
        modules.len(),
        std::fs::read_to_string(repo("src/lib.rs")).unwrap().matches("pub mod ").count()
    );
    for (rank, module) in modules.iter().enumerate() {
        let own =
            [files(&repo(&format!("src/{module}"))), files(&repo(&format!("src/{module}.rs")))].concat();
        assert!(!own.is_empty(), "there is no module {module}");
        for file in own.iter().filter(|file| !file.ends_with("tests.rs")) {
            let text = std::fs::read_to_string(file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let grouped =
                code.split("crate::{").skip(1).flat_map(|rest| rest.split('}').next().unwrap().split(','));
            for used in code.split("crate::").skip(1).chain(grouped) {
                let name =
                    used.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(!modules[rank + 1..].iter().any(|later| later == name), "{file:?} imports {name}");
            }
            let impure =
                ["tokio::", "std::fs", "std::net", "::now()"].into_iter().find(|sign| code.contains(sign));
            assert!(rank >= pure || impure.is_none(), "{file:?} uses {impure:?}");
            assert!(module == "store" || !code.contains("sqlx"), "{file:?} holds SQL");
        }
    }
}
