//! A bare MCP client on a server's stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::Value;

use super::mcp::{envelope_of, initialize, tool_call};
use super::{Home, Process};

pub struct Bridge {
    pub process: Process,
    pub output: BufReader<ChildStdout>,
}

impl Bridge {
    pub fn start(home: &Home, args: &[&str]) -> Bridge {
        Bridge::spawn(home.command(&[&["mcp"], args].concat()))
    }

    pub fn spawn(mut command: Command) -> Bridge {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Process(command.spawn().unwrap());
        Bridge { output: BufReader::new(process.0.stdout.take().unwrap()), process }
    }

    pub fn ready(home: &Home, args: &[&str]) -> Bridge {
        Bridge::start(home, args).initialized()
    }

    pub fn initialized(mut self) -> Bridge {
        self.ask(&initialize("2025-06-18"));
        self.write(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        self
    }

    pub fn tool(&mut self, tool: &str, arguments: Value) -> Value {
        envelope_of(&self.ask(&tool_call(1, tool, arguments)))
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.process.0.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    pub fn read(&mut self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n").as_bytes());
    }

    pub fn ask(&mut self, message: &Value) -> Value {
        self.send(message);
        self.read()
    }
}
