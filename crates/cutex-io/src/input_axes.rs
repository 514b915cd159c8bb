//! Reads and sets the letters of an input's axes.

use crate::axes::AxisLetters;
use crate::error::{Result, reading, refuse, require};
use crate::input::{Channels, Input};

impl Input {
    /// A letter for each of its [axes](cutex_data::Shape::axes), slowest first, such as `tzyx`. Three axes that the file does not name
    /// are `zyx`, and more have no letters.
    pub fn axis_letters(&self) -> Option<String> {
        let plane = &"yx"[2usize.saturating_sub(self.shape.axes().len())..];
        Some(format!("{}{plane}", self.metadata.letters.outer_of(&self.shape)?))
    }

    /// The lengths of its axes in space, slowest first.
    pub fn spatial_axes(&self) -> Vec<usize> {
        let letters = self.axis_letters().unwrap_or_default();
        let axes = letters.chars().zip(self.shape.axes());
        axes.filter(|(letter, _)| "zyx".contains(*letter)).map(|(_, &length)| length).collect()
    }

    /// Says what each axis is, slowest first: `z`, `y` and `x` are space, `t` is time, and `c` is channels.
    ///
    /// `y` and `x` come last, or before one more axis, which becomes the [channels](cutex_data::Shape::channels). The letter for the colours of a
    /// picture may be left out. For a hyperstack, the letters may also be in the order of its pages.
    pub fn with_axis_letters(self, letters: &str) -> Result<Self> {
        reading(&self.path.clone(), || self.name_axes(&letters.trim().to_ascii_lowercase()))
    }

    fn name_axes(mut self, letters: &str) -> anyhow::Result<Self> {
        let Some(AxisLetters { mut outer, mut last }) = AxisLetters::parse(letters) else {
            refuse!(
                InvalidArgument,
                "the axes '{letters}' must be yx, with any of t, z and c before it, or one of t and c after it. Of three \
                 axes in space, the slowest is z"
            )
        };
        let rank = self.shape.axes().len();
        let has_channels = self.shape.to_vec().len() > rank;
        if last.is_none() {
            outer = self.in_array_order(outer);
        }
        if self.channels == Channels::MayBeFrames && has_channels && last.is_none() && outer.len() + 1 == rank
        {
            self = self.channels_as_planes();
        } else if last.is_some() && !has_channels && outer.len() + 3 == rank {
            self = self.last_axis_as_channels();
        } else {
            require!(
                outer.len() + 2 == rank && (has_channels || last.is_none()),
                InvalidArgument,
                "it has the shape {}, and the axes '{letters}' do not have a letter for each length",
                self.shape
            );
            last = last.or(self.metadata.letters.last);
        }
        require!(
            last.is_none_or(|last| !outer.contains(last)),
            InvalidArgument,
            "it has channels besides the axes '{letters}'"
        );
        let is_colour = self.dtype == cutex_data::DType::U8 && matches!(self.shape.channels(), 3 | 4);
        last = last.filter(|&last| last != 'c' || !is_colour || self.metadata.letters.last.is_some());
        self.metadata.letters = AxisLetters { outer, last };
        self.channels = Channels::Declared;
        self.page_axes.clear();
        Ok(self)
    }

    /// Reorders letters that name a hyperstack's axes in the order of its pages. Any others are returned unchanged.
    fn in_array_order(&self, letters: String) -> String {
        let own = &self.metadata.letters;
        let known: String = own.outer.chars().chain(own.last).collect();
        if [letters.len(), known.len()] != [self.page_axes.len(); 2] {
            return letters;
        }
        known.chars().filter_map(|letter| letters.chars().nth(self.page_axes.find(letter)?)).collect()
    }
}
