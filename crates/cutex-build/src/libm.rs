//! Patches the `libm` crate to use the GPU's instructions.
//!
//! `no_std` crates such as `glam` get their square roots from `libm`, which computes them in software on a target that
//! it does not know. The GPU build therefore uses a copy of the project's own `libm` in which such functions compile to
//! instructions. Only functions with exactly one correct result are replaced, so kernels stay bit-identical to the CPU.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::{Table, toml};

use crate::cargo::{Package, text};
use crate::error::{Context, Error};
use crate::files::{copy, parse, read, write};

/// Each function's name for `f64`, its name in `core`, and its parameters.
const EXACT: [(&str, &str, &[&str]); 5] = [
    ("sqrt", "sqrt", &["x"]),
    ("floor", "floor", &["x"]),
    ("ceil", "ceil", &["x"]),
    ("trunc", "trunc", &["x"]),
    ("fma", "mul_add", &["x", "y", "z"]),
];

/// Writes the patched copy under `parent`, and returns its folder. `metadata` is the output of `cargo metadata`.
/// Returns `None` if it lists no `libm` 0.2.
pub fn with_instructions(metadata: &Value, parent: &Path) -> Result<Option<PathBuf>, Error> {
    let is_wanted = |package: &&Value| {
        package["name"]
            .as_str()
            .zip(package["version"].as_str())
            .is_some_and(|(name, version)| is_libm(name, version))
    };
    let package = metadata["packages"].as_array().into_iter().flatten().find(is_wanted);
    let Some(original) = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent())
    else {
        return Ok(None);
    };
    let (folder, root) = (parent.join("libm"), original.join("src/lib.rs"));
    copy_folder(original, &folder, &root)?;

    // `libm` exports its functions through a glob import, so the definitions appended here shadow them.
    let mut source = format!("#![feature(core_float_math)]\n#![allow(warnings)]\n{}", read(&root)?);
    for (name, in_core, parameters) in EXACT {
        for (suffix, ty) in [("f", "f32"), ("", "f64")] {
            let declared: Vec<_> = parameters.iter().map(|parameter| format!("{parameter}: {ty}")).collect();
            let (declared, passed) = (declared.join(", "), parameters.join(", "));
            // Writing to a string cannot fail.
            let _ = writeln!(
                source,
                "#[inline] pub fn {name}{suffix}({declared}) -> {ty} {{ core::{ty}::math::{in_core}({passed}) }}"
            );
        }
    }
    write(&folder.join("src/lib.rs"), source)?;
    Ok(Some(folder))
}

/// Patches `libm` 0.2 with the copy in `folder`. The lock file is edited to match, so Cargo need not query a registry.
pub fn patch(package: &mut Package<'_>, folder: &Path) -> Result<(), Error> {
    let patches = ["patch", "crates-io"].into_iter().try_fold(&mut package.tables, |table, key| {
        table.entry(key).or_insert(Table::new().into()).as_table_mut()
    });
    let path = text(folder);
    patches.map(|patches| patches.insert("libm".into(), toml! { path = path }.into()));

    let file = package.folder.join("Cargo.lock");
    let mut lock = parse(&file)?;
    let entries = lock.get_mut("package").and_then(toml::Value::as_array_mut).into_iter().flatten();
    for entry in entries.filter_map(toml::Value::as_table_mut) {
        let field = |key: &str| entry.get(key).and_then(toml::Value::as_str).unwrap_or_default();
        if is_libm(field("name"), field("version")) {
            entry.retain(|key, _| key != "source" && key != "checksum");
        }
    }
    write(&file, lock.to_string())
}

fn is_libm(name: &str, version: &str) -> bool {
    name == "libm" && version.starts_with("0.2.")
}

fn copy_folder(from: &Path, to: &Path, except: &Path) -> Result<(), Error> {
    let listing = fs::read_dir(from).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    for entry in listing.context(format_args!("list {}", from.display()))? {
        let (path, name) = (entry.path(), entry.file_name());
        if path.is_dir() && name != "target" && name != ".git" {
            copy_folder(&path, &to.join(name), except)?;
        } else if path.is_file() && path != except {
            copy(&path, &to.join(name))?;
        }
    }
    Ok(())
}
