fn main() -> std::process::ExitCode {
    // With no desktop session, Mesa's device-selection layer only prints errors about the lack.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    hsmhs_gpu::command_line(std::env::args_os()).into()
}
