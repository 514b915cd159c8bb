//! Removes unfinished outputs when a signal ends the program.

/// Starts a thread that waits for SIGINT, SIGTERM and SIGHUP. A signal that is already ignored, as under `nohup`, stays
/// ignored.
#[cfg(unix)]
pub fn watch() {
    // SAFETY: ignoring a signal installs no handler. A write past `ulimit -f` then fails with an error, which is reported.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let is_delivered = |signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and the call only reads the signal's action into it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let delivered = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_delivered);
    let Ok(mut signals) = signal_hook::iterator::Signals::new(delivered) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        let signal = signals.forever().next().unwrap_or(libc::SIGINT);
        // Terminating by the signal itself, rather than with an exit status, also stops a shell loop that runs the
        // command.
        cutex_io::remove_unfinished_outputs(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
    });
}

#[cfg(not(unix))]
pub fn watch() {}
