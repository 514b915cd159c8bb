//! Finds the array or the scan in a file.

use std::path::Path;

use anyhow::Result;
use cutex_data::Shape;

use super::dataset;
use super::exchange::{self, Exchange};
use super::layout::Layout;
use super::nexus::Nexus;
use super::node::Node;
use crate::bytes::Bytes;
use crate::error::{refuse, require};
use crate::formats::role::Role;
use crate::input::Input;

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// How many datasets an error lists, and how deep it looks for them.
const MAX_LISTED: usize = 8;
const MAX_DEPTH: usize = 5;

/// The signature is at the start of the file, or after a user block, whose size is a power of two from 512.
pub fn is_hdf5(bytes: &Bytes) -> Result<bool> {
    let offsets = (9..63).map(|power| 1 << power).take_while(|&offset| offset < bytes.length);
    for offset in [0].into_iter().chain(offsets) {
        if bytes.up_to(offset, SIGNATURE.len() as u64)? == SIGNATURE {
            return Ok(true);
        }
    }
    Ok(false)
}

pub struct Container {
    root: Node,
    layout: Box<dyn Layout>,
    /// Whether the array of the file is only those frames of the main dataset that are projections.
    selects_frames: bool,
}

impl Container {
    /// `name` is the path of a dataset, or of a group that holds a scan.
    pub fn open(path: &Path, name: Option<&str>) -> Result<Self> {
        require!(path.is_file(), Unsupported, "it is HDF5, which cannot be read from a pipe");
        let root = Node::root(path)?;
        let (layout, selects_frames) = match name {
            Some(name) => Self::named(&root, name)?,
            None => Self::search(&root)?,
        };
        Ok(Self { root, layout, selects_frames })
    }

    fn search(root: &Node) -> Result<(Box<dyn Layout>, bool)> {
        if let Some(data) = root.get(exchange::DATA)? {
            return Ok((Box::new(Exchange { data, group: root.get("exchange")? }), false));
        }
        let Some(nexus) = Nexus::of_file(root)? else {
            refuse!(
                Dataset,
                "it has no {}, and no NeXus detector with an image_key; {}",
                exchange::DATA,
                list(root)
            )
        };
        Ok((Box::new(nexus), true))
    }

    fn named(root: &Node, name: &str) -> Result<(Box<dyn Layout>, bool)> {
        let Some(mut node) = root.get(name)? else { refuse!(Dataset, "it has no {name}; {}", list(root)) };
        if node.is_group() {
            if let Some(nexus) = Nexus::of_entry(&node)? {
                return Ok((Box::new(nexus), true));
            }
            let Some(data) = node.get("data").transpose().or_else(|| node.get("exchange/data").transpose())
            else {
                refuse!(Dataset, "its {name} is a group; {}", list(&node))
            };
            node = data?;
        }
        let mut ancestors = Vec::new();
        for (end, _) in node.name.match_indices('/') {
            ancestors.extend(root.get(&node.name[..end])?);
        }
        if let Some(nexus) = Nexus::of_dataset(&node, &ancestors) {
            return Ok((Box::new(nexus), false));
        }
        let is_frames = ["/data_white", "/data_dark"].iter().any(|name| node.name.ends_with(name));
        Ok((Box::new(Exchange { data: node, group: ancestors.pop().filter(|_| !is_frames) }), false))
    }

    fn own(&self, mut input: Input) -> Input {
        input.files.push(self.root.file_path.clone());
        input
    }

    /// The array of the file, with its axes in the stored order.
    pub fn array(&self) -> Result<Input> {
        if self.selects_frames {
            self.projections()
        } else {
            Ok(self.own(dataset::open(self.layout.data())?))
        }
    }

    pub fn projections(&self) -> Result<Input> {
        Ok(self.own(self.layout.projections()?))
    }

    pub fn frames(&self, role: Role, scan: &Shape) -> Result<Option<Input>> {
        Ok(self.layout.frames(role, scan)?.map(|frames| self.own(frames)))
    }

    pub fn degrees(&self) -> Result<Option<Vec<f64>>> {
        self.layout.degrees()
    }
}

/// Names the datasets below a group that could be images or volumes.
fn list(group: &Node) -> String {
    let (mut level, mut found) = (vec![group.clone()], Vec::new());
    for _ in 0..MAX_DEPTH {
        let (groups, datasets): (Vec<_>, Vec<_>) =
            level.iter().flat_map(Node::children).partition(Node::is_group);
        let arrays =
            datasets.iter().filter_map(|node| Some((node, node.axes().ok().filter(|axes| axes.len() >= 2)?)));
        found.extend(arrays.map(|(node, axes)| format!("{} ({})", node.name, Shape::new(&axes, 1))));
        level = groups;
    }
    match found.len() {
        0 => "it has no dataset with two or more axes".into(),
        1..=MAX_LISTED => format!("it has {}", found.join(", ")),
        all => format!("it has {} and {} more", found[..MAX_LISTED].join(", "), all - MAX_LISTED),
    }
}
