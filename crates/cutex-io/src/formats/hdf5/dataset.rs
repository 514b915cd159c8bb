//! Opens a dataset as an array.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cutex_data::{Chunking, DType, Part, Shape};
use rust_hdf5::{ByteOrder, DatatypeMessage, FillValue, H5Dataset, StorageLayout};

use super::chunks::Stored;
use super::filters;
use super::node::Node;
use super::region::{ReadRegion, Region};
use super::virtual_dataset::{Grid, Mapping, Virtual};
use crate::axes::AxisLetters;
use crate::error::{refuse, require};
use crate::formats::raw::HOST_IS_BIG_ENDIAN;
use crate::input::{Channels, Input, Store};
use crate::metadata::{Spacing, Unit};

/// The most virtual datasets that may lie between an array and its values.
const MAX_NESTING: usize = 4;
/// The format's limit on the size of a chunk.
const MAX_CHUNK_BYTES: u64 = 1 << 32;
/// The longest axis of a virtual dataset, whose indices are listed in memory.
const MAX_VIRTUAL_AXIS: usize = 1 << 24;

#[derive(Clone)]
struct Opened {
    reader: Arc<dyn ReadRegion>,
    axes: Vec<usize>,
    dtype: DType,
    /// The shape of a chunk, if the chunks are compressed.
    chunk: Option<Vec<usize>>,
}

/// The element type, whether it is in the other byte order, and whether all its bits are significant.
fn element_type(datatype: &DatatypeMessage) -> Option<(DType, bool, bool)> {
    let is_swapped = |order: ByteOrder| (order == ByteOrder::BigEndian) != HOST_IS_BIG_ENDIAN;
    match *datatype {
        DatatypeMessage::FixedPoint { size, signed, byte_order, bit_precision, .. } => {
            let dtype = if signed { DType::signed(size as usize) } else { DType::unsigned(size as usize) }?;
            Some((dtype, is_swapped(byte_order), u32::from(bit_precision) == 8 * size))
        }
        DatatypeMessage::FloatingPoint { size, byte_order, .. } if datatype.ieee_format().is_some() => {
            Some((DType::float(size as usize)?, is_swapped(byte_order), true))
        }
        _ => None,
    }
}

/// Opens a dataset, and adds the files that it is read from to `files`.
fn open_reader(node: &Node, nesting: usize, files: &mut Vec<PathBuf>) -> Result<Opened> {
    let (dataset, axes, name) = (node.dataset()?, node.axes()?, &node.name);
    let Some((dtype, is_swapped, is_plain)) = element_type(&dataset.datatype()?) else {
        refuse!(Unsupported, "its {name} holds neither integers nor IEEE floats of 16, 32 or 64 bits")
    };
    files.push(node.file_path.clone());
    if dataset.storage_layout()? == StorageLayout::Virtual {
        ensure!(nesting < MAX_NESTING, "its virtual datasets form a loop");
        let fill = match dataset.fill_value()? {
            FillValue::UserDefined(mut bytes) if bytes.len() == dtype.size() => {
                is_swapped.then(|| bytes.reverse());
                bytes
            }
            _ => vec![0],
        };
        let (mappings, chunk) = mappings(node, &dataset, nesting, files)
            .with_context(|| format!("its {name} is a virtual dataset"))?;
        return Ok(Opened { reader: Arc::new(Virtual { mappings, dtype, fill }), axes, dtype, chunk });
    }
    files.extend(dataset.external_files()?.into_iter().map(|segment| segment.name.into()));
    let mut filters = dataset.filters()?;
    filters::check(&filters).with_context(|| format!("its {name} is not read"))?;
    let chunk: Vec<_> = dataset
        .chunk_dims()
        .unwrap_or(vec![1; axes.len()])
        .into_iter()
        .map(|length| length as usize)
        .collect();
    let chunk_bytes = Shape::new(&chunk, 1).bytes(dtype).unwrap_or(u64::MAX);
    ensure!(
        chunk.len() == axes.len() && chunk_bytes <= MAX_CHUNK_BYTES,
        "its {name} claims chunks of the shape {chunk:?}"
    );
    let compressed_chunk = (!filters.is_empty()).then(|| chunk.clone());
    if !is_plain || filters::needs_crate(&filters) {
        filters.clear();
    }
    let reader = Arc::new(Stored { dataset, axes: axes.clone(), dtype, chunk, filters, is_swapped });
    Ok(Opened { reader, axes, dtype, chunk: compressed_chunk })
}

type Mappings = (Vec<(String, Mapping)>, Option<Vec<usize>>);

/// The mappings of a virtual dataset, and the shape of its sources' compressed chunks.
fn mappings(node: &Node, dataset: &H5Dataset, nesting: usize, files: &mut Vec<PathBuf>) -> Result<Mappings> {
    let (axes, mut sources, mut mappings, mut chunk) = (node.axes()?, HashMap::new(), Vec::new(), None);
    for stored in dataset.virtual_mappings()? {
        // A name with `%b` stands for a source for each block of an unlimited selection.
        let is_pattern =
            [&stored.source_file_name, &stored.source_dset_name].iter().any(|name| name.contains("%b"));
        let blocks: Vec<_> = match &stored.virtual_selection {
            rust_hdf5::Selection::Hyperslab { rank, form: rust_hdf5::Hyperslab::Regular(slab) }
                if is_pattern =>
            {
                let axis = slab.unlim_dim().context("its pattern of sources has no unlimited axis")?;
                let count =
                    (axes[axis] as u64).saturating_sub(slab.start[axis]).div_ceil(slab.stride[axis].max(1));
                let block = |index| rust_hdf5::Selection::Hyperslab {
                    rank: *rank,
                    form: rust_hdf5::Hyperslab::Regular(slab.unlim_block(index)),
                };
                (0..count.min(MAX_VIRTUAL_AXIS as u64)).map(block).collect()
            }
            selection => vec![selection.clone()],
        };
        for (block, selection) in blocks.iter().enumerate() {
            let [file, path] = [&stored.source_file_name, &stored.source_dset_name].map(|name| {
                name.split("%%")
                    .map(|part| part.replace("%b", &block.to_string()))
                    .collect::<Vec<_>>()
                    .join("%")
            });
            let name = format!("{path} in {file}");
            let mut open = || {
                let source: &Opened = match sources.entry(name.clone()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => match node.linked_root(&file)?.get(&path)? {
                        Some(source) => new.insert(open_reader(&source, nesting + 1, files)?),
                        None => refuse!(Io(NotFound), "there is no such dataset"),
                    },
                };
                let is_listable = source.axes.iter().chain(&axes).all(|&length| length <= MAX_VIRTUAL_AXIS);
                require!(is_listable, TooLarge, "an axis is longer than {MAX_VIRTUAL_AXIS}");
                chunk = chunk.take().or(source.chunk.clone());
                let (from, to) =
                    (Grid::new(&stored.source_selection, &source.axes)?, Grid::new(selection, &axes)?);
                let unlimited = stored.source_selection.unlim_dim().zip(selection.unlim_dim());
                Mapping::new(source.reader.clone(), source.dtype, from, to, unlimited)
            };
            let mapping = open().with_context(|| format!("its source {name} cannot be used"))?;
            mappings.push((name, mapping));
        }
    }
    Ok((mappings, chunk))
}

/// The dataset as an array. Unless it names its axes, those of length 1 are dropped until it has at most three, not counting
/// a last one of channels.
pub fn open(node: &Node) -> Result<Input> {
    let mut files = Vec::new();
    let Opened { reader, axes, dtype, chunk } = open_reader(node, 0, &mut files)?;
    let (name, stored) = (&node.name, Shape::new(&axes, 1));
    stored.bytes(dtype)?;
    // A time series or a stack of channels names its axes with single letters.
    let names = node.string("axes").replace(':', "");
    // A stack of colour pictures may have channels before its rows as well.
    let letters = AxisLetters::parse(&names).or_else(|| AxisLetters::parse(names.strip_suffix('c')?));
    let letters = letters.filter(|_| names.len() == axes.len());
    let has_channels = axes.len() > 1
        && (node.string("axes").ends_with(":c")
            || letters.as_ref().is_some_and(|letters| letters.last.is_some()));
    let mut kept: Vec<_> = (0..axes.len() - usize::from(has_channels)).collect();
    while let Some(unit) =
        kept.iter().position(|&axis| axes[axis] == 1).filter(|_| kept.len() > 3 && letters.is_none())
    {
        kept.remove(unit);
    }
    let infers_channels = !has_channels && letters.is_none() && kept.len() == 4 && axes[axes.len() - 1] <= 4;
    let channels = if has_channels || infers_channels { axes[axes.len() - 1] } else { 1 };
    kept.truncate(kept.len() - usize::from(infers_channels));
    let shape = Shape::new(&kept.iter().map(|&axis| axes[axis]).collect::<Vec<_>>(), channels);

    // A dataset that claims more than its file holds has no last value.
    let last: Region = axes.iter().map(|&length| length - 1..length).collect();
    reader
        .read(&last, &mut vec![0; dtype.size()])
        .with_context(|| format!("its {name} has the shape {stored}, and cannot be read"))?;

    let from_end =
        |chunk: &[usize], index: usize| chunk.len().checked_sub(index).map_or(1, |axis| chunk[axis]);
    let spatial = 1 + usize::from(channels > 1);
    let chunking =
        chunk.map(|chunk| Chunking::new(from_end(&chunk, spatial + 2), from_end(&chunk, spatial + 1)));
    let mut input = Input::new(shape, dtype, Regions { reader, axes, kept });
    input.metadata.letters = letters.unwrap_or_default();
    let is_colour = matches!(channels, 3 | 4) && node.string("channels") != "separate";
    input.metadata.letters.last.take_if(|&mut last| last == 'c' && is_colour);
    input.metadata.spacing = spacing(node).and_then(Spacing::if_meaningful);
    Ok(Input { chunking, files, is_in_container: true, channels: Channels::Declared, ..input })
}

/// The spacing in the attributes that cutex writes, or in the one that Fiji and ilastik use. Both have x last.
fn spacing(node: &Node) -> Option<Spacing> {
    let own = (node.floats("pixel_size"), Unit::parse(&node.string("pixel_size_units")));
    let (steps, unit) =
        if own.0.is_empty() { (node.floats("element_size_um"), Some(Unit::Micrometre)) } else { own };
    let x = *steps.last()?;
    Some(Spacing::new([0, 1, 2].map(|axis| steps.iter().rev().nth(axis).copied().unwrap_or(x)), unit))
}

/// Turns the parts of an array into regions of its dataset.
struct Regions {
    reader: Arc<dyn ReadRegion>,
    axes: Vec<usize>,
    /// The dataset's axes that are the array's spatial ones.
    kept: Vec<usize>,
}

impl Store for Regions {
    fn read(&self, _: &Shape, part: &Part, out: &mut [u8]) -> Result<()> {
        let mut region: Region = self.axes.iter().map(|&length| 0..length).collect();
        let (outer, plane) = self.kept.split_at(self.kept.len().saturating_sub(2));
        if let [rows, _] = *plane {
            region[rows] = part.rows.clone();
        }
        // With several axes before the rows, only single planes are sure to be boxes.
        let run = if outer.len() > 1 { 1 } else { part.planes.len() };
        for (mut plane, out) in
            part.planes.clone().step_by(run).zip(out.chunks_mut(out.len() / part.planes.len() * run))
        {
            for &axis in outer.iter().rev() {
                let start = plane % self.axes[axis];
                (region[axis], plane) = (start..start + run, plane / self.axes[axis]);
            }
            self.reader.read(&region, out)?;
        }
        Ok(())
    }
}

/// The values of a small dataset, such as a list of angles.
pub fn numbers(node: &Node) -> Result<Vec<f64>> {
    const MAX_VALUES: usize = 1 << 24;
    let count = node.axes()?.into_iter().fold(1, usize::saturating_mul);
    require!(
        count <= MAX_VALUES,
        TooLarge,
        "its {} has {count} values, and the limit for a list is {MAX_VALUES}",
        node.name
    );
    if count == 0 { Ok(Vec::new()) } else { open(node)?.read_all() }
}
