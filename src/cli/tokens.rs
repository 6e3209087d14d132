//! `padhelm token`.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use super::client::DaemonClient;
use super::print_line;
use crate::api::{
    self, CreateToken, CreateTokenParams, ListTokens, NoParams, RevokeToken, Scope, TokenName,
};
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Show the minted tokens, without their secrets
    List,
    /// Print a new token; it is never shown again
    Mint {
        name: String,
        /// [default: all but control]
        #[arg(long, value_delimiter = ',', ignore_case = true)]
        scopes: Option<Vec<Scope>>,
    },
    /// End a token, and the calls and sockets that use it
    Revoke { name: String },
}

pub fn run(home: &Home, command: Option<TokenCommand>) -> anyhow::Result<()> {
    let client = DaemonClient::connect(home)?;
    match command.unwrap_or(TokenCommand::List) {
        TokenCommand::List => {
            let tokens = client.call::<ListTokens>(NoParams {})?.tokens;
            for api::ClientToken { name, scopes, created_at } in &tokens {
                let scopes: Vec<String> = scopes.iter().map(Scope::to_string).collect();
                let created = humantime::format_rfc3339_seconds(
                    UNIX_EPOCH + Duration::from_millis(*created_at),
                );
                print_line(format_args!("{name:<20} {created}  {}", scopes.join(",")));
            }
            if tokens.is_empty() {
                print_line("no token has been minted; `padhelm token mint NAME` makes one");
            }
        }
        TokenCommand::Mint { name, scopes } => {
            let minted = client.call::<CreateToken>(CreateTokenParams { name, scopes })?;
            // Only the token goes to stdout, so that a script can capture it.
            print_line(minted.subject.token);
            let url = format!("http://127.0.0.1:{}/mcp", client.port);
            _ = writeln!(std::io::stderr(), "Send it to {url} as `Authorization: Bearer TOKEN`.");
            super::commands::fail_on_warning(minted.warning)?;
        }
        TokenCommand::Revoke { name } => {
            let revoked = client.call::<RevokeToken>(TokenName { name })?;
            print_line(format_args!("{} is revoked", revoked.subject.name));
            super::commands::fail_on_warning(revoked.warning)?;
        }
    }
    Ok(())
}
