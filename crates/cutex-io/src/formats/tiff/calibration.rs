//! The pixel size, the stack's timing and the value calibration that a TIFF records.

use anyhow::Result;
use cutex_data::DType;

use super::axes::Axes;
use super::description::Description;
use super::directory::Directory;
use super::tags;
use crate::input::Input;
use crate::metadata::{Alpha, Hyperstack, Metadata, Spacing, Unit};

/// ImageJ's number for the calibration function `c0 + c1 * value`.
const STRAIGHT_LINE: u32 = 0;

pub fn metadata(page: &Directory, description: &Description, axes: &Axes) -> Result<Metadata> {
    // ImageJ's keys are written back into a description, so only plain words are kept.
    let word = |key: &str| {
        description.get::<String>(key).filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()))
    };
    let hyperstack = match description {
        Description::ImageJ(_) => Some((description.get("finterval"), word("tunit"))),
        Description::Ome(_) => Some((description.get("TimeIncrement"), word("TimeIncrementUnit"))),
        _ => None,
    };
    let hyperstack = hyperstack.map(|(frame_interval, time_unit)| Hyperstack {
        frame_interval,
        time_unit,
        mode: word("mode"),
    });
    let alpha = match page.numbers(tags::EXTRA_SAMPLES)?.last() {
        Some(0) => Alpha::Unspecified,
        Some(1) => Alpha::Associated,
        _ => Alpha::Unassociated,
    };
    let orientation =
        page.number(tags::ORIENTATION)?.filter(|value| (2..=8).contains(value)).map(|value| value as u16);
    let spacing = spacing(page, description)?.if_meaningful();
    Ok(Metadata {
        spacing,
        letters: axes.letters.clone(),
        hyperstack,
        alpha,
        orientation,
        ..Metadata::default()
    })
}

fn spacing(page: &Directory, description: &Description) -> Result<Spacing> {
    let unit_of = |key: &str| description.get::<String>(key).and_then(|name| Unit::parse(&name));
    // Converts a step from its own axis's unit to the unit of x.
    let convert = |step: f64, own: Option<Unit>, unit: Option<Unit>| {
        own.zip(unit).map_or(step, |(own, unit)| step * (own.metres() / unit.metres()))
    };
    if description.get::<f64>("PhysicalSizeX").is_some() {
        let unit = |axis: &str| match description.get::<String>(&format!("PhysicalSize{axis}Unit")) {
            Some(name) => Unit::parse(&name.replace("&#181;", "u")),
            None => Some(Unit::Micrometre),
        };
        let step = |axis: &str| {
            convert(description.get(&format!("PhysicalSize{axis}")).unwrap_or(1.0), unit(axis), unit("X"))
        };
        return Ok(Spacing::new(["X", "Y", "Z"].map(step), unit("X")));
    }
    let [x, y] = [tags::X_RESOLUTION, tags::Y_RESOLUTION].map(|tag| page.rational(tag).map(f64::recip));
    let unit = unit_of("unit").or(match page.number(tags::RESOLUTION_UNIT)? {
        Some(2) | None if x.is_some() => Some(Unit::Inch),
        Some(3) => Some(Unit::Centimetre),
        _ => None,
    });
    // ImageJ treats a missing slice spacing as 1. In other files, the voxels are assumed to be cubes.
    let z = if matches!(description, Description::ImageJ(_)) {
        description.get("spacing").map(f64::abs)
    } else {
        x
    };
    let [x, y, z] = [x, y, z].map(|step| step.unwrap_or(1.0));
    Ok(Spacing::new([x, convert(y, unit_of("yunit"), unit), convert(z, unit_of("zunit"), unit)], unit))
}

/// Applies ImageJ's calibration of the values. That is how it stores signed 16-bit images: as unsigned ones, with an
/// offset of -32768.
pub fn calibrate(mut input: Input, description: &Description) -> Input {
    let Some(function) = description.get::<u32>("cf").filter(|_| !input.dtype.is_float()) else {
        return input;
    };
    match (function, description.get("c0"), description.get("c1")) {
        (STRAIGHT_LINE, Some(0.0), Some(1.0)) => input,
        (STRAIGHT_LINE, Some(-32768.0), Some(1.0)) if input.dtype == DType::U16 => {
            input.scaled(1.0, -32768.0, DType::I16)
        }
        (STRAIGHT_LINE, Some(intercept), Some(slope)) => {
            input.note(format!(
                "ImageJ's calibration is applied: each value is {intercept} + {slope} times the stored one"
            ));
            input.scaled(slope, intercept, DType::F32)
        }
        _ => {
            input.note("ImageJ's calibration is not a straight line and is left out, so the values are the stored ones");
            input
        }
    }
}
