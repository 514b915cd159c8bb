//! A sampler's settings, and their validation against a texture.

use cutex_model::{Address, Filter, Format, SamplerState, Shape};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub filter: Filter,
    pub address: [Address; 3],
    pub border: [f64; 4],
    pub seamless: bool,
    pub mip_filter: Option<Filter>,
    pub lod_bias: Option<f32>,
    pub lod_range: Option<[f32; 2]>,
    pub max_anisotropy: u32,
}

impl Settings {
    #[inline]
    pub fn state(
        &self,
        format: Format,
        shape: Shape,
        levels: Option<usize>,
        normalized: bool,
    ) -> Result<SamplerState, String> {
        let mut state =
            SamplerState { filter: self.filter, normalized, seamless: self.seamless, ..SamplerState::POINT };
        // Axes that the shape lacks stay clamped. The hardware reads a 1D array as a row at y = 0, where a linear
        // filter would otherwise give the border colour half the weight.
        state.address[..shape.axes()].copy_from_slice(&self.address[..shape.axes()]);
        if self.seamless && (!shape.is_cube() || state.address != [Address::Clamp; 3]) {
            return Err("`seamless` is for cubemaps, and takes no address mode".into());
        }
        if state.address.contains(&Address::Border) {
            for (c, &value) in self.border.iter().enumerate().take(format.channels) {
                let channel = format.channel_at(c);
                let [low, high] = channel.range();
                let is_float = matches!(channel, cutex_model::Channel::F16 | cutex_model::Channel::F32);
                if !((low..=high).contains(&value) || is_float && !value.is_finite()) {
                    return Err(format!(
                        "the border colour {value} lies outside the texels' range, {low} to {high}"
                    ));
                }
                if channel.is_integer() && value.fract() != 0.0 {
                    return Err(format!("the border colour {value} is not an integer, as the texels are"));
                }
                state.border[c] = channel.encode(if value.is_nan() { f64::NAN } else { value });
            }
        }
        let Some(levels) = levels else {
            let plain = self.mip_filter.is_none() && self.lod_bias.is_none() && self.lod_range.is_none();
            return if plain && self.max_anisotropy == 1 {
                Ok(state)
            } else {
                Err("it has settings for levels of detail or anisotropy, which only a mipmap has".into())
            };
        };
        let (bias, [least, most]) =
            (self.lod_bias.unwrap_or(0.0), self.lod_range.unwrap_or([0.0, f32::INFINITY]));
        if !(-15.0..=15.0).contains(&bias) {
            return Err(format!("the level-of-detail bias {bias} lies outside -15 to 15"));
        }
        if !(0.0..=most).contains(&least) {
            return Err(format!(
                "the range of levels {least}..={most} must start at 0 or above, and not after its end"
            ));
        }
        if ![1, 2, 4, 8, 16].contains(&self.max_anisotropy) {
            return Err(format!("the greatest anisotropy is 1, 2, 4, 8 or 16, not {}", self.max_anisotropy));
        }
        if self.max_anisotropy > 1 && shape.axes() != 2 {
            return Err(
                "the texture unit filters only 2D, layered 2D and cube mipmaps anisotropically".into()
            );
        }
        state.max_anisotropy = self.max_anisotropy as u8;
        state.mip_filter = self.mip_filter.unwrap_or(self.filter);
        state.lod_bias = (bias * 256.0) as i32;
        state.lod_range = [least, most].map(|lod| (lod.min((levels - 1) as f32) * 256.0) as i32);
        Ok(state)
    }
}
