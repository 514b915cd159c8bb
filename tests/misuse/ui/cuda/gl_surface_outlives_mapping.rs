use cutex::*;

fn draw(shared: &mut GlTexture<D2, f32>) -> Result<()> {
    let mut frame = shared.map()?;
    let surface = frame.surface()?;
    frame.unmap()?;
    surface.write([0, 0], 1.0);
    Ok(())
}

fn main() {
    let _ = draw;
}
