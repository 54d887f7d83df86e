fn main() -> std::process::ExitCode {
    hsmhs_gpu::cli::main()
}
