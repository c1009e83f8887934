//! `CROSSCL_LOG`: the runtime's `tracing` events, on standard error.

use tracing::Level;
use tracing_subscriber::fmt::time::uptime;

use super::settings;

/// Prints the runtime's events from now on, if the settings ask for that.
///
/// The shared library holds a private copy of `tracing`, so this never touches the subscriber of an
/// application that loads it.
pub fn start_logging() {
    let settings = settings();
    if !settings.log {
        return;
    }
    let subscriber = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(Level::DEBUG)
        .with_timer(uptime())
        .with_level(false)
        .log_internal_errors(false)
        .finish();
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        for complaint in &settings.complaints {
            tracing::warn!("{complaint}, and is ignored");
        }
    }
}
