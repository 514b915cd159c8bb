//! Prints notes, errors and progress to standard error. The libraries' messages do not mention flags, so hints that
//! name the flags are added here.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

use cutex_ops::jobs::{Note, Observer};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The resolution of the progress bar.
const STEPS: u64 = 1000;

/// Ignores a failure to print, so that a closed standard error does not abort the job.
fn print(kind: &str, text: &dyn Display) {
    let _ = writeln!(std::io::stderr(), "{kind}: {text}");
}

pub fn note(text: &dyn Display) {
    print("note", text);
}

pub fn error(error: &anyhow::Error) {
    let of_files = error.downcast_ref::<cutex_io::Error>().map(cutex_io::Error::kind);
    let of_job = error.downcast_ref::<cutex_ops::Error>().map(cutex_ops::Error::kind);
    let hint = match (of_files, of_job) {
        (Some(cutex_io::ErrorKind::Dataset), _) => "; name the dataset with --dataset",
        (_, Some(cutex_ops::ErrorKind::Angles)) => {
            "; --angles overrules those of a file, and a scan that truly is so narrow needs --vectors"
        }
        (_, Some(cutex_ops::ErrorKind::CenterNotFound)) => "; give its column with --center",
        _ => "",
    };
    print("error", &format!("{error:#}{hint}"));
}

/// Prints a job's notes, and shows its progress if standard error is a terminal.
#[derive(Default)]
pub struct Terminal(OnceLock<ProgressBar>);

impl Observer for Terminal {
    fn progress(&self, fraction: f64) {
        let bar = self.0.get_or_init(|| {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} to go");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position((fraction * STEPS as f64) as u64);
        if fraction >= 1.0 {
            bar.finish_and_clear();
        }
    }

    fn note(&self, warning: &Note) {
        let text = match warning {
            Note::LooksLikeCounts { .. } => format!("{warning}; if it is counts, give --flat"),
            Note::NarrowVolume { seen, .. } => format!("{warning}: for all, give --size {seen}"),
            Note::MovedVolume { .. } => format!("{warning}; --height and --offset choose others"),
            Note::UnseenVolume => format!("{warning}: check --offset, --height and --slices"),
            Note::OutsideFieldOfView { .. } => format!("{warning}: --offset is in the unit of --pixel"),
            Note::TruncatedRows => format!("{warning}: if so, give --pad edge"),
            Note::RepeatedView => format!("{warning}: with a range of angles, give --endpoint"),
            Note::SlowHardwareWeights => "on the CPU, this job is several times faster with --exact".into(),
            _ => warning.to_string(),
        };
        self.0.get().map_or_else(|| note(&text), |bar| bar.suspend(|| note(&text)));
    }
}
