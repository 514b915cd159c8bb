//! The files that a folder, a pattern or a list of paths stands for, grouped into series by their names.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::name::words;
use crate::error::{refuse, require};
use crate::formats::role::Role;

/// The words by which beamlines and scanners name their flat and dark frames. The first list that a name matches counts.
const ROLE_WORDS: [(Option<Role>, &[&str]); 4] = [
    // These are statistics of the frames.
    (None, &["std", "stddev", "var", "variance", "sigma", "mask"]),
    (Some(Role::Dark), &["dark", "darkfield", "darkend", "drk"]),
    (
        Some(Role::Flat),
        &[
            "flat",
            "flatfield",
            "white",
            "whitefield",
            "bright",
            "brightfield",
            "ref",
            "ff",
            "ob",
            "openbeam",
            "io",
        ],
    ),
    (Some(Role::Dark), &["df", "di", "dc"]),
];

/// The files of each series, keyed by their name without its numbers. No series is empty.
pub struct Listing(BTreeMap<String, Vec<PathBuf>>);

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether a folder's file belongs to its stack.
pub fn is_tiff_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    !is_hidden(path) && ["tif", "tiff"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The words of a file's own name, in the singular.
fn name_words(path: &Path) -> Vec<String> {
    let (mut name, mut previous) = (String::new(), ' ');
    for letter in path.file_stem().unwrap_or_default().to_string_lossy().chars() {
        // A capital starts a word, as in `FlatBefore`.
        name.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        name.extend(letter.to_lowercase());
        previous = letter;
    }
    name.split(|c: char| !c.is_alphabetic()).map(|word| word.trim_end_matches('s').into()).collect()
}

impl Listing {
    /// `None` if the paths are one file.
    pub fn of(paths: &[PathBuf]) -> Result<Option<Self>> {
        let files = match paths {
            [] => refuse!(InvalidArgument, "no path is given"),
            [folder] if folder.is_dir() => {
                let mut files =
                    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
                files.retain(|path| is_tiff_name(path));
                require!(!files.is_empty(), Series, "it is a folder with no .tif files in it");
                files
            }
            [path] => match path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists()) {
                Some(pattern) => Self::matches(pattern)?,
                None => return Ok(None),
            },
            _ => paths.to_vec(),
        };
        let mut series = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            series.entry(words(&file)).or_default().push(file);
        }
        series.values_mut().for_each(|files| files.sort());
        Ok(Some(Self(series)))
    }

    fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
        let mut files =
            glob::glob(pattern).context("it is not a valid pattern")?.collect::<Result<Vec<_>, _>>()?;
        files.retain(|path| !is_hidden(path) && !path.is_dir());
        require!(
            !files.is_empty(),
            Io(std::io::ErrorKind::NotFound),
            "no file has this name or matches it as a pattern"
        );
        Ok(files)
    }

    /// Removes files that are used for something else, unless that would leave no files.
    pub fn remove(&mut self, files: &[PathBuf]) {
        let removed: HashSet<_> = files.iter().filter_map(|file| fs::canonicalize(file).ok()).collect();
        let mut kept = self.0.clone();
        kept.retain(|_, files| {
            files.retain(|file| !fs::canonicalize(file).is_ok_and(|file| removed.contains(&file)));
            !files.is_empty()
        });
        if !kept.is_empty() {
            self.0 = kept;
        }
    }

    /// The role that a series' file names declare. A word that all series share is the sample's name, and is ignored.
    fn role(&self, files: &[PathBuf]) -> Option<Role> {
        let mut own = name_words(&files[0]);
        own.retain(|word| self.0.values().any(|other| !name_words(&other[0]).contains(word)));
        ROLE_WORDS
            .iter()
            .find(|(_, known)| own.iter().any(|word| known.contains(&&word[..])))
            .and_then(|(role, _)| *role)
    }

    /// Its file, if it has only one.
    pub fn single_file(&self) -> Option<&Path> {
        let mut files = self.0.values().flatten();
        files.next().filter(|_| files.next().is_none()).map(PathBuf::as_path)
    }

    /// Names the series in a role, with their numbers of files.
    pub fn describe(&self, role: Role) -> String {
        let name = |files: &Vec<PathBuf>| match &files[..] {
            [first, _, ..] => format!("{} files like {}", files.len(), first.display()),
            _ => files[0].display().to_string(),
        };
        self.0
            .values()
            .filter(|files| self.role(files) == Some(role))
            .map(name)
            .collect::<Vec<_>>()
            .join(" and ")
    }

    /// The files of all the series in a role.
    pub fn frames(&self, role: Role) -> Vec<PathBuf> {
        self.0.values().filter(|files| self.role(files) == Some(role)).flatten().cloned().collect()
    }

    /// The files in a role, or all files if none is named for it.
    pub fn frames_or_all(&self, role: Role) -> Vec<PathBuf> {
        let frames = self.frames(role);
        if frames.is_empty() { self.0.values().flatten().cloned().collect() } else { frames }
    }

    /// The files in a role, or the only series if none is named for it.
    pub fn series_for(&self, role: Role) -> Result<Vec<PathBuf>> {
        let frames = self.frames(role);
        if frames.is_empty() { self.only_series() } else { Ok(frames) }
    }

    /// The one series that is neither flats nor darks.
    pub fn views(&self) -> Result<Vec<PathBuf>> {
        only(self.0.values().filter(|files| self.role(files).is_none()).collect())
    }

    pub fn only_series(&self) -> Result<Vec<PathBuf>> {
        only(self.0.values().collect())
    }
}

fn only(series: Vec<&Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
    let name = |files: &[PathBuf]| files[0].display().to_string();
    match series[..] {
        [files] => Ok(files.clone()),
        [] => refuse!(
            Series,
            "all its files are named as flats or darks: name the views with a pattern, such as 'folder/view_*.tif'"
        ),
        [a, b, ..] => refuse!(
            Series,
            "it has more than one series ({} and {}): name one with a pattern, such as 'folder/view_*.tif'",
            name(a),
            name(b)
        ),
    }
}
