//! The flags of `padhelm mcp`, and the route that they select.

use crate::platform::LazyScreen;
use crate::server::{ClawtouchOptions, ComputerUseOptions, McpOptions};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct BridgeOptions {
    #[command(subcommand)]
    toolset: Option<ToolsetCommand>,
    /// Check this client's input and press nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum ToolsetCommand {
    /// Serve clawtouch-mcp's tools, under its flags
    Clawtouch(Box<ClawtouchOptions>),
    /// Serve computer-use-ts's tools
    ComputerUse {
        /// Check this client's input and press nothing
        #[arg(long)]
        dry_run: bool,
    },
}

impl BridgeOptions {
    /// The path and query of the socket to open.
    pub fn route(self) -> anyhow::Result<String> {
        if let Some(ToolsetCommand::ComputerUse { dry_run }) = self.toolset {
            let (trace, trace_dir) = crate::trace::from_environment();
            let query = serde_urlencoded::to_string(ComputerUseOptions {
                dry_run,
                client: None,
                trace,
                trace_dir,
            })?;
            return Ok(format!("/mcp/computer-use/bridge?{query}"));
        }
        let Some(ToolsetCommand::Clawtouch(options)) = self.toolset else {
            let options = McpOptions {
                mode: crate::server::mode_from_env()?,
                dry_run: self.dry_run,
                client: None,
            };
            return Ok(format!("/mcp/bridge?{}", serde_urlencoded::to_string(options)?));
        };
        options.check().map_err(anyhow::Error::msg)?;
        let warning = options.screen.and_then(|given| {
            let monitors = LazyScreen::default().with_screen(|screen| screen.monitors()).ok()?;
            given.retina_warning(monitors.first()?.area.size())
        });
        warning.inspect(|warning| tracing::warn!("{warning}"));
        Ok(format!("/mcp/clawtouch/bridge?{}", serde_urlencoded::to_string(options)?))
    }
}
