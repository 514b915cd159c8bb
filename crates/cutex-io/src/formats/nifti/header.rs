//! Parses the headers of NIfTI-1 and NIfTI-2, which have the same fields at different offsets and widths.

use anyhow::{Result, ensure};
use cutex_data::{DType, Shape};
use glam::{DMat4, DQuat, DVec3};

use crate::bytes::unsigned;
use crate::error::{refuse, require};
use crate::placement::{ALIGNED, Affine, Placement};

/// The format's codes for types, each with its element type and its channels.
pub const TYPES: [(i16, DType, usize); 12] = [
    (2, DType::U8, 1),
    (4, DType::I16, 1),
    (8, DType::I32, 1),
    (16, DType::F32, 1),
    (64, DType::F64, 1),
    (128, DType::U8, 3),
    (256, DType::I8, 1),
    (512, DType::U16, 1),
    (768, DType::U32, 1),
    (1024, DType::I64, 1),
    (1280, DType::U64, 1),
    (2304, DType::U8, 4),
];
/// The intent codes for a displacement field along NIfTI's own axes, and for general vectors.
pub const DISPLACEMENTS: i16 = 1006;
pub const VECTORS: i16 = 1007;
/// The bits of `xyzt_units` for time, and each unit's code with its spellings.
pub const TIME_BITS: u8 = 0x38;
pub const TIME_UNITS: [(u8, [&str; 2]); 3] = [(8, ["sec", "s"]), (16, ["ms", "msec"]), (24, ["us", "usec"])];
const COMPLEX_TYPES: [i64; 3] = [32, 1792, 2048];

/// The offsets of the fields in one version of the header, and the widths of its kinds of number.
pub struct Layout {
    pub length: usize,
    pub magic: usize,
    pub intent_code: usize,
    pub intent_p1: usize,
    pub datatype: usize,
    pub dim: usize,
    pub pixdim: usize,
    pub vox_offset: usize,
    /// `scl_inter` follows it.
    pub scl_slope: usize,
    pub xyzt_units: usize,
    /// `sform_code` follows it.
    pub qform_code: usize,
    /// The three components of the quaternion, the three offsets, and the twelve entries of the sform.
    pub quatern_b: usize,
    dim_bytes: usize,
    code_bytes: usize,
    float_bytes: usize,
}

#[rustfmt::skip]
pub const NIFTI_1: Layout = Layout {
    length: 348, magic: 344, datatype: 70, dim: 40, pixdim: 76, vox_offset: 108, scl_slope: 112, xyzt_units: 123,
    intent_code: 68, intent_p1: 56, qform_code: 252, quatern_b: 256, dim_bytes: 2, code_bytes: 2, float_bytes: 4,
};
#[rustfmt::skip]
const NIFTI_2: Layout = Layout {
    length: 540, magic: 4, datatype: 12, dim: 16, pixdim: 104, vox_offset: 168, scl_slope: 176, xyzt_units: 500,
    intent_code: 504, intent_p1: 80, qform_code: 344, quatern_b: 352, dim_bytes: 8, code_bytes: 4, float_bytes: 8,
};
pub const MAX_HEADER: u64 = NIFTI_2.length as u64;
/// The bytes after the header that say whether it has extensions.
pub const EXTENDER: usize = 4;
/// A larger offset means that the file is damaged. Clamping the offset keeps sums from overflowing.
const MAX_OFFSET: u64 = 1 << 40;

pub struct Header {
    pub shape: Shape,
    pub dtype: DType,
    pub is_big_endian: bool,
    /// Whether the values are in a separate image file.
    pub is_pair: bool,
    pub offset: u64,
    pub slope: f64,
    pub intercept: f64,
    pub placement: Placement,
    pub outer_axes: String,
    pub intent: (i16, [f64; 3]),
    /// The time from one volume to the next.
    pub interval: f64,
}

struct Fields<'a> {
    bytes: &'a [u8],
    layout: &'static Layout,
    is_big_endian: bool,
}

impl<'a> Fields<'a> {
    /// A header starts with its own length, which gives its version and its byte order.
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let choices = [(&NIFTI_1, false), (&NIFTI_1, true), (&NIFTI_2, false), (&NIFTI_2, true)];
        let start = bytes.get(..4)?;
        let (layout, is_big_endian) =
            choices.into_iter().find(|(layout, order)| unsigned(start, *order) == layout.length as u64)?;
        Some(Self { bytes, layout, is_big_endian })
    }

    fn integer(&self, offset: usize, width: usize) -> i64 {
        let unused = 64 - 8 * width;
        (unsigned(&self.bytes[offset..][..width], self.is_big_endian) << unused) as i64 >> unused
    }

    fn floats<const N: usize>(&self, offset: usize) -> [f64; N] {
        let width = self.layout.float_bytes;
        std::array::from_fn(|index| {
            let bits = self.integer(offset + index * width, width);
            if width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
        })
    }

    /// The axes, slowest first, and the letters of those before the rows. Time and channels count only if they are longer than 1.
    fn axes(&self) -> Result<(Vec<usize>, String)> {
        let Layout { dim, dim_bytes, .. } = *self.layout;
        let dims: Vec<_> = (0..8).map(|index| self.integer(dim + index * dim_bytes, dim_bytes)).collect();
        ensure!((1..=7).contains(&dims[0]), "its header is damaged: it claims {} dimensions", dims[0]);
        let dims = &dims[1..=dims[0] as usize];
        ensure!(
            dims.iter().all(|&length| length > 0),
            "its header is damaged: it claims the dimensions {dims:?}"
        );
        let axes: Vec<_> = dims.iter().map(|&length| length as usize).collect();
        require!(
            axes.iter().skip(5).all(|&length| length == 1),
            Unsupported,
            "it has the dimensions {}, and cutex reads three of space, time and channels",
            Shape::new(&axes, 1)
        );
        let named =
            "xyztc".chars().zip(axes).filter(|&(letter, length)| length > 1 || "xyz".contains(letter));
        let (letters, mut axes): (String, Vec<_>) = named.unzip();
        axes.reverse();
        Ok((axes, letters.get(2..).unwrap_or("").chars().rev().collect()))
    }

    /// Chooses the affine as NiBabel does: the sform, or else the qform, or else the spacing alone.
    fn placement(&self, size: [usize; 3]) -> Placement {
        let Layout { pixdim, qform_code, quatern_b, xyzt_units, code_bytes, .. } = *self.layout;
        let [handedness, steps @ ..] = self.floats::<4>(pixdim);
        let spacing = DVec3::from(steps.map(|step| if step == 0.0 { 1.0 } else { step.abs() }));
        let [qform_code, sform_code] =
            [0, 1].map(|index| self.integer(qform_code + index * code_bytes, code_bytes) as i16);
        let [b, c, d, x, y, z, rows @ ..] = self.floats::<18>(quatern_b);

        let sform = (sform_code > 0).then(|| {
            let matrix = DMat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat()).transpose();
            Affine { matrix, code: sform_code }
        });
        let qform = (qform_code > 0).then(|| {
            let vector = DVec3::new(b, c, d);
            // For a 180-degree rotation the real part is 0, and its computed square is only rounding error.
            let square = Some(1.0 - vector.length_squared()).filter(|&square| square > 3.6e-7).unwrap_or(0.0);
            let rotation = DQuat::from_vec4(vector.extend(square.sqrt()).normalize());
            let scale = spacing * DVec3::new(1.0, 1.0, if handedness < 0.0 { -1.0 } else { 1.0 });
            Affine {
                matrix: DMat4::from_scale_rotation_translation(scale, rotation, DVec3::new(x, y, z)),
                code: qform_code,
            }
        });
        let affine = sform.or(qform).unwrap_or_else(|| {
            let scale = spacing * DVec3::new(-1.0, 1.0, 1.0);
            let middle = (DVec3::from(size.map(|length| length as f64)) - 1.0) / 2.0;
            Affine {
                matrix: DMat4::from_translation(-middle * scale) * DMat4::from_scale(scale),
                code: ALIGNED,
            }
        });
        let units = self.integer(xyzt_units, if code_bytes == 2 { 1 } else { 4 }) as u8;
        Placement { affine, qform: sform.and(qform), units, is_assumed: sform.or(qform).is_none() }
    }
}

pub fn is_header(start: &[u8]) -> bool {
    Fields::new(start).is_some()
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Some(fields) = Fields::new(bytes) else {
            refuse!(Unsupported, "the .hdr file beside it is not NIfTI")
        };
        let layout = fields.layout;
        ensure!(bytes.len() >= layout.length, "it ends within its header");
        let is_pair = match bytes[layout.magic..][..4] {
            [b'n', kind @ (b'+' | b'i'), b'1' | b'2', 0] => kind == b'i',
            _ => refuse!(
                Unsupported,
                "it is Analyze 7.5, which does not say which side is left: convert it to NIfTI"
            ),
        };
        let ((axes, outer_axes), code) = (fields.axes()?, fields.integer(layout.datatype, 2));
        require!(
            !COMPLEX_TYPES.contains(&code),
            Unsupported,
            "it holds complex numbers: save their parts as two files"
        );
        let Some(&(_, dtype, channels)) = TYPES.iter().find(|known| i64::from(known.0) == code) else {
            refuse!(
                Unsupported,
                "its type has the code {code}, and cutex reads integers, floats of up to 64 bits, and RGB"
            )
        };
        let shape = Shape::new(&axes, channels);
        let size = [shape.size()[0], shape.size()[1], outer_axes.find('z').map_or(1, |axis| axes[axis])];
        let offset = match layout.float_bytes {
            4 => fields.floats::<1>(layout.vox_offset)[0] as u64,
            _ => fields.integer(layout.vox_offset, 8).max(0) as u64,
        };
        let offset = offset.clamp(if is_pair { 0 } else { (layout.length + EXTENDER) as u64 }, MAX_OFFSET);
        let [slope, intercept] = fields.floats(layout.scl_slope);
        let placement = fields.placement(size);
        let (intent, interval) = (
            (fields.integer(layout.intent_code, layout.code_bytes) as i16, fields.floats(layout.intent_p1)),
            fields.floats::<5>(layout.pixdim)[4],
        );
        Ok(Self {
            shape,
            dtype,
            is_big_endian: fields.is_big_endian,
            is_pair,
            offset,
            slope,
            intercept,
            placement,
            outer_axes,
            intent,
            interval,
        })
    }
}
