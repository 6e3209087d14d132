//! Host, Origin, tokens, the one-time link and size limits.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::{Daemon, Home};

const WITH_TOKEN: &[(&str, &str)] = &[
    ("POST", "/ops/get_status"),
    ("POST", "/mcp"),
    ("GET", "/mcp"),
    ("DELETE", "/mcp"),
    ("GET", "/mcp/bridge"),
    ("GET", "/events"),
    ("GET", "/control/status"),
    ("POST", "/control/restart"),
    ("POST", "/control/stop"),
    ("POST", "/control/disable"),
    ("POST", "/voice-command"),
    ("POST", "/mcp/clawtouch"),
    ("GET", "/mcp/clawtouch/bridge"),
    ("GET", "/no/such/route"),
];
const OPEN: &[(&str, &str)] = &[
    ("GET", "/"),
    ("GET", "/index.html"),
    ("GET", "/hud/main.js"),
    ("GET", "/health"),
    ("POST", "/auth/hud"),
];

fn foreign(daemon: &Daemon) -> Vec<(&'static str, String)> {
    let port = daemon.port;
    let origins = [
        "https://example.org".into(),
        "null".into(),
        "http://127.0.0.1:1".into(),
        format!("http://localhost:{port}"),
    ];
    let hosts = [
        format!("example.org:{port}"),
        "127.0.0.1".into(),
        format!("localhost.example.org:{port}"),
    ];
    origins.map(|it| ("origin", it)).into_iter().chain(hosts.map(|it| ("host", it))).collect()
}

fn trade(daemon: &Daemon, link: &str) -> crate::common::Reply {
    let code = link.trim().split_once("#code=").unwrap().1;
    daemon.request("POST", "/auth/hud", &[], &json!({"code": code}).to_string())
}

#[test]
fn a_foreign_origin_or_host_is_refused_everywhere_even_with_the_token() {
    let daemon = Home::new().start();
    for (name, value) in foreign(&daemon) {
        let headers = [(name, &*value), ("authorization", &daemon.bearer())];
        for (method, path) in WITH_TOKEN.iter().chain(OPEN) {
            assert_eq!(
                daemon.request(method, path, &headers, "").status,
                403,
                "{path} {name}: {value}"
            );
        }
        for path in ["/events", "/mcp/bridge"] {
            assert_eq!(daemon.open_socket(path, &headers).err(), Some(403));
        }
    }
}

#[test]
fn a_missing_or_wrong_token_is_refused_everywhere() {
    let daemon = Home::new().start();
    let basic = format!("Basic {}", daemon.token);
    for headers in [&[][..], &[("authorization", "Bearer wrong")], &[("authorization", &*basic)]] {
        for (method, path) in WITH_TOKEN {
            assert_eq!(daemon.request(method, path, headers, "").status, 401, "{path} {headers:?}");
        }
        for path in ["/events", "/mcp/bridge"] {
            assert_eq!(daemon.open_socket(path, headers).err(), Some(401));
        }
    }
    assert_eq!(
        daemon.request("GET", "/control/stop", &[("authorization", &daemon.bearer())], "").status,
        405
    );
}

#[test]
fn a_pages_socket_says_nothing_before_a_good_token() {
    let daemon = Home::new().start();
    let origin = format!("http://127.0.0.1:{}", daemon.port);
    let first_answer = |token: &str| {
        let mut socket = daemon.open_socket("/events", &[("origin", &origin)]).unwrap();
        socket.0.send(json!({"token": token}).to_string().into()).unwrap();
        socket.receive().map(|event| event["kind"].clone())
    };
    assert_eq!(first_answer("wrong"), Err(4401));
    assert_eq!(first_answer(&daemon.token), Ok(json!("layer_change")));
}

#[test]
fn a_link_works_once_and_its_token_cannot_make_another() {
    let mut daemon = Home::new().start();
    let token = trade(&daemon, &daemon.link).json()["token"].as_str().unwrap().to_owned();
    assert_eq!(trade(&daemon, &daemon.link).status, 401);
    assert_eq!(trade(&daemon, &daemon.home.run(&["hud", "--print"]).out).status, 200);
    assert_eq!(daemon.home.read("xdg-open"), "");

    daemon.restart();
    assert!(!daemon.home.read("tokens.json").contains(&token));
    daemon.token = token;
    assert_eq!(daemon.get("get_current_layer")["layer"], 1);
    assert_eq!(daemon.envelope("create_hud_link", json!({}))["error"]["code"], "PERMISSION_DENIED");
}

#[test]
fn the_token_is_private_and_stays_out_of_the_log() {
    let daemon = Home::new().start();
    assert_eq!(daemon.home.path("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(daemon.token.len(), 64);
    assert!(
        !daemon.home.read("log").contains(&daemon.token) && !daemon.link.contains(&daemon.token)
    );
}

#[test]
fn the_hud_is_served_under_a_strict_policy_from_the_binary_or_a_folder() {
    let page = Home::new().start().request("GET", "/", &[], "");
    assert_eq!(
        page.headers["content-security-policy"],
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
    );
    assert_eq!(page.headers["content-type"], "text/html");

    let home = Home::new();
    home.write("bin/index.html", "from disk");
    let daemon = home.start_with(&["--dry-run", "--replay", "pad", "--hud-dir", "bin"]);
    assert_eq!(daemon.request("GET", "/", &[], "").body, "from disk");
    for path in [
        "/hud/../token",
        "/hud/%2e%2e%2ftoken",
        &format!("/hud/{}", daemon.home.path("token").display()),
    ] {
        assert!(!daemon.request("GET", path, &[], "").body.contains(&daemon.token), "{path}");
    }
}

#[test]
fn an_oversized_body_is_refused_declared_or_not() {
    let daemon = Home::new().start();
    let chunk = format!("100001\r\n{}", " ".repeat(0x10_0001));
    for path in ["/ops/post_annotation", "/mcp", "/auth/hud"] {
        for (framing, body) in
            [("content-length: 1048577", ""), ("transfer-encoding: chunked", &chunk)]
        {
            let mut stream = TcpStream::connect(("127.0.0.1", daemon.port)).unwrap();
            let host = format!("127.0.0.1:{}", daemon.port);
            let bearer = daemon.bearer();
            let head = format!(
                "POST {path} HTTP/1.1\r\nhost: {host}\r\nauthorization: {bearer}\r\n{framing}\r\n\
                 content-type: application/json\r\naccept: application/json, text/event-stream\r\n\r\n"
            );
            stream.write_all((head + body).as_bytes()).unwrap();
            let mut status = [0; 12];
            stream.read_exact(&mut status).unwrap();
            assert_eq!(str::from_utf8(&status).unwrap(), "HTTP/1.1 413", "{path} {framing}");
        }
    }
}

#[test]
fn a_stranger_on_the_port_is_never_sent_the_token() {
    let home = Home::new();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    home.write("token", "0123456789abcdef\n");
    home.write(
        "daemon.json",
        &json!({"pid": 1, "port": stranger.local_addr().unwrap().port()}).to_string(),
    );
    let heard = std::thread::spawn(move || {
        let mut stream = stranger.accept().unwrap().0;
        let mut request = [0; 4096];
        let length = stream.read(&mut request).unwrap();
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}").unwrap();
        String::from_utf8_lossy(&request[..length]).into_owned()
    });
    assert!(home.run(&["status"]).err.contains("does not know this home's token"));
    assert!(!heard.join().unwrap().contains("0123456789abcdef"));
}
