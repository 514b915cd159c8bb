//! The Cargo command that the user ran.
//!
//! Cargo tells a build script nothing about the project that it is building, its configuration, or flags such as
//! `--offline`. On Linux, these can be read from the parent process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The Cargo options that take a value, and that either may precede the subcommand or are used here.
const WITH_VALUE: [&str; 7] = ["--manifest-path", "-m", "--path", "--config", "--color", "-C", "-Z"];

/// The parts of the user's Cargo command that the GPU build inherits.
#[derive(Debug, Default, PartialEq)]
pub struct Invocation {
    /// The working directory, from which Cargo finds its configuration.
    pub directory: PathBuf,
    /// The manifest that the command names, if it names one.
    pub manifest: Option<PathBuf>,
    /// Whether the command builds a package independently of the project in the working directory, as `cargo install`
    /// does.
    pub is_detached: bool,
    /// The `--offline` and `--config` flags.
    pub flags: Vec<OsString>,
}

impl Invocation {
    /// An invocation in `directory` with no flags.
    pub fn in_directory(directory: &Path) -> Self {
        Self { directory: directory.into(), ..Self::default() }
    }

    /// The Cargo command that started this build script, if the operating system exposes it.
    #[cfg(target_os = "linux")]
    pub(crate) fn of_parent() -> Option<Self> {
        use std::fs;
        use std::os::unix::ffi::OsStringExt;

        let process = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
        let line = fs::read(process.join("cmdline")).ok()?;
        let words = line.split(|&byte| byte == 0).skip(1).map(|word| OsString::from_vec(word.into()));
        Some(Self::parse(&fs::read_link(process.join("cwd")).ok()?, words))
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn of_parent() -> Option<Self> {
        None
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    fn parse(directory: &Path, words: impl Iterator<Item = OsString>) -> Self {
        let mut invocation = Self::in_directory(directory);
        let mut words = words.take_while(|word| word != "--");
        let mut subcommand = None;
        while let Some(word) = words.next() {
            let word = word.to_string_lossy().into_owned();
            let (name, value) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value.into())),
                None if WITH_VALUE.contains(&word.as_str()) => (word.as_str(), words.next()),
                None => (word.as_str(), None),
            };
            match (name, value) {
                ("--manifest-path" | "-m", Some(path)) => invocation.manifest = Some(directory.join(path)),
                ("--path", Some(path)) => invocation.manifest = Some(directory.join(path).join("Cargo.toml")),
                ("--config", Some(setting)) => invocation.flags.extend(["--config".into(), setting]),
                ("--offline" | "--frozen", _) => invocation.flags = offline(invocation.flags),
                _ if !name.starts_with(['-', '+']) => _ = subcommand.get_or_insert(name.to_owned()),
                _ => {}
            }
        }
        invocation.is_detached = matches!(subcommand.as_deref(), Some("install" | "package" | "publish"));
        invocation
    }
}

/// Adds `--offline` unless it is present, because Cargo rejects a repeated flag.
fn offline(mut flags: Vec<OsString>) -> Vec<OsString> {
    if !flags.contains(&"--offline".into()) {
        flags.push("--offline".into());
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(Path::new("/work"), line.split(' ').map(OsString::from))
    }

    #[test]
    fn the_project_and_the_flags_are_taken_over() {
        let found = parse("--config a=1 run --frozen --offline --config=b.c=2 -m app/Cargo.toml -- --path x");
        assert_eq!(found.manifest, Some("/work/app/Cargo.toml".into()));
        assert_eq!(found.flags, ["--config", "a=1", "--offline", "--config", "b.c=2"]);
        assert!(!found.is_detached);
    }

    #[test]
    fn only_the_subcommand_says_that_a_package_is_installed() {
        let found = parse("--color always install --path=/tool");
        assert_eq!((found.is_detached, found.manifest), (true, Some("/tool/Cargo.toml".into())));
        assert_eq!(parse("run --bin install"), Invocation::in_directory(Path::new("/work")));
    }
}
