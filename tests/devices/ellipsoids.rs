//! An object whose projections have a closed form, and the scans that the tests of tomography share.

use cutex::{Buffer3d, Device};
use cutex_ops::Weights;
use cutex_ops::tomo::{Beam, Filter, Geometry, Grid, Projector};
use rayon::prelude::*;

use crate::support::Result;

/// Each ellipsoid's value, centre and semi-axes, in half widths of the volume. They are off-centre along every axis, so
/// that a flip changes the volume.
const ELLIPSOIDS: [(f64, [f64; 3], [f64; 3]); 2] =
    [(1.0, [0.1, -0.15, 0.05], [0.7, 0.55, 0.6]), (0.5, [0.3, -0.05, 0.15], [0.25, 0.3, 0.35])];

fn half_width(grid: &Grid) -> f64 {
    grid.size()[0] as f64 * grid.voxel() / 2.0
}

/// The value at a position, with `growth` added to every semi-axis.
fn value(place: [f64; 3], growth: f64) -> f64 {
    let holds = |(_, center, axes): &&(f64, [f64; 3], [f64; 3])| {
        (0..3).map(|i| ((place[i] - center[i]) / (axes[i] + growth)).powi(2)).sum::<f64>() < 1.0
    };
    ELLIPSOIDS.iter().filter(holds).map(|ellipsoid| ellipsoid.0).sum()
}

fn place(grid: &Grid, index: usize) -> [f64; 3] {
    let size @ [nx, ny, _] = grid.size();
    let index = [index % nx, index / nx % ny, index / nx / ny];
    [0, 1, 2].map(|i| (index[i] as f64 - size[i] as f64 / 2.0 + 0.5) * 2.0 / nx as f64)
}

/// Voxelizes the object. A voxel on a surface is weighted by roughly the fraction of it that lies inside.
pub fn volume(grid: &Grid) -> Vec<f32> {
    let voxel = 2.0 / grid.size()[0] as f64;
    let mean = |index| {
        [-1.0, 0.0, 1.0].map(|step| value(place(grid, index), step * voxel / 3.0)).iter().sum::<f64>() / 3.0
    };
    (0..grid.size().iter().product()).into_par_iter().map(|index| mean(index) as f32).collect()
}

pub fn projections(geometry: &Geometry, grid: &Grid) -> Vec<f32> {
    let ([columns, rows, views], unit) = (geometry.size(), half_width(grid));
    let integral = |index: usize| {
        let (v, row) = (
            geometry.vectors()[index / columns / rows],
            (index / columns % rows) as f64 - (rows as f64 - 1.0) / 2.0,
        );
        let column = (index % columns) as f64 - (columns as f64 - 1.0) / 2.0;
        let mut pixel = [0, 1, 2].map(|i| v[3 + i] + column * v[6 + i] + row * v[9 + i]);
        let mut ray =
            [0, 1, 2].map(|i| if geometry.beam() == Beam::Parallel { v[i] } else { pixel[i] - v[i] });
        if geometry.beam() == Beam::Fan {
            (pixel[2], ray[2]) = (row * grid.voxel(), 0.0);
        }
        let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let chord = |&(value, center, axes): &(f64, [f64; 3], [f64; 3])| {
            let (p, d) = (
                [0, 1, 2].map(|i| (pixel[i] / unit - center[i]) / axes[i]),
                [0, 1, 2].map(|i| ray[i] / axes[i]),
            );
            let square = dot(p, d).powi(2) - dot(d, d) * (dot(p, p) - 1.0);
            value * 2.0 * square.max(0.0).sqrt() / dot(d, d) * dot(ray, ray).sqrt() * unit
        };
        ELLIPSOIDS.iter().map(chord).sum::<f64>() as f32
    };
    (0..columns * rows * views).into_par_iter().map(integral).collect()
}

/// The relative L2 error of a reconstruction, over the voxels inside the object that are at least three voxels from any
/// surface.
pub fn interior_error(grid: &Grid, volume: &[f32]) -> f64 {
    let clearance = 6.0 / grid.size()[0] as f64;
    let truth = |index| {
        Some(value(place(grid, index), -clearance))
            .filter(|&inner| inner > 0.0 && inner == value(place(grid, index), clearance))
    };
    let (actual, expected): (Vec<_>, Vec<_>) =
        (0..volume.len()).filter_map(|index| Some((volume[index], truth(index)? as f32))).unzip();
    assert!(actual.len() > volume.len() / 50);
    distance(&actual, &expected)
}

/// The relative L2 error.
pub fn distance(actual: &[f32], expected: &[f32]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let difference: Vec<_> = actual.iter().zip(expected).map(|(a, b)| a - b).collect();
    (dot(&difference, &difference) / dot(expected, expected)).sqrt()
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

pub fn degrees(start: f64, stop: f64, views: usize) -> Vec<f64> {
    (0..views).map(|view| start + (stop - start) * view as f64 / views as f64).collect()
}

/// Rotates the whole scanner about x by `degrees`, and rolls each detector about its normal by the small angle `skew`.
pub fn tilted(geometry: &Geometry, degrees: f64, skew: f64) -> Result<Geometry> {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let turn = |v: &[f64; 12]| {
        let skewed: [f64; 12] =
            std::array::from_fn(|i| v[i] + skew * [0.0, 0.0, v[(i + 3) % 12], -v[(i + 9) % 12]][i / 3]);
        std::array::from_fn(|i| {
            [
                skewed[i],
                cos * skewed[i] - sin * skewed[(i + 1) % 12],
                cos * skewed[i] + sin * skewed[(i + 11) % 12],
            ][i % 3]
        })
    };
    let [columns, rows, _] = geometry.size();
    Ok(Geometry::from_vectors(
        geometry.beam(),
        [columns, rows],
        &geometry.vectors().iter().map(turn).collect::<Vec<_>>(),
    )?)
}

/// A projector with a buffer for its scan and one for its volume.
pub struct Rig {
    pub projector: Projector,
    pub scan: Buffer3d<f32>,
    pub volume: Buffer3d<f32>,
}

impl Rig {
    pub fn new(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<Self> {
        let poisoned =
            |size: [usize; 3]| Buffer3d::from_slice(device, size, &vec![f32::NAN; size.iter().product()]);
        Ok(Self {
            projector: Projector::new(device, geometry, grid, weights)?,
            scan: poisoned(geometry.size())?,
            volume: poisoned(grid.size())?,
        })
    }

    pub fn forward(&mut self, volume: &[f32]) -> Result<Vec<f32>> {
        self.volume.upload(volume)?;
        self.projector.forward(&self.volume, &mut self.scan)?;
        Ok(self.scan.to_vec()?)
    }

    pub fn back(&mut self, scan: &[f32]) -> Result<Vec<f32>> {
        self.scan.upload(scan)?;
        self.projector.back(&self.scan, &mut self.volume)?;
        Ok(self.volume.to_vec()?)
    }

    pub fn adjoint(&mut self, scan: &[f32]) -> Result<Vec<f32>> {
        self.scan.upload(scan)?;
        self.projector.transpose(&self.scan, &mut self.volume)?;
        Ok(self.volume.to_vec()?)
    }

    pub fn fourier(&mut self, scan: &[f32], filter: Filter) -> Result<Vec<f32>> {
        self.scan.upload(scan)?;
        self.projector.fourier(&self.scan, filter, &mut self.volume)?;
        Ok(self.volume.to_vec()?)
    }

    pub fn fbp(&mut self, scan: &[f32]) -> Result<Vec<f32>> {
        self.scan.upload(scan)?;
        self.projector.fbp(&self.scan, Default::default(), &mut self.volume)?;
        Ok(self.volume.to_vec()?)
    }
}

/// A scan for each kind of kernel, of a volume that is `side` units wide.
pub fn scans(side: usize, views: usize) -> Result<Vec<(&'static str, Geometry)>> {
    use cutex_ops::tomo::Orbit;
    let (n, turn) = (side as f64, degrees(7.0, 367.0, views));
    let parallel = Geometry::circular(&Orbit::parallel(), [side + 9, side], &degrees(7.0, 187.0, views))?;
    let cone = Geometry::circular(&Orbit::cone(6.0 * n, 3.0 * n).pixel(1.5), [side + 9, side + 4], &turn)?;
    Ok(vec![
        ("parallel vectors", tilted(&parallel, 50.0, 0.1)?),
        ("parallel", parallel),
        (
            "fine parallel",
            Geometry::circular(
                &Orbit::parallel().pixel(0.6).center(0.9 * n),
                [side * 7 / 4, side * 3 / 2],
                &turn,
            )?,
        ),
        ("fan", Geometry::circular(&Orbit::fan(1.5 * n, 1.5 * n).pixel(2.0), [side + 9, side], &turn)?),
        ("cone vectors", tilted(&cone, 50.0, 0.1)?),
        ("cone", cone),
    ])
}
