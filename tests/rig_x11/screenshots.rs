//! Pictures, decoded and compared with what was painted.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::common::mcp::{Agent, envelope_of, tool_call};
use crate::common::x11::Display;

const ORANGE: [u8; 3] = [250, 120, 10];

struct Shot {
    facts: Value,
    size: [usize; 2],
    rgb: Vec<u8>,
    sent_bytes: usize,
}

impl Shot {
    fn of(agent: &Agent, tool: &str, arguments: Value) -> Shot {
        let response = agent.send(&tool_call(1, tool, arguments));
        let mut content = response["result"]["content"].as_array().unwrap().iter();
        let image =
            content.find(|item| item["type"] == "image").unwrap_or_else(|| panic!("{response}"));
        let file = Cursor::new(BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap());
        let (size, rgb) = if image["mimeType"] == "image/png" {
            let mut reader = png::Decoder::new(file).read_info().unwrap();
            let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
            let frame = reader.next_frame(&mut rgb).unwrap();
            ([frame.width as usize, frame.height as usize], rgb)
        } else {
            let mut decoder = zune_jpeg::JpegDecoder::new(file);
            let rgb = decoder.decode().unwrap();
            (decoder.dimensions().unwrap().into(), rgb)
        };
        Shot { facts: envelope_of(&response), size, rgb, sent_bytes: response.to_string().len() }
    }

    fn native(agent: &Agent, params: Value) -> Shot {
        let mut shot = Shot::of(
            agent,
            "mcpaql_read",
            json!({"operation": "take_screenshot", "params": params}),
        );
        shot.facts = shot.facts["data"].take();
        assert_eq!([&shot.facts["width"], &shot.facts["height"]], shot.size);
        shot
    }

    /// The middle of all that is orange, in the picture's pixels.
    fn find_orange(&self) -> [f64; 2] {
        let is_orange =
            |pixel: &[u8]| pixel.iter().zip(ORANGE).all(|(&is, wanted)| is.abs_diff(wanted) < 60);
        let places = self.rgb.chunks(3).enumerate().filter(|(_, pixel)| is_orange(pixel));
        let places: Vec<_> =
            places.map(|(index, _)| [index % self.size[0], index / self.size[0]]).collect();
        [0, 1].map(|axis| {
            places.iter().map(|at| at[axis] as f64 + 0.5).sum::<f64>() / places.len() as f64
        })
    }
}

#[track_caller]
fn assert_maps_back(found: [f64; 2], origin: [&Value; 2], scale: [&Value; 2]) {
    let on_screen = [0, 1]
        .map(|axis| origin[axis].as_f64().unwrap() + found[axis] / scale[axis].as_f64().unwrap());
    assert!(
        (on_screen[0] - 1020.0).abs() <= 1.0 && (on_screen[1] - 430.0).abs() <= 1.0,
        "{on_screen:?}"
    );
}

#[test]
#[ignore = "tools/rig x11"]
fn every_picture_maps_back_to_the_screen_with_or_without_shared_memory() {
    for args in [&[][..], &["-extension", "MIT-SHM"]] {
        let display = Display::start_with(args);
        display.split();
        display.paint([1000, 400, 40, 60], |_, _| ORANGE);
        let daemon = display.daemon("version = 1");
        let agent = daemon.agent();
        for (params, size) in [
            (json!({}), [1280, 800]),
            (json!({"max_width": 777, "format": "png"}), [777, 485]),
            (json!({"monitor": "Side"}), [480, 500]),
            (json!({"region": [900, 300, 5000, 480], "max_width": 190}), [190, 90]),
        ] {
            let shot = Shot::native(&agent, params);
            let facts = &shot.facts;
            let area = &shot.facts["area"];
            assert_eq!(shot.size, size);
            assert_maps_back(
                shot.find_orange(),
                [&area["x"], &area["y"]],
                [&facts["scale_x"], &facts["scale_y"]],
            );
        }
        assert_eq!(
            Shot::native(&agent, json!({"region": [1000, 400, 1001, 401], "format": "png"})).rgb,
            ORANGE
        );

        let client = daemon.clawtouch("allow_screenshot");
        let shot = Shot::of(
            &client,
            "hid.screenshot",
            json!({"region": [800, 100, 1280, 500], "max_width": 300}),
        );
        let rect = &shot.facts["capture_rect"];
        let scale = &shot.facts["image_scale"];
        assert_maps_back(shot.find_orange(), [&rect[0], &rect[1]], [&scale[0], &scale[1]]);
        let marked = Shot::of(&client, "hid.screenshot", json!({"markers": true, "format": "png"}));
        assert_eq!(
            (marked.size, &marked.facts["markers"][1]["center"]),
            ([800, 800], &json!([776.0, 776.0]))
        );
        assert_eq!(marked.rgb[(776 * 800 + 776) * 3..][..3], [255; 3]);
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn a_4k_screen_of_noise_fits_a_megabyte_by_default() {
    let display = Display::start_with(&["-screen", "0", "3840x2160x24"]);
    let noise = |x: u32, y: u32| {
        (x / 3 * 7919 + y / 3).wrapping_pow(3).wrapping_mul(2_654_435_761).to_be_bytes()
    };
    display.paint([0, 0, 3840, 2160], |x, y| *noise(x, y).first_chunk().unwrap());
    let daemon = display.daemon("version = 1");
    let native = Shot::native(&daemon.agent(), json!({"format": "png"}));
    let drop_in = Shot::of(&daemon.clawtouch("allow_screenshot"), "hid.screenshot", json!({}));
    for shot in [native, drop_in] {
        assert!((400_000..1_000_000).contains(&shot.sent_bytes), "{}", shot.sent_bytes);
        assert!(shot.size[0] < 1920);
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn a_bad_frame_is_refused_with_what_would_do() {
    let display = Display::start();
    display.split();
    let daemon = display.daemon("version = 1");
    for (params, hint) in [
        (json!({"monitor": "sid"}), "side"),
        (json!({"region": [900, 600, 1000, 700]}), "on no screen"),
        (json!({"region": [5, 5, 5, 9]}), "x2 > x1"),
        (json!({"region": [0, 0, 50, 50], "markers": true}), "68 pixels"),
    ] {
        let refusal = daemon.envelope("take_screenshot", params);
        assert!(refusal["error"]["message"].as_str().unwrap().contains(hint), "{refusal}");
    }
}
