//! Tells when a port may have been plugged in or pulled out.

use parking_lot::Mutex;
use std::sync::Once;
use std::time::Duration;

type Listener = Box<dyn Fn() -> bool + Send>;

static LISTENERS: Mutex<Vec<Listener>> = Mutex::new(Vec::new());
const POLL_EVERY: Duration = Duration::from_secs(2);

/// The listener is called from another thread, until it returns false. One thread serves the whole process.
pub fn on_hot_plug(listener: impl Fn() -> bool + Send + 'static) {
    static STARTED: Once = Once::new();
    LISTENERS.lock().push(Box::new(listener));
    // With no thread, the list is still made afresh whenever it is asked for.
    STARTED.call_once(|| drop(std::thread::Builder::new().name("hot-plug".into()).spawn(watch)));
}

fn tell() {
    LISTENERS.lock().retain(|listener| listener());
}

fn watch() {
    #[cfg(target_os = "linux")]
    drop(watch_folder("/dev", tell));
    loop {
        std::thread::sleep(POLL_EVERY);
        tell();
    }
}

/// Returns only if the system will not watch the folder.
#[cfg(target_os = "linux")]
fn watch_folder(folder: &str, changed: impl Fn()) -> std::io::Result<()> {
    use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};
    let mut events = std::fs::File::from(init(CreateFlags::CLOEXEC)?);
    add_watch(&events, folder, WatchFlags::CREATE | WatchFlags::DELETE)?;
    while std::io::Read::read(&mut events, &mut [0; 4096])? > 0 {
        // One device makes several nodes.
        std::thread::sleep(Duration::from_millis(100));
        changed();
    }
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_comes_is_noticed() {
        let (folder, (noticed, notices)) = (tempfile::tempdir().unwrap(), std::sync::mpsc::channel());
        let watched = folder.path().to_str().unwrap().to_owned();
        std::thread::spawn(move || watch_folder(&watched, || _ = noticed.send(())));
        let plug = |n| std::fs::write(folder.path().join(format!("ttyUSB{n}")), "").unwrap();
        assert!((0..100).map(plug).any(|()| notices.recv_timeout(Duration::from_millis(300)).is_ok()));
    }
}
