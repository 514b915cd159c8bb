//! `cutex new`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder. The package is named after it
    dir: PathBuf,
    /// Depend on the cutex checkout in this folder [default: the one that this program was built from, if it is
    /// still there, and otherwise the published crates]
    #[arg(long, value_name = "DIR")]
    cutex: Option<PathBuf>,
}

/// Each file's path and template. The templates are stored under other names, because Cargo does not package a folder
/// that contains a `Cargo.toml`.
const FILES: [(&str, &str); 8] = [
    ("Cargo.toml", include_str!("../starter/manifest.toml")),
    ("src/main.rs", include_str!("../starter/main.rs")),
    ("kernels/Cargo.toml", include_str!("../starter/kernels-manifest.toml")),
    ("kernels/build.rs", include_str!("../starter/kernels-build.rs")),
    ("kernels/src/lib.rs", include_str!("../starter/kernels-lib.rs")),
    (".cargo/config.toml", include_str!("../starter/config.toml")),
    (".cargo/no-toolkit/lib64/README", "This folder only has to exist: see ../../config.toml.\n"),
    (".gitignore", "/target\n/swirl.png\n"),
];

pub fn run(args: &Args) -> Result<String> {
    let (dir, shown) = (std::path::absolute(&args.dir)?, args.dir.display());
    // Only the last path component may be missing. Otherwise `typo/../old` would pass as a new folder, and the files
    // would be written into `old`.
    let in_parent = |error| {
        dir.parent()
            .zip(dir.file_name())
            .map_or(Err(error), |(parent, name)| Ok(fs::canonicalize(parent)?.join(name)))
    };
    let dir = fs::canonicalize(&dir)
        .or_else(in_parent)
        .with_context(|| format!("cannot find the folder that is to hold {shown}"))?;
    let vacant = fs::read_dir(&dir)
        .map_or(fs::symlink_metadata(&dir).is_err(), |mut entries| entries.next().is_none());
    ensure!(vacant, "{shown} exists, and is not an empty folder");
    let name =
        package_name(&dir.file_name().with_context(|| format!("{shown} has no name"))?.to_string_lossy());
    let checkout = match &args.cutex {
        Some(folder) => Some(
            checkout(folder).with_context(|| format!("{} is not a checkout of cutex", folder.display()))?,
        ),
        None => checkout(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")),
    };
    let dependencies =
        [("cutex", "host"), ("cutex-build", "crates/cutex-build"), ("cutex-device", "crates/cutex-device")]
            .map(|(package, folder)| {
                match &checkout {
                    // A JSON string is a TOML string.
                    Some(root) => format!(
                        "{package} = {{ path = {} }}",
                        serde_json::Value::from(root.join(folder).to_string_lossy())
                    ),
                    None => format!("{package} = \"{}\"", env!("CARGO_PKG_VERSION")),
                }
            });

    let existed = dir.exists();
    let written = FILES.iter().try_for_each(|(file, template)| {
        let path = dir.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&dir))?;
        fs::write(path, template.replace("{{name}}", &name).replace("{{cutex}}", &dependencies.join("\n")))
    });
    if written.is_err() {
        // The folder was empty, so removing it deletes only the partly written project.
        let _ = fs::remove_dir_all(&dir).and_then(|()| if existed { fs::create_dir(&dir) } else { Ok(()) });
    }
    written.with_context(|| format!("cannot write {shown}"))?;
    Ok(format!(
        "Wrote {shown}, whose kernel is in kernels/src/lib.rs. There, run\n\n    \
         cargo run --release                    # on the CPU\n    \
         cargo run --release --features cuda    # on the GPU, after `rustup component add rust-src`"
    ))
}

fn checkout(folder: &Path) -> Option<PathBuf> {
    fs::canonicalize(folder).ok().filter(|root| root.join("crates/cutex-device/Cargo.toml").is_file())
}

/// Derives a package name that Cargo accepts and that does not clash with the starter's dependencies.
fn package_name(folder: &str) -> String {
    const TAKEN: [&str; 9] =
        ["cutex", "kernels", "png", "build", "deps", "examples", "incremental", "test", "core"];
    let name: String =
        folder.chars().map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect();
    let usable = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !TAKEN.contains(&name.as_str())
        && !name.starts_with("cutex-");
    if usable { name } else { format!("my-{name}") }
}
