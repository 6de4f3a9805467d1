//! Runs a test again in a process of its own, for what can be set only once in each.

use std::{env, process::Command};

const ARGUMENT: &str = "TILEPATH_TEST_ARGUMENT";

/// What [`rerun`] was given, if this is the process that it started.
pub fn argument() -> Option<String> {
    env::var(ARGUMENT).ok()
}

/// Runs the current test with at most so many megabytes, and returns what it printed.
///
/// Only Linux enforces the cap.
pub fn rerun(argument: &str, megabytes: u32) -> String {
    let (suite, test) = (env::current_exe().unwrap(), std::thread::current());
    let mut command = Command::new(if cfg!(target_os = "linux") { "sh".into() } else { suite.clone() });
    if cfg!(target_os = "linux") {
        command.args(["-c", &format!("ulimit -d {} && exec \"$0\" \"$@\"", megabytes * 1024)]).arg(suite);
    }
    command.args([test.name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    let output = command.env(ARGUMENT, argument).output().unwrap();
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success() && printed.contains(" 1 passed"),
        "{}\n{printed}\n{errors}",
        output.status
    );
    printed.into()
}
