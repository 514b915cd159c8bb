//! `cargo xtask outside`: cutex as its users get it, away from this checkout's configuration.

mod build_script;
mod cargo_settings;
mod python;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::bundle::Bundle;
use crate::shell::{Run, cargo, root, target};
use crate::tools::cargo_with_ptx;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PACKAGES: [&str; 11] = [
    "cutex",
    "cutex-build",
    "cutex-cli",
    "cutex-data",
    "cutex-device",
    "cutex-io",
    "cutex-kernels",
    "cutex-macros",
    "cutex-model",
    "cutex-ops",
    "cutex-rust-src",
];

pub fn run(also_with: Option<&Path>) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("cutex outside ").tempdir()?;
    let outside =
        Outside { folder: scratch.path().into(), target: target().join("outside"), toolchain: None };
    let repository = outside.repository()?;
    let program = outside.install(&repository)?;
    outside.check_python(&repository)?;
    let starter = outside.starter(&program)?;
    starter.check_build_script()?;
    outside.check_cargo_settings()?;

    let bundle = Bundle::new("starter")?;
    bundle.add(starter.target.join("debug/starter"), "starter")?;
    if let Some(toolchain) = also_with {
        let other =
            Outside { toolchain: Some(toolchain.into()), target: target().join("outside-other"), ..starter };
        other.cargo("run --features cuda")?.run()?;
        bundle.add(other.target.join("debug/starter"), "starter-other-toolchain")?;
    }
    println!("all is well outside the checkout; {} has the starter, to run on a GPU", bundle.0.display());
    Ok(())
}

struct Outside {
    folder: PathBuf,
    target: PathBuf,
    toolchain: Option<PathBuf>,
}

impl Outside {
    fn cargo(&self, words: &str) -> Result<Command> {
        let mut command = cargo_with_ptx(words)?;
        if let Some(bin) = &self.toolchain {
            let path = env::join_paths(
                [bin.clone()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
            )?;
            command = Command::new(bin.join("cargo"));
            command
                .args(words.split_whitespace())
                .env("PATH", path)
                .env_remove("CARGO")
                .env_remove("CUTEX_RUST_SRC");
        }
        command
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &self.target)
            .env_remove("CUDA_LIBRARY_PATH")
            .env_remove("CUTEX_BUILD_DIR");
        Ok(command)
    }

    /// The last commit, as a repository of its own: Cargo cannot install from a shallow clone.
    fn repository(&self) -> Result<PathBuf> {
        let (archive, source) = (self.folder.join("source.tar"), self.folder.join("source"));
        Command::new("git").current_dir(root()).args(["archive", "HEAD", "--output"]).arg(&archive).run()?;
        fs::create_dir(&source)?;
        Command::new("tar").current_dir(&source).arg("-xf").arg(&archive).run()?;
        let commit =
            "-c user.name=cutex -c user.email=cutex@invalid commit --quiet --no-gpg-sign --message cutex";
        for words in ["init --quiet", "add --all --force", commit] {
            Command::new("git").current_dir(&source).args(words.split(' ')).run()?;
        }
        Ok(source)
    }

    /// Installs the committed `cutex` from a git URL, without and then with the `cuda` feature.
    fn install(&self, repository: &Path) -> Result<PathBuf> {
        let program = self.folder.join("bin/cutex");
        // Cargo takes what it once built from git for unchanged, so an earlier run's crates must go.
        let fingerprints =
            fs::read_dir(self.target.join("debug/.fingerprint")).into_iter().flatten().flatten();
        for stale in fingerprints.filter(|entry| entry.file_name().to_string_lossy().starts_with("cutex")) {
            fs::remove_dir_all(stale.path())?;
        }
        for features in ["", "cuda"] {
            let mut install = self.cargo("install --locked --debug --force cutex-cli --root . --features")?;
            // As a debug build of a program that depends on cutex has it. It is also the quickest to compile.
            install.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
            install.arg(features).arg("--git").arg(format!("file://{}", repository.display()));
            if !features.is_empty() {
                // The README's one line of set-up.
                install.env("CUDA_LIBRARY_PATH", "/usr");
            }
            install.run()?;
            let has_ptx = String::from_utf8_lossy(&fs::read(&program)?).contains(".entry cutex_kernels");
            ensure!(has_ptx == (features == "cuda"), "a program has PTX just if it is built for the GPU");
            let picture = self.folder.join(format!("rotated-{features}.png"));
            Command::new(&program)
                .arg("warp")
                .arg(root().join("assets/sample.png"))
                .args(["--rotate", "30", "-o"])
                .arg(&picture)
                .run()?;
            ensure!(fs::metadata(picture)?.len() > 10_000, "the warped picture is all but empty");
        }
        Ok(program)
    }

    /// Writes the starter, points it at the packaged crates, and runs it on the CPU.
    fn starter(&self, program: &Path) -> Result<Self> {
        cargo("package --no-verify --allow-dirty")
            .args(PACKAGES.iter().flat_map(|package| ["--package", package]))
            .run()?;
        let mut patches = String::from("\n[patch.crates-io]\n");
        for package in PACKAGES {
            Command::new("tar")
                .current_dir(&self.folder)
                .arg("-xzmf")
                .arg(target().join(format!("package/{package}-{VERSION}.crate")))
                .run()?;
            if !["cutex-cli", "cutex-data", "cutex-io", "cutex-ops"].contains(&package) {
                patches += &format!("{package} = {{ path = \"../{package}-{VERSION}\" }}\n");
            }
        }
        let starter =
            Self { folder: self.folder.join("starter"), target: self.target.clone(), toolchain: None };
        Command::new(program).arg("new").arg(&starter.folder).run()?;
        let manifest = starter.folder.join("Cargo.toml");
        let by_version = |line: &str| match line.split_once(" = { path = \"/") {
            Some((package, _)) => format!("{package} = \"{VERSION}\"\n"),
            None => format!("{line}\n"),
        };
        fs::write(
            &manifest,
            fs::read_to_string(&manifest)?.lines().map(by_version).collect::<String>() + &patches,
        )?;
        // A build for the CPU must not so much as look for the compiler's sources.
        starter.cargo("run")?.env("CUTEX_RUST_SRC", "/nowhere").run()?;
        ensure!(
            fs::metadata(starter.folder.join("swirl.png"))?.len() > 10_000,
            "the starter's picture is all but empty"
        );
        Ok(starter)
    }
}
