//! Collects a job's notes, and passes Ctrl-C on to it.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cutex_ops::jobs::{Note, Observer};

pub struct Recorder<'a> {
    pub notes: RefCell<Vec<String>>,
    pub is_cancelled: &'a AtomicBool,
}

impl Observer for Recorder<'_> {
    fn note(&self, note: &Note) {
        let remedy = match note {
            Note::TruncatedRows => ": if so, give pad='edge'",
            Note::RepeatedView => ": with a range of angles, give endpoint=True",
            _ => "",
        };
        self.notes.borrow_mut().push(format!("{note}{remedy}"));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}
