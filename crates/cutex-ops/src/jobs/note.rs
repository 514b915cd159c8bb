//! The warnings of jobs.

/// A warning from a job, which continues to run. `Display` gives its text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// A scan without flats is treated as line integrals, but it appears to hold detector counts.
    #[non_exhaustive]
    LooksLikeCounts {
        /// Whether the evidence is the scan's integer type. If not, the evidence is that the scan is brightest at its
        /// edges.
        #[doc(hidden)]
        has_integers: bool,
    },
    /// Some flats were never recorded, and are left out of the mean.
    #[non_exhaustive]
    BlankFlats {
        /// The number of flats that have only zeros.
        blank: usize,
        /// The total number of flats.
        all: usize,
    },
    /// Some darks were never recorded, and are left out of the mean.
    #[non_exhaustive]
    BlankDarks {
        /// The number of darks that have only zeros.
        blank: usize,
        /// The total number of darks.
        all: usize,
    },
    /// A view of counts has only zeros.
    #[non_exhaustive]
    BlankView {
        /// The index of the first such view.
        view: usize,
    },
    /// The volume has the default width, and the scan's field of view is wider.
    #[non_exhaustive]
    NarrowVolume {
        /// The volume's width in voxels.
        width: usize,
        /// The width of the scan's field of view, in voxels.
        seen: usize,
    },
    /// The volume of an iterative method is narrower than the scan's field of view.
    #[non_exhaustive]
    TruncatedVolume {
        /// The volume's width in voxels.
        width: usize,
        /// The width of the scan's field of view, in voxels.
        seen: usize,
    },
    /// The detector moves along z or is offset from the origin, so the volume's default slices were chosen to cover the
    /// scanned range.
    #[non_exhaustive]
    MovedVolume {
        /// The number of slices.
        slices: usize,
        /// The z coordinate of the volume's centre.
        center: f64,
    },
    /// No ray crosses the slices that are reconstructed.
    UnseenVolume,
    /// The whole volume lies outside the field of view of a circular scan.
    #[non_exhaustive]
    OutsideFieldOfView {
        /// The radius of the field of view, in the geometry's units.
        radius: f64,
    },
    /// The volume of an analytic method lies far above or below the orbit of a cone beam's source, as in laminography.
    #[non_exhaustive]
    SteepRays {
        /// The angle between the orbit's plane and the ray through the volume's centre.
        degrees: f64,
    },
    /// The projections appear to be truncated: the rows end far from zero, but the filter pads them with zeros.
    TruncatedRows,
    /// The angles stop one step short of a whole or a half turn, but the last view repeats the first.
    RepeatedView,
    /// The angular range is too short for an analytic method (FBP or gridding).
    #[non_exhaustive]
    MissingAngles {
        /// The angular range that the views cover, in degrees.
        scanned: f64,
        /// The angular range of a complete scan, in degrees.
        needed: f64,
    },
    /// A long job on the CPU spends its time on emulating the texture unit, or 16-bit arithmetic.
    SlowHardwareWeights,
    /// A matrix is treated as a perspective transform, but it may have been saved with a header row, or transposed.
    #[non_exhaustive]
    DoubtfulPerspective {
        /// The name of the matrix's source.
        name: String,
        /// Whether the matrix appears to be transposed. If not, its first row looks like a header of column numbers.
        #[doc(hidden)]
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
            Self::OutsideFieldOfView { radius } => write!(
                f,
                "the volume lies outside the field of view, which reaches {radius:.3e} from the axis, so its values mean nothing"
            ),
            Self::SteepRays { degrees } => write!(
                f,
                "the volume's centre is {degrees:.0} degrees from the plane of the source's orbit, where FDK's values are too \
                 low: use SIRT or CGLS"
            ),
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
