//! Many MCP clients and as many HUD sockets at once. Every socket must get every event, in order.

use std::thread::scope;

use serde_json::{Value, json};

use crate::common::Home;
use crate::common::socket::Socket;
use crate::idle::{cpu_time, resident_mib};
use crate::table::{self, Target};

/// The same for any number of clients, so the cost should grow at most linearly with them.
const EVENTS: usize = 2000;

/// Each event's client and number, as one socket got them.
fn listen(mut socket: Socket) -> Vec<(u64, u64)> {
    let events = std::iter::repeat_with(|| socket.0.read().unwrap().into_data());
    let notes = events.filter(|text| text.windows(12).take(48).any(|it| it == b"\"annotation\""));
    let numbers = notes.map(|text| {
        let event: Value = serde_json::from_slice(&text).unwrap();
        serde_json::from_value(event["payload"]["from"].clone()).unwrap()
    });
    numbers.take(EVENTS).collect()
}

/// The daemon's CPU time in milliseconds, and its memory.
fn run(crowd: usize) -> (f64, f64) {
    let daemon = Home::new().start();
    let sockets: Vec<Socket> = (0..crowd).map(|_| daemon.events()).collect();
    let agents: Vec<_> = (0..crowd).map(|_| daemon.agent()).collect();
    std::thread::sleep(std::time::Duration::from_secs(1));
    let before = cpu_time(daemon.process.0.id());
    let heard: Vec<_> = scope(|scope| {
        let listeners: Vec<_> = sockets.into_iter().map(|it| scope.spawn(|| listen(it))).collect();
        for (client, agent) in agents.iter().enumerate() {
            scope.spawn(move || {
                for number in 0..EVENTS / crowd {
                    let posted = agent.call(
                        "update",
                        "post_annotation",
                        json!({"payload": {"from": [client, number]}}),
                    );
                    assert_eq!(posted["success"], true, "{posted}");
                }
            });
        }
        listeners.into_iter().map(|listener| listener.join().unwrap()).collect()
    });
    assert!(heard.iter().all(|events| *events == heard[0]), "two sockets disagree");
    let mut due = vec![0; crowd];
    for &(client, number) in &heard[0] {
        assert_eq!(
            std::mem::replace(&mut due[client as usize], number + 1),
            number,
            "out of order"
        );
    }
    ((cpu_time(daemon.process.0.id()) - before).as_secs_f64() * 1e3, resident_mib(&daemon))
}

pub fn measure() {
    let [few, many] = [50, 500].map(run);
    let figures = |(cpu, memory): (f64, f64)| format!("{} of CPU, {memory:.0} MiB", table::ms(cpu));
    let growth = many.0 / few.0;
    table::row(
        "500 clients and 500 sockets, none lost or reordered",
        format!("{}: {growth:.1}× the CPU", figures(many)),
        format!("50 of each {}", figures(few)),
        Target::Under(growth, 10.0, "×"),
    );
}
