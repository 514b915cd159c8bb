//! The user's project, whose lock file and patches decide which dependencies the kernels get.

use std::env;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::cargo;
use crate::error::Error;
use crate::files::parse;
use crate::invocation::Invocation;

/// A workspace, or a package that stands alone.
pub struct Project {
    /// The root `Cargo.toml`.
    pub(crate) manifest: PathBuf,
    /// The project's `Cargo.lock`. A package that is being installed may have none.
    pub(crate) lock: Option<PathBuf>,
}

impl Project {
    /// The project whose root is this manifest.
    pub fn at(manifest: &Path) -> Self {
        let lock = Some(manifest.with_file_name("Cargo.lock")).filter(|lock| lock.is_file());
        Self { manifest: manifest.into(), lock }
    }

    /// Finds the project that is building the kernel crate `name`. `own` is the kernel crate's manifest.
    pub(crate) fn building(name: &str, own: &Path, invocation: Option<&Invocation>) -> Result<Self, Error> {
        println!("cargo::rerun-if-env-changed=CUTEX_PROJECT_DIR");
        if let Some(folder) = env::var_os("CUTEX_PROJECT_DIR").filter(|folder| !folder.is_empty()) {
            let folder = PathBuf::from(folder);
            let project = folder.is_absolute().then(|| Self::locate(&Invocation::in_directory(&folder)));
            return project.flatten().filter(|project| project.locks(name)).ok_or_else(|| {
                Error(format!(
                    "CUTEX_PROJECT_DIR is {}, which is not the absolute path of a project whose Cargo.lock lists {name}",
                    folder.display()
                ))
            });
        }

        let is_detached = invocation.is_some_and(|invocation| invocation.is_detached);
        let named = invocation.filter(|invocation| !is_detached || invocation.manifest.is_some());
        if let Some(project) = named.and_then(Self::locate).filter(|found| is_detached || found.locks(name)) {
            return Ok(project);
        }

        // `cargo package` writes the first of these files, and `cargo vendor` the second.
        let marks = ["Cargo.toml.orig", ".cargo-checksum.json"];
        if !marks.iter().any(|mark| own.with_file_name(mark).exists()) {
            let alone = Invocation::in_directory(own.parent().unwrap_or(own));
            return Ok(Self::locate(&alone).unwrap_or_else(|| Self::at(own)));
        }
        if is_detached {
            return Ok(Self::at(own));
        }
        Err(Error(format!(
            "cannot tell which project depends on {name}, so its kernels would be built without that project's \
             Cargo.lock and patches. Add this to the project's .cargo/config.toml:\n\n    [env]\n    \
             CUTEX_PROJECT_DIR = {{ value = \".\", relative = true }}\n"
        )))
    }

    /// Asks Cargo for the project that a command works on.
    fn locate(invocation: &Invocation) -> Option<Self> {
        let mut locate = cargo::command(invocation);
        locate.args(["locate-project", "--workspace"]);
        if let Some(manifest) = &invocation.manifest {
            locate.arg("--manifest-path").arg(manifest);
        }
        let mut project = Self::at(Path::new(cargo::query_json(&mut locate)?["root"].as_str()?));

        let mut setting = cargo::command(invocation);
        setting.args([
            "-Zunstable-options",
            "config",
            "get",
            "resolver.lockfile-path",
            "--format=json-value",
        ]);
        if let Some(path) = cargo::query_json(&mut setting).as_ref().and_then(|value| value.as_str()) {
            // A relative path is relative to the folder whose configuration sets it, so try each ancestor.
            let mut candidates = invocation.directory.ancestors().map(|folder| folder.join(path));
            project.lock = candidates.find(|lock| lock.is_file()).or(project.lock);
        }
        Some(project)
    }

    /// Whether the lock file lists a package of this name.
    fn locks(&self, name: &str) -> bool {
        let lock = self.lock.as_deref().and_then(|lock| parse(lock).ok()).unwrap_or_default();
        let mut packages = lock.get("package").and_then(Value::as_array).into_iter().flatten();
        packages.any(|package| package.get("name").and_then(Value::as_str) == Some(name))
    }

    /// The manifest's `[patch]` and `[replace]` tables, with absolute paths.
    pub(crate) fn overrides(&self) -> Result<Table, Error> {
        let mut tables = parse(&self.manifest)?;
        tables.retain(|key, _| key == "patch" || key == "replace");
        make_paths_absolute(&mut tables, self.manifest.parent().unwrap_or(&self.manifest));
        Ok(tables)
    }
}

fn make_paths_absolute(table: &mut Table, root: &Path) {
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) => make_paths_absolute(inner, root),
            Value::String(path) if key == "path" => *path = root.join(&*path).to_string_lossy().into_owned(),
            _ => {}
        }
    }
}
