//! A program to run, with its arguments and time limit.

use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

/// An argv, never a shell line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub name: String,
    pub args: Vec<String>,
    /// Without a limit the program is never killed.
    pub limit: Option<Duration>,
    /// Nothing waits for it to exit.
    pub is_detached: bool,
}

impl Program {
    /// In an argument, replaced by the number of wheel ticks.
    const TICKS: &str = "{ticks}";

    pub fn new(name: &str, args: Vec<String>) -> Program {
        Program { name: name.to_owned(), args, limit: Some(DEFAULT_TIME_LIMIT), is_detached: false }
    }

    /// For an app, which stays open.
    pub fn detached(self) -> Program {
        Program { limit: None, is_detached: true, ..self }
    }

    pub fn takes_ticks(&self) -> bool {
        self.args.iter().any(|arg| arg.contains(Self::TICKS))
    }

    pub fn with_ticks(self, ticks: u32) -> Program {
        let args = self.args.iter().map(|arg| arg.replace(Self::TICKS, &ticks.to_string()));
        Program { args: args.collect(), ..self }
    }
}
