//! The groups and datasets of a file, reached through its links.
//!
//! Links are followed here, rather than by the HDF5 crate, to distinguish a dangling link from a missing one and to
//! record every file that is read.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rust_hdf5::{H5Attribute, H5Dataset, H5File, H5Group, LinkClass};

use crate::error::refuse;

/// The most links that are followed in a row. It is also the limit of the HDF5 library.
const MAX_LINKS: usize = 16;

#[derive(Clone)]
pub struct Node {
    file: Arc<H5File>,
    pub file_path: PathBuf,
    /// The node's path in that file, with soft and external links resolved. The root's path is empty.
    path: String,
    /// The path by which it was reached, for messages.
    pub name: String,
}

impl Node {
    pub fn root(path: &Path) -> Result<Self> {
        // A file that a detector still has open is locked, and network file systems often have no locks.
        let file =
            H5File::options().no_locking().open(path).map_err(|error| anyhow!("it is damaged: {error}"))?;
        Ok(Self { file: Arc::new(file), file_path: path.into(), path: String::new(), name: String::new() })
    }

    /// The root of the file that a link names. Like the HDF5 library, it also looks for a file that has been moved
    /// along with this one.
    pub fn linked_root(&self, name: &str) -> Result<Self> {
        if name == "." {
            return Ok(Self { path: String::new(), ..self.clone() });
        }
        let (name, real) = (Path::new(name), std::fs::canonicalize(&self.file_path)?);
        let places = [&self.file_path, &real].into_iter().flat_map(|own| {
            [own.with_file_name("").join(name), own.with_file_name(name.file_name().unwrap_or_default())]
        });
        let Some(path) = places.chain([name.into()]).find(|path| path.is_file()) else {
            refuse!(Io(NotFound), "there is no file {}", name.display())
        };
        Self::root(&path).with_context(|| format!("in {}", path.display()))
    }

    fn group(&self) -> Option<H5Group> {
        let root = self.file.root_group();
        if self.path.is_empty() { Some(root) } else { root.group(&self.path[1..]).ok() }
    }

    /// The node at a path from this one. It is `None` if there is no such link, and an error if the link dangles.
    pub fn get(&self, path: &str) -> Result<Option<Self>> {
        self.follow(path, 0)
    }

    fn follow(&self, path: &str, links: usize) -> Result<Option<Self>> {
        ensure!(links <= MAX_LINKS, "its links form a loop");
        let mut node = self.clone();
        if path.starts_with('/') {
            (node.path, node.name) = (String::new(), String::new());
        }
        for step in path.split('/').filter(|step| !["", "."].contains(step)) {
            let Some(link) = node.group().and_then(|group| group.link_class(step).ok()) else {
                return Ok(None);
            };
            let name = format!("{}/{step}", node.name);
            let (target, place) = match link {
                LinkClass::Hard => {
                    (Ok(Some(Self { path: format!("{}/{step}", node.path), ..node })), String::new())
                }
                LinkClass::Soft { path } => (node.follow(&path, links + 1), path),
                LinkClass::External { file, path } => (
                    node.linked_root(&file).and_then(|root| root.follow(&path, links + 1)),
                    format!("{path} in {file}"),
                ),
                _ => refuse!(Unsupported, "its {name} is a user-defined link"),
            };
            let Some(target) = target.with_context(|| format!("its {name} links to {place}"))? else {
                refuse!(Io(NotFound), "its {name} links to {place}, which does not exist")
            };
            node = Self { name, ..target };
        }
        Ok(Some(node))
    }

    /// The members of a group that can be reached.
    pub fn children(&self) -> Vec<Self> {
        let mut names = self.group().and_then(|group| group.link_names().ok()).unwrap_or_default();
        names.sort();
        names.iter().filter_map(|name| self.get(name).ok()?).collect()
    }

    pub fn is_group(&self) -> bool {
        self.group().is_some()
    }

    /// Whether the two are one object, reached by different links.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.file_path, &self.path) == (&other.file_path, &other.path)
    }

    pub fn dataset(&self) -> Result<H5Dataset> {
        if self.is_group() {
            refuse!(Dataset, "its {} is a group, not a dataset", self.name);
        }
        match self.file.dataset(&self.path[1..]) {
            Ok(dataset) => Ok(dataset),
            Err(error) => bail!("its {} cannot be opened: {error}", self.name),
        }
    }

    /// The lengths of a dataset's axes.
    pub fn axes(&self) -> Result<Vec<usize>> {
        Ok(self.dataset()?.shape()?.into_iter().map(|length| length as usize).collect())
    }

    /// Whether a dataset has no elements.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.dataset()?.is_null() || self.axes()?.contains(&0))
    }

    fn attribute(&self, name: &str) -> Option<H5Attribute> {
        self.group().map_or_else(|| self.dataset().ok()?.attr(name).ok(), |group| group.attr(name).ok())
    }

    /// The strings of an attribute. There are none if it is absent or is not text.
    pub fn strings(&self, name: &str) -> Vec<String> {
        let strings = self.attribute(name).and_then(|attribute| attribute.read_strings_lossy().ok());
        strings.unwrap_or_default().iter().map(|text| text.trim_matches(['\0', ' ']).into()).collect()
    }

    pub fn string(&self, name: &str) -> String {
        self.strings(name).concat()
    }

    /// The floats of an attribute. There are none if it is absent or has another type.
    pub fn floats(&self, name: &str) -> Vec<f64> {
        self.attribute(name).and_then(|attribute| attribute.read_numeric_as().ok()).unwrap_or_default()
    }
}
