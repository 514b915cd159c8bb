//! A CT scan in its files: the projections, the flat and dark frames, and the angles.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cutex_data::Shape;

use crate::bytes::Bytes;
use crate::error::{Result, reading, require};
use crate::formats::hdf5::{self, Container};
use crate::formats::role::Role;
use crate::input::Input;
use crate::open::{OpenOptions, opening};
use crate::series::Listing;

/// The arrays of a CT scan.
///
/// A Data Exchange or NeXus file supplies its own flats, darks and angles. In a folder, the series whose names contain
/// words such as `flat` or `dark` supply the flats and the darks.
#[derive(Clone, Debug)]
pub struct ScanFiles {
    projections: Input,
    flats: Option<Input>,
    darks: Option<Input>,
    /// Reading the angles may have failed, which matters only to a caller who has no others.
    degrees: Result<Option<Vec<f64>>>,
}

/// A container that can hold several arrays of a scan.
enum Collection {
    Hdf5(Container),
    Files(Listing),
}

impl Collection {
    fn open(paths: &[PathBuf], options: &OpenOptions) -> anyhow::Result<Option<Self>> {
        let listing = Listing::of(paths)?;
        // A pattern may match just one file.
        match listing.as_ref().map_or(Some(paths[0].as_path()), Listing::single_file) {
            Some(file) if is_hdf5(file)? => {
                Ok(Some(Self::Hdf5(Container::open(file, options.dataset.as_deref())?)))
            }
            _ => Ok(listing.map(Self::Files)),
        }
    }

    /// The flats or the darks, if the collection has them. `scan` is the shape of the projections.
    fn frames(&self, role: Role, scan: &Shape, options: &OpenOptions) -> anyhow::Result<Option<Input>> {
        let listing = match self {
            Self::Hdf5(container) => return container.frames(role, scan),
            Self::Files(listing) => listing,
        };
        let files = listing.frames(role);
        if files.is_empty() {
            return Ok(None);
        }
        let mut frames = options.open_frames(files, role, scan)?;
        frames.note(format!("the {role}s are taken to be {}", listing.describe(role)));
        Ok(Some(frames))
    }
}

fn is_hdf5(path: &Path) -> anyhow::Result<bool> {
    Ok(path.is_file() && hdf5::is_hdf5(&Bytes::open(path)?)?)
}

/// Returns an HDF5 file's flats or darks and `true`, or if it has none, its main array and `false`.
fn frames_or_array(container: &Container, role: Role, scan: &Shape) -> anyhow::Result<(Input, bool)> {
    let frames = container.frames(role, scan)?;
    let has_role = frames.is_some();
    Ok((frames.map_or_else(|| container.projections(), Ok)?, has_role))
}

/// Whether two arrays come from the same files, and have the same shape.
fn is_alike(a: &Input, b: &Input) -> bool {
    let files = |input: &Input| {
        input.files.iter().filter_map(|file| std::fs::canonicalize(file).ok()).collect::<HashSet<_>>()
    };
    a.shape == b.shape && files(a) == files(b)
}

impl OpenOptions {
    /// Opens the projections of a scan as [`open_all`](Self::open_all) does, together with its frames and angles.
    ///
    /// `flats` and `darks` replace the scan's own. They may lie in the folder of the projections.
    pub fn open_scan(
        &self,
        projections: &[impl AsRef<Path>],
        flats: Option<&Path>,
        darks: Option<&Path>,
    ) -> Result<ScanFiles> {
        self.open_scan_paths(&crate::open::owned(projections), flats, darks)
    }

    fn open_scan_paths(
        &self,
        projections: &[PathBuf],
        flats: Option<&Path>,
        darks: Option<&Path>,
    ) -> Result<ScanFiles> {
        let path = projections.first().cloned().unwrap_or_default();
        let mut collection = reading(&path, || Collection::open(projections, self))?;
        if let Some(Collection::Files(listing)) = &mut collection {
            for (given, role) in [(flats, Role::Flat), (darks, Role::Dark)] {
                let Some(given) = given else { continue };
                let files = reading(given, || {
                    Ok(Listing::of(&[given.into()])?.map(|other| other.frames_or_all(role)))
                })?;
                listing.remove(&files.unwrap_or_else(|| vec![given.into()]));
                // If a pattern is not quoted, the shell expands it, and all but its first match arrive as projections.
                reading(given, || {
                    let has_more_frames = projections.len() > 1 && !listing.frames(role).is_empty();
                    require!(
                        !has_more_frames,
                        Series,
                        "the projections include more {role}s, {}: put their pattern in quotes",
                        listing.describe(role)
                    );
                    Ok(())
                })?;
            }
        }
        let views = opening(projections, || match &collection {
            Some(Collection::Hdf5(container)) => container.projections(),
            Some(Collection::Files(listing)) => {
                let files = listing.views()?;
                let is_of_scans = is_hdf5(&files[0])?;
                let mut views = self.open_series(files)?;
                if is_of_scans && flats.is_none() {
                    views.note("several HDF5 files are stacked, and any flats, darks and angles within them are not used");
                }
                Ok(views)
            }
            None => self.open_file(&path),
        })?
        .into_grey()?;

        let frames = |given: Option<&Path>, role: Role| match (given, &collection) {
            (Some(given), _) => self.open_given_frames(given, role, &views.shape, Some(&views)).map(Some),
            (None, Some(collection)) => {
                let frames = reading(&path, || collection.frames(role, &views.shape, self))?;
                frames.map(|frames| opening(projections, || Ok(frames))?.into_grey()).transpose()
            }
            (None, None) => Ok(None),
        };
        let flats = frames(flats, Role::Flat)?;
        // Without flats the scan is line integrals, and its own darks have no use.
        let needs_darks = flats.is_some() || darks.is_some() || self.has_other_flats;
        let darks = if needs_darks { frames(darks, Role::Dark)? } else { None };
        let degrees = match &collection {
            Some(Collection::Hdf5(container)) => reading(&path, || container.degrees()),
            _ => Ok(None),
        };
        Ok(ScanFiles { projections: views, flats, darks, degrees })
    }

    /// Opens the flats or the darks for in-memory projections of the shape `scan`.
    #[doc(hidden)]
    pub fn open_frames_for(&self, path: &Path, is_flat: bool, scan: &Shape) -> Result<Input> {
        self.open_given_frames(path, if is_flat { Role::Flat } else { Role::Dark }, scan, None)
    }

    /// Says that the caller has flats from elsewhere, so that a scan's own darks are needed in any case.
    #[doc(hidden)]
    pub fn has_other_flats(self, has_other_flats: bool) -> Self {
        Self { has_other_flats, ..self }
    }

    /// Opens flats or darks from a separate path. If that path holds a whole scan, only the frames in `role` are taken.
    fn open_given_frames(
        &self,
        path: &Path,
        role: Role,
        scan: &Shape,
        views: Option<&Input>,
    ) -> Result<Input> {
        let (paths, plain) = ([path.into()], Self::default().text(true));
        // If the file has no recognized layout, the name of the projections' dataset is tried in it too.
        let collection = || Collection::open(&paths, &plain).or_else(|_| Collection::open(&paths, self));
        opening(&paths, || {
            let (frames, has_role) = match collection()? {
                Some(Collection::Hdf5(container)) => frames_or_array(&container, role, scan)?,
                Some(Collection::Files(listing)) => {
                    (plain.open_frames(listing.series_for(role)?, role, scan)?, false)
                }
                None => {
                    (plain.open_file(path).or_else(|error| self.open_file(path).map_err(|_| error))?, false)
                }
            };
            require!(
                has_role || !views.is_some_and(|views| is_alike(&frames, views)),
                Series,
                "it has no {role}s apart from the projections themselves: save those in a file of their own"
            );
            Ok(frames)
        })?
        .into_grey()
    }

    /// Frames are averaged, so their order does not matter and gaps in their numbering need no note.
    fn open_frames(&self, files: Vec<PathBuf>, role: Role, scan: &Shape) -> anyhow::Result<Input> {
        let (options, scan) = (self.clone(), scan.clone());
        let open = move |path: &Path| {
            if !is_hdf5(path)? {
                return options.open_file(path);
            }
            Ok(frames_or_array(&Container::open(path, options.dataset.as_deref())?, role, &scan)?.0)
        };
        if let [file] = &files[..] { open(file) } else { crate::series::stack(files, Box::new(open)) }
    }
}

impl ScanFiles {
    /// The projections, as `[view][row][column]` or `[view][column]`.
    pub fn projections(&self) -> &Input {
        &self.projections
    }

    /// The flat fields: frames of the beam with no sample in it.
    pub fn flats(&self) -> Option<&Input> {
        self.flats.as_ref()
    }

    /// The dark fields: frames without the beam.
    pub fn darks(&self) -> Option<&Input> {
        self.darks.as_ref()
    }

    /// The angle of each view in degrees, if the file records them.
    pub fn degrees(&self) -> Result<Option<Vec<f64>>> {
        self.degrees.clone()
    }

    /// The projections, the flats and the darks.
    #[doc(hidden)]
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        [&self.projections].into_iter().chain(&self.flats).chain(&self.darks)
    }
}
