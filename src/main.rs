fn main() -> std::process::ExitCode {
    steady::cli::main()
}
