//! Builds kernels under unusual Cargo settings: the new build-directory layout, a fixed `build.build-dir`, and
//! vendoring.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Outside, VERSION};
use crate::shell::Run;

/// The numbers that the kernel writes with each version of the crate that it calls.
const LOCKED: &str = "111222333";
const NEWER: &str = "444555666";
const PATCHED: &str = "777888999";

const KERNEL: &str = "#![no_std]\nuse cutex_device::*;\nmodule!();\n#[kernel]\n\
                      pub fn mark(at: Thread1d, out: Out1d<u32>) { out.set(at, cutex_probe_helper::NUMBER); }\n";

/// Writes a package. Its empty `.cargo-checksum.json` makes it valid in a folder of vendored crates.
fn write_package(
    folder: &Path,
    [name, version]: [&str; 2],
    tables: &str,
    files: &[(&str, &str)],
) -> Result<()> {
    let manifest =
        format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\nedition = \"2024\"\n{tables}");
    fs::create_dir_all(folder.join("src"))?;
    for (file, text) in
        [("Cargo.toml", manifest.as_str()), (".cargo-checksum.json", "{\"files\":{}}")].iter().chain(files)
    {
        fs::write(folder.join(file), text)?;
    }
    Ok(())
}

fn write_helper(folder: &Path, version: &str, number: &str) -> Result<()> {
    let source = format!("#![no_std]\npub const NUMBER: u32 = {number};\n");
    write_package(folder, ["cutex-probe-helper", version], "", &[("src/lib.rs", &source)])
}

impl Outside {
    /// Builds and runs a program that prints the PTX of a vendored kernel crate, offline and with an empty
    /// `CARGO_HOME`.
    pub(super) fn check_cargo_settings(&self) -> Result<()> {
        let app =
            Self { folder: self.folder.join("app"), target: self.folder.join("app-target"), toolchain: None };
        let (vendor, lock) = (app.folder.join("vendor"), app.folder.join("Cargo.lock"));
        let patches: String =
            ["cutex-build", "cutex-device", "cutex-macros", "cutex-model", "cutex-rust-src"]
                .map(|package| format!("{package}.path = \"../{package}-{VERSION}\"\n"))
                .concat();
        let write_app = |dependency: &str, patch: &str| {
            let tables = format!(
                "[dependencies]\ncutex-device = {{ version = \"*\", features = [\"ptx\"] }}\n{dependency}\n\
                 [patch.crates-io]\n{patches}{patch}"
            );
            let main = "fn main() { print!(\"{}\", cutex_probe_kernels::MODULE.ptx()); }";
            write_package(&app.folder, ["app", "0.1.0"], &tables, &[("src/main.rs", main)])
        };
        write_app("cutex-build = \"*\"", "")?;
        let sources = app.cargo("vendor")?.output()?;
        ensure!(
            sources.status.success(),
            "cargo vendor failed:\n{}",
            String::from_utf8_lossy(&sources.stderr)
        );
        fs::create_dir(app.folder.join(".cargo"))?;
        let build_dir = serde_json::Value::from(self.folder.join("app-build").to_string_lossy());
        let config = format!("build.build-dir = {build_dir}\n{}", String::from_utf8(sources.stdout)?);
        fs::write(app.folder.join(".cargo/config.toml"), config)?;

        let tables = "[dependencies]\ncutex-device = \"*\"\ncutex-probe-helper = \"1\"\n[build-dependencies]\ncutex-build = \"*\"\n";
        let files = [("src/lib.rs", KERNEL), ("build.rs", "fn main() { cutex_build::embed() }")];
        write_package(&vendor.join("kernels"), ["cutex-probe-kernels", "1.0.0"], tables, &files)?;
        write_helper(&vendor.join("helper"), "1.0.0", LOCKED)?;
        let dependency = "cutex-probe-kernels = \"1\"";
        write_app(dependency, "")?;
        let offline = |words: &str| -> Result<Command> {
            let mut cargo = app.cargo(words)?;
            cargo.arg("--offline").env("CARGO_HOME", self.folder.join("empty-home"));
            Ok(cargo)
        };
        offline("generate-lockfile")?.run()?;
        write_helper(&vendor.join("helper-newer"), "1.1.0", NEWER)?;

        let locked = fs::read(&lock)?;
        let ptx = offline("run --locked --release")?.read()?;
        ensure!(
            ptx.contains(LOCKED) && fs::read(&lock)? == locked,
            "the kernels ignored or changed the lock file"
        );

        write_helper(&app.folder.join("patched"), "1.0.0", PATCHED)?;
        write_app(dependency, "cutex-probe-helper.path = \"patched\"\n")?;
        ensure!(offline("run --release")?.read()?.contains(PATCHED), "the kernels ignored a patch");

        let output = offline("build --release")?.env("CUTEX_PROJECT_DIR", &self.folder).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(said.contains("Cargo.lock lists cutex-probe-kernels"), "a wrong project was taken:\n{said}");

        // Test Cargo's new build-directory layout, which is the only one from Cargo 1.100 on.
        let mut run = offline("run")?;
        run.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        ensure!(run.read()?.contains(PATCHED), "the kernels did not build in Cargo's new layout");
        Ok(())
    }
}
