//! `ndarray` views as host data. Their last axis is x, and they may have any strides.

use std::borrow::Cow;

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::host_data::{Data, Layout, TargetData};
use crate::{Element, Source, Target};

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Source<'a, T> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let data = view.to_slice().map_or_else(|| view.iter().copied().collect(), Cow::Borrowed);
        Self { data: Data::Slice(data), layout: Layout::Shaped(view.shape().to_vec()) }
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayViewMut<'a, T, D>> for Target<'a, T> {
    fn from(view: ArrayViewMut<'a, T, D>) -> Self {
        let layout = Layout::Shaped(view.shape().to_vec());
        let data = if view.is_standard_layout() {
            TargetData::Slice(view.into_slice().unwrap_or_default())
        } else {
            TargetData::Scattered(view.into_dyn())
        };
        Self { data, layout }
    }
}
