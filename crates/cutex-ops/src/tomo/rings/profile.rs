//! The decisions of stripe removal, which the host makes from one value for each column.

/// The ratio of the standard deviation of a normal distribution to its median absolute deviation.
const NORMAL_DEVIATIONS: f32 = 1.48;
/// A column is dead if its roughness differs by more than the factor `DEAD_FACTOR` from the median of the
/// `DEAD_COLUMNS` columns around it.
const DEAD_FACTOR: f32 = 3.0;
const DEAD_COLUMNS: usize = 31;
/// This floor is added to the roughness, and is below the noise of any measured line integral. Without it, a simulated
/// scan's sharp edges would count as dead.
const MIN_ROUGHNESS: f32 = 1e-4;
/// A first difference is a stripe's edge if it exceeds `EDGE_DEVIATIONS` standard deviations of all differences in the
/// row, and `EDGE_SCATTERS` times its own scatter over the bins of views.
const EDGE_DEVIATIONS: f32 = 4.0;
const EDGE_SCATTERS: f32 = 1.5;
/// The widths of two median filters. A stripe is less than half as wide as `LARGE_COLUMNS`, and it may be the wall of a
/// tube if it is at least half as wide as `WALL_COLUMNS`.
const LARGE_COLUMNS: usize = 61;
const WALL_COLUMNS: usize = 7;

fn median(values: &mut [f32]) -> f32 {
    *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1
}

/// A robust standard deviation about 0.
pub fn deviation(values: &[f32]) -> f32 {
    NORMAL_DEVIATIONS * median(&mut values.iter().map(|value| value.abs()).collect::<Vec<_>>())
}

/// A median filter of an odd width. Near the ends, the window is truncated.
fn median_filter(values: &[f32], width: usize) -> Vec<f32> {
    let (mut window, mut held) = (Vec::<f32>::with_capacity(width + 1), 0..0);
    let place = |window: &[f32], value: f32| window.partition_point(|own| own.total_cmp(&value).is_lt());
    let around = |index: usize| {
        while held.end < values.len().min(index + width / 2 + 1) {
            window.insert(place(&window, values[held.end]), values[held.end]);
            held.end += 1;
        }
        if index > width / 2 {
            window.remove(place(&window, values[held.start]));
            held.start += 1;
        }
        window[window.len() / 2]
    };
    (0..values.len()).map(around).collect()
}

/// For each column, the nearest live ones on its left and on its right. A live column is its own neighbour.
pub fn live_neighbours(roughness: &[f32]) -> Vec<[u32; 2]> {
    let usual = median_filter(roughness, DEAD_COLUMNS);
    let is_dead = |column: usize| {
        let ratio = (roughness[column] + MIN_ROUGHNESS) / (usual[column] + MIN_ROUGHNESS);
        ratio.is_finite() && !(1.0 / DEAD_FACTOR..=DEAD_FACTOR).contains(&ratio)
    };
    let live: Vec<_> = (0..roughness.len() as u32).filter(|&column| !is_dead(column as usize)).collect();
    let neighbours = |column: u32| match live.binary_search(&column) {
        Err(next) if !live.is_empty() => [live[next.saturating_sub(1)], live[next.min(live.len() - 1)]],
        _ => [column; 2],
    };
    (0..roughness.len() as u32).map(neighbours).collect()
}

/// Keeps the first differences that are large and about the same in all views, and zeroes the others.
pub fn edges(steps: &[f32], scatter: &[f32]) -> Vec<f32> {
    let least = EDGE_DEVIATIONS * deviation(steps);
    steps
        .iter()
        .zip(scatter)
        .map(|(&step, scatter)| if step.abs() > least.max(EDGE_SCATTERS * scatter) { step } else { 0.0 })
        .collect()
}

/// The stripes between pairs of opposite edges. An unpaired edge belongs to the object.
pub fn pulses(edges: &[f32], center: f64) -> Vec<f32> {
    let rise = |level: &mut f32, edge: &f32| {
        *level += edge;
        Some(*level)
    };
    let levels: Vec<_> = edges.iter().scan(0.0, rise).collect();
    let pulses: Vec<_> = levels
        .iter()
        .zip(median_filter(&levels, LARGE_COLUMNS))
        .map(|(level, usual)| level - usual)
        .collect();
    let wide = median_filter(&pulses, WALL_COLUMNS);
    let is_wall = |column: usize| {
        let mirror = (2.0 * center - column as f64).round() as i64;
        let others =
            (-1..=1).filter_map(|offset| wide.get(usize::try_from(mirror.saturating_add(offset)).ok()?));
        mirror.abs_diff(column as i64) >= WALL_COLUMNS as u64 && { others }
            .any(|other| other / wide[column] > 0.5)
    };
    (0..pulses.len())
        .map(|column| pulses[column] - if is_wall(column) { wide[column] } else { 0.0 })
        .collect()
}
