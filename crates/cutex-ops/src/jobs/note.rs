//! The warnings of jobs.

/// Something that the user of a job should know, although the job goes on. `Display` gives its text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// A scan without flats is taken for line integrals, but it appears to be counts.
    #[non_exhaustive]
    LooksLikeCounts {
        /// Whether the sign of that is an integer type. Otherwise the scan is brightest at its edges.
        has_integers: bool,
    },
    /// Some flats were never recorded, and are left out of the mean.
    #[non_exhaustive]
    BlankFlats {
        /// The number of flats that have only zeros.
        blank: usize,
        /// The number of all flats.
        all: usize,
    },
    /// Some darks were never recorded, and are left out of the mean.
    #[non_exhaustive]
    BlankDarks {
        /// The number of darks that have only zeros.
        blank: usize,
        /// The number of all darks.
        all: usize,
    },
    /// A view of counts has only zeros.
    #[non_exhaustive]
    BlankView {
        /// The index of the first such view.
        view: usize,
    },
    /// The volume has the default width, and the scan sees more than that.
    #[non_exhaustive]
    NarrowVolume {
        /// The volume's width in voxels.
        width: usize,
        /// The width that the scan sees.
        seen: usize,
    },
    /// The volume of an iterative method is narrower than what the scan sees.
    #[non_exhaustive]
    TruncatedVolume {
        /// The volume's width in voxels.
        width: usize,
        /// The width that the scan sees.
        seen: usize,
    },
    /// The detector moves along z or lies off the origin, and the volume's default slices follow it.
    #[non_exhaustive]
    MovedVolume {
        /// The number of slices.
        slices: usize,
        /// The z of the volume's centre.
        center: f64,
    },
    /// No ray crosses the slices that are made.
    UnseenVolume,
    /// The rows end far from zero, and the filter takes air to lie beyond them.
    TruncatedRows,
    /// The angles stop one step short of a whole or a half turn, but the last view repeats the first.
    RepeatedView,
    /// A direct method lacks some of the rays that it needs.
    #[non_exhaustive]
    MissingAngles {
        /// The degrees that the views cover.
        scanned: f64,
        /// The degrees that a complete scan covers.
        needed: f64,
    },
    /// A long job on the CPU spends its time on emulating the texture unit, or 16-bit arithmetic.
    SlowHardwareWeights,
    /// A matrix is taken for a perspective, but it may have been saved with a header row, or transposed.
    #[non_exhaustive]
    DoubtfulPerspective {
        /// The name of its source.
        name: String,
        /// Whether it appears to be transposed. Otherwise its first row counts its columns.
        is_transposed: bool,
    },
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::LooksLikeCounts { has_integers } => {
                let sign = if *has_integers { "holds integers" } else { "is brightest at its edges" };
                write!(f, "the scan is taken for line integrals, but it {sign}")
            }
            Self::BlankFlats { blank, all } => {
                write!(f, "{blank} of the {all} flats have only zeros, and are left out")
            }
            Self::BlankDarks { blank, all } => {
                write!(f, "{blank} of the {all} darks have only zeros, and are left out")
            }
            Self::BlankView { view } => {
                write!(f, "view {view} has only zeros, which will spoil the result: was the scan cut short?")
            }
            Self::NarrowVolume { width, .. } => {
                write!(f, "the volume is {width} voxels across, and the scan sees more")
            }
            Self::TruncatedVolume { width, seen } => write!(
                f,
                "the scan sees {seen} voxels across, and this method goes wrong unless the volume's {width} hold the whole object"
            ),
            Self::MovedVolume { slices, center } => {
                write!(f, "the volume has {slices} slices about z = {center:.6}, to cover what the scan sees")
            }
            Self::UnseenVolume => write!(f, "no ray crosses these slices, so they are all zeros"),
            Self::TruncatedRows => {
                write!(
                    f,
                    "the rows end far from zero, so the object may be wider than the detector and get a bright rim"
                )
            }
            Self::RepeatedView => {
                write!(f, "the last view repeats the first, but its angle is one step short of that")
            }
            Self::MissingAngles { scanned, needed } => write!(
                f,
                "the views cover {scanned:.1} of the {needed:.1} degrees that this method needs, so expect streaks: are the angles right?"
            ),
            Self::SlowHardwareWeights => {
                write!(f, "on the CPU, this job is several times faster with exact weights")
            }
            Self::DoubtfulPerspective { name, is_transposed: true } => {
                write!(f, "{name} is taken for a perspective; if its last row holds offsets, transpose it")
            }
            Self::DoubtfulPerspective { name, .. } => {
                write!(
                    f,
                    "{name} is taken for a perspective, but its first row may be the numbers of its columns"
                )
            }
        }
    }
}
