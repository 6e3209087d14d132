//! The Start menu: its shortcuts, and the apps from the Store, which have none.

use std::path::{Path, PathBuf};

use windows::Win32::Foundation::{HLOCAL, LocalFree};
use windows::Win32::System::ApplicationInstallationAndServicing::{
    INSTALLSTATE_LOCAL, MsiGetComponentPathW, MsiGetShortcutTargetW,
};
use windows::Win32::System::Com::*;
use windows::Win32::UI::Shell::*;
use windows::core::{HSTRING, Interface, PCWSTR, PWSTR, Result};

use super::rules::processes::{executable_stem, package_name};
use super::wide::from_wide;
use crate::platform::InstalledApp;

const MAX_DEPTH: usize = 4;

/// # Safety
/// The shell has allocated `raw` for us.
unsafe fn take_shell_string(raw: PWSTR) -> String {
    // SAFETY: it is read once, and then freed.
    unsafe {
        let text = String::from_utf16_lossy(raw.as_wide());
        CoTaskMemFree(Some(raw.0.cast()));
        text
    }
}

fn shortcuts_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let found = entries.flat_map(|path| match path.extension() {
        _ if path.is_dir() && depth < MAX_DEPTH => shortcuts_in(&path, depth + 1),
        Some(kind) if kind.eq_ignore_ascii_case("lnk") => vec![path],
        _ => Vec::new(),
    });
    found.collect()
}

/// Splits arguments as the program itself would.
fn split_arguments(arguments: &str) -> Vec<String> {
    let mut count = 0;
    // SAFETY: it gives `count` strings in one block, which is freed after they are read.
    unsafe {
        let words = CommandLineToArgvW(&HSTRING::from(format!("program {arguments}")), &mut count);
        let all = (1..count as usize)
            .map(|index| String::from_utf16_lossy((*words.add(index)).as_wide()))
            .collect();
        LocalFree(Some(HLOCAL(words.cast())));
        all
    }
}

/// A Windows Installer shortcut names a component, and its path is only that of its icon.
fn installed_target(file: &Path) -> Option<String> {
    let mut product = [0; 39];
    let mut component = [0; 39];
    let mut path = [0; 1024];
    let mut size = 1024;
    let [product, component] = [&mut product, &mut component].map(|id| PWSTR(id.as_mut_ptr()));
    // SAFETY: an id has 38 characters and a zero, and the size is the path's.
    let is_installed = unsafe {
        MsiGetShortcutTargetW(&HSTRING::from(file), Some(product), None, Some(component)) == 0
            && MsiGetComponentPathW(
                PCWSTR(product.0),
                PCWSTR(component.0),
                Some(PWSTR(path.as_mut_ptr())),
                Some(&mut size),
            ) == INSTALLSTATE_LOCAL
    };
    is_installed.then(|| from_wide(&path))
}

fn read_shortcut(file: &Path) -> Option<InstalledApp> {
    let mut target = [0; 1024];
    let mut arguments = [0; 4096];
    // SAFETY: each call knows its buffer's size.
    unsafe {
        let link: IShellLinkW = CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER).ok()?;
        link.cast::<IPersistFile>().ok()?.Load(&HSTRING::from(file), STGM_READ).ok()?;
        link.GetPath(&mut target, std::ptr::null_mut(), 0).ok()?;
        link.GetArguments(&mut arguments).ok()?;
    }
    let target = installed_target(file).unwrap_or_else(|| from_wide(&target));
    let name = file.file_stem()?.to_string_lossy().into_owned();
    target.to_lowercase().ends_with(".exe").then(|| InstalledApp {
        id: name.clone(),
        name,
        window_class: Some(executable_stem(&target).to_owned()),
        command: [vec![target], split_arguments(&from_wide(&arguments))].concat(),
        ..InstalledApp::default()
    })
}

fn store_apps() -> Result<Vec<InstalledApp>> {
    let mut apps = Vec::new();
    let mut next = [None];
    let mut count = 0;
    // SAFETY: the shell allocates each name, and `take_shell_string` frees it.
    unsafe {
        let folder: IShellItem = SHGetKnownFolderItem(&FOLDERID_AppsFolder, KF_FLAG_DEFAULT, None)?;
        let items: IEnumShellItems = folder.BindToHandler(None, &BHID_EnumItems)?;
        while items.Next(&mut next, Some(&mut count)).is_ok()
            && let Some(item) = next[0].take()
        {
            let id = take_shell_string(item.GetDisplayName(SIGDN_PARENTRELATIVEPARSING)?);
            let name = take_shell_string(item.GetDisplayName(SIGDN_NORMALDISPLAY)?);
            // Explorer could start it too, but always exits with a failure code.
            let command = [
                "rundll32.exe",
                "shell32.dll,ShellExec_RunDLL",
                &format!(r"shell:AppsFolder\{id}"),
            ]
            .map(str::to_owned);
            let window_class = Some(package_name(&id).to_owned());
            apps.extend(id.contains('!').then(|| InstalledApp {
                id,
                name,
                command: command.into(),
                window_class,
                ..InstalledApp::default()
            }));
        }
    }
    Ok(apps)
}

/// The user's own shortcuts come first, and hide all-users shortcuts of the same name.
pub fn installed_apps() -> Vec<InstalledApp> {
    let list = || {
        // SAFETY: the thread is new, and uninitialises COM after its last object is dropped.
        unsafe {
            CoInitializeEx(None, COINIT_APARTMENTTHREADED).ok().ok()?;
            let folder = |id| {
                SHGetKnownFolderPath(&id, KF_FLAG_DEFAULT, None)
                    .ok()
                    .map(|it| take_shell_string(it))
            };
            let folders =
                [FOLDERID_Programs, FOLDERID_CommonPrograms].into_iter().filter_map(folder);
            let files = folders.flat_map(|folder| shortcuts_in(Path::new(&folder), 0));
            let mut apps: Vec<InstalledApp> =
                files.filter_map(|file| read_shortcut(&file)).collect();
            apps.extend(store_apps().unwrap_or_default());
            CoUninitialize();
            let mut seen = std::collections::HashSet::new();
            apps.retain(|app| seen.insert(app.id.to_lowercase()));
            Some(apps)
        }
    };
    // The shell needs its own COM apartment, and other threads have joined UI Automation's.
    let listing = std::thread::Builder::new().name("apps".into()).spawn(list);
    listing.ok().and_then(|thread| thread.join().ok()?).unwrap_or_default()
}
