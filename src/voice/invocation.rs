//! Builds each agent CLI's command line so that it can reach padhelm and nothing else. No I/O.

use std::path::Path;

use serde_json::{Value, json};

use crate::config::{McpServerConfig, McpTransport};

const TOOLS: [&str; 2] = ["mcpaql_read", "mcpaql_update"];
const TOKEN_VARIABLE: &str = "PADHELM_TOKEN";
const MAX_TURNS: &str = "12";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AgentCli {
    Claude,
    Codex,
    /// Configured through its environment, or the `{mcp_config}` and `{instructions}` arguments.
    Other,
}

pub struct AgentContext<'a> {
    pub transcript: &'a str,
    pub instructions: &'a str,
    pub instructions_file: &'a str,
    pub mcp_config_file: &'a str,
    pub url: &'a str,
    pub token: &'a str,
    pub servers: &'a [McpServerConfig],
    /// Extra tool names for Claude's allow-list, in Claude's format.
    pub extra_allowed_tools: &'a [String],
}

/// Neither the transcript nor a token is among the arguments, which any local user can read.
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub stdin: String,
}

impl AgentCli {
    pub fn detect(program: &str) -> AgentCli {
        match Path::new(program).file_stem().and_then(|stem| stem.to_str()) {
            Some("claude") => AgentCli::Claude,
            Some("codex") => AgentCli::Codex,
            _ => AgentCli::Other,
        }
    }

    /// The arguments that print its help, and the confining flags, which older versions lack.
    pub fn requirements(self) -> Option<(&'static [&'static str], &'static [&'static str])> {
        match self {
            AgentCli::Claude => Some((
                &["--help"],
                &["--strict-mcp-config", "--tools", "dontAsk", "--setting-sources"],
            )),
            AgentCli::Codex => {
                Some((&["exec", "--help"], &["--ignore-user-config", "--ephemeral"]))
            }
            AgentCli::Other => None,
        }
    }
}

impl AgentContext<'_> {
    pub fn mcp_config(&self) -> Value {
        let headers = json!({"Authorization": format!("Bearer {}", self.token)});
        let mut servers = json!({"padhelm": {"type": "http", "url": self.url, "headers": headers}});
        for server in self.servers {
            servers[&server.name] = match &server.transport {
                McpTransport::Url(url) => json!({"type": "http", "url": url}),
                McpTransport::Command(program, env) => {
                    json!({"type": "stdio", "command": program.name, "args": program.args, "env": env})
                }
            };
        }
        json!({"mcpServers": servers})
    }

    /// `own_args` are those that the person wrote after the program's name.
    pub fn invocation(&self, cli: AgentCli, own_args: &[String]) -> Invocation {
        let fill = |arg: &String| {
            arg.replace("{mcp_config}", self.mcp_config_file)
                .replace("{instructions}", self.instructions_file)
        };
        let own_args: Vec<String> = own_args.iter().map(fill).collect();
        let pair = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let files = [
            ("PADHELM_MCP_CONFIG", self.mcp_config_file),
            ("PADHELM_INSTRUCTIONS", self.instructions_file),
        ];
        let mut env = Vec::from(files.map(pair));
        let mut stdin = self.transcript.to_owned();
        let args = match cli {
            AgentCli::Other => own_args,
            AgentCli::Claude => [own_args, self.claude_args()].concat(),
            AgentCli::Codex => {
                for server in self.servers {
                    if let McpTransport::Command(_, variables) = &server.transport {
                        env.extend(variables.clone());
                    }
                }
                env.push(pair((TOKEN_VARIABLE, self.token)));
                let own_args = own_args.into_iter().skip_while(|arg| arg == "exec");
                stdin = format!("{}\n\nThe command:\n{stdin}", self.instructions);
                ["exec".to_owned()].into_iter().chain(own_args).chain(self.codex_args()).collect()
            }
        };
        Invocation { args, env, stdin }
    }

    fn claude_args(&self) -> Vec<String> {
        let ours = TOOLS.iter().map(|tool| format!("mcp__padhelm__{tool}"));
        let theirs = self.servers.iter().flat_map(|server| {
            server.tools.iter().map(|tool| format!("mcp__{}__{tool}", server.name))
        });
        let allowed: Vec<String> =
            ours.chain(theirs).chain(self.extra_allowed_tools.to_vec()).collect();
        #[rustfmt::skip]
        let args = [
            "-p",
            "--strict-mcp-config", "--mcp-config", self.mcp_config_file,
            "--tools", "",
            "--allowedTools", &allowed.join(","),
            "--permission-mode", "dontAsk",
            // The folder is empty, so no settings load, and with them no broader permissions.
            "--setting-sources", "project",
            "--max-turns", MAX_TURNS,
            "--no-session-persistence",
            "--system-prompt-file", self.instructions_file,
        ];
        args.map(str::to_owned).into()
    }

    /// A JSON string or list of strings is also TOML.
    fn codex_args(&self) -> Vec<String> {
        let ours = json!({"url": self.url, "bearer_token_env_var": TOKEN_VARIABLE, "enabled_tools": TOOLS});
        let theirs = self.servers.iter().map(|server| {
            let mut settings = match &server.transport {
                McpTransport::Url(url) => json!({"url": url}),
                McpTransport::Command(program, env) => {
                    json!({"command": program.name, "args": program.args, "env_vars": Vec::from_iter(env.keys())})
                }
            };
            settings["enabled_tools"] = json!(server.tools);
            (server.name.as_str(), settings)
        });
        let features = ["shell_tool", "unified_exec", "view_image", "multi_agent"];
        let mut settings = Vec::from(features.map(|feature| format!("features.{feature}=false")));
        // Codex's own tools, `apply_patch` among them, are in the namespace `functions`.
        let others = [
            r#"web_search="disabled""#,
            "agents.enabled=false",
            r#"features.code_mode.excluded_tool_namespaces=["functions"]"#,
        ];
        settings.extend(others.map(str::to_owned));
        for (name, mut server) in [("padhelm", ours)].into_iter().chain(theirs) {
            server["default_tools_approval_mode"] = "approve".into();
            let fields = server.as_object().into_iter().flatten();
            settings.extend(fields.map(|(key, value)| format!("mcp_servers.{name}.{key}={value}")));
        }
        let flags = "--ignore-user-config --ignore-rules --skip-git-repo-check --ephemeral --sandbox read-only";
        let settings = settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]);
        flags.split(' ').map(str::to_owned).chain(settings).chain(["-".to_owned()]).collect()
    }
}
