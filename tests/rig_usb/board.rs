//! A board with the development boot file: a console, then the data port.

use std::fs::File;
use std::io::Read;

use rustix::fs::{OFlags, fcntl_setfl};
use serde_json::json;

use crate::common::board::{Board, Model, open_raw};
use crate::common::{Home, eventually};
use crate::rig_usb::gadget::Gadget;

struct Pico {
    // Dropped in this order: the kernel keeps a gadget whose ports are open.
    board: Board,
    console: File,
    gadget: Gadget,
}

impl Pico {
    fn plug() -> Pico {
        let mut gadget = Gadget::create("board", ["0x2e8a", "0x000b"], "Pico 2");
        let [console, data] = ["acm.0", "acm.1"].map(|name| {
            let number = std::fs::read_to_string(gadget.add(name, &[]).join("port_num")).unwrap();
            format!("/dev/ttyGS{}", number.trim())
        });
        gadget.plug();
        eventually("the host's ports", || std::fs::metadata("/dev/ttyACM1").ok());
        let console = open_raw(console);
        fcntl_setfl(&console, OFlags::NONBLOCK).unwrap();
        Pico { board: Board::on(open_raw(data), Model::quick()), console, gadget }
    }

    fn console_bytes(&mut self) -> usize {
        self.console.read(&mut [0; 64]).unwrap_or(0)
    }
}

#[test]
#[ignore = "tools/rig usb"]
fn the_data_port_is_found_and_with_it_busy_the_console_gets_not_one_byte() {
    let mut pico = Pico::plug();
    let other_program = open_raw("/dev/ttyACM1");
    other_program.try_lock().unwrap();

    let daemon = Home::new().start_with(&["--replay", "pad", "--input", "board"]);
    daemon.await_board("busy");
    let agent = daemon.agent();
    assert!(
        agent.refusal("type_text", json!({"text": "a"})).to_string().contains("ttyACM1 is busy")
    );
    let ports = daemon.get("list_ports")["ports"].take();
    let ports = ports.as_array().unwrap().iter().filter(|port| port["likely_pico"] == true);
    let ports: Vec<_> =
        ports.map(|port| json!([port["interface"], port["is_data_port"]])).collect();
    assert_eq!(ports, [json!([0, false]), json!([2, true])]);
    let misled = Home::new().start_with(&["--replay", "pad", "--board", "/dev/ttyACM0"]);
    misled.await_board("failed");
    assert!(pico.board.seen().requests.is_empty());

    drop(other_program);
    daemon.await_board("connected");
    agent.did("type_text", json!({"text": "Hello"}));
    assert_eq!(pico.board.seen().text, "Hello");
    assert_eq!(pico.console_bytes(), 0);

    // The same read does see a byte that is sent.
    std::io::Write::write_all(&mut open_raw("/dev/ttyACM0"), b"x").unwrap();
    eventually("the console's byte", || (pico.console_bytes() == 1).then_some(()));

    pico.gadget.unplug();
    daemon.await_board("absent");
    drop(pico);
    let pico = Pico::plug();
    daemon.await_board("connected");
    agent.did("type_text", json!({"text": "again"}));
    assert_eq!(pico.board.seen().text, "again");
}
