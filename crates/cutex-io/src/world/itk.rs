//! Reads the transform files of ITK and ANTs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DMat3, DMat4, DQuat, DVec3};

use super::field::Field;
use crate::bytes::{Bytes, unsigned};
use crate::error::{refuse, require};
use crate::formats::{hdf5, nifti};

/// A file of affines is far smaller than this.
const MAX_BYTES: u64 = 64 << 20;
/// A MATLAB 4 matrix starts with its type, its rows, its columns, whether it is complex, and the length of its name.
const MATLAB_HEADER_BYTES: usize = 20;

/// A transform of points in ITK's world, whose x and y point to the left and to the back.
pub enum Step {
    Affine(DMat4),
    Field(Field),
}

/// A transform as ITK stores it. The name is like `AffineTransform_double_3_3`.
#[derive(Default)]
struct Stored {
    name: String,
    parameters: Vec<f64>,
    fixed: Vec<f64>,
}

/// The steps of a file, in the order in which a point takes them.
pub fn read(path: &Path, rank: usize) -> Result<Vec<Step>> {
    let bytes = Bytes::open(path)?;
    let start = bytes.up_to(0, 4)?;
    if nifti::is_gzip(&start) || nifti::is_header(&start) {
        return Ok(vec![Step::Field(Field::new(&nifti::open(path, bytes)?, rank)?)]);
    }
    require!(
        !hdf5::is_hdf5(&bytes)?,
        Unsupported,
        "ITK's HDF5 transforms are not read: split it with ANTs' CompositeTransformUtil --disassemble"
    );
    require!(
        bytes.length <= MAX_BYTES,
        TooLarge,
        "it has {} bytes, and the limit for a transform is {MAX_BYTES}",
        bytes.length
    );
    let content = bytes.up_to(0, bytes.length)?;
    // A MATLAB file starts with a number below 2^16, in either byte order. No text has two zero bytes there.
    let is_matlab = start.starts_with(&[0, 0]) || start.ends_with(&[0, 0]);
    let stored = if is_matlab { parse_matlab(&content)? } else { parse_text(&content)? };
    let parts = match &stored[..] {
        [] => refuse!(
            Unsupported,
            "it holds no ITK transform. If it is a matrix of FSL's, it is a FLIRT transform"
        ),
        [first, parts @ ..] if first.name.starts_with("CompositeTransform") => parts,
        [_] => &stored[..],
        _ => refuse!(Unsupported, "it holds {} transforms that make no composite one", stored.len()),
    };
    // A composite transform applies the last of its parts first.
    parts.iter().rev().map(|part| Ok(Step::Affine(part.matrix(rank)?))).collect()
}

fn parse_text(bytes: &[u8]) -> Result<Vec<Stored>> {
    let mut transforms = Vec::<Stored>::new();
    for (key, value) in
        encoding_rs::UTF_8.decode(bytes).0.split(['\n', '\r']).filter_map(|line| line.split_once(':'))
    {
        let numbers = || -> Result<Vec<f64>> {
            value
                .split_whitespace()
                .map(|word| word.parse().with_context(|| format!("'{word}' is not a number")))
                .collect()
        };
        match (&key.trim().to_lowercase()[..], transforms.last_mut()) {
            ("transform", _) => transforms.push(Stored { name: value.trim().into(), ..Stored::default() }),
            ("parameters", Some(last)) => last.parameters = numbers()?,
            ("fixedparameters", Some(last)) => last.fixed = numbers()?,
            _ => {}
        }
    }
    Ok(transforms)
}

fn parse_matlab(mut bytes: &[u8]) -> Result<Vec<Stored>> {
    const CUT_SHORT: &str = "it is cut short, or is no MATLAB 4 file as ITK writes them";
    let mut transforms = Vec::<Stored>::new();
    while !bytes.is_empty() {
        let header = bytes.split_off(..MATLAB_HEADER_BYTES).context(CUT_SHORT)?;
        // A name is short, so its length tells the byte order.
        let is_big_endian = header[MATLAB_HEADER_BYTES - 1] != 0;
        let [kind, rows, columns, _, length] =
            std::array::from_fn(|field| unsigned(&header[4 * field..][..4], is_big_endian) as usize);
        let width = match kind % 100 {
            0 => size_of::<f64>(),
            10 => size_of::<f32>(),
            _ => refuse!(Unsupported, "{CUT_SHORT}"),
        };
        let name = String::from_utf8_lossy(bytes.split_off(..length).context(CUT_SHORT)?);
        let values =
            bytes.split_off(..rows.saturating_mul(columns).saturating_mul(width)).context(CUT_SHORT)?;
        let bits = values.chunks(width).map(|value| unsigned(value, is_big_endian));
        let values = bits
            .map(|bits| if width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
            .collect();
        match (name.trim_end_matches('\0'), transforms.last_mut()) {
            ("fixed", Some(last)) => last.fixed = values,
            (name, _) => transforms.push(Stored { name: name.into(), parameters: values, fixed: Vec::new() }),
        }
    }
    Ok(transforms)
}

/// The rotation whose quaternion has this vector part.
fn versor(vector: [f64; 3]) -> DMat3 {
    let vector = DVec3::from(vector);
    DMat3::from_quat(DQuat::from_vec4(
        vector.extend((1.0 - vector.length_squared()).max(0.0).sqrt()).normalize(),
    ))
}

impl Stored {
    /// Each kind maps `p` to `linear * (p - centre) + centre + translation`. The fixed parameters are the centre.
    fn matrix(&self, rank: usize) -> Result<DMat4> {
        let Self { name, parameters, fixed } = self;
        require!(
            name.ends_with(&format!("_{rank}_{rank}")),
            InvalidArgument,
            "its transform is '{name}', and the images have {rank} axes in space"
        );
        ensure!(
            parameters.iter().chain(fixed).all(|value| value.is_finite()),
            "its {name} has numbers that are not finite"
        );
        let vector = |values: &[f64], absent: f64| {
            DVec3::from([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(absent)))
        };
        let kind = name.split('_').next().unwrap_or_default().replace("Transform", "");
        let (linear, translation): (DMat3, &[f64]) = match (&kind[..], &parameters[..]) {
            ("Identity", _) => return Ok(DMat4::IDENTITY),
            ("Translation", shift) if shift.len() == rank => {
                return Ok(DMat4::from_translation(vector(shift, 0.0)));
            }
            ("Affine" | "MatrixOffsetBase" | "Rigid3D", all) if all.len() == rank * (rank + 1) => {
                let entry = |row: usize, column: usize| {
                    if row.max(column) < rank { all[row * rank + column] } else { f64::from(row == column) }
                };
                (
                    DMat3::from_cols_array_2d(
                        &[0, 1, 2].map(|column| [0, 1, 2].map(|row| entry(row, column))),
                    ),
                    &all[rank * rank..],
                )
            }
            ("Scale", factors) if factors.len() == rank => (DMat3::from_diagonal(vector(factors, 1.0)), &[]),
            ("Euler2D" | "Rigid2D", &[angle, _, _]) => (DMat3::from_rotation_z(angle), &parameters[1..]),
            ("Similarity2D", &[scale, angle, _, _]) => (
                DMat3::from_rotation_z(angle) * DMat3::from_diagonal(DVec3::new(scale, scale, 1.0)),
                &parameters[2..],
            ),
            ("Euler3D", &[x, y, z, _, _, _]) => {
                let [x, y, z] =
                    [DMat3::from_rotation_x(x), DMat3::from_rotation_y(y), DMat3::from_rotation_z(z)];
                (
                    if fixed.get(3).is_some_and(|&is_zyx| is_zyx != 0.0) { z * y * x } else { z * x * y },
                    &parameters[3..],
                )
            }
            ("Versor", &[x, y, z]) => (versor([x, y, z]), &[]),
            ("VersorRigid3D", &[x, y, z, _, _, _]) => (versor([x, y, z]), &parameters[3..]),
            ("Similarity3D", &[x, y, z, _, _, _, scale]) => (versor([x, y, z]) * scale, &parameters[3..6]),
            _ => refuse!(
                Unsupported,
                "it holds a {name} with {} parameters, which cutex does not read: save it as an affine or as a displacement field",
                parameters.len()
            ),
        };
        ensure!(fixed.len() >= rank, "its {name} lacks its centre, the fixed parameters");
        let centre = vector(&fixed[..rank], 0.0);
        Ok(DMat4::from_translation(centre + vector(translation, 0.0) - linear * centre)
            * DMat4::from_mat3(linear))
    }
}
