//! A headless OpenGL context. A program that has a window uses the window's context instead.

use anyhow::{Context, Result};
use cutex::DeviceChoice;
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder};
use glutin::prelude::GlDisplay;

/// A context that is current on the thread that made it.
pub struct Headless {
    /// OpenGL's functions.
    pub gl: glow::Context,
    _context: PossiblyCurrentContext,
}

fn nvidia_devices() -> impl Iterator<Item = Device> {
    Device::query_devices()
        .into_iter()
        .flatten()
        .filter(|device| device.extensions().contains("EGL_NV_device_cuda"))
}

impl Headless {
    /// Whether EGL is installed, and finds an NVIDIA GPU.
    pub fn is_available() -> bool {
        nvidia_devices().next().is_some()
    }

    /// Creates a context on the same GPU as `gpu`, provided that EGL and CUDA enumerate the GPUs in the same order.
    pub fn new(gpu: &cutex::Device) -> Result<Self> {
        let number = if let DeviceChoice::Cuda(number) = gpu.choice() { number } else { 0 };
        let device = nvidia_devices()
            .nth(number)
            .context("EGL finds no such NVIDIA GPU: is libEGL.so.1 installed?")?;
        let template = ConfigTemplateBuilder::new()
            .with_api(Api::OPENGL)
            .with_surface_type(ConfigSurfaceTypes::empty())
            .build();
        let attributes =
            ContextAttributesBuilder::new().with_context_api(ContextApi::OpenGl(None)).build(None);
        // SAFETY: these calls are unsafe because they can take raw window handles, and none is passed. The functions
        // are loaded while the context is current.
        unsafe {
            let display = Display::with_device(&device, None)?;
            let config =
                display.find_configs(template)?.next().context("EGL has no configuration for OpenGL")?;
            let context = display.create_context(&config, &attributes)?.make_current_surfaceless()?;
            let gl = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok(Self { gl, _context: context })
        }
    }
}
