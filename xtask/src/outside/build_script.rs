//! Checks when the starter's kernels are rebuilt, and what a failed build reports.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::Outside;
use crate::shell::Run;

impl Outside {
    /// Builds with the `cuda` feature, and returns whether that succeeded and Cargo's standard error.
    fn build(&self) -> Result<(bool, String)> {
        let output = self.cargo("build --features cuda")?.output()?;
        Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    /// Checks that a missing `rust-src` is reported before cutex or the bulk of its dependencies is compiled.
    fn check_missing_sources(&self) -> Result<()> {
        let (mut build, fresh) = (self.cargo("build --features cuda --jobs 1")?, tempfile::tempdir()?);
        let output =
            build.env("CUTEX_RUST_SRC", "/nowhere").env("CARGO_TARGET_DIR", fresh.path()).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let is_early = !said.contains("Compiling cutex-device") && !said.contains("Compiling cust");
        ensure!(
            said.contains("CUTEX_RUST_SRC is /nowhere") && is_early,
            "rust-src was not missed at once:\n{said}"
        );
        Ok(())
    }

    /// Checks that the PTX is rebuilt when the kernels' sources or dependencies change, and only then.
    pub(super) fn check_build_script(&self) -> Result<()> {
        let embeds = |text: &str| -> Result<bool> {
            Ok(String::from_utf8_lossy(&fs::read(self.target.join("debug/starter"))?).contains(text))
        };
        let append = |file: &str, text: &str| -> Result<String> {
            let before = fs::read_to_string(self.folder.join(file)).context(file.to_owned())?;
            fs::write(self.folder.join(file), before.clone() + text)?;
            Ok(before)
        };
        self.check_missing_sources()?;
        self.cargo("run --features cuda")?.run()?;
        ensure!(embeds(".entry starter_kernels__lib__swirl(")?, "the starter has no PTX");
        ensure!(!self.build()?.1.contains("Compiling"), "a second build compiled again");
        append("src/main.rs", "// A change to the host alone.\n")?;
        ensure!(!self.build()?.1.contains("starter-kernels"), "a change to the host rebuilt the kernels");

        // A kernel in a module of its own, which calls another crate.
        self.cargo("new --quiet --lib --vcs none helper")?.run()?;
        self.cargo("add --quiet --package starter-kernels --path helper")?.run()?;
        append("kernels/src/lib.rs", "\npub mod extra;\n")?;
        let kernel = "use cutex_device::*;\n#[kernel]\npub fn swirl(at: Thread1d, out: Out1d<u32>) { out.set(at, helper::magic()); }\n";
        fs::write(self.folder.join("kernels/src/extra.rs"), kernel)?;
        for magic in ["123454321", "987656789"] {
            fs::write(
                self.folder.join("helper/src/lib.rs"),
                format!("#![no_std]\npub fn magic() -> u32 {{ {magic} }}\n"),
            )?;
            let (built, said) = self.build()?;
            ensure!(built && embeds(&format!(", {magic};"))?, "the PTX did not follow a dependency:\n{said}");
        }

        let before =
            append("kernels/src/extra.rs", "#[cfg(target_arch = \"nvptx64\")]\nconst WRONG: u32 = 0.5;\n")?;
        let (built, said) = self.build()?;
        ensure!(
            !built && said.contains("error[E0308]") && said.contains("extra.rs:5"),
            "rustc's diagnostic did not come through:\n{said}"
        );
        fs::write(self.folder.join("kernels/src/extra.rs"), before)?;

        self.cargo("clippy --workspace --features cuda -- --deny warnings")?.run()?;
        self.cargo("doc --workspace --no-deps --features cuda")?.run()?;
        self.cargo("build --features cuda")?.run()
    }
}
