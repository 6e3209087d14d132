//! Runs commands in order: built-in phrases at once, and all others through the agent.

use tokio::sync::{mpsc, oneshot};

use super::agent::{self, AgentAccess};
use super::phrases::match_phrase;
use super::{OpAccess, Voice, instructions};
use crate::api::{
    Event, GetCurrentLayer, GetPadView, NoParams, VoiceCommand, VoiceDone, VoiceOutcome, WhichPad,
};
use crate::auth::Caller;
use crate::recovery;
use crate::text::shorten;

const MAX_RESPONSE_CHARS: usize = 800;
const HALTED_MESSAGE: &str = "agents are halted, so only plain phrases work until you resume";

pub struct VoiceJob {
    pub command: VoiceCommand,
    pub done: oneshot::Sender<VoiceDone>,
}

/// The outcome, the agent's exit code, and what to tell the person.
type VoiceJobResult = (VoiceOutcome, Option<i32>, String);

impl Voice {
    pub(super) fn finish(
        &self,
        job: VoiceJob,
        handled_by: &'static str,
        (outcome, exit_code, response): VoiceJobResult,
    ) {
        let VoiceCommand { id, text, .. } = job.command;
        // Log neither the transcript nor the response, which may repeat it.
        tracing::info!("voice command {id}: {outcome:?}");
        let response = shorten(&response, MAX_RESPONSE_CHARS);
        let done = VoiceDone {
            id,
            outcome,
            response,
            text,
            handled_by: handled_by.to_owned(),
            exit_code,
            source: "voice-pipeline".to_owned(),
        };
        self.0.events.publish(Event::VoiceCommandDone(done.clone()));
        self.update_state(|state| {
            state.working.take_if(|command| command.id == id);
            state.last = Some(done.clone());
        });
        // Ignore a failed send: most callers do not wait for the result.
        _ = job.done.send(done);
    }

    /// Runs built-in phrases at once, so that they never wait for the agent, and queues the rest.
    pub(super) async fn dispatch_commands(
        &self,
        incoming: &mut mpsc::Receiver<VoiceJob>,
        for_agent: &mpsc::Sender<VoiceJob>,
    ) {
        while let Some(job) = incoming.recv().await {
            recovery::panic_if_requested("voice");
            let ops = &self.0.ops.sender;
            let layer = ops.call::<GetCurrentLayer>(Caller::voice_agent(), NoParams {}).await;
            let layer = layer.map_or(1, |it| it.layer);
            if let Some(phrase) = match_phrase(&job.command.text, &self.config(), layer) {
                let result = match ops.send(Caller::voice_agent(), phrase.request).await {
                    Ok(_) => (VoiceOutcome::Done, Some(0), phrase.summary),
                    Err(error) => (VoiceOutcome::Failed, None, error.message),
                };
                self.finish(job, "phrase", result);
            } else if let Err(refused) = for_agent.try_send(job) {
                self.finish(
                    refused.into_inner(),
                    "agent",
                    (VoiceOutcome::Refused, None, super::BUSY_MESSAGE.into()),
                );
            } else {
                self.update_state(|state| state.waiting += 1);
            }
        }
    }

    pub(super) async fn run_agent_queue(&self, jobs: &mut mpsc::Receiver<VoiceJob>) {
        while let Some(job) = jobs.recv().await {
            self.update_state(|state| {
                (state.working, state.waiting) = (Some(job.command.clone()), state.waiting - 1)
            });
            let limit = agent::time_limit(&self.config().voice);
            let run = tokio::time::timeout(limit, self.run_agent(&job.command.text));
            let result = match self
                .0
                .helm
                .unless_halted(self.0.shutdown.run_until_cancelled(run))
                .await
            {
                Some(Some(Ok(ending))) => ending,
                Some(None) => {
                    (VoiceOutcome::Failed, None, "padhelm stopped before this was done".to_owned())
                }
                Some(Some(Err(_))) => {
                    let message = format!(
                        "the agent passed its time limit of {} s and was ended; `timeout_s` under [voice] sets it",
                        limit.as_secs()
                    );
                    (VoiceOutcome::TimedOut, None, message)
                }
                None => (VoiceOutcome::Halted, None, HALTED_MESSAGE.to_owned()),
            };
            self.finish(job, "agent", result);
        }
    }

    async fn run_agent(&self, transcript: &str) -> VoiceJobResult {
        let failed = |message| (VoiceOutcome::Failed, None, message);
        let OpAccess { sender, tokens, port } = &self.0.ops;
        let Some(port) = port else {
            return failed("the agent cannot reach padhelm, whose listener is off".to_owned());
        };
        let url = format!("http://127.0.0.1:{port}/mcp?mode=semantic");
        let temporary_token = tokens.clients.issue_voice_agent_token();
        let config = self.config();
        let pad = sender.call::<GetPadView>(Caller::voice_agent(), WhichPad::default()).await;
        let instructions =
            instructions::build(&config, &pad.map(|it| it.layers).unwrap_or_default());
        let access =
            AgentAccess { url: &url, token: temporary_token.token(), instructions: &instructions };
        match agent::run(&config.voice, &self.0.runs_folder, access, transcript)
            .await
            .map(|heard| (heard.code(), heard.into_output()))
        {
            Ok((code, Ok(reported))) => (VoiceOutcome::Done, code, reported),
            Ok((code, Err(error))) => (VoiceOutcome::Failed, code, error.to_string()),
            Err(error) => failed(format!("{error:#}")),
        }
    }
}
