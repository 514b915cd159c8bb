//! An array in a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cutex_data::{ArraySource, BoxError, Chunking, DType, Native, Part, Shape, zeros};

use crate::error::{Note, Result, reading};
use crate::metadata::{Alpha, Metadata};

/// The part of a format that reads values.
pub trait Store: Send + Sync {
    /// Fills `out` with the values of a part, in this machine's byte order. The part is valid, and `out` has its size.
    fn read(&self, shape: &Shape, part: &Part, out: &mut [u8]) -> anyhow::Result<()>;
}

/// An array in a file, or in a series of files. Its values are read when they are asked for.
#[derive(Clone)]
pub struct Input {
    pub(crate) shape: Shape,
    pub(crate) dtype: DType,
    pub(crate) chunking: Option<Chunking>,
    pub(crate) metadata: Metadata,
    pub(crate) notes: Vec<Note>,
    pub(crate) channels: Channels,
    /// The axes of a hyperstack's pages, slowest first.
    pub(crate) page_axes: String,
    pub(crate) path: PathBuf,
    pub(crate) files: Vec<PathBuf>,
    /// Whether its file holds other data as well.
    pub(crate) is_in_container: bool,
    pub(crate) store: Arc<dyn Store>,
}

/// How far a file can be trusted about its channels.
#[derive(Clone, Copy, PartialEq)]
pub enum Channels {
    Declared,
    /// The format has no notion of channels, so a short last axis may hold channels.
    Undeclared,
    /// A writer that was given a few frames may have labelled them as channels.
    MayBeFrames,
}

impl Input {
    pub(crate) fn new(shape: Shape, dtype: DType, store: impl Store + 'static) -> Self {
        Self {
            shape,
            dtype,
            chunking: None,
            metadata: Metadata::default(),
            notes: Vec::new(),
            channels: Channels::Declared,
            page_axes: String::new(),
            path: PathBuf::new(),
            files: Vec::new(),
            is_in_container: false,
            store: Arc::new(store),
        }
    }

    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note(text.into()));
    }

    pub(crate) fn read_stored(&self, part: &Part, out: &mut [u8]) -> anyhow::Result<()> {
        self.shape.check_part(part, self.dtype, out.len())?;
        self.store.read(&self.shape, part, out)
    }

    pub(crate) fn read_all<T: Native>(&self) -> anyhow::Result<Vec<T>> {
        let mut stored = zeros(self.shape.bytes(self.dtype)? as usize)?;
        self.read_stored(&self.shape.whole(), &mut stored)?;
        let mut values = zeros(stored.len() / self.dtype.size())?;
        self.dtype.convert(&stored, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// All its values, converted to `T`.
    pub fn to_vec<T: Native>(&self) -> Result<Vec<T>> {
        reading(&self.path, || self.read_all())
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every file that it is read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether the array is the entire contents of one file, so that a new version can replace that file without loss.
    #[doc(hidden)]
    pub fn is_whole_file(&self) -> bool {
        self.files.len() == 1 && !self.is_in_container && !self.path.is_dir()
    }

    /// The calibration and the meaning of the axes, as far as the file records them.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// What was assumed or left out in reading it.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Treats a last axis of length 1 to 4 as channels, if the format does not record channels and at least `axes`
    /// spatial axes remain.
    #[must_use]
    #[doc(hidden)]
    pub fn infer_channels(mut self, axes: usize) -> Self {
        if let (Channels::Undeclared, [spatial @ .., 1..=4]) = (self.channels, self.shape.axes())
            && (axes..=3).contains(&spatial.len())
        {
            self = self.last_axis_as_channels();
            if self.shape.channels() == 2 {
                self.metadata.alpha = Alpha::Unspecified;
            }
        }
        self
    }

    pub(crate) fn last_axis_as_channels(self) -> Self {
        let (shape, store) = (
            self.shape.last_axis_as_channels(),
            LastAxisAsChannels { store: self.store, stored: self.shape },
        );
        Self { shape, store: Arc::new(store), chunking: None, channels: Channels::Declared, ..self }
    }
}

/// Each row of pixels is a plane of the stored array.
struct LastAxisAsChannels {
    store: Arc<dyn Store>,
    stored: Shape,
}

impl Store for LastAxisAsChannels {
    fn read(&self, shape: &Shape, part: &Part, out: &mut [u8]) -> anyhow::Result<()> {
        let (starts, length) = shape.runs(part);
        let run_bytes = out.len() / starts.len();
        for (start, out) in starts.into_iter().zip(out.chunks_mut(run_bytes)) {
            let first = start as usize / shape.row_length();
            let stored = Part::new(first..first + length / shape.row_length(), 0..shape.size()[0]);
            self.store.read(&self.stored, &stored, out)?;
        }
        Ok(())
    }
}

/// The errors of `read` are [`Error`](crate::Error)s.
impl ArraySource for Input {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        Ok(reading(&self.path, || self.read_stored(part, out))?)
    }

    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn chunking(&self) -> Option<Chunking> {
        self.chunking
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Input({}: {} {})", self.path.display(), self.shape, self.dtype)
    }
}
