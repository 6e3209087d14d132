//! A Windows Task Scheduler logon task. It runs our supervisor, since the scheduler's own restart
//! ignores exit codes.

use std::path::{Path, PathBuf};

use anyhow::Context;
use async_trait::async_trait;

use super::supervisor::{self, SupervisorJob};
use super::{ServiceDefinition, ServiceManager, escape_xml, fill_template};
use crate::actions::run_utility;

const TEMPLATE: &str = include_str!("task.xml");
const PROGRAM: &str = "padhelmw.exe";

pub struct ScheduledTask {
    file: PathBuf,
    /// Includes the user name, since all users' tasks share one folder.
    name: String,
    user: String,
}

/// Sets the executable's PE subsystem to GUI, so that Windows opens no console for it.
fn without_console(mut program: Vec<u8>) -> Option<Vec<u8>> {
    const HEADER_POINTER: usize = 0x3c;
    const SUBSYSTEM: usize = 0x5c;
    const GRAPHICAL: u8 = 2;
    let header = u32::from_le_bytes(*program.get(HEADER_POINTER..)?.first_chunk()?) as usize;
    program.get(header..)?.starts_with(b"PE\0\0").then_some(())?;
    *program.get_mut(header + SUBSYSTEM)? = GRAPHICAL;
    Some(program)
}

impl ScheduledTask {
    pub fn new(dirs: &directories::BaseDirs) -> ScheduledTask {
        let [domain, user] =
            ["USERDOMAIN", "USERNAME"].map(|name| std::env::var(name).unwrap_or_default());
        let file = dirs.data_local_dir().join("padhelm").join("service").join("task.xml");
        ScheduledTask { file, name: format!("padhelm-{user}"), user: format!("{domain}\\{user}") }
    }

    async fn schtasks(&self, verb: &str, more: &[&str]) -> anyhow::Result<String> {
        run_utility("schtasks", &[&[verb, "/TN", &self.name], more].concat()).await
    }

    fn folder(&self) -> PathBuf {
        self.file.with_file_name("")
    }
}

#[async_trait]
impl ServiceManager for ScheduledTask {
    fn file(&self) -> &Path {
        &self.file
    }

    async fn prepare(&self, definition: ServiceDefinition) -> anyhow::Result<String> {
        let ServiceDefinition { home_tag: tag, binary, args, environment, log } = definition;
        let copy = self.folder().join(PROGRAM);
        let program = std::fs::read(&binary)?;
        let program = without_console(program)
            .with_context(|| format!("{} is no Windows program", binary.display()))?;
        std::fs::create_dir_all(self.folder())?;
        // A running executable cannot be overwritten, but it can be renamed.
        _ = std::fs::rename(&copy, copy.with_extension("old"));
        std::fs::write(&copy, program)
            .with_context(|| format!("cannot write {}", copy.display()))?;
        let environment =
            environment.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        SupervisorJob { version: 1, args, environment, log }.save(&self.folder())?;
        let [user, command] = [&self.user, &*copy.to_string_lossy()].map(escape_xml);
        Ok(fill_template(TEMPLATE, &[("TAG", &tag), ("USER", &user), ("COMMAND", &command)]))
    }

    async fn enable(&self) -> anyhow::Result<()> {
        self.schtasks("/Create", &["/XML", &self.file.to_string_lossy(), "/F"]).await.map(drop)
    }

    async fn disable(&self) -> anyhow::Result<()> {
        self.schtasks("/Change", &["/DISABLE"]).await.map(drop)
    }

    async fn start(&self) -> anyhow::Result<()> {
        self.schtasks("/Run", &[]).await.map(drop)
    }

    async fn stop(&self) -> anyhow::Result<()> {
        match supervisor::pid(&self.folder()) {
            Some(_) => self.schtasks("/End", &[]).await.map(drop),
            None => Ok(()),
        }
    }

    async fn clean_up(&self) -> anyhow::Result<()> {
        // Removal fails if the supervisor is still exiting, which leaves its executable behind.
        _ = std::fs::remove_dir_all(self.folder());
        self.schtasks("/Delete", &["/F"]).await.map(drop)
    }

    /// Queries the XML, which is the only output that is not localised.
    async fn is_enabled(&self) -> anyhow::Result<bool> {
        Ok(!self.schtasks("/Query", &["/XML"]).await?.contains("<Enabled>false</Enabled>"))
    }

    async fn pid(&self) -> anyhow::Result<Option<u32>> {
        Ok(supervisor::pid(&self.folder()))
    }

    async fn has_failed(&self) -> anyhow::Result<bool> {
        Ok(supervisor::has_failed(&self.folder()))
    }

    fn enable_command(&self) -> String {
        "padhelm service install".to_owned()
    }

    fn log_command(&self, log: &Path) -> String {
        format!("type \"{}\"", log.display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_subsystem_changes_and_only_in_a_windows_program() {
        let mut program = vec![0; 0x100];
        program[0x3c] = 0x80;
        assert_eq!(without_console(program.clone()), None);
        program[0x80..0x84].copy_from_slice(b"PE\0\0");
        let changed = without_console(program.clone());
        program[0xdc] = 2;
        assert_eq!((changed, without_console(vec![1])), (Some(program), None));
    }

    #[test]
    fn any_name_stays_text_in_the_task() {
        let user = r"PC\Zoë & <b>";
        let text = fill_template(TEMPLATE, &[("USER", &escape_xml(user))]);
        let task = roxmltree::Document::parse(&text).unwrap();
        let users = task.descendants().filter(|node| node.has_tag_name("UserId"));
        assert_eq!(users.map(|node| node.text().unwrap()).collect::<Vec<_>>(), [user; 2]);
        assert!(text.is_ascii());
    }
}
