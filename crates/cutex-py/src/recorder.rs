//! Collects a job's notes, and passes Ctrl-C on to it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use cutex_ops::jobs::{Note, Observer};

pub struct Recorder<'a> {
    notes: Mutex<Vec<String>>,
    is_cancelled: &'a AtomicBool,
}

impl<'a> Recorder<'a> {
    pub fn new(is_cancelled: &'a AtomicBool) -> Self {
        Self { notes: Mutex::default(), is_cancelled }
    }

    pub fn push(&self, note: String) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(note);
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Observer for Recorder<'_> {
    fn note(&self, note: &Note) {
        let remedy = match note {
            Note::TruncatedRows => ": if so, give pad='edge'",
            Note::RepeatedView => ": with a range of angles, give endpoint=True",
            _ => "",
        };
        self.push(format!("{note}{remedy}"));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}
