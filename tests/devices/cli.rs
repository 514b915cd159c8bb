//! The `cutex` command, as a user runs it.

use std::fs;
use std::process::Command;

use cutex::Device;

use crate::support::{Npz, Result, assert_same_bits, program, random_bits, read_npy, tests};

struct Shell(tempfile::TempDir, String);

impl Shell {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self(tempfile::tempdir()?, device.choice().to_string()))
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// Asserts the exit status, and that the output has all these parts.
    #[track_caller]
    fn run(&self, line: &str, status: i32, parts: &[&str]) -> String {
        let output = Command::new(program("cutex"))
            .current_dir(&self.0)
            .args(["--device", &self.1])
            .args(line.split(' '))
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(status) && parts.iter().all(|part| text.contains(part)),
            "cutex {line}: {:?}\n{text}",
            output.status
        );
        text
    }

    fn npy(&self, name: &str, header: &str, data: &[u8]) -> Result<()> {
        let header = format!("{{{header}}}\n");
        Ok(fs::write(
            self.path(name),
            [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat(),
        )?)
    }

    fn load<T: npyz::Deserialize>(&self, name: &str) -> Result<([usize; 3], Vec<T>)> {
        read_npy(fs::File::open(self.path(name))?)
    }
}

fn run_example(device: &Device, name: &str) -> Result<()> {
    let shell = Shell::new(device)?;
    let mut command = Command::new(program(name));
    if !device.is_gpu() {
        command.env("CUDA_VISIBLE_DEVICES", "");
    }
    let output = command.current_dir(&shell.0).output()?;
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains(&format!("on {}", shell.1)),
        "{output:?}"
    );
    assert!(fs::metadata(shell.path(&format!("{name}.png")))?.len() > 5000);
    Ok(())
}

tests! {
    /// Each example checks its own result, and uses the GPU if one is visible.
    [programs] fn the_examples_run(device) {
        let on_both = ["two-libraries", "projections", "microstructure", "particles", "optical-flow", "fluid", "compressed", "tutorial"];
        for name in on_both.into_iter().chain(device.is_gpu().then_some("beside-cudarc")) {
            run_example(device, name)?;
        }
    }

    /// On the CPU, the example renders into an array.
    [programs, cpu] fn the_opengl_example_runs_without_a_gpu(device) {
        run_example(device, "opengl")?;
    }

    [programs, gpu, opengl] fn the_opengl_example_runs(device) {
        run_example(device, "opengl")?;
    }

    [programs] fn info_names_the_device(device) {
        let shell = Shell::new(device)?;
        shell.run("info", 0, &[&format!("* {}", device.choice()), "16384 x 16384 x 16384"]);
        let report: serde_json::Value = serde_json::from_str(&shell.run("info --json", 0, &[]))?;
        assert_eq!(report["selected"], device.choice().to_string());
        Shell(tempfile::tempdir()?, "cuda:99".into()).run("info", 1, &["CUDA is not available"]);
    }

    [programs] fn warp_means_what_scipy_means(device) {
        let (shell, mut npz) = (Shell::new(device)?, Npz::scipy()?);
        npz.extract("image.f32", &shell.path("in.npy"))?;
        fs::write(shell.path("m.csv"), "\u{feff}0.83, -0.41, 6.3\r\n0.37, 0.91, -9.2\r\n0, 0, 1\r\n")?;
        for (flags, name) in [
            ("--rotate 30", "rotate.30"),
            ("--rotate -90", "rotate.-90"),
            ("--rotate 200", "rotate.200"),
            ("--zoom 1.7", "zoom.1.7"),
            ("--matrix m.csv --shape 37,33 --mode grid-constant --cval 17", "warp.f32.skew.grid-constant.1"),
        ] {
            shell.run(&format!("warp in.npy -o out.NPY --exact {flags}"), 0, &["exact weights", &shell.1]);
            let (actual, expected) = (shell.load::<f32>("out.NPY")?, npz.get::<f32>(name)?);
            assert_eq!(actual.0, expected.0);
            assert!(actual.1.iter().zip(expected.1).all(|(a, b)| (a - b).abs() < 1e-3), "{flags}");
        }
    }

    [programs] fn pictures_keep_their_channels_and_depth(device) {
        use png::ColorType::*;
        let shell = Shell::new(device)?;
        for (color, depth) in [Grayscale, GrayscaleAlpha, Rgb, Rgba].into_iter().flat_map(|color| [(color, png::BitDepth::Eight), (color, png::BitDepth::Sixteen)]) {
            let pixel = color.samples() * depth as usize / 8;
            let (bytes, mut encoder) = (random_bits::<u8>(129 * 40 * pixel, 1), png::Encoder::new(fs::File::create(shell.path("in.png"))?, 129, 40));
            encoder.set_color(color);
            encoder.set_depth(depth);
            encoder.write_header()?.write_image_data(&bytes)?;
            shell.run("warp in.png --rotate 180 -o out.png", 0, &["40 x 129", "exact weights"]);
            let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(shell.path("out.png"))?)).read_info()?;
            let mut turned = vec![0; bytes.len()];
            reader.next_frame(&mut turned)?;
            assert_eq!(reader.output_color_type(), (color, depth));
            assert!(turned.chunks(pixel).eq(bytes.chunks(pixel).rev()), "{color:?} {depth:?}");
        }
    }

    [programs, cpu] fn npy_files_of_any_order_keep_their_type(device) {
        let shell = Shell::new(device)?;
        let data: Vec<u8> = [1i16, 4, -2, 5, 3, 6].into_iter().flat_map(i16::to_be_bytes).collect();
        shell.npy("in.npy", "'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L), ", &data)?;
        shell.run("warp in.npy --rotate 0 -o out.npy", 0, &["2 x 3 int16"]);
        assert_eq!(shell.load::<i16>("out.npy")?, ([3, 2, 1], vec![1, -2, 3, 4, 5, 6]));
        shell.run("warp in.npy --rotate 0 -o out.png", 0, &["-2 to 6 became 0 to 65535"]);
        shell.run("warp in.npy --rotate 0 --shape 1,1 --order 0 -o out.png", 0, &["0 to 5 became"]);
    }

    [programs] fn sample_gives_the_recorded_bits(device) {
        let (shell, mut npz) = (Shell::new(device)?, Npz::new(include_bytes!("../data/h200.npz"))?);
        for (rank, format, space, address, filter) in [("1d", "f16", "texel", "border", "point"), ("2d", "unorm8", "normalized", "wrap", "linear"), ("3d", "snorm8", "texel", "clamp", "linear")] {
            npz.extract(&format!("texels.{rank}.{format}"), &shell.path("t.npy"))?;
            npz.extract(&format!("coords.{rank}.{space}"), &shell.path("c.npy"))?;
            let flag = if space == "texel" { "" } else { " --normalized" };
            shell.run(&format!("sample t.npy c.npy -o out.npy --filter {filter} --address {address}{flag}"), 0, &["2000 samples"]);
            assert_same_bits(&shell.load::<f32>("out.npy")?.1, &npz.get(&format!("result.{rank}.{format}.{space}.{address}.{filter}"))?.1);
        }
        fs::write(shell.path("rgb.png"), include_bytes!("../../assets/sample.png"))?;
        shell.run("sample rgb.png c.npy -o out.npy", 1, &["3 colour channels"]);
        shell.run("sample t.npy c.npy -o out.npy --address wrap", 2, &["--normalized"]);
        npz.extract("coords.2d.texel", &shell.path("c.npy"))?;
        shell.run("sample t.npy c.npy -o out.npy", 1, &["2000 x 2", "N x 3"]);
    }

    [programs] fn failures_name_their_cause_and_keep_the_earlier_output(device) {
        let shell = Shell::new(device)?;
        let header = |descr: &str, shape: &str| format!("'descr': '{descr}', 'fortran_order': False, 'shape': ({shape})");
        shell.npy("ok.npy", &header("|u1", "2, 2"), &[0; 4])?;
        shell.npy("labels.npy", &header("<i4", "1, 1"), &123_456_789i32.to_le_bytes())?;
        shell.npy("none.npy", &header("<f4", "0, 5"), &[])?;
        shell.npy("short.npy", &header("<f4", "100000, 100000"), &[0; 4])?;
        shell.npy("absurd.npy", &header("<f4", "9999999999, 9999999999, 99"), &[])?;
        shell.npy("complex.npy", &header("<c8", "1, 1"), &[0; 8])?;
        shell.npy("series.npy", &header("|u1", "1, 1, 1, 5"), &[0; 5])?;
        fs::write(shell.path("empty.png"), "")?;
        fs::write(shell.path("cut.png"), &include_bytes!("../../assets/sample.png")[..2000])?;
        fs::write(shell.path("out.png"), "earlier")?;
        for (line, status, parts) in [
            ("missing.png --rotate 1", 1, &["missing.png", "os error 2"][..]),
            (". --rotate 1", 1, &["cannot read .", "no .tif files"]),
            ("empty.png --rotate 1", 1, &["it is empty"]),
            ("cut.png --rotate 1", 1, &["cut.png", "damaged PNG"]),
            ("out.png --rotate 1", 1, &["not npy, PNG"]),
            ("none.npy --rotate 1", 1, &["0 x 5"]),
            ("short.npy --rotate 1", 1, &["cut short", "40000000000 bytes"]),
            ("absurd.npy --rotate 1", 1, &["no file can hold"]),
            ("complex.npy --rotate 1", 1, &["complex numbers"]),
            ("series.npy --rotate 1", 1, &["fourth dimension", "1 x 1 x 1 x 5"]),
            ("ok.npy --rotate 1 --shape 0,4", 2, &["above 0"]),
            ("ok.npy --zoom 1e8", 1, &["200000000 x 200000000", "16 TiB"]),
            ("ok.npy --zoom 1e30", 1, &["16 TiB"]),
            ("ok.npy --zoom 0.1", 1, &["empty"]),
            ("ok.npy --rotate 1 --shape 3,3,3", 1, &["3 numbers", "2 axes"]),
            ("labels.npy --rotate 0 --antialias --fit --shape 1,1", 2, &["--fit"]),
            ("ok.npy --zoom -1", 2, &["above 0"]),
            ("ok.npy --matrix labels.npy", 1, &["1 x 1", "3 x 3"]),
            ("ok.npy --map labels.npy", 1, &["1 x 1", "2 x the output's"]),
            ("ok.npy --rotate nan", 2, &["finite"]),
            ("ok.npy --rotate 1 --zoom 2", 2, &["--zoom"]),
        ] {
            shell.run(&format!("warp {line} -o out.png"), status, parts);
        }
        shell.run("warp ok.npy --rotate 1 -o no/out.png", 1, &["no folder no"]);
        shell.run("warp ok.npy --rotate 1 -o out.bmp", 1, &[".npy or .tif"]);
        shell.run("new typo/..", 1, &["cannot find"]);
        shell.run("new .", 1, &["not an empty folder"]);
        assert_eq!((fs::read_to_string(shell.path("out.png"))?.as_str(), fs::read_dir(&shell.0)?.count()), ("earlier", 10));
    }
}
