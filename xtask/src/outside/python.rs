//! Installs the Python package into new virtual environments: as a wheel, and from a git URL.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Outside;
use crate::shell::{Run, root};

impl Outside {
    pub(super) fn check_python(&self, repository: &Path) -> Result<()> {
        let wheels = self.folder.join("wheels");
        self.create_environment("wheel")?;
        self.pip("wheel", "wheel --no-deps --wheel-dir").arg(&wheels).arg(repository).run()?;
        let wheel = fs::read_dir(wheels)?.next().context("pip built no wheel")??.path();
        ensure!(wheel.to_string_lossy().contains("-abi3-"), "{} is not an abi3 wheel", wheel.display());
        self.install_and_use("wheel", wheel.as_ref())?;

        self.create_environment("git")?;
        let url = format!("git+file://{}", repository.display()).replace(' ', "%20");
        self.install_and_use("git", url.as_ref())
    }

    fn create_environment(&self, name: &str) -> Result<()> {
        Command::new("python3").args(["-m", "venv"]).arg(self.folder.join(name)).run()
    }

    fn python(&self, environment: &str) -> Command {
        let mut python = Command::new(self.folder.join(environment).join("bin/python"));
        python.current_dir(&self.folder).env_remove("PYTHONPATH");
        python
    }

    /// A pip command that builds with the same settings as the earlier build of the CLI, so that Cargo reuses their
    /// common dependencies.
    fn pip(&self, environment: &str, words: &str) -> Command {
        let mut pip = self.python(environment);
        pip.args(["-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"])
            .args(words.split(' '))
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .env("MATURIN_PEP517_ARGS", "--profile dev")
            .env_remove("CUDA_LIBRARY_PATH");
        pip
    }

    fn install_and_use(&self, environment: &str, package: &OsStr) -> Result<()> {
        self.pip(environment, "install").arg(package).run()?;
        let arguments = ["tests/python/installed.py", "assets/sample.png"].map(|path| root().join(path));
        self.python(environment).args(arguments).run()
    }
}
