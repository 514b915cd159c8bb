//! The Data Exchange layout: `data`, `data_white`, `data_dark` and `theta` in one group.

use anyhow::Result;
use cutex_data::{DType, Shape};

use super::dataset;
use super::layout::{self, Layout};
use super::node::Node;
use crate::error::refuse;
use crate::formats::raw::{HOST_IS_BIG_ENDIAN, in_memory};
use crate::formats::role::Role;
use crate::input::Input;
use crate::metadata::Unit;

pub const DATA: &str = "/exchange/data";
/// The size of a pixel at the sample, which the beamlines of the APS record in micrometres.
const RESOLUTIONS: [&str; 2] = [
    "/measurement/instrument/objective/resolution",
    "/measurement/instrument/detection_system/objective/resolution",
];

pub struct Exchange {
    pub data: Node,
    /// The group whose frames and angles belong to the data, if there is one.
    pub group: Option<Node>,
}

/// The names in a dataset's `axes` attribute, such as `theta:y:x`.
fn axis_names(node: &Node) -> Vec<String> {
    let names = node.strings("axes").join(":");
    names.split([':', ',']).map(|name| name.trim().into()).filter(|name: &String| !name.is_empty()).collect()
}

/// The stored axes that are the views, the rows and the columns, if the dataset names them.
fn axis_order(node: &Node, rank: usize) -> Result<Option<Vec<usize>>> {
    let names = axis_names(node);
    let find = |words: &[&str]| names.iter().position(|name| words.contains(&&name.to_lowercase()[..]));
    let (rows, columns) =
        (find(&["y", "z", "row", "rows"]), find(&["x", "col", "cols", "column", "columns"]));
    // A volume's `z:y:x` has its planes along z.
    let rows = find(&["y"]).or(rows);
    let view = (0..names.len()).find(|&axis| Some(axis) != rows && Some(axis) != columns);
    match (rank, view, rows, columns) {
        (3, Some(view), Some(rows), Some(columns)) if names.len() == 3 => Ok(Some(vec![view, rows, columns])),
        (2, Some(view), None, Some(columns)) if names.len() == 2 => Ok(Some(vec![view, columns])),
        _ if names.iter().skip(1).take(rank - 1).any(|name| name.to_lowercase().contains("theta"))
            && names.len() == rank =>
        {
            refuse!(
                Unsupported,
                "its {} has the axes {}, and they should be theta, y and x in some order",
                node.name,
                names.join(":")
            )
        }
        _ => Ok(None),
    }
}

impl Exchange {
    fn member(&self, name: &str) -> Result<Option<Node>> {
        self.group.as_ref().map_or(Ok(None), |group| group.get(name))
    }

    /// A frame filled with the constant level that a file may record instead of flats or darks.
    fn constant_frame(&self, role: Role, scan: &Shape) -> Result<Option<Input>> {
        let path = format!("/process/acquisition/{role}_fields/{role}_field_value");
        let level = self.member(&path)?.map(|node| dataset::numbers(&node)).transpose()?;
        let Some(&[level]) = level.as_deref().filter(|level| level.iter().all(|&level| level > 0.0)) else {
            return Ok(None);
        };
        let shape = Shape::new(&scan.axes()[1.min(scan.axes().len())..], 1);
        let mut values = cutex_data::zeros::<f32>(shape.bytes(DType::F32)? as usize / size_of::<f32>())?;
        values.fill(level as f32);
        let mut frame =
            in_memory(shape, DType::F32, bytemuck::cast_slice(&values).to_vec(), HOST_IS_BIG_ENDIAN)?;
        frame.note(format!("the scan has no {role} frames, so the level {level} from {path} is used"));
        Ok(Some(frame))
    }
}

impl Layout for Exchange {
    fn data(&self) -> &Node {
        &self.data
    }

    fn projections(&self) -> Result<Input> {
        let mut input = dataset::open(&self.data)?;
        if let Some(order) = axis_order(&self.data, input.shape.axes().len().max(1))? {
            input = input.transposed(&order);
        }
        let resolution = || {
            RESOLUTIONS
                .iter()
                .find_map(|path| layout::pixel_size(self.group.as_ref()?, path, Some(Unit::Micrometre)))
        };
        input.metadata.spacing = input.metadata.spacing.or_else(resolution);
        Ok(input)
    }

    fn frames(&self, role: Role, scan: &Shape) -> Result<Option<Input>> {
        // The flats and darks apply only to the raw counts, and not to datasets derived from them.
        if !self.data.name.ends_with("/data") {
            return Ok(None);
        }
        let node = match self.member(if role == Role::Flat { "data_white" } else { "data_dark" })? {
            Some(node) if !node.is_empty()? => node,
            _ => return self.constant_frame(role, scan),
        };
        let frames = dataset::open(&node)?;
        let axes = frames.shape.axes();
        // Frames that do not name their axes are in the order of the projections, unless only the usual order fits.
        let fits = |order: &Vec<usize>| {
            order.len() == axes.len() && order[1..].iter().map(|&axis| &axes[axis]).eq(&scan.axes()[1..])
        };
        let inherited = axis_order(&self.data, scan.axes().len().max(1))?.filter(fits);
        let order = axis_order(&node, axes.len().max(1))?.or(inherited);
        Ok(Some(if let Some(order) = order { frames.transposed(&order) } else { frames }))
    }

    fn degrees(&self) -> Result<Option<Vec<f64>>> {
        let view_axis = axis_order(&self.data, self.data.axes()?.len().max(1))?.map(|order| order[0]);
        let named = view_axis.map_or(Ok(None), |axis| self.member(&axis_names(&self.data)[axis]))?;
        named
            .map_or_else(|| self.member("theta"), |node| Ok(Some(node)))?
            .as_ref()
            .map(layout::degrees)
            .transpose()
    }
}
