//! `cargo xtask api`: maintains the listings in `api/` of the public API that a release must keep.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, bail};

use crate::shell::{Run, metadata, root, unstable_cargo, unstable_target};
use crate::test::{FEATURES, PACKAGES};
use crate::tools::cargo_with_ptx;

/// The crates that have a listing. The last three are internal: they list only the items that the others re-export.
const LIBRARIES: [&str; 9] = [
    "cutex",
    "cutex-build",
    "cutex-data",
    "cutex-device",
    "cutex-io",
    "cutex-ops",
    "cutex-kernels",
    "cutex-macros",
    "cutex-model",
];
/// Impls that are left out of the listings, because they are unstable or follow from private fields that may change.
/// `#[repr]` layouts are not part of the stable API either.
const UNPROMISED: [&str; 5] =
    ["::Freeze for", "::Unpin for", "::UnsafeUnpin for", "UnwindSafe for", "::StructuralPartialEq for"];

/// Regenerates the libraries' listings, and runs the CLI's test that regenerates the listing of its flags.
pub fn renew() -> Result<()> {
    for (package, listing) in listings()? {
        fs::write(root().join(format!("api/{package}.txt")), listing)?;
    }
    cargo_with_ptx(&format!("test {PACKAGES} {FEATURES} --lib listing"))?.env("CUTEX_API", "overwrite").run()
}

/// Fails if a library differs from its listing.
pub fn check() -> Result<()> {
    let mut changes = String::new();
    for (package, listing) in listings()? {
        let file = format!("api/{package}.txt");
        let committed = fs::read_to_string(root().join(&file)).unwrap_or_default();
        for (sign, lines, others) in [('-', &committed, &listing), ('+', &listing, &committed)] {
            // Methods of different impls may produce identical lines, so duplicates are counted.
            let mut others: Vec<_> = others.lines().collect();
            for line in lines.lines() {
                match others.iter().position(|other| *other == line) {
                    Some(index) => drop(others.remove(index)),
                    None => writeln!(changes, "{file}: {sign} {line}")?,
                }
            }
        }
    }
    if !changes.is_empty() {
        bail!(
            "the public API has changed:\n{changes}Nothing that was released may go. If this only adds or moves, run `cargo xtask api`"
        );
    }
    Ok(())
}

fn listings() -> Result<Vec<(&'static str, String)>> {
    unstable_cargo("doc --lib --no-deps --all-features")
        .args(LIBRARIES.iter().flat_map(|package| ["--package", package]))
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format json")
        .run()?;
    let metadata = metadata()?;
    let listing = |package: &'static str| -> Result<_> {
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let manifest = packages.find(|manifest| manifest["name"] == package).context(package)?;
        let features = manifest["features"].as_object().into_iter().flatten();
        let json = unstable_target().join(format!("doc/{}.json", package.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        let items = api
            .items()
            .map(|item| format!("{item}\n").replace("#[repr(C)] ", "").replace("#[repr(u32)] ", ""));
        let items = items.filter(|item| !UNPROMISED.iter().any(|name| item.contains(name)));
        Ok((package, features.map(|(name, _)| format!("feature {name}\n")).chain(items).collect()))
    };
    LIBRARIES.into_iter().map(listing).collect()
}
