//! NeXus and NXtomo, in which one dataset has all frames, and `image_key` says what each one is.

use anyhow::{Result, ensure};
use cutex_data::Shape;

use super::dataset;
use super::layout::{self, Layout};
use super::node::Node;
use crate::error::refuse;
use crate::formats::role::Role;
use crate::input::Input;

/// The values of `image_key`. Frames with any other are left out.
const PROJECTION: f64 = 0.0;
const FLAT: f64 = 1.0;
const DARK: f64 = 2.0;
/// The value of `image_key_control` for a projection that was taken only to check the alignment.
const ALIGNMENT: f64 = -1.0;
/// Parts of the names that beamlines give to their rotation stages.
const ROTATION_WORDS: [&str; 5] = ["theta", "rot", "angle", "omega", "phi"];

#[derive(Clone)]
pub struct Nexus {
    entry: Node,
    /// The group that has `image_key`.
    detector: Node,
    data: Node,
}

fn groups(parent: &Node) -> Vec<Node> {
    parent.children().into_iter().filter(Node::is_group).collect()
}

/// The groups of an entry that have an `image_key`: its detectors first, and then its `NXdata`.
fn keyed_groups(entry: &Node) -> Vec<Node> {
    let members = groups(entry);
    let is_instrument =
        |group: &&Node| group.string("NX_class") == "NXinstrument" || group.name.ends_with("/instrument");
    let mut keyed: Vec<_> = members.iter().filter(is_instrument).flat_map(groups).collect();
    keyed.extend(members);
    keyed.retain(|group| !matches!(group.get("image_key"), Ok(None)));
    keyed
}

impl Nexus {
    /// The scan in an entry, if it has one. A scan in an NXtomo subentry takes precedence.
    pub fn of_entry(entry: &Node) -> Result<Option<Self>> {
        let subentries = groups(entry).into_iter().filter(|group| group.string("NX_class") == "NXsubentry");
        let mut dangling = None;
        for entry in subentries.chain([entry.clone()]) {
            let mut scans = Vec::new();
            for detector in keyed_groups(&entry) {
                match detector.get("data") {
                    Ok(data) => scans.extend(data.map(|data| Self { entry: entry.clone(), detector, data })),
                    Err(error) => dangling = Some(error),
                }
            }
            // Encoders and counters are recorded as detectors too. The camera is the one with the largest frames.
            let pixels = |scan: &Self| {
                scan.data
                    .axes()
                    .ok()
                    .filter(|axes| axes.len() >= 3)
                    .map(|axes| Shape::new(&axes[1..], 1).size())
            };
            let area =
                |scan: &Self| pixels(scan).map_or(0, |[columns, rows, _]| columns.saturating_mul(rows));
            if let Some(scan) = scans.into_iter().rev().filter(|scan| area(scan) > 0).max_by_key(area) {
                return Ok(Some(scan));
            }
        }
        dangling.map_or(Ok(None), Err)
    }

    /// The scan of a file that has one.
    pub fn of_file(root: &Node) -> Result<Option<Self>> {
        let mut scans: Vec<Self> = Vec::new();
        for entry in groups(root) {
            scans.extend(
                Self::of_entry(&entry)?
                    .filter(|scan| !scans.iter().any(|known| known.data.is_same(&scan.data))),
            );
        }
        if scans.len() > 1 {
            let names: Vec<_> = scans.iter().map(|scan| &scan.data.name[..]).collect();
            refuse!(Dataset, "it has {} scans: {}", scans.len(), names.join(", "));
        }
        Ok(scans.pop())
    }

    /// The scan whose frames are `data`, if a group in one of its ancestor entries has an `image_key` for it.
    pub fn of_dataset(data: &Node, ancestors: &[Node]) -> Option<Self> {
        ancestors.iter().rev().find_map(|entry| {
            let has_data =
                |group: &Node| group.get("data").is_ok_and(|own| own.is_some_and(|own| own.is_same(data)));
            let detector = keyed_groups(entry).into_iter().find(has_data)?;
            // The detectors are also members of the instrument, but only the entry holds the sample, so skip the
            // instrument.
            (entry.string("NX_class") != "NXinstrument" && !entry.name.ends_with("/instrument"))
                .then(|| Self { entry: entry.clone(), detector, data: data.clone() })
        })
    }

    /// The indices of the frames with a key.
    fn indices(&self, wanted: f64) -> Result<Vec<usize>> {
        let frames = self.data.axes()?.first().copied().unwrap_or(0);
        let read = |name: &str| {
            let Some(node) = self.detector.get(name)? else { return Ok(Vec::new()) };
            let keys = dataset::numbers(&node)?;
            ensure!(keys.len() == frames, "its {} has {} keys for {frames} frames", node.name, keys.len());
            Ok(keys)
        };
        let (keys, controls) = (read("image_key")?, read("image_key_control")?);
        Ok((0..keys.len())
            .filter(|&frame| keys[frame] == wanted && controls.get(frame) != Some(&ALIGNMENT))
            .collect())
    }

    fn select(&self, key: f64) -> Result<Option<Input>> {
        let indices = self.indices(key)?;
        (!indices.is_empty()).then(|| Ok(dataset::open(&self.data)?.planes(indices))).transpose()
    }

    /// Finds the dataset of angles. NXtomo stores it with the sample, and other files as the first axis of the frames'
    /// `NXdata`.
    fn angles(&self) -> Result<Option<Node>> {
        let members = groups(&self.entry);
        let is_sample =
            |group: &&Node| group.string("NX_class") == "NXsample" || group.name.ends_with("/sample");
        let has_frames =
            |group: &&Node| group.get("data").is_ok_and(|own| own.is_some_and(|own| own.is_same(&self.data)));
        let mut places: Vec<_> =
            members.iter().filter(is_sample).map(|sample| (sample, "rotation_angle".to_owned())).collect();
        for group in members.iter().filter(has_frames) {
            let axis =
                group.strings("axes").join(":").split([':', ',']).next().unwrap_or_default().to_owned();
            // At Diamond Light Source the axis is the demanded position, and the name without `_set` is the measured
            // one.
            let names = ["rotation_angle", axis.trim_end_matches("_set"), &axis];
            let is_rotation =
                |name: &&str| ROTATION_WORDS.iter().any(|word| name.to_lowercase().contains(word));
            places.extend(names.into_iter().filter(is_rotation).map(|name| (group, name.into())));
        }
        let mut dangling = None;
        for (group, name) in places {
            match group.get(&name) {
                Ok(Some(node)) => return Ok(Some(node)),
                found => dangling = dangling.or(found.err()),
            }
        }
        dangling.map_or(Ok(None), Err)
    }
}

impl Layout for Nexus {
    fn data(&self) -> &Node {
        &self.data
    }

    fn projections(&self) -> Result<Input> {
        let Some(mut input) = self.select(PROJECTION)? else {
            refuse!(Dataset, "its image_key marks none of the frames of {} as a projection", self.data.name)
        };
        let at_sample = layout::pixel_size(&self.entry, "sample/x_pixel_size", None);
        input.metadata.spacing =
            at_sample.or_else(|| layout::pixel_size(&self.detector, "x_pixel_size", None));
        Ok(input)
    }

    fn frames(&self, role: Role, _: &Shape) -> Result<Option<Input>> {
        self.select(if role == Role::Flat { FLAT } else { DARK })
    }

    fn degrees(&self) -> Result<Option<Vec<f64>>> {
        let Some(node) = self.angles()? else { return Ok(None) };
        let (degrees, views, frames) =
            (layout::degrees(&node)?, self.indices(PROJECTION)?, self.data.axes()?[0]);
        if degrees.len() == frames {
            return Ok(Some(views.into_iter().map(|frame| degrees[frame]).collect()));
        }
        ensure!(
            degrees.len() == views.len(),
            "its {} has {} angles for {frames} frames",
            node.name,
            degrees.len()
        );
        Ok(Some(degrees))
    }
}
