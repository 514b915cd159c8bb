//! Finds the axis of a scan, by matching the rays that it measures twice.

mod fan;
mod matching;
mod parallel;
mod views;

pub use fan::find_fan_center;
pub use parallel::find_center;
