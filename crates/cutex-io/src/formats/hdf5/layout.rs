//! What the layouts of scans in HDF5 have in common.

use anyhow::Result;
use cutex_data::Shape;

use super::dataset::numbers;
use super::node::Node;
use crate::formats::role::Role;
use crate::input::Input;
use crate::metadata::{Spacing, Unit};

pub trait Layout {
    /// The main dataset, as it is stored.
    fn data(&self) -> &Node;

    /// The projections, with the views along the first axis.
    fn projections(&self) -> Result<Input>;

    /// The flats or the darks, if the file has them. `scan` is the shape of the projections.
    fn frames(&self, role: Role, scan: &Shape) -> Result<Option<Input>>;

    /// The angle of each view, if the file has those.
    fn degrees(&self) -> Result<Option<Vec<f64>>>;
}

/// The angles of a dataset. They are degrees, unless its `units` say radians.
pub fn degrees(node: &Node) -> Result<Vec<f64>> {
    let factor = match node.string("units").to_lowercase() {
        units if units.starts_with("rad") => 1f64.to_degrees(),
        units if units.starts_with("mrad") => 1e-3f64.to_degrees(),
        _ => 1.0,
    };
    Ok(numbers(node)?.into_iter().map(|angle| angle * factor).collect())
}

/// The size of a square pixel, from the dataset at `path`. `unit` applies if the dataset names no unit.
pub fn pixel_size(group: &Node, path: &str, unit: Option<Unit>) -> Option<Spacing> {
    let node = group.get(path).ok()??;
    let unit = Unit::parse(&node.string("units")).or(unit)?;
    Spacing::new([*numbers(&node).ok()?.first()?; 3], Some(unit)).if_meaningful()
}
