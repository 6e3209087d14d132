//! Halting, listing and revoking agents.

use super::*;
use crate::auth::{Roster, Tokens};
use crate::prompts::Prompts;

handlers! {
    HaltAgents => halt_agents,
    ResumeAgents => resume_agents,
    ListAgentActions => list_agent_actions,
    ListAgents => list_agents,
    RevokeAgent => revoke_agent,
    RestoreAgent => restore_agent,
}

async fn halt_agents(helm: Helm, _: NoParams) -> OpResult<HaltResult> {
    helm.halt();
    let (saved, released) = tokio::join!(helm.save_halt(), helm.confirm_halt());
    let stuck = released.err().map(|error| format!("a key may still be down: {error}"));
    let warnings = Vec::from_iter(saved.err().map(|it| not_saved(&it)).into_iter().chain(stuck));
    Ok(HaltResult { halted: true, warning: (!warnings.is_empty()).then(|| warnings.join("; ")) })
}

async fn resume_agents(helm: Helm, _: NoParams) -> OpResult<HaltResult> {
    helm.resume();
    Ok(HaltResult { halted: false, warning: helm.save_halt().await.err().map(|it| not_saved(&it)) })
}

async fn list_agent_actions(roster: Arc<Roster>, _: NoParams) -> OpResult<AgentActions> {
    Ok(AgentActions { actions: roster.actions() })
}

async fn list_agents(roster: Arc<Roster>, _: NoParams) -> OpResult<AgentList> {
    Ok(AgentList { agents: roster.present() })
}

bundle! {
    /// Applies changes to agents' access.
    Access { roster: Arc<Roster>, tokens: Arc<Tokens>, prompts: Arc<Prompts>, helm: Helm }
}

impl Access {
    /// Releases the held keys and withdraws the prompts of revoked agents, then saves the change.
    pub async fn enforce<T>(self, subject: T) -> OpResult<AccessChange<T>> {
        let Access { roster, tokens, prompts, helm } = self;
        for id in roster.with_ended_tokens() {
            helm.handle_disconnect(&id);
            roster.handle_disconnect(&id);
        }
        prompts.withdraw(|request| roster.is_revoked(&request.caller));
        let saved = in_background(move || roster.save().and(tokens.clients.save())).await;
        Ok(AccessChange { subject, warning: saved.err().map(|error| not_saved(&error)) })
    }
}

async fn revoke_agent(
    access: Access,
    AgentId { id }: AgentId,
) -> OpResult<AccessChange<AgentInfo>> {
    let gone = || Code::NotFoundResource.because("no such agent is connected; it may have left");
    // A disconnected agent may still have a pending request, so it must stay revocable.
    _ = access.prompts.asker(&id).map(|asker| access.roster.admit(asker, true));
    let agent = access.roster.revoke(&id).ok_or_else(gone)?;
    access.tokens.clients.revoke(|client| Some(&client.name) == agent.token.as_ref());
    access.helm.handle_disconnect(&id);
    access.enforce(agent).await
}

async fn restore_agent(
    access: Access,
    AgentId { id }: AgentId,
) -> OpResult<AccessChange<AgentInfo>> {
    let unknown =
        || Code::NotFoundResource.because("no revoked agent has that id; `list_agents` has them");
    let agent = access.roster.restore(&id).ok_or_else(unknown)?;
    access.enforce(agent).await
}
