//! A USB device, made by the kernel that it is plugged into.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 3] = ["", "strings/0x409", "configs/c.1"];

pub struct Gadget {
    dir: PathBuf,
    functions: Vec<String>,
}

fn set(path: impl AsRef<Path>, value: impl AsRef<[u8]>) {
    fs::write(&path, value).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()));
}

impl Gadget {
    pub fn create(name: &str, [vendor_id, product_id]: [&str; 2], product: &str) -> Gadget {
        let dir = Path::new("/sys/kernel/config/usb_gadget").join(name);
        FOLDERS.iter().for_each(|folder| fs::create_dir(dir.join(folder)).unwrap());
        set(dir.join("idVendor"), vendor_id);
        set(dir.join("idProduct"), product_id);
        set(dir.join("strings/0x409/product"), product);
        Gadget { dir, functions: Vec::new() }
    }

    /// Gives the function's folder.
    pub fn add(&mut self, name: &str, settings: &[(&str, &[u8])]) -> PathBuf {
        let function = self.dir.join("functions").join(name);
        fs::create_dir(&function).unwrap();
        settings.iter().for_each(|(setting, value)| set(function.join(setting), value));
        symlink(&function, self.dir.join("configs/c.1").join(name)).unwrap();
        self.functions.push(name.to_owned());
        function
    }

    pub fn plug(&self) {
        self.plug_into(0);
    }

    pub fn plug_into(&self, socket: usize) {
        set(self.dir.join("UDC"), format!("dummy_udc.{socket}"));
    }

    pub fn unplug(&self) {
        // It is an error to unplug what is not plugged in.
        _ = fs::write(self.dir.join("UDC"), "\n");
    }
}

impl Drop for Gadget {
    fn drop(&mut self) {
        self.unplug();
        for name in &self.functions {
            _ = fs::remove_file(self.dir.join("configs/c.1").join(name));
            _ = fs::remove_dir(self.dir.join("functions").join(name));
        }
        FOLDERS.iter().rev().for_each(|folder| _ = fs::remove_dir(self.dir.join(folder)));
    }
}
